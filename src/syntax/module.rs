//! One parsed file.

use std::sync::OnceLock;

use anyhow::{Result, bail};

use super::generated::is_generated_text;
use super::holes;
use super::markup::Scripts;
use super::nesting::is_too_deep;
use super::outline::Form;
use super::{Language, Outline, Positions, Range, Target, flow, with_parser_stack};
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
    unread: Vec<String>,
    /// Found when first asked for, which a search never does.
    pub(super) inlines: OnceLock<Vec<Target>>,
}

/// How the code stands in the text.
enum CodeForm {
    Plainly,
    /// With the code that is left without the types.
    InFlow(String),
    InMarkup(String),
}

impl Module {
    pub fn parse(path: &str, text: String) -> Result<Module> {
        if text.starts_with("version https://git-lfs.github.com/spec/") {
            bail!("it is a Git LFS pointer, not the file itself");
        }
        let text = if path.ends_with(".json") { format!("module.exports={text}") } else { text };
        let mut unread = Vec::new();
        let (outline, form) = with_parser_stack(|| match FileKind::of(path) {
            FileKind::Markup => read_markup(path, &text, &mut unread),
            _ => read_code(&text, Language::of(path, &text).0),
        })?;
        unread.extend(left_out_functions(&outline, &text));
        Ok(Module {
            path: path.into(),
            is_generated: is_generated_text(&text),
            text,
            outline,
            form,
            unread,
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
            CodeForm::InFlow(code) | CodeForm::InMarkup(code) => code,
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
        matches!(self.form, CodeForm::InMarkup(_))
    }

    /// For each script of a page, or statement, that was left out, why.
    pub fn unread(&self) -> &[String] {
        &self.unread
    }

    /// Whether an edit broke a script of a page, or put types into JavaScript that had none. Such a file still parses.
    pub fn parses_worse_than(&self, earlier: &Module) -> bool {
        let has_new_types = matches!((&earlier.form, &self.form), (CodeForm::Plainly, CodeForm::InFlow(_)));
        has_new_types
            || self.outline.recovery.skips > earlier.outline.recovery.skips
            || self.unread().len() > earlier.unread().len()
    }
}

fn read_code(text: &str, language: Language) -> Result<(Outline, CodeForm)> {
    let as_flow = || {
        let code = flow::without_types(text);
        Ok((Outline::of(&code, language)?, CodeForm::InFlow(code)))
    };
    let may_be_flow = || !language.typescript && !is_too_deep(text.as_bytes());
    if !language.typescript && flow::has_pragma(text) && may_be_flow() {
        return as_flow();
    }
    match Outline::of(text, language) {
        // Babel strips Flow's types from files that lack the comment too.
        Err(error) if may_be_flow() => as_flow().map_err(|_: anyhow::Error| error),
        Ok(outline) if outline.recovery.skips > 0 && may_be_flow() => {
            let better = as_flow().ok().filter(|(stripped, _)| stripped.recovery.skips < outline.recovery.skips);
            Ok(better.unwrap_or((outline, CodeForm::Plainly)))
        }
        Ok(outline) => Ok((outline, CodeForm::Plainly)),
        Err(error) => Err(error),
    }
}

/// A statement without a bracket or an arrow, such as an export, holds nothing to search.
fn left_out_functions(outline: &Outline, text: &str) -> impl Iterator<Item = String> {
    let mut positions = Positions::new(text);
    let may_hold_function =
        |statement: &&Range| text.get(statement.indexes()).is_none_or(|code| code.contains('(') || code.contains("=>"));
    let statements = outline.recovery.left_out.iter().filter(may_hold_function);
    statements.map(move |it| format!("the statement at line {} has a syntax error", positions.of(it.start).line))
}

fn read_markup(path: &str, text: &str, unread: &mut Vec<String>) -> Result<(Outline, CodeForm)> {
    let scripts = Scripts::of(path, text);
    unread.extend(scripts.foreign_scripts());
    let error = match holes::outline_with_markup(path, text, scripts.code(), scripts.language) {
        Ok((outline, code)) => return Ok((outline, CodeForm::InMarkup(code))),
        Err(error) => error,
    };
    let code = scripts.code_that_parses(unread);
    match Outline::of(&code, scripts.language) {
        Ok(outline) if !code.is_empty() => Ok((outline, CodeForm::InMarkup(code))),
        _ => Err(error),
    }
}
