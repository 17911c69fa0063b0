//! Fetches and pushes. A remote is reached by its address, so that git moves no remote-tracking branch.

use anyhow::{Context, Result};
use git2::OdbLookupFlags;

use super::committed::Committed;
use super::repository::SUBMODULE;
use super::{FileDifference, ObjectId, Repository};
use crate::error::advise;
use crate::text::one_line;

/// A fetch that brings objects, and changes nothing else.
const FETCH: [&str; 6] =
    ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];

impl Repository {
    /// The address of the remote `origin`, as it is written and as `insteadOf` turns it.
    pub fn origin(&self) -> Result<[String; 2]> {
        let expanded = self.git(&["remote", "get-url", "origin"]).line()?;
        Ok([self.git(&["config", "remote.origin.url"]).line()?, expanded])
    }

    /// The commit of each ref that exists, with its objects. Names are full ones, such as `refs/heads/main`.
    pub fn fetch<const N: usize>(&self, url: &str, refs: [&str; N]) -> Result<[Option<String>; N]> {
        let listed = self.git(&[&["ls-remote", url], &refs[..]].concat()).output()?;
        let tips = refs
            .map(|name| listed.lines().find_map(|line| Some(line.strip_suffix(name)?.strip_suffix('\t')?.to_owned())));
        let mut missing = Vec::new();
        for (name, tip) in refs.into_iter().zip(&tips) {
            if tip.as_ref().is_some_and(|tip| self.commit(tip).is_err()) {
                missing.push(name);
            }
        }
        if !missing.is_empty() {
            self.git(&[&FETCH[..], &[url], &missing].concat()).output()?;
        }
        Ok(tips)
    }

    /// Gives a shallow clone the whole history of these refs.
    pub fn unshallow(&self, url: &str, refs: &[&str]) -> Result<()> {
        self.git(&[&FETCH[..], &["--unshallow", url], refs].concat()).output().map(drop)
    }

    pub fn check_branch_name(&self, branch: &str) -> Result<()> {
        let checked = self.git(&["check-ref-format", &format!("refs/heads/{branch}")]).output();
        checked.map(drop).with_context(|| format!("`{}` cannot name a branch", one_line(branch)))
    }

    /// Fails unless the branch is still at `old_tip`, or with `None` still does not exist.
    pub fn push(&self, url: &str, commit: &str, branch: &str, old_tip: Option<&str>) -> Result<()> {
        let lease = format!("--force-with-lease=refs/heads/{branch}:{}", old_tip.unwrap_or_default());
        let refspec = format!("{commit}:refs/heads/{branch}");
        let push = ["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", &lease, url, &refspec];
        self.git(&push).output().map(drop).map_err(|error| {
            let hint = if error.to_string().contains("stale info") {
                "someone pushed to the branch just now, and nothing was overwritten; run this again"
            } else {
                "pushing takes `contents: write` (on Gitea, write:repository), and a branch that no rule protects"
            };
            advise(format!("cannot push the branch {branch}: {error:#}"), hint)
        })
    }

    /// The remotes that have promised the objects that this clone lacks. There are none unless it is partial.
    fn promisors(&self) -> Vec<String> {
        let library = self.library();
        let (Ok(config), Ok(remotes)) = (library.config(), library.remotes()) else { return Vec::new() };
        let mut names: Vec<String> = remotes.iter_bytes().map(|name| String::from_utf8_lossy(name).into()).collect();
        let first = config.get_string("extensions.partialClone").ok();
        names.retain(|name| {
            first.as_ref() == Some(name) || config.get_bool(&format!("remote.{name}.promisor")).unwrap_or(false)
        });
        names
    }

    pub fn is_partial(&self) -> bool {
        !self.promisors().is_empty()
    }

    /// In a partial clone, fetches all of a commit's files.
    pub fn fetch_files_of(&self, commit: &str) -> Result<()> {
        if !self.is_partial() {
            return Ok(());
        }
        Committed::new(self.reopen()?, commit, true)?.fetch_files(|_| true)
    }

    /// In a partial clone, fetches both versions of these files.
    pub fn fetch_versions(&self, differences: &[FileDifference]) -> Result<()> {
        let format = self.library().object_format();
        let sides = differences.iter().flat_map(|difference| &difference.sides);
        let files = sides.filter(|(mode, _)| ![0, SUBMODULE].contains(mode));
        self.fetch_missing(files.map(|(_, id)| ObjectId::from_str_ext(id, format)).collect::<Result<_, _>>()?)
    }

    /// In a partial clone, fetches those of the objects that it lacks, in one request. libgit2 never does.
    pub(super) fn fetch_missing(&self, mut ids: Vec<ObjectId>) -> Result<()> {
        let promisors = self.promisors();
        if promisors.is_empty() {
            return Ok(());
        }
        {
            let library = self.library();
            let objects = library.odb()?;
            objects.refresh()?;
            ids.retain(|&id| !objects.exists_ext(id, OdbLookupFlags::NO_REFRESH));
        }
        if ids.is_empty() {
            return Ok(());
        }
        let mut why = "GIT_NO_LAZY_FETCH forbids fetching them".to_owned();
        if !std::env::var("GIT_NO_LAZY_FETCH").is_ok_and(|value| git2::Config::parse_bool(value).unwrap_or(true)) {
            let wanted: String = ids.iter().map(|id| format!("{id}\n")).collect();
            for remote in &promisors {
                // The command with which git itself fetches what a partial clone lacks.
                let fetch = [
                    &["-c", "fetch.negotiationAlgorithm=noop"],
                    &FETCH[..],
                    &["--filter=blob:none", "--stdin", "--", remote],
                ];
                match self.git(&fetch.concat()).with(|job| job.stdin(&*wanted)).output() {
                    Ok(_) => return Ok(()),
                    Err(error) => why = error.to_string(),
                }
            }
        }
        let cause = format!("{} is a partial clone that lacks files which are needed: {why}", self.top().display());
        Err(advise(cause, "make sure that `git fetch` works in that clone, or use a full clone"))
    }
}
