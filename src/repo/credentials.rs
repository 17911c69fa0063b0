//! Finds the files of a checkout's git configuration that hold a credential.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::Repository;
use crate::process::secrets::redact;

/// A header, such as actions/checkout leaves, or a password in an address.
static CREDENTIAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i)extraheader[ \t]*=[ \t]*\S|://[^/\s"]*:[^/\s"]*@"#).expect("a valid pattern"));

impl Repository {
    /// Among the repository's own files, those that they include, and its submodules'. The paths hold no link.
    pub fn files_with_credentials(&self) -> Result<Vec<PathBuf>> {
        let listed = self.git(&["config", "--list", "--name-only", "--show-scope", "--show-origin", "-z"]).output()?;
        let fields: Vec<&str> = listed.split('\0').collect();
        let mut files = BTreeSet::new();
        for [scope, origin, _] in fields.as_chunks().0 {
            if let ("local" | "worktree", Some(path)) = (*scope, origin.strip_prefix("file:")) {
                files.insert(self.top().join(path));
            }
        }
        let modules = walkdir::WalkDir::new(self.common_folder().join("modules")).into_iter();
        let modules =
            modules.filter_entry(|it| !["objects", "refs", "logs"].iter().any(|name| it.file_name() == *name));
        files.extend(modules.flatten().filter(|it| it.file_name() == "config").map(walkdir::DirEntry::into_path));

        files.retain(|path| {
            let bytes = std::fs::read(path).unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            CREDENTIAL.is_match(&text) || redact(&text) != text
        });
        files.iter().map(|path| super::canonical(path)).collect()
    }
}
