//! Turns Flow into JavaScript by writing spaces over its types, so that every offset stays that of the file.
//!
//! The parser has no Flow mode. This follows only brackets and a few keywords, which is enough to tell a type's colon
//! from any other. What it does not know, such as `component` and `hook`, stays and is a syntax error.

pub mod tokens;
mod types;

use tokens::{RoughToken, Tokens, is_word};
use types::Arrows;

use super::nesting::after_pattern;

/// After these words, `/` starts a pattern and `<` starts JSX.
const BEFORE_OPERAND: [&str; 13] =
    ["return", "typeof", "case", "default", "yield", "await", "else", "in", "of", "void", "delete", "throw", "do"];

/// Stands for a pattern, a template or a JSX element as the last token.
const LITERAL: &str = "0";

/// How far into a file its `@flow` comment is looked for. A licence may come first.
const LONGEST_HEADER: usize = 4096;

pub fn has_pragma(code: &str) -> bool {
    code[..code.floor_char_boundary(Tokens(code).at(0).start.min(LONGEST_HEADER))].contains("@flow")
}

/// Call within [`super::with_parser_stack`], on code that is not nested too deeply.
pub fn without_types(code: &str) -> String {
    let mut eraser = Eraser { tokens: Tokens(code), out: code.into(), at: 0, last: ";" };
    while eraser.at < code.len() {
        eraser.read_group(Enclosure::Braces);
    }
    String::from_utf8(eraser.out).expect("only whole tokens are erased")
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Enclosure {
    /// A block, an object, an array or the file. Here a colon starts a type only after a declared name or a `)`.
    #[default]
    Braces,
    Parentheses,
    /// The parentheses after `function`.
    Parameters,
    ClassBody,
}

/// What has been seen so far between one pair of brackets.
#[derive(Default)]
struct BracketState {
    enclosure: Enclosure,
    /// Each `?` and `case` that still waits for its colon.
    open_colons: usize,
    in_declaration: bool,
    /// In a declaration, before the `=` of a name.
    in_binding: bool,
    /// Between `function` or `class` and its body.
    in_function_head: bool,
    in_class_head: bool,
    /// The last parentheses followed a name, so they are not an arrow function's.
    after_call: bool,
    /// The last parentheses held a type.
    after_typed: bool,
    has_type: bool,
    member_start: usize,
    member_is_decorated: bool,
}

struct Eraser<'a> {
    tokens: Tokens<'a>,
    out: Vec<u8>,
    at: usize,
    /// The last token that was kept.
    last: &'a str,
}

impl<'a> Eraser<'a> {
    /// Reads up to and with the closing bracket. Returns whether a type stood directly inside.
    fn read_group(&mut self, enclosure: Enclosure) -> bool {
        let mut group = BracketState { enclosure, ..BracketState::default() };
        loop {
            let token = self.tokens.at(self.at);
            if self.erase_type_at(token, &mut group).is_some() {
                continue;
            }
            let (expects_operand, before) = (self.expects_operand(), self.last);
            (self.at, self.last) = (token.end, token.text);
            match token.text {
                "" | ")" | "]" | "}" => return group.has_type,
                "(" => {
                    let inner = if group.in_function_head { Enclosure::Parameters } else { Enclosure::Parentheses };
                    group.after_call = !expects_operand && before != "async";
                    group.after_typed = self.read_group(inner);
                }
                "[" => _ = self.read_group(Enclosure::Braces),
                "{" => {
                    self.read_group(if group.in_class_head { Enclosure::ClassBody } else { Enclosure::Braces });
                    (group.in_class_head, group.in_function_head, group.member_is_decorated) = (false, false, false);
                }
                "`" => self.read_template(),
                "/" if expects_operand => self.skip_literal(after_pattern(self.tokens.0.as_bytes(), token.end)),
                "<" if expects_operand => self.read_element(),
                _ if matches!(before, "." | "?.") => self.last = LITERAL,
                _ => self.note(token, before, &mut group),
            }
        }
    }

    fn expects_operand(&self) -> bool {
        match self.last {
            ")" | "]" | "}" | "++" | "--" => false,
            word if is_word(word) => BEFORE_OPERAND.contains(&word),
            other => !other.starts_with(['"', '\'']),
        }
    }

    /// Keeps track of what a later colon will mean.
    fn note(&mut self, token: RoughToken, before: &str, group: &mut BracketState) {
        if !matches!(before, "static" | "declare") {
            group.member_start = token.start;
        }
        let next = || self.tokens.at(token.end).text;
        match token.text {
            ";" => *group = BracketState { enclosure: group.enclosure, ..BracketState::default() },
            "?" => group.open_colons += 1,
            ":" => group.open_colons = group.open_colons.saturating_sub(1),
            "=" | "of" | "in" => group.in_binding = false,
            "," => group.in_binding = group.in_declaration,
            "@" => group.member_is_decorated = true,
            // These words may also be the keys of an object.
            "case" | "class" | "function" | "const" | "let" | "var" if next() == ":" => {}
            "case" => group.open_colons += 1,
            "class" => group.in_class_head = next() != "(",
            "function" => group.in_function_head = true,
            "const" | "let" | "var" if next() != "(" => (group.in_declaration, group.in_binding) = (true, true),
            // Here `as` renames, and is no cast.
            "export" if next() == "{" => self.at = self.tokens.after_brackets(token.end).unwrap_or(token.end),
            "import" if !matches!(next(), "(" | "." | ":") => self.read_import(),
            _ => {}
        }
    }

