//! A tree's code: its parsed modules, and what their imports lead to.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use anyhow::{Context, Result, bail};
use regex::bytes::Regex;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::resolve::Resolver;
use super::{Language, Outline, Slice, is_source_path};
use crate::files;
use crate::repo::Tree;

/// Parsed modules are forgotten once their text adds up to this.
const MOST_REMEMBERED: usize = 16 << 20;

pub struct Module {
    /// Relative to the tree's root, with `/`.
    pub path: String,
    /// Decoded, without a byte-order mark. All offsets are in this.
    pub text: String,
    pub outline: Outline,
    is_generated: bool,
}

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
    origin: Origin,
    modules: Mutex<Remembered>,
    /// The files that import something, by the last name in its specifier.
    importers: OnceLock<FxHashMap<String, Vec<String>>>,
}

enum Origin {
    Tree(Arc<Tree>, OnceLock<Box<Resolver>>),
    Snapshot(Snapshot),
}

#[derive(Default)]
struct Remembered {
    modules: FxHashMap<String, Result<Arc<Module>, String>>,
    bytes: usize,
}

impl Module {
    pub fn parse(path: &str, text: String) -> Result<Module> {
        if text.starts_with("version https://git-lfs.github.com/spec/") {
            bail!("it is a Git LFS pointer, not the file itself");
        }
        let text = if path.ends_with(".json") { format!("module.exports={text}") } else { text };
        let (language, code) = Language::of(path, &text);
        let outline = Outline::of(&code, language)?;
        Ok(Module { path: path.into(), is_generated: super::generated::is_generated_text(&text), text, outline })
    }

    /// Whether the text, whatever its path, looks minified, bundled or compiled.
    pub fn is_generated(&self) -> bool {
        self.is_generated
    }

    pub fn from_bytes(path: &str, bytes: &[u8]) -> Result<Module> {
        Module::parse(path, files::decode(bytes).0.into_owned())
    }
}

impl Project {
    pub fn new(tree: Tree) -> Project {
        Project {
            origin: Origin::Tree(Arc::new(tree), OnceLock::new()),
            modules: Mutex::default(),
            importers: OnceLock::new(),
        }
    }

    pub fn from_snapshot(snapshot: Snapshot) -> Project {
        Project { origin: Origin::Snapshot(snapshot), modules: Mutex::default(), importers: OnceLock::new() }
    }

    /// `None` for a snapshot.
    pub fn tree(&self) -> Option<&Tree> {
        if let Origin::Tree(tree, _) = &self.origin { Some(tree) } else { None }
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        match &self.origin {
            Origin::Tree(tree, _) => tree.read(path),
            Origin::Snapshot(snapshot) => {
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

    pub fn module(&self, path: &str) -> Result<Arc<Module>> {
        if !is_source_path(path)
            && !path.ends_with(".json")
            && path.rsplit('/').next().is_some_and(|name| name.contains('.'))
        {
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
            *remembered = Remembered::default();
        }
        remembered.bytes += bytes.len();
        remembered.modules.insert(path.into(), parsed.clone());
        parsed
    }

    /// Frees the parsed modules.
    pub fn forget(&self) {
        *self.modules.lock().unwrap() = Remembered::default();
    }

    /// The file that an import leads to, or the end of a sentence that says why there is none.
    pub fn resolve(&self, from: &str, specifier: &str, is_require: bool) -> Result<String, String> {
        match &self.origin {
            Origin::Tree(tree, resolver) => {
                resolver.get_or_init(|| Box::new(Resolver::new(tree.clone()))).resolve(from, specifier, is_require)
            }
            Origin::Snapshot(snapshot) => {
                let import = snapshot.imports.iter().find(|import| {
                    (&*import.from, &*import.specifier, import.is_require) == (from, specifier, is_require)
                });
                import.and_then(|import| import.path.clone()).ok_or_else(|| "was not found".into())
            }
        }
    }

    /// The modules that mention the name by which a file would be imported.
    pub(super) fn possible_importers(&self, path: &str) -> Vec<Arc<Module>> {
        let importers = self.importers.get_or_init(|| self.index_importers()).get(imported_as(path));
        importers.into_iter().flatten().filter(|file| *file != path).filter_map(|file| self.module(file).ok()).collect()
    }

    fn index_importers(&self) -> FxHashMap<String, Vec<String>> {
        static SPECIFIER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"(?-u)(?:from\s*|require\()["']([^"'\n]+)["']"#).expect("a valid pattern"));
        let mut importers: FxHashMap<String, Vec<String>> = FxHashMap::default();
        let Some((tree, Ok(listing))) = self.tree().map(|tree| (tree, tree.listing())) else { return importers };
        for file in listing.sources.iter().filter(|file| file.size < 256 << 10) {
            for found in SPECIFIER.captures_iter(&tree.read_listed(file).unwrap_or_default()) {
                let files = importers.entry(imported_as(&String::from_utf8_lossy(&found[1])).into()).or_default();
                files.extend((files.last() != Some(&file.path)).then(|| file.path.clone()));
            }
        }
        importers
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

/// `csv` for `../lib/csv.js` and for `src/csv/index.ts`.
fn imported_as(path: &str) -> &str {
    path.rsplit('/')
        .map(|name| name.split('.').next().unwrap_or(name))
        .find(|name| *name != "index")
        .unwrap_or_default()
}
