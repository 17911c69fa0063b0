//! The dialect of a file.

use std::borrow::Cow;

use deno_ast::swc::parser::{EsSyntax, Syntax};
use deno_ast::{MediaType, get_syntax};

use super::markup::Scripts;
use crate::file_kind::{FileKind, extension, runtime_of};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Language {
    pub typescript: bool,
    pub jsx: bool,
    /// A module, and so strict, even without an import or export.
    pub module: bool,
}

impl Language {
    pub(super) fn media_type(self) -> MediaType {
        match (self.typescript, self.jsx) {
            (true, true) => MediaType::Tsx,
            (true, false) => MediaType::TypeScript,
            (false, _) => MediaType::Jsx,
        }
    }

    pub(super) fn syntax(self) -> Syntax {
        match get_syntax(self.media_type()) {
            // This allows decorators on either side of `export`.
            Syntax::Es(syntax) => Syntax::Es(EsSyntax { decorators_before_export: true, ..syntax }),
            other => other,
        }
    }

    /// The dialect of a file and its code. Markup is blanked, so that offsets in the code are offsets in the text.
    pub fn of<'a>(path: &str, text: &'a str) -> (Language, Cow<'a, str>) {
        if FileKind::of(path) == FileKind::Markup {
            let scripts = Scripts::of(path, text);
            return (scripts.language, scripts.code().into());
        }
        let extension = extension(path);
        let is_plain_typescript = match &*extension {
            _ if FileKind::of(path) == FileKind::Extensionless => {
                matches!(runtime_of(text.as_bytes()), Some(b"deno" | b"bun" | b"tsx" | b"ts-node"))
            }
            other => matches!(other, "ts" | "mts" | "cts"),
        };
        let language = Language {
            typescript: is_plain_typescript || matches!(&*extension, "tsx" | "gts"),
            jsx: !is_plain_typescript,
            module: matches!(&*extension, "mjs" | "mts"),
        };
        (language, text.into())
    }
}
