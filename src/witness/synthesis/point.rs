//! Tells the point of a fix from its side effects. A regression that is only a side effect would accuse clean code.

use anyhow::Result;
use serde_json::Value;

use super::{Aim, Clue, Search};
use crate::engine::{Effect, Input, Observation, Outcome, value};
use crate::witness::garbage::is_absent;
use crate::witness::generate::{
    Fit, Origin, Sort, is_garbage, leads_to_a_prototype, marks_of, of_one_kind, option_names, pollutes, reenters,
};

const MOST_INVENTED: usize = 5;
const MOST_TESTED: usize = 8;

/// In oddness, about what one unfamiliar mark costs.
const NOTICEABLY_ODDER: u32 = 25;

/// In oddness, more than three usual options cost. With options as involved as that, made up, the result means nothing.
const MOST_FOR_OPTIONS: u32 = 110;

/// The errors that the language raises by itself.
pub(super) const CRASHES: [&str; 7] =
    ["TypeError", "RangeError", "SyntaxError", "ReferenceError", "URIError", "DataCloneError", "InvalidCharacterError"];

/// As js/scene.js says it.
const ONE_OBJECT_FOR_ALL: &str = "one object between its items";

/// Why a difference may be the bug, the best reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// The commit's own tests have its arguments.
    Tested,
    Ordinary,
    /// Its arguments are rare, and the fix speaks of such values.
    Unusual,
    /// Its arguments have the wrong types, and the fix checks them.
    Guarded,
}

/// Where a difference shows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Medium {
    /// A write to a prototype, a hang, growth, or rows that are one list. These are seldom mended in passing.
    Harm,
    /// An argument that is no longer changed.
    Argument,
    /// A result, in some time zone or at some time.
    Zone,
    Result,
    /// Any other effect of one call. These change with most rewrites.
    Trace,
}

impl Medium {
    fn of(Observation { input, before, after, .. }: &Observation) -> Medium {
        let is_unchanged = |seen: &Value| Effect::Arguments.when_absent().as_ref() == Some(seen);
        match after.effects().and_then(|effects| effects.into_iter().next()) {
            // A list that was too long to spread fits once the spread has gone, for whatever reason.
            Some((Effect::Ends, _)) if input.grows() => Medium::Trace,
            Some((Effect::Prototypes | Effect::Ends | Effect::Growth, _)) => Medium::Harm,
            Some((Effect::Sharing, _)) if before.to_string().contains(ONE_OBJECT_FOR_ALL) => Medium::Harm,
            Some((Effect::Arguments, seen)) if is_unchanged(&seen) => Medium::Argument,
            Some((Effect::Arguments | Effect::Sharing | Effect::Calls | Effect::Times, _))
                if input.steps.is_empty() =>
            {
                Medium::Trace
            }
            _ if input.world.time_zone.is_some() => Medium::Zone,
            _ => Medium::Result,
        }
    }
}

struct Ranked {
    seen: Observation,
    standing: Standing,
    medium: Medium,
    /// Of its arguments, and of what its world holds.
    oddness: u32,
}

