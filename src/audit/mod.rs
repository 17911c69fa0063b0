//! Checks many repositories against many witnesses, at a cost that follows what changed.

pub mod baseline;
pub mod catalogue;
pub mod config;
mod doubt;
mod names;
mod results;
mod shard;
pub mod targets;
pub mod witnesses;

use std::sync::Arc;

use anyhow::{Result, anyhow};
use rayon::prelude::*;

pub use results::{Audit, AuditFinding, Audited, FailOn, FindingStatus, NotSearched, Rule, folder_in_checkout};
pub use shard::{Shard, merge};

use crate::discover::cache::Cache;
use crate::discover::fleet::Searched;
use crate::discover::{Fleet, Options, Progress, Query, Search};
use crate::engine::Engine;
use crate::repo::Tree;
use crate::repo::mirror::{Mirror, Mirrors};
use crate::syntax::Project;
use baseline::{Baseline, Unmatched};
use targets::{AuditTarget, TargetPlace};
use witnesses::Named;

/// How many repositories are open at once, which bounds memory and open files on any fleet.
const BATCH: usize = 32;

/// Fetches wait for the network, so there can be more of them than cores.
const FETCHES: usize = 8;

pub struct Auditor<'a> {
    pub engine: &'a Engine,
    pub cache: Option<Arc<Cache>>,
    pub witnesses: &'a [Named],
    pub baseline: &'a Baseline,
    pub fail_on: FailOn,
    pub file_limit: u64,
    /// The variables that let git use the forge's token. The user's own credentials apply where that fails.
    pub credentials: Vec<(String, String)>,
    pub progress: &'a dyn Progress,
}

/// A target, with its mirror if it is remote and has commits.
type Fetched<'a> = (&'a AuditTarget, Result<Option<Mirror>>);

