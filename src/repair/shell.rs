//! Reads a command line far enough to judge and edit it, in the syntax that bash, zsh and fish share.

use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct ShellWord {
    /// Without quotes; expansions are left as written.
    pub text: String,
    pub span: Range<usize>,
    /// The shell would expand something in it.
    pub expands: bool,
    /// It holds `$(…)` or backticks.
    pub runs_a_command: bool,
    /// The names of the variables that it reads.
    pub variables: Vec<String>,
}

/// One program with its arguments.
#[derive(Clone, Debug, Default)]
pub struct SimpleCommand {
    pub words: Vec<ShellWord>,
    /// The files after `>` and `>>`.
    pub writes: Vec<ShellWord>,
    /// The files or text after `<` and `<<<`.
    pub reads: Vec<ShellWord>,
    pub span: Range<usize>,
    /// Where the pipeline that it belongs to starts.
    pub pipeline: usize,
}

#[derive(Debug, Default)]
pub struct ShellLine {
    pub commands: Vec<SimpleCommand>,
    /// It has parentheses, a pipe, `||` or `&`, so not all its commands run in the shell itself, in order.
    pub branches: bool,
    pub unclosed_quote: bool,
    pub has_comment: bool,
}

impl SimpleCommand {
    /// The words from the program on, past assignments and the shell's keywords.
    pub fn called(&self) -> &[ShellWord] {
        const KEYWORDS: &str = "time ! { if then elif else while until do and or not";
        let is_program = |word: &ShellWord| !is_assignment(&word.text) && !super::among(KEYWORDS, &word.text);
        &self.words[self.words.iter().position(is_program).unwrap_or(self.words.len())..]
    }

    pub fn program(&self) -> &str {
        self.called().first().map_or("", |word| &word.text)
    }

    pub fn variables(&self) -> impl Iterator<Item = &str> {
        let words = self.words.iter().chain(&self.writes).chain(&self.reads);
        words.flat_map(|word| &word.variables).map(String::as_str)
    }
}

impl ShellLine {
    /// The words of all its commands.
    pub fn words_of(text: &str) -> impl Iterator<Item = ShellWord> + use<> {
        ShellLine::parse(text).commands.into_iter().flat_map(|command| command.words)
    }

