//! Resolves imports within a tree as Node, TypeScript and bundlers do.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use oxc_resolver::{FileMetadata, FileSystem, ResolveError, ResolveOptions, ResolverGeneric, TsconfigDiscovery};
use rustc_hash::FxHashMap;

use crate::files;
use crate::packages::NOT_INSTALLED;
use crate::repo::{Entry, Tree};

pub(super) const NO_SUCH_CAPABILITY: &str = "is not available in the sandbox";

/// The importing file, the specifier, and whether it is required.
type ImportQuestion = (String, String, bool);

/// The extensions of TypeScript's output, each with those of its sources.
const COMPILED_FROM: [(&str, &[&str]); 4] =
    [("js", &["ts", "tsx"]), ("jsx", &["tsx"]), ("mjs", &["mts"]), ("cjs", &["cts"])];

pub struct Resolver {
    tree: Arc<Tree>,
    /// For `import` and for `require`, with the project's tsconfig and without.
    resolvers: [[ResolverGeneric<TreeFiles>; 2]; 2],
    answers: Mutex<FxHashMap<ImportQuestion, Result<String, String>>>,
    /// The folder of each package in the tree, by name.
    workspaces: OnceLock<FxHashMap<String, PathBuf>>,
}

impl Resolver {
    pub fn new(tree: Arc<Tree>) -> Resolver {
        let first = ResolverGeneric::new_with_file_system(TreeFiles(Some(tree.clone())), options("import", true));
        let resolvers = ["import", "require"]
            .map(|condition| [true, false].map(|tsconfig| first.clone_with_options(options(condition, tsconfig))));
        Resolver { tree, resolvers, answers: Mutex::default(), workspaces: OnceLock::new() }
    }

    pub fn resolve(&self, from: &str, specifier: &str, is_require: bool) -> Result<String, String> {
        let question = (from.to_owned(), specifier.to_owned(), is_require);
        let known = self.answers.lock().unwrap().get(&question).cloned();
        known.unwrap_or_else(|| {
            let answer = self.look_up(&self.tree.root().join(from), specifier, is_require);
            self.answers.lock().unwrap().insert(question, answer.clone());
            answer
        })
    }

    fn look_up(&self, from: &Path, specifier: &str, is_require: bool) -> Result<String, String> {
        let [configured, plain] = &self.resolvers[usize::from(is_require)];
        let find = |folder: &Path, specifier: &str| plain.resolve(folder, specifier).map(|found| found.into_path_buf());
        let folder = from.parent().unwrap_or(from);
        // A tsconfig that extends a package which is not installed must not hide the file next door.
        let found = configured
            .resolve_file(from, specifier)
            .map(|found| found.into_path_buf())
            .or_else(|_| find(folder, specifier));
        let path = match found {
            Ok(path) => Some(path),
            Err(ResolveError::Builtin { .. }) => return Err(NO_SUCH_CAPABILITY.into()),
            Err(_) => self
                .conventional_places(folder, specifier)
                .iter()
                .find_map(|(folder, specifier)| find(folder, specifier).ok()),
        };
        let missing = if specifier.starts_with(['.', '/', '#', '~', '$'])
            || specifier.starts_with("@/")
            || specifier.starts_with("@@/")
        {
            "was not found"
        } else {
            NOT_INSTALLED
        };
        let path = path.ok_or(missing)?;
        let path = self.typescript_source(from, &path).unwrap_or(path);
        self.tree.relative(&path).ok_or_else(|| "lies outside the repository".into())
    }

    /// TypeScript takes `x.ts` before `x.js`, which beside it is compiled output and may be stale.
    fn typescript_source(&self, from: &Path, found: &Path) -> Option<PathBuf> {
        let is_from_typescript = matches!(from.extension()?.to_str()?, "ts" | "tsx" | "mts" | "cts");
        // Of a package, it is the compiled code that runs.
        if !is_from_typescript || found.iter().any(|part| part == "node_modules") {
            return None;
        }
        let (_, sources) = COMPILED_FROM.iter().find(|(output, _)| found.extension() == Some(output.as_ref()))?;
        let mut siblings = sources.iter().map(|extension| found.with_extension(extension));
        siblings.find(|sibling| self.tree.entry(sibling) == Some(Entry::File))
    }

