//! A copy may have a habit of its own that has nothing to do with the bug: another default, `>` for `>=`, a cache key
//! made of all its arguments. The source cannot judge the inputs that meet such a habit. Their *twins*, which are the
//! same inputs but for that, are judged in their place.

use anyhow::Result;
use serde_json::Value;

use super::pairs::Pairs;
use super::{Example, Finding};
use crate::engine::{Input, Step, value};
use crate::syntax::{Candidate, Target};
use crate::witness::Case;
use crate::witness::generate::with_usual_values;

/// So many inputs are looked at for proof of one habit.
const MOST_AS_EVIDENCE: usize = 24;

/// With more open inputs than this, the edit is wrong anyway.
const MOST_EXCUSED: usize = 400;
const MOST_TWINS: usize = 12;

/// Above the numbers that generated steps pass.
const FIRST_UNUSED_VALUE: usize = 50;

/// Something in an input on which right functions differ.
#[derive(Clone, Copy, PartialEq)]
enum Quirk {
    ArgumentLeftOut,
    Receiver,
    FurtherArguments,
    UnusualValues,
    WaitOfJustTheDelay,
    UnrulyCallback,
    OtherEffect,
}

const QUIRKS: [Quirk; 7] = [
    Quirk::ArgumentLeftOut,
    Quirk::Receiver,
    Quirk::FurtherArguments,
    Quirk::UnusualValues,
    Quirk::WaitOfJustTheDelay,
    Quirk::UnrulyCallback,
    Quirk::OtherEffect,
];

pub struct Habits {
    regressions: Vec<Input>,
    /// For each parameter of the copy, its default if that is a literal.
    defaults: Vec<Option<Value>>,
    /// Those that the bug does not need.
    quirks: Vec<Quirk>,
    /// Those that every regression has.
    needed: Vec<Quirk>,
}

impl Habits {
    pub fn new(cases: &[Case], copy: &Candidate) -> Habits {
        let regressions = cases.iter().filter(|case| !case.is_control()).map(Case::input).collect();
        let mut habits = Habits { regressions, defaults: defaults_of(copy), quirks: Vec::new(), needed: Vec::new() };
        let is_needed = |&quirk: &Quirk| {
            quirk != Quirk::ArgumentLeftOut && habits.regressions.iter().all(|input| habits.has(quirk, input))
        };
        (habits.needed, habits.quirks) = QUIRKS.into_iter().partition(is_needed);
        habits
    }

    /// Whether [`Habits::excuse`] may yet set a row aside.
    pub fn may_excuse(&self, row: &Example) -> bool {
        is_open(row)
            && (row.input.is_sequence() || row.has_own_output())
            && self.quirks.iter().any(|&quirk| self.has(quirk, &row.input))
    }

    /// Where the bug's own quirk is, it may show in more ways than in the source: a loop by index also meets the
    /// listeners that are added meanwhile. To move to the fixed source's outcome there is the fix at work. So it is
    /// where a callback throws, and the copy's state was left wrong.
    pub fn reconsider(&self, row: &mut Example) {
        let mut quirks = self.needed.iter().chain([&Quirk::UnrulyCallback]);
        if row.finding == Finding::Moved && quirks.any(|&quirk| self.has(quirk, &row.input)) {
            row.finding = Finding::Fixed;
        }
    }

    fn has(&self, quirk: Quirk, input: &Input) -> bool {
        !self.twins(quirk, input).is_empty()
    }

