//! Tells minified, bundled, compiled and vendored files from those that people edit.

use memchr::memmem;

pub fn is_generated_path(path: &str) -> bool {
    const FOLDERS: [&str; 16] = [
        "node_modules",
        "bower_components",
        "vendor",
        "vendors",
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
        || folders.split('/').any(|folder| FOLDERS.contains(&folder))
        || [".min.", "-min.", ".bundle.", ".umd.", ".generated."].iter().any(|mark| name.contains(mark))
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
    let bytes = text.as_bytes();
    let (head, tail) = (&bytes[..bytes.len().min(2048)], &bytes[bytes.len().saturating_sub(512)..]);
    bytes.len() > 512 << 10
        || HEAD_MARKS.iter().any(|mark| memmem::find(head, mark.as_bytes()).is_some())
        || memmem::find(tail, b"\n//# sourceMappingURL=").is_some()
        || is_minified(bytes)
}

/// Long lines dense with statements; one long string or table in a written file is not that.
fn is_minified(bytes: &[u8]) -> bool {
    let lines = memchr::memchr_iter(b'\n', bytes).count() + 1;
    bytes.len() / lines > 250 && memchr::memchr3_iter(b';', b'{', b'(', bytes).count() > bytes.len() / 60
}