impl Search<'_> {
    /// `None` for a side effect.
    pub(super) fn standing(&self, seen: &Observation) -> Option<Standing> {
        let (generator, Observation { input, before, after, .. }) = (&self.generator, seen);
        if self.aim.is_some_and(|aim| aim.is_strict() && !aim.is_shown_by(seen)) {
            // What would never end may run out of room first. Other results change with any rewrite, and so do the tests.
            let may_be_meant = matches!(self.aim, Some(Aim::Prototype | Aim::Nothing)) || before.value().is_none();
            return (may_be_meant && generator.origin(input) == Some(Origin::OwnTest)).then_some(Standing::Tested);
        }
        // A better error for a call that crashed anyway is the bug only if nothing else is.
        if matches!((before, after), (Outcome::Threw { .. }, Outcome::Threw { .. })) && seen.change().0 == "TypeError" {
            return (!self.is_crash(after)).then_some(Standing::Guarded);
        }
        if generator.origin(input) == Some(Origin::OwnTest) {
            return Some(Standing::Tested);
        }
        let (was, is) = seen.change();
        let is_new_garbage = is == "garbage" && was != is && !input.args.iter().any(is_garbage);
        // An object stood where a text or a key was meant, and still does.
        let is_misused = [before, after].iter().all(|outcome| {
            let shown = outcome.to_string();
            ["[object Object]", "object%20Object"].iter().any(|text| shown.contains(text))
        });
        // A spy gave nothing where an answer was needed.
        let lacks_an_answer = is == "garbage" && input.args.iter().any(|arg| value::holds_tag(arg, "spy"));
        let is_nonsense = is_new_garbage
            || brings_in_a_gap(seen)
            || lacks_an_answer
            || is_misused
            || has_unfit_callback(seen)
            || differs_only_inside(seen);
        if self.is_crash(after) || is_nonsense || self.brings_in_an_effect(seen) {
            return None;
        }
        // A callback that was made up may itself be what crashed.
        let is_doubtful =
            is == "NaN" || was == "TypeError" && input.args.iter().any(|arg| value::holds_tag(arg, "function"));
        let fit = generator.fit(input).max(if is_doubtful { Fit::Unusual } else { Fit::Ordinary });
        match generator.origin_of_arguments(input) {
            Some(Origin::OwnTest) => return Some(Standing::Tested),
            // Plainer sequences can be made of it, and they must not be outweighed.
            _ if generator.is_tested_sequence(input) => return Some(Standing::Ordinary),
            Some(Origin::OwnTable) if fit <= Fit::Unusual => return Some(Standing::Tested),
            _ => {}
        }
        // Any rewrite of a loop over callbacks changes what happens if one of them adds another.
        if reenters(input) && self.is_tested && !self.tests_reenter && !self.clues.contains(&Clue::Reentry) {
            return None;
        }
        // A crash that the fixed version still has comes of options that were made up, and that nobody would pass.
        let still_crashes = matches!(before, Outcome::Threw { message, .. } if self.lasting_crashes.contains(message));
        if was == "TypeError" && still_crashes && generator.optional_in(input) > 0 && input.steps.is_empty() {
            return None;
        }
        // A text that breaks a pattern, where other texts still do: the fix is not about escaping.
        let breaks_a_pattern = |message: &String| message.starts_with("Invalid regular expression");
        if matches!(before, Outcome::Threw { message, .. } if breaks_a_pattern(message))
            && self.lasting_crashes.iter().any(breaks_a_pattern)
        {
            return None;
        }
        // A function that crashes on every ordinary call is not being called as it is meant to be, as without its `this`.
        if was == "TypeError" && !self.has_returned && !self.lasting_crashes.is_empty() {
            return None;
        }
        // An attacker passes any keys, but does not choose a string or a function to have them set on.
        if input.watch.contains(&Effect::Prototypes) {
            return pollutes(before).then_some(Standing::Ordinary);
        }
        let gave_an_answer = before.value().is_some() && !matches!(&*was, "garbage" | "NaN") && !input.is_costly();
        let is_refused = matches!(after, Outcome::Threw { .. });
        let is_guarded = is_refused || generator.is_guarded(input, gave_an_answer);
        match fit {
            Fit::Ordinary => Some(Standing::Ordinary),
            _ if self.aim == Some(Aim::Nothing) => None,
            Fit::Unusual if self.aim == Some(Aim::Prototype) => Some(Standing::Unusual),
            Fit::Unusual => (is_guarded || generator.is_about_the_unusual()).then_some(Standing::Unusual),
            // Had the guard been the point, the commit's tests would have tried it.
            Fit::Missing | Fit::Wrong => (is_guarded && !self.is_tested).then_some(Standing::Guarded),
        }
    }

    /// Whether the fixed version threw without meaning to. What it means to throw has words from its code.
    fn is_crash(&self, after: &Outcome) -> bool {
        let Outcome::Threw { name, message, .. } = after else { return false };
        let words: Vec<&str> = message.split(' ').collect();
        let is_written = |phrase: &[&str]| phrase != ["is", "not", "a"] && self.codes()[1].contains(&phrase.join(" "));
        CRASHES.contains(&name.as_str()) && !words.windows(words.len().min(3)).any(is_written)
    }

    /// Whether the fixed version has an effect that no case should demand.
    fn brings_in_an_effect(&self, seen: &Observation) -> bool {
        let has = |outcome: &Outcome, effect: Effect| {
            let own = outcome.effects().and_then(|mut effects| effects.remove(&effect));
            own.zip(effect.when_absent()).is_some_and(|(own, absent)| own != absent)
        };
        let worked_in_place = || self.agreements().chain([seen]).any(|other| has(&other.before, Effect::Arguments));
        let is_unwanted = |effect: Effect| effect != Effect::Arguments || !worked_in_place();
        seen.input.watch.iter().any(|&effect| has(&seen.after, effect) && is_unwanted(effect))
    }

    /// The differences that are the point of the fix. There may be none.
    pub(super) fn regressions(&self) -> Result<Vec<Observation>> {
        if let Some(known) = self.regressions.get() {
            return Ok(known.clone());
        }
        let mut differing = self.leads_among(&self.differing);
        // A test's sequence is longer than it need be, so it is shrunk like any other. But no other is needed.
        if differing.iter().any(|seen| self.generator.is_tested_sequence(&seen.input)) {
            differing.retain(|seen| !seen.input.is_sequence() || self.generator.is_tested_sequence(&seen.input));
        }
        let is_in_focus = self.focus(&mut differing);
        let mut all = self.ranked_symptoms(differing, &is_in_focus)?;
        // Code that no input ran is more likely the fix than a guard beside it is.
        let is_guard = |Ranked { standing, seen, .. }: &Ranked| {
            let is_turned_away = is_refusal(seen) || seen.input.args.iter().any(is_absent);
            (*standing == Standing::Guarded || *standing != Standing::Tested && is_turned_away) && !self.is_named(seen)
        };
        if !all.is_empty() && all.iter().all(is_guard) && self.has_unreached_fix()? {
            all.clear();
        }
        // A copy without an option that came with the fix does not have the bug for that.
        if all.iter().any(|one| one.standing <= Standing::Ordinary && self.new_option_in(&one.seen).is_none()) {
            all.retain(|one| self.new_option_in(&one.seen).is_none());
        }
        // `\s` or `trim` in a fix about spaces takes tabs too, which a right copy need not.
        if all.iter().any(|one| one.standing <= Standing::Ordinary && !self.has_unnamed_blank(&one.seen)) {
            all.retain(|one| one.standing == Standing::Tested || !self.has_unnamed_blank(&one.seen));
        }
        let is_aimed_at = |one: &Ranked| self.aim.is_some_and(|aim| aim.is_shown_by(&one.seen));
        let is_strict = self.aim.is_some_and(Aim::is_strict);
        if all.iter().any(|one| is_aimed_at(one) && (is_strict || one.standing <= Standing::Ordinary)) {
            all.retain(|one| is_aimed_at(one) || !is_strict && one.standing == Standing::Tested);
        }
        let is_kept: Vec<bool> = all.iter().map(|one| !all.iter().any(|other| outweighs(other, one))).collect();
        let mut is_kept = is_kept.into_iter();
        all.retain(|_| is_kept.next() == Some(true));
        // What the fix made work comes before what it now refuses.
        all.sort_by_key(|one| one.seen.after.value().is_none_or(is_absent));
        // What a wrapper of a callback returns matters less than when it calls.
        all.sort_by_key(|one| (one.standing, one.medium, !one.seen.input.watch.contains(&Effect::Calls)));
        let tested = all.iter().filter(|one| one.standing == Standing::Tested).count();
        let mut found: Vec<Observation> = all.into_iter().map(|one| one.seen).collect();
        of_one_kind(&mut found);
        found.truncate(tested.clamp(MOST_INVENTED, MOST_TESTED));
        if tested == 0 && found.first().is_some_and(|first| !first.input.is_sequence() && !first.input.is_costly()) {
            found.extend(self.for_other_branches(&found)?.into_iter().filter(is_in_focus));
        }
        Ok(self.regressions.get_or_init(|| found).clone())
    }

    fn leads_among(&self, all: &[Observation]) -> Vec<Observation> {
        all.iter().filter(|seen| self.standing(seen).is_some()).cloned().collect()
    }

    fn ranked_symptoms(
        &self,
        differing: Vec<Observation>,
        is_in_focus: &dyn Fn(&Observation) -> bool,
    ) -> Result<Vec<Ranked>> {
        // A fix of 0.1 + 0.2 only ever takes noise away. Arithmetic in another order brings some in as well.
        let moves_noise =
            self.differing.iter().any(|seen| is_noise(seen) && digits(&seen.after) >= digits(&seen.before));
        let sift = |mut differing: Vec<Observation>| {
            differing.retain(|seen| !(moves_noise && is_noise(seen)) || self.standing(seen) == Some(Standing::Tested));
            self.lasting(self.without_needless_zones(self.without_hidden_crashes(differing)?)?)
        };
        let mut found = self.leads_among(&self.costs.differing);
        found.extend(self.quick_pair().sifted_symptoms(&self.generator, differing, &sift, is_in_focus)?);
        // Where the result differs too, the effect only follows from that.
        for seen in found.iter_mut().filter(|seen| matches!(Medium::of(seen), Medium::Argument | Medium::Trace)) {
            let unwatched = Input { watch: Default::default(), ..seen.input.clone() };
            if let Some(plain) = self.quick_pair().observe(&[unwatched])?.pop().filter(Observation::differs) {
                *seen = plain;
            }
        }
        let mut ranked: Vec<Ranked> = Vec::new();
        for seen in found {
            let Some(standing) = self.standing(&seen) else { continue };
            if standing != Standing::Tested
                && Medium::of(&seen) != Medium::Harm
                && self.has_involved_options(&seen.input)
            {
                continue;
            }
            if ranked.iter().all(|other| !is_same_input(&other.seen.input, &seen.input)) {
                let call = Input { world: seen.input.world.without("timeZone"), ..seen.input.args.clone().into() };
                let oddness = self.generator.oddness(&call);
                ranked.push(Ranked { standing, medium: Medium::of(&seen), oddness, seen });
            }
        }
        Ok(ranked)
    }

    /// Whether its input has a tab or a line end that the fix does not write out.
    fn has_unnamed_blank(&self, seen: &Observation) -> bool {
        let (marks, [before, after]) = (marks_of(&seen.input), self.codes());
        let is_unnamed = |escape: &str| after.matches(escape).count() <= before.matches(escape).count();
        let blanks = [("\t", r"\t"), ("\r", r"\r"), ("\n", r"\n")];
        blanks.into_iter().any(|(blank, escape)| marks.contains(blank) && is_unnamed(escape))
    }

    fn has_involved_options(&self, input: &Input) -> bool {
        let generator = &self.generator;
        let needed = input.with_args(input.args[..input.args.len() - generator.optional_in(input)].to_vec());
        let is_made_up = !input.is_sequence() && generator.origin_of_arguments(input).is_none();
        is_made_up && generator.oddness(input) > generator.oddness(&needed) + MOST_FOR_OPTIONS
    }

    /// A sequence goes on after a step that crashes, and what differs later only follows from the crash.
    fn without_hidden_crashes(&self, differing: Vec<Observation>) -> Result<Vec<Observation>> {
        let (sequences, mut kept): (Vec<_>, Vec<_>) =
            differing.into_iter().partition(|seen| !seen.input.steps.is_empty() && !seen.input.is_costly());
        let inputs: Vec<Input> = sequences.iter().map(|seen| seen.input.watching(Effect::Results)).collect();
        let crashes = |outcome: &Outcome| {
            let results =
                outcome.effects().and_then(|mut effects| effects.remove(&Effect::Results)).unwrap_or_default();
            let is_crash = |result: &&Value| value::tag(result) == Some("thrown") && result["value"] == "TypeError";
            results.as_array().into_iter().flatten().filter(is_crash).count()
        };
        let may_be_meant = self.codes()[1].matches("TypeError").count() > self.codes()[0].matches("TypeError").count();
        for (seen, steps) in sequences.into_iter().zip(self.quick_pair().observe(&inputs)?) {
            if may_be_meant || crashes(&steps.after) <= crashes(&steps.before) {
                kept.push(seen);
            }
        }
        Ok(kept)
    }

    /// For a fix that is about time zones: moves a call to UTC if the versions differ on it there too.
    fn without_needless_zones(&self, differing: Vec<Observation>) -> Result<Vec<Observation>> {
        if !matches!(self.aim, Some(Aim::ClockChange | Aim::Zone)) {
            return Ok(differing);
        }
        let (zoned, mut kept): (Vec<_>, Vec<_>) =
            differing.into_iter().partition(|seen| seen.input.world.time_zone.is_some());
        let in_utc = |seen: &Observation| Input { world: seen.input.world.without("timeZone"), ..seen.input.clone() };
        let in_utc = self.quick_pair().observe(&zoned.iter().map(in_utc).collect::<Vec<_>>())?;
        kept.extend(zoned.into_iter().zip(in_utc).map(|(zoned, in_utc)| if in_utc.differs() { in_utc } else { zoned }));
        kept.retain(|seen| self.standing(seen).is_some());
        Ok(kept)
    }
}

