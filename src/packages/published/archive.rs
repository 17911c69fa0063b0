//! Unpacks packages' archives, whose content is a stranger's.

use std::fs::File;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};
use flate2::read::GzDecoder;

/// For both versions and all their dependencies together.
const MOST_BYTES: u64 = 1 << 30;

/// What even an empty file takes of a disk.
const LEAST_FILE_BYTES: u64 = 4096;

#[derive(Default)]
pub struct Unpacker {
    bytes: u64,
}

impl Unpacker {
    /// Writes the regular files into `folder`, without the one folder that they all lie in. Links are left out, as by npm.
    pub fn unpack(&mut self, archive: &Path, folder: &Path) -> Result<()> {
        let mut archive = tar::Archive::new(GzDecoder::new(File::open(archive)?));
        for entry in archive.entries()? {
            let mut entry = entry?;
            self.bytes = self.bytes.saturating_add(entry.size().max(LEAST_FILE_BYTES));
            ensure!(self.bytes <= MOST_BYTES, "the packages would take more than {} MiB", MOST_BYTES >> 20);
            let path: PathBuf = entry.path()?.components().skip(1).collect();
            if entry.header().entry_type().is_file() && path.file_name().is_some() && path.components().all(is_plain) {
                let path = folder.join(path);
                std::fs::create_dir_all(path.with_file_name(""))?;
                std::io::copy(&mut entry, &mut File::create(path)?)?;
            }
        }
        ensure!(folder.join("package.json").is_file(), "it has no package.json");
        Ok(())
    }
}

/// git runs in the folder, and would obey a `.git/config` or the filters of a `.gitattributes`.
fn is_plain(part: Component) -> bool {
    let Component::Normal(name) = part else { return false };
    // Some file systems ignore case and invisible characters.
    let name: String = name.to_string_lossy().to_lowercase().chars().filter(char::is_ascii).collect();
    !name.starts_with(".git") && !name.starts_with("git~")
}
