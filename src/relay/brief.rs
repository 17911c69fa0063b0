//! All that a person, a model or an agent needs to make the fix, as Markdown.

use std::fmt::Write;

use anyhow::Result;

use super::{PlannedCopy, Verifier};
use crate::checks;

use crate::markdown::{code, code_block};
use crate::proof::FunctionVersion;
use crate::repo::Repository;
use crate::syntax::{Piece, Positions};
use crate::text::{gives, shorten};

/// The most characters of one diff or piece of code, and of all of a copy's code.
const LONGEST: usize = 12_000;
const MOST_CODE: usize = 40_000;
const MOST_CASES: usize = 50;

pub fn brief(verifier: &Verifier) -> Result<String> {
    let (plan, witness) = (&verifier.plan, verifier.witness);
    let terms = &plan.terms;
    let mut text = String::from("# Carry a fix to its copy\n\n");
    writeln!(text, "A bug was fixed in one function. Running the code below shows that it has the same bug.")?;
    writeln!(
        text,
        "Fix it in the git worktree {}. Paths start there.\n",
        code(&plan.worktree_path().to_string_lossy())
    )?;
    if !witness.instruction.is_empty() {
        writeln!(text, "## What the fix does\n\n{}\n", shorten(&witness.instruction, LONGEST))?;
    }
    if let Some(source) = &witness.source {
        writeln!(text, "## The original fix, in another file\n\n{}\n", block("diff", &source.diff))?;
        writeln!(text, "The fixed function:\n\n{}\n", block("", &source.after.expression))?;
    }
    for (copy, version) in terms.copies.iter().zip(&verifier.originals) {
        describe_copy(&mut text, copy, version)?;
    }
    let snapshot = plan.snapshot()?;
    if snapshot != terms.commit {
        let diff = Repository::open(&terms.repository)?.diff(&terms.commit, &snapshot)?;
        writeln!(text, "## Edits that are in the worktree already\n\n{}\n", block("diff", &diff))?;
    }
    text += "## Rules\n\n\
        - Fix the cause. The edit is also run on hundreds of other inputs, so special cases for those above fail.\n\
        - Keep all other behaviour, even where the copy differs from the original.\n\
        - Change no other function, and nothing that one uses. If the copy shares a constant, give it its own.\n\
        - Change as little as possible. Keep the copy's names, exports, style and line endings.\n\
        - Leave existing tests, and package and tool configuration, as they are. New tests are welcome.\n";
    for file in &terms.contract_files {
        writeln!(text, "- Leave {} as it is.", code(file))?;
    }
    let folder = Some(terms.subfolder.to_string_lossy()).filter(|folder| !folder.is_empty());
    let place = folder.map(|folder| format!(", in {}", code(&folder))).unwrap_or_default();
    for check in &terms.checks.commands {
        writeln!(text, "- {} must still pass{place}.", code(&checks::show(check)))?;
    }
    Ok(text)
}

fn describe_copy(text: &mut String, copy: &PlannedCopy, version: &FunctionVersion) -> Result<()> {
    let (probe, place) = (&copy.probe, format!("{}:{}", copy.file, copy.position));
    writeln!(text, "## The copy: {} at {}\n", code(&probe.function), code(&place))?;
    let own = [Piece { file: copy.file.clone(), range: version.candidate.range() }];
    let pieces = version.slice.as_ref().map(|slice| &slice.pieces[..]).filter(|pieces| !pieces.is_empty());
    let limit = text.len() + MOST_CODE;
    for piece in pieces.unwrap_or(&own) {
        if text.len() > limit {
            *text += "It uses more code than is shown here.\n\n";
            break;
        }
        let module = version.project.module(&piece.file)?;
        let line = Positions::new(&module.text).of(piece.range.start).line;
        let lines = with_whole_lines(&module.text, piece.range.indexes());
        writeln!(text, "{}, line {line}:\n\n{}\n", code(&piece.file), block("", lines))?;
    }
    if let Some(instance) = probe.evidence.instance.as_ref().filter(|instance| !instance.is_empty()) {
        let how = if probe.evidence.inline { "read as" } else { "made with the arguments" };
        writeln!(text, "It is {how} {}.\n", code(instance))?;
    }
    if let Some(mapping) = &probe.evidence.mapping {
        writeln!(text, "The cases call it through {}.\n", code(mapping))?;
    }
    let own_terms = probe.judgement.own_terms.as_ref();
    if own_terms.is_some() {
        *text += "It has outputs or limits of its own, so these cases were made for it, and the original's results are \
            not its right ones. Keep its labels, digits, separators and thresholds, and make up no new label.\n\n";
    }
    let mut results: Vec<_> = probe.judgement.cases.iter().collect();
    results.sort_by_key(|result| result.passed);
    let mut cases = String::new();
    for result in results.into_iter().take(MOST_CASES) {
        let now = if result.passed { "passes".into() } else { format!("FAILS: {}", gives(&result.actual.to_string())) };
        let rule = own_terms.and_then(|terms| terms.rules.get(&result.case.id));
        let why = rule.map(|rule| format!("; {rule}")).unwrap_or_default();
        writeln!(cases, "{} -> {}    {now}{why}", result.case.input(), result.case.expectation())?;
    }
    Ok(writeln!(text, "Every case must pass:\n\n{}\n", block("", &cases))?)
}

/// Unless the lines are long, as in a minified file.
fn with_whole_lines(text: &str, range: std::ops::Range<usize>) -> &str {
    let start = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
    let end = text[range.end..].find('\n').map_or(text.len(), |at| range.end + at);
    if end - start > range.len() + 400 { &text[range] } else { &text[start..end] }
}

fn block(language: &str, content: &str) -> String {
    code_block(language, &shorten(content.trim_end(), LONGEST)).trim_end().into()
}
