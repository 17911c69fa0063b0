//! Reads the examples out of a page of the manual.

use std::ops::Range;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

const REASONS_NOT_TO_RUN: [&str; 6] =
    ["a network", "a forge", "a model", "a full build", "a terminal", "a benchmark's data"];

/// What a page has its reader do, in order.
pub enum Step {
    Save { path: String, text: String },
    Run(Example),
    OnlyParse(Example),
}

pub struct Example {
    /// Counted from 1.
    pub line: usize,
    pub command: String,
    /// The indexes of the page's lines that show its output. An `sh` block shows none.
    pub output: Option<Range<usize>>,
}

impl Example {
    /// The exit code that a comment at its end gives, or else 0.
    pub fn exit_code(&self) -> i32 {
        let code = self.command.rsplit_once("# exits ").and_then(|(_, rest)| rest.get(..1)?.parse().ok());
        code.unwrap_or(0)
    }
}

/// What the comments before a block say about it.
#[derive(Default)]
struct Marks {
    file: Option<String>,
    is_not_run: bool,
}

pub fn steps(lines: &[&str]) -> Result<Vec<Step>> {
    let (mut steps, mut marks, mut at) = (Vec::new(), Marks::default(), 0);
    while at < lines.len() {
        let line = lines[at].trim();
        at += 1;
        if let Some(comment) = line.strip_prefix("<!--").and_then(|rest| rest.strip_suffix("-->")) {
            match comment.trim().split_once(": ") {
                Some(("file", path)) => marks.file = Some(path.into()),
                Some(("setup", line)) => {
                    steps.push(Step::Run(Example { line: at, command: line.into(), output: None }))
                }
                Some(("not run", why)) if is_reason(why) => marks.is_not_run = true,
                _ => bail!("line {at}: write `file: PATH`, `setup: LINE` or `not run: needs` {REASONS_NOT_TO_RUN:?}"),
            }
        } else if line.starts_with("```") {
            let language = line.trim_start_matches('`');
            let fence = &line[..line.len() - language.len()];
            let length = lines[at..].iter().position(|line| line.trim() == fence);
            let end = at + length.with_context(|| format!("line {at}: the block is not closed"))?;
            let block = block(lines, at..end, language, std::mem::take(&mut marks));
            steps.extend(block.with_context(|| format!("the block at line {at}"))?);
            at = end + 1;
        } else {
            ensure!(line.is_empty() || marks.file.is_none() && !marks.is_not_run, "line {at}: a mark has no block");
        }
    }
    Ok(steps)
}

fn is_reason(why: &str) -> bool {
    why.strip_prefix("needs ").is_some_and(|need| REASONS_NOT_TO_RUN.iter().any(|reason| need.starts_with(reason)))
}

fn block(lines: &[&str], range: Range<usize>, language: &str, marks: Marks) -> Result<Vec<Step>> {
    if let Some(path) = marks.file {
        return Ok(vec![Step::Save { path, text: lines[range].join("\n") + "\n" }]);
    }
    let examples = match language {
        "sh" => examples(lines, range, false)?,
        "console" => examples(lines, range, true)?,
        "" | "bash" | "shell" | "zsh" => bail!("call it `sh` or `console`, or name the language that it is in"),
        _ => {
            ensure!(!lines[range].iter().any(|line| line.starts_with("$ ")), "call a block with prompts `console`");
            Vec::new()
        }
    };
    Ok(examples.into_iter().map(if marks.is_not_run { Step::OnlyParse } else { Step::Run }).collect())
}

fn examples(lines: &[&str], Range { start: mut at, end }: Range<usize>, shows_output: bool) -> Result<Vec<Example>> {
    let prompt = if shows_output { "$ " } else { "" };
    let mut examples = Vec::new();
    while at < end {
        let line = at + 1;
        let mut command = lines[at].trim_start().strip_prefix(prompt).context("it must start with `$ `")?.to_owned();
        at += 1;
        while !is_complete(&command) {
            ensure!(at < end, "the command at line {line} is not complete");
            command = format!("{command}\n{}", lines[at]);
            at += 1;
        }
        let output = at..(at..end).find(|&next| lines[next].trim_start().starts_with(prompt)).unwrap_or(end);
        at = output.end;
        examples.push(Example { line, command, output: shows_output.then_some(output) });
    }
    Ok(examples)
}

/// Whether a shell would run this without waiting for another line. An open here-document only gets a warning.
fn is_complete(command: &str) -> bool {
    !command.ends_with('\\') && Command::new("bash").args(["-nc", command]).output().unwrap().stderr.is_empty()
}
