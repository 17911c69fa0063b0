//! Why a changed function gave no witness, and what to try. Only one that really ran is said to show no difference.

use anyhow::Result;

use super::{Attempt, LoadFailure, Search};
use crate::engine::{Observation, Outcome, Stop};
use crate::error::Code;
use crate::syntax::{Reach, is_built_in_module};
use crate::text::{contrast, count, list, shorten};
use crate::witness::capture::Side;

const WIDEST_CALL: usize = 120;

const GIVE_CASES: &str = "write the cases yourself and pass them with --cases FILE";

/// In the order in which they are told.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    CouldNotRun,
    /// The versions differ, or may, in a way that no case can hold.
    NoCase,
    SideEffects,
    NoDifference,
    OutOfTime,
}

pub(super) struct NoWitness {
    cause: Cause,
    /// A sentence that names the function.
    fact: String,
    hint: String,
}

impl NoWitness {
    fn new(cause: Cause, fact: String, hint: impl Into<String>) -> NoWitness {
        NoWitness { cause, fact, hint: hint.into() }
    }

    pub fn of_load(failure: &LoadFailure, [before, after]: [Side; 2]) -> NoWitness {
        let LoadFailure { when, detail } = failure;
        let mut fact = format!("`{}` will not load {when} the fix: {detail}", after.candidate.name());
        // A missing import can show as another error, as when it is a decorator.
        let Some(missing) = missing_imports([before, after]).into_iter().next() else {
            let hint = format!("name another function with --function, or {GIVE_CASES} and --engine node");
            return NoWitness::new(Cause::CouldNotRun, fact, hint);
        };
        if !detail.contains(&missing) {
            fact += &*format!("; it imports {missing}, which is missing");
        }
        NoWitness::new(Cause::CouldNotRun, fact, install(&missing))
    }

    pub fn out_of_time(name: &str) -> NoWitness {
        let fact = format!("the budget ran out before `{name}` was tried");
        NoWitness::new(
            Cause::OutOfTime,
            fact,
            "raise --budget, or name the fixed function with --function so that no time goes to the others",
        )
    }

    pub fn could_not_run(&self) -> bool {
        matches!(self.cause, Cause::CouldNotRun | Cause::OutOfTime)
    }

    pub fn into_error(self) -> anyhow::Error {
        let headline = match self.cause {
            Cause::CouldNotRun | Cause::OutOfTime => "could not run",
            Cause::NoCase => "no case can show the change",
            Cause::SideEffects => "only side effects of the fix differ",
            Cause::NoDifference => "no observable change",
        };
        Code::NoWitness.advise(format!("{headline}: {}", self.fact), self.hint)
    }

    /// One error for the functions that a commit changed, of which there is at least one.
    pub fn of_all(mut all: Vec<NoWitness>) -> anyhow::Error {
        if all.len() == 1 {
            return all.remove(0).into_error();
        }
        all.sort_by_key(|one| one.cause);
        let functions = format!("the {} functions that the commit changes", all.len());
        let not_run = all.iter().filter(|one| one.could_not_run()).count();
        let headline = match all[0].cause {
            _ if not_run > 0 => format!("could not run {not_run} of {functions}:"),
            Cause::NoCase => format!("no case can show the change in {functions}:"),
            Cause::SideEffects => format!("only side effects of the fix differ in {functions}:"),
            _ => format!("no observable change in {functions}:"),
        };
        let facts: Vec<String> = all.iter().map(|one| one.fact.clone()).collect();
        Code::NoWitness.advise(
            headline + &*list(&facts),
            format!("for the first function, {}. To try just one function, pass --function FILE:NAME", all[0].hint),
        )
    }
}

