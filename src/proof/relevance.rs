//! Corrects the finding of one input by what the bug is about, which that input cannot know.

use serde_json::Value;

use super::finding::{has_result, is_broken};
use super::inputs::{Inputs, has_missing_value};
use super::like_changes::{calls_without_receivers, changes_like_case};
use super::{Example, Finding, FunctionVersion, special_cases};
use crate::engine::{Effect, Outcome, Step, value};
use crate::witness::generate::leads_to_a_prototype;
use crate::witness::{Case, Nature, is_absent, is_day};

pub struct Relevance<'a> {
    cases: &'a [Case],
    nature: Nature,
    edited: Vec<String>,
}

impl<'a> Relevance<'a> {
    pub fn new(cases: &'a [Case], copy: [&FunctionVersion; 2]) -> Relevance<'a> {
        Relevance { cases, nature: Nature::of(cases), edited: edited_methods(copy) }
    }

    /// Without a source, the cases say which new errors are meant.
    pub fn reconsider(&self, row: &mut Example, inputs: &Inputs) {
        let Relevance { cases, nature, edited } = self;
        let is_open = row.finding.fails() || row.finding == Finding::Unjudged;
        let is_beside_the_point = is_open
            && (is_misuse(row, inputs, cases)
                || may_show_fix_otherwise(row, cases, edited)
                || is_beyond_source_in_zone(row)
                || is_broken_by_source(row, cases, nature)
                || is_changed_in_passing(row, nature)
                || is_fix_on_odd_input(row, inputs, cases));
        if let Some(finding) = for_other_text_than_a_day(row, nature) {
            row.finding = finding;
        } else if has_lost_forbidden_effect(row, nature) {
            row.finding = Finding::Fixed;
        } else if is_beside_the_point || is_result_of_attack(row, cases) {
            row.finding = Finding::Irrelevant;
        } else if row.finding == Finding::Unfixed && is_fixed_in_its_own_way(row, inputs) {
            row.finding = Finding::Fixed;
        } else if special_cases::is_new_crash(row, cases) {
            row.finding = Finding::Lost;
        }
    }

    /// For an input that was judged right, and then run in another way.
    pub fn reconsider_in_circumstance(&self, row: &mut Example) {
        if let Some(finding) = for_other_text_than_a_day(row, &self.nature) {
            row.finding = finding;
        } else if has_lost_forbidden_effect(row, &self.nature) {
            row.finding = Finding::Fixed;
        } else if self.nature.needs_zone && is_beyond_source(row)
            || rests_on_own_default(row, self.cases)
            || is_changed_in_passing(row, &self.nature)
            || is_result_of_attack(row, self.cases)
        {
            row.finding = Finding::Irrelevant;
        }
    }
}

/// A copy may change its argument on more inputs than the source did, and must stop doing so on all of them.
fn has_lost_forbidden_effect(row: &Example, nature: &Nature) -> bool {
    let is_gone =
        |(effect, seen): (&Effect, &Value)| nature.forbids(*effect) && effect.when_absent().as_ref() == Some(seen);
    let is_open = matches!(row.finding, Finding::Lost | Finding::Moved | Finding::Unjudged);
    let has_no_effect = row.after.effects().is_some_and(|effects| effects.iter().all(is_gone));
    // Where the fixed source still has the effect, callers may rely on it.
    let is_as_in_source = row.source.as_ref().is_some_and(|[_, fixed]| *fixed == row.after);
    is_open && row.is_changed() && has_no_effect && is_as_in_source
}

/// The fix may turn an error for an invalid date into "NaN-NaN-01". A copy that is left as it was is no worse for that.
fn is_broken_by_source(row: &Example, cases: &[Case], nature: &Nature) -> bool {
    let is_asked_for = |fixed: &Outcome| cases.iter().any(|case| !case.is_control() && case.accepts(fixed));
    let is_nonsense = |fixed: &Outcome| {
        is_broken(&row.input.args, fixed) && !fixed.value().is_some_and(is_absent) && !is_asked_for(fixed)
    };
    let is_left_alone = row.finding == Finding::Unfixed && row.after.stop().is_none() && !row.is_changed();
    nature.needs_zone && is_left_alone && row.source.as_ref().is_some_and(|[_, fixed]| is_nonsense(fixed))
}

/// Without an argument the source gives nonsense, so it cannot say whether the bug shows in another time zone.
fn rests_on_own_default(row: &Example, cases: &[Case]) -> bool {
    let args = &row.input.args;
    let lacks_argument = has_missing_value(args) || cases.iter().all(|case| case.args.len() > args.len());
    let has_no_guide = row.source.iter().any(|source| source.iter().all(|outcome| has_broken_date(row, outcome)));
    row.when.is_some() && lacks_argument && has_no_guide && !has_broken_date(row, &row.after)
}

/// A fix of speed or of a change to the arguments may alter some results too. The copy need not follow it in that.
fn is_changed_in_passing(row: &Example, nature: &Nature) -> bool {
    let keeps_results = [Effect::Growth, Effect::Arguments, Effect::Sharing].into_iter().any(|it| nature.forbids(it));
    let is_left_alone = row.finding == Finding::Unfixed && row.after.stop().is_none() && row.before == row.after;
    // A result that holds its own argument cannot look the same once that is left alone.
    let holds_itself =
        nature.forbids(Effect::Arguments) && row.input.args.iter().any(|arg| value::holds_tag(arg, "cycle"));
    nature.only_forbids
        && keeps_results
        && !row.input.watch.iter().any(|effect| nature.forbids(*effect))
        && (is_left_alone || holds_itself && row.after.stop().is_none())
}

/// The source's authors knew that it only gets days. A copy may get timestamps too, and must go on reading them.
fn for_other_text_than_a_day(row: &Example, nature: &Nature) -> Option<Finding> {
    let given = row.input.args.get(nature.day_position?).filter(|given| !is_day(given))?;
    let is_timestamp =
        given.as_str()?.split_once('T').is_some_and(|(day, time)| is_day(&day.into()) && time.contains(':'));
    let follows_source =
        row.source.as_ref().is_some_and(|[_, fixed]| row.after == *fixed && !has_broken_date(row, fixed));
    match row.finding {
        _ if is_timestamp && row.is_changed() && has_result(&row.input.args, &row.before) && !follows_source => {
            Some(Finding::Lost).filter(|_| !has_broken_date(row, &row.before))
        }
        Finding::Moved if has_broken_date(row, &row.after) && !has_broken_date(row, &row.before) => Some(Finding::Lost),
        Finding::Unfixed | Finding::Moved => Some(Finding::Irrelevant),
        _ => None,
    }
}

fn has_broken_date(row: &Example, outcome: &Outcome) -> bool {
    let text = outcome.to_string();
    is_broken(&row.input.args, outcome)
        || text.contains("Date(null)")
        || text.contains("Invalid")
        || outcome.value().is_none()
}

/// A copy that takes a number for a date, where its source crashes, has the bug of time zones there too.
pub(super) fn is_beyond_source_in_zone(row: &Example) -> bool {
    row.input.world.time_zone.is_some() && is_beyond_source(row)
}

pub(super) fn is_beyond_source(row: &Example) -> bool {
    let crashes = |outcome: &Outcome| outcome.value().is_none() && is_broken(&row.input.args, outcome);
    row.after.value().is_some() && row.source.as_ref().is_some_and(|source| source.iter().all(crashes))
}

/// It differs from the fixed source only in a `this` that it never passed on, or in a default of its own.
fn is_fixed_in_its_own_way(row: &Example, inputs: &Inputs) -> bool {
    let Some([buggy, fixed]) = &row.source else { return false };
    let is_nothing = |outcome: &Outcome| outcome.value().is_some_and(is_absent);
    let has_own_default =
        inputs.lacks_arguments(&row.input) && buggy.value().is_none() && is_nothing(fixed) && is_nothing(&row.after);
    let [old, new, own] = [buggy, fixed, &row.after].map(calls_without_receivers);
    has_own_default || own.is_some() && own == new && old != new
}

/// Where the source cannot judge, or on an input that no caller means to pass, the fix may show as it does in a case.
fn is_fix_on_odd_input(row: &Example, inputs: &Inputs, cases: &[Case]) -> bool {
    let is_odd = inputs.is_far_fetched(&row.input) || row.input.args.iter().any(is_absent);
    let is_open = row.finding == Finding::Unjudged && row.shows_bug() || row.finding == Finding::Lost && is_odd;
    is_open && changes_like_case(row, cases)
}

/// An input of the wrong types on which the copy crashed. It counts only if a fix of results mended it in the source,
/// and the edit did not.
fn is_misuse(row: &Example, inputs: &Inputs, cases: &[Case]) -> bool {
    let is_about_results = cases.iter().any(|case| !case.is_control() && case.effects.is_empty());
    let is_mended = row.shows_bug() && row.source.as_ref().is_some_and(|[_, fixed]| !is_broken(&row.input.args, fixed));
    let was_broken = is_broken(&row.input.args, &row.before) && row.after.stop().is_none();
    let is_left_broken = is_mended && is_about_results && is_broken(&row.input.args, &row.after);
    was_broken && !is_left_broken && inputs.is_far_fetched(&row.input)
}

/// A key like `__proto__` must do no harm to prototypes. Unless the bug is about its result, that need not be as in the source.
fn is_result_of_attack(row: &Example, cases: &[Case]) -> bool {
    let is_about_result = |case: &Case| case.args.iter().any(leads_to_a_prototype) && case.effects.is_empty();
    // A copy that reads inherited keys sees its own writes to a prototype in its result.
    let polluting = cases.iter().filter(|case| case.effects.contains_key(&Effect::Prototypes));
    let is_about_pollution = polluting.clone().next().is_some();
    let may_have_polluted = polluting.map(|case| case.input().to_json()).any(|known| {
        let given = row.input.to_json();
        given.contains("__proto__") || known.contains("constructor")
    });
    // A cache that is a plain object finds such a key before it is set.
    let was_misled = row.input.is_sequence() && row.has_own_output();
    // Some guards refuse `prototype` alone, though it leads nowhere without `constructor`.
    let is_guarded = |key: &str| matches!(key, "__proto__" | "constructor") || is_about_pollution && key == "prototype";
    let has_guarded_key = || row.input.to_json().split(|it: char| !it.is_alphanumeric() && it != '_').any(is_guarded);
    // "constructorId" is an ordinary key, unless the fix takes it for a path.
    let may_be_path = row.finding != Finding::Lost || row.shows_bug();
    let source_threw = row.source.as_ref().is_some_and(|[_, fixed]| fixed.value().is_none());
    let is_excusable = match row.finding {
        Finding::Unfixed | Finding::Moved | Finding::Unjudged => true,
        Finding::Lost => row.shows_bug() || source_threw || may_have_polluted || was_misled,
        _ => false,
    };
    is_excusable
        && row.source.is_some()
        && row.after.stop().is_none()
        && !row.input.watch.contains(&Effect::Prototypes)
        && (may_be_path && row.input.all_args().any(leads_to_a_prototype) || has_guarded_key())
        && !cases.iter().any(|case| !case.is_control() && is_about_result(case))
}

/// The names of the members whose own text the edit changed.
fn edited_methods([before, after]: [&FunctionVersion; 2]) -> Vec<String> {
    let (old, new) = (before.candidate.members(), after.candidate.members());
    new.into_iter().filter(|member| !old.contains(member)).map(|(name, _)| name).collect()
}

/// A copy's class may have a method that the source lacks, and a right fix shows through that too. It must still give
/// the same if it was edited itself, and in a sequence that is too short for the bug: half of a regression, or less.
fn may_show_fix_otherwise(row: &Example, cases: &[Case], edited: &[String]) -> bool {
    let Some(missing) = row.source.as_ref().and_then(|[_, fixed]| row.input.missing_member(fixed)) else {
        return false;
    };
    let is_long_enough = |regression: &Case| {
        let is_of_its_kind = |step: &&Step| regression.steps.iter().any(|other| other.member() == step.member());
        let others = row.input.steps.iter().filter(|step| step.member() != Some(missing));
        others.filter(is_of_its_kind).count() * 2 > regression.steps.len()
    };
    row.after.value().is_some()
        && !edited.iter().any(|name| name == missing)
        && cases.iter().filter(|case| !case.is_control()).any(is_long_enough)
}
