//! Tells a library that was copied into a project from the project's own code.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::repo::Tree;

/// Folders in which projects keep libraries, among code of their own.
const SHELVES: [&str; 9] = ["lib", "libs", "libraries", "external", "deps", "plugins", "assets", "public", "static"];
const LICENCES: [&str; 4] = ["LICENSE", "LICENSE.md", "LICENSE.txt", "COPYING"];

/// Whether a file on such a shelf has a release's banner, or lies in a folder with a licence of its own.
/// A folder with a `package.json` is taken for one of the project's own packages.
pub fn is_vendored(tree: &Tree, file: &str) -> bool {
    static BANNER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\A\s*/\*(?:!|[\s*]*@license)[^/]{0,100}\d+\.\d+\.\d+").expect("a valid pattern")
    });
    let is_on_shelf = |path: &Path| path.ancestors().skip(1).any(|above| SHELVES.iter().any(|it| above.ends_with(it)));
    let has = |folder: &Path, name: &str| folder.join(name).to_str().is_some_and(|path| tree.read(path).is_ok());
    let is_library = |folder: &Path| LICENCES.iter().any(|name| has(folder, name)) && !has(folder, "package.json");
    let mut folders = Path::new(file).ancestors().skip(1).filter(|folder| is_on_shelf(folder));
    folders.any(is_library) || is_on_shelf(Path::new(file)) && tree.read(file).is_ok_and(|text| BANNER.is_match(&text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_is_known_by_its_licence_or_its_banner() {
        let files = [
            ("server/libs/zip/LICENSE", "", None),
            ("server/libs/zip/lib/errors.js", "", Some(true)),
            ("public/js/chart.js", "/*! Chart v2.9.4 | MIT */", Some(true)),
            ("server/libs/format.js", "", Some(false)),
            ("src/index.js", "/*! Ours v1.0.0 */", Some(false)),
            ("ee/LICENSE", "", None),
            ("ee/billing.js", "", Some(false)),
            ("libs/ui/LICENSE", "", None),
            ("libs/ui/package.json", "{}", None),
            ("libs/ui/text.js", "", Some(false)),
        ];
        let folder = tempfile::tempdir().unwrap();
        for (path, text, _) in files {
            crate::files::write_atomic(&folder.path().join(path), text.as_bytes()).unwrap();
        }
        let tree = Tree::open(folder.path()).unwrap();
        for (path, expected) in files.iter().filter_map(|file| Some((file.0, file.2?))) {
            assert_eq!(is_vendored(&tree, path), expected, "{path}");
        }
    }
}
