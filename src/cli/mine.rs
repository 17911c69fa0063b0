//! `fixrelay mine`.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use clap::Arg;
use console::style;

use super::arguments::{CommandArguments, limits, option, positional};
use super::audit::logged;
use super::{Common, Exit, Format, here};
use crate::checks;
use crate::error::advise;
use crate::mine::{Commits, Fate, Fix};
use crate::report::table::{cell, contrasted_cells};
use crate::text::{count, gives, shorten};
pub use crate::usecase::mine::Request;
use crate::usecase::mine::{self, LeftoverCopy, Mined};

const LONGEST_SUBJECT: usize = 100;

const DROPPED: [(Fate, &str); 5] = [
    (Fate::Repeated, "the same as an earlier fix"),
    (Fate::Reverted, "reverted"),
    (Fate::Superseded, "superseded"),
    (Fate::Unchecked, "no longer runnable"),
    (Fate::Gone, "of a function that is gone"),
];

impl CommandArguments for Request {
    const EXAMPLE: &str =
        "Example:\n  fixrelay mine\n  fixrelay mine ~/code/shop --since 1y --to ~/code/* --out witnesses";

    fn arguments() -> Vec<Arg> {
        let own = vec![
            positional("repo", "REPO"),
            option("since", "WHEN"),
            option("to", "REPO").num_args(1..),
            option("out", "DIR"),
        ];
        [own, limits()].concat()
    }
}

pub fn run(request: &Request, common: &Common) -> Result<Exit> {
    if !matches!(common.output_format(), Format::Text | Format::Json) {
        let hint = "use --format text or json, or save the witnesses with --out and run `audit`";
        return Err(advise("`mine` cannot write this format", hint));
    }
    let mined = mine::run(request, &common.workspace()?)?;
    common.print(&mined, |mined| text(mined, &here()))?;
    Ok(if mined.is_complete() { Exit::Done } else { Exit::Broken })
}

/// What matters most comes last, since a terminal shows its last lines.
fn text(mined: &Mined, here: &Path) -> String {
    let mut text = passed_over(&mined.commits);
    let copies_of = |fix: &Fix| mined.copies.iter().filter(|copy| copy.fix == fix.name).collect::<Vec<_>>();
    let (with_copies, without): (Vec<&Fix>, Vec<&Fix>) =
        mined.fixes.iter().filter(|fix| fix.holds()).partition(|fix| !copies_of(fix).is_empty());
    if !without.is_empty() {
        let _ = writeln!(text, "{}", style(format!("Fixes with no copy found: {}", without.len())).bold());
        text.extend(without.iter().map(|fix| format!("  {}\n", title(fix))));
        text.push('\n');
    }
    if !with_copies.is_empty() {
        let _ = writeln!(text, "{}", style(format!("Fixes that copies never got: {}", with_copies.len())).bold().red());
    }
    for fix in with_copies {
        let _ = writeln!(text, "  {}\n  {}.", title(fix), fix.grounds.description());
        text += &copies_text(&copies_of(fix), here);
    }
    [text, gaps(mined), totals(mined)].concat()
}

fn passed_over(commits: &Commits) -> String {
    let Some(largest) = commits.passed_over.values().max() else { return String::new() };
    let width = largest.to_string().len();
    let heading = format!("Commits passed over: {}", commits.total - commits.with_fixes);
    let mut text = format!("{}\n", style(heading).bold());
    for (reason, number) in &commits.passed_over {
        let _ = writeln!(text, "  {number:>width$}  {}", reason.description());
    }
    text + "\n"
}

fn title(fix: &Fix) -> String {
    let subject = logged(&shorten(&fix.subject, LONGEST_SUBJECT));
    format!("{:.7}  {}  {}  {subject}", fix.commit, fix.date, style(logged(&fix.function)).bold())
}

/// One command fixes all the copies in a repository, so it follows the last of them.
fn copies_text(copies: &[&LeftoverCopy], here: &Path) -> String {
    let mut text = String::new();
    for in_one_repo in copies.chunk_by(|a, b| (&a.repo, &a.reference) == (&b.repo, &b.reference)) {
        for LeftoverCopy { repo, reference, file, function, line, column, call, actual, expected, .. } in in_one_repo {
            let path = Path::new(repo).join(file);
            let path = logged(&path.strip_prefix(here).unwrap_or(&path).to_string_lossy());
            let [actual, expected] = contrasted_cells(actual, expected);
            let at = reference.as_ref().map(|name| format!("  (at {})", logged(name))).unwrap_or_default();
            let _ = writeln!(text, "    {path}:{line}:{column}  {}{at}", style(logged(function)).bold());
            let _ =
                writeln!(text, "      {}", logged(&format!("{} {}, expected {expected}", cell(call), gives(&actual))));
        }
        let _ = writeln!(text, "    Fix: {}", logged(&in_one_repo[0].command));
    }
    text + "\n"
}

/// What the search does not cover.
fn gaps(mined: &Mined) -> String {
    let mut text = String::new();
    for target in &mined.targets {
        if let Some(error) = &target.error {
            let _ = writeln!(text, "Could not search {}", logged(&format!("{}: {error}", target.repo)));
        }
    }
    let unjudged = mined.set_aside.iter().filter(|finding| finding.lacks_verdict()).count();
    let unread = mined.targets.iter().map(|target| target.not_searched.len()).sum();
    let counted = [
        (unjudged, "likely copy", "got no verdict"),
        (
            mined.set_aside.len() - unjudged,
            "function",
            "with another symptom, in tests, build output or libraries, or calling a copy",
        ),
        (unread, "place", "could not be searched"),
    ];
    let counted = counted.iter().filter(|(number, ..)| *number > 0);
    let counted: Vec<String> = counted.map(|(number, noun, rest)| format!("{} {rest}", count(*number, noun))).collect();
    if !counted.is_empty() {
        let _ = writeln!(text, "Listed only by --format json: {}.", counted.join("; "));
    }
    text
}

fn totals(mined: &Mined) -> String {
    let with = |fate: Fate| mined.fixes.iter().filter(|fix| fix.fate == fate).count();
    let fixes = |number: usize| format!("{number} fix{}", if number == 1 { "" } else { "es" });
    let kept = with(Fate::Holds);
    let mut text = format!("Captured {} from {}", fixes(mined.fixes.len()), count(mined.commits.total, "commit"));
    let dropped = DROPPED.iter().filter(|(fate, _)| with(*fate) > 0);
    let dropped: Vec<String> = dropped.map(|(fate, words)| format!("{} {words}", with(*fate))).collect();
    if !dropped.is_empty() {
        let _ = write!(text, ", and kept {kept}. Dropped: {}", dropped.join(", "));
    }
    text += ".\n";
    if let Some(out) = mined.out.as_ref().filter(|_| kept > 0) {
        let folder = logged(&checks::show(&[out.display().to_string()]));
        let _ = writeln!(text, "Saved the witnesses. To check again: fixrelay audit --witness {folder} REPO...");
    }
    let searched = count(mined.targets.iter().filter(|target| target.error.is_none()).count(), "repository");
    let outcome = match mined.copies.len() {
        _ if mined.commits.total == 0 => "No commit is that recent. Give an earlier --since, or none.".into(),
        _ if kept == 0 => "There is no fix to search for. `fixrelay audit .` looks for common bugs without one.".into(),
        0 => format!("Found no leftover copy in {searched}."),
        copies => format!("Found {} in {searched}.", count(copies, "leftover copy")),
    };
    format!("{text}{}", style(outcome).bold())
}
