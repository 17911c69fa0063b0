//! The record of what generated inputs showed, and the objections that follow from it.

use serde::{Deserialize, Serialize};

use super::finding::{has_result, is_broken, is_unchanged};
use super::like_changes::changes_like_source;
use super::own_outputs::OwnOutputs;
use super::{Finding, Objections};
use crate::engine::{Input, Observation, Outcome, Stop, value};
use crate::text::{contrast, count, gave, gives, shorten};
use crate::witness::is_absent;

/// How many inputs of a kind are stored, and how many of those a sentence shows.
const MOST_STORED: usize = 5;
const MOST_SHOWN: usize = 3;
pub(super) const LONGEST_VALUE: usize = 120;

/// A few odd inputs give a function, as `UNITS["constructor"]` does. That is ignored below one input in this many.
const UNKNOWN_ONE_IN: usize = 50;

const FIXED_FOR_EACH_OWN_CHANGE: usize = 10;

/// `inputs` is the sum of `kept`, `fixed`, `moved`, `unjudged`, `lost` and `unfixed`, which count [`Finding`]s.
/// `unjudged` includes the irrelevant.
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
    /// Those of them that count, on which the edit changed more than an accident.
    #[serde(skip)]
    pub own_outputs_changed: usize,
    /// A few of the lost, unfixed and moved inputs, and of the unjudged that changed; the most ordinary first.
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
        let mut finding = Finding::of(&input.args, source.as_ref(), &before, &after);
        // For a miss, one cache gives `null` and another `undefined`.
        let misses = |outcome: &Outcome| outcome.value().is_some_and(is_absent);
        let is_new_miss = source.as_ref().is_some_and(|[buggy, fixed]| misses(fixed) && !misses(buggy));
        if finding == Finding::Unfixed && is_new_miss && misses(&after) && input.uses_members() {
            finding = Finding::Fixed;
        }
        Example {
            finding,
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
        let lacks_member = self.outcomes().any(|outcome| self.input.missing_member(outcome).is_some());
        !lacks_member && self.source.as_ref().is_some_and(|[buggy, _]| differs(buggy))
    }

    fn changes_own_output(&self) -> bool {
        let counts = self.finding != Finding::Irrelevant && !is_broken(&self.input.args, &self.before);
        counts && self.has_own_output() && self.is_changed()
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
        write!(f, "{when}{} ", shorten(&self.input.to_string(), LONGEST_VALUE))?;
        let beside = |other: &Outcome| contrast(&self.after.to_string(), &other.to_string(), LONGEST_VALUE);
        if let (Some([_, fixed]), Finding::Unfixed) = (&self.source, self.finding) {
            let [after, fixed] = beside(fixed);
            return write!(f, "{}, and should give {fixed}", gives(&after));
        }
        let [after, before] = beside(&self.before);
        write!(f, "{}, and {} before", gives(&after), gave(&before))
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
            own_outputs_changed: rows.iter().filter(|row| row.changes_own_output()).count(),
            examples,
        }
    }

    /// "512 generated inputs: 200 fixed, 300 unchanged, 12 not judged".
    pub fn summary(&self) -> String {
        let counts = [
            (self.fixed, "fixed"),
            (self.kept, "unchanged"),
            (self.moved, "changed to the source function's result although the fix did not affect them"),
            (self.unfixed, "still wrong"),
            (self.lost, "wrongly changed"),
            (self.unjudged, "not judged"),
        ];
        let counts = counts.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}"));
        format!("{}: {}", count(self.inputs, "generated input"), counts.collect::<Vec<_>>().join(", "))
    }
}

