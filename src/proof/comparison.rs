//! The record of what generated inputs showed, and the objections that follow from it.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::finding::{has_result, is_unchanged};
use super::{Finding, Objections};
use crate::engine::{Input, Observation, Outcome, Stop, value};
use crate::text::{contrast, count, shorten};
use crate::witness::generate::outline;

/// How many inputs of a kind are stored, and how many of those a sentence shows.
const MOST_STORED: usize = 5;
const MOST_SHOWN: usize = 3;
pub(super) const LONGEST_VALUE: usize = 120;

/// Odd inputs reach things like `UNITS["constructor"]`. From one input in this many, hidden parts are the rule.
const UNKNOWN_ONE_IN: usize = 50;

/// `inputs` is the sum of `kept`, `fixed`, `moved`, `unjudged`, `lost` and `unfixed`, which count [`Finding`]s.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub inputs: usize,
    /// There was a source to compare with. Without one, a changed outcome is counted and not judged.
    pub has_source: bool,
    pub kept: usize,
    pub fixed: usize,
    pub moved: usize,
    pub unjudged: usize,
    pub lost: usize,
    pub unfixed: usize,
    /// Inputs on which the copy's outcome changed, judged or not.
    pub changed: usize,
    /// Inputs on which the source's outcome changed.
    pub source_changed: usize,
    /// Inputs on which the unedited copy differed from the buggy source.
    pub differed_before: usize,
    /// A few of the lost, unfixed and moved inputs, and of the unjudged that changed; the shortest first.
    pub examples: Vec<Example>,
}

/// One input, and all that was seen for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Example {
    pub finding: Finding,
    #[serde(flatten)]
    pub input: Input,
    pub before: Outcome,
    pub after: Outcome,
    /// What the source gave before and after its fix.
    pub source: Option<[Outcome; 2]>,
    /// How it was run or what was looked at, unless that is the result of one call in UTC.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    /// The edit brought in the clock or chance, and the source's fix did not.
    #[serde(skip)]
    pub(super) is_newly_volatile: bool,
    #[serde(skip)]
    pub(super) is_volatile: bool,
}

impl Example {
    pub(super) fn new(copy: Observation, source: Option<Observation>) -> Example {
        let Observation { input, before, after, is_volatile: [was_volatile, is_volatile] } = copy;
        let is_source_volatile = source.as_ref().is_some_and(|source| source.is_volatile[1]);
        let source = source.map(|source| [source.before, source.after]);
        Example {
            finding: Finding::of(&input.args, source.as_ref(), &before, &after),
            input,
            before,
            after,
            source,
            when: None,
            is_newly_volatile: is_volatile && !was_volatile && !is_source_volatile,
            is_volatile: is_volatile || was_volatile,
        }
    }

    /// The edit changed the copy's outcome.
    pub(super) fn is_changed(&self) -> bool {
        self.before.stop().is_none() && self.after.stop().is_none() && !is_unchanged(&self.before, &self.after)
    }

    /// The fix changed the source's outcome.
    pub(super) fn shows_bug(&self) -> bool {
        self.source.as_ref().is_some_and(|[buggy, fixed]| fixed.stop().is_none() && buggy != fixed)
    }

    /// The unedited copy differs from the buggy source.
    pub(super) fn has_own_output(&self) -> bool {
        let differs = |buggy: &Outcome| buggy.stop().or(self.before.stop()).is_none() && !self.before.meets(buggy);
        self.source.as_ref().is_some_and(|[buggy, _]| differs(buggy))
    }

    pub(super) fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        [&self.before, &self.after].into_iter().chain(self.source.iter().flatten())
    }

    pub(super) fn hit_limit(&self) -> bool {
        self.outcomes().filter_map(Outcome::stop).any(Stop::is_circumstantial)
    }

    pub(super) fn size(&self) -> usize {
        self.input.show_arguments().len()
    }
}

impl std::fmt::Display for Example {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let when = self.when.as_ref().map(|when| format!("{when}, ")).unwrap_or_default();
        write!(f, "{when}{} gives ", shorten(&self.input.to_string(), LONGEST_VALUE))?;
        let beside = |other: &Outcome| contrast(&self.after.to_string(), &other.to_string(), LONGEST_VALUE);
        if let (Some([_, fixed]), Finding::Unfixed) = (&self.source, self.finding) {
            let [after, fixed] = beside(fixed);
            return write!(f, "{after}, and the fixed source {fixed}");
        }
        let [after, before] = beside(&self.before);
        write!(f, "{after}, and gave {before} before")
    }
}

