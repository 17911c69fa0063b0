//! What a model may write.

use std::path::Path;

use anyhow::{Result, bail};

use crate::config::{FILE, Globs};
use crate::edit::{self, Hunk, Patch};
use crate::process::secrets::{is_secret_file, redact_known};
use crate::repo::Repository;

/// Files and folders that decide what runs with a repository's secrets, what git does, or who must approve.
const PRIVILEGED: [&str; 21] = [
    ".github",
    ".gitea",
    ".forgejo",
    ".gitlab",
    ".gitlab-ci.yml",
    ".circleci",
    ".buildkite",
    ".woodpecker",
    ".woodpecker.yml",
    ".drone.yml",
    ".travis.yml",
    "azure-pipelines.yml",
    "bitbucket-pipelines.yml",
    "Jenkinsfile",
    "CODEOWNERS",
    ".husky",
    ".githooks",
    ".gitmodules",
    ".gitattributes",
    ".gitignore",
    FILE,
];

/// Works out what the edits do below `root`, or says why they may not be made.
pub fn plan(root: &Path, edits: &[Hunk], protected: &Globs) -> Result<Patch> {
    let repository = Repository::find(root)?;
    let patch = edit::plan(root, edits, |path| {
        if path.iter().any(|part| PRIVILEGED.iter().any(|name| part.eq_ignore_ascii_case(name))) {
            bail!("workflows, hooks and the settings of git and fixrelay may not be edited");
        }
        if is_secret_file(path) || repository.as_ref().is_some_and(|repository| repository.ignores(path)) {
            bail!("env, secret and ignored files may not be edited");
        }
        if protected.matches(path) {
            bail!("the project protects this file from edits");
        }
        Ok(())
    })?;
    if edits.iter().flat_map(|edit| [&edit.file, &edit.replace]).any(|text| redact_known(text) != *text) {
        bail!("an edit holds a secret");
    }
    Ok(patch)
}
