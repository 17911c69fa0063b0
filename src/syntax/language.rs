//! Which files hold code, and in which dialect.

use std::borrow::Cow;
use std::sync::LazyLock;

use deno_ast::MediaType;
use regex::Regex;

use crate::repo::SourceFile;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Language {
    pub typescript: bool,
    pub jsx: bool,
    /// A module, and so strict, even without an import or export.
    pub module: bool,
}

pub fn is_source_path(path: &str) -> bool {
    SourceFile::has_source_name(path)
}

impl Language {
    pub(super) fn media_type(self) -> MediaType {
        match (self.typescript, self.jsx) {
            (true, true) => MediaType::Tsx,
            (true, false) => MediaType::TypeScript,
            (false, _) => MediaType::Jsx,
        }
    }

    /// The dialect of a file and its code. Markup is blanked, so that offsets in the code are offsets in the text.
    pub fn of<'a>(path: &str, text: &'a str) -> (Language, Cow<'a, str>) {
        let extension = &*path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
        if matches!(extension, "vue" | "svelte" | "astro") {
            let (language, code) = script_blocks(text, extension == "astro");
            return (language, code.into());
        }
        let language = Language {
            typescript: matches!(extension, "ts" | "tsx" | "mts" | "cts"),
            jsx: !matches!(extension, "ts" | "mts" | "cts"),
            module: matches!(extension, "mjs" | "mts"),
        };
        (language, text.into())
    }
}

fn script_blocks(text: &str, is_astro: bool) -> (Language, String) {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r#"(?s)<!--.*?-->|<script((?-u:\s)(?:"[^"]*"|'[^']*'|[^>"'/]|/[^>])*)?>(.*?)</script(?-u:\s)*>"#,
            r"(?s)\A(?-u:\s)*---(.*?)\n---",
            r#"(?-u)\b(?:lang|type)\s*=\s*["']?([\w/+]+)"#,
        ]
        .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    let [script, frontmatter, dialect] = &*PATTERNS;
    let mut language = Language { typescript: is_astro, jsx: false, module: true };
    let mut blocks: Vec<_> =
        frontmatter.captures(text).filter(|_| is_astro).and_then(|found| found.get(1)).into_iter().collect();
    for found in script.captures_iter(&text[blocks.first().map_or(0, |block| block.end())..]).collect::<Vec<_>>() {
        let named = found.get(1).and_then(|attributes| dialect.captures(attributes.as_str()));
        let named = named.as_ref().map_or("js", |named| &named[1]);
        if !matches!(
            named,
            "js" | "jsx" | "ts" | "tsx" | "typescript" | "module" | "text/javascript" | "text/typescript"
        ) {
            continue;
        }
        language.typescript |= named.starts_with("ts") || named.ends_with("typescript");
        language.jsx |= named.ends_with('x');
        blocks.extend(found.get(2));
    }
    let mut code = String::with_capacity(text.len());
    for block in blocks {
        let start = block.as_str().as_ptr() as usize - text.as_ptr() as usize;
        code.extend(std::iter::repeat_n(' ', start - code.len()));
        code += block.as_str();
        // The closing tag's place ends a line comment and an open statement.
        code += "\n;";
    }
    (language, code)
}
