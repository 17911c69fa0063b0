//! One command of a failed line, with the means to read it and to write a changed line.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::pattern::Transcript;
use crate::repair::shell::{ShellLine, ShellWord, SimpleCommand, is_assignment, quote, subcommand_index, tool_name};
use crate::repair::{Action, FailedCommand, Remedy, among};

pub struct Invocation<'a> {
    pub failure: &'a FailedCommand,
    pub output: &'a Transcript<'a>,
    pub command: &'a SimpleCommand,
    /// Where it ran, after any `cd` earlier in the line.
    pub folder: PathBuf,
    /// From the program on, past `sudo`, `time` and assignments.
    pub words: &'a [ShellWord],
    /// `pip` for both `pip3` and `python -m pip`.
    pub tool: &'a str,
    /// The words after the tool.
    pub arguments: &'a [ShellWord],
}

impl AsRef<str> for ShellWord {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl<'a> Invocation<'a> {
    pub fn new(failure: &'a FailedCommand, output: &'a Transcript<'a>, command: &'a SimpleCommand) -> Invocation<'a> {
        let is_prefix = |word: &ShellWord| {
            is_assignment(&word.text) || among("sudo -E -H env time nohup command exec and or then do", &word.text)
        };
        let words = &command.words[command.words.iter().position(|word| !is_prefix(word)).unwrap_or(0)..];
        let is_module = words.len() > 2 && tool_name(&words[0].text) == "python" && words[1].text == "-m";
        let named = if is_module { &words[2..] } else { words };
        let (tool, arguments) = named.split_first().map_or(("", named), |(tool, rest)| (tool_name(&tool.text), rest));
        let mut folder = failure.folder.clone();
        for earlier in ShellLine::parse(&failure.command[..command.span.start]).commands {
            if let [cd, target] = &earlier.words[..]
                && cd.text == "cd"
            {
                folder = resolve(&folder, &target.text);
            }
        }
        Invocation { failure, output, command, folder, words, tool, arguments }
    }

    pub fn program(&self) -> &'a str {
        self.words.first().map_or("", |word| &word.text)
    }

    /// The arguments from the subcommand on.
    pub fn subcommand_words(&self) -> &'a [ShellWord] {
        &self.arguments[subcommand_index(self.arguments).unwrap_or(self.arguments.len())..]
    }

    pub fn subcommand(&self) -> &'a str {
        self.subcommand_words().first().map_or("", |word| &word.text)
    }

    /// The arguments that are not options.
    pub fn operands(&self) -> impl DoubleEndedIterator<Item = &'a ShellWord> + use<'a> {
        self.arguments.iter().filter(|word| !word.text.starts_with('-'))
    }

    pub fn argument(&self, text: &str) -> Option<&'a ShellWord> {
        self.arguments.iter().rfind(|word| word.text == text)
    }

    pub fn path(&self, typed: &str) -> PathBuf {
        resolve(&self.folder, typed)
    }

    /// A part of the line as it was typed.
    pub fn typed(&self, span: Range<usize>) -> &'a str {
        &self.failure.command[span]
    }

    /// The line with a part replaced by shell text.
    pub fn splice(&self, span: Range<usize>, text: &str) -> Action {
        let line = &self.failure.command;
        Action::Instead([&line[..span.start], text, &line[span.end..]].concat().trim().to_owned())
    }

    /// The line with another step in front of this command.
    pub fn preceded_by(&self, step: &str) -> Action {
        self.splice(self.command.pipeline..self.command.pipeline, &format!("{step} && "))
    }

    /// A step to run before the whole line is run again.
    pub fn prepared_by(&self, step: String) -> Action {
        let is_elsewhere = self.folder != self.failure.folder;
        if is_elsewhere { self.preceded_by(&step) } else { Action::Before(step) }
    }

    /// The remedy for a word that should have been another.
    pub fn correct(&self, word: &ShellWord, meant: &str) -> Option<Remedy> {
        super::remedy(
            format!("{} looks like a slip for {meant}.", word.text),
            self.splice(word.span.clone(), &requote(word, meant)),
        )
    }
}

/// Quotes a replacement for a word, keeping the meaning of its `~/`.
pub fn requote(word: &ShellWord, text: &str) -> String {
    match text.strip_prefix("~/") {
        Some(rest) if word.expands => format!("~/{}", quote(rest)),
        _ => quote(text),
    }
}

fn resolve(folder: &Path, typed: &str) -> PathBuf {
    match (typed.strip_prefix('~'), dirs::home_dir()) {
        (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with('/') => home.join(rest.trim_start_matches('/')),
        _ => folder.join(typed),
    }
}
