//! A temporary folder that goes when we do, however we end.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Once;

use anyhow::{Context, Result};

const PREFIX: &str = "fixrelay-scratch-";

/// Waits until it is told to remove the folder, or until its input closes because we died. No signal handler of ours
/// could cover `kill -9`. In that case our jobs may write for a second longer, so it removes the folder again.
const REMOVER: &str = r#"trap '' HUP INT TERM
remove() { rm -rf "$0" || { chmod -R u+rwx "$0"; rm -rf "$0"; }; }
read _ || { remove; sleep 2; }
remove"#;

pub struct TemporaryFolder {
    path: PathBuf,
    remover: Child,
    /// Tells other runs that the folder is in use.
    _lock: File,
}

impl TemporaryFolder {
    pub fn new() -> Result<TemporaryFolder> {
        static SWEEP: Once = Once::new();
        SWEEP.call_once(remove_abandoned);
        let make = || -> std::io::Result<TemporaryFolder> {
            let private = std::fs::Permissions::from_mode(0o700);
            let folder = tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir()?;
            let lock = File::open(folder.path())?;
            lock.lock()?;
            let path = folder.path().canonicalize()?;
            let remover = start_remover(&path)?;
            _ = folder.keep();
            Ok(TemporaryFolder { path, remover, _lock: lock })
        };
        make().with_context(|| format!("cannot make a temporary folder in {}", std::env::temp_dir().display()))
    }

    /// It holds no link.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        remove_now(&mut self.remover);
    }
}

fn start_remover(folder: &Path) -> std::io::Result<Child> {
    let mut remover = Command::new("/bin/sh");
    remover.args(["-c", REMOVER]).arg(folder).current_dir("/").process_group(0).env_clear();
    remover.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    remover.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

fn remove_now(remover: &mut Child) {
    if let Some(mut input) = remover.stdin.take() {
        input.write_all(b"\n").ok();
    }
    remover.wait().ok();
}

/// Removes the folders whose remover died with its run, as in a power cut.
fn remove_abandoned() {
    for entry in std::env::temp_dir().read_dir().into_iter().flatten().flatten() {
        if !entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) {
            continue;
        }
        let is_ours =
            entry.metadata().is_ok_and(|found| found.is_dir() && found.uid() == nix::unistd::getuid().as_raw());
        // An empty one may be so new that its run has not locked it yet.
        let is_filled = entry.path().read_dir().is_ok_and(|mut entries| entries.next().is_some());
        if is_ours
            && is_filled
            && File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok())
            && let Ok(mut remover) = start_remover(&entry.path())
        {
            remove_now(&mut remover);
        }
    }
}