    /// Where a specifier leads once packages are linked and built, or a framework has written its tsconfig.
    fn conventional_places(&self, from: &Path, specifier: &str) -> Vec<(PathBuf, String)> {
        let (alias, rest) = specifier.split_once('/').unwrap_or((specifier, ""));
        let folders: &[&str] = match alias {
            "@" | "~" => &["./src/", "./", "./app/"],
            // Nuxt's names for the root, and SvelteKit's for its library.
            "@@" | "~~" => &["./"],
            "$lib" => &["./src/lib/"],
            _ => &[],
        };
        if !folders.is_empty() {
            let package = from.ancestors().find(|folder| self.tree.entry(&folder.join("package.json")).is_some());
            let package = package.unwrap_or(self.tree.root());
            return folders.iter().map(|folder| (package.to_owned(), format!("{folder}{rest}"))).collect();
        }
        let (name, subpath) = package_of(specifier);
        let package = if specifier.starts_with('.') {
            None
        } else {
            self.workspaces.get_or_init(|| self.find_workspaces()).get(name)
        };
        let attempts = [specifier.to_owned(), format!(".{subpath}"), format!("./src{subpath}")];
        package.into_iter().flat_map(|folder| attempts.clone().map(|attempt| (folder.clone(), attempt))).collect()
    }

    fn find_workspaces(&self) -> FxHashMap<String, PathBuf> {
        #[derive(serde::Deserialize)]
        struct Manifest {
            name: String,
        }
        let manifests = self.tree.listing().into_iter().flat_map(|listing| &listing.manifests);
        let named = manifests.filter_map(|path| {
            let manifest: Manifest = serde_json::from_str(&files::decode(&self.tree.read(path).ok()?).0).ok()?;
            Some((manifest.name, self.tree.root().join(path).parent()?.to_owned()))
        });
        named.collect()
    }
}

pub(super) fn options(condition: &str, with_tsconfig: bool) -> ResolveOptions {
    let list = |items: &str| items.split(' ').map(String::from).collect::<Vec<_>>();
    ResolveOptions {
        tsconfig: with_tsconfig.then_some(TsconfigDiscovery::Auto),
        condition_names: list(&format!("node {condition}")),
        extensions: list(".js .ts .tsx .jsx .mjs .mts .cjs .cts .json .vue .svelte"),
        extension_alias: COMPILED_FROM
            .map(|(output, sources)| {
                let meant = [output].into_iter().chain(sources.iter().copied());
                (format!(".{output}"), meant.map(|extension| format!(".{extension}")).collect())
            })
            .into(),
        main_fields: list("main module source"),
        builtin_modules: true,
        node_path: false,
        ..ResolveOptions::default()
    }
}

/// Splits `@scope/name/file` after the name.
pub(super) fn package_of(specifier: &str) -> (&str, &str) {
    let slashes_in_name = usize::from(specifier.starts_with('@'));
    specifier.split_at(specifier.match_indices('/').nth(slashes_in_name).map_or(specifier.len(), |(at, _)| at))
}

/// The resolver's view of a tree. Its interface demands a value that can be made from nothing.
#[derive(Clone)]
struct TreeFiles(Option<Arc<Tree>>);

impl TreeFiles {
    fn tree(&self) -> io::Result<&Tree> {
        self.0.as_deref().ok_or(io::ErrorKind::NotFound.into())
    }
}

impl FileSystem for TreeFiles {
    fn new() -> TreeFiles {
        TreeFiles(None)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.tree()?.read_absolute(&self.canonicalize(path)?)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        Ok(files::decode(&self.read(path)?).0.into_owned())
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.symlink_metadata(&self.canonicalize(path)?)
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let tree = self.tree()?;
        // The disk follows the links among a path's folders by itself, and a commit does not.
        let entry = match (tree.pinned_commit(), path.parent(), path.file_name()) {
            (Some(_), Some(folder), Some(name)) => tree.entry(&tree.canonical(folder)?.join(name)),
            _ => tree.entry(path),
        };
        let entry = entry.ok_or(io::ErrorKind::NotFound)?;
        Ok(FileMetadata::new(entry == Entry::File, entry == Entry::Folder, entry == Entry::Link))
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        Ok(self.tree()?.read_link(path)?)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        self.tree()?.canonical(path)
    }
}

/// Whether an import names one of Node's own modules.
pub fn is_built_in_module(specifier: &str) -> bool {
    let options = ResolveOptions { builtin_modules: true, ..Default::default() };
    matches!(oxc_resolver::Resolver::new(options).resolve("/", specifier), Err(ResolveError::Builtin { .. }))
}
