//! Tells minified, bundled, compiled and vendored files from those that people edit.

use std::sync::LazyLock;

use memchr::memmem::Finder;

/// In bytes. A larger file is taken for a bundle.
pub const LARGEST_WRITTEN_FILE: u64 = 512 << 10;

pub fn is_generated_path(path: &str) -> bool {
    const FOLDERS: [&str; 14] = [
        "node_modules",
        "bower_components",
        "vendored",
        "third_party",
        "third-party",
        "dist",
        "compiled",
        "generated",
        "__generated__",
        ".next",
        ".nuxt",
        ".output",
        ".svelte-kit",
        ".yarn",
    ];
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    // `build/` and `out/` hold output only as JavaScript, and not below `src/`.
    let is_output = name.ends_with("js") && matches!(folders.split('/').next(), Some("build" | "out"));
    is_output
        || is_vendored(folders, name)
        || folders.split('/').any(|folder| FOLDERS.contains(&folder))
        || [".min.", "-min.", ".bundle.", ".umd.", ".generated."].iter().any(|mark| name.contains(mark))
}

/// A shop has vendors too, and pages and components about them.
fn is_vendored(folders: &str, name: &str) -> bool {
    const FEATURES: [&str; 10] =
        ["admin", "api", "components", "controllers", "features", "modules", "pages", "routes", "screens", "views"];
    let is_component = [".jsx", ".tsx", ".vue", ".svelte", ".astro"].iter().any(|extension| name.ends_with(extension));
    let mut outside_features = folders.split('/').take_while(|folder| !FEATURES.contains(folder));
    !is_component && outside_features.any(|folder| matches!(folder, "vendor" | "vendors"))
}

pub fn is_generated_text(text: &str) -> bool {
    const HEAD_MARKS: [&str; 8] = [
        "@generated",
        "DO NOT EDIT",
        "webpackBootstrap",
        "webpackUniversalModuleDefinition",
        "__nccwpck_require__",
        "var __defProp = ",
        "Object.defineProperty(exports, \"__esModule\"",
        "Object.defineProperty(exports, '__esModule'",
    ];
    static HEAD: LazyLock<[Finder; 8]> = LazyLock::new(|| HEAD_MARKS.map(Finder::new));
    static TAIL: LazyLock<Finder> = LazyLock::new(|| Finder::new("\n//# sourceMappingURL="));
    let bytes = text.as_bytes();
    let (head, tail) = (&bytes[..bytes.len().min(2048)], &bytes[bytes.len().saturating_sub(512)..]);
    bytes.len() as u64 > LARGEST_WRITTEN_FILE
        || HEAD.iter().any(|mark| mark.find(head).is_some())
        || TAIL.find(tail).is_some()
        || is_minified(bytes)
}

/// Long lines dense with statements; one long string or table in a written file is not that.
pub fn is_minified(bytes: &[u8]) -> bool {
    let lines = memchr::memchr_iter(b'\n', bytes).count() + 1;
    bytes.len() / lines > 250 && memchr::memchr3_iter(b';', b'{', b'(', bytes).count() > bytes.len() / 60
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shops_vendors_are_not_vendored_code() {
        for path in ["vendor/ms.js", "src/vendor/ms/index.ts", "public/js/vendors/ui/components/tabs.js"] {
            assert!(is_generated_path(path), "{path}");
        }
        for path in ["app/vendor/orders/page.tsx", "src/pages/vendors/export.js", "server/routes/vendor/csv.ts"] {
            assert!(!is_generated_path(path), "{path}");
        }
    }
}
