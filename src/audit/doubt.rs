//! A baseline entry is dropped only on evidence that its bug is gone, never because the function could not be run.

use std::path::Path;

use anyhow::Result;

use super::baseline::BaselineEntry;
use crate::discover::{Chosen, Options, Probe, Query, Search};
use crate::engine::Engine;
use crate::syntax::Project;
use crate::witness::Verdict;

/// What a search of one target for one witness came to.
pub struct SearchedTarget<'a> {
    pub engine: &'a Engine,
    pub query: &'a Query<'a>,
    pub project: &'a Project,
    pub probes: &'a [Probe],
    pub unread: &'a [(String, String)],
    pub entries: &'a [&'a BaselineEntry],
}

impl SearchedTarget<'_> {
    /// Why an entry that no finding matches may still be a bug.
    pub fn doubt(&self, entry: &BaselineEntry) -> Result<Option<String>> {
        if let Some((_, reason)) = self.unread.iter().find(|(path, _)| Path::new(&entry.file).starts_with(path)) {
            return Ok(Some(format!("its file was not searched: {reason}")));
        }
        let in_file = || self.probes.iter().filter(|probe| probe.file == entry.file);
        let namesakes = || in_file().filter(|probe| probe.function == entry.function);
        let accepted =
            self.entries.iter().filter(|other| (&other.file, &other.function) == (&entry.file, &entry.function));
        if inconclusive(namesakes()).is_none() && namesakes().count() >= accepted.count() {
            return Ok(None);
        }
        // It may have been renamed too.
        if let Some(doubt) = inconclusive(namesakes().chain(in_file())) {
            return Ok(Some(doubt));
        }
        let exists = self.project.tree().is_some_and(|tree| tree.entry(&tree.root().join(&entry.file)).is_some());
        // Nothing says which of a file's anonymous functions it was.
        if !exists || entry.function.starts_with('(') {
            return Ok(None);
        }
        self.run_by_name(entry)
    }

    /// A search passes in silence over what it cannot run, unless that resembles the source.
    fn run_by_name(&self, entry: &BaselineEntry) -> Result<Option<String>> {
        let module = match self.project.module(&entry.file) {
            Ok(module) => module,
            Err(error) => return Ok(Some(format!("{error:#}"))),
        };
        let named = module.functions_and_classes().filter(|target| module.name(target) == entry.function);
        let starts = named.map(|target| module.range(&target).start).collect();
        let options = Options { exhaustive: true, all: true, ..Options::default() };
        let search = Search::new(self.engine, std::slice::from_ref(self.query), options);
        let findings = search.examine_where(self.project, &module, Chosen::at(starts), None)?.findings.remove(0);
        let not_run = (findings.counts.skipped > 0).then(|| "it could not be run".into());
        Ok(inconclusive(findings.probes.iter()).or(not_run))
    }
}

fn inconclusive<'a>(mut probes: impl Iterator<Item = &'a Probe>) -> Option<String> {
    let probe = probes.find(|probe| probe.judgement.verdict == Verdict::Inconclusive)?;
    Some(format!("`{}` is inconclusive: {}", probe.function, probe.judgement.reason.as_deref().unwrap_or_default()))
}
