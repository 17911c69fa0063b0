//! Learns what in an input makes calls hang, such as a huge count or a step of zero, since each hang is costly.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use crate::engine::{Args, Observation, Outcome, Stop};
use crate::witness::generate::{marks, outline};

/// An argument's index, and something special in it.
type Trait = (usize, String);

/// Below this, a call that hits a limit does not do so for the size of its numbers.
const LEAST_SIZE: f64 = 1000.0;

/// A result with more items costs as much to write and compare as hundreds of ordinary ones.
const MOST_ITEMS: usize = 500;

#[derive(Default)]
pub struct Hazards {
    /// The sizes of the calls that hit a limit even after the fix, or gave a bulky result, the smallest first.
    sizes: Vec<f64>,
    /// How many calls had it, and how many of those hit a limit.
    counts: FxHashMap<Trait, (u32, u32)>,
    blamed: FxHashSet<Trait>,
}

impl Hazards {
    pub fn learn(&mut self, observations: &[Observation]) {
        let is_bulky = |outcome: &Outcome| outcome.value().is_some_and(|result| items_in(result) > MOST_ITEMS);
        let too_large = observations.iter().filter(|seen| is_limit(&seen.after) || is_bulky(&seen.after));
        self.sizes.extend(too_large.map(|seen| size(&seen.input.args)).filter(|size| *size >= LEAST_SIZE));
        self.sizes.sort_by(f64::total_cmp);
        if self.counts.is_empty() && !observations.iter().any(hit_limit) {
            return;
        }
        for seen in observations {
            for special in traits(&seen.input.args) {
                let (calls, hits) = self.counts.entry(special).or_default();
                (*calls, *hits) = (*calls + 1, *hits + u32::from(hit_limit(seen)));
            }
        }
        // Only the likeliest cause of each hang is blamed, or the ordinary arguments beside it would be too.
        for seen in observations.iter().filter(|seen| hit_limit(seen)) {
            let percent = |special: &Trait| self.counts[special].1 * 100 / self.counts[special].0;
            let likeliest = traits(&seen.input.args).into_iter().max_by_key(percent);
            let culprit = likeliest.filter(|special| self.counts[special].1 >= 2 && percent(special) > 33);
            self.blamed.extend(culprit);
        }
    }

    pub fn are_in(&self, args: &Args) -> bool {
        // One alone may have been a slow moment.
        let is_too_large = self.sizes.get(1).is_some_and(|limit| size(args) >= *limit);
        is_too_large || !self.blamed.is_empty() && traits(args).iter().any(|special| self.blamed.contains(special))
    }
}

fn hit_limit(seen: &Observation) -> bool {
    is_limit(&seen.before) || is_limit(&seen.after)
}

fn is_limit(outcome: &Outcome) -> bool {
    outcome.stop().is_some_and(|stop| stop.is_circumstantial() || stop == Stop::Output)
}

fn items_in(value: &Value) -> usize {
    value.as_array().map_or(1, |items| items.iter().map(items_in).sum())
}

/// The product of its numbers, as of a grid's rows and columns.
fn size(args: &Args) -> f64 {
    args.iter().filter_map(Value::as_f64).map(|number| number.abs().max(1.0)).product()
}

fn traits(args: &Args) -> Vec<Trait> {
    let own = |(index, arg): (usize, &Value)| {
        let sort = format!("a {}", outline(&Outcome::Returned(arg.clone())));
        [sort].into_iter().chain(marks(std::slice::from_ref(arg))).map(move |mark| (index, mark))
    };
    args.iter().enumerate().flat_map(own).collect()
}