impl Search<'_> {
    /// Whether the versions differ in a way that may be the fix. Where one of them lacks something for ordinary
    /// inputs, the fix is most likely hidden there, and a difference on absurd inputs would make a false witness.
    pub(super) fn shows_fix(&self) -> Result<bool> {
        let hides_fix = |seen: &Observation| {
            let (before, after) = (lacks_something(&seen.before), lacks_something(&seen.after));
            before != after && self.is_well_typed(&seen.input)
        };
        let is_hidden = self.attempt().stopped.as_ref().is_some_and(hides_fix);
        let shows_it = |seen: &Observation| !is_hidden || self.is_well_typed(&seen.input);
        Ok(self.regressions()?.iter().any(shows_it))
    }

    /// A sentence on the inputs for which the function lacks something, if there are any.
    pub fn inputs_not_run(&self) -> Option<String> {
        let Attempt { stopped, stopped_inputs, .. } = self.attempt();
        let seen = stopped.filter(|seen| lacks_something(&seen.before) || lacks_something(&seen.after))?;
        let fact = self.describe_stop(&seen, stopped_inputs);
        let is_lacked_package = |name: &String| !name.starts_with("\".") && fact.contains(name);
        let lacks_a_package = missing_imports(self.sides().into()).iter().any(is_lacked_package);
        Some(if lacks_a_package { format!("{fact}; --fetch-packages gets it from the registry") } else { fact })
    }

    /// Says why there is no difference to show, and what to try.
    pub(super) fn why_no_witness(&self) -> Result<NoWitness> {
        let plainest = self.differences()?.into_iter().next();
        let Some(seen) = plainest.filter(|_| self.why_stopped(&self.attempt()).is_none()) else {
            return Ok(self.why_no_difference());
        };
        let [before, after] = contrast(&seen.before.to_string(), &seen.after.to_string(), WIDEST_CALL);
        let fact = format!("{} was {before}, and is now {after}", self.call(&seen));
        if let Some(aim) = self.aim.filter(|aim| aim.is_strict()) {
            let fact =
                format!("{fact}; but the commit's message is about {}, and no input shows such a bug", aim.name());
            return Ok(NoWitness::new(Cause::SideEffects, fact, GIVE_CASES));
        }
        let hint = format!(
            "this looks like a new fault, or a change for arguments that callers never pass, so searching for it would \
             report correct code. If it is the bug, add a test of it to the commit, or {GIVE_CASES}"
        );
        Ok(NoWitness::new(Cause::SideEffects, fact, hint))
    }

    fn why_no_difference(&self) -> NoWitness {
        let (attempt, name) = (self.attempt(), self.sides().1.candidate.name());
        if attempt.is_same_code {
            let fact = format!("`{name}` and all that it uses are the same in both commits");
            return NoWitness::new(
                Cause::NoDifference,
                fact,
                "check the commit, or leave out --function to see what it changed",
            );
        }
        if let Some(why) = self.why_stopped(&attempt) {
            return why;
        }
        let inputs = count(self.tried - attempt.stopped_inputs, "input");
        let never_returns = self.results().all(|seen| seen.after.value().is_none());
        let results = self.results().filter(|seen| seen.after.value().is_some());
        // Any function may hand back a callback that it was given, so a few opaque results mean nothing.
        let (opaque, plain): (Vec<_>, Vec<_>) = results.partition(|seen| seen.after.has_unknown());
        if attempt.has_unstable {
            let fact = format!("the versions of `{name}` differ only where the result depends on chance or the clock");
            NoWitness::new(Cause::NoCase, fact, "use --function to name a helper that depends on neither")
        } else if let Some(seen) = self.results().next().filter(|_| never_returns) {
            let fact = format!("`{name}` threw on all {inputs}: {} {}", self.call(seen), seen.after);
            NoWitness::new(Cause::CouldNotRun, fact, format!("add a test that calls it to the commit, or {GIVE_CASES}"))
        } else if !attempt.returns_values {
            let fact = format!("`{name}` returned no value for any of {inputs}, and its side effects did not change");
            NoWitness::new(Cause::NoCase, fact, "use --function to name a caller that returns a value")
        } else if opaque.len() > plain.len() {
            let fact = format!("{} returns a function, or an object whose contents are hidden", self.call(opaque[0]));
            NoWitness::new(Cause::NoCase, fact, "use --function to name a caller that uses the result")
        } else {
            let mut fact = format!("`{name}` gave the same result on {inputs}");
            if attempt.stopped_inputs > 0 {
                fact += &*format!(", and hit a limit on {}", attempt.stopped_inputs);
            }
            let more_time = if attempt.is_exhausted { "" } else { " raise --budget," };
            let hint = format!(
                "if the fix needs a rare input, add a test that has it to the commit,{more_time} or {GIVE_CASES}"
            );
            NoWitness::new(Cause::NoDifference, fact, hint)
        }
    }

    /// `None` if stopped calls are not the cause, as when both versions hang on a few odd inputs.
    fn why_stopped(&self, attempt: &Attempt) -> Option<NoWitness> {
        let seen = attempt.stopped.as_ref()?;
        if let Some(lack) = [&seen.after, &seen.before].into_iter().find(|outcome| lacks_something(outcome)) {
            let all_missing = missing_imports(self.sides().into());
            let mut fact = self.describe_stop(seen, attempt.stopped_inputs);
            let mut missing = all_missing.iter().find(|name| lack.to_string().contains(*name));
            let is_mostly_stopped = attempt.stopped_inputs * 2 > self.tried;
            // A module that could not start for want of a package is run without its world, and then lacks that.
            if let Some(other) = all_missing.first().filter(|_| missing.is_none() && is_mostly_stopped) {
                fact += &*format!("; it imports {other}, which is missing");
                missing = Some(other);
            }
            let hint = missing.map(|name| install(name)).unwrap_or_else(|| {
                format!(
                    "use --function to name a helper or a caller that does not need it; \
                     or, if Node provides it, {GIVE_CASES} and --engine node"
                )
            });
            return Some(NoWitness::new(Cause::CouldNotRun, fact, hint));
        }
        let (call, Observation { before, after, .. }) = (self.call(seen), seen);
        let hint =
            "a call that hit a limit cannot be a case; use --function to name a function whose result shows the fix";
        match (before.stop(), after.stop()) {
            (_, None) => {
                Some(NoWitness::new(Cause::NoCase, format!("{call} now ends, and before it did not: {before}"), hint))
            }
            (None, _) => {
                Some(NoWitness::new(Cause::NoCase, format!("{call} ended before, and now does not: {after}"), hint))
            }
            _ if attempt.returns_values || attempt.stopped_inputs * 2 < self.tried => None,
            _ => {
                let hint = format!("{GIVE_CASES}; such cases get the higher limits of --timeout-ms and --memory-mb");
                Some(NoWitness::new(Cause::CouldNotRun, self.describe_stop(seen, attempt.stopped_inputs), hint))
            }
        }
    }

    fn describe_stop(&self, seen: &Observation, stopped_inputs: usize) -> String {
        let (when, stop) = match (seen.before.stop(), seen.after.stop()) {
            (_, None) => (" before the fix", &seen.before),
            (None, _) => (" after the fix", &seen.after),
            _ => ("", &seen.after),
        };
        let share = format!("{stopped_inputs} of {}", count(self.tried, "input"));
        format!("{}{when}: {stop} (stopped on {share})", self.call(seen))
    }

    fn call(&self, seen: &Observation) -> String {
        shorten(&seen.input.show(&self.sides().1.candidate.name()), WIDEST_CALL).into()
    }
}

fn lacks_something(outcome: &Outcome) -> bool {
    matches!(outcome.stop(), Some(Stop::Denied | Stop::Load))
}

/// The packages and files that either version imports in vain, each in quotes.
fn missing_imports(sides: [Side; 2]) -> Vec<String> {
    let slices = sides.into_iter().filter_map(|side| side.candidate.slice(side.project, Reach::Full).ok());
    let imports = slices.flat_map(|slice| slice.imports);
    let missing = imports.filter(|import| import.path.is_none() && !is_built_in_module(&import.specifier));
    missing.map(|import| format!("\"{}\"", import.specifier)).collect()
}

fn install(missing: &str) -> String {
    format!(
        "install or build {missing} in the fix's checkout, and capture again; --fetch-packages gets a package from the registry"
    )
}
