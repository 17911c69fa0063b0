//! Puts one commit on a branch of the forge.
//!
//! The checkout only gains objects: its files, index and refs stay as they are. Nothing is sent but that one commit,
//! whose parent the default branch has already, and no commit but our own is ever replaced.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::error::advise;
use crate::forge::{Forge, RepoName, Repository};
use crate::process::secrets::redact_known;
use crate::process::{Git, git};
use crate::text::one_line;

/// Ends our commit messages. It hashes the whole commit, so an amended or rebased one no longer counts as ours.
const SEAL: &str = "Fixrelay-Seal: v1-";

/// A change that should be the only commit of a branch.
pub struct Proposal<'a> {
    pub checkout: &'a Path,
    /// The commit that the change was made on.
    pub base: &'a str,
    pub change: Change<'a>,
    /// Files that the change leaves alone, but that its evidence depends on.
    pub relies_on: &'a [String],
    pub branch: &'a str,
    /// Pass other people's text through `markdown::defused` first.
    pub message: &'a str,
}

pub enum Change<'a> {
    /// These files as they are now in the checkout.
    Files(&'a [PathBuf]),
    /// A commit or tree that is the base with the change made.
    Snapshot(&'a str),
}

/// What the forge's branch holds, and so what a push does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    /// There is no such branch; a push makes it.
    Nothing,
    /// An earlier commit of ours, which a push replaces.
    Outdated,
    /// This very change.
    Current,
    /// Commits that we did not make. A push is refused.
    Theirs,
}

/// A commit that is ready to be pushed.
pub struct Staged<'a> {
    remote: Remote<'a>,
    branch: &'a str,
    old_tip: Option<String>,
    pub found: Found,
    pub commit: String,
    /// The base, or the last commit that it shares with the default branch.
    pub parent: String,
    /// The base is not on the default branch, so checks that ran there saw other files than the branch has.
    pub is_moved: bool,
    /// The default branch has every changed file in its changed form already.
    pub is_redundant: bool,
}

impl<'a> Proposal<'a> {
    /// Makes the commit and looks at the branch. Writes nothing to the forge.
    pub fn stage(&self, forge: &'a Forge, repository: &Repository) -> Result<Staged<'a>> {
        let (checkout, default) = (self.checkout, &repository.default_branch);
        ensure!(self.branch != default, "{default} is the default branch, which is never pushed to");
        git(checkout, ["check-ref-format", &head(self.branch)])
            .with_context(|| format!("`{}` cannot name a branch", one_line(self.branch)))?;
        let remote = Remote::new(forge, checkout, &repository.full_name);
        let [default_tip, old_tip] = remote.fetch([&head(default), &head(self.branch)])?;
        let default_tip = default_tip.ok_or_else(|| {
            advise(format!("{} has no branch {default}", repository.full_name), "push the default branch first")
        })?;

        let base = git(checkout, ["rev-parse", "--verify", "--end-of-options", &format!("{}^{{commit}}", self.base)])?;
        let changed_tree = self.tree(&base)?;
        let changes = differences(checkout, &base, &changed_tree)?;
        ensure!(!changes.is_empty(), "there is no change to propose");
        let parent = self.shared_parent(&base, &default_tip, default, &changes)?;
        let entries: String = changes.iter().map(|(path, entry)| format!("{entry}\t{path}\0")).collect();
        let tree = edit_tree(checkout, &parent, &["update-index", "-z", "--index-info"], entries)?;
        let commit = commit(checkout, &tree, &parent, redact_known(self.message).trim())?;

        let found = match &old_tip {
            None => Found::Nothing,
            Some(tip) => match seal_of(checkout, tip)? {
                None => Found::Theirs,
                seal if seal == seal_of(checkout, &commit)? => Found::Current,
                Some(_) => Found::Outdated,
            },
        };
        let unlike_default = differences(checkout, &default_tip, &tree)?;
        Ok(Staged {
            remote,
            branch: self.branch,
            commit: old_tip.clone().filter(|_| found == Found::Current).unwrap_or(commit),
            old_tip,
            found,
            is_moved: parent != base,
            parent,
            is_redundant: !changes.iter().any(|change| unlike_default.contains(change)),
        })
    }

    fn tree(&self, base: &str) -> Result<String> {
        match self.change {
            Change::Files(paths) => {
                let paths = paths.iter().map(|path| format!("{}\0", path.display())).collect();
                edit_tree(self.checkout, base, &["update-index", "--add", "--remove", "-z", "--stdin"], paths)
            }
            Change::Snapshot(snapshot) => Ok(snapshot.into()),
        }
    }

    /// A push sends a commit's whole history, so the parent must be one that the forge has published.
    fn shared_parent(&self, base: &str, tip: &str, default: &str, changes: &[(String, String)]) -> Result<String> {
        let unpublished = |why: String| {
            advise(
                format!("the fix was made on {base:.12}, which is not on the forge's {default}, and {why}"),
                format!("get that work into {default} first, or make the fix again on a checkout of {default}"),
            )
        };
        let parent = git(self.checkout, ["merge-base", base, tip])
            .map_err(|_| unpublished("shares no history with it that this clone has".into()))?;
        let is_needed = |path: &String| self.relies_on.contains(path) || changes.iter().any(|change| change.0 == *path);
        match differences(self.checkout, &parent, base)?.into_iter().find(|(path, _)| is_needed(path)) {
            Some((path, _)) => Err(unpublished(format!("has changes of its own to {}", one_line(&path)))),
            None => Ok(parent),
        }
    }
}

impl Staged<'_> {
    /// Fails, and changes nothing, if the branch is not ours or has moved since it was looked at.
    pub fn push(&self) -> Result<()> {
        match self.found {
            Found::Current => Ok(()),
            Found::Theirs => Err(advise(
                format!("the branch {} has commits that fixrelay did not make", self.branch),
                "they are never overwritten; delete the branch if they are not wanted",
            )),
            Found::Nothing | Found::Outdated => {
                self.remote.push(&self.commit, self.branch, self.old_tip.as_deref().unwrap_or_default())
            }
        }
    }
}

