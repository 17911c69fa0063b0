//! Learns what in an input makes calls hang, such as a huge count or a step of zero, since each hang is costly.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use crate::engine::{Args, Observation, Outcome, Stop};
use crate::witness::generate::{marks, outline};

/// An argument's index, and something special in it.
type Trait = (usize, String);

#[derive(Default)]
pub struct Hazards {
    /// How many calls had it, and how many of those hit a limit.
    counts: FxHashMap<Trait, (u32, u32)>,
    blamed: FxHashSet<Trait>,
}

impl Hazards {
    pub fn learn(&mut self, observations: &[Observation]) {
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
        !self.blamed.is_empty() && traits(args).iter().any(|special| self.blamed.contains(special))
    }
}

fn hit_limit(seen: &Observation) -> bool {
    let mut stops = [seen.before.stop(), seen.after.stop()].into_iter().flatten();
    stops.any(|stop| stop.is_circumstantial() || stop == Stop::Output)
}

fn traits(args: &Args) -> Vec<Trait> {
    let own = |(index, arg): (usize, &Value)| {
        let sort = format!("a {}", outline(&Outcome::Returned(arg.clone())));
        [sort].into_iter().chain(marks(std::slice::from_ref(arg))).map(move |mark| (index, mark))
    };
    args.iter().enumerate().flat_map(own).collect()
}
