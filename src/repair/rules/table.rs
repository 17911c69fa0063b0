//! Rules as data: ours in `table.toml`, and the user's own in the same format.

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::pattern::Captures;
use super::{Invocation, git, no_remedy, remedy};
use crate::repair::shell::quote;
use crate::repair::{Remedy, project};

const VERSION: u32 = 1;
const COMMAND_PARTS: [&str; 4] = ["command", "program", "head", "args"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleTable {
    /// Required, and checked before the rest is read.
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default, rename = "rule")]
    rules: Vec<TableRule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TableRule {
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

impl RuleTable {
    pub fn load() -> Result<RuleTable> {
        let mut table: RuleTable = toml::from_str(include_str!("table.toml")).expect("a test parses it");
        if let Some(path) = crate::repair::hook::config_folder().ok().map(|folder| folder.join("fixrelay/rules.toml"))
            && path.exists()
        {
            let own = RuleTable::parse(&crate::files::read_text(&path)?);
            table.rules.splice(..0, own.with_context(|| format!("{} is not valid", path.display()))?.rules);
        }
        Ok(table)
    }

    fn parse(text: &str) -> Result<RuleTable> {
        let table: RuleTable = crate::stored::parse_toml(text, VERSION)?;
        for (index, rule) in table.rules.iter().enumerate() {
            rule.check().with_context(|| format!("rule {}", index + 1))?;
        }
        Ok(table)
    }

    pub fn remedies(&self, calls: &[Invocation]) -> impl Iterator<Item = Remedy> {
        self.rules.iter().filter_map(|rule| calls.iter().find_map(|call| rule.apply(call)))
    }
}

impl TableRule {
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

    fn apply(&self, call: &Invocation) -> Option<Remedy> {
        let head_end = self.head_end(call);
        if head_end.is_none() && !call.words.is_empty() {
            return None;
        }
        let captures = self.output.iter().find_map(|pattern| call.output.find(pattern))?;
        if self.unless.iter().any(|pattern| call.output.find(pattern).is_some()) {
            return None;
        }
        let fill = |template: &str, as_shell| fill(template, call, head_end?, &captures, as_shell);
        let explanation = fill(&self.explain, false)?;
        let remedy = match (&self.run, &self.first) {
            _ if call.words.is_empty() && self.run.as_ref().or(self.first.as_ref()).is_some() => None,
            (Some(run), _) => remedy(explanation, call.with_command(&fill(run, true)?)),
            (_, Some(first)) => remedy(explanation, call.preceded_by(&fill(first, true)?)),
            _ => no_remedy(explanation),
        };
        Some(Remedy { is_confirmed: self.is_confirmed(call, &captures), ..remedy? })
    }

    /// Such a rule checks no fact, so it must be sure who is speaking: `npm ci` and `pip install` pass on what any
    /// package prints. Beyond that, whatever it takes from the output must be a word that the user typed.
    fn is_confirmed(&self, call: &Invocation, captures: &Captures) -> bool {
        let is_specific = !self.command.is_empty() && self.command.iter().all(|command| command.contains(' '));
        is_specific
            && git::speaks_alone(call)
            && captures.iter().all(|(name, value)| name.is_empty() || call.argument(value).is_some())
    }

    /// Where in the line the words that `command` names end.
    fn head_end(&self, call: &Invocation) -> Option<usize> {
        let tool_end = call.words.iter().rev().nth(call.arguments.len()).map_or(0, |tool| tool.span.end);
        let end_of = |command: &String| {
            let mut wanted = command.split(' ');
            let mut typed = call.subcommand_words().iter();
            if wanted.next() != Some(call.tool) {
                return None;
            }
            wanted.try_fold(tool_end, |_, wanted| {
                typed.next().filter(|word| word.text == wanted).map(|word| word.span.end)
            })
        };
        if self.command.is_empty() { Some(tool_end) } else { self.command.iter().find_map(end_of) }
    }
}

/// In shell text, what came from the output is quoted, and refused if it could pass for an option.
fn fill(template: &str, call: &Invocation, head_end: usize, captures: &Captures, as_shell: bool) -> Option<String> {
    let span = call.command.span.clone();
    let subcommand_start = call.subcommand_words().first().map_or(head_end, |word| word.span.start);
    let parts = [span.clone(), span.start..subcommand_start, span.start..head_end, head_end..span.end];
    let mut pieces = template.split('{');
    let mut filled = pieces.next()?.to_owned();
    for piece in pieces {
        let (name, literal) = piece.split_once('}')?;
        let captured = captures.iter().find(|capture| capture.0 == name).map(|capture| capture.1.to_owned());
        if let Some(index) = COMMAND_PARTS.iter().position(|part| *part == name) {
            filled += call.typed(parts[index].clone()).trim();
        } else {
            let value = captured.or_else(|| match name {
                "branch" => git::current_branch(call),
                "remote" => git::main_remote(call),
                _ => project::package_manager(&call.folder).map(str::to_owned),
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
    assert!(RuleTable::parse(include_str!("table.toml")).unwrap().rules.len() > 40);
}
