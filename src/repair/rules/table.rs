//! Rules as data: ours in `table.toml`, and the user's own in the same format.

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::pattern::Captures;
use super::{Case, git, no_remedy, remedy};
use crate::repair::shell::quote;
use crate::repair::{Remedy, project};

const VERSION: u32 = 1;
const COMMAND_PARTS: [&str; 4] = ["command", "program", "head", "args"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    version: u32,
    #[serde(default, rename = "rule")]
    rules: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    /// Each is a tool and the subcommands that must follow it. Empty means any command.
    #[serde(default)]
    command: Vec<String>,
    output: Vec<String>,
    #[serde(default)]
    unless: Vec<String>,
    explain: String,
    /// Replaces the command.
    run: Option<String>,
    /// Goes in front of the command.
    first: Option<String>,
}

impl Table {
    pub fn load() -> Result<Table> {
        let mut table: Table = toml::from_str(include_str!("table.toml")).expect("a test parses it");
        if let Some(path) = crate::repair::hook::config_folder().ok().map(|folder| folder.join("fixrelay/rules.toml"))
            && path.exists()
        {
            let own = Table::parse(&crate::files::read_text(&path)?);
            table.rules.splice(..0, own.with_context(|| format!("{} is not valid", path.display()))?.rules);
        }
        Ok(table)
    }

    fn parse(text: &str) -> Result<Table> {
        let table: Table = toml::from_str(text)?;
        if table.version != VERSION {
            bail!("it has version {}, and this fixrelay reads version {VERSION}", table.version);
        }
        for (index, rule) in table.rules.iter().enumerate() {
            rule.check().with_context(|| format!("rule {}", index + 1))?;
        }
        Ok(table)
    }

    pub fn remedies(&self, cases: &[Case]) -> impl Iterator<Item = Remedy> {
        self.rules.iter().filter_map(|rule| cases.iter().find_map(|case| rule.apply(case)))
    }
}

impl Rule {
    fn check(&self) -> Result<()> {
        if self.output.is_empty() || self.run.is_some() && self.first.is_some() {
            bail!("it needs a phrase in `output`, and at most one of `run` and `first`");
        }
        for template in [Some(&self.explain), self.run.as_ref(), self.first.as_ref()].into_iter().flatten() {
            for hole in template.split('{').skip(1) {
                let name = hole.split('}').next().unwrap_or(hole);
                let is_captured = self.output.iter().all(|pattern| pattern.contains(&format!("{{{name}}}")));
                if !is_captured && !COMMAND_PARTS.contains(&name) && !["branch", "remote", "manager"].contains(&name) {
                    bail!("{{{name}}} is not in every phrase of `output`");
                }
            }
        }
        Ok(())
    }

    fn apply(&self, case: &Case) -> Option<Remedy> {
        let head_end = self.head_end(case);
        if head_end.is_none() && !case.words.is_empty() {
            return None;
        }
        let captures = self.output.iter().find_map(|pattern| case.output.find(pattern))?;
        if self.unless.iter().any(|pattern| case.output.find(pattern).is_some()) {
            return None;
        }
        let fill = |template: &str, as_shell| fill(template, case, head_end?, &captures, as_shell);
        let explanation = fill(&self.explain, false)?;
        match (&self.run, &self.first) {
            _ if case.words.is_empty() && self.run.as_ref().or(self.first.as_ref()).is_some() => None,
            (Some(run), _) => remedy(explanation, case.splice(case.command.span.clone(), &fill(run, true)?)),
            (_, Some(first)) => remedy(explanation, case.preceded_by(&fill(first, true)?)),
            _ => no_remedy(explanation),
        }
    }

    /// Where in the line the words that `command` names end.
    fn head_end(&self, case: &Case) -> Option<usize> {
        let tool_end = case.words.iter().rev().nth(case.arguments.len()).map_or(0, |tool| tool.span.end);
        let end_of = |command: &String| {
            let mut wanted = command.split(' ');
            let mut typed = case.subcommand_words().iter();
            (wanted.next() == Some(case.tool)).then_some(())?;
            wanted.try_fold(tool_end, |_, wanted| {
                typed.next().filter(|word| word.text == wanted).map(|word| word.span.end)
            })
        };
        if self.command.is_empty() { Some(tool_end) } else { self.command.iter().find_map(end_of) }
    }
}

/// In shell text, what came from the output is quoted, and refused if it could pass for an option.
fn fill(template: &str, case: &Case, head_end: usize, captures: &Captures, as_shell: bool) -> Option<String> {
    let span = case.command.span.clone();
    let subcommand_start = case.subcommand_words().first().map_or(head_end, |word| word.span.start);
    let parts = [span.clone(), span.start..subcommand_start, span.start..head_end, head_end..span.end];
    let mut pieces = template.split('{');
    let mut filled = pieces.next()?.to_owned();
    for piece in pieces {
        let (name, literal) = piece.split_once('}')?;
        let captured = captures.iter().find(|capture| capture.0 == name).map(|capture| capture.1.to_owned());
        if let Some(index) = COMMAND_PARTS.iter().position(|part| *part == name) {
            filled += case.typed(parts[index].clone()).trim();
        } else {
            let value = captured.or_else(|| match name {
                "branch" => git::current_branch(case),
                "remote" => git::main_remote(case),
                _ => project::package_manager(&case.folder).map(str::to_owned),
            });
            let value = value.filter(|value| !value.is_empty() && !value.starts_with('-'))?;
            filled += &if as_shell { quote(&value) } else { value };
        }
        filled += literal;
    }
    Some(filled.trim_end().to_owned())
}

#[test]
fn the_built_in_rules_are_valid() {
    assert!(Table::parse(include_str!("table.toml")).unwrap().rules.len() > 40);
}
