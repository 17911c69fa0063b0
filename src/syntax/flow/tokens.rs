//! Splits code into rough tokens from any offset. Patterns, templates and JSX are left to the caller.

/// The operators that must not be taken for their first character. `>` is always alone, since it may close a type.
const OPERATORS: [&str; 12] = ["...", "=>", "==", "!=", "<=", "<<", "?.", "??", "||", "&&", "++", "--"];

#[derive(Clone, Copy)]
pub struct Tokens<'a>(pub &'a str);

/// At the end of the code, its text is empty.
#[derive(Clone, Copy)]
pub struct RoughToken<'a> {
    pub text: &'a str,
    pub start: usize,
    pub end: usize,
    pub starts_line: bool,
}

impl RoughToken<'_> {
    pub fn is_string(&self) -> bool {
        self.text.starts_with(['"', '\''])
    }
}

/// A name, a keyword or a number.
pub fn is_word(text: &str) -> bool {
    text.starts_with(is_in_word)
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$' | '#')
}

impl<'a> Tokens<'a> {
    /// The first token from an offset on, after any space and comments.
    pub fn at(self, offset: usize) -> RoughToken<'a> {
        let mut rest = self.0[offset..].trim_start();
        while rest.starts_with("//") || rest.starts_with("/*") || rest.starts_with("#!") {
            let closer = if rest.starts_with("/*") { "*/" } else { "\n" };
            rest = rest[2..].split_once(closer).map_or("", |(_, after)| after).trim_start();
        }
        let length = match rest.chars().next() {
            None => 0,
            Some(quote @ ('"' | '\'')) => string_length(rest, quote),
            Some(first) if is_in_word(first) => rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len()),
            Some(first) => {
                let is_here =
                    |operator: &&&str| operator.as_bytes()[0] == rest.as_bytes()[0] && rest.starts_with(**operator);
                OPERATORS.iter().find(is_here).map_or(first.len_utf8(), |operator| operator.len())
            }
        };
        let start = self.0.len() - rest.len();
        let starts_line = self.0[offset..start].contains('\n');
        RoughToken { text: &rest[..length], start, end: start + length, starts_line }
    }

    pub fn starting(self, offset: usize) -> impl Iterator<Item = RoughToken<'a>> {
        let all = std::iter::successors(Some(self.at(offset)), move |token| Some(self.at(token.end)));
        all.take_while(|token| !token.text.is_empty())
    }

    /// The offset after the next token, if it is this one.
    pub fn after(self, offset: usize, wanted: &str) -> Option<usize> {
        self.after_any(offset, &[wanted])
    }

    pub fn after_any(self, offset: usize, wanted: &[&str]) -> Option<usize> {
        let token = self.at(offset);
        wanted.contains(&token.text).then_some(token.end)
    }

    /// The offset after the bracket that closes the next token, if that opens one.
    pub fn after_brackets(self, offset: usize) -> Option<usize> {
        let mut depth = 1;
        for token in self.starting(self.after_any(offset, &["(", "[", "{"])?) {
            match token.text {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" if depth == 1 => return Some(token.end),
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
        }
        None
    }
}

/// With both quotes. A string that is not closed ends with its line.
fn string_length(text: &str, quote: char) -> usize {
    let mut letters = text.char_indices().skip(1);
    while let Some((at, letter)) = letters.next() {
        if letter == '\\' {
            letters.next();
        } else if letter == quote || letter == '\n' {
            return at + 1;
        }
    }
    text.len()
}
