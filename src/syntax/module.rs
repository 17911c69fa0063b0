//! One parsed file.

use std::sync::OnceLock;

use anyhow::{Result, bail};

use super::generated::is_generated_text;
use super::holes;
use super::markup::Scripts;
use super::nesting::is_too_deep;
use super::outline::Form;
use super::{Language, Outline, Target, flow, with_parser_stack};
use crate::file_kind::FileKind;
use crate::files;

pub struct Module {
    /// Relative to the tree's root, with `/`.
    pub path: String,
    /// Decoded, without a byte-order mark. All offsets are in this.
    pub text: String,
    pub outline: Outline,
    is_generated: bool,
    form: CodeForm,
    /// Found when first asked for, which a search never does.
    pub(super) inlines: OnceLock<Vec<Target>>,
}

/// How the code stands in the text.
enum CodeForm {
    Plainly,
    /// With the code that is left without the types.
    InFlow(String),
    InMarkup {
        code: String,
        unread: Vec<String>,
    },
}

impl Module {
    pub fn parse(path: &str, text: String) -> Result<Module> {
        if text.starts_with("version https://git-lfs.github.com/spec/") {
            bail!("it is a Git LFS pointer, not the file itself");
        }
        let text = if path.ends_with(".json") { format!("module.exports={text}") } else { text };
        let (outline, form) = with_parser_stack(|| match FileKind::of(path) {
            FileKind::Markup => read_markup(path, &text),
            _ => read_code(&text, Language::of(path, &text).0),
        })?;
        Ok(Module {
            path: path.into(),
            is_generated: is_generated_text(&text),
            text,
            outline,
            form,
            inlines: OnceLock::new(),
        })
    }

    pub fn from_bytes(path: &str, bytes: &[u8]) -> Result<Module> {
        Module::parse(path, files::decode(bytes).0.into_owned())
    }

    /// What was parsed: the text, with spaces in place of Flow's types, and of markup other than its expressions.
    pub fn code(&self) -> &str {
        match &self.form {
            CodeForm::Plainly => &self.text,
            CodeForm::InFlow(code) | CodeForm::InMarkup { code, .. } => code,
        }
    }

    /// The code that runs when the file loads: [`Module::code`] without the expressions of its markup.
    pub fn scripts(&self) -> String {
        let mut code = self.code().to_owned();
        for hole in self.outline.functions.iter().filter(|function| function.form == Form::Hole) {
            code.replace_range(hole.range.indexes(), &" ".repeat(hole.range.len()));
        }
        code
    }

    /// Whether the text, whatever its path, looks minified, bundled or compiled.
    pub fn is_generated(&self) -> bool {
        self.is_generated
    }

    pub fn has_markup(&self) -> bool {
        matches!(self.form, CodeForm::InMarkup { .. })
    }

    /// For each script of a page that was left out, why.
    pub fn unread(&self) -> &[String] {
        if let CodeForm::InMarkup { unread, .. } = &self.form { unread } else { &[] }
    }

    /// Whether an edit broke a script of a page, or put types into JavaScript that had none. Such a file still parses.
    pub fn parses_worse_than(&self, earlier: &Module) -> bool {
        let has_new_types = matches!((&earlier.form, &self.form), (CodeForm::Plainly, CodeForm::InFlow(_)));
        has_new_types
            || self.outline.parser_skips > earlier.outline.parser_skips
            || self.unread().len() > earlier.unread().len()
    }
}

fn read_code(text: &str, language: Language) -> Result<(Outline, CodeForm)> {
    let as_flow = || {
        let code = flow::without_types(text);
        Ok((Outline::of(&code, language)?, CodeForm::InFlow(code)))
    };
    let may_be_flow = || !language.typescript && !is_too_deep(text.as_bytes());
    if flow::has_pragma(text) && may_be_flow() {
        return as_flow();
    }
    match Outline::of(text, language) {
        // Babel strips Flow's types from files that lack the comment too.
        Err(error) if may_be_flow() => as_flow().map_err(|_: anyhow::Error| error),
        Ok(outline) if outline.parser_skips > 0 && may_be_flow() => {
            let better = as_flow().ok().filter(|(stripped, _)| stripped.parser_skips < outline.parser_skips);
            Ok(better.unwrap_or((outline, CodeForm::Plainly)))
        }
        Ok(outline) => Ok((outline, CodeForm::Plainly)),
        Err(error) => Err(error),
    }
}

fn read_markup(path: &str, text: &str) -> Result<(Outline, CodeForm)> {
    let scripts = Scripts::of(path, text);
    let (code, mut unread) = (scripts.code(), scripts.foreign_scripts());
    let error = match holes::outline_with_markup(path, text, code, scripts.language) {
        Ok((outline, code)) => return Ok((outline, CodeForm::InMarkup { code, unread })),
        Err(error) => error,
    };
    let code = scripts.code_that_parses(&mut unread);
    match Outline::of(&code, scripts.language) {
        Ok(outline) if !code.is_empty() => Ok((outline, CodeForm::InMarkup { code, unread })),
        _ => Err(error),
    }
}