    /// `None` if no type starts at the token.
    fn erase_type_at(&mut self, token: RoughToken, group: &mut BracketState) -> Option<()> {
        let tokens = self.tokens;
        let next = || tokens.at(token.end);
        let starts_statement = token.starts_line || matches!(self.last, ";" | "{" | "}");
        let in_class = group.enclosure == Enclosure::ClassBody;
        let end = match token.text {
            ":" => return self.erase_annotation(token, group),
            "?" if matches!(next().text, ":" | "," | ")" | "=") => token.end,
            "<" => self.after_type_arguments(token, group)?,
            "implements" if group.in_class_head => tokens.before_next_braces(token.end)?,
            "as" if !self.expects_operand() && !token.starts_line && !group.in_binding && !in_class => {
                tokens.after_type(token.end, Arrows::Included)?
            }
            "this" if group.enclosure == Enclosure::Parameters && self.last == "(" => {
                let end = tokens.after_annotation(token.end, Arrows::Included)?;
                tokens.after(end, ",").unwrap_or(end)
            }
            // The variance of a field.
            "+" | "-" if in_class && group.open_colons == 0 && tokens.at(next().end).text == ":" => token.end,
            _ if starts_statement && group.enclosure == Enclosure::Braces => {
                self.erase(token.start, tokens.after_type_statement(token.start)?);
                // Without semicolons, the statements on either side would run together.
                (self.out[token.start], self.last) = (b';', ";");
                return Some(());
            }
            _ => return None,
        };
        self.erase(token.start, end);
        Some(())
    }

    fn erase_annotation(&mut self, colon: RoughToken, group: &mut BracketState) -> Option<()> {
        let is_after_parentheses = self.last == ")";
        let is_of_arrow = is_after_parentheses && !group.after_call && !group.in_function_head;
        let is_type = if group.open_colons > 0 {
            group.in_function_head || is_of_arrow && group.after_typed
        } else {
            group.enclosure != Enclosure::Braces || group.in_binding || is_after_parentheses
        };
        if !is_type {
            return None;
        }
        let end =
            self.tokens.after_annotation(colon.start, if is_of_arrow { Arrows::Excluded } else { Arrows::Included })?;
        let next = self.tokens.at(end).text;
        // In `ready ? (value: any) : other`, the colon is the condition's.
        if group.open_colons > 0 && is_of_arrow && next != "=>" {
            return None;
        }
        // As in Babel, a field that has only a type does not exist. Kept, it would overwrite an inherited value.
        let is_bare_field = group.enclosure == Enclosure::ClassBody && is_word(self.last) && next != "=";
        if is_bare_field && !group.member_is_decorated {
            self.erase(group.member_start, end);
            self.last = ";";
        } else {
            self.erase(colon.start, end);
        }
        if next == "=>" {
            // No line may end before an arrow.
            self.out[colon.start..end].fill(b' ');
        }
        group.has_type = true;
        Some(())
    }

    /// `None` for a comparison and for JSX.
    fn after_type_arguments(&self, open: RoughToken, group: &BracketState) -> Option<usize> {
        let tokens = self.tokens;
        let end = tokens.after_type_arguments(open.start)?;
        if group.in_class_head {
            return Some(end);
        }
        tokens.after(end, "(")?;
        if self.expects_operand() && !group.in_function_head {
            // `<T>(value) => …`, unlike `<b>(text)</b>`.
            let parameters = tokens.after_brackets(end)?;
            tokens.after(tokens.after_annotation(parameters, Arrows::Excluded).unwrap_or(parameters), "=>")?;
        }
        Some(end)
    }

    /// Erases `type A,` from `import { type A, b } from "c"`.
    fn read_import(&mut self) {
        loop {
            let token = self.tokens.at(self.at);
            let next = self.tokens.at(token.end).text;
            if matches!(token.text, "type" | "typeof") && is_word(next) && !matches!(next, "as" | "from") {
                let Some(closer) = self.tokens.starting(token.end).find(|it| matches!(it.text, "," | "}")) else {
                    return;
                };
                self.erase(token.start, if closer.text == "," { closer.end } else { closer.start });
                continue;
            }
            (self.at, self.last) = (token.end, token.text);
            if token.is_string() || token.text.is_empty() {
                return;
            }
        }
    }

    fn read_template(&mut self) {
        while let Some(found) = self.pass_to(&['`', '\\', '$']) {
            let next = self.tokens.0[self.at..].chars().next();
            match (found, next) {
                ('`', _) => break,
                ('\\', Some(escaped)) => self.at += escaped.len_utf8(),
                ('$', Some('{')) => {
                    self.at += 1;
                    self.read_embedded();
                }
                _ => {}
            }
        }
        self.last = LITERAL;
    }

