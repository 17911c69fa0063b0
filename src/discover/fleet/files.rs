//! Examines only the code of a file that is not already settled by a twin, by the cache or by the index.

use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::FleetFile;
use super::records::{FileRecord, Slot};
use crate::discover::cache::{Basis, CacheKey, TreeContents, hash, key};
use crate::discover::cutting::Dependencies;
use crate::discover::index::{self, FileIndex, Narrowed};
use crate::discover::{Chosen, Examined, Findings, Query, Search, Subject};
use crate::files;
use crate::syntax::{Module, Scorer};

/// The project, file and offset of each function that may be run.
pub type Admitted = FxHashSet<(usize, String, u32)>;

/// What came of one file.
pub enum FileResult {
    Unreadable(String),
    Unparsed {
        reason: String,
        is_lasting: bool,
    },
    Examined {
        /// One for each witness.
        records: Arc<Vec<FileRecord>>,
        /// What its index depends on.
        basis: Basis,
        is_reused: bool,
    },
}

pub struct Examiner<'a> {
    search: &'a Search<'a>,
    /// For each witness, a hash of it with the settings.
    pub witnesses: Vec<CacheKey>,
    pub admitted: Option<Admitted>,
    uses_index: bool,
    /// The results of this run that depend on content alone.
    twins: Mutex<FxHashMap<CacheKey, Arc<Vec<FileRecord>>>>,
}

/// A file on its way to a result.
struct OpenFile<'a> {
    place: FleetFile<'a>,
    id: CacheKey,
    slot: Option<Slot<'a>>,
    bytes: OnceLock<Result<Vec<u8>, String>>,
    module: Option<Arc<Module>>,
    index: Option<(Basis, FileIndex)>,
    /// For each witness: what is known, and what is left to do.
    known: Vec<Known>,
    narrowed: Vec<Narrowed>,
    /// Set once nothing is left to do.
    result: Option<FileResult>,
}

enum Known {
    Nothing,
    /// The index said all without running anything, which is as quick as reading a record.
    NotWorthStoring,
    Stored(FileRecord),
}

