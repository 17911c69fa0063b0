//! The witnesses that come with fixrelay: the files of `catalogue/`, which `build.rs` puts into the binary.

use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde_json::Value;

use super::witnesses::Named;
use crate::discover::Probe;
use crate::error::Code;
use crate::paths::is_shipped;
use crate::relay::is_vendored;
use crate::repo::Tree;
use crate::witness::generate::words_of;
use crate::witness::{CaseResult, Severity, handwritten};

/// Wherever a witness file can be named, `catalogue:NAME` or `catalogue:NAME,NAME` names entries.
pub const PREFIX: &str = "catalogue:";
pub const ALL: &str = "catalogue:all";

/// Each file's name and text.
const FILES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/catalogue.rs"));

/// What follows the prefix; `None` for the path of a file.
pub fn selection(written: &Path) -> Option<&str> {
    written.to_str()?.strip_prefix(PREFIX)
}

/// The entries that some selections name, each once.
pub fn load<'a>(selections: impl Iterator<Item = &'a str>) -> Result<Vec<Named>> {
    let wanted: Vec<&str> = selections.flat_map(|selection| selection.split(',')).collect();
    let mut entries: Vec<(&str, &str)> =
        FILES.iter().map(|&(file, text)| (file.trim_end_matches(handwritten::SUFFIX), text)).collect();
    let names: Vec<&str> = entries.iter().map(|&(name, _)| name).collect();
    if let Some(unknown) = wanted.iter().find(|name| **name != "all" && !names.contains(name)) {
        return Err(Code::NotFound.offer(
            format!("the catalogue has no entry `{unknown}`"),
            format!("use `all`, or one of {}", names.join(", ")),
            names.iter().map(|name| name.to_string()).collect(),
        ));
    }
    entries.retain(|(name, _)| wanted.contains(&"all") || wanted.contains(name));
    let named = |&(name, text): &(&str, &str)| {
        let name = format!("{PREFIX}{name}");
        let witness = handwritten::parse(text).with_context(|| format!("{name} is not a valid witness"))?;
        Ok(Named { name, witness })
    };
    entries.par_iter().map(named).collect()
}

/// The entry's own name, if a witness is from the catalogue.
pub fn entry_of(witness: &str) -> Option<&str> {
    witness.strip_prefix(PREFIX)
}

/// Whether a witness asks for a fix of this copy. Nobody chose the catalogue's entries for their project, so these
/// keep to the code that it maintains and ships, and to the one function that needs the edit.
pub fn asks_for_fix(Named { name, witness }: &Named, probe: &Probe, tree: &Tree) -> bool {
    if entry_of(name).is_none() {
        return true;
    }
    let is_maintained = !probe.generated && !is_vendored(tree, &probe.file);
    let is_unseen = witness.severity == Some(Severity::Low) && is_for_a_log(probe);
    is_shipped(&probe.file)
        && is_maintained
        && !is_unseen
        && probe.wraps.is_none()
        && !starts_a_longer_test(probe, tree)
}

/// Only the whole name shows it, since an activity log or a `WorkoutLogger` is for users.
fn is_for_a_log(probe: &Probe) -> bool {
    Path::new(&probe.file).file_stem().is_some_and(|name| ["logger", "logging", "debug"].iter().any(|it| name == *it))
}

/// In `!path.startsWith("/") || path.startsWith("//")`, the rest may well catch what the first test lets through.
fn starts_a_longer_test(probe: &Probe, tree: &Tree) -> bool {
    let says_yes_or_no = |result: &CaseResult| result.actual.value().is_some_and(Value::is_boolean);
    if !probe.evidence.inline || !probe.judgement.cases.iter().all(says_yes_or_no) {
        return false;
    }
    // Statements may lead up to the test, which is the shortest piece that ends where the code does.
    let pieces = &probe.evidence.pieces;
    let at_end = pieces.iter().filter(|piece| piece.file == probe.file && piece.range.end == pieces[0].range.end);
    let (Some(last), Ok(code)) = (at_end.min_by_key(|piece| piece.range.len()), tree.read_text(&probe.file)) else {
        return false;
    };
    let (Some(test), Some(rest)) = (code.get(last.range.indexes()), code.get(last.range.end as usize..)) else {
        return false;
    };
    let rest = rest.trim_start_matches(|letter: char| letter == ')' || letter.is_whitespace());
    let Some(next_test) = rest.strip_prefix("||").or(rest.strip_prefix("&&")) else { return false };
    words(test).next().is_some_and(|subject| may_test_text_of(subject, &rest_of_condition(next_test)))
}

/// Its first line, and those that an operator or a bracket joins to it.
fn rest_of_condition(code: &str) -> String {
    let mut lines = code.trim_start().lines().map(str::trim);
    let mut condition = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        if !condition.ends_with(['|', '&', '(', ',']) && !line.starts_with(['|', '&', '.']) {
            break;
        }
        condition += line;
    }
    condition.truncate(condition.find("return ").unwrap_or(condition.len()));
    condition
}

/// Any use of it may, but its type, its length, its being one given text or naming a file say nothing of how it starts.
fn may_test_text_of(subject: &str, code: &str) -> bool {
    code.match_indices(subject).any(|(at, _)| {
        let (before, after) = (&code[..at], &code[at + subject.len()..]);
        let is_whole_name = !before.ends_with(|it| is_of_name(it) || it == '.') && !after.starts_with(is_of_name);
        let is_compared = ["==", "!="].iter().any(|operator| after.trim_start().starts_with(operator));
        let callee = before.strip_suffix('(').and_then(|call| words(call).last()).unwrap_or_default();
        let is_looked_up = words_of(callee).iter().any(|word| ["exists", "stat", "access"].contains(&word.as_str()));
        is_whole_name && !is_compared && !is_looked_up && !after.starts_with(".length")
    })
}

fn is_of_name(letter: char) -> bool {
    letter.is_alphanumeric() || "_$".contains(letter)
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|letter| !is_of_name(letter)).filter(|word| !word.is_empty())
}
