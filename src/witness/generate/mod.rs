//! The seeded input generator, and the shrinking of inputs on which two versions of a function differ.

mod code;
mod declared;
mod edges;
mod examples;
mod literals;
mod oddness;
mod ordinary;
mod pattern;
mod scenes;
mod shape;
mod shrink;
mod sources;
mod stock;
mod symptom;
mod trace;
mod usage;
mod values;

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

pub use examples::{Origin, zones_in};
pub use literals::{Literal, literals_of, parse_expression, parse_slice, parse_typescript};
pub use oddness::ILL_TYPED;
pub use scenes::effects::{leads_to_a_prototype, writes_to_keys};
pub use scenes::sequences::{of_one_kind, reenters, with_usual_values};
pub use scenes::{cost, least_world};
pub use shape::{Fit, Sort};
pub use sources::changed_tests;
pub use stock::{texts_for, words_of};
pub use symptom::{is_garbage, marks, marks_of, option_names, outline, pollutes};
pub use trace::Tracer;

use crate::engine::{Args, Input, Step};
use crate::syntax::{Candidate, Project, Reach, with_parser_stack};
use code::{Guards, Read, read};
use oddness::Familiarity;
use ordinary::familiarity;
use scenes::{Reading, SceneMaker};
use shape::{EXAMPLE, Parameters, Shape};
use values::{Maker, Material};

/// Longer inputs, as JSON, are neither readable nor quick.
const LONGEST_INPUT: usize = 2000;
const MOST_EXAMPLES: usize = 500;

/// A fix that adds one of these is about values such as `NaN`, an inherited key or a key named `constructor`.
#[rustfmt::skip]
const ABOUT_THE_UNUSUAL: [&str; 19] = [
    "hasOwn", "Object.create", "Object.keys", "Object.entries", "Object.is", "NaN", "isFinite", "Infinity", "Symbol", "proto", "Proto",
    "Object.hasOwn", "constructor", "new Map", "typeof", "instanceof", "null", "undefined", "structuredClone",
];

pub struct Generator {
    rng: Rng,
    parameters: Parameters,
    guards: Guards,
    first_required: usize,
    material: Material,
    familiarity: Familiarity,
    /// The examples that have not been handed out yet.
    waiting: std::vec::IntoIter<Input>,
    origins: FxHashMap<String, Origin>,
    /// The inputs that mutations start from.
    parents: Vec<Input>,
    scenes: Vec<Box<dyn SceneMaker>>,
    seen: FxHashSet<String>,
    /// The time zones that the commit's tests name.
    zones: Vec<String>,
    /// The long texts in the commit's own tests.
    pub growing_in_tests: Vec<pattern::GrowingText>,
}

impl Generator {
    /// `versions` are of one function, oldest first. `recorded` is what the commit's tests were seen to do with it.
    pub fn new(seed: u64, versions: &[(&Project, &Candidate)], recorded: &[Input]) -> Generator {
        let topical = versions.last().map(|(project, candidate)| texts_for_function(project, candidate));
        let mut found = with_parser_stack(|| examples::find(versions));
        let calls = recorded.iter().filter(|input| !input.is_sequence());
        found.calls.extend(calls.map(|input| (Origin::OwnTest, input.args.clone())));
        found.recorded = recorded.to_vec();
        found.add_local_times();
        Generator::with(seed, versions, &[], topical.unwrap_or_default(), found)
    }

    /// Its inputs do not depend on what the function is called, where it stands, or how its project calls it.
    /// `topic` is a name that says what kind of text it takes.
    pub fn anonymous(seed: u64, versions: &[(&Project, &Candidate)], examples: &[Input], topic: &str) -> Generator {
        Generator::with(seed, versions, examples, stock::texts_for(topic), examples::Examples::default())
    }

