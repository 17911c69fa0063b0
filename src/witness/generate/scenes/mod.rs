//! Makes inputs that are more than one call. Each kind of scene reads the code for whether it applies.

pub mod cost;
pub mod effects;
pub mod sequences;
mod worlds;

pub use worlds::least_world;

use super::examples::TestText;
use super::shape::Parameters;
use super::values::Maker;
use crate::engine::{Effect, Input};
use crate::syntax::{Candidate, Project};

/// What each part of a scene adds to the oddness of an input, in which a plain word costs about as much.
const COST_OF_A_STEP: u32 = 4;
const COST_OF_A_PART_OF_A_WORLD: u32 = 3;
const COST_OF_AN_EFFECT: u32 = 2;

/// What is known of a function before any input is made. Each list has its versions, oldest first.
pub struct Reading<'a> {
    pub versions: &'a [(&'a Project, &'a Candidate)],
    /// Their slices.
    pub codes: &'a [String],
    pub parameters: &'a Parameters,
    /// Inputs that somebody wrote.
    pub examples: &'a [Input],
    pub tests: &'a [TestText],
    /// What the commit's tests were seen to do with it.
    pub recorded: &'a [Input],
    /// The time zones that those tests name.
    pub zones: &'a [String],
    /// The versions are those of a commit, whose point is yet to be found.
    pub is_of_a_commit: bool,
}

pub trait SceneMaker: Send + Sync {
    /// Inputs to try before any is invented.
    fn first_inputs(&self, _: &mut Maker) -> Vec<Input> {
        Vec::new()
    }

    /// Sees every input before it is handed out, and gives it what the function needs to run at all.
    fn complete(&self, _: &mut Maker, _: &mut Input) {}

    /// Sees every invented input, and may change its scene.
    fn vary(&self, maker: &mut Maker, input: &mut Input);

    /// Inputs like this one that are easier to read, beyond those with a step or a part of the world left out.
    fn plainer(&self, _: &Input) -> Vec<Input> {
        Vec::new()
    }

    /// What is unusual in an input, beyond its arguments as such and the size of its scene.
    fn oddness(&self, _: &Input) -> u32 {
        0
    }

    /// Whether few callers would meet its scene, whatever its arguments are.
    fn is_unusual(&self, _: &Input) -> bool {
        false
    }

    /// Whether it was read from a test that the commit added.
    fn is_tested(&self, _: &Input) -> bool {
        false
    }

    /// Whether every right function does the same with this input, so that a difference on it can be a regression.
    fn may_accuse(&self, _: &Input) -> bool {
        true
    }
}

/// The makers that apply to a function.
pub fn makers(reading: &Reading) -> Vec<Box<dyn SceneMaker>> {
    let kinds = [sequences::maker, cost::maker, effects::maker, worlds::maker];
    kinds.into_iter().filter_map(|maker| maker(reading)).collect()
}

pub fn oddness(input: &Input) -> u32 {
    if input.is_plain() {
        return 0;
    }
    COST_OF_A_STEP * input.steps.len() as u32
        + sequences::oddness(input)
        + COST_OF_A_PART_OF_A_WORLD * input.world.parts().len() as u32
        + COST_OF_AN_EFFECT * input.watch.len() as u32
}

/// The input without one of its steps, of the parts of its world, or of several effects.
pub fn with_one_less(input: &Input) -> Vec<Input> {
    let mut found = Vec::new();
    for index in 0..input.steps.len() {
        let mut shorter = input.clone();
        shorter.steps.remove(index);
        found.push(shorter);
    }
    found.extend(input.world.parts().keys().map(|part| Input { world: input.world.without(part), ..input.clone() }));
    if input.watch.len() > 1 {
        found.extend(input.watch.iter().map(|effect: &Effect| input.watching(*effect)));
    }
    found
}