/// A test's callback is laid out otherwise once it has been compiled to run.
fn is_same_input(one: &Input, other: &Input) -> bool {
    let is_layout = |letter: char| letter.is_whitespace() || letter == ';';
    let bare = |function: &Value| function["value"].as_str().map(|code| code.replace(is_layout, ""));
    let is_same = |(own, others): (&Value, &Value)| {
        own == others || value::tag(own) == Some("function") && bare(own) == bare(others)
    };
    one.args.len() == other.args.len()
        && one.args.iter().zip(&other.args).all(is_same)
        && one.with_args(other.args.clone()) == *other
}

/// Whether two numbers differ only in the last digits that a binary fraction has.
fn is_noise(Observation { before, after, .. }: &Observation) -> bool {
    let [before, after] = [before, after].map(|outcome| outcome.value().and_then(Value::as_f64));
    before.zip(after).is_some_and(|(before, after)| (before - after).abs() < before.abs() * 1e-14)
}

/// Whether a callback that was made up answers with something other than the text that is wanted of it.
fn has_unfit_callback(Observation { input, after, .. }: &Observation) -> bool {
    let Some(text) = after.value().and_then(Value::as_str) else { return false };
    let is_from_the_callback = |word: &&str| {
        text.contains(word) && !input.args.iter().any(|arg| value::tag(arg).is_none() && arg.to_string().contains(word))
    };
    input.args.iter().any(|arg| value::tag(arg) == Some("function"))
        && ["true", "false", "NaN", "undefined"].iter().any(is_from_the_callback)
}