    pub fn parse(text: &str) -> ShellLine {
        let mut line = ShellLine::default();
        let mut command: Option<SimpleCommand> = None;
        let mut pipeline = None;
        let mut redirect = None;
        let mut at = 0;
        while let Some(next) = text[at..].chars().next() {
            let rest = &text[at..];
            let operator = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '&');
            if matches!(next, ' ' | '\t' | '\r') {
                at += 1;
            } else if rest.starts_with("\\\n") {
                at += 2;
            } else if next == '#' {
                line.has_comment = true;
                at += rest.find('\n').unwrap_or(rest.len());
            } else if operator.starts_with(['<', '>']) && !rest.starts_with("&&") {
                let after = operator.trim_start_matches(['<', '>']);
                redirect = Some((operator.starts_with('>') || operator.starts_with("<>"), after.starts_with('&')));
                at = text.len() - after.strip_prefix(['&', '|']).unwrap_or(after).len();
            } else if "\n;&|()".contains(next) {
                let is_double = rest.starts_with("&&") || rest.starts_with("||");
                line.branches |= !rest.starts_with("&&") && !matches!(next, '\n' | ';');
                if let Some(ended) = command.take() {
                    pipeline = (next == '|' && !is_double).then_some(ended.pipeline);
                    line.commands.push(ended);
                }
                redirect = None;
                at += 1 + usize::from(is_double);
            } else {
                let word = line.read_word(text, at);
                let start =
                    || SimpleCommand { span: at..at, pipeline: pipeline.unwrap_or(at), ..SimpleCommand::default() };
                let command = command.get_or_insert_with(start);
                at = word.span.end;
                command.span.end = at;
                match redirect.take() {
                    None => command.words.push(word),
                    // `>&2` and `>&-` name no file.
                    Some((_, true)) if word.text.bytes().all(|it| it.is_ascii_digit() || it == b'-') => {}
                    Some((true, _)) => command.writes.push(word),
                    Some((false, _)) => command.reads.push(word),
                }
            }
        }
        line.commands.extend(command);
        line
    }

    fn read_word(&mut self, text: &str, start: usize) -> ShellWord {
        let mut word = ShellWord::default();
        let mut quote = None;
        let mut at = start;
        while let Some(next) = text[at..].chars().next() {
            let rest = &text[at..];
            let mut length = next.len_utf8();
            match (quote, next) {
                (None, ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>') => break,
                (Some(open), _) if open == next => quote = None,
                (Some('\''), _) => word.text.push(next),
                (None, '\'' | '"') => quote = Some(next),
                (_, '\\') => {
                    let escaped = rest[1..].chars().next();
                    length += escaped.map_or(0, char::len_utf8);
                    if quote.is_some() && !escaped.is_some_and(|c| "$`\"\\\n".contains(c)) {
                        word.text.push('\\');
                    }
                    word.text.extend(escaped.filter(|c| *c != '\n'));
                }
                (_, '`' | '$') if next == '`' || rest.starts_with("$(") => {
                    let (inside, whole) = substitution(rest);
                    word.variables.extend(variables_in(inside));
                    word.runs_a_command = true;
                    length = whole;
                    word.text += &rest[..length];
                    word.expands = true;
                }
                _ => {
                    if next == '$' {
                        word.variables.extend(variable_name(&rest[1..]));
                    }
                    word.expands |= next == '$' && rest[1..].starts_with(|c: char| !c.is_whitespace());
                    word.expands |= quote.is_none() && ("*?[{".contains(next) || next == '~' && at == start);
                    word.text.push(next);
                }
            }
            at += length;
        }
        self.unclosed_quote |= quote.is_some();
        ShellWord { span: start..at, ..word }
    }
}

/// The variable that the text after a `$` names.
fn variable_name(text: &str) -> Option<String> {
    let text = text.strip_prefix('{').map_or(text, |inside| inside.trim_start_matches(['#', '!']));
    let length = match text.chars().next()? {
        '?' | '!' | '$' | '@' | '1'..='9' => 1,
        first if first.is_ascii_alphabetic() || first == '_' => {
            text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())
        }
        _ => return None,
    };
    Some(text[..length].to_owned())
}

/// The variables that the inside of a substitution reads. In arithmetic they need no `$`.
fn variables_in(inside: &str) -> Vec<String> {
    if inside.starts_with('(') {
        return names_starting(inside.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    }
    // Not parsed, so that deep nesting cannot exhaust the stack.
    names_after_dollars(inside)
}

/// The name after each `$`, whatever quotes it stands in.
pub fn names_after_dollars(text: &str) -> Vec<String> {
    names_starting(text.split('$').skip(1))
}

/// A digit is left out: it is a number, or likelier a field of awk than an argument of the shell.
fn names_starting<'a>(pieces: impl Iterator<Item = &'a str>) -> Vec<String> {
    pieces.filter(|piece| !piece.starts_with(char::is_numeric)).filter_map(variable_name).collect()
}

/// The inside of the substitution that the text starts with, and its whole length.
fn substitution(text: &str) -> (&str, usize) {
    let mut depth = 0;
    let mut closes = |(at, c): &(usize, char)| {
        depth += i32::from(*c == '(') - i32::from(*c == ')');
        *at > 0 && if text.starts_with('`') { *c == '`' } else { depth == 0 }
    };
    let start = if text.starts_with('`') { 1 } else { 2 };
    match text.char_indices().find(&mut closes) {
        Some((end, _)) => (&text[start..end], end + 1),
        None => (&text[start..], text.len()),
    }
}

