//! The inputs that an edit is tried on. Those that show the bug, or anything new, breed more of their kind.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::circumstances::SIDE_EFFECTS;
use super::{Example, Finding, FunctionVersion, near_misses};
use crate::engine::{Args, Effect, Input, World, value};
use crate::witness::generate::{Generator, cost};
use crate::witness::{Case, EngineKind, Nature};

/// The same for every edit, so that a verdict is never a matter of luck. The inputs still differ from edit to edit,
/// because they are made of the edit's own literals.
const SEED: u64 = 1;

/// How many times over a regression breeds, compared with any other input.
const WEIGHT_OF_REGRESSION: usize = 4;

/// How many inputs breed that show the bug, and how many of each other kind.
const MOST_SHOWING_BUG: usize = 48;
const MOST_OF_A_KIND: usize = 2;
const MOST_KINDS: usize = 150;

const MOST_EDGES: usize = 600;

/// A function with few distinct inputs must not be drawn for without end.
const MOST_DRAWS: usize = 8;

pub struct Inputs {
    /// One reads the copy's code, and one the source's.
    generators: Vec<Generator>,
    /// Nobody hands a copy the options that only its source takes.
    most_arguments: usize,
    /// A mapping takes the source's arguments, and makes nonsense of those that are read from the copy's code.
    is_mapped: bool,
    /// The effects that the cases watch.
    claimed: BTreeSet<Effect>,
    /// Those of the cases. `None` with Node, which has no made-up worlds.
    worlds: Option<Vec<World>>,
    waiting: Vec<Input>,
    /// They go with the edges.
    near_misses: Vec<Input>,
    seen: FxHashSet<String>,
    /// How many inputs breed, by what was found for them and the code that they ran.
    kinds: FxHashMap<(Finding, bool, Vec<u32>), usize>,
    pub showing_bug: usize,
}

impl Inputs {
    /// The cases' inputs and the counterexamples come first.
    pub fn new(
        cases: &[Case],
        counterexamples: &[Args],
        copy: [&FunctionVersion; 2],
        source: Option<&[FunctionVersion; 2]>,
    ) -> Inputs {
        let examples: Vec<Input> = cases.iter().map(|case| cost::unmeasured(&case.input())).collect();
        let topic = source.map(|[_, fixed]| fixed.candidate.name()).unwrap_or_default();
        let mut generators = Vec::new();
        for (seed, versions) in (SEED..).zip([Some(copy), source.map(<[_; 2]>::each_ref)].into_iter().flatten()) {
            let versions = versions.map(|version| (&*version.project, &version.candidate));
            let mut generator = Generator::anonymous(seed, &versions, &examples, &topic);
            for case in cases.iter().filter(|case| !case.is_control()) {
                (1..WEIGHT_OF_REGRESSION).for_each(|_| generator.favour(cost::unmeasured(&case.input())));
            }
            generators.push(generator);
        }
        let controls: Vec<Input> = cases.iter().filter(|case| case.is_control()).map(Case::input).collect();
        let endless = cost::endless_inputs(&controls, copy[0].code()).into_iter().filter(|input| !input.is_costly());
        let plain: Vec<Input> = controls.iter().filter(|input| input.is_plain()).take(2).cloned().collect();
        let near_misses = near_misses::of_added_words(&plain, copy.map(FunctionVersion::code));
        Inputs {
            near_misses,
            generators,
            most_arguments: examples
                .iter()
                .map(|input| input.args.len())
                .chain(copy.map(FunctionVersion::arity))
                .max()
                .unwrap_or_default(),
            is_mapped: copy[0].mapping.is_some() && source.is_some(),
            claimed: examples.iter().flat_map(|input| input.watch.clone()).collect(),
            worlds: (copy[1].engine == EngineKind::V8).then(|| cases.iter().map(|case| case.world.clone()).collect()),
            waiting: examples
                .into_iter()
                .chain(counterexamples.iter().cloned().map(Input::from))
                .chain(endless)
                .chain(controls.first().into_iter().flat_map(in_other_scripts))
                .chain(with_times_of_day(cases))
                .chain(cases.iter().filter_map(with_throwing_callback))
                .chain(controls.iter().filter_map(with_times_watched))
                .collect(),
            seen: FxHashSet::default(),
            kinds: FxHashMap::default(),
            showing_bug: 0,
        }
    }