impl Auditor<'_> {
    pub fn run(&self, targets: &[AuditTarget], shard: Shard) -> Result<Audit> {
        let rule = |named: &Named| Rule::of(named.name.clone(), &named.witness);
        let mut audit = Audit {
            version: results::FORMAT_VERSION,
            summary: Default::default(),
            findings: Vec::new(),
            unmatched: Vec::new(),
            targets: Vec::new(),
            witnesses: self.witnesses.iter().map(rule).collect(),
            shards: vec![shard],
            missing_shards: Vec::new(),
            scope: self.scope(targets, shard)?,
            cache: Default::default(),
        };
        let queries: Vec<Query> = self.witnesses.iter().map(|named| Query::new(&named.witness)).collect();
        let search = Search::new(self.engine, &queries, Options::default());
        let own = targets.iter().filter(|target| shard.holds(&target.name));
        let (remote, local): (Vec<_>, Vec<_>) =
            own.partition(|target| matches!(target.origin, TargetPlace::Remote { .. }));
        self.search(&search, local.into_iter().map(|target| (target, Ok(None))).collect(), &mut audit)?;
        if !remote.is_empty() {
            self.search_remote(&search, remote, &mut audit)?;
        }
        audit.conclude();
        Ok(audit)
    }

    fn scope(&self, targets: &[AuditTarget], shard: Shard) -> Result<String> {
        let witnesses: Vec<_> = self.witnesses.iter().map(|named| (&named.name, named.witness.hash())).collect();
        let names: Vec<&str> = targets.iter().map(|target| &*target.name).collect();
        let parts = (witnesses, names, shard.count(), self.fail_on, self.engine.limits);
        Ok(blake3::hash(&serde_json::to_vec(&parts)?).to_hex()[..32].into())
    }

    fn search_remote(&self, search: &Search, mut targets: Vec<&AuditTarget>, audit: &mut Audit) -> Result<()> {
        let scratch = crate::process::TemporaryFolder::new()?;
        let cached = self.cache.as_ref().and_then(|cache| Mirrors::open(cache.folder()).ok());
        let mirrors = cached.map_or_else(|| Mirrors::open(scratch.path()), Ok)?;
        let threads = rayon::ThreadPoolBuilder::new().num_threads(FETCHES.min(targets.len())).build()?;
        for anew in [false, true] {
            let fetch = |target: &AuditTarget| {
                let TargetPlace::Remote { remote, .. } = &target.origin else { return Ok(None) };
                mirrors.fetch(remote, &self.credentials, anew).or_else(|error| match self.credentials.is_empty() {
                    true => Err(error),
                    false => mirrors.fetch(remote, &[], anew).map_err(|_| error),
                })
            };
            let fetched =
                threads.install(|| targets.par_iter().with_max_len(1).map(|&target| (target, fetch(target))).collect());
            // A mirror that cannot be read is damaged, and is fetched again once.
            targets = self.search(search, fetched, audit)?;
            if !anew {
                audit.targets.retain(|audited| targets.iter().all(|target| target.name != audited.name));
            }
        }
        self.cache.as_ref().inspect(|cache| mirrors.trim(cache.room()));
        Ok(())
    }

    /// Returns the targets whose mirrors could not be read.
    fn search<'t>(
        &self,
        search: &Search,
        fetched: Vec<Fetched<'t>>,
        audit: &mut Audit,
    ) -> Result<Vec<&'t AuditTarget>> {
        let mut damaged = Vec::new();
        for batch in fetched.chunks(BATCH) {
            let mut fleet = Fleet::default();
            fleet.cache = self.cache.clone();
            let mut opened = Vec::new();
            let trees: Vec<_> = batch.par_iter().map(open).collect();
            for ((target, mirror), tree) in batch.iter().zip(trees) {
                let is_mirrored = matches!(mirror, Ok(Some(_)));
                match tree {
                    Ok(Some(mut tree)) => {
                        tree.file_limit = self.file_limit;
                        fleet.add(tree, target.filter.clone());
                        opened.push((*target, is_mirrored));
                    }
                    Ok(None) => audit.targets.push(Audited::of(target)),
                    Err(error) => {
                        audit.targets.push(Audited::unreadable(target, &error));
                        damaged.extend(is_mirrored.then_some(*target));
                    }
                }
            }
            let results = match self.witnesses.iter().all(|named| catalogue::entry_of(&named.name).is_some()) {
                true => fleet.search_own_code(search, self.progress)?,
                false => fleet.search(search, None, self.progress)?,
            };
            for (((target, is_mirrored), project), searched) in opened.into_iter().zip(&fleet.projects).zip(results) {
                let mirror_damage = searched.as_ref().ok().and_then(damage).filter(|_| is_mirrored);
                match mirror_damage.map_or(searched, |damage| Err(anyhow!(damage))) {
                    Ok(searched) => self.record(search, target, project, searched, audit)?,
                    Err(error) => {
                        audit.targets.push(Audited::unreadable(target, &error));
                        damaged.extend(is_mirrored.then_some(target));
                    }
                }
            }
        }
        Ok(damaged)
    }

    fn record(
        &self,
        search: &Search,
        target: &AuditTarget,
        project: &Project,
        searched: Searched,
        audit: &mut Audit,
    ) -> Result<()> {
        let mut audited = Audited { files: searched.files, error: damage(&searched), ..Audited::of(target) };
        audited.files_left_out = searched.passed_over.len();
        if let Some(tree) = project.tree() {
            audited.commit = tree.commit().map(String::from);
            audited.folder = if tree.tree_id().is_none() { folder_in_checkout(tree.root()) } else { String::new() };
        }
        for ((named, query), found) in self.witnesses.iter().zip(search.queries).zip(&searched.found) {
            audited.counts.add(&found.counts);
            let finding = |probe| {
                let mut finding = AuditFinding::of(probe, &named.name, &target.name, self.fail_on)?;
                finding.severity = named.witness.severity;
                let is_spared = |tree| !catalogue::asks_for_fix(named, probe, tree);
                if finding.status == FindingStatus::New && project.tree().is_some_and(is_spared) {
                    finding.status = FindingStatus::Noted;
                }
                Some(finding)
            };
            let mut findings: Vec<AuditFinding> = found.probes.iter().filter_map(finding).collect();
            let entries = self.baseline.entries(&target.name, &named.name);
            let evidence = doubt::SearchedTarget {
                engine: self.engine,
                query,
                project,
                probes: &found.probes,
                unread: &searched.unread,
                entries: &entries,
            };
            for entry in baseline::apply(&mut findings, entries.clone()) {
                let doubt = match target.filter.admits(&entry.file) {
                    true if searched.passed_over.contains(&entry.file) => Some("the catalogue skips its file".into()),
                    true => crate::syntax::with_parser_stack(|| evidence.doubt(entry))?,
                    false => Some("its file is excluded".into()),
                };
                audit.unmatched.push(Unmatched { entry: entry.clone(), doubt });
            }
            audit.findings.append(&mut findings);
        }
        audited.not_searched = searched.unread.into_iter().map(|(file, reason)| NotSearched { file, reason }).collect();
        audit.cache += searched.reuse;
        audit.targets.push(audited);
        Ok(())
    }
}

/// `None` for an organisation's repository that has no commits.
fn open((target, mirror): &Fetched) -> Result<Option<Tree>> {
    match (&target.origin, mirror) {
        (_, Err(error)) => Err(anyhow!(results::explained(error))),
        (_, Ok(Some(mirror))) => Tree::at(&mirror.folder, &mirror.commit).map(Some),
        (TargetPlace::Local { path, reference: Some(reference) }, _) => Tree::at(path, reference).map(Some),
        (TargetPlace::Local { path, reference: None }, _) => Tree::open(path).map(Some),
        (TargetPlace::Remote { may_be_empty: true, .. }, _) => Ok(None),
        (TargetPlace::Remote { .. }, _) => Err(anyhow!("it has no commits")),
        (TargetPlace::Unlisted { reason, .. }, _) => Err(anyhow!("{reason}")),
    }
}

/// A file that does not parse is only listed. One that cannot be read says that the target is damaged.
fn damage(searched: &Searched) -> Option<String> {
    let is_unreadable = |path: &String| path.is_empty() || searched.unreadable.contains(path);
    let (path, reason) = searched.unread.iter().find(|(path, _)| is_unreadable(path))?;
    Some(format!("cannot read {}: {reason}", if path.is_empty() { "its folder" } else { path }))
}

impl Audited {
    fn of(target: &AuditTarget) -> Audited {
        Audited { name: target.name.clone(), repo: target.origin.location(), ..Audited::default() }
    }

    fn unreadable(target: &AuditTarget, error: &anyhow::Error) -> Audited {
        Audited { error: Some(results::explained(error)), ..Audited::of(target) }
    }
}
