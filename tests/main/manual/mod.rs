//! The manual's examples run and print what it shows, and its links lead somewhere. docs/architecture.md says how
//! examples are marked.

mod links;
mod output;
mod page;
mod shell;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{CommandFactory, Parser};
use fixrelay::cli::Cli;
use rayon::prelude::*;

use output::Ids;
use page::{Example, Step};
use shell::{Demo, Shell};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> Vec<PathBuf> {
    let docs = root().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    ["README.md", "CHANGELOG.md"].map(|name| root().join(name)).into_iter().chain(docs).collect()
}

#[test]
fn every_example_runs_as_shown() {
    let wanted = std::env::var("PAGE").unwrap_or_default();
    let mut pages = pages();
    pages.retain(|path| path.file_name().unwrap().to_str().unwrap().contains(&wanted));
    assert!(!pages.is_empty(), "no page has {wanted:?} in its name");
    let demo = Demo::new();
    let failure = |path: &PathBuf| follow(path, &demo).err().map(|error| format!("{}: {error:#}", path.display()));
    let failures: Vec<String> = pages.par_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n\n"));
}

#[test]
fn an_example_that_is_not_run_must_still_parse() {
    for right in ["A=1 fixrelay publish --draft > log", "cd fixrelay && npx fixrelay --version", "npm i fixrelay"] {
        parse(right).unwrap();
    }
    for wrong in ["fixrelay pubish", "true | npx fixrelay publish --daft", "perf record fixrelay audit --no-such"] {
        assert!(parse(wrong).is_err(), "{wrong}");
    }
}

/// Does what the page says. With `UPDATE` set, output that differs is written into it.
fn follow(path: &Path, demo: &Demo) -> Result<()> {
    let text = std::fs::read_to_string(path)?;
    let mut lines: Vec<&str> = text.lines().collect();
    let (shell, mut ids, mut updates) = (Shell::new(demo), Ids::default(), Vec::new());
    for step in page::steps(&lines)? {
        match step {
            Step::Save { path, text } => shell.save(&path, &text),
            Step::OnlyParse(Example { line, command, .. }) => {
                parse(&command).map_err(|error| error.context(format!("line {line}")))?;
            }
            Step::Run(example) => {
                let ran = shell.run(&shell.at_home(&ids.in_command(&example.command)));
                let (place, real) = (format!("line {}: `{}`", example.line, example.command), ran.stdout);
                ensure!(ran.code == example.exit_code(), "{place} exits with {}:\n{real}", ran.code);
                let Some(shown) = example.output.filter(|shown| !ids.matches(&lines[shown.clone()], &real)) else {
                    continue;
                };
                ensure!(std::env::var_os("UPDATE").is_some(), "{place} prints this instead:\n{real}");
                updates.push((ids.rewritten(&lines[shown.clone()], &real), shown));
            }
        }
    }
    if !updates.is_empty() {
        for (real, shown) in updates.iter().rev() {
            lines.splice(shown.clone(), real.lines());
        }
        std::fs::write(path, lines.join("\n") + "\n")?;
    }
    Ok(())
}

/// Gives each call of fixrelay in a shell line to the real parser.
fn parse(line: &str) -> Result<()> {
    let Some(words) = shlex::split(line) else { bail!("cannot split `{line}` into words") };
    let is_operator = |word: &String| word.starts_with(['|', '&', ';', '<', '>']) || word.starts_with("2>");
    for command in words.split(is_operator) {
        let starts_call = |&at: &usize| {
            let is_program = command[..at].iter().all(|word| word.contains('=') || word == "npx");
            let has_subcommand = command.get(at + 1).is_some_and(|next| Cli::command().find_subcommand(next).is_some());
            command[at] == "fixrelay" && (is_program || has_subcommand)
        };
        let error = (0..command.len()).find(starts_call).and_then(|at| Cli::try_parse_from(&command[at..]).err());
        // Help and the version come as errors too.
        if let Some(error) = error.filter(clap::Error::use_stderr) {
            bail!("`{line}` does not parse: {error}");
        }
    }
    Ok(())
}