/// Whether an instance's list that had only items now has an `undefined` that nobody put in.
fn brings_in_a_gap(Observation { input, before, after, .. }: &Observation) -> bool {
    let has_gap = |outcome: &Outcome| {
        let items = outcome.value()?.as_array()?;
        Some(items.iter().any(|item| value::tag(item) == Some("undefined")))
    };
    (has_gap(before), has_gap(after)) == (Some(false), Some(true))
        && input.uses_members()
        && !input.all_args().any(|arg| value::holds_tag(arg, "undefined"))
}

/// Whether a sequence differs only in the fields of an instance that is used through its methods. Each copy has others.
fn differs_only_inside(Observation { input, before, after, .. }: &Observation) -> bool {
    fn outside(result: &Value) -> Value {
        match result {
            _ if value::tag(result) == Some("detailed") && value::has_unknown(result) => Value::Null,
            Value::Array(items) => items.iter().map(outside).collect(),
            Value::Object(fields) => fields.iter().map(|(name, field)| (name.clone(), outside(field))).collect(),
            _ => result.clone(),
        }
    }
    let results = before.value().zip(after.value()).filter(|_| input.new && input.uses_members());
    results.is_some_and(|(before, after)| !before.is_null() && !after.is_null() && outside(before) == outside(after))
}

