//! Examines a file only for the witnesses whose results are not already known, from the cache or from a twin.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::FleetFile;
use crate::discover::cache::{Basis, CacheKey, TreeContents, as_json, hash, key};
use crate::discover::{Counts, Examined, Findings, NotRun, Probe, Search, Subject};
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

/// What is known of a file before anything in it is run.
enum Lookup<'a> {
    Settled(FileResult),
    Due(DueFile<'a>),
}

/// A parsed file of which some functions must be run.
struct DueFile<'a> {
    place: FleetFile<'a>,
    id: CacheKey,
    slot: Option<Slot<'a>>,
    module: Arc<Module>,
    /// For each witness, what the cache has.
    records: Vec<Option<FileRecord>>,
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

    /// One result for each of the files, which are of one tree.
    pub fn examine(&self, places: &[FleetFile], contents: Option<&TreeContents>) -> Result<Vec<FileResult>> {
        let lookups: Vec<Lookup> = places.iter().map(|&place| self.look_up(place, contents)).collect();
        let new: Vec<&DueFile> = (lookups.iter())
            .filter_map(|lookup| if let Lookup::Due(file) = lookup { Some(file) } else { None })
            .filter(|file| file.is_new_to_most())
            .collect();
        let mut examined = self.run(self.search, &new, &|_| true)?.into_iter();
        let result_of = |lookup| match lookup {
            Lookup::Settled(result) => Ok(result),
            Lookup::Due(file) => {
                let records = match file.is_new_to_most().then(|| examined.next()).flatten() {
                    Some(examined) => file.record(examined, &self.witnesses),
                    None => (0..self.witnesses.len()).map(|at| self.complete(&file, at)).collect::<Result<_>>()?,
                };
                Ok(self.conclude(file.id, records, false))
            }
        };
        lookups.into_iter().map(result_of).collect()
    }

    fn look_up<'f>(&self, place: FleetFile<'f>, contents: Option<&'f TreeContents<'f>>) -> Lookup<'f> {
        let bytes = OnceLock::new();
        let read = || bytes.get_or_init(|| place.read()).as_deref();
        let named = contents.and_then(|contents| Some((contents, contents.id_of_listed(place.file)?)));
        let id = match named.map_or_else(|| read().map(hash), |(_, id)| Ok(id)) {
            Ok(id) => key(&(id, place.extension(), place.tree.file_limit)),
            Err(reason) => return Lookup::Settled(FileResult::Unreadable(reason.clone())),
        };
        let slot = named.map(|(contents, _)| Slot { contents, id, path: &place.file.path });
        let twin = self.twins.lock().unwrap().get(&id).cloned();
        if let Some(records) = twin.filter(|_| slot.is_none_or(|slot| slot.is_steady())) {
            return Lookup::Settled(FileResult::Examined { records, is_reused: true });
        }

        let records: Vec<Option<FileRecord>> = self.witnesses.iter().map(|witness| slot?.find(witness)).collect();
        if records.iter().all(|record| record.as_ref().is_some_and(|record| record.open.is_empty())) {
            return Lookup::Settled(self.conclude(id, records.into_iter().flatten().collect(), true));
        }
        if let Some(reason) = slot.and_then(|slot| slot.contents.cache.find(&id, |_| true)) {
            return Lookup::Settled(FileResult::Unparsed { reason, is_lasting: true });
        }
        match read().map(|bytes| place.parse(bytes)) {
            Ok(Ok(module)) => Lookup::Due(DueFile { place, id, slot, module, records }),
            Ok(Err(reason)) => {
                let slot = slot.filter(Slot::is_steady).inspect(|slot| slot.contents.cache.put(id, &(), &reason));
                Lookup::Settled(FileResult::Unparsed { reason, is_lasting: slot.is_some() })
            }
            Err(reason) => Lookup::Settled(FileResult::Unreadable(reason.clone())),
        }
    }

    fn conclude(&self, id: CacheKey, records: Vec<FileRecord>, is_reused: bool) -> FileResult {
        let records = Arc::new(records);
        if self.admitted.is_none() && records.iter().all(|record| record.basis.as_ref().is_some_and(Basis::is_empty)) {
            self.twins.lock().unwrap().insert(id, records.clone());
        }
        FileResult::Examined { records, is_reused }
    }

    fn run(&self, search: &Search, files: &[&DueFile], chosen: &dyn Fn(u32) -> bool) -> Result<Vec<Examined>> {
        let admit_in = |file: &&DueFile| {
            let (admitted, index, path) = (self.admitted.as_ref()?, file.place.index, file.place.file.path.clone());
            Some(move |_, offset| admitted.contains(&(index, path.clone(), offset)))
        };
        let admits: Vec<_> = files.iter().map(admit_in).collect();
        let subjects: Vec<Subject> = (files.iter().zip(&admits))
            .map(|(file, admit)| Subject {
                project: file.place.project,
                module: &file.module,
                chosen,
                admit: admit.as_ref().map(|admit| admit as _),
            })
            .collect();
        search.examine_all(&subjects)
    }

    /// Makes one witness's record if it is missing, and otherwise runs its open functions.
    fn complete(&self, file: &DueFile, witness: usize) -> Result<FileRecord> {
        if let Some(mut record) = file.records[witness].clone() {
            if record.open.is_empty() {
                return Ok(record);
            }
            let mut examined = self.run(self.alone(witness), &[file], &|offset| record.open.contains(&offset))?;
            let mut findings = examined.remove(0).findings.remove(0);
            // If one has come to a clear end, the file is examined again so that this is counted and stored.
            if findings.circumstantial == record.open {
                record.found.probes.append(&mut findings.probes);
                return Ok(FileRecord { basis: None, ..record });
            }
        }
        let examined = self.run(self.alone(witness), &[file], &|_| true)?.remove(0);
        Ok(file.record(examined, &self.witnesses[witness..=witness]).remove(0))
    }

    fn alone(&self, witness: usize) -> &Search<'a> {
        let Search { queries, engine, options, .. } = self.search;
        self.alone[witness].get_or_init(|| Search::new(engine, &queries[witness..=witness], *options))
    }
}

impl DueFile<'_> {
    /// Witnesses share the slicing, so one pass for all costs less than a pass each for many.
    fn is_new_to_most(&self) -> bool {
        self.records.iter().filter(|record| record.is_none()).count() * 2 > self.records.len()
    }

    /// Makes and stores a record for each of the witnesses that it was examined for.
    fn record(&self, examined: Examined, witnesses: &[CacheKey]) -> Vec<FileRecord> {
        let basis = match self.slot {
            Some(slot) => slot.contents.basis_of(&examined).filter(|_| slot.is_steady()),
            None => (examined.imports.is_empty() && !examined.searched_project).then(Basis::default),
        };
        let record_of = |(Findings { probes, counts, not_run, circumstantial }, witness)| {
            let (found, unread) = (WitnessResults { probes, counts, not_run }, self.module.unread().to_vec());
            let record = FileRecord { found, basis: basis.clone(), open: circumstantial, unread };
            self.slot.inspect(|slot| slot.put(witness, &record));
            record
        };
        examined.findings.into_iter().zip(witnesses).map(record_of).collect()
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