    /// About this many new inputs; fewer if the function admits no more.
    pub fn next(&mut self, count: usize) -> Vec<Input> {
        let mut inputs = std::mem::take(&mut self.waiting);
        inputs.retain(|input| self.seen.insert(input.to_json()));
        let share = count.div_ceil(self.generators.len());
        for generator in &mut self.generators {
            let wanted = inputs.len() + share;
            for _ in 0..MOST_DRAWS {
                for mut input in generator.inputs(wanted - inputs.len()) {
                    input.args.truncate(self.most_arguments);
                    // A copy may have effects of its own, which the circumstances judge over all inputs together.
                    input.watch.retain(|effect| self.claimed.contains(effect) || !SIDE_EFFECTS.contains(effect));
                    // The circumstances also judge other time zones, unless the bug is about them.
                    let narrowed = self.worlds.as_ref().map(|worlds| input.world.narrowed_to(worlds.iter()));
                    input.world = narrowed.unwrap_or_default();
                    if self.seen.insert(input.to_json()) {
                        inputs.push(input);
                    }
                }
            }
        }
        if let Some(of_source) = self.generators.last().filter(|_| self.is_mapped) {
            inputs.retain(|input| !input.is_sequence() || of_source.is_well_typed(input));
        }
        inputs
    }

    pub fn add(&mut self, inputs: Vec<Input>) {
        self.waiting.extend(inputs);
    }

    /// Adds to the next inputs some cases with one value at or beside each literal of the code.
    pub fn add_edges(&mut self, cases: &[Case]) {
        let (controls, regressions): (Vec<&Case>, Vec<&Case>) = cases.iter().partition(|case| case.is_control());
        let calls: Vec<Input> = regressions
            .iter()
            .take(1)
            .chain(controls.iter().take(2))
            .map(|case| cost::unmeasured(&case.input()))
            .collect();
        for generator in &mut self.generators {
            self.waiting.extend(generator.edges(&calls, MOST_EDGES));
        }
        self.waiting.append(&mut self.near_misses);
        self.waiting.iter_mut().for_each(|input| input.args.truncate(self.most_arguments));
    }

    /// `path` is the code that the edited copy ran for it.
    pub fn learn(&mut self, row: &Example, path: Vec<u32>) {
        if self.is_far_fetched(&row.input) || row.hit_limit() {
            return;
        }
        self.showing_bug += usize::from(row.shows_bug() || row.source.is_none() && row.is_changed());
        let has_room = self.kinds.len() < MOST_KINDS;
        let alike = self.kinds.entry((row.finding, row.has_own_output(), path)).or_default();
        *alike += 1;
        if has_room && *alike <= MOST_OF_A_KIND || row.shows_bug() && self.showing_bug <= MOST_SHOWING_BUG {
            self.generators.iter_mut().for_each(|generator| generator.favour(row.input.clone()));
        }
    }

    /// Whether no caller would pass this. `null` and `undefined` reach any function sooner or later.
    pub fn is_far_fetched(&self, input: &Input) -> bool {
        !has_missing_value(&input.args) && !self.generators.iter().any(|generator| generator.is_well_typed(input))
    }

    pub fn lacks_arguments(&self, input: &Input) -> bool {
        input.args.len() < self.most_arguments || has_missing_value(&input.args)
    }

    /// Lower is more ordinary, and so the better example.
    pub fn oddness(&self, input: &Input) -> u32 {
        self.generators.iter().map(|generator| generator.oddness(input)).min().unwrap_or_default()
    }
}

/// An edit that takes accents off also takes these letters apart, which harms a copy that keeps them.
fn in_other_scripts(input: &Input) -> impl Iterator<Item = Input> {
    ["й", "한", "が"].into_iter().filter_map(|letter| {
        let mut args = input.args.clone();
        let text = args.iter_mut().find(|argument| argument.is_string())?;
        *text = format!("{}{letter}a", text.as_str()?).into();
        Some(input.with_args(args))
    })
}

/// An edit that takes a day apart may leave a copy unable to read a timestamp.
fn with_times_of_day(cases: &[Case]) -> Vec<Input> {
    let Some((position, regression)) = Nature::of(cases).day_position.zip(cases.iter().find(|it| !it.is_control()))
    else {
        return Vec::new();
    };
    let with_time = |time: &str| {
        let mut input = regression.input();
        input.args[position] = format!("{}T{time}", input.args[position].as_str().unwrap_or_default()).into();
        input
    };
    ["10:20:30Z", "02:20:30.000Z", "23:20:30", "10:20:30+05:30"].map(with_time).into()
}

/// State that is put right after a callback, and not before it, stays wrong if that throws.
fn with_throwing_callback(case: &Case) -> Option<Input> {
    let mut input = Some(case.input()).filter(|input| input.watch.contains(&Effect::Calls))?;
    let spy = input.args.iter_mut().find(|argument| **argument == value::tagged("spy"))?;
    spy["value"] = json!([{ value::TAG: "thrown", "value": "failed" }, value::tagged("undefined")]);
    Some(input)
}

/// Shows whether a copy pauses between the calls of its callback in a way of its own.
fn with_times_watched(control: &Input) -> Option<Input> {
    (control.is_sequence() && control.steps.is_empty()).then(|| control.watching(Effect::Times))
}

pub fn has_missing_value(args: &[Value]) -> bool {
    args.is_empty() || args.iter().any(|arg| arg.is_null() || value::tag(arg) == Some("undefined"))
}
