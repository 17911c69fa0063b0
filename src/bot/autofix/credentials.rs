//! Takes the credentials out of a checkout's git configuration while checks run, and puts them back however we end.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use crate::process::git;
use crate::process::secrets::redact;
use crate::repo;

/// Holds a file's text in memory until its input closes. The last mark tells the whole text from a part.
const KEEPER: &str =
    r#"trap '' HUP INT TERM; text=$(cat); case $text in *'#whole') printf %s "${text%#whole}" >"$0"; esac"#;

/// A header, such as actions/checkout leaves, or the user and password in an address.
static CREDENTIAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?im)(extraheader[ \t]*=).*|(https?://)[^/\s"]*@"#).expect("a valid pattern"));

/// Dropping it puts the credentials back.
pub struct Withheld(Vec<Child>);

pub fn withhold(checkout: &Path) -> Result<Withheld> {
    let mut withheld = Withheld(Vec::new());
    for path in configuration_files(checkout)? {
        let mut withhold = || -> Result<()> {
            let bytes = std::fs::read(&path)?;
            let text = String::from_utf8_lossy(&bytes);
            let harmless = redact(&CREDENTIAL.replace_all(&text, "$1$2"));
            if harmless != text {
                let mut keeper = Command::new("/bin/sh");
                keeper
                    .args(["-c", KEEPER])
                    .arg(&path)
                    .env_clear()
                    .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
                let mut keeper = keeper.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?;
                keeper.stdin.as_mut().expect("it is piped").write_all(&[&bytes[..], b"#whole"].concat())?;
                withheld.0.push(keeper);
                std::fs::write(&path, harmless)?;
            }
            Ok(())
        };
        withhold().with_context(|| format!("cannot hide the credentials in {} from the checks", path.display()))?;
    }
    Ok(withheld)
}

/// The repository's own files, those that they include, and its submodules'.
fn configuration_files(checkout: &Path) -> Result<BTreeSet<PathBuf>> {
    let Some(repository) = repo::find(checkout)? else { return Ok(BTreeSet::new()) };
    let listed = git(checkout, ["config", "--list", "--name-only", "--show-scope", "--show-origin", "-z"])?;
    let fields: Vec<&str> = listed.split('\0').collect();
    let own = fields.chunks_exact(3).filter(|entry| matches!(entry[0], "local" | "worktree"));
    let own = own.filter_map(|entry| Some(checkout.join(entry[1].strip_prefix("file:")?)));
    let modules = walkdir::WalkDir::new(repository.commondir().join("modules")).into_iter();
    let modules =
        modules.filter_entry(|entry| !["objects", "refs", "logs"].iter().any(|name| entry.file_name() == *name));
    let modules = modules.flatten().filter(|entry| entry.file_type().is_file() && entry.file_name() == "config");
    Ok(own.chain(modules.map(walkdir::DirEntry::into_path)).collect())
}

impl Drop for Withheld {
    fn drop(&mut self) {
        // Waiting closes the keeper's input first.
        for keeper in &mut self.0 {
            keeper.wait().ok();
        }
    }
}