impl<'a> Examiner<'a> {
    pub fn new(search: &'a Search<'a>) -> Examiner<'a> {
        let Search { queries, engine, options, .. } = search;
        let is_fetching = crate::packages::store().is_some();
        let key_of = |Query { witness, .. }: &Query| {
            let diff = witness.source.as_ref().map(|source| &source.diff);
            key(&(witness.hash(), diff, engine.limits, options, is_fetching))
        };
        Examiner {
            search,
            witnesses: queries.iter().map(key_of).collect(),
            admitted: None,
            uses_index: options.are_usual() && !is_fetching,
            twins: Mutex::default(),
        }
    }

    /// One result for each of the files, which are of one tree.
    pub fn examine(&self, places: &[FleetFile], contents: Option<&TreeContents>) -> Result<Vec<FileResult>> {
        let mut scorer = Scorer::default();
        let mut files: Vec<OpenFile> = places.iter().map(|&place| OpenFile::new(place)).collect();
        for file in &mut files {
            file.result = self.look_up(file, contents, &mut scorer).unwrap_or_else(Some);
        }

        let mut indexed: Vec<_> = (files.iter_mut().filter(|file| file.result.is_none()))
            .filter_map(|file| Some((&file.index.as_ref()?.1, &mut file.narrowed[..])))
            .collect();
        index::run_waiting(self.search, &mut indexed)?;

        for file in files.iter_mut().filter(|file| file.result.is_none() && file.has_chosen_code()) {
            file.result = file.parse().err();
        }
        let is_due = |file: &OpenFile| file.result.is_none() && file.has_chosen_code();
        let chosen_in = |file: &OpenFile| file.narrowed.iter().map(|narrowed| narrowed.chosen.clone()).collect();
        let due: Vec<_> = files.iter().filter(|file| is_due(file)).map(|file| (file, chosen_in(file))).collect();
        let mut examined = self.run(&due)?.into_iter();
        let result_of = |mut file: OpenFile| {
            let examined = if is_due(&file) { examined.next() } else { None };
            file.result.take().map_or_else(|| self.conclude(file, examined), Ok)
        };
        files.into_iter().map(result_of).collect()
    }

    /// Finds out what is left to do for each witness. Returns the result of an equal file, if there is one already.
    fn look_up<'f>(
        &self,
        file: &mut OpenFile<'f>,
        contents: Option<&'f TreeContents<'f>>,
        scorer: &mut Scorer,
    ) -> Result<Option<FileResult>, FileResult> {
        let place = file.place;
        let named = contents.and_then(|contents| Some((contents, contents.id_of_listed(place.file)?)));
        let content = named.map_or_else(|| file.bytes().map(hash), |(_, id)| Ok(id))?;
        file.id = place.id(content);
        file.slot = named.map(|(contents, _)| Slot { contents, id: file.id, path: &place.file.path });
        let twin = self.twins.lock().unwrap().get(&file.id).cloned();
        if let Some(records) = twin.filter(|_| file.slot.is_none_or(|slot| slot.is_steady())) {
            return Ok(Some(FileResult::Examined { records, basis: Basis::default(), is_reused: true }));
        }
        if self.uses_index {
            file.open_index()?;
        }

        let queries = self.search.queries;
        let everything = || queries.iter().map(|_| Narrowed::everything()).collect();
        let sifted = file.index.as_ref().map_or_else(everything, |(_, index)| index.sift(queries, scorer));
        for ((query, witness), mut narrowed) in queries.iter().zip(&self.witnesses).zip(sifted) {
            let may_have_passage = file.index.as_ref().is_some_and(|(_, index)| index.may_have_passage(query));
            let known = if narrowed.chosen.is_nothing() && !narrowed.has_slices_to_run() && !may_have_passage {
                Known::NotWorthStoring
            } else if let Some(record) = file.slot.and_then(|slot| slot.find_record(witness)) {
                narrowed = Narrowed::to(Chosen::at(record.open.clone()));
                Known::Stored(record)
            } else {
                if may_have_passage && query.has_passage_in(&files::decode(file.bytes()?).0) {
                    narrowed = Narrowed::everything();
                }
                Known::Nothing
            };
            file.known.push(known);
            file.narrowed.push(narrowed);
        }
        file.load_codes();
        Ok(None)
    }

    fn run(&self, files: &[(&OpenFile, Vec<Chosen>)]) -> Result<Vec<Examined>> {
        let admit_in = |(file, _): &(&OpenFile, _)| {
            let (admitted, index, path) = (self.admitted.as_ref()?, file.place.index, file.place.file.path.clone());
            Some(move |_, offset| admitted.contains(&(index, path.clone(), offset)))
        };
        let admits: Vec<_> = files.iter().map(admit_in).collect();
        let subjects: Vec<Subject> = (files.iter().zip(&admits))
            .map(|((file, chosen), admit)| Subject {
                project: file.place.project,
                module: file.module.as_ref().expect("a file with chosen code has been parsed"),
                chosen,
                admit: admit.as_ref().map(|admit| admit as _),
            })
            .collect();
        self.search.examine_all(&subjects)
    }

    /// Makes a record for each witness from what was known and what the funnel found, and stores the new ones.
    fn conclude(&self, mut file: OpenFile, examined: Option<Examined>) -> Result<FileResult> {
        let Examined { mut findings, dependencies } = examined.unwrap_or_default();
        findings.resize_with(self.witnesses.len(), Findings::default);
        let basis = file.basis_of(&dependencies);
        let mut records = Vec::with_capacity(findings.len());
        for (at, (known, mut findings)) in std::mem::take(&mut file.known).into_iter().zip(findings).enumerate() {
            records.push(match known {
                Known::Stored(record) if record.open.is_empty() => record,
                Known::Stored(mut record) if findings.circumstantial == record.open => {
                    record.found.probes.append(&mut findings.probes);
                    FileRecord { basis: None, ..record }
                }
                Known::Stored(_) => self.examine_again(&file, at)?,
                Known::Nothing | Known::NotWorthStoring => {
                    findings.counts.add(&file.narrowed[at].counts);
                    let record = file.record(findings, basis.clone());
                    if let (Known::Nothing, Some(slot)) = (known, file.slot) {
                        slot.put_record(&self.witnesses[at], &record);
                    }
                    record
                }
            });
        }
        let (records, basis) = (Arc::new(records), file.index.map(|(basis, _)| basis).unwrap_or_default());
        let stands_alone = |record: &FileRecord| record.basis.as_ref().is_some_and(Basis::is_empty);
        if self.admitted.is_none() && basis.is_empty() && records.iter().all(stands_alone) {
            self.twins.lock().unwrap().insert(file.id, records.clone());
        }
        Ok(FileResult::Examined { records, basis, is_reused: file.module.is_none() })
    }

    /// A function that had to be run every time has come to a clear end, which must be counted and stored.
    fn examine_again(&self, file: &OpenFile, witness: usize) -> Result<FileRecord> {
        let mut chosen = vec![Chosen::nothing(); self.witnesses.len()];
        chosen[witness] = Chosen::All;
        let Examined { mut findings, dependencies } = self.run(&[(file, chosen)])?.remove(0);
        let record = file.record(findings.swap_remove(witness), file.basis_of(&dependencies));
        file.slot.inspect(|slot| slot.put_record(&self.witnesses[witness], &record));
        Ok(record)
    }
}

