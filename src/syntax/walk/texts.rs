//! The text that JSX or a component's markup shows, with the expressions in it.

use super::super::outline::{Form, ShownText};
use super::functions::Parts;
use super::*;

/// Text that runs through child elements, as in `<b>{minutes}</b>:<b>{seconds}</b>`, is one phrase only if it is short.
const MOST_PARTS_ACROSS_ELEMENTS: usize = 8;

impl<'a> Walker<'a> {
    pub(super) fn jsx_children(&mut self, children: &[JSXChild<'a>]) {
        let (first, jsx_expressions) = (self.out.text_parts.len(), self.jsx_expressions);
        let (mut start, mut has_own_text) = (first, false);
        for child in children {
            let (end, tokens, jsx_before) = (self.out.text_parts.len(), self.out.tokens.len(), self.jsx_expressions);
            self.visit_jsx_child(child);
            let (range, is_hole) = match child {
                JSXChild::Text(text) if is_layout(&text.value) => continue,
                JSXChild::Text(_) => (range_of(child), false),
                JSXChild::ExpressionContainer(container) => match container.expression.as_expression() {
                    None => continue,
                    Some(hole) if self.jsx_expressions == jsx_before => (range_of(hole), true),
                    Some(_) => (Range::default(), false),
                },
                _ => (Range::default(), false),
            };
            if range.is_empty() {
                self.add_text(start..end);
                start = self.out.text_parts.len();
            } else {
                has_own_text = true;
                let tokens = self.tokens_since(tokens as u32);
                self.out.text_parts.push(TextPart { range, is_hole, in_template: false, tokens });
            }
        }
        let end = self.out.text_parts.len();
        self.add_text(start..end);
        let is_one_phrase = has_own_text && end - first <= MOST_PARTS_ACROSS_ELEMENTS;
        if start > first && is_one_phrase && self.jsx_expressions == jsx_expressions {
            self.add_text(first..end);
        }
    }

    /// A label before the first hole says nothing, and a hole alone is an expression like any other.
    fn add_text(&mut self, parts: std::ops::Range<usize>) {
        let first_hole = parts.clone().find(|&index| self.out.text_parts[index].is_hole);
        if let Some(start) = first_hole.filter(|start| start + 1 < parts.end) {
            let parts = Range { start: start as u32, end: parts.end as u32 };
            self.out.texts.push(ShownText { parts, scope: self.scope });
        }
    }

    pub(super) fn template(&mut self, template: &TemplateLiteral<'a>) {
        self.token(SyntaxToken::Template);
        if template.expressions.len() < 2 {
            return self.visit_expressions(&template.expressions);
        }
        let mut parts = Vec::with_capacity(template.expressions.len() * 2);
        for (hole, literal) in template.expressions.iter().zip(&template.quasis[1..]) {
            let start = self.out.tokens.len() as u32;
            self.visit_expression(hole);
            let part = TextPart { range: range_of(hole), is_hole: true, in_template: true, tokens: Range::default() };
            parts.push(TextPart { tokens: self.tokens_since(start), ..part });
            parts.extend((!literal.value.raw.is_empty()).then(|| TextPart {
                range: range_of(literal),
                is_hole: false,
                ..part
            }));
        }
        self.out.templates.push((parts, self.scope));
    }

    pub(super) fn expect_markup(&mut self, texts: &[Vec<TextPart>]) {
        for parts in texts {
            self.out.text_parts.extend(parts);
            self.add_text(self.markup_parts..self.out.text_parts.len());
            self.markup_parts = self.out.text_parts.len();
        }
    }

    /// The index of the markup's text part that a statement stands for.
    pub(super) fn hole_at(&self, expression: &Expression<'a>) -> Option<usize> {
        let parts = self.out.text_parts.get(..self.markup_parts).filter(|parts| !parts.is_empty())?;
        parts.binary_search_by_key(&range_of(expression).start, |part| part.range.start).ok()
    }

    pub(super) fn hole(&mut self, part: usize, expression: &Expression<'a>) {
        let range = range_of(expression);
        let parts = Parts { range, inside: range.start, form: Form::Hole, is_arrow: true, params: None };
        self.in_function(parts, NOWHERE, |walker| {
            let unit = walker.in_unit(range, UnitKind::Expression, |walker| walker.visit_expression(expression));
            walker.out.text_parts[part].tokens = walker.out.unit(unit).tokens;
        });
    }
}

/// JSX shows nothing for white space with a line break in it.
fn is_layout(text: &str) -> bool {
    text.trim_ascii().is_empty() && text.contains('\n')
}
