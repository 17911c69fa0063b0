//! The distinct names of one file, each with a small number.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::outline::{Id, Range};

/// All the names share one string, since an allocation for each would show in the time of a search.
#[derive(Default)]
pub(super) struct Names {
    text: String,
    ranges: Vec<Range>,
    /// By a hash that is long enough to stand for the name. Comparing the text too would double the time of a look-up.
    ids: FxHashMap<u64, Id>,
}

impl Names {
    pub fn with_capacity(count: usize) -> Names {
        const USUAL_LENGTH: usize = 10;
        Names {
            text: String::with_capacity(count * USUAL_LENGTH),
            ranges: Vec::with_capacity(count),
            ids: FxHashMap::with_capacity_and_hasher(count, Default::default()),
        }
    }

    pub fn len(&self) -> usize {
        self.ranges.len()
    }

    /// Empty for `NONE`.
    pub fn text(&self, id: Id) -> &str {
        self.ranges.get(id as usize).map_or("", |range| &self.text[range.indexes()])
    }

    pub fn id(&self, name: &str) -> Option<Id> {
        self.ids.get(&xxh3_64(name.as_bytes())).copied()
    }

    /// A new name gets the next number.
    pub fn add(&mut self, name: &str) -> Id {
        *self.ids.entry(xxh3_64(name.as_bytes())).or_insert_with(|| {
            let start = self.text.len() as u32;
            self.text += name;
            self.ranges.push(Range { start, end: self.text.len() as u32 });
            self.ranges.len() as Id - 1
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_apart_when_a_bundle_has_very_many() {
        let all: Vec<String> = (0..300_000u64).map(|seed| format!("{:x}", seed.pow(3))).collect();
        let mut names = Names::default();
        for (id, name) in (0..).zip(&all) {
            assert_eq!((names.id(name), names.add(name)), (None, id));
        }
        for (id, name) in (0..).zip(&all) {
            assert_eq!((names.id(name), names.text(id)), (Some(id), name.as_str()));
        }
    }
}
