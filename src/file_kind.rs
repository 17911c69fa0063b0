//! Which files hold JavaScript or TypeScript, by their names and first lines.

use std::sync::LazyLock;

use regex::bytes::Regex;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Code,
    /// A page, a template or a component, with its code in `<script>` tags.
    Markup,
    /// Code if its first line names a JavaScript runtime.
    Extensionless,
    /// Code in a language that compiles to JavaScript, which is not read.
    Foreign,
    /// A template that may have scripts, in a syntax that is not read.
    ForeignMarkup,
    Other,
}

impl FileKind {
    pub fn of(path: &str) -> FileKind {
        match &*extension(path) {
            "ts" | "mts" | "cts" if path.rsplit('.').nth(1) == Some("d") && path.matches('.').count() > 1 => {
                FileKind::Other
            }
            "js" | "jsx" | "mjs" | "cjs" | "es6" | "jsm" | "gs" | "gjs" | "ts" | "tsx" | "mts" | "cts" | "gts" => {
                FileKind::Code
            }
            "vue" | "svelte" | "astro" | "riot" | "html" | "htm" | "xhtml" | "ejs" | "erb" | "hbs" | "handlebars"
            | "mustache" | "njk" | "jinja" | "jinja2" | "j2" | "twig" | "liquid" | "php" | "phtml" | "jsp" | "aspx"
            | "cshtml" | "gohtml" | "tmpl" | "tpl" | "ftl" | "eex" | "heex" => FileKind::Markup,
            "" => FileKind::Extensionless,
            "coffee" | "litcoffee" | "cjsx" | "civet" | "imba" | "marko" => FileKind::Foreign,
            "pug" | "jade" | "haml" | "slim" | "mdx" => FileKind::ForeignMarkup,
            _ => FileKind::Other,
        }
    }
}

/// Whether a file's name says that it is searched. A script without an extension is known only by its first line.
pub fn is_source_path(path: &str) -> bool {
    matches!(FileKind::of(path), FileKind::Code | FileKind::Markup)
}

/// In lower case; empty if there is none.
pub fn extension(path: &str) -> String {
    std::path::Path::new(path).extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The JavaScript runtime that a `#!` line names.
pub fn runtime_of(content: &[u8]) -> Option<&[u8]> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\A#!(?:[^\n]*?[/ \t])?(node|nodejs|babel-node|zx|deno|bun|tsx|ts-node)(?:\s|\z)")
            .expect("a valid pattern")
    });
    Some(LINE.captures(content)?.get(1)?.as_bytes())
}

/// Whether a [`FileKind::ForeignMarkup`] has a block of code: Pug's, Haml's or Slim's, or a function in MDX.
pub fn has_foreign_script(content: &[u8]) -> bool {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let block = r"[ \t]*(?:script(?:\([^\n]*\))?\.|:javascript|javascript:)\s*$";
        Regex::new(&format!(r"(?m-u)^(?:{block}|export [^\n]*(?:function|=>))")).expect("a valid pattern")
    });
    // An example in a code fence is not run.
    let outside_fences = String::from_utf8_lossy(content).split("\n```").step_by(2).collect::<Vec<_>>().join("\n");
    START.is_match(outside_fences.as_bytes())
}