/// As `undefined` for `null`, which any rewrite may do.
fn swaps_absences(seen: &Observation) -> bool {
    [&seen.before, &seen.after]
        .iter()
        .all(|outcome| outcome.value().is_some_and(|result| is_absent(result) && !is_garbage(result)))
}

/// Whether a call that gave something now gives nothing, and is no predicate's.
fn is_refusal(seen: &Observation) -> bool {
    let is_nothing = |result: &Value| is_absent(result) || result.is_boolean();
    seen.before.value().is_some_and(|result| !is_nothing(result) && !is_garbage(result))
        && seen.after.value().is_none_or(is_nothing)
}

fn digits(outcome: &Outcome) -> usize {
    outcome.to_string().len()
}

/// Whether the earlier result is wrong on its face, and the later one is not.
pub(super) fn mends_garbage(seen: &Observation) -> bool {
    let (was, is) = seen.change();
    was != is && matches!(&*was, "garbage" | "overflow" | "NaN")
}

/// Whether anybody would call what the earlier version did a bug, without knowing what the function is for.
pub(super) fn mends_evident_fault(seen: &Observation) -> bool {
    let mends_a_crash = CRASHES.contains(&&*seen.change().0) && seen.after.value().is_some();
    mends_a_crash || mends_garbage(seen) || Medium::of(seen) <= Medium::Argument
}

