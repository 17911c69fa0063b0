//! From the listed paths, globs, addresses and organisations to named repositories.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;

use super::config::{Config, ListedTarget};
use super::names;
use crate::config::{self, Globs};
use crate::discover::fleet::Filter;
use crate::error::advise;
use crate::forge::Forge;
use crate::repo::mirror::Remote;

#[derive(Clone)]
pub struct AuditTarget {
    /// The same on every machine: a folder's name, or a remote's `OWNER/NAME`, then `#REF` if there is one.
    pub name: String,
    pub origin: TargetPlace,
    pub filter: Filter,
}

#[derive(Clone)]
pub enum TargetPlace {
    Local {
        path: PathBuf,
        reference: Option<String>,
    },
    /// An organisation may well have a repository without commits.
    Remote {
        remote: Remote,
        may_be_empty: bool,
    },
    /// A glob or an organisation that gave no repositories.
    Unlisted {
        written: String,
        reason: String,
    },
}

impl TargetPlace {
    /// Its path or address.
    pub fn location(&self) -> String {
        match self {
            TargetPlace::Local { path, .. } => path.to_string_lossy().into_owned(),
            TargetPlace::Remote { remote, .. } => remote.address(),
            TargetPlace::Unlisted { written, .. } => written.clone(),
        }
    }

    pub fn reference(&self) -> Option<&str> {
        match self {
            TargetPlace::Local { reference, .. } => reference.as_deref(),
            TargetPlace::Remote { remote, .. } => remote.reference.as_deref(),
            TargetPlace::Unlisted { .. } => None,
        }
    }

    /// A path to take its name from, and how many of its last parts to take at least.
    fn naming(&self, home: Option<&Path>) -> (String, usize) {
        let location = self.location();
        let (path, parts) = match self {
            // A checkout's folder may have any name on another machine.
            TargetPlace::Local { path, .. } if Some(path.as_path()) == home => (".".into(), 1),
            TargetPlace::Local { .. } => (location, 1),
            TargetPlace::Remote { .. } => match location.split_once("://") {
                Some(("file", _)) => (location, 1),
                Some((_, rest)) => (rest.into(), rest.trim_end_matches('/').matches('/').count().clamp(1, 2)),
                None => (location.replacen(':', "/", 1), 2),
            },
            TargetPlace::Unlisted { .. } => return (location, usize::MAX),
        };
        let suffix = if matches!(self, TargetPlace::Remote { .. }) { ".git" } else { "/.git" };
        let path = path.trim_end_matches('/').trim_end_matches(suffix).trim_end_matches('/');
        // A ref's own slashes are parts too.
        match self.reference() {
            Some(reference) => (format!("{path}#{reference}"), parts + reference.matches('/').count()),
            None => (path.into(), parts),
        }
    }
}

/// Sorted by name. Paths are relative to `base`, and `home` is the folder of the configuration file, if there is one.
pub fn resolve(config: &Config, base: &Path, home: Option<&Path>, forge: &Forge) -> Result<Vec<AuditTarget>> {
    let (mut targets, mut namings, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    for listed in config.targets.iter().flatten() {
        let include = listed.include.as_ref().unwrap_or(&config.include);
        let filter = Filter::new(include.clone(), [&config.exclude[..], &listed.exclude].concat())?;
        let origins = origins_of(listed, base, forge)?;
        ensure!(
            listed.name.is_none() || origins.len() == 1,
            "`name` can only be given to a target that is a single repository"
        );
        // The first entry that names a repository gives its settings.
        let identity = |origin: &TargetPlace| (origin.naming(None).0, listed.name.clone());
        for origin in origins.into_iter().filter(|origin| seen.insert(identity(origin))) {
            namings.push(listed.name.clone().map_or_else(|| origin.naming(home), |name| (name, usize::MAX)));
            targets.push(AuditTarget { name: String::new(), origin, filter: filter.clone() });
        }
    }
    targets.iter_mut().zip(names::shortest(&namings)).for_each(|(target, name)| target.name = name);

    let skipped = Globs::of_names(&config.skip)?;
    targets.retain(|target| !skipped.matches(target.name.as_ref()));
    targets.sort_by(|a, b| a.name.cmp(&b.name));
    if let Some([twin, _]) = targets.windows(2).find(|pair| pair[0].name == pair[1].name) {
        return Err(advise(format!("two targets are named `{}`", twin.name), "give each a `name` of its own"));
    }
    if targets.is_empty() {
        return Err(advise("there is no repository to audit", "name some, or list them as `targets` in fixrelay.toml"));
    }
    Ok(targets)
}

fn origins_of(listed: &ListedTarget, base: &Path, forge: &Forge) -> Result<Vec<TargetPlace>> {
    let remote = |url: &str, may_be_empty| {
        Ok(TargetPlace::Remote { remote: Remote::new(url, listed.reference.clone())?, may_be_empty })
    };
    let (written, found) = match listed {
        ListedTarget { url: Some(url), .. } => return remote(url, false).map(|origin| vec![origin]),
        ListedTarget { org: Some(org), forks, archived, .. } => {
            let origins = forge.repositories_of(org).and_then(|repositories| {
                let wanted = repositories
                    .iter()
                    .filter(|it| !(it.fork && *forks == Some(false) || it.archived && *archived == Some(false)));
                wanted.map(|repository| remote(&forge.server().clone_url(&repository.full_name), true)).collect()
            });
            (format!("{org}/*"), origins)
        }
        ListedTarget { path, reference, .. } => {
            let path = path.as_deref().unwrap_or(base);
            (path.to_string_lossy().into_owned(), folders(base, path, reference.clone()))
        }
    };
    let reason = match found {
        Ok(origins) if !origins.is_empty() => return Ok(origins),
        Ok(_) => "no repository matches it".into(),
        Err(error) => super::results::explained(&error),
    };
    Ok(vec![TargetPlace::Unlisted { written, reason }])
}

fn folders(base: &Path, written: &Path, reference: Option<String>) -> Result<Vec<TargetPlace>> {
    let mut paths = config::expand(base, written)?;
    let split = written.to_str().and_then(|text| text.rsplit_once('#')).filter(|_| reference.is_none());
    if let Some((path, reference)) = split.filter(|_| !paths.iter().any(|path| path.exists())) {
        return folders(base, path.as_ref(), Some(reference.into()));
    }
    // A glob matches the files beside the repositories too.
    paths.retain(|path| !path.is_file() || *path == base.join(written));
    let real = |path: PathBuf| path.canonicalize().or_else(|_| std::path::absolute(&path)).unwrap_or(path);
    Ok(paths.into_iter().map(|path| TargetPlace::Local { path: real(path), reference: reference.clone() }).collect())
}