/// What is wrong with the edit, or not shown. `rows` are sorted with the best examples first, and `is_plausible` says
/// whether a caller might pass an input.
pub(super) fn objections(rows: &[Example], is_plausible: impl Fn(&Input) -> bool) -> Objections {
    let with = |finding| rows.iter().filter(move |row| row.finding == finding);
    let (own_outputs, fixed) = (OwnOutputs::of(rows), with(Finding::Fixed).count());
    let Objections { mut failures, mut doubts } = Objections::default();

    let unfixed: Vec<&Example> = with(Finding::Unfixed).collect();
    let left_alone = unfixed.iter().filter(|row| !row.is_changed()).count();
    if left_alone * 2 <= fixed && unfixed.iter().all(|row| own_outputs.may_explain(row)) {
        let doubt = "the copy behaves differently from the source function, so it may be right not to match the fix";
        doubts.extend(sentence(doubt, unfixed));
    } else {
        failures.extend(sentence("the fix is missing", unfixed));
    }
    let lost: Vec<&Example> = with(Finding::Lost).collect();
    if lost.iter().any(|row| is_surely_lost(row)) || lost.len() * FIXED_FOR_EACH_OWN_CHANGE > fixed {
        failures.extend(sentence("the edit changes results that the fix should leave alone,", lost));
    } else {
        doubts.extend(sentence(
            "the edit changes more results than the fix did, as it may if the copy's bug is wider,",
            lost,
        ));
    }

    let moved = rows.iter().filter(|row| row.finding == Finding::Moved || own_outputs.is_overridden(row));
    doubts.extend(sentence(
        "the edit replaces the copy's own kind of result with the source function's",
        moved.collect(),
    ));
    if rows.iter().any(|row| row.is_newly_volatile) {
        doubts.push("the copy now reads the clock or asks for random numbers".into());
    }

    let mut unjudged: Vec<&Example> = with(Finding::Unjudged).filter(|row| row.is_changed()).collect();
    let reason = if rows.iter().all(|row| row.source.is_none()) {
        Some("the witness has no fixed code to compare the edit with".into())
    } else if let Some(hidden) = hidden_result(rows) {
        Some(hidden)
    } else {
        // A few changes may pass if they are of the very kind that the source's fix makes.
        if unjudged.len() < fixed {
            unjudged.retain(|row| row.when.is_none() && is_plausible(&row.input) && !changes_like_source(row));
        }
        let reason =
            "the copy behaves differently from the source function, so the fix cannot show that the edit is right";
        (fixed == 0 || !unjudged.is_empty()).then(|| reason.into())
    };
    if let Some(reason) = reason {
        let changes = sentence("Judge these yourself. The result changes", unjudged);
        doubts.push(format!("{reason}. {}", changes.as_deref().unwrap_or("No generated input shows a change")));
    }
    Objections { failures, doubts }
}

/// The bug may show in a copy where it does not in the source, as in one that has no "PB" and so writes more digits.
/// A few such changes from one result of its own to another may be the fix at work.
pub(super) fn is_surely_lost(row: &Example) -> bool {
    let may_be_fix =
        row.has_own_output() && row.when.is_none() && row.input.is_plain() && has_result(&row.input.args, &row.after);
    row.finding == Finding::Lost && !may_be_fix
}

/// `None` if there are no rows.
fn sentence(what: &str, rows: Vec<&Example>) -> Option<String> {
    let shown: Vec<String> = rows.iter().take(MOST_SHOWN).map(|row| row.to_string()).collect();
    (!rows.is_empty()).then(|| format!("{what} on {}: {}", count(rows.len(), "generated input"), shown.join("; ")))
}

/// A sentence, if results often have parts that cannot be looked into. An argument that is handed back does not count.
pub(super) fn hidden_result(rows: &[Example]) -> Option<String> {
    // In a sequence, functions go to spies and come from methods. An edit in one of those is unreached code.
    let is_function = |row: &Example| {
        row.input.is_sequence() && row.after.value().is_some_and(|seen| !value::holds_tag(seen, "unknown"))
    };
    // A function or an instance that is returned is looked into by the inputs that go on to use it.
    let has_steps = rows.iter().any(|row| row.input.is_sequence() && !row.input.steps.is_empty());
    let is_hidden = |row: &&Example| {
        row.after.has_unknown()
            && !row.input.all_args().any(value::has_unknown)
            && !is_function(row)
            && (!has_steps || !row.input.steps.is_empty())
    };
    let first = rows.iter().find(is_hidden)?;
    if rows.iter().filter(is_hidden).count() * UNKNOWN_ONE_IN < rows.len() {
        return None;
    }
    let (args, result) = (first.input.to_string(), first.after.to_string());
    let [args, result] = [&args, &result].map(|text| shorten(text, LONGEST_VALUE));
    Some(format!("its results cannot be compared, since parts of them are hidden: {args} gives {result}"))
}
