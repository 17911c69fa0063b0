//! Facts about the checkout that a person works in: its branches, remotes and settings.

use std::path::Path;

use git2::{Oid, Repository};

/// How far back in a branch's reflog to look for commits that were replaced.
const REFLOG_ENTRIES: usize = 50;

pub struct Checkout {
    repository: Repository,
}

impl Checkout {
    /// `None` if the folder is in no repository that can be read.
    pub fn around(folder: &Path) -> Option<Checkout> {
        Some(Checkout { repository: super::find(folder).ok()?? })
    }

    pub fn current_branch(&self) -> Option<String> {
        let head = self.repository.head().ok().filter(|head| head.is_branch())?;
        head.shorthand().ok().map(str::to_owned)
    }

    pub fn has_commits(&self) -> bool {
        self.repository.head().is_ok()
    }

    pub fn remotes(&self) -> Vec<String> {
        let Ok(names) = self.repository.remotes() else { return Vec::new() };
        names.iter_bytes().map(|name| String::from_utf8_lossy(name).into_owned()).collect()
    }

    /// Branches and tags, sorted. A remote's branch is there both with the remote's name and without.
    pub fn reference_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for reference in self.repository.references().into_iter().flatten().flatten() {
            let name = String::from_utf8_lossy(reference.shorthand_bytes()).into_owned();
            if let Some((_, branch)) = name.split_once('/')
                && reference.is_remote()
            {
                names.push(branch.to_owned());
            }
            names.push(name);
        }
        names.sort();
        names.dedup();
        names
    }

    /// A value of git's configuration, from any level.
    pub fn setting(&self, key: &str) -> Option<String> {
        self.repository.config().ok()?.get_string(key).ok()
    }

    /// When in doubt, it is.
    pub fn is_ignored(&self, path: &Path) -> bool {
        self.repository.is_path_ignored(path).unwrap_or(true)
    }

    /// Whether the branch once had a commit that `upstream` has and that it no longer has, as after an amend.
    pub fn has_replaced_commits_of(&self, branch: &str, upstream: &str) -> bool {
        let branch = format!("refs/heads/{branch}");
        let tip = |name: &str| self.repository.refname_to_id(name);
        let (Ok(ours), Ok(theirs)) = (tip(&branch), tip(&format!("refs/remotes/{upstream}"))) else { return false };
        let Ok(reflog) = self.repository.reflog(&branch) else { return false };
        let mut earlier_tips = reflog.iter().take(REFLOG_ENTRIES).map(|entry| entry.id_new());
        earlier_tips.any(|earlier| {
            let shared = self.repository.merge_base(earlier, theirs);
            shared.is_ok_and(|shared| !self.contains(ours, shared))
        })
    }

    fn contains(&self, tip: Oid, commit: Oid) -> bool {
        tip == commit || self.repository.graph_descendant_of(tip, commit).unwrap_or(false)
    }
}
