//! Decides which file a path means, and whether it may be written.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};

/// The path relative to `root`, which is canonical, with links resolved.
pub fn resolve(root: &Path, written: &Path, guard: &impl Fn(&Path) -> Result<()>) -> Result<PathBuf> {
    let relative = written.strip_prefix(root).unwrap_or(written);
    let relative: PathBuf = relative.components().filter(|part| *part != Component::CurDir).collect();
    check(&relative, guard)?;
    let mut real = root.to_owned();
    for part in &relative {
        real.push(part);
        if real.symlink_metadata().is_ok() {
            real = real.canonicalize().context("the path leads through a broken link")?;
        }
    }
    let real = real.strip_prefix(root).ok().context("the path leads outside the project, through a link")?;
    check(real, guard)?;
    Ok(real.to_owned())
}

fn check(relative: &Path, guard: &impl Fn(&Path) -> Result<()>) -> Result<()> {
    if relative.as_os_str().is_empty() || relative.to_string_lossy().contains(char::is_control) {
        bail!("the path is not a file's name");
    }
    for part in relative.components() {
        match part {
            Component::Normal(name) if name.eq_ignore_ascii_case(".git") => bail!("nothing in .git may be edited"),
            Component::Normal(_) => {}
            Component::RootDir => bail!("the path leads outside the project; write it from the project's top folder"),
            _ => bail!("the path leads outside the project"),
        }
    }
    guard(relative)
}
