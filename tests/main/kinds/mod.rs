//! Each kind of bug that is more than one result, from its commit to its copies.

mod costs;
mod effects;
mod own_ways;
mod sequences;
mod side_effects;
mod worlds;
mod written;

use serde_json::Value;

use crate::synthesis::{capture, with_fix};
use crate::world::World;

/// The world after `capture` of a fix to util.js, and the report.
pub fn captured(before: &str, old: &str, new: &str) -> (World, Value) {
    let world = with_fix("util.js", before, old, new);
    let report = capture(&world, &[]).ok().json();
    (world, report)
}

/// What the captured witness says of the function `f` in some code.
pub fn verdict(world: &World, code: &str) -> Value {
    world.write("app/copy.js", code);
    world.run(&["probe", "app/copy.js:f", "--format", "json"]).ok().json()["verdict"].clone()
}
