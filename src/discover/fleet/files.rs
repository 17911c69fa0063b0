//! Examines a file only for the witnesses whose results are not already known, from the cache or from a twin.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::FleetFile;
use crate::discover::cache::{Basis, CacheKey, TreeContents, as_json, hash, key};
use crate::discover::{Counts, Examined, Findings, NotRun, Probe, Search};
use crate::syntax::Module;

/// The project, file and offset of each function that may be run.
pub type Admitted = FxHashSet<(usize, String, u32)>;

/// What one witness found in a file or a tree.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct WitnessResults {
    #[serde(with = "as_json")]
    pub probes: Vec<Probe>,
    pub counts: Counts,
    pub not_run: Vec<NotRun>,
}

/// What came of one file.
pub enum FileResult {
    Unreadable(String),
    Unparsed { reason: String, is_lasting: bool },
    Examined { records: Arc<Vec<FileRecord>>, is_reused: bool },
}

/// One file's results for one witness.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct FileRecord {
    pub found: WitnessResults,
    /// `None` if it is not known what they depend on.
    pub basis: Option<Basis>,
    /// The offsets of the functions that must be run every time. None of their probes is stored.
    pub open: BTreeSet<u32>,
    /// Why each script of a page that was not searched was left out.
    pub unread: Vec<String>,
}

pub struct Examiner<'a> {
    search: &'a Search<'a>,
    /// For each witness: a search for it alone, and a hash of it with the settings.
    alone: Vec<OnceLock<Search<'a>>>,
    pub witnesses: Vec<CacheKey>,
    pub admitted: Option<Admitted>,
    /// The results of this run that depend on content alone.
    twins: Mutex<FxHashMap<CacheKey, Arc<Vec<FileRecord>>>>,
}