    fn with(
        seed: u64,
        versions: &[(&Project, &Candidate)],
        examples: &[Input],
        topical: Vec<&'static str>,
        found: examples::Examples,
    ) -> Generator {
        let slice = |(project, candidate): &(&Project, &Candidate)| {
            candidate.slice(project, Reach::Full).map(|slice| slice.code)
        };
        let codes: Vec<String> = versions.iter().map(|version| slice(version).unwrap_or_default()).collect();
        let Read { mut parameters, material, guards, first_count, first_required } =
            with_parser_stack(|| read(versions, &codes));
        let is_added =
            |word: &&str| codes.windows(2).any(|pair| pair[1].matches(word).count() > pair[0].matches(word).count());
        let is_about_the_unusual = found.is_of_a_commit
            && (ABOUT_THE_UNUSUAL.iter().any(is_added) || found.new_in_tests.iter().any(leads_to_a_prototype));
        let decodes = codes.iter().any(|code| code.contains("decodeURI"));
        let material = Material { topical, decodes, is_about_the_unusual, ..material };
        let mut calls = found.calls;
        // A parameter that the commit added is the function's own business, unless a test or the docs pass it.
        let has_named_all = first_count > 0 || versions.first().is_some_and(|(_, it)| !takes_unnamed_arguments(it));
        if found.is_of_a_commit && !parameters.has_rest && has_named_all {
            let passed = calls.iter().filter(|(origin, _)| *origin < Origin::CallSite).map(|(_, args)| args.len());
            parameters.shapes.truncate(passed.fold(first_count, usize::max));
        }
        calls.extend(examples.iter().map(|input| (Origin::Given, input.args.clone())));
        calls.sort_by_key(|(origin, _)| *origin);
        let count = parameters.shapes.len();
        let fits = |args: &Args| args.iter().enumerate().all(|(at, arg)| parameters.at(at).allows(Sort::of(arg)));
        calls.retain(|(origin, args)| *origin != Origin::Neighbour || fits(args) && args.len() <= count);
        calls.truncate(MOST_EXAMPLES);
        // A test of how wrong types are refused says nothing about the right ones. If most calls seem to be such
        // tests, the code was misread.
        let is_misread = calls.len() > 2 && calls.iter().filter(|(_, args)| fits(args)).count() * 3 < calls.len();
        let typical: Vec<Args> = calls
            .iter()
            .filter(|(origin, args)| *origin == Origin::Given || fits(args) || is_misread)
            .map(|(_, args)| args.clone())
            .collect();
        for args in &typical {
            args.iter().enumerate().for_each(|(at, arg)| parameters.at_mut(at).learn(arg, EXAMPLE));
        }
        parameters.needs_none = found.recorded.iter().any(|input| input.args.is_empty() && !input.steps.is_empty());
        let fewest = typical.iter().map(Vec::len).min().unwrap_or(usize::MAX);
        parameters.shapes.iter_mut().skip(fewest).for_each(|shape| shape.is_optional = true);
        if parameters.shapes.is_empty() && versions.iter().any(|(_, candidate)| takes_unnamed_arguments(candidate)) {
            parameters = Parameters { shapes: vec![Shape::default()], has_rest: true, ..parameters };
        }
        for row in found.new_in_tests.into_iter().filter(|_| !parameters.shapes.is_empty()) {
            let count = parameters.required();
            let start = row.as_array().filter(|row| row.len() > count).map(|row| row[..count].to_vec());
            let rows = start.into_iter().chain([vec![row]]).filter(|args| parameters.accept(args));
            calls.extend(rows.map(|args| (Origin::OwnTable, args)));
        }

        let mut rng = Rng::with_seed(seed);
        let familiarity = familiarity(&mut parameters, &material, &mut rng);
        calls.retain(|(origin, _)| *origin != Origin::Given);
        let in_a_world = found.recorded.iter().filter(|input| !input.is_sequence() && !input.world.is_empty());
        let in_a_world = in_a_world.map(|input| (Origin::OwnTest, input.clone()));
        let given = examples.iter().map(|input| (Origin::Given, input.clone())).chain(in_a_world);
        let mut written: Vec<(Origin, Input)> =
            calls.into_iter().map(|(origin, args)| (origin, args.into())).chain(given).collect();
        written.sort_by_key(|(origin, _)| *origin);

        let examples: Vec<Input> = written.iter().map(|(_, input)| input.clone()).collect();
        let scenes = with_parser_stack(|| {
            scenes::makers(&Reading {
                versions,
                codes: &codes,
                parameters: &parameters,
                examples: &examples,
                tests: &found.tests,
                recorded: &found.recorded,
                zones: &found.zones,
                is_of_a_commit: found.is_of_a_commit,
            })
        });
        let mut maker = Maker { rng: &mut rng, material: &material, siblings: Vec::new() };
        let mut origins = FxHashMap::default();
        for (origin, input) in &mut written {
            let as_written = input.to_json();
            scenes.iter().for_each(|scene| scene.complete(&mut maker, input));
            for json in [as_written, input.to_json()] {
                origins.entry(json).or_insert(*origin);
            }
        }
        let mut parents: Vec<Input> = written.into_iter().map(|(_, input)| input).collect();
        for mut input in scenes.iter().flat_map(|scene| scene.first_inputs(&mut maker)).collect::<Vec<_>>() {
            scenes.iter().for_each(|scene| scene.complete(&mut maker, &mut input));
            parents.push(input);
        }
        let waiting = parents.clone().into_iter();
        Generator {
            rng,
            parameters,
            guards,
            first_required,
            material,
            familiarity,
            waiting,
            origins,
            parents,
            scenes,
            seen: FxHashSet::default(),
            zones: found.zones,
            growing_in_tests: found.growing_in_tests,
        }
    }

