//! The files that checks rely on. An edit that changes one proves nothing.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::Argv;
use crate::paths::is_test_path;
use crate::repo::worktree::ChangedPath;

static CONFIGURATION: LazyLock<Regex> = LazyLock::new(|| {
    let files = [
        r"package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-(lock|workspace)\.yaml|bun\.lockb?|bunfig\.toml",
        r"(deno|biome|turbo|nx|lerna|angular|[tj]sconfig[^/]*)\.jsonc?|deno\.lock|fixrelay\.toml",
        r"[^/]*\.(config|conf)(\.\w+)?\.([cm]?[jt]s|json)|(jest|vitest)\.[^/]*",
        r"(GNUm|[Mm])akefile|[Jj]ustfile|([Gg]ulp|[Gg]runt)file\.\w+",
        // Hidden files are nearly always a tool's settings.
        r"\.[^/]+",
    ];
    let folders = r"\.(github|gitea|circleci|husky|yarn|ci|config)";
    Regex::new(&format!("(^|/)({folders}/|({})$)", files.join("|"))).expect("a valid pattern")
});

/// The kind of frozen file that a change touches; `None` if it is harmless, as a new test is.
pub fn breach(change: &ChangedPath) -> Option<&'static str> {
    if CONFIGURATION.is_match(&change.path) {
        return Some("package or tool configuration");
    }
    // A test runner picks a new mock up by itself.
    let counts = !change.is_new || change.path.contains("__mocks__/");
    (counts && is_test_path(&change.path)).then_some("a test")
}

/// The paths, from the top, that commands run in `subfolder` may name: as arguments, or in the package's scripts.
pub fn named_by(commands: &[Argv], subfolder: &Path, manifest: &serde_json::Value) -> BTreeSet<String> {
    let (mut words, mut pending) = (BTreeSet::new(), commands.concat());
    while let Some(text) = pending.pop() {
        let parts = text.split(|letter: char| letter.is_whitespace() || "=;&|<>()'\"".contains(letter));
        for word in parts.chain([&*text]).filter(|word| words.insert(word.to_string())) {
            let scripts = ["", "pre", "post"].map(|when| manifest["scripts"][format!("{when}{word}")].as_str());
            pending.extend(scripts.into_iter().flatten().map(String::from));
        }
    }
    words.iter().filter_map(|word| from_top(subfolder, word)).collect()
}

/// A path that starts in `subfolder`, from the top and without dots; `None` if it leads outside.
pub fn from_top(subfolder: &Path, path: &str) -> Option<String> {
    let mut plain = PathBuf::new();
    for part in subfolder.join(path).components() {
        match part {
            Component::Normal(name) => plain.push(name),
            Component::CurDir => {}
            Component::ParentDir if plain.pop() => {}
            _ => return None,
        }
    }
    Some(plain.to_string_lossy().into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_breach(path: &str, is_new: bool) -> bool {
        breach(&ChangedPath { path: path.into(), is_new }).is_some()
    }

    #[test]
    fn tests_and_configuration_are_frozen() {
        let frozen = "test.js a/tests/x.json src/a.spec.tsx a_test.mjs test-a.js web/package.json .npmrc \
            tsconfig.build.json vite.config.mts .github/workflows/ci.yml __snapshots__/a.snap";
        assert!(frozen.split(' ').all(|path| is_breach(path, false)));
        let free = "src/latest.js src/contest/a.js src/config.js src/inspect.ts README.md .vitepress/theme/a.js";
        assert!(!free.split(' ').any(|path| is_breach(path, false)));
        assert!(!is_breach("test/new.test.js", true) && is_breach("jest.config.js", true));
    }

    #[test]
    fn scripts_are_followed_to_the_files_that_they_run() {
        let manifest = serde_json::json!({"scripts": {"test": "npm run unit", "unit": "node ../tools/run.js"}});
        let named = named_by(&[vec!["npm".into(), "test".into()]], Path::new("web"), &manifest);
        assert!(named.contains("tools/run.js"));
    }
}