    /// Reads JSX from after its `<`.
    fn read_element(&mut self) {
        if self.read_opening_tag() {
            while let Some(found) = self.pass_to(&['{', '<']) {
                if found == '{' {
                    self.read_embedded();
                } else if self.tokens.0[self.at..].trim_start().starts_with('/') {
                    self.pass_to(&['>']);
                    break;
                } else {
                    self.read_element();
                }
            }
        }
        self.last = LITERAL;
    }

    /// Returns whether children follow.
    fn read_opening_tag(&mut self) -> bool {
        let mut before = "";
        loop {
            let token = self.tokens.at(self.at);
            self.at = token.end;
            match token.text {
                "" => return false,
                ">" => return before != "/",
                "{" => self.read_embedded(),
                "<" => self.erase(token.start, self.tokens.after_type_arguments(token.start).unwrap_or(token.end)),
                // An attribute has no escapes, and may span lines.
                text if token.is_string() => {
                    self.at = token.start + 1;
                    self.pass_to(&[char::from(text.as_bytes()[0])]);
                }
                _ => {}
            }
            before = token.text;
        }
    }

    /// Reads the code after a `{` in a template or in JSX.
    fn read_embedded(&mut self) {
        self.last = "(";
        self.read_group(Enclosure::Braces);
    }

    /// Moves past the next of some ASCII characters and returns it, or moves to the end.
    fn pass_to(&mut self, wanted: &[char]) -> Option<char> {
        let code = self.tokens.0;
        let found = code[self.at..].find(wanted).map(|offset| self.at + offset);
        self.at = found.map_or(code.len(), |at| at + 1);
        found.map(|at| char::from(code.as_bytes()[at]))
    }

    fn skip_literal(&mut self, end: usize) {
        (self.at, self.last) = (self.tokens.0.ceil_char_boundary(end), LITERAL);
    }

    /// Line breaks stay, so that a syntax error has the right line.
    fn erase(&mut self, start: usize, end: usize) {
        self.out[start..end].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        self.at = end;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What stands between « and » is a type.
    const SAMPLES: &[&str] = &[
        "function f«<T: {a: 1} = B>»(a«: ?T», b«?: (string) => void» = g, ...c«: Array<Array<*>>»)«: T | null» {}",
        "const a«: {| +b: 1, [string]: 2 |}» = (c«: any»), {d: e}«: F» = g ? h(i) : (j«: K»);",
        "const f = async «<T>»(a«: T»)«: Promise<T>» => a, g = (a)«: (() => void)» => () => {};",
        "const f = a ? (b«: C»)«: D» => e : function ()«: (x: E) => F» {};",
        "function is(a«: mixed»)«: boolean %checks» { return a < b && c > (d) }",
        "class A«<+T>» extends B«<T, {}>» «implements C, D<E>» { «static +a: T»; b«: T» = c ? d : e; m«<U>»()«: this» {} }",
        "switch (a) { case f(b): c; default: d } x = { case: 1, class: 2, type: 3, m(a«: T»)«: U» {} };",
        "import a, { «type B,» c as d, «typeof E »} from 'f'; export { a as g }; for (const h of i «as J[]»);",
        "x = <a b='c\\' d={(e«: F»)}>it's (g: h) <i/>{`j: ${(k«: L»)}`}</a>; y = /(a: b)'/.test(new Map«<K, V>»());",
        "function f(«this: T,» a) { return (this«: any»).type ? a?.b : c ?? d }",
    ];

    #[test]
    fn types_become_spaces_and_all_else_stays() {
        for sample in SAMPLES {
            let parts = sample.split(['«', '»']).enumerate();
            let blanked = parts.map(|(at, part)| if at % 2 == 1 { " ".repeat(part.len()) } else { part.into() });
            assert_eq!(without_types(&sample.replace(['«', '»'], "")), blanked.collect::<String>());
        }
    }

    #[test]
    fn statements_about_types_leave_nothing() {
        let statements = [
            "import type A, { B } from 'c'",
            "import typeof * as A from 'c'",
            "export type { A } from 'c'",
            "export type A<T> =\n  | 'é'\n  | { b: T, ... }",
            "export opaque type A: string = string",
            "interface A extends B<{}> { c(): void }",
            "declare function f<T>(a: T): T",
            "declare export default class A { b: C }",
            "type A<T extends B> = T extends C<infer D>\n  ? D\n  : E",
            "export enum A of string { B = 'b' }",
            "declare var a: string => void",
        ];
        for statement in statements {
            let left = without_types(&format!("{statement}\ntype = 1"));
            assert_eq!(left.split_whitespace().collect::<Vec<_>>(), [";", "type", "=", "1"], "{statement}");
        }
    }

    #[test]
    fn any_text_ends_and_keeps_its_length() {
        let text = SAMPLES.concat();
        let starts: Vec<usize> = text.char_indices().map(|(at, _)| at).collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut piece = || text[*random.choice(&starts).unwrap()..].chars().take(12).collect::<String>();
            let code = [piece(), piece(), piece()].concat();
            assert_eq!(without_types(&code).len(), code.len());
        }
    }
}
