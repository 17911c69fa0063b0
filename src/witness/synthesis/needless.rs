//! A function is given each part of a world that its code names. A witness keeps only those that its cases need.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Search;
use crate::engine::{Input, Observation};

impl Search<'_> {
    pub(super) fn without_needless_world(&self, chosen: Vec<Observation>) -> Result<Vec<Observation>> {
        let parts = chosen.iter().flat_map(|seen| seen.input.world.parts()).map(|(name, _)| name);
        parts.collect::<BTreeSet<_>>().iter().try_fold(chosen, |chosen, part| self.unless_needed(part, chosen))
    }

    /// The plainest regression in a time zone shows the bug. Others may show how the fix reads other forms of a date,
    /// on which right copies differ.
    pub(super) fn with_plain_worlds(&self, mut regressions: Vec<Observation>) -> Result<Vec<Observation>> {
        let mut has_zone = false;
        regressions.retain(|seen| seen.input.world.time_zone.is_none() || !std::mem::replace(&mut has_zone, true));
        self.unless_needed("random", regressions)
    }

    fn unless_needed(&self, part: &str, chosen: Vec<Observation>) -> Result<Vec<Observation>> {
        if !chosen.iter().any(|seen| seen.input.world.parts().contains_key(part)) {
            return Ok(chosen);
        }
        let without = |seen: &Observation| Observation {
            input: Input { world: seen.input.world.without(part), ..seen.input.clone() },
            ..seen.clone()
        };
        let mut same = self.quick_pair().stable(chosen.iter().map(without).collect())?;
        if same.len() < chosen.len() {
            return Ok(chosen);
        }
        let mut known = BTreeSet::new();
        same.retain(|seen| known.insert(seen.input.to_json()));
        Ok(same)
    }
}
