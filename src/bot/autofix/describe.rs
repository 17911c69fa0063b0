//! The words of a pull request, a commit and a refusal. Whatever a model or a check wrote stays text.

use super::proof::Accepted;
use super::proposal::Refusal;
use super::{Checked, Fix, Task};
use crate::checks::{self, frozen};
use crate::edit::FileChange;

use crate::markdown::{cell, code, code_block, defused, inert, plain};
use crate::process::secrets::redact;
use crate::repo::worktree::ChangedPath;
use crate::syntax::Candidate;
use crate::text::shorten;
use crate::witness::{CaseResult, Judgement};

const LONGEST_PROSE: usize = 3000;

pub fn title(fix: &Fix) -> String {
    defused(&shorten(&redact(&fix.title).split_whitespace().collect::<Vec<_>>().join(" "), 100))
}

pub fn commit_message(task: &Task, fix: &Fix) -> String {
    paragraphs([title(fix), defused(&prose(&fix.summary)), closing(task)])
}

pub fn pull(task: &Task, fix: &Fix, accepted: &Accepted, checked: &Checked) -> String {
    let evidence = match (&accepted.witness, &fix.no_witness) {
        (Some((function, before)), _) => cases(function, before),
        (None, None) => "**There is no evidence that this fixes the issue:** it has no witness.".into(),
        (None, Some(reason)) => format!(
            "**There is no evidence that this fixes the issue:** it has no witness. The model's reason: {}",
            plain(&prose(reason))
        ),
    };
    let footer = "_A model wrote this change and its summary. Review it before you merge._";
    let summary = inert(&prose(&fix.summary));
    let (heading, doubts) = ("### Evidence".into(), doubts(&accepted.doubts));
    paragraphs([closing(task), summary, heading, evidence, doubts, commands(accepted, checked), footer.into()])
}

pub fn refusal(Refusal { reason, failure }: &Refusal) -> String {
    let failure = failure.as_ref().map(|failure| format!("The last failure:\n\n{}", code_block("text", failure)));
    paragraphs(["fixrelay made no fix for this issue.".into(), inert(&prose(reason)), failure.unwrap_or_default()])
}

fn cases(function: &Candidate, before: &Judgement) -> String {
    let name = function.name();
    let shown = |text: &str| cell(&code(&shorten(text, 200)));
    let row = |CaseResult { case, actual, passed }: &CaseResult| {
        let call = case.input().show(&name);
        let before = if *passed { "the same".into() } else { shown(&actual.to_string()) };
        format!("| {} | {before} | {} |\n", shown(&call), shown(&case.expectation()))
    };
    let (controls, regressions): (Vec<_>, Vec<_>) = before.cases.iter().partition(|result| result.case.is_control());
    format!(
        "The model stated the bug as calls of {} in {}. fixrelay ran them, and saw them fail before this change and \
         pass after it.\n\n| Call | Before | After |\n|---|---|---|\n{}",
        code(&name),
        code(&function.module.path),
        regressions.into_iter().chain(controls).map(row).collect::<String>()
    )
}

fn doubts(doubts: &[String]) -> String {
    if doubts.is_empty() {
        return String::new();
    }
    let list: String = doubts.iter().map(|doubt| format!("- {}\n", plain(&prose(doubt)))).collect();
    format!("**This change is not proved:**\n\n{list}")
}

fn commands(accepted: &Accepted, checked: &Checked) -> String {
    let passed: Vec<String> = checked.checks.iter().map(|check| code(&checks::show(&check.argv))).collect();
    if passed.is_empty() {
        return "**No checks ran:** none is configured.".into();
    }
    let as_change =
        |file: &FileChange| ChangedPath { path: file.path.to_string_lossy().into(), is_new: file.before.is_none() };
    let footing = accepted.patch.files.iter().map(as_change).filter(|change| frozen::breach(change).is_some());
    let footing: Vec<String> = footing.map(|change| code(&change.path)).collect();
    let caution = match footing.is_empty() {
        true => String::new(),
        false => format!(" **It also edits what they rely on:** {}.", footing.join(", ")),
    };
    format!("Checks that passed with this change: {}.{caution}", passed.join(", "))
}

fn closing(task: &Task) -> String {
    task.number.map(|number| format!("Closes #{number}")).unwrap_or_default()
}

fn prose(text: &str) -> String {
    shorten(redact(text).trim(), LONGEST_PROSE).into_owned()
}

fn paragraphs<const N: usize>(parts: [String; N]) -> String {
    parts.iter().map(|part| part.trim_end()).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}