    /// The next inputs: the examples, then new ones. None comes twice, so there may be fewer than asked for.
    pub fn inputs(&mut self, count: usize) -> Vec<Input> {
        let mut inputs = Vec::with_capacity(count);
        for _ in 0..count * 8 {
            if inputs.len() == count {
                break;
            }
            let (input, longest) =
                self.waiting.next().map_or_else(|| (self.invent(), LONGEST_INPUT), |input| (input, usize::MAX));
            let json = input.to_json();
            if json.len() <= longest && self.seen.insert(json) {
                inputs.push(input);
            }
        }
        inputs
    }

    /// Up to `most` inputs that each differ from one of `inputs` in one place, by being at or beside a literal of the
    /// code. Chance seldom hits these. The literals that only one version has come first.
    pub fn edges(&mut self, inputs: &[Input], most: usize) -> Vec<Input> {
        let mut edges = edges::around(inputs, &self.parameters, &self.material, &mut self.rng);
        // Copies each go their own way with a capacity of 2.5 or a delay of -1.
        let is_odd_number = |argument: &Value| Sort::of(argument) == Sort::Number && !argument.is_u64();
        edges.retain(|input| !input.is_sequence() || !input.args.iter().any(is_odd_number));
        edges.retain(|input| self.seen.insert(input.to_json()));
        edges.truncate(most);
        edges
    }

    /// Makes an input one that later inputs are mutations of, as when it reached new code.
    pub fn favour(&mut self, input: Input) {
        self.parents.push(input);
    }

    /// Lower is more ordinary. An input of the wrong types has at least [`ILL_TYPED`].
    pub fn oddness(&self, input: &Input) -> u32 {
        let calls = calls_in(input).map(|args| self.familiarity.of_call(&self.parameters, args));
        let of_scenes: u32 = self.scenes.iter().map(|scene| scene.oddness(input)).sum();
        calls.sum::<u32>() + scenes::oddness(input) + of_scenes
    }

    /// See [`SceneMaker::may_accuse`].
    pub fn may_accuse(&self, input: &Input) -> bool {
        self.scenes.iter().all(|scene| scene.may_accuse(input))
    }

    /// Whether the arguments have the types that the function declares or evidently expects.
    pub fn is_well_typed(&self, input: &Input) -> bool {
        self.parameters.accept(&input.args)
    }

    /// That of the argument, or of the part of its scene, that fits worst.
    pub fn fit(&self, input: &Input) -> Fit {
        let of_arguments = calls_in(input).flat_map(|args| self.parameters.fits(args));
        let of_scene = self.scenes.iter().any(|scene| scene.is_unusual(input)).then_some(Fit::Unusual);
        of_arguments.chain(of_scene).max().unwrap_or(Fit::Ordinary)
    }

    /// Whether the commit's code or tests speak of values such as `NaN`, or of keys such as `constructor`.
    pub fn is_about_the_unusual(&self) -> bool {
        self.material.is_about_the_unusual
    }

    /// The texts that only one version has.
    pub fn changed_texts(&self) -> &[String] {
        &self.material.texts.changed
    }