/// Reached by its address rather than by name, so that git moves no remote-tracking branch.
pub struct Remote<'a> {
    forge: &'a Forge,
    checkout: &'a Path,
    url: String,
}

impl<'a> Remote<'a> {
    pub fn new(forge: &'a Forge, checkout: &'a Path, repo: &RepoName) -> Remote<'a> {
        Remote { forge, checkout, url: forge.server().clone_url(repo) }
    }

    /// The commit of each ref that exists, with its objects. Names are full ones, such as `refs/heads/main`.
    pub fn fetch<const N: usize>(&self, refs: [&str; N]) -> Result<[Option<String>; N]> {
        let refs = refs.map(String::from);
        let listing = self.run(&["ls-remote"], &refs)?;
        let tip_of = |name: &String| {
            listing.lines().find_map(|line| Some(line.strip_suffix(name)?.strip_suffix('\t')?.to_owned()))
        };
        let tips = refs.each_ref().map(tip_of);
        // Reading a missing commit would make a partial clone fetch it without the token.
        let repository = crate::repo::open(self.checkout)?;
        let is_missing = |tip: &String| crate::repo::commit(&repository, tip).is_err();
        let missing = refs.iter().zip(&tips).filter(|(_, tip)| tip.as_ref().is_some_and(is_missing));
        let missing: Vec<String> = missing.map(|(name, _)| name.clone()).collect();
        if !missing.is_empty() {
            let alone = ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
            self.run(&[&["fetch", "--quiet"], &alone[..]].concat(), &missing)?;
        }
        Ok(tips)
    }

    /// An empty `old_tip` means that the branch must not exist.
    fn push(&self, commit: &str, branch: &str, old_tip: &str) -> Result<()> {
        let lease = format!("--force-with-lease={}:{old_tip}", head(branch));
        let command = ["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", &lease];
        self.run(&command, &[format!("{commit}:{}", head(branch))]).map(drop).map_err(|error| {
            let hint = match format!("{error:#}").contains("stale info") {
                true => "someone pushed to the branch just now, and nothing was overwritten; run this again",
                false => {
                    "pushing takes `contents: write` (on Gitea, write:repository), and a branch that no rule protects"
                }
            };
            advise(format!("cannot push the branch {branch}: {error:#}"), hint)
        })
    }

    /// Runs `git COMMAND… ADDRESS REFS…` with the token.
    pub fn run(&self, command: &[&str], refs: &[String]) -> Result<String> {
        let arguments = command.iter().copied().chain([&*self.url]).chain(refs.iter().map(String::as_str));
        self.forge.git(self.checkout, arguments).output()
    }
}

fn head(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

/// Each path that differs, with its mode and object in `to` (zeros if it is gone).
fn differences(checkout: &Path, from: &str, to: &str) -> Result<Vec<(String, String)>> {
    let raw = git(checkout, ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to])?;
    let fields: Vec<&str> = raw.split('\0').collect();
    let difference = |pair: &[&str]| {
        let words: Vec<&str> = pair[0].split(' ').collect();
        (pair[1].to_owned(), format!("{} {}", words[1], words[3]))
    };
    Ok(fields.chunks_exact(2).map(difference).collect())
}

/// The tree of a commit after a git command has edited it, in an index of its own.
fn edit_tree(checkout: &Path, commit: &str, command: &[&str], input: String) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let index = folder.path().join("index");
    let indexed = |arguments: &[&str]| Git::new(checkout, arguments).with(|job| job.env("GIT_INDEX_FILE", &index));
    indexed(&["read-tree", commit]).output()?;
    indexed(command).with(|job| job.stdin(input)).output()?;
    Ok(indexed(&["write-tree"]).output()?.trim().to_owned())
}

/// Made in the user's name if git has one, which in a workflow it has not.
fn commit(checkout: &Path, tree: &str, parent: &str, message: &str) -> Result<String> {
    let has_name = |role| git(checkout, ["-c", "user.useConfigOnly=true", "var", role]).is_ok();
    let identity: &[&str] = match has_name("GIT_AUTHOR_IDENT") && has_name("GIT_COMMITTER_IDENT") {
        true => &[],
        false => &["-c", "user.name=fixrelay", "-c", "user.email=fixrelay@noreply.invalid"],
    };
    let sealed = format!("{message}\n\n{SEAL}{}\n", seal(tree, parent, message));
    let command = Git::new(checkout, [identity, &["commit-tree", tree, "-p", parent]].concat());
    Ok(command.with(|job| job.stdin(sealed)).output()?.trim().to_owned())
}

fn seal(tree: &str, parents: &str, message: &str) -> String {
    blake3::hash(format!("{tree}\n{parents}\n{message}").as_bytes()).to_hex()[..24].to_owned()
}

/// The seal of a commit that is exactly as we made it.
fn seal_of(checkout: &Path, commit: &str) -> Result<Option<String>> {
    let object = git(checkout, ["cat-file", "commit", commit])?;
    let (headers, sealed) = object.split_once("\n\n").unwrap_or_default();
    let header = |name| headers.lines().filter_map(|line| line.strip_prefix(name)).collect::<Vec<_>>().join(" ");
    let (message, claimed) = sealed.rsplit_once(&format!("\n\n{SEAL}")).unwrap_or_default();
    Ok(Some(seal(&header("tree "), &header("parent "), message)).filter(|seal| seal == claimed))
}
