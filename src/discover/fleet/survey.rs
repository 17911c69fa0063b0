//! Works something out from each file's index, with no witness, and keeps that in the cache by content.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::records::Slot;
use super::{Fleet, FleetFile, Progress, problems_of};
use crate::discover::Problem;
use crate::discover::cache::{Basis, TreeContents};
use crate::discover::cutting::{Dependencies, cut, smallest_reach};
use crate::discover::index::{FileIndex, IndexedCode, indexed_targets};
use crate::packages;
use crate::syntax::{Candidate, Module, Project, Slice};

pub struct Survey<'a, T> {
    pub repos: usize,
    /// In the order of their repositories and paths.
    pub files: Vec<SurveyedFile<'a, T>>,
    pub problems: Vec<Problem>,
}

pub struct SurveyedFile<'a, T> {
    pub repo: &'a Path,
    pub path: &'a str,
    pub result: T,
}

pub struct IndexedFile<'a> {
    place: FleetFile<'a>,
    index: FileIndex,
    /// If it was parsed to make the index.
    module: Option<Arc<Module>>,
    /// `None` if nothing may be stored for it.
    home: Option<(Slot<'a>, Basis)>,
}

/// A file's result with the scripts in it that were left out, or why it was not read.
type SurveyRecord<T> = Result<(T, Vec<String>), String>;

impl Fleet {
    /// `work` takes some files at a time, and has a result for each. It must depend on nothing but their indexes and text.
    pub fn survey<T: Serialize + DeserializeOwned + Send>(
        &self,
        name: &str,
        progress: &dyn Progress,
        work: impl Fn(&[IndexedFile]) -> Result<Vec<T>> + Sync,
    ) -> Result<Survey<'_, T>> {
        let (places, repos, mut problems) = self.all_places();
        // What may be fetched is not known from the files.
        let cache = self.cache.as_deref().filter(|_| packages::store().is_none());
        let contents_of = |project| TreeContents::of(cache?, project, Project::tree(project)?).ok();
        let contents: Vec<Option<TreeContents>> = self.projects.par_iter().map(contents_of).collect();
        let records = self.each_group(&places, progress, |group| {
            survey_group(name, group, contents[group[0].index].as_ref(), &work)
        })?;
        contents.into_iter().flatten().for_each(TreeContents::remember_stamps);
        cache.inspect(|cache| cache.save());

        let mut files = Vec::new();
        for (FleetFile { tree, file, .. }, record) in places.into_iter().zip(records) {
            let reasons = match record {
                Ok((result, unread)) => {
                    files.push(SurveyedFile { repo: tree.root(), path: &file.path, result });
                    unread
                }
                Err(reason) => vec![reason],
            };
            let unread: Vec<_> = reasons.into_iter().map(|reason| (file.path.clone(), reason)).collect();
            problems.extend(problems_of(tree, Ok(&unread)));
        }
        problems.sort();
        Ok(Survey { repos, files, problems })
    }

    /// Every file to search, the number of repositories that could be listed, and what could not.
    pub(in crate::discover) fn all_places(&self) -> (Vec<FleetFile<'_>>, usize, Vec<Problem>) {
        let (mut places, mut repos, mut problems) = (Vec::new(), 0, self.problems.clone());
        for (index, _, tree) in self.trees() {
            let listed = self.places(index);
            problems.extend(problems_of(tree, listed.as_ref().map(|(_, unread)| &unread[..])));
            repos += usize::from(listed.is_ok());
            places.extend(listed.into_iter().flat_map(|(places, _)| places));
        }
        (places, repos, problems)
    }
}

fn survey_group<'a, T: Serialize + DeserializeOwned>(
    name: &str,
    places: &[FleetFile<'a>],
    contents: Option<&'a TreeContents<'a>>,
    work: &impl Fn(&[IndexedFile]) -> Result<Vec<T>>,
) -> Result<Vec<SurveyRecord<T>>> {
    let (mut settled, mut open) = (Vec::new(), Vec::new());
    for &place in places {
        let slot = contents.and_then(|contents| {
            Some(Slot { contents, id: place.id(contents.id_of_listed(place.file)?), path: &place.file.path })
        });
        if let Some((_, record)) = slot.and_then(|slot| slot.find(name)) {
            settled.push(Some(record));
            continue;
        }
        match IndexedFile::open(place, slot) {
            Ok(file) => {
                open.push(file);
                settled.push(None);
            }
            Err(reason) => settled.push(Some(Err(reason))),
        }
    }
    let mut worked_out = work(&open)?.into_iter().zip(open).map(|(result, file)| {
        let record = Ok((result, file.index.unread));
        file.home.inspect(|(slot, basis)| slot.put(name, basis, &record));
        record
    });
    Ok(settled.into_iter().filter_map(|record| record.or_else(|| worked_out.next())).collect())
}

impl<'a> IndexedFile<'a> {
    /// Reads the index from the cache, or makes it and leaves it there for searches too.
    fn open(place: FleetFile<'a>, slot: Option<Slot<'a>>) -> Result<IndexedFile<'a>, String> {
        if let Some(slot) = slot
            && let Some((basis, mut index)) = slot.find_index()
            && let Some(codes) = slot.upon(&basis).find_codes()
        {
            index.restore_codes(codes);
            return Ok(IndexedFile { place, index, module: None, home: Some((slot, basis)) });
        }
        let module = place.parse(&place.read()?)?;
        let (basis, index) = Slot::make_index(slot, place.project, &module);
        let home = slot.zip(basis);
        Ok(IndexedFile { place, index, module: Some(module), home })
    }

    pub fn codes(&self) -> impl Iterator<Item = IndexedCode<'_>> {
        self.index.codes()
    }

    /// What the index leaves out: a candidate for each of [`IndexedFile::codes`]. It may parse the file.
    pub fn candidates(&self) -> Result<Vec<Candidate>> {
        let changed = || anyhow::anyhow!("{} changed while it was being read; try again", self.place.file.path);
        let module = match &self.module {
            Some(module) => module.clone(),
            None => self.place.read().and_then(|bytes| self.place.parse(&bytes)).map_err(|_| changed())?,
        };
        let candidates: Vec<_> = indexed_targets(&module).map(|target| Candidate::new(&module, target)).collect();
        let is_steady = self.module.is_some() || self.home.as_ref().is_none_or(|(slot, _)| slot.is_steady());
        if is_steady { Ok(candidates) } else { Err(changed()) }
    }

    /// The slices that the index has of a candidate, with their pieces.
    pub fn whole_slices(&self, candidate: &Candidate) -> Vec<Slice> {
        let reach = smallest_reach(candidate.module.is_generated());
        cut(self.place.project, candidate, reach, &mut Dependencies::default()).unwrap_or_default()
    }
}
