//! What the cache keeps of one file: its index, and its results for each witness.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::discover::cache::{Basis, CacheKey, TreeContents, as_json, key};
use crate::discover::cutting::Dependencies;
use crate::discover::index::{FileIndex, SliceCodes};
use crate::discover::{Counts, NotRun, Probe};
use crate::syntax::{Module, Project};

/// What one witness found in a file or a tree.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct WitnessResults {
    #[serde(with = "as_json")]
    pub probes: Vec<Probe>,
    pub counts: Counts,
    pub not_run: Vec<NotRun>,
}

/// One file's results for one witness.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct FileRecord {
    pub found: WitnessResults,
    /// What they depend on besides the file and its index. `None` if that is not known.
    pub basis: Option<Basis>,
    /// The offsets of the functions that must be run every time. None of their probes is stored.
    pub open: BTreeSet<u32>,
    /// Why each script of a page that was not searched was left out.
    pub unread: Vec<String>,
}

/// Where the cache keeps what it knows of one file.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pub contents: &'a TreeContents<'a>,
    pub id: CacheKey,
    pub path: &'a str,
}

impl Slot<'_> {
    pub fn is_steady(&self) -> bool {
        self.contents.is_steady(self.path)
    }

    /// `None` if the file, or something that it depends on, has been written meanwhile.
    pub fn basis_of(&self, dependencies: &Dependencies) -> Option<Basis> {
        self.contents.basis_of(dependencies).filter(|_| self.is_steady())
    }

    /// The slot for what was worked out from an index with this basis.
    pub fn upon(self, basis: &Basis) -> Self {
        Slot { id: key(&(self.id, basis)), ..self }
    }

    /// What depends on other files is good only for a file at the same path.
    fn key(&self, name: &impl Serialize, has_basis: bool) -> CacheKey {
        key(&(self.id, name, has_basis.then_some(self.path)))
    }

    pub fn find_record(&self, witness: &CacheKey) -> Option<FileRecord> {
        self.find(witness).map(|(basis, record)| FileRecord { basis: Some(basis), ..record })
    }

    pub fn put_record(&self, witness: &CacheKey, record: &FileRecord) {
        let Some(basis) = &record.basis else { return };
        let mut settled = FileRecord { basis: None, ..record.clone() };
        settled.found.probes.retain(|probe| !record.open.contains(&probe.evidence.pieces[0].range.start));
        self.put(witness, basis, &settled);
    }

    /// The index without its codes.
    pub fn find_index(&self) -> Option<(Basis, FileIndex)> {
        self.find("index")
    }

    /// What was [put](Slot::put) under a name, if its basis still holds.
    pub fn find<T: DeserializeOwned>(&self, name: impl Serialize) -> Option<(Basis, T)> {
        let holds = |(basis, _): &(Basis, T)| self.contents.holds(basis);
        [false, true].into_iter().find_map(|has_basis| self.contents.cache.find(&self.key(&name, has_basis), holds))
    }

    pub fn put(&self, name: impl Serialize, basis: &Basis, value: &impl Serialize) {
        self.contents.cache.put(self.key(&name, !basis.is_empty()), basis, &(basis, value));
    }

    /// Makes the file's index, and stores it unless the file or one that it depends on is being written.
    pub fn make_index(slot: Option<Slot>, project: &Project, module: &Arc<Module>) -> (Option<Basis>, FileIndex) {
        let mut dependencies = Dependencies::default();
        let mut index = FileIndex::of(project, module, &mut dependencies);
        let basis = slot.and_then(|slot| slot.basis_of(&dependencies));
        if let Some((slot, basis)) = slot.zip(basis.as_ref()) {
            let codes = index.take_codes();
            slot.put("index", basis, &index);
            slot.contents.cache.put(slot.upon(basis).id, &(), &codes);
            index.restore_codes(codes);
        }
        (basis, index)
    }

    /// For a slot that is [upon](Slot::upon) the index's basis.
    pub fn find_codes(&self) -> Option<SliceCodes> {
        self.contents.cache.find(&self.id, |_| true)
    }
}
