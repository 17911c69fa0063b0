//! `fixrelay completions`: shell completions, the man page and the command reference, all from the one definition.

use anyhow::{Context, Result};
use clap::{Command, CommandFactory, ValueEnum};
use clap_complete::Shell;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common::write_out;
use super::{Cli, Common, Exit};
use crate::error::advise;

/// Print shell completions, the man page or the command reference
#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[command(
    after_help = "Example:\n  fixrelay completions zsh > ~/.zfunc/_fixrelay\n  fixrelay completions man | man -l -"
)]
pub struct Request {
    pub shell: Option<CompletionKind>,
}

#[derive(Clone, Copy, ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CompletionKind {
    Bash,
    Zsh,
    Fish,
    Elvish,
    Powershell,
    Man,
    Markdown,
}

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let kind = common
        .request(request)?
        .shell
        .ok_or_else(|| advise("no shell is named", "name bash, zsh, fish, elvish, powershell or man"))?;
    let (mut command, mut out) = (Cli::command(), Vec::new());
    let mut complete = |shell: Shell| clap_complete::generate(shell, &mut command, "fixrelay", &mut out);
    match kind {
        CompletionKind::Bash => complete(Shell::Bash),
        CompletionKind::Zsh => complete(Shell::Zsh),
        CompletionKind::Fish => complete(Shell::Fish),
        CompletionKind::Elvish => complete(Shell::Elvish),
        CompletionKind::Powershell => complete(Shell::PowerShell),
        CompletionKind::Man => man_page(command, &mut out)?,
        CompletionKind::Markdown => out = reference(command).into(),
    }
    write_out(&String::from_utf8(out).context("the page is not text")?)?;
    Ok(Exit::Done)
}

/// The help of each command, without the options that all have.
fn helps(command: &Command) -> impl Iterator<Item = (&str, String)> {
    command.get_subcommands().map(|own| {
        let name = own.get_name();
        (
            name,
            own.clone()
                .bin_name(format!("fixrelay {name}"))
                .term_width(110)
                .disable_help_flag(true)
                .render_help()
                .to_string(),
        )
    })
}

fn man_page(command: Command, out: &mut Vec<u8>) -> Result<()> {
    let page = clap_mangen::Man::new(command.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_options_section(out)?;
    for (name, help) in helps(&command) {
        let lines: String =
            help.lines().map(|line| format!("\\&{}\n", line.replace('\\', "\\e").replace('-', "\\-"))).collect();
        out.extend(format!(".SH \"FIXRELAY {}\"\n.nf\n{lines}.fi\n", name.to_uppercase()).bytes());
    }
    Ok(page.render_extra_section(out)?)
}

fn reference(command: Command) -> String {
    let overview = command.clone().term_width(110).mut_arg("cache", |cache| cache.hide_env_values(true)).render_help();
    let mut page =
        format!("# Command line\n\n`fixrelay completions markdown` writes this page.\n\n```text\n{overview}```\n");
    page.extend(helps(&command).map(|(name, help)| format!("\n## {name}\n\n```text\n{help}```\n")));
    page
}