    /// Sets aside the rows that meet a habit of the copy, if the edit is right on their twins.
    pub fn excuse(&self, pairs: Pairs, rows: &mut [Example], reconsider: &dyn Fn(&mut Example)) -> Result<()> {
        if !(1..=MOST_EXCUSED).contains(&rows.iter().filter(|row| self.may_excuse(row)).count()) {
            return Ok(());
        }
        let mut habits = Vec::new();
        for &quirk in &self.quirks {
            if self.is_habit(quirk, pairs, rows)? {
                habits.push(quirk);
            }
        }
        let open: Vec<&mut Example> = rows.iter_mut().filter(|row| self.may_excuse(row)).collect();
        let twins: Vec<Vec<Input>> = open.iter().map(|row| self.twins_for_all(&habits, &row.input)).collect();
        let mut judged = pairs.observe(&twins.concat())?;
        judged.iter_mut().for_each(reconsider);
        let mut judged = &judged[..];
        for (row, twins) in open.into_iter().zip(twins) {
            if judged.split_off(..twins.len()).unwrap_or_default().iter().any(|twin| speaks_for(twin, row)) {
                row.finding = Finding::Irrelevant;
            }
        }
        Ok(())
    }

    /// Whether the unedited copy differs from the buggy source on some input, and not on a twin of that.
    fn is_habit(&self, quirk: Quirk, pairs: Pairs, rows: &[Example]) -> Result<bool> {
        let own = rows.iter().filter(|row| row.has_own_output());
        let mut twins: Vec<Vec<Input>> = own.map(|row| self.twins(quirk, &row.input)).collect();
        twins.retain(|twins| !twins.is_empty());
        twins.sort_by_key(|twins| twins[0].steps.len());
        twins.truncate(MOST_AS_EVIDENCE);
        Ok(pairs.observe(&twins.concat())?.iter().any(|twin| !twin.has_own_output() && !twin.hit_limit()))
    }

    fn twins_for_all(&self, habits: &[Quirk], input: &Input) -> Vec<Input> {
        let mut all = vec![input.clone()];
        for &quirk in habits {
            let twins: Vec<Input> = all.iter().flat_map(|input| self.twins(quirk, input)).collect();
            if !twins.is_empty() {
                all = twins;
            }
        }
        all.retain(|twin| twin != input);
        all.truncate(MOST_TWINS);
        all
    }

    /// There are none if the input lacks the quirk.
    fn twins(&self, quirk: Quirk, input: &Input) -> Vec<Input> {
        let changed = |change: &dyn Fn(&mut Input)| {
            let mut twin = input.clone();
            change(&mut twin);
            twin
        };
        let in_each_step = |change: &dyn Fn(&mut Step)| changed(&|twin| twin.steps.iter_mut().for_each(change));
        let mut twins = match quirk {
            Quirk::ArgumentLeftOut => vec![changed(&|twin| self.write_out_defaults(twin))],
            _ if !input.is_sequence() => Vec::new(),
            Quirk::Receiver => vec![in_each_step(&drop_receiver)],
            Quirk::FurtherArguments => {
                [false, true].map(|keeps_apart| self.without_further_arguments(input, keeps_apart)).into()
            }
            Quirk::UnusualValues => with_usual_steps(input),
            Quirk::WaitOfJustTheDelay => [-1, 1].map(|shift| changed(&|twin| shift_delay(twin, shift))).into(),
            Quirk::UnrulyCallback => vec![changed(&tame_callbacks)],
            Quirk::OtherEffect => {
                self.regressions.iter().take(1).map(|it| Input { watch: it.watch.clone(), ..input.clone() }).collect()
            }
        };
        twins.retain(|twin| twin != input);
        twins
    }

    fn write_out_defaults(&self, input: &mut Input) {
        for (position, default) in self.defaults.iter().enumerate() {
            let Some(default) = default.clone() else { continue };
            if position == input.args.len() {
                input.args.push(default);
            } else if let Some(given) = input.args.get_mut(position).filter(|it| value::tag(it) == Some("undefined")) {
                *given = default;
            }
        }
    }

