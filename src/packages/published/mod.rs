//! Makes two published versions of a package into the two commits of a temporary repository.

mod archive;
mod dependencies;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use semver::Version;

use super::npm::{self, Missing};
use crate::error::Code;
use crate::process::TemporaryFolder;
use crate::repo::commit_folder;
use archive::Unpacker;
use dependencies::Dependencies;

/// From a version that has the bug to one that has the fix.
#[derive(Clone)]
pub struct Upgrade {
    pub name: String,
    pub old: Version,
    pub new: Version,
}

/// A repository whose HEAD is the new version, and HEAD's parent the old one. It is removed when dropped.
pub struct History {
    pub upgrade: Upgrade,
    pub root: PathBuf,
    _folder: TemporaryFolder,
}

impl Upgrade {
    /// Reads `NAME@OLD..NEW`.
    pub fn parse(text: &str) -> Result<Upgrade> {
        let refuse = |cause: String| {
            Code::InvalidRequest.advise(cause, "write npm:NAME@OLD..NEW, as in npm:minimist@1.2.5..1.2.6")
        };
        let parts = text.rsplit_once('@').and_then(|(name, versions)| Some((name, versions.split_once("..")?)));
        let (name, (old, new)) =
            parts.ok_or_else(|| refuse(format!("`npm:{text}` does not name a package and two versions")))?;
        if !npm::is_name(name) {
            return Err(refuse(format!("`{name}` is not the name of a package in a registry")));
        }
        let version = |text: &str| {
            npm::exact_version(text).ok_or_else(|| refuse(format!("`{text}` is not an exact version, such as 1.2.3")))
        };
        let (old, new) = (version(old)?, version(new)?);
        if old.cmp_precedence(&new).is_ge() {
            let hint = "name the version that has the bug first, and then the one that has the fix";
            return Err(Code::InvalidRequest.advise(format!("{old} is not older than {new}"), hint));
        }
        Ok(Upgrade { name: name.into(), old, new })
    }

    /// `NAME@OLD` and `NAME@NEW`.
    pub fn releases(&self) -> [String; 2] {
        [&self.old, &self.new].map(|version| format!("{}@{version}", self.name))
    }

    /// The fix's commit gets `message`. `warn` hears of each dependency that is left out.
    pub fn download(&self, message: &str, warn: &dyn Fn(&str)) -> Result<History> {
        let folder = TemporaryFolder::new()?;
        let [old, new] = ["old", "new"].map(|name| folder.path().join(name));
        let mut unpacker = Unpacker::default();
        self.unpack(folder.path(), [&old, &new], &mut unpacker)?;
        let dependencies = Dependencies::download([&old, &new], folder.path(), unpacker, warn)?;

        dependencies.link_into(&old)?;
        commit_folder(&old, &self.old.to_string())?;
        // The index describes the old files, which git could mistake for new ones of the same size and time.
        std::fs::remove_file(old.join(".git/index"))?;
        std::fs::rename(old.join(".git"), new.join(".git"))?;
        dependencies.link_into(&new)?;
        commit_folder(&new, message)?;
        dependencies.move_into(&new)?;
        Ok(History { upgrade: self.clone(), root: new, _folder: folder })
    }

    fn unpack(&self, downloads: &Path, folders: [&Path; 2], unpacker: &mut Unpacker) -> Result<()> {
        let Upgrade { name, old, new } = self;
        let archives = npm::pack(&self.releases(), downloads).with_context(|| format!("cannot download {name}"))?;
        for ((archive, version), folder) in archives.into_iter().zip([old, new]).zip(folders) {
            let archive = archive.map_err(|missing| match missing {
                Missing::Package => Code::NotFound.advise(
                    format!("the registry has no package {name}, or no archive of its version {version}"),
                    "check the name; a private package needs its registry and token in your ~/.npmrc",
                ),
                Missing::Version => Code::NotFound.advise(
                    format!("{name} has no version {version}"),
                    format!("`npm view {name} versions` lists them"),
                ),
            })?;
            unpacker.unpack(&archive, folder).with_context(|| format!("cannot unpack {name}@{version}"))?;
        }
        Ok(())
    }
}

impl fmt::Display for Upgrade {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}@{}..{}", self.name, self.old, self.new)
    }
}
