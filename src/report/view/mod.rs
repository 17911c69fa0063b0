//! What a report says, in words that every format shares. Nothing here is escaped yet.

pub mod audit;
mod cases;
mod coverage;
mod fix;
mod outcome;
mod progress;
mod verdicts;

use std::collections::BTreeSet;
use std::path::Path;

use console::Style;
use serde::Serialize;

pub use cases::{Cases, ShownResult, case_kind, how_it_ran};
pub use coverage::{Coverage, RepoCoverage, not_searched_place, repo_name};
pub use fix::{FixedCopy, PlanView, apply_command, apply_command_for};
pub use outcome::{NOTHING_SEARCHED, NextStep, Overview};
pub use progress::{FixProgress, Standing};
pub use verdicts::{COULD_NOT_TELL, HAS_THE_BUG, VerdictSection, marks_of, meaning_of, verdict_of};

use super::diff::Diff;
use crate::process::secrets;
use crate::text::{contrast, count, shorten};
use crate::witness::{License, Source, Witness};

const WIDEST_VALUE: usize = 300;

/// A label and its value.
pub type Fact = (&'static str, String);

/// Whether something is good news, which each format shows by a colour.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Bad,
    Warn,
    Good,
    /// Something is ready for the reader to act on.
    Ready,
    #[default]
    Plain,
}

/// A few words that stand out.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Badge {
    pub label: &'static str,
    pub tone: Tone,
}

/// The fix that is being carried.
#[derive(Serialize)]
pub struct WitnessView<'a> {
    pub title: String,
    /// What the title leaves of the instruction.
    pub detail: &'a str,
    pub source: Option<SourceFix<'a>>,
    pub caveat: Option<&'static str>,
    pub severity: Option<&'static str>,
    /// Why the bug matters.
    pub why: &'a str,
    pub example: Option<BugExample>,
}

/// One call that shows the bug.
#[derive(Serialize)]
pub struct BugExample {
    pub call: String,
    /// A witness that a person wrote may not say.
    pub wrong: Option<String>,
    pub right: String,
}

#[derive(Serialize)]
pub struct SourceFix<'a> {
    /// False for a witness that was written by hand, whose code is only an example.
    pub has_history: bool,
    /// The name of its repository's folder.
    pub repo: Option<String>,
    pub function: &'a str,
    pub file: &'a str,
    pub commit: String,
    pub facts: Vec<Fact>,
    pub diff: Diff,
    pub license: Option<&'a License>,
}

impl Tone {
    pub fn style(self) -> Style {
        match self {
            Tone::Bad => Style::new().red(),
            Tone::Warn => Style::new().yellow(),
            Tone::Good => Style::new().green(),
            Tone::Ready => Style::new().cyan(),
            Tone::Plain => Style::new(),
        }
    }
}

impl<'a> WitnessView<'a> {
    pub fn of(witness: &'a Witness) -> WitnessView<'a> {
        let instruction = witness.instruction.trim();
        let first_line = instruction.lines().next().unwrap_or_default();
        let title = match &witness.source {
            _ if !first_line.is_empty() => shorten(first_line, 120).into(),
            Some(source) => format!("The fix to {}", source.after.function),
            None => "Copies of a bug".to_owned(),
        };
        let source = witness.source.as_ref().map(|source| SourceFix {
            has_history: has_history(source),
            repo: source.repo.as_deref().and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned()),
            function: &source.after.function,
            file: &source.after.file,
            commit: source.after.short_name().into(),
            facts: if has_history(source) { history_of(source) } else { Vec::new() },
            diff: Diff::parse(&source.diff),
            license: source.license.as_ref(),
        });
        WitnessView {
            detail: instruction.strip_prefix(&title).unwrap_or(instruction).trim(),
            title,
            source,
            caveat: witness.generated.then_some(
                "The expected results come from running the original fix. They say what it does, not what is right.",
            ),
            severity: witness.severity.map(|severity| severity.name()),
            why: &witness.why,
            example: BugExample::of(witness),
        }
    }

    /// The source, if it is a real function that somebody fixed.
    pub fn first_fix(&self) -> Option<&SourceFix<'a>> {
        self.source.as_ref().filter(|source| source.has_history)
    }
}

fn has_history(source: &Source) -> bool {
    !source.after.commit.is_empty()
}

fn history_of(Source { before, after, license, .. }: &Source) -> Vec<Fact> {
    vec![
        ("Source function", format!("{} at {}:{}", after.function, after.file, after.line)),
        ("Before the fix", before.commit.clone()),
        ("After the fix", after.commit.clone()),
        ("Source licence", license.as_ref().map_or("none found", |license| &license.file).into()),
    ]
}

impl BugExample {
    fn of(witness: &Witness) -> Option<BugExample> {
        let case = witness.cases.iter().find(|case| !case.is_control())?;
        let function = witness.source.as_ref().map_or("", |source| &source.after.function);
        let wrong = case.buggy.as_ref().map(|buggy| buggy.to_string());
        let [right, shown] = contrast(&case.expectation(), wrong.as_deref().unwrap_or_default(), WIDEST_VALUE);
        let call = shorten(&case.input().show(function), WIDEST_VALUE).into();
        Some(BugExample { call, wrong: wrong.and(Some(shown)), right })
    }
}

/// What a witness's fix does, on one line.
pub fn fix_title(witness: &Witness) -> String {
    WitnessView::of(witness).title
}

/// What tells one witness from another, on one line.
pub fn witness_title(witness: &Witness) -> String {
    let WitnessView { title, source, .. } = WitnessView::of(witness);
    match source {
        Some(source) if !source.has_history => format!("{}, \"{title}\"", source.function),
        Some(source) => format!("{} in {}, \"{title}\"", source.function, source.file),
        None if witness.instruction.trim().is_empty() => count(witness.cases.len(), "case"),
        None => format!("{}, \"{title}\"", count(witness.cases.len(), "case")),
    }
}

/// For a reader on another machine. Commands and notes may name these folders or the home folder, or hold a key.
pub fn without_private_parts(text: &str, folders: &[&Path]) -> String {
    let home = dirs::home_dir();
    let folders = folders.iter().map(|folder| (*folder, ".")).chain(home.as_deref().map(|home| (home, "~")));
    let folders = folders.filter(|(folder, _)| folder.parent().is_some());
    folders.fold(secrets::redact(text), |text, (folder, short)| text.replace(&*folder.to_string_lossy(), short))
}

/// Without repeats, in order.
fn distinct<T: Ord + Clone>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = BTreeSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}
