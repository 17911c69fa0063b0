//! The distinct names of one file, each with a small number.

use std::hash::Hasher;

use rustc_hash::{FxHashMap, FxHasher};

use super::outline::{Id, Range};

/// All the names share one string, since an allocation for each would show in the time of a search.
#[derive(Default)]
pub(super) struct Names {
    text: String,
    ranges: Vec<Range>,
    /// By the name's hash. A name whose hash is taken has the next key that is free.
    ids: FxHashMap<u32, Id>,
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
        self.find(name).ok()
    }

    /// A new name gets the next number.
    pub fn add(&mut self, name: &str) -> Id {
        self.find(name).unwrap_or_else(|key| {
            let (id, start) = (self.ranges.len() as Id, self.text.len() as u32);
            self.text += name;
            self.ranges.push(Range { start, end: self.text.len() as u32 });
            self.ids.insert(key, id);
            id
        })
    }

    /// The name's number, or else the key that it would get.
    fn find(&self, name: &str) -> Result<Id, u32> {
        let mut hasher = FxHasher::default();
        hasher.write(name.as_bytes());
        let mut key = hasher.finish() as u32;
        while let Some(&id) = self.ids.get(&key) {
            if self.text.as_bytes()[self.ranges[id as usize].indexes()] == *name.as_bytes() {
                return Ok(id);
            }
            key = key.wrapping_add(1);
        }
        Err(key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_apart_when_there_are_enough_for_hashes_to_collide() {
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
