//! What can be told from a path alone.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

static TEST: LazyLock<Regex> = LazyLock::new(|| {
    let folders = "tests?|specs?|e2e|cypress|fixtures?|mocks|testdata|__(tests?|mocks|snapshots|fixtures)__";
    let files = [
        r"([^/]*[._-])?(tests?|specs?|e2e|test-d)\.[cm]?[jt]sx?",
        // Without a name before it, `cy.js` is the Welsh locale.
        r"[^/]+\.cy\.[cm]?[jt]sx?",
        r"[^/]+\.(test|spec)\.[^/]+",
        r"test[_-][^/]*|setupTests\.[[:word:]]+|[^/]*\.snap(shot)?",
    ];
    Regex::new(&format!("(^|/)(({folders})/|({})$)", files.join("|"))).expect("a valid pattern")
});

/// Whether a file is a test, or data for one, by the conventions of the common test runners.
pub fn is_test_path(path: &str) -> bool {
    TEST.is_match(path)
}

/// Whether a file is neither a test nor only for the project's developers.
pub fn is_shipped(path: &str) -> bool {
    !is_test_path(path) && !is_for_developers(path)
}

/// `scripts/release.js` is, but `public/scripts/app.js` is the application.
fn is_for_developers(path: &str) -> bool {
    const DEVELOPERS_FOLDERS: [&str; 6] = ["scripts", "_scripts", "examples", "benchmarks", "mockdata", "mock-data"];
    const SHIPPED_FOLDERS: [&str; 7] = ["src", "app", "lib", "public", "static", "assets", "www"];
    let mut folders = path.split('/').take_while(|folder| !SHIPPED_FOLDERS.contains(folder));
    // Further down, `tools` is often what a server offers to a model.
    folders.any(|folder| DEVELOPERS_FOLDERS.contains(&folder))
        || path.starts_with("tools/")
        || [".stories.", ".storybook/"].iter().any(|mark| path.contains(mark))
}

/// An absolute path without `..`, worked out without following links.
pub fn normalized(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            _ => plain.push(part),
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_for_developers_is_told_from_what_is_shipped() {
        for path in ["scripts/a.js", "web/examples/a.js", "tools/a.js", "src/A.stories.tsx", "web/.storybook/main.js"] {
            assert!(is_for_developers(path), "{path}");
        }
        for path in ["public/scripts/a.js", "server/tools/a.js", "src/stories/a.js"] {
            assert!(!is_for_developers(path), "{path}");
        }
    }

    #[test]
    fn tests_are_told_from_code_with_a_similar_name() {
        let tests =
            "test.js a/tests/x.json a.spec.tsx a_test.mjs test-a.js a.test.vue a.cy.ts __tests__/a.js mocks/a.js";
        assert_eq!(tests.split(' ').find(|path| !is_test_path(path)), None);
        let code = "src/latest.js contest/a.js inspect.ts locale/cy.js special.js";
        assert_eq!(code.split(' ').find(|path| is_test_path(path)), None);
    }
}