impl<'a> OpenFile<'a> {
    fn new(place: FleetFile<'a>) -> OpenFile<'a> {
        let (id, slot, bytes, module, index, known, narrowed, result) = Default::default();
        OpenFile { place, id, slot, bytes, module, index, known, narrowed, result }
    }

    fn bytes(&self) -> Result<&[u8], FileResult> {
        let bytes = self.bytes.get_or_init(|| self.place.read());
        bytes.as_deref().map_err(|reason| FileResult::Unreadable(reason.clone()))
    }

    fn parse(&mut self) -> Result<Arc<Module>, FileResult> {
        if let Some(module) = &self.module {
            return Ok(module.clone());
        }
        if let Some(reason) = self.slot.and_then(|slot| slot.contents.cache.find(&self.id, |_| true)) {
            return Err(FileResult::Unparsed { reason, is_lasting: true });
        }
        let parsed = self.place.parse(self.bytes()?).map_err(|reason| {
            let slot = self.slot.filter(Slot::is_steady).inspect(|slot| slot.contents.cache.put(self.id, &(), &reason));
            FileResult::Unparsed { reason, is_lasting: slot.is_some() }
        });
        self.bytes.take();
        Ok(self.module.insert(parsed?).clone())
    }

    /// Reads the file's index from the cache, or makes it. A file that is being written gets none.
    fn open_index(&mut self) -> Result<(), FileResult> {
        let Some(slot) = self.slot else { return Ok(()) };
        self.index = slot.find_index();
        if self.index.is_none() {
            let (basis, index) = Slot::make_index(Some(slot), self.place.project, &self.parse()?);
            let Some(basis) = basis else { return Ok(()) };
            self.index = Some((basis, index));
        }
        self.slot = self.index.as_ref().map(|(basis, _)| slot.upon(basis));
        Ok(())
    }

    /// Gives an index from the cache the code of its slices, if any is to be run. The cap may have dropped that.
    fn load_codes(&mut self) {
        let needs_codes = self.module.is_none() && self.narrowed.iter().any(Narrowed::has_slices_to_run);
        let Some(((_, index), slot)) = self.index.as_mut().zip(self.slot).filter(|_| needs_codes) else { return };
        match slot.find_codes() {
            Some(codes) => index.restore_codes(codes),
            None => (self.narrowed.iter_mut())
                .filter(|narrowed| narrowed.has_slices_to_run())
                .for_each(|narrowed| *narrowed = Narrowed::everything()),
        }
    }

    fn has_chosen_code(&self) -> bool {
        self.narrowed.iter().any(|narrowed| !narrowed.chosen.is_nothing())
    }

    fn basis_of(&self, dependencies: &Dependencies) -> Option<Basis> {
        match self.slot {
            // What was read in this run may be newer than the id says.
            Some(slot) if self.module.is_some() || self.bytes.get().is_some() => slot.basis_of(dependencies),
            _ => dependencies.is_empty().then(Basis::default),
        }
    }

    fn record(
        &self,
        Findings { probes, counts, not_run, circumstantial }: Findings,
        basis: Option<Basis>,
    ) -> FileRecord {
        let unread = self.module.as_ref().map(|module| module.unread());
        let unread = unread.or(self.index.as_ref().map(|(_, index)| &index.unread[..])).unwrap_or_default().to_vec();
        FileRecord { found: super::WitnessResults { probes, counts, not_run }, basis, open: circumstantial, unread }
    }
}
