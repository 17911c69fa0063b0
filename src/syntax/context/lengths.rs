//! Signs that a cut must go on counting code units, where its source now makes a list of characters.

use std::sync::LazyLock;

use regex::Regex;

use super::conditions::plain;
use crate::syntax::markup::pattern;
use crate::syntax::{Candidate, Target};

/// A parameter that is named as a document, or has a limit of three digits or more.
static FOR_LONG_TEXT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)\A\w*(?:html|content|body|output|log|markdown|json)\b|=\s*[0-9][0-9_]{2}"));

impl Candidate {
    /// Whether it is a function for texts that are too long to be copied into a list, just to keep their start.
    pub fn takes_long_text(&self) -> bool {
        let (outline, Target::Function(id)) = (&self.module.outline, &self.target) else { return false };
        let mut params = outline.params_of(outline.function(*id)).iter();
        params.any(|param| FOR_LONG_TEXT.is_match(&self.module.text[param.range.indexes()]))
    }

    /// A text that it gets, if other code compares the length of that with something.
    pub fn length_tested_outside(&self) -> Option<String> {
        let (text, own) = (&self.module.text, self.range().indexes());
        let is_inline = matches!(self.target, Target::Inline(_));
        // In a component's markup, each expression is a function of its own.
        let is_in_function =
            |function: &Candidate| is_inline && function.range().len() > own.len() && !self.module.has_markup();
        let function = Candidate::around(&self.module, self.range()).filter(is_in_function);
        let around = function.map_or(0..text.len(), |function| function.range().indexes());
        let outside = plain(&[&text[around.start..own.start], &text[own.end..around.end]].join("\n"));

        let given: Vec<String> = match self.reading() {
            Some(reading) => reading.inputs.iter().map(|input| plain(&input.text)).collect(),
            None => {
                let call = Regex::new(&format!(r"(?-u)\b{}\(\s*([\w$.]+)", regex::escape(&self.name()))).ok()?;
                call.captures_iter(&outside).map(|found| found[1].to_owned()).collect()
            }
        };
        given.into_iter().find(|input| {
            let test = format!(
                r"(^|[^[:word:].]){}\.length( \?\? 0\))?[[:space:]]*[<>]=?[[:space:]]*[^0 =]",
                regex::escape(input)
            );
            Regex::new(&test).is_ok_and(|test| test.is_match(&outside))
        })
    }
}
