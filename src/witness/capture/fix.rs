//! The two commits of a fix.

use std::path::{Path, PathBuf};

use anyhow::Result;
use git2::Repository;

use super::Side;
use crate::error::advise;
use crate::lineage;
use crate::repo::{self, Tree};
use crate::syntax::{Candidate, Project, Selector};

pub struct Fix {
    pub root: PathBuf,
    pub before: Project,
    pub after: Project,
    /// The first line of the later commit's message.
    pub subject: String,
}

impl Fix {
    /// `after` is a commit or a range, and HEAD by default. `before` is its first parent by default.
    pub fn open(source: &Path, before: Option<&str>, after: Option<&str>, file_limit: u64) -> Result<Fix> {
        let repository = repo::open(source)?;
        let [earlier, later] = ends(&repository, before, after.unwrap_or("HEAD"))?;
        let project = |commit: &git2::Commit| -> Result<Project> {
            let mut tree = Tree::at(source, &commit.id().to_string())?;
            tree.file_limit = file_limit;
            Ok(Project::new(tree))
        };
        let subject = String::from_utf8_lossy(later.summary_bytes().unwrap_or_default()).into_owned();
        Ok(Fix { root: repo::top(&repository)?, before: project(&earlier)?, after: project(&later)?, subject })
    }

    /// Its range, for people.
    pub fn name(&self) -> String {
        let [before, after] =
            [&self.before, &self.after].map(|side| side.tree().and_then(Tree::commit).unwrap_or_default());
        format!("{before:.7}..{after:.7}")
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

fn ends<'a>(repository: &'a Repository, before: Option<&str>, after: &str) -> Result<[git2::Commit<'a>; 2]> {
    let commit = |revision: &str| repo::commit(repository, if revision.is_empty() { "HEAD" } else { revision });
    match (before, after.split_once("..")) {
        (Some(_), Some(_)) => Err(advise("`before` is given, and `after` is a range", "give one or the other")),
        (Some(before), None) => Ok([commit(before)?, commit(after)?]),
        (None, Some((start, end))) => {
            let Some(end) = end.strip_prefix('.') else { return Ok([commit(start)?, commit(end)?]) };
            let base = repository.merge_base(commit(start)?.id(), commit(end)?.id());
            let base =
                base.map_err(|_| advise(format!("the ends of {after} have no common ancestor"), "write A..B"))?;
            Ok([repository.find_commit(base)?, commit(end)?])
        }
        (None, None) => match commit(after)? {
            first if first.parent_count() == 0 && !repository.is_shallow() => Err(advise(
                format!("`{after}` is the first commit, so nothing came before it"),
                "name the commit that has the fix",
            )),
            later => Ok([commit(&format!("{}^", later.id()))?, later]),
        },
    }
}
