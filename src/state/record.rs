//! What one command adds to a run: a file in `probes/`, which is never changed again.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::State;
use crate::discover::{Probe, Summary};
use crate::error::Code;
use crate::files;
use crate::repo::Tree;

const LARGEST_HASHED: u64 = 256 << 10;

pub(super) type FileHashes = BTreeMap<PathBuf, String>;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Record<'a> {
    pub probes: Cow<'a, [Probe]>,
    /// Set if the command was a search.
    pub summary: Option<Cow<'a, Summary>>,
    /// The files of the probes that [are followed](is_followed), as they were then. Version 0.1 stored none.
    #[serde(default)]
    pub file_hashes: FileHashes,
    /// Why a copy got no plan, by the id of its probe.
    #[serde(default)]
    pub unplanned: BTreeMap<String, String>,
}

impl State {
    /// Adds what one command found, beside all that was found before.
    pub fn record(&self, probes: &[Probe], summary: Option<&Summary>) -> Result<()> {
        let followed = probes.iter().filter(|probe| is_followed(probe, summary.is_some()));
        let paths: BTreeSet<PathBuf> = followed.flat_map(files_of).collect();
        let file_hashes = paths.into_par_iter().filter_map(|path| hash_of(&path).map(|hash| (path, hash))).collect();
        let mut summary = summary.cloned();
        // A repository that could not be opened is named as it was typed, which means nothing in another folder.
        for problem in summary.iter_mut().flat_map(|summary| &mut summary.problems) {
            if let Some(Ok(path)) = problem.repo.is_relative().then(|| super::resolved(&problem.repo)) {
                problem.repo = path;
            }
        }
        self.add(&Record { probes: probes.into(), summary: summary.map(Cow::Owned), file_hashes, ..Record::default() })
    }

    /// Keeps the reason why each of these probes, given by their ids, got no plan.
    pub fn record_unplanned<'a>(&self, reasons: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<()> {
        let unplanned: BTreeMap<_, _> = reasons.into_iter().map(|(id, reason)| (id.into(), reason.into())).collect();
        if unplanned.is_empty() { Ok(()) } else { self.add(&Record { unplanned, ..Record::default() }) }
    }

    fn add(&self, record: &Record) -> Result<()> {
        let nanos = SystemTime::UNIX_EPOCH.elapsed()?.as_nanos();
        let path = self.folder.join(format!("probes/{nanos:020}-{}.json", std::process::id()));
        files::write_atomic(&path, &serde_json::to_vec(record)?)
    }

    /// Oldest first.
    pub(super) fn records(&self) -> Result<Vec<Record<'static>>> {
        let entries = self.folder.join("probes").read_dir().into_iter().flatten().flatten();
        let mut paths: Vec<PathBuf> = entries
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|end| end == "json"))
            .collect();
        paths.sort();
        let read = |path: &PathBuf| {
            serde_json::from_slice(&std::fs::read(path)?).with_context(|| format!("{} is damaged", path.display()))
        };
        paths.par_iter().map(read).collect()
    }

    /// Any probe of this run, by its id or the start of it.
    pub fn probe(&self, id: &str) -> Result<Probe> {
        let probes = self.records()?.into_iter().flat_map(|record| record.probes.into_owned());
        let mut matching: Vec<Probe> = probes.filter(|probe| !id.is_empty() && probe.id.starts_with(id)).collect();
        match matching.pop() {
            Some(probe) if matching.iter().all(|other| other.id == probe.id) => Ok(probe),
            Some(last) => {
                let ids: BTreeSet<String> = matching.into_iter().chain([last]).map(|probe| probe.id).collect();
                let cause = format!("several probes start with `{id}`");
                Err(Code::Ambiguous.offer(cause, "give more of the id", ids.into_iter().collect()))
            }
            None => Err(Code::NotFound.advise(
                format!("there is no probe `{id}` in {}", self.folder.display()),
                "`fixrelay report` lists the probes",
            )),
        }
    }
}

/// Whether a function is followed through edits. The rest, of which `--all` lists thousands, are only replaced.
pub(super) fn is_followed(probe: &Probe, is_from_search: bool) -> bool {
    !is_from_search || probe.judgement.is_copy() || probe.resembles
}

/// The files of the function and of the code that it uses.
pub(super) fn files_of(probe: &Probe) -> impl Iterator<Item = PathBuf> {
    let names: BTreeSet<&String> = probe.evidence.pieces.iter().map(|piece| &piece.file).chain([&probe.file]).collect();
    names.into_iter().map(|file| probe.repo.join(file))
}

/// Reading every bundle again would double the time of a cached search, so a large file is known by its size and time.
pub(super) fn hash_of(path: &Path) -> Option<String> {
    if let Ok(bytes) = Tree::read_within(path, LARGEST_HASHED) {
        return Some(format!("{:032x}", xxhash_rust::xxh3::xxh3_128(&bytes)));
    }
    let file = path.metadata().ok()?;
    Some(format!("{}@{}.{}", file.len(), file.mtime(), file.mtime_nsec()))
}
