//! The two commits of a fix.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Side;
use crate::error::advise;
use crate::lineage;
use crate::repo::{Repository, Tree};
use crate::syntax::{Candidate, Fetching, Project, Selector, is_source_path};
use crate::witness::synthesis::{Aim, Clue};

pub struct FixCommits {
    pub root: PathBuf,
    pub before: Project,
    pub after: Project,
    /// The first line of the later commit's message.
    pub subject: String,
    /// What the subject says that it mends. That of a range's last commit says nothing of the others.
    pub aim: Option<Aim>,
    pub clues: Vec<Clue>,
    /// What people call it, where its commits were made up from two published versions.
    pub label: Option<String>,
    /// The changed files that count only if they are named, such as the further builds of a package.
    pub set_aside: BTreeSet<String>,
}

impl FixCommits {
    /// `after` is a commit or a range, and HEAD by default. `before` is its first parent by default.
    pub fn open(source: &Path, before: Option<&str>, after: Option<&str>, file_limit: u64) -> Result<FixCommits> {
        let repository = Repository::open(source)?;
        let [earlier, later] = ends(&repository, before, after.unwrap_or("HEAD"))?;
        if repository.is_partial() {
            // Done now, since a file that failed to arrive later would look like one without a change.
            let mut differences = repository.differences(&earlier, &later)?;
            differences.retain(|difference| is_source_path(&difference.path));
            repository.fetch_versions(&differences)?;
        }
        let project = |commit: &str| -> Result<Project> {
            let mut tree = repository.tree_at(commit)?;
            tree.file_limit = file_limit;
            Ok(Project::new(tree).fetching(Fetching::Any))
        };
        let parts = repository.parts_of(&later)?;
        let is_one_commit = parts.parents.first() == Some(&earlier);
        let aim = Aim::of_commit(&parts.subject, &parts.message).filter(|_| is_one_commit);
        let clues = if is_one_commit && aim.is_none() { Clue::all_in(&parts.subject) } else { Vec::new() };
        let (before, after) = (project(&earlier)?, project(&later)?);
        let (label, set_aside) = Default::default();
        let (root, subject) = (repository.top().into(), parts.subject);
        Ok(FixCommits { root, before, after, subject, aim, clues, label, set_aside })
    }

    /// Its range, for people.
    pub fn name(&self) -> String {
        let [before, after] =
            [&self.before, &self.after].map(|side| side.tree().and_then(Tree::commit).unwrap_or_default());
        self.label.clone().unwrap_or_else(|| format!("{before:.7}..{after:.7}"))
    }

    pub fn sides<'a>(&'a self, before: &'a Candidate, after: &'a Candidate) -> [Side<'a>; 2] {
        [Side { project: &self.before, candidate: before }, Side { project: &self.after, candidate: after }]
    }

    /// The path from the root of a file that is named from `folder`, or from the root already.
    pub fn path_of(&self, folder: &Path, file: &str) -> String {
        let within = |folder: &Path| {
            let tree = self.after.tree()?;
            tree.relative(&tree.canonical(&folder.canonicalize().ok()?.join(file)).ok()?)
        };
        within(folder).or_else(|| within(&self.root)).unwrap_or_else(|| file.into())
    }

    /// A function of the later commit, and before it what it was, even in another file or under another name.
    pub fn locate(&self, file: &str, selector: &Selector) -> Result<[Candidate; 2]> {
        let after = self.after.locate(file, selector)?;
        let by_name = matches!(selector, Selector::Name(_)).then(|| self.before.locate(file, selector).ok()).flatten();
        let before =
            by_name.map_or_else(|| lineage::earlier(&self.before, &self.after, &after), |found| Ok(Some(found)))?;
        let is_new = || {
            let cause = format!("`{}` is new in {}, so it has no behaviour before the fix", after.name(), self.name());
            advise(cause, "name a function that both commits have, such as its caller")
        };
        Ok([before.ok_or_else(is_new)?, after])
    }
}

/// The ids of the commits before and after.
fn ends(repository: &Repository, before: Option<&str>, after: &str) -> Result<[String; 2]> {
    let commit = |revision: &str| repository.commit(if revision.is_empty() { "HEAD" } else { revision });
    if let Some(before) = before {
        if after.contains("..") {
            return Err(advise("`before` is given, and `after` is a range", "give one or the other"));
        }
        return Ok([commit(before)?, commit(after)?]);
    }
    if let Some((start, end)) = after.split_once("...") {
        let end = commit(end)?;
        let base = repository.merge_base(&commit(start)?, &end);
        return Ok([
            base.ok_or_else(|| advise(format!("the ends of {after} have no common ancestor"), "write A..B"))?,
            end,
        ]);
    }
    if let Some((start, end)) = after.split_once("..") {
        return Ok([commit(start)?, commit(end)?]);
    }
    let later = commit(after)?;
    if repository.parts_of(&later)?.parents.is_empty() {
        let cause = format!("`{after}` is the first commit, so nothing came before it");
        return Err(advise(cause, "name the commit that has the fix"));
    }
    Ok([commit(&format!("{later}^"))?, later])
}
