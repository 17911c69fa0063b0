//! One command of a failed line, with the means to read it and to write a changed line.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::LazyLock;

use super::pattern::Transcript;
use crate::repair::chain::{Chain, StepKind, folder_after, resolve};
use crate::repair::shell::{ShellWord, SimpleCommand, is_assignment, quote, subcommand_index, tool_name};
use crate::repair::{Action, FailedCommand, Remedy, among};

/// Stands for the command of a log that shows none.
static NO_COMMAND: LazyLock<SimpleCommand> = LazyLock::new(SimpleCommand::default);

pub struct Invocation<'a> {
    pub(in crate::repair) failure: &'a FailedCommand,
    pub output: &'a Transcript<'a>,
    chain: &'a Chain<'a>,
    step: usize,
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
    /// The commands of the steps that may have failed.
    pub(in crate::repair) fn all(
        failure: &'a FailedCommand,
        chain: &'a Chain<'a>,
        output: &'a Transcript<'a>,
    ) -> Vec<Invocation<'a>> {
        let mut calls = Vec::new();
        for &step in &failure.suspects {
            calls.extend(
                chain.steps[step].commands.iter().map(|command| Invocation::new(failure, chain, step, command, output)),
            );
        }
        if calls.is_empty() {
            calls.push(Invocation::new(failure, chain, 0, &NO_COMMAND, output));
        }
        calls
    }

    fn new(
        failure: &'a FailedCommand,
        chain: &'a Chain<'a>,
        step: usize,
        command: &'a SimpleCommand,
        output: &'a Transcript<'a>,
    ) -> Invocation<'a> {
        let is_prefix = |word: &ShellWord| {
            is_assignment(&word.text) || among("sudo -E -H env time nohup command exec and or then do", &word.text)
        };
        let words = &command.words[command.words.iter().position(|word| !is_prefix(word)).unwrap_or(0)..];
        let is_module = words.len() > 2 && tool_name(&words[0].text) == "python" && words[1].text == "-m";
        let named = if is_module { &words[2..] } else { words };
        let (tool, arguments) = named.split_first().map_or(("", named), |(tool, rest)| (tool_name(&tool.text), rest));
        let folder = folder_after(&failure.command[..command.span.start], &failure.folder);
        Invocation { failure, output, chain, step, command, folder, words, tool, arguments }
    }

    pub fn program(&self) -> &'a str {
        self.words.first().map_or("", |word| &word.text)
    }

    pub fn is(&self, tool: &str, subcommand: &str) -> bool {
        self.tool == tool && self.subcommand() == subcommand
    }

    /// What was typed in front of the subcommand, such as `git -C app`.
    pub fn head(&self) -> &'a str {
        let end = self.subcommand_words().first().map_or(self.command.span.end, |word| word.span.start);
        self.typed(self.command.span.start..end).trim_end()
    }

    /// No other command of the line can have printed the output.
    pub fn is_only_suspect(&self) -> bool {
        self.failure.suspects.len() == 1 && self.chain.steps[self.step].commands.len() <= 1
    }

    /// Whether another command that may have failed is of the kind that prints a message, and this one is not.
    pub fn yields_to(&self, is_of_kind: fn(&Invocation) -> bool) -> bool {
        !is_of_kind(self) && Invocation::all(self.failure, self.chain, self.output).iter().any(is_of_kind)
    }

    /// Whether the command may have had such a variable, from our environment or from its line.
    pub fn may_have_variable(&self, name: &str) -> bool {
        std::env::var_os(name).is_some_and(|value| !value.is_empty()) || self.failure.command.contains(name)
    }

    pub fn step_kind(&self) -> StepKind {
        self.chain.steps[self.step].kind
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

    /// This command as it was typed.
    pub fn text(&self) -> &'a str {
        self.typed(self.command.span.clone())
    }

    /// The line from this command's step on.
    pub fn rest(&self) -> &'a str {
        &self.failure.command[self.chain.steps[self.step].span.start..]
    }

    /// Of the steps before this one, which have worked, only the settings are kept.
    pub fn replace_rest(&self, text: &str) -> Action {
        Action::Instead(self.chain.settings_before(self.step) + text.trim())
    }

    /// The line with a part replaced by shell text.
    pub fn splice(&self, span: Range<usize>, text: &str) -> Action {
        let (line, start) = (&self.failure.command, self.chain.steps[self.step].span.start);
        self.replace_rest(&[&line[start..span.start], text, &line[span.end..]].concat())
    }

    /// The line with a word replaced by shell text.
    pub fn with_word(&self, word: &ShellWord, text: &str) -> Action {
        self.splice(word.span.clone(), text)
    }

    pub fn with_program(&self, text: &str) -> Action {
        self.with_word(&self.words[0], text)
    }

    /// The line with this whole command replaced.
    pub fn with_command(&self, text: &str) -> Action {
        self.splice(self.command.span.clone(), text)
    }

    /// The line with another step in front of this command, and another program in it.
    pub fn with_step_and_program(&self, step: &str, program: &str) -> Action {
        let (start, word) = (self.command.pipeline, &self.words[0]);
        self.splice(start..word.span.end, &format!("{step} && {}{program}", self.typed(start..word.span.start)))
    }

    pub fn insert_before(&self, word: &ShellWord, text: &str) -> Action {
        self.splice(word.span.start..word.span.start, &format!("{text} "))
    }

    /// The line with another step in front of this command.
    pub fn preceded_by(&self, step: &str) -> Action {
        self.splice(self.command.pipeline..self.command.pipeline, &format!("{step} && "))
    }

    /// A step to run before the whole line is run again.
    pub fn prepared_by(&self, step: String) -> Action {
        let is_first = self.step == 0 && self.folder == self.failure.folder;
        if is_first { Action::Before(step) } else { self.preceded_by(&step) }
    }

    /// The remedy for a word that should have been another.
    pub fn correct(&self, word: &ShellWord, meant: &str) -> Option<Remedy> {
        super::remedy(
            format!("{} looks like a typo for {meant}.", word.text),
            self.with_word(word, &requote(word, meant)),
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
