//! A tree's code: its parsed modules, and what their imports lead to.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fetched::FetchedResolver;
use super::importers::ImportIndex;
use super::resolve::Resolver;
use super::{Module, Slice};
use crate::file_kind::{FileKind, is_source_path, runtime_of};
use crate::files;
use crate::packages::{self, NOT_INSTALLED};
use crate::repo::Tree;

/// Parsed modules are forgotten once their text adds up to this.
const MOST_REMEMBERED: usize = 16 << 20;

/// An import that a slice looked up.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Import {
    pub from: String,
    pub specifier: String,
    pub is_require: bool,
    /// The file that it led to.
    pub path: Option<String>,
}

/// The files that a slice was cut from, so that it can be cut again without their repository.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Snapshot {
    pub files: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub imports: Vec<Import>,
}

pub struct Project {
    backing: Backing,
    modules: Mutex<ParsedModules>,
    pub(super) import_index: OnceLock<ImportIndex>,
    fetched: OnceLock<Box<FetchedResolver>>,
    fetching: Fetching,
}

/// Which packages `--fetch-packages` gets for a project.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fetching {
    Nothing,
    /// A verdict on a copy needs the version that is really used.
    Pinned,
    /// Also those that no lockfile pins. A fix holds with any version that its manifest allows.
    Any,
}

enum Backing {
    Tree(Arc<Tree>, OnceLock<Box<Resolver>>),
    Snapshot(Snapshot),
}

#[derive(Default)]
struct ParsedModules {
    modules: FxHashMap<String, Result<Arc<Module>, String>>,
    bytes: usize,
}

impl Project {
    pub fn new(tree: Tree) -> Project {
        Project::backed_by(Backing::Tree(Arc::new(tree), OnceLock::new()))
    }

    pub fn fetching(self, fetching: Fetching) -> Project {
        Project { fetching, ..self }
    }

    /// The same files, for slices that are only compared. `None` if it fetches nothing as it is.
    pub fn without_fetching(&self) -> Option<Project> {
        let (Backing::Tree(tree, _), Some(_)) = (&self.backing, packages::store()) else { return None };
        Some(Project::backed_by(Backing::Tree(tree.clone(), OnceLock::new())).fetching(Fetching::Nothing))
    }

    pub fn from_snapshot(snapshot: Snapshot) -> Project {
        Project::backed_by(Backing::Snapshot(snapshot))
    }

    fn backed_by(backing: Backing) -> Project {
        let (modules, import_index, fetched) = Default::default();
        Project { backing, modules, import_index, fetched, fetching: Fetching::Pinned }
    }

    /// `None` for a snapshot.
    pub fn tree(&self) -> Option<&Tree> {
        if let Backing::Tree(tree, _) = &self.backing { Some(tree) } else { None }
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        match &self.backing {
            Backing::Tree(tree, _) => match packages::on_disk(path) {
                Some(file) => Ok(Tree::read_within(&file, tree.file_limit)?),
                None => tree.read(path),
            },
            Backing::Snapshot(snapshot) => {
                Ok(snapshot.files.get(path).with_context(|| format!("the witness has no file {path}"))?.clone().into())
            }
        }
    }

    pub(super) fn size(&self, path: &str) -> u64 {
        let known = self
            .modules
            .lock()
            .unwrap()
            .modules
            .get(path)
            .and_then(|module| Some(module.as_ref().ok()?.text.len() as u64));
        known.or_else(|| self.tree()?.size(path)).unwrap_or_default()
    }

    /// Whether a file is one that is searched, by its name or else by its first line.
    pub fn is_source(&self, path: &str) -> bool {
        match FileKind::of(path) {
            FileKind::Extensionless => self.read(path).is_ok_and(|content| runtime_of(&content).is_some()),
            _ => is_source_path(path),
        }
    }

    pub fn module(&self, path: &str) -> Result<Arc<Module>> {
        let may_be_code = matches!(FileKind::of(path), FileKind::Code | FileKind::Markup | FileKind::Extensionless);
        if !may_be_code && !path.ends_with(".json") {
            bail!("{path} is not JavaScript or TypeScript");
        }
        let known = self.modules.lock().unwrap().modules.get(path).cloned();
        let parsed = match known {
            Some(known) => known,
            None => self.remember(path, &self.read(path)?),
        };
        parsed.map_err(anyhow::Error::msg).with_context(|| format!("cannot parse {path}"))
    }

    /// Like [`Project::module`], for a file that the caller has read already. The error does not name the file.
    pub fn module_of(&self, path: &str, bytes: &[u8]) -> Result<Arc<Module>, String> {
        let known = self.modules.lock().unwrap().modules.get(path).cloned();
        known.unwrap_or_else(|| self.remember(path, bytes))
    }

    fn remember(&self, path: &str, bytes: &[u8]) -> Result<Arc<Module>, String> {
        let parsed = Module::from_bytes(path, bytes).map(Arc::new).map_err(|error| error.to_string());
        let mut remembered = self.modules.lock().unwrap();
        if remembered.bytes + bytes.len() > MOST_REMEMBERED {
            *remembered = ParsedModules::default();
        }
        remembered.bytes += bytes.len();
        remembered.modules.insert(path.into(), parsed.clone());
        parsed
    }

    /// Frees the parsed modules.
    pub fn forget(&self) {
        *self.modules.lock().unwrap() = ParsedModules::default();
    }

    /// The file that an import leads to, or the end of a sentence that says why there is none.
    pub fn resolve(&self, from: &str, specifier: &str, is_require: bool) -> Result<String, String> {
        match &self.backing {
            Backing::Tree(tree, resolver) => {
                resolver.get_or_init(|| Box::new(Resolver::new(tree.clone()))).resolve(from, specifier, is_require)
            }
            Backing::Snapshot(snapshot) => {
                let import = snapshot.imports.iter().find(|import| {
                    (&*import.from, &*import.specifier, import.is_require) == (from, specifier, is_require)
                });
                import.and_then(|import| import.path.clone()).ok_or_else(|| "was not found".into())
            }
        }
    }

    /// Like [`Project::resolve`], and with `--fetch-packages` gets a package that is not installed.
    pub fn resolve_or_fetch(&self, from: &str, specifier: &str, is_require: bool) -> Result<String, String> {
        let installed = self.resolve(from, specifier, is_require);
        let is_missing = packages::is_fetched(from) || installed.as_ref().is_err_and(|why| why == NOT_INSTALLED);
        let store = packages::store().filter(|_| self.fetching != Fetching::Nothing);
        let (Backing::Tree(tree, _), Some(store), true) = (&self.backing, store, is_missing) else {
            return installed;
        };
        self.fetched
            .get_or_init(|| Box::new(FetchedResolver::new(tree.clone(), self.fetching == Fetching::Any)))
            .resolve(store, from, specifier, is_require)
    }

    pub fn has_failed_to_fetch(&self, specifier: &str) -> bool {
        self.fetched.get().is_some_and(|fetched| fetched.has_failed(specifier))
    }

    /// What is needed to cut a slice of `file` again.
    pub fn snapshot(&self, file: &str, slice: &Slice) -> Result<Snapshot> {
        let paths =
            slice.imports.iter().filter_map(|import| import.path.as_deref()).filter(|path| self.module(path).is_ok());
        let texts =
            paths.chain([file]).map(|path| Ok((path.to_owned(), files::decode(&self.read(path)?).0.into_owned())));
        Ok(Snapshot { files: texts.collect::<Result<_>>()?, imports: slice.imports.clone() })
    }
}
