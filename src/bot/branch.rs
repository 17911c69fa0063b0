//! Puts one commit on a branch of the forge.
//!
//! The checkout only gains objects: its files, index and refs stay as they are. Nothing is sent but that one commit,
//! whose parent the default branch has already, and no commit but our own is ever replaced.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::error::advise;
use crate::forge::{Forge, RepositoryRecord};
use crate::process::secrets::redact_known;
use crate::repo::{FileDifference, Repository};
use crate::text::one_line;

/// Ends our commit messages. It hashes the whole commit, so an amended or rebased one no longer counts as ours.
const SEAL: &str = "Fixrelay-Seal: v1-";

/// A change that should be the only commit of a branch.
pub struct BranchProposal<'a> {
    pub checkout: &'a Path,
    /// The commit that the change was made on.
    pub base: &'a str,
    pub change: ProposedChange<'a>,
    /// Files that the change leaves alone, but that its evidence depends on.
    pub relies_on: &'a [String],
    pub branch: &'a str,
    /// Pass other people's text through `markdown::defused` first.
    pub message: &'a str,
}

pub enum ProposedChange<'a> {
    /// These files as they are now in a folder: the checkout, or a copy of it.
    Files(&'a Path, &'a [PathBuf]),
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
    checkout: Repository,
    url: String,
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

impl<'a> BranchProposal<'a> {
    /// Makes the commit and looks at the branch. Writes nothing to the forge.
    pub fn stage(&self, forge: &Forge, repository: &RepositoryRecord) -> Result<Staged<'a>> {
        let default = &repository.default_branch;
        ensure!(self.branch != default, "{default} is the default branch, which is never pushed to");
        let (checkout, url) = (forge.open_checkout(self.checkout)?, forge.server().clone_url(&repository.full_name));
        checkout.check_branch_name(self.branch)?;
        let refs = [default, self.branch].map(|branch| format!("refs/heads/{branch}"));
        let [default_tip, old_tip] = checkout.fetch(&url, [&refs[0], &refs[1]])?;
        let default_tip = default_tip.ok_or_else(|| {
            advise(format!("{} has no branch {default}", repository.full_name), "push the default branch first")
        })?;

        let base = checkout.commit(self.base)?;
        let changed = match self.change {
            ProposedChange::Files(folder, paths) => checkout.tree_with_files(&base, folder, paths)?,
            ProposedChange::Snapshot(snapshot) => snapshot.into(),
        };
        let changes = checkout.differences(&base, &changed)?;
        ensure!(!changes.is_empty(), "there is no change to propose");
        let parent = self.shared_parent(&checkout, &base, &default_tip, default, &changes)?;
        let tree = checkout.tree_with_differences(&parent, &changes)?;
        let message = redact_known(self.message).trim().to_owned();
        let our_seal = seal(&tree, &parent, &message);
        let found = match &old_tip {
            None => Found::Nothing,
            Some(tip) => match seal_of(&checkout, tip)? {
                None => Found::Theirs,
                Some(seal) if seal == our_seal => Found::Current,
                Some(_) => Found::Outdated,
            },
        };
        let commit = match &old_tip {
            Some(tip) if found == Found::Current => tip.clone(),
            _ => checkout.commit_as_user(&tree, &parent, &format!("{message}\n\n{SEAL}{our_seal}\n"))?,
        };
        let unlike_default = checkout.differences(&default_tip, &tree)?;
        let is_redundant = !changes.iter().any(|change| unlike_default.iter().any(|other| other.ends_as(change)));
        Ok(Staged {
            checkout,
            url,
            branch: self.branch,
            commit,
            old_tip,
            found,
            is_moved: parent != base,
            parent,
            is_redundant,
        })
    }

    /// A push sends a commit's whole history, so the parent must be one that the forge has published.
    fn shared_parent(
        &self,
        checkout: &Repository,
        base: &str,
        tip: &str,
        default: &str,
        changes: &[FileDifference],
    ) -> Result<String> {
        let unpublished = |why: &str| {
            advise(
                format!("the fix was made on {base:.12}, which is not on the forge's {default}, and {why}"),
                format!("get that work into {default} first, or make the fix again on a checkout of {default}"),
            )
        };
        let Some(parent) = checkout.merge_base(base, tip) else {
            return Err(unpublished("shares no history with it that this clone has"));
        };
        for FileDifference { path, .. } in checkout.differences(&parent, base)? {
            if self.relies_on.contains(&path) || changes.iter().any(|change| change.path == path) {
                return Err(unpublished(&format!("has changes of its own to {}", one_line(&path))));
            }
        }
        Ok(parent)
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
                self.checkout.push(&self.url, &self.commit, self.branch, self.old_tip.as_deref())
            }
        }
    }
}

fn seal(tree: &str, parents: &str, message: &str) -> String {
    blake3::hash(format!("{tree}\n{parents}\n{message}").as_bytes()).to_hex()[..24].to_owned()
}

/// The seal of a commit that is exactly as we made it.
fn seal_of(checkout: &Repository, commit: &str) -> Result<Option<String>> {
    let parts = checkout.parts_of(commit)?;
    let (message, claimed) = parts.message.trim_end().rsplit_once(&format!("\n\n{SEAL}")).unwrap_or_default();
    Ok(Some(seal(&parts.tree, &parts.parents.join(" "), message)).filter(|seal| seal == claimed))
}
