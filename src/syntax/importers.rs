//! Finds the files that import a file, without parsing any.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::FxHashMap;

use super::Project;

/// Larger files are bundles, which import nothing of the project's.
const LARGEST_IMPORTER: u64 = 256 << 10;

/// Every import in a project, by the last name in its specifier. Only those with a fitting name need resolving.
#[derive(Default)]
pub(super) struct ImportIndex(FxHashMap<String, Vec<Mention>>);

/// Text that looks like an import. It may stand in a comment.
struct Mention {
    file: String,
    specifier: String,
    is_require: bool,
}

impl ImportIndex {
    fn of(project: &Project) -> ImportIndex {
        static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?-u)(from|import|require)\s*\(?\s*["']([^"'\n]+)["']"#).expect("a valid pattern")
        });
        let mut index = ImportIndex::default();
        let Some(tree) = project.tree() else { return index };
        let Ok(listing) = tree.listing() else { return index };
        for file in listing.sources.iter().filter(|file| file.size < LARGEST_IMPORTER) {
            for found in IMPORT.captures_iter(&tree.read_listed(file).unwrap_or_default()) {
                let specifier = String::from_utf8_lossy(&found[2]).into_owned();
                let name = names_in(&specifier).next().unwrap_or_default().to_owned();
                let mention = Mention { file: file.path.clone(), specifier, is_require: &found[1] == b"require" };
                index.0.entry(name).or_default().push(mention);
            }
        }
        index
    }
}

impl Project {
    /// The other files that import, require or re-export a file directly. A snapshot has none.
    pub fn importers_of(&self, path: &str) -> BTreeSet<&str> {
        let index = self.import_index.get_or_init(|| ImportIndex::of(self));
        // A package's main file is imported by a folder's name, or by none at all, as in `from ".."`.
        let names: BTreeSet<&str> = names_in(path).chain([""]).collect();
        let mut importers = BTreeSet::new();
        for Mention { file, specifier, is_require } in names.into_iter().filter_map(|name| index.0.get(name)).flatten()
        {
            if file != path && self.resolve(file, specifier, *is_require).is_ok_and(|found| found == path) {
                importers.insert(file.as_str());
            }
        }
        importers
    }
}

/// From the last: `csv` and `lib` for `lib/csv.js`, and for `lib/csv/index.ts` too.
fn names_in(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit('/').map(|part| part.split('.').next().unwrap_or(part)).filter(|name| *name != "index")
}