impl Comparison {
    /// `rows` are sorted with the best examples first.
    pub(super) fn of(rows: &[Example], has_source: bool) -> Comparison {
        let number = |finding| rows.iter().filter(|row| row.finding == finding).count();
        let mut examples: Vec<Example> = Vec::new();
        for row in rows {
            let is_notable = match row.finding {
                Finding::Lost | Finding::Unfixed | Finding::Moved => true,
                Finding::Unjudged => row.is_changed(),
                Finding::Kept | Finding::Fixed | Finding::Irrelevant => false,
            };
            if is_notable && examples.iter().filter(|example| example.finding == row.finding).count() < MOST_STORED {
                examples.push(row.clone());
            }
        }
        Comparison {
            inputs: rows.len(),
            has_source,
            kept: number(Finding::Kept),
            fixed: number(Finding::Fixed),
            moved: number(Finding::Moved),
            unjudged: number(Finding::Unjudged) + number(Finding::Irrelevant),
            lost: number(Finding::Lost),
            unfixed: number(Finding::Unfixed),
            changed: rows.iter().filter(|row| row.is_changed()).count(),
            source_changed: rows.iter().filter(|row| row.shows_bug()).count(),
            differed_before: rows.iter().filter(|row| row.has_own_output()).count(),
            examples,
        }
    }

    /// What is wrong with the edit, or not shown, going by the `rows` that this was made of.
    pub(super) fn objections(&self, rows: &[Example]) -> Objections {
        let mut objections = Objections::default();
        let on = |number, finding| format!("on {}: {}", count(number, "generated input"), self.shown(finding));
        if self.unfixed > 0 && self.may_be_own_gap(rows) {
            let doubt = "the copy has no result for some inputs that the source always handled, so it may not need \
                         the rest of the fix. That is missing";
            objections.doubts.push(format!("{doubt} {}", on(self.unfixed, Finding::Unfixed)));
        } else if self.unfixed > 0 {
            objections.failures.push(format!("the fix is missing {}", on(self.unfixed, Finding::Unfixed)));
        }
        if self.lost > 0 {
            objections.failures.push(format!("earlier behaviour is lost {}", on(self.lost, Finding::Lost)));
        }
        if self.moved > 0 {
            let doubt = "where the fix changed nothing, the copy now gives the source's result in place of its own,";
            objections.doubts.push(format!("{doubt} {}", on(self.moved, Finding::Moved)));
        }
        if rows.iter().any(|row| row.is_newly_volatile) {
            objections.doubts.push("the copy now reads the clock or asks for random numbers".into());
        }

        let unjudged = rows.iter().filter(|row| row.finding == Finding::Unjudged && row.is_changed()).count();
        let changes = match unjudged {
            0 => "It changes the result of no generated input".into(),
            _ => format!("Judge these yourself. It changes the result {}", on(unjudged, Finding::Unjudged)),
        };
        if !self.has_source {
            objections.doubts.push(format!("there is no fixed source to compare the edit with. {changes}"));
        } else if let Some(hidden) = hidden_result(rows) {
            objections.doubts.push(format!("{hidden}. {changes}"));
        } else if unjudged >= self.fixed && objections.failures.is_empty() {
            let doubt = "the copy has outputs of its own, so the source cannot say whether most of the edit is right";
            objections.doubts.push(format!("{doubt}. {changes}"));
        }
        objections
    }

    /// A parser that never knew weeks gives nothing for "-2w", as the buggy source does. No run can tell that from a
    /// fix that leaves out weeks, so it is a doubt. It is a failure if the edit misses much, or gives a wrong result.
    fn may_be_own_gap(&self, rows: &[Example]) -> bool {
        let is_gap = |row: &&Example| {
            let source_copes = row.source.as_ref().is_some_and(|[buggy, _]| has_result(&row.input.args, buggy));
            row.finding == Finding::Kept && source_copes && !has_result(&row.input.args, &row.after)
        };
        let gaps: FxHashSet<String> = rows.iter().filter(is_gap).map(|row| outline(&row.after)).collect();
        let mut unfixed = rows.iter().filter(|row| row.finding == Finding::Unfixed);
        self.unfixed * 2 <= self.fixed && unfixed.all(|row| gaps.contains(&outline(&row.after)))
    }

    fn shown(&self, finding: Finding) -> String {
        let examples = self.examples.iter().filter(|example| example.finding == finding).take(MOST_SHOWN);
        examples.map(Example::to_string).collect::<Vec<_>>().join("; ")
    }

    /// "512 generated inputs: 200 fixed, 300 unchanged, 12 not judged".
    pub fn summary(&self) -> String {
        let counts = [
            (self.fixed, "fixed"),
            (self.kept, "unchanged"),
            (self.moved, "now as in the source, though its fix did not change them"),
            (self.unfixed, "still wrong"),
            (self.lost, "wrongly changed"),
            (self.unjudged, "not judged"),
        ];
        let counts = counts.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}"));
        format!("{}: {}", count(self.inputs, "generated input"), counts.collect::<Vec<_>>().join(", "))
    }
}

/// A sentence, if results often have parts that cannot be looked into. An argument that is handed back does not count.
pub(super) fn hidden_result(rows: &[Example]) -> Option<String> {
    let is_hidden = |row: &&Example| row.after.has_unknown() && !row.input.args.iter().any(value::has_unknown);
    let first = rows.iter().find(is_hidden)?;
    if rows.iter().filter(is_hidden).count() * UNKNOWN_ONE_IN < rows.len() {
        return None;
    }
    let (args, result) = (first.input.to_string(), first.after.to_string());
    let [args, result] = [&args, &result].map(|text| shorten(text, LONGEST_VALUE));
    Some(format!("its results have parts that cannot be looked into: {args} gives {result}"))
}
