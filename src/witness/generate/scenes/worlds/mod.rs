//! Gives a function the world that its code asks for: a time zone, a clock, chance, variables, storage and a page.

mod page;
mod reads;
mod stores;
mod time;

use fastrand::Rng;
use serde_json::Value;

use super::{Reading, SceneMaker};
use crate::engine::{Effect, Input, World};
use crate::witness::generate::shape::{NAMED, Parameters, Shape, Sort};
use crate::witness::generate::values::{Maker, Material};
use reads::Reads;
use time::Times;

/// More than any part of a world costs, so that shrinking never takes away one that the function needs.
const COST_OF_A_MISSING_PART: u32 = 200;

const COST_OF_AN_EDGE_OF_CHANCE: u32 = 20;

/// With these, every way to draw a number in a range gives one of its ends, unless it is wrong.
const ENDS_OF_CHANCE: [f64; 2] = [0.0, 0.999_999_999];

/// These tell a function that draws from one that does not.
const OTHER_DRAWS: [f64; 3] = [0.2, 0.45, 0.7];

/// The most usual first.
const PLATFORMS: [&str; 3] = ["linux", "win32", "darwin"];

struct Worlds {
    reads: Reads,
    times: Option<Times>,
    /// Has each part that the code reads, and [`COST_OF_A_MISSING_PART`] is for lacking one of them.
    least: World,
}

pub fn maker(reading: &Reading) -> Option<Box<dyn SceneMaker>> {
    let reads = Reads::of(reading.codes);
    let (times, least) = (Times::of(reading, &reads), least_of(&reads));
    (times.is_some() || reads.draws || !least.is_empty()).then(|| Box::new(Worlds { reads, times, least }) as _)
}

/// A world in which a slice can load.
pub fn least_world(code: &str) -> World {
    least_of(&Reads::of(&[code.into()]))
}

fn least_of(reads: &Reads) -> World {
    let mut maker = Maker { rng: &mut Rng::with_seed(1), material: &Material::default(), siblings: Vec::new() };
    let mut world = World { now: reads.clock.then(|| time::USUAL_NOW.into()), ..World::default() };
    stores::each(&mut world).into_iter().for_each(|(name, store)| *store = reads.has(name).then(Default::default));
    world.platform = reads.within("process").any(|path| path[0] == "platform").then(|| PLATFORMS[0].into());
    page::make_up(reads, &mut maker, &[], &mut world);
    world
}

impl SceneMaker for Worlds {
    fn first_inputs(&self, _: &mut Maker) -> Vec<Input> {
        self.times.iter().flat_map(Times::examples_in_zones).collect()
    }

    fn complete(&self, _: &mut Maker, input: &mut Input) {
        let mut parts = self.least.parts();
        parts.extend(input.world.parts());
        // A copy may read more of a page than the case that it is given.
        for (name, least) in self.least.parts() {
            if let (Value::Object(own), Value::Object(least)) = (&mut parts[&name], least) {
                least.into_iter().for_each(|(key, value)| _ = own.entry(key).or_insert(value));
            }
        }
        input.world = serde_json::from_value(parts.into()).unwrap_or_default();
    }

    fn vary(&self, maker: &mut Maker, input: &mut Input) {
        if let Some(times) = &self.times {
            times.vary(maker, input);
        }
        if self.reads.draws {
            let draws = [None, maker.rng.choice(ENDS_OF_CHANCE), maker.rng.choice(OTHER_DRAWS)];
            input.world.random = maker.rng.choice(draws).flatten();
        }
        // Now and then a parent's world stays, with other arguments.
        if input.world.is_empty() || maker.rng.u8(..4) > 0 {
            stores::make_up(&self.reads, maker, input);
            if self.least.platform.is_some() {
                input.world.platform = Some(maker.pick(&PLATFORMS).into());
            }
            page::make_up(&self.reads, maker, &input.args, &mut input.world);
        }
        if self.reads.writes_storage && input.watch.is_empty() && maker.rng.bool() {
            input.watch.insert(Effect::Storage);
        }
    }

    fn plainer(&self, input: &Input) -> Vec<Input> {
        let worlds = stores::with_one_less(&input.world).into_iter().chain(page::plainer(&input.world));
        let in_utc = self.times.as_ref().and_then(|times| times.moved_to_utc(input));
        worlds.map(|world| Input { world, ..input.clone() }).chain(in_utc).collect()
    }

    fn is_unusual(&self, input: &Input) -> bool {
        stores::has_stray_value(&self.reads, &input.world)
            || page::has_odd_name(&input.world)
            || self.times.as_ref().is_some_and(|times| times.has_future_birth(input))
    }

    fn oddness(&self, input: &Input) -> u32 {
        let (own, least) = (input.world.parts(), self.least.parts());
        COST_OF_A_MISSING_PART * least.keys().filter(|name| !own.contains_key(*name)).count() as u32
            + self.times.as_ref().map_or(0, |times| times.oddness(input))
            + if self.reads.draws { oddness_of_draw(input) } else { 0 }
            + PLATFORMS.iter().position(|known| input.world.platform.as_deref() == Some(known)).unwrap_or(0) as u32
            + stores::oddness(&input.world)
            + page::oddness(&self.reads, &input.world)
    }

    fn may_accuse(&self, input: &Input) -> bool {
        input.world.random.is_none_or(|draw| ENDS_OF_CHANCE.contains(&draw))
    }
}

/// What does not depend on the draw is an edge, such as an empty range, and so is a range that runs backwards.
fn oddness_of_draw(input: &Input) -> u32 {
    let is_range = input.args.iter().filter_map(Value::as_f64).is_sorted_by(|low, high| low < high);
    COST_OF_AN_EDGE_OF_CHANCE * (u32::from(input.world.random.is_none()) + u32::from(!is_range))
}

/// A value such as a parameter of this name would get. `sort` is for a name that says nothing.
fn value_named(maker: &mut Maker, name: &str, sort: Sort) -> Value {
    let mut shape = Shape::default();
    shape.name = name.into();
    shape.note(super::super::stock::sort_for(name).unwrap_or(sort), NAMED);
    maker.siblings.clear();
    maker.call(&Parameters { shapes: vec![shape], ..Parameters::default() }).remove(0)
}

fn pick<T: Clone>(rng: &mut Rng, things: &[T]) -> T {
    things[rng.usize(..things.len())].clone()
}