    /// Leaves as many as a regression passes in such a step. Steps that only those told apart may be kept apart.
    fn without_further_arguments(&self, input: &Input, keeps_apart: bool) -> Input {
        let mut twin = input.clone();
        for step in &mut twin.steps {
            let known = self.regressions.iter().flat_map(|input| &input.steps);
            let most = known.filter(|other| other.member() == step.member()).map(|other| other.args().len()).max();
            let first_like_it = input.steps.iter().position(|other| other == step).unwrap_or_default();
            if let (Step::Call { call: args, .. } | Step::Method { args, .. }, Some(most)) = (step, most)
                && args.len() > most
            {
                args.truncate(most);
                if let Some(last) = args.last_mut().filter(|_| keeps_apart) {
                    *last = (FIRST_UNUSED_VALUE + first_like_it).into();
                }
            }
        }
        twin
    }
}

fn is_open(row: &Example) -> bool {
    row.finding.fails() || row.finding == Finding::Moved || row.finding == Finding::Unjudged && row.is_changed()
}

/// A change is excused only where the bug shows. One call must also give the copy just what its twin does.
fn speaks_for(twin: &Example, row: &Example) -> bool {
    let is_right = if row.is_changed() { twin.finding == Finding::Fixed } else { !is_open(twin) };
    is_right && (row.input.is_sequence() || twin.before == row.before && twin.after == row.after)
}

fn defaults_of(copy: &Candidate) -> Vec<Option<Value>> {
    let (module, Target::Function(id)) = (&copy.module, &copy.target) else { return Vec::new() };
    let default_in = |text: &str| serde_json::from_str(&text.split_once('=')?.1.replace('\'', "\"")).ok();
    let params = module.outline.params_of(module.outline.function(*id));
    params.iter().map(|param| default_in(&module.text[param.range.indexes()])).collect()
}

fn drop_receiver(step: &mut Step) {
    if let Step::Call { this, .. } = step {
        *this = None;
    }
}

/// To one cache 1 and "1" are two keys, and to another they are one.
fn with_usual_steps(input: &Input) -> Vec<Input> {
    let is_unusual = |argument: &Value| match argument {
        Value::Number(number) => number.as_u64().is_none_or(|number| number < 10),
        Value::String(text) => text.len() != 1 || !text.starts_with(char::is_alphabetic),
        _ => value::tag(argument) != Some("spy"),
    };
    if !input.steps.iter().flat_map(Step::args).any(is_unusual) {
        return Vec::new();
    }
    let mut as_one = input.clone();
    as_one.steps.iter_mut().flat_map(Step::args_mut).filter(|it| is_unusual(it)).for_each(|it| *it = "a".into());
    vec![Input { args: input.args.clone(), ..with_usual_values(input) }, as_one]
}

/// Changes each number of the first call that is just the time between two steps.
fn shift_delay(input: &mut Input, shift: i64) {
    let mut moments = vec![0];
    for step in &input.steps {
        if let Step::Wait { wait } = step {
            moments.push(moments[moments.len() - 1] + u64::from(*wait));
        }
    }
    let shift_one = |given: &mut Value| {
        let is_between_steps =
            |delay: &u64| moments.iter().any(|moment| moments.contains(&moment.saturating_add(*delay)));
        if let Some(delay) = given.as_u64().filter(is_between_steps) {
            *given = delay.saturating_add_signed(shift).into();
        }
    };
    for argument in &mut input.args {
        match argument.as_object_mut() {
            Some(options) => options.values_mut().for_each(shift_one),
            None => shift_one(argument),
        }
    }
}

/// Makes callbacks that neither throw nor take steps of their own.
fn tame_callbacks(input: &mut Input) {
    for callback in input.args.iter_mut().chain(input.steps.iter_mut().flat_map(Step::args_mut)) {
        if value::tag(callback) == Some("function") {
            *callback = value::tagged("spy");
        } else if value::tag(callback) == Some("spy")
            && let Some(answers) = callback.get_mut("value").and_then(Value::as_array_mut)
        {
            answers.retain(|answer| !matches!(value::tag(answer), Some("thrown" | "step")));
        }
    }
}
