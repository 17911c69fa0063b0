//! What the folder of a failed command says about its project. Nothing here runs a program.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::files;

pub const MANAGERS: &str = "npm pnpm yarn bun";

const LOCKFILES: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
    ("pnpm-workspace.yaml", "pnpm"),
];

/// The nearest file or folder of that name, here or above.
pub fn find_upwards(folder: &Path, name: &str) -> Option<PathBuf> {
    folder.ancestors().map(|folder| folder.join(name)).find(|path| path.exists())
}

/// The repository's top, else the nearest folder with a manifest, else the folder itself. Never above it for a home.
pub fn root(folder: &Path) -> PathBuf {
    let home = dirs::home_dir();
    let above = || folder.ancestors().take_while(|above| Some(*above) != home.as_deref() && above.parent().is_some());
    let holding = |names: &[&str]| above().find(|above| names.iter().any(|name| above.join(name).exists()));
    holding(&[".git"])
        .or_else(|| holding(&["package.json", "pyproject.toml", "Cargo.toml"]))
        .unwrap_or(folder)
        .to_owned()
}

/// The names in a folder, sorted.
pub fn entries(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    names
}

/// The project's own files and folders near the top: enough to find a name, and quick in a huge tree.
pub fn sources(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_ours = |entry: &ignore::DirEntry| {
        !super::among("node_modules venv site-packages target __pycache__", &entry.file_name().to_string_lossy())
    };
    let walk = ignore::WalkBuilder::new(folder).max_depth(Some(4)).filter_entry(is_ours).build();
    walk.flatten().skip(1).take(5000).map(ignore::DirEntry::into_path)
}

pub fn is_installed(program: &str) -> bool {
    which::which(program).is_ok()
}

/// Whether a package in the project's node_modules brings that program.
pub fn has_package_program(folder: &Path, name: &str) -> bool {
    find_upwards(folder, &format!("node_modules/.bin/{name}")).is_some()
}

/// The nearest package.json.
pub struct PackageJson {
    json: Value,
}

impl PackageJson {
    pub fn nearest(folder: &Path) -> Option<PackageJson> {
        let path = find_upwards(folder, "package.json")?;
        Some(PackageJson { json: files::read_json(&path).ok()? })
    }

    pub fn scripts(&self) -> impl Iterator<Item = &str> {
        self.keys("scripts")
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.json["scripts"][name].as_str()
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &str> {
        ["dependencies", "devDependencies", "optionalDependencies"].into_iter().flat_map(|field| self.keys(field))
    }

    /// An optional one may be absent on purpose.
    pub fn required_dependencies(&self) -> impl Iterator<Item = &str> {
        self.dependencies().filter(|name| self.json["optionalDependencies"].get(name).is_none())
    }

    fn keys(&self, field: &str) -> impl Iterator<Item = &str> {
        self.json[field].as_object().into_iter().flat_map(|fields| fields.keys().map(String::as_str))
    }
}

/// npm, pnpm, yarn or bun, if the project shows which it uses.
pub fn package_manager(folder: &Path) -> Option<&'static str> {
    let by_lockfile = |folder: &Path| LOCKFILES.iter().find(|(name, _)| folder.join(name).exists());
    let declared = || {
        let package = PackageJson::nearest(folder)?;
        let declared = package.json["packageManager"].as_str()?.split('@').next()?;
        LOCKFILES.iter().find(|(_, manager)| *manager == declared)
    };
    folder.ancestors().find_map(by_lockfile).or_else(declared).map(|(_, manager)| *manager)
}

/// The project's virtual environment, active or not.
pub fn virtual_environment(folder: &Path) -> Option<PathBuf> {
    let root = root(folder);
    let inside = folder.ancestors().take_while(|above| above.starts_with(&root));
    let mut places = inside.flat_map(|above| [".venv", "venv", "env"].map(|name| above.join(name)));
    places.find(|place| place.join("pyvenv.cfg").exists())
}

/// A path as one would type it in the folder.
pub fn typed_from(folder: &Path, path: &Path) -> String {
    path.strip_prefix(folder).unwrap_or(path).to_string_lossy().into_owned()
}
