//! Splits a line into the steps between its `&&` and `;`, so that a step that worked is never run again.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::among;
use super::shell::{ShellLine, SimpleCommand, is_assignment};

/// These open a construct, or leave something in the shell that a later step in a new shell would not find.
const BINDING_WORDS: &str = "if for while until case select function { ! [[ begin switch and or not coproc \
    cd pushd popd export unset source . eval exec exit set shopt setopt trap umask ulimit alias read declare typeset \
    builtin command chdir emulate hash let local mapfile readarray readonly unalias unsetopt";

/// Each new shell gives these another value.
const PER_SHELL_VARIABLES: &str = "$ RANDOM";

pub struct Chain<'a> {
    text: &'a str,
    /// Never empty.
    pub steps: Vec<ChainStep>,
}

pub struct ChainStep {
    pub span: Range<usize>,
    pub commands: Vec<SimpleCommand>,
    pub kind: StepKind,
    /// It follows `&&`.
    pub is_conditional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StepKind {
    /// One command, or one pipeline.
    Plain,
    /// It only sets the folder or variables. Each step gets a new shell, so this is done again before each later one.
    Setting,
    /// A whole line that cannot be split without changing its meaning.
    Compound,
}

impl<'a> Chain<'a> {
    pub fn of(text: &'a str) -> Chain<'a> {
        let line = ShellLine::parse(text);
        let steps = split(text, &line).unwrap_or_else(|| {
            let is_alone = line.commands.len() <= 1 && !line.branches;
            let kind = if is_alone { StepKind::Plain } else { StepKind::Compound };
            vec![ChainStep { span: 0..text.len(), commands: line.commands, kind, is_conditional: false }]
        });
        Chain { text, steps }
    }

    pub fn text_of(&self, step: usize) -> &'a str {
        &self.text[self.steps[step].span.clone()]
    }

    /// The settings that come before a step, each followed by `&&`.
    pub fn settings_before(&self, step: usize) -> String {
        let settings = (0..step).filter(|earlier| self.steps[*earlier].kind == StepKind::Setting);
        settings.map(|setting| format!("{} && ", self.text_of(setting))).collect()
    }

    /// A line that runs only this step.
    pub fn only(&self, step: usize) -> String {
        self.settings_before(step) + self.text_of(step)
    }

    /// A line that runs this step and those after it.
    pub fn resumed_at(&self, step: usize) -> String {
        self.settings_before(step) + &self.text[self.steps[step].span.start..]
    }

    /// The steps after the last `;`. Only one of them can have given the line its exit code.
    pub fn deciding_steps(&self) -> Range<usize> {
        self.steps.iter().rposition(|step| !step.is_conditional).unwrap_or(0)..self.steps.len()
    }
}

fn split(text: &str, line: &ShellLine) -> Option<Vec<ChainStep>> {
    let (first, last) = (line.commands.first()?, line.commands.last()?);
    let is_enclosed = !text[..first.span.start].trim().is_empty() || !matches!(text[last.span.end..].trim(), "" | ";");
    let mut variables = line.commands.iter().flat_map(SimpleCommand::variables);
    let needs_one_shell = variables.any(|name| is_about_last_command(name) || among(PER_SHELL_VARIABLES, name));
    if is_enclosed || needs_one_shell || line.unclosed_quote || text.contains("<<") {
        return None;
    }
    let mut steps: Vec<ChainStep> = Vec::new();
    for command in &line.commands {
        let kind = kind_of(command)?;
        let joint = steps.last().map_or("", |step| &text[step.span.end..command.span.start]).replace("\\\n", "");
        match (joint.trim(), steps.last_mut()) {
            ("|", Some(step)) if step.kind == StepKind::Plain && kind == StepKind::Plain => {
                step.span.end = command.span.end;
                step.commands.push(command.clone());
            }
            (joint @ ("" | ";" | "&&"), _) => {
                let (span, commands) = (command.span.clone(), vec![command.clone()]);
                steps.push(ChainStep { span, commands, kind, is_conditional: joint == "&&" });
            }
            _ => return None,
        }
    }
    // In `a && cd b; c`, the folder of `c` depends on how `a` ended.
    let mut after_setting = steps.iter().skip_while(|step| step.kind != StepKind::Setting || !step.is_conditional);
    after_setting.all(|step| step.is_conditional).then_some(steps)
}

/// `None` for a command that ties the steps of its line together.
fn kind_of(command: &SimpleCommand) -> Option<StepKind> {
    let Some(program) = command.words.iter().find(|word| !is_assignment(&word.text)) else {
        return is_repeatable(command).then_some(StepKind::Setting);
    };
    let activates = among("source .", &program.text) && command.words.last()?.text.ends_with("bin/activate");
    if (activates || among("cd export unset", &program.text)) && is_repeatable(command) {
        return Some(StepKind::Setting);
    }
    let is_binding = among(BINDING_WORDS, &program.text) || among(BINDING_WORDS, command.program());
    (!is_binding).then_some(StepKind::Plain)
}

fn is_repeatable(command: &SimpleCommand) -> bool {
    command.writes.is_empty() && !command.words.iter().any(|word| word.runs_a_command)
}

pub fn is_about_last_command(variable: &str) -> bool {
    among("? _ ! PIPESTATUS pipestatus status", variable)
}

/// The folder that a shell is in after the start of a line.
pub fn folder_after(start: &str, folder: &Path) -> PathBuf {
    let mut folder = folder.to_owned();
    for command in ShellLine::parse(start).commands {
        match &command.words[..] {
            [cd] if cd.text == "cd" => folder = resolve(&folder, "~"),
            [cd, .., target] if cd.text == "cd" => folder = resolve(&folder, &target.text),
            _ => {}
        }
    }
    folder
}

/// The file that a typed path names.
pub fn resolve(folder: &Path, typed: &str) -> PathBuf {
    match (typed.strip_prefix('~'), dirs::home_dir()) {
        (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with('/') => home.join(rest.trim_start_matches('/')),
        _ => folder.join(typed),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_resumes_with_its_settings_and_without_its_other_steps() {
        let chain = Chain::of("cd a; b 'c && d' && E=1 && f | g 2>&1 && h");
        assert_eq!(chain.resumed_at(3), "cd a && E=1 && f | g 2>&1 && h");
        assert_eq!((chain.only(1).as_str(), chain.deciding_steps()), ("cd a && b 'c && d'", 1..5));
    }

    #[test]
    fn a_line_whose_steps_depend_on_each_other_stays_whole() {
        let lines = "a || b@(a && b)@a & b@a; echo $?@for a in b; do c; done@source a && b@A=$(b); c@a && cd b; c@\
            cat <<A\nb\nA@set -e; a@builtin cd a && b@time cd a && b@A=$RANDOM && b $A@mkdir $$ && b $$";
        for line in lines.split('@') {
            assert_eq!(Chain::of(line).steps[0].kind, StepKind::Compound, "{line}");
        }
    }
}