impl<'a> Examiner<'a> {
    pub fn new(search: &'a Search<'a>) -> Examiner<'a> {
        let Search { queries, engine, options, .. } = search;
        let is_fetching = crate::packages::store().is_some();
        Examiner {
            search,
            alone: queries.iter().map(|_| OnceLock::new()).collect(),
            witnesses: queries
                .iter()
                .map(|query| {
                    key(&(
                        query.witness.hash(),
                        query.witness.source.as_ref().map(|source| &source.diff),
                        engine.limits,
                        options,
                        is_fetching,
                    ))
                })
                .collect(),
            admitted: None,
            twins: Mutex::default(),
        }
    }

    pub fn examine(&self, place: FleetFile, contents: Option<&TreeContents>) -> Result<FileResult> {
        let bytes = OnceLock::new();
        let read = || bytes.get_or_init(|| place.read()).as_deref();
        let named = contents.and_then(|contents| Some((contents, contents.id_of_listed(place.file)?)));
        let id = match named.map_or_else(|| read().map(hash), |(_, id)| Ok(id)) {
            Ok(id) => key(&(id, place.extension(), place.tree.file_limit)),
            Err(reason) => return Ok(FileResult::Unreadable(reason.clone())),
        };
        let slot = named.map(|(contents, _)| Slot { contents, id, path: &place.file.path });
        let twin = self.twins.lock().unwrap().get(&id).cloned();
        if let Some(records) = twin.filter(|_| slot.is_none_or(|slot| slot.is_steady())) {
            return Ok(FileResult::Examined { records, is_reused: true });
        }

        let mut records: Vec<Option<FileRecord>> = self.witnesses.iter().map(|witness| slot?.find(witness)).collect();
        let is_reused = records.iter().all(|record| record.as_ref().is_some_and(|record| record.open.is_empty()));
        if !is_reused {
            if let Some(reason) = slot.and_then(|slot| slot.contents.cache.find(&id, |_| true)) {
                return Ok(FileResult::Unparsed { reason, is_lasting: true });
            }
            match read().map(|bytes| place.parse(bytes)) {
                Ok(Ok(module)) => self.complete(&mut records, place, &module, slot)?,
                Ok(Err(reason)) => {
                    let slot = slot.filter(Slot::is_steady).inspect(|slot| slot.contents.cache.put(id, &(), &reason));
                    return Ok(FileResult::Unparsed { reason, is_lasting: slot.is_some() });
                }
                Err(reason) => return Ok(FileResult::Unreadable(reason.clone())),
            }
        }
        let records: Arc<Vec<FileRecord>> = Arc::new(records.into_iter().flatten().collect());
        if self.admitted.is_none() && records.iter().all(|record| record.basis.as_ref().is_some_and(Basis::is_empty)) {
            self.twins.lock().unwrap().insert(id, records.clone());
        }
        Ok(FileResult::Examined { records, is_reused })
    }

    /// Makes the records that are missing, and runs the open functions of the others.
    fn complete(
        &self,
        records: &mut [Option<FileRecord>],
        place: FleetFile,
        module: &Arc<Module>,
        slot: Option<Slot>,
    ) -> Result<()> {
        let admit = (self.admitted.as_ref())
            .map(|admitted| move |_, offset| admitted.contains(&(place.index, place.file.path.clone(), offset)));
        let examine = |search: &Search, chosen: &dyn Fn(u32) -> bool| {
            search.examine_where(place.project, module, chosen, admit.as_ref().map(|admit| admit as _))
        };
        let record_of = |examined: &mut Examined, at: usize, witness: usize| {
            let Findings { probes, counts, not_run, circumstantial } = std::mem::take(&mut examined.findings[at]);
            let basis = match slot {
                Some(slot) => slot.contents.basis_of(examined).filter(|_| slot.is_steady()),
                None => (examined.imports.is_empty() && !examined.searched_project).then(Basis::default),
            };
            let found = WitnessResults { probes, counts, not_run };
            let record = FileRecord { found, basis, open: circumstantial, unread: module.unread().to_vec() };
            slot.inspect(|slot| slot.put(&self.witnesses[witness], &record));
            Some(record)
        };

        // Witnesses share the slicing, so one pass for all costs less than a pass each for many.
        if records.iter().filter(|record| record.is_none()).count() * 2 > records.len() {
            let mut examined = examine(self.search, &|_| true)?;
            records.iter_mut().enumerate().for_each(|(at, record)| *record = record_of(&mut examined, at, at));
            return Ok(());
        }
        for (witness, record) in records.iter_mut().enumerate() {
            match record {
                Some(record) if record.open.is_empty() => {}
                Some(FileRecord { found, open, basis, .. }) => {
                    let mut examined = examine(self.alone(witness), &|offset| open.contains(&offset))?;
                    let mut findings = examined.findings.remove(0);
                    // If one has come to a clear end, the file is examined again so that this is counted and stored.
                    if findings.circumstantial != *open {
                        *record = record_of(&mut examine(self.alone(witness), &|_| true)?, 0, witness);
                    } else {
                        found.probes.append(&mut findings.probes);
                        *basis = None;
                    }
                }
                None => *record = record_of(&mut examine(self.alone(witness), &|_| true)?, 0, witness),
            }
        }
        Ok(())
    }

    fn alone(&self, witness: usize) -> &Search<'a> {
        let Search { queries, engine, options, .. } = self.search;
        self.alone[witness].get_or_init(|| Search::new(engine, &queries[witness..=witness], *options))
    }
}

fn start_of(probe: &Probe) -> u32 {
    probe.evidence.pieces[0].range.start
}

/// Where the cache keeps one file's records.
#[derive(Clone, Copy)]
struct Slot<'a> {
    contents: &'a TreeContents<'a>,
    id: CacheKey,
    path: &'a str,
}

impl Slot<'_> {
    fn is_steady(&self) -> bool {
        self.contents.is_steady(self.path)
    }

    /// A record that depends on other files is good only for a file at the same path.
    fn key(&self, witness: &CacheKey, has_basis: bool) -> CacheKey {
        key(&(self.id, witness, has_basis.then_some(self.path)))
    }

    fn find(&self, witness: &CacheKey) -> Option<FileRecord> {
        let holds = |record: &FileRecord| record.basis.as_ref().is_some_and(|basis| self.contents.holds(basis));
        [false, true].into_iter().find_map(|has_basis| self.contents.cache.find(&self.key(witness, has_basis), holds))
    }

    fn put(&self, witness: &CacheKey, record: &FileRecord) {
        let Some(basis) = &record.basis else { return };
        let mut settled = record.clone();
        settled.found.probes.retain(|probe| !record.open.contains(&start_of(probe)));
        self.contents.cache.put(self.key(witness, !basis.is_empty()), basis, &settled);
    }
}