/// The words of a text, unless a shell would see more in it than words.
pub fn plain_words(text: &str) -> Option<Vec<String>> {
    let line = ShellLine::parse(text);
    let [command] = &line.commands[..] else { return None };
    let has_syntax = line.branches || line.unclosed_quote || text.contains(['<', '>', ';']);
    if has_syntax || command.words.is_empty() || command.words.iter().any(|word| word.expands) {
        return None;
    }
    Some(command.words.iter().map(|word| word.text.clone()).collect())
}

/// Makes any text one argument, in sh, bash, zsh and fish alike.
pub fn quote(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-+./:@,=".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) && !text.starts_with('=') {
        return text.to_owned();
    }
    // Unlike the others, fish reads a backslash inside single quotes as an escape.
    let inside = text.chars().map(|c| if matches!(c, '\'' | '\\') { format!("'\\{c}'") } else { c.into() });
    format!("'{}'", inside.collect::<String>())
}

pub fn join<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let quote_value = |word: &str| match word.split_once('=') {
        Some((name, value)) if is_assignment(word) => format!("{name}={}", quote(value)),
        _ => quote(word),
    };
    words.into_iter().map(quote_value).collect::<Vec<_>>().join(" ")
}

pub fn is_assignment(word: &str) -> bool {
    let is_name =
        |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    word.split_once('=').is_some_and(|(name, _)| is_name(name.strip_suffix('+').unwrap_or(name)))
}

/// The name that a program goes by: `/usr/bin/python3.12` is `python`.
pub fn tool_name(program: &str) -> &str {
    let name = program.rsplit('/').next().unwrap_or(program);
    let bare = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if ["python", "pip"].contains(&bare) { bare } else { name }
}

/// The index of the first argument that is neither an option nor an option's value.
pub fn subcommand_index<T: AsRef<str>>(arguments: &[T]) -> Option<usize> {
    const TAKE_A_VALUE: &str = "-C -c --git-dir --work-tree --prefix --cwd --dir --filter -F --workspace --context -H \
        --host -n --namespace --project --directory";
    let mut index = 0;
    while let Some(argument) = arguments.get(index).map(AsRef::as_ref) {
        if !argument.starts_with(['-', '+']) {
            return Some(index);
        }
        index += 1 + usize::from(super::among(TAKE_A_VALUE, argument));
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_split_into_commands() {
        let line = ShellLine::parse("A=1 a 'b c'\\ d 2>&1 >out && e \"$(f (g))\" | h <in # i");
        let words =
            |command: &SimpleCommand| command.words.iter().map(|word| word.text.clone()).collect::<Vec<_>>().join(",");
        assert_eq!(line.commands.iter().map(words).collect::<Vec<_>>(), ["A=1,a,b c d", "e,$(f (g))", "h"]);
        assert!(line.commands[0].writes[0].text == "out" && line.commands[1].words[1].runs_a_command);
        assert_eq!(line.commands[2].pipeline, line.commands[1].span.start);
    }

    #[test]
    fn the_variables_of_a_command_are_found() {
        let line = ShellLine::parse("a \"$B/c\" '$D' \\$E ${F:-g} $(h $I) $((j + 1)) $1 > $K");
        assert_eq!(line.commands[0].variables().collect::<Vec<_>>(), ["B", "F", "I", "j", "1", "K"]);
    }

    #[test]
    fn any_text_parses_and_survives_quoting() {
        let letters: Vec<char> = "a1 é'\"\\$`(){}<>&|;#*~=\n".chars().collect();
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..5000 {
            let text: String = (0..random.usize(..10)).map(|_| letters[random.usize(..letters.len())]).collect();
            ShellLine::parse(&text);
            let words = &ShellLine::parse(&quote(&text)).commands[0].words;
            assert!(words.len() == 1 && words[0].text == text && !words[0].expands, "{text:?}");
        }
    }
}