/// Whether it mends a result that is wrong on its face, where the other only changes one on the same kind of input.
fn is_more_evident(one: &Observation, other: &Observation) -> bool {
    let (was, is) = other.change();
    let (own, others) = (marks_of(&one.input), marks_of(&other.input));
    // "undefined" for a plain input may be one of two symptoms. Where rounding moved, any result may have.
    let are_comparable = own.is_empty() == others.is_empty() || one.change().0 == "overflow";
    mends_garbage(one) && was == is && are_comparable && (others.is_subset(&own) || own.is_subset(&others))
}

/// Whether one difference makes another look like a side effect, or like the same thing said less plainly.
fn outweighs(one: &Ranked, other: &Ranked) -> bool {
    let (args, other_args) = (&one.seen.input.args, &other.seen.input.args);
    let is_tested = other.standing == Standing::Tested;
    match (one.medium, other.medium) {
        (Medium::Harm, _) | (_, Medium::Harm) if one.standing.max(other.standing) >= Standing::Unusual => {
            one.standing < other.standing || one.standing == other.standing && one.medium != Medium::Harm
        }
        (Medium::Harm, Medium::Harm) => {
            let way = |args: &[Value]| value::show_list(args).contains("__proto__");
            pollutes(&other.seen.before)
                && way(args) == way(other_args)
                && other.oddness > one.oddness + NOTICEABLY_ODDER
        }
        (Medium::Harm, _) => !is_tested || other_args.iter().any(leads_to_a_prototype),
        // A fix that copies its argument also stops writes through it.
        (_, Medium::Harm) => {
            let is_about_other_keys = one.standing == Standing::Tested && !args.iter().any(leads_to_a_prototype);
            is_about_other_keys && !is_tested && pollutes(&other.seen.before)
        }
        (Medium::Trace, Medium::Trace) | (Medium::Argument, Medium::Argument) if one.standing != other.standing => {
            one.standing < other.standing
        }
        (medium, Medium::Trace) if medium != Medium::Trace => one.standing <= other.standing.max(Standing::Ordinary),
        (Medium::Trace, _) if other.standing == Standing::Ordinary => false,
        _ if is_tested => false,
        // The tests say what the bug is, and other inputs may only show more of it.
        _ if one.standing == Standing::Tested => {
            other.standing > Standing::Ordinary
                || other.medium != one.medium
                || other.seen.change() != one.seen.change()
                || is_far_odder(other, one)
                || args.iter().zip(other_args).any(|(tested, invented)| Sort::of(tested) != Sort::of(invented))
        }
        // A guard against `null` often catches 0 as well, which is then not its point.
        _ if one.standing == Standing::Guarded && other.standing == Standing::Ordinary => {
            one.seen.before.value().is_none() && is_refusal(&other.seen) && other_args.iter().any(is_falsy)
        }
        _ if other.standing == Standing::Guarded && args.iter().any(is_falsy) => false,
        _ if one.standing != other.standing => one.standing < other.standing,
        (Medium::Zone, Medium::Result) => one.oddness <= other.oddness,
        (medium, other_medium) if medium != other_medium => false,
        _ if swaps_absences(&one.seen) != swaps_absences(&other.seen) => swaps_absences(&other.seen),
        // Any plain input can show a stricter pattern, and it takes a fitting one to show what that is for.
        _ if is_refusal(&one.seen) && !is_refusal(&other.seen) => false,
        _ if is_more_evident(&one.seen, &other.seen) => true,
        _ if is_more_evident(&other.seen, &one.seen) => false,
        _ => is_far_odder(other, one) || only_adds_to(other_args, args),
    }
}

fn is_far_odder(one: &Ranked, other: &Ranked) -> bool {
    one.oddness > other.oddness + other.oddness / 2 + NOTICEABLY_ODDER
}

fn is_falsy(value: &Value) -> bool {
    value.as_f64() == Some(0.0) || value == "" || value == false
}

/// Whether a call is another with further arguments or options, and so most likely shows the same thing.
fn only_adds_to(call: &[Value], other: &[Value]) -> bool {
    let (own, others) = (option_names(call), option_names(other));
    call.len() > other.len() && call.starts_with(other)
        || !others.is_empty() && own.len() > others.len() && own.is_superset(&others)
}
