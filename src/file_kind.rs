//! Which files hold JavaScript or TypeScript, by their names and first lines.

use std::sync::LazyLock;

use regex::bytes::Regex;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Code,
    /// A page, a template or a component, with its code in `<script>` tags.
    Markup,
    /// Code if its first lines name a JavaScript runtime. It has no extension, or one that any program may have.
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
            "js" | "jsx" | "mjs" | "cjs" | "es" | "es6" | "jsm" | "sjs" | "ssjs" | "xsjs" | "jxa" | "gs" | "gjs"
            | "ts" | "tsx" | "mts" | "cts" | "gts" => FileKind::Code,
            "vue" | "svelte" | "astro" | "riot" | "html" | "htm" | "xhtml" | "shtml" | "hta" | "asp" | "ascx"
            | "jspf" | "cfm" | "vm" | "razor" | "eta" | "dust" | "webc" | "ejs" | "erb" | "hbs" | "handlebars"
            | "mustache" | "njk" | "jinja" | "jinja2" | "j2" | "twig" | "liquid" | "php" | "phtml" | "jsp" | "aspx"
            | "cshtml" | "gohtml" | "tmpl" | "tpl" | "ftl" | "eex" | "heex" => FileKind::Markup,
            "" | "cgi" | "fcgi" | "command" => FileKind::Extensionless,
            // As in `tool-1.2`.
            version if version.bytes().all(|byte| byte.is_ascii_digit()) => FileKind::Extensionless,
            "coffee" | "litcoffee" | "cjsx" | "civet" | "imba" | "marko" => FileKind::Foreign,
            "pug" | "jade" | "haml" | "slim" | "mdx" | "svg" | "xsl" | "xslt" | "xul" | "wsf" => {
                FileKind::ForeignMarkup
            }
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

/// The JavaScript runtime that a `#!` line names, or that a shell is told to `exec` in a comment on the next line.
pub fn runtime_of(content: &[u8]) -> Option<&[u8]> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        let (exec, runtime) = (r"[^\n]*\n[^\n]*//[^\n]*\bexec\b", "node|nodejs|babel-node|zx|deno|bun|tsx|ts-node");
        Regex::new(&format!(r"(?-u)\A#!(?:{exec})??(?:[^\n]*?[/ \t])?({runtime})(?:[\s)]|\z)"))
            .expect("a valid pattern")
    });
    Some(LINE.captures(content)?.get(1)?.as_bytes())
}

/// Whether a [`FileKind::ForeignMarkup`] has a block of code: in a tag, Pug's, Haml's or Slim's, or a function in MDX.
pub fn has_foreign_script(content: &[u8]) -> bool {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let block = r"[ \t]*(?:script(?:\([^\n]*\))?\.|:javascript|javascript:)\s*$";
        let tag = r"<script(?:\s[^>]*[^/>])?>\s*(?:<!|[^<\s])";
        Regex::new(&format!(r"(?m-u){tag}|^(?:{block}|export [^\n]*(?:function|=>))")).expect("a valid pattern")
    });
    // An example in a code fence is not run.
    let outside_fences = String::from_utf8_lossy(content).split("\n```").step_by(2).collect::<Vec<_>>().join("\n");
    START.is_match(outside_fences.as_bytes())
}