    /// Whether it is a sequence from a test that the commit added.
    pub fn is_tested_sequence(&self, input: &Input) -> bool {
        self.scenes.iter().any(|scene| scene.is_tested(input))
    }

    /// Whether the last version has a new check of each argument that is not ordinary. An old check counts if the
    /// first version `gave_an_answer`, since it then meant to take such a value.
    pub fn is_guarded(&self, input: &Input, gave_an_answer: bool) -> bool {
        let guards = self.guards.new.iter().chain(self.guards.old.iter().filter(|_| gave_an_answer));
        let is_guarded = |(index, fit): (usize, Fit)| {
            fit == Fit::Ordinary || guards.clone().any(|&(at, catches)| at == index && catches >= fit)
        };
        calls_in(input).flat_map(|args| self.parameters.fits(args).enumerate()).all(is_guarded)
    }

    /// Whether its minimum is above its maximum.
    pub fn has_reversed_bounds(&self, Input { args, .. }: &Input) -> bool {
        let bound = |names: [&str; 3]| {
            let at = self.parameters.shapes.iter().position(|shape| names.contains(&&*shape.name))?;
            args.get(at)?.as_f64()
        };
        bound(["min", "minimum", "lower"]).zip(bound(["max", "maximum", "upper"])).is_some_and(|(min, max)| min > max)
    }

    /// How many of the arguments a call could do without.
    pub fn optional_in(&self, Input { args, .. }: &Input) -> usize {
        if self.parameters.has_rest { 0 } else { args.len().saturating_sub(self.parameters.required()) }
    }

    /// Whether it leaves out an argument that the first version needs. A new guard makes no argument optional.
    pub fn lacks_an_argument(&self, input: &Input) -> bool {
        input.args.len() < self.first_required && self.origin_of_arguments(input).is_none()
    }

    /// Where somebody wrote this call; `None` for an invented one.
    pub fn origin(&self, input: &Input) -> Option<Origin> {
        self.origins.get(&input.to_json()).copied()
    }

    /// Where somebody wrote this call, or this one in another world or with other effects watched.
    pub fn origin_of_arguments(&self, input: &Input) -> Option<Origin> {
        // Tests that name their zone claim nothing about another.
        let is_elsewhere = |zone: &String| !self.zones.is_empty() && !self.zones.contains(zone);
        let is_alike = input.steps.is_empty() && !input.world.time_zone.as_ref().is_some_and(is_elsewhere);
        self.origin(input).or_else(|| self.origin(&input.args.clone().into()).filter(|_| is_alike))
    }

    fn invent(&mut self) -> Input {
        let parent = self.rng.choice(&self.parents).filter(|_| self.rng.u8(..5) < 3).cloned();
        let changes = [0, 0, 0, 1, 1, 2][self.rng.usize(..6)] + usize::from(parent.is_some());
        let mut maker = Maker { rng: &mut self.rng, material: &self.material, siblings: Vec::new() };
        let mut input = parent.unwrap_or_else(|| maker.call(&self.parameters).into());
        (0..changes).for_each(|_| maker.change_call(&self.parameters, &mut input.args));
        self.scenes.iter().for_each(|scene| scene.vary(&mut maker, &mut input));
        self.scenes.iter().for_each(|scene| scene.complete(&mut maker, &mut input));
        input
    }
}

/// The arguments of each call of the function itself.
fn calls_in(input: &Input) -> impl Iterator<Item = &[Value]> {
    let again = input.steps.iter().filter(|step| matches!(step, Step::Again { .. })).map(Step::args);
    again.chain([&input.args[..]])
}

fn takes_unnamed_arguments(candidate: &Candidate) -> bool {
    match candidate.target {
        crate::syntax::Target::Function(id) => candidate.module.outline.function(id).uses_arguments,
        _ => true,
    }
}

/// Going by its name, or else by those of its file and its package.
fn texts_for_function(project: &Project, candidate: &Candidate) -> Vec<&'static str> {
    let by_name = stock::texts_for(&candidate.name());
    if !by_name.is_empty() {
        return by_name;
    }
    stock::texts_for(&format!("{} {}", candidate.module.path, examples::package_name(project).unwrap_or_default()))
}
