//! Walks a statement up to some code in it, and keeps the brackets that are still open there.

use super::{Test, is_in_name};
use crate::syntax::Module;
use crate::syntax::flow::tokens::{RoughToken, Tokens};
use crate::syntax::outline::flags;

/// The statement itself, or a bracket, template or JSX element in it.
#[derive(Default)]
pub struct Enclosure<'a> {
    /// One of `(`, `[`, `{`, `` ` `` and `<`; empty for the statement.
    pub opener: &'a str,
    pub start: usize,
    /// How many items or arguments come before the one that is being read.
    pub commas: usize,
    /// The name before the colon, in an object.
    pub property: Option<&'a str>,
    /// The tests of the `?:` that the code is a branch of.
    choices: Vec<Test<'a>>,
    /// What stands before the last `||`, and between that and the last `&&`.
    before_or: Option<&'a str>,
    before_and: Option<&'a str>,
    /// Where the expression starts that is being read, and its part after the last `||`.
    expression: usize,
    alternative: usize,
}

impl<'a> Enclosure<'a> {
    fn opened_by(opener: &'a str, start: usize) -> Enclosure<'a> {
        let inside = start + opener.len();
        Enclosure { opener, start, expression: inside, alternative: inside, ..Enclosure::default() }
    }

    pub fn tests(&self) -> impl Iterator<Item = Test<'a>> + use<'a> {
        let logic = [self.before_or.zip(Some(false)), self.before_and.zip(Some(true))];
        self.choices.clone().into_iter().chain(logic.into_iter().flatten())
    }

    fn start_expression(&mut self, offset: usize) {
        (self.expression, self.alternative, self.before_or, self.before_and) = (offset, offset, None, None);
    }

    fn read_operator(&mut self, code: &'a str, token: RoughToken) {
        let so_far = &code[self.expression..token.start];
        match token.text {
            "&&" => self.before_and = Some(&code[self.alternative..token.start]),
            "||" => (self.before_or, self.before_and, self.alternative) = (Some(so_far), None, token.end),
            "?" => {
                self.choices.push((so_far, true));
                self.start_expression(token.end);
            }
            ":" => {
                while self.choices.pop_if(|(_, holds)| !*holds).is_some() {}
                match self.choices.last_mut() {
                    Some((_, holds)) => *holds = false,
                    None => self.property = Some(so_far.trim()),
                }
                self.start_expression(token.end);
            }
            "," | ";" => {
                (self.commas, self.choices, self.property) = (self.commas + 1, Vec::new(), None);
                self.start_expression(token.end);
            }
            "=" if code[..token.start].ends_with(['=', '!', '<', '>']) => {}
            "=" | "=>" | "return" | "??" => self.start_expression(token.end),
            _ => {}
        }
    }
}

/// The outermost first.
pub fn between(module: &Module, statement: usize, offset: usize) -> Vec<Enclosure<'_>> {
    let code = &module.code()[..offset];
    let (mut open, mut at) = (vec![Enclosure::opened_by("", statement)], statement);
    while at < offset {
        let inner = open.len() - 1;
        if matches!(open[inner].opener, "`" | "<") {
            let is_template = open[inner].opener == "`";
            let is_marker = |&(found, marker): &(usize, &str)| match marker {
                "{" => !is_template || code[..at + found].ends_with('$'),
                _ => is_template && !code[..at + found].ends_with('\\'),
            };
            let Some((found, marker)) = code[at..].match_indices(['{', '`']).find(is_marker) else { break };
            match marker {
                "{" => open.push(Enclosure::opened_by(marker, at + found)),
                _ => _ = open.pop(),
            }
            at += found + 1;
            continue;
        }
        let token = token_at(code, at);
        at = token.end;
        let element = || module.outline.reference_at(token.start as u32).filter(|it| it.has(flags::COVERS));
        match token.text {
            "(" | "[" | "{" | "`" => open.push(Enclosure::opened_by(token.text, token.start)),
            ")" | "]" | "}" if inner > 0 => _ = open.pop(),
            "<" => match element().map(|element| element.range.end as usize) {
                Some(end) if end <= offset => at = end,
                Some(_) => open.push(Enclosure::opened_by(token.text, token.start)),
                None => {}
            },
            _ => open[inner].read_operator(code, token),
        }
    }
    open
}

/// Like [`Tokens::at`], but a pattern is one token.
pub fn token_at(code: &str, offset: usize) -> RoughToken<'_> {
    let token = Tokens(code).at(offset);
    let before = code[..token.start].trim_end();
    let follows_value = before.ends_with(|last: char| is_in_name(last) || ")]".contains(last));
    if token.text != "/" || follows_value && !before.ends_with("return") {
        return token;
    }
    let (mut letters, mut is_in_class) = (code[token.end..].char_indices(), false);
    while let Some((at, letter)) = letters.next() {
        match letter {
            '\\' => _ = letters.next(),
            '[' | ']' => is_in_class = letter == '[',
            '/' if !is_in_class => {
                let end = code.len() - code[token.end + at + 1..].trim_start_matches(is_in_name).len();
                return RoughToken { text: &code[token.start..end], end, ..token };
            }
            _ => {}
        }
    }
    token
}

/// All the tokens of an expression.
pub fn tokens_of(code: &str) -> impl Iterator<Item = RoughToken<'_>> {
    let all = std::iter::successors(Some(token_at(code, 0)), |token| Some(token_at(code, token.end)));
    all.take_while(|token| !token.text.is_empty())
}
