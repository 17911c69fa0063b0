//! Watches what a call does to its arguments and to built-in prototypes, and what its result shares with them.

use super::{Reading, SceneMaker};
use crate::engine::{Effect, Input, value};
use crate::witness::generate::values::Maker;

/// Most bugs show in a result, so only one input in this many is watched for an effect.
const WATCHED_ONE_IN: u32 = 4;

/// The keys through which a write reaches a prototype.
const WAYS_TO_A_PROTOTYPE: [&str; 2] = ["__proto__", "constructor"];

struct Effects;

pub fn maker(_: &Reading) -> Option<Box<dyn SceneMaker>> {
    Some(Box::new(Effects))
}

impl SceneMaker for Effects {
    fn vary(&self, maker: &mut Maker, input: &mut Input) {
        if !input.watch.is_empty() || input.is_sequence() || !input.args.iter().any(value::is_object) {
            return;
        }
        let text = value::show_list(&input.args);
        if WAYS_TO_A_PROTOTYPE.iter().any(|key| text.contains(key)) && maker.rng.bool() {
            input.watch.insert(Effect::Prototypes);
        } else if maker.rng.u32(..WATCHED_ONE_IN) == 0 {
            input.watch.insert(if maker.rng.bool() { Effect::Arguments } else { Effect::Sharing });
        }
    }
}
