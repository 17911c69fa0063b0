//! One repair: run, diagnose, ask, apply, confirm, and go on while attempts remain.

use anyhow::Result;
use serde::Serialize;

use super::consult::{RemedyQuestion, tail};
use super::rules::Rules;
use super::run::{RunPurpose, ShellRunner, shell_effects};
use super::{Action, FailedCommand, Remedy, RemedySource, guard, undo};
use crate::edit::Hunk;
use crate::model::{Client, SETUP_HINT};
use crate::process::Finished;

/// The person at the other end.
pub trait Operator {
    fn echo(&mut self, output: &[u8]);
    /// A piece of the model's explanation, as it arrives.
    fn explain(&mut self, piece: &str);
    fn note(&mut self, text: &str);
    fn propose(&mut self, remedy: &Remedy);
    fn agrees(&mut self, action: &Action) -> Result<bool>;
    /// A confirmation of its own, which no option gives.
    fn accepts_risk(&mut self, command: &str, risk: &str) -> Result<bool>;
}

pub struct RepairOptions {
    pub dry_run: bool,
    pub use_model: bool,
    pub attempts: usize,
    /// The failure happened here, not in somebody else's log.
    pub is_local: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RepairOutcome {
    /// The command did not fail.
    Succeeded,
    Proposed,
    Fixed,
    /// Applied, with no command to confirm it by.
    Applied,
    NotFixed,
}

/// The last remedy, and what came of it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RepairReport {
    pub source: RemedySource,
    pub explanation: Option<String>,
    pub action: Option<&'static str>,
    pub command: Option<String>,
    pub patch: Option<Vec<Hunk>>,
    pub message: Option<String>,
    /// The failed command is run again after the remedy.
    pub rerun: bool,
    /// Why the remedy needs its own confirmation.
    pub risk: Option<&'static str>,
    pub outcome: RepairOutcome,
    /// Commands such as `cd` that the user's own shell should repeat.
    #[serde(skip)]
    pub shell_effects: Vec<String>,
    /// The line that worked.
    #[serde(skip)]
    pub fixed_line: Option<String>,
}

pub struct RepairSession<'a> {
    runner: ShellRunner,
    options: RepairOptions,
    user: &'a mut dyn Operator,
    report: RepairReport,
    tried: Vec<Action>,
    notes: Vec<String>,
    patches: Vec<crate::edit::Patch>,
}

/// What applying a remedy led to.
enum AttemptEnd {
    Done(RepairOutcome, String),
    /// It did not help. If the command now fails in another way, this is how.
    GoOn(Option<FailedCommand>),
}

impl<'a> RepairSession<'a> {
    pub fn new(runner: ShellRunner, options: RepairOptions, user: &'a mut dyn Operator) -> RepairSession<'a> {
        let report = RepairReport {
            source: RemedySource::None,
            explanation: None,
            action: None,
            command: None,
            patch: None,
            message: None,
            rerun: false,
            risk: None,
            outcome: RepairOutcome::NotFixed,
            shell_effects: Vec::new(),
            fixed_line: None,
        };
        RepairSession { runner, options, user, report, tried: Vec::new(), notes: Vec::new(), patches: Vec::new() }
    }

    /// Runs the command to see it fail, unless its output is given. `known_code` is how the user saw it exit.
    pub fn repair(mut self, command: &str, output: Option<&str>, known_code: Option<i32>) -> Result<RepairReport> {
        // Read while the command runs, which hides most of the cost.
        let rules = std::thread::spawn(Rules::load);
        let failure = match output {
            Some(output) => FailedCommand::new(command, self.runner.folder.clone(), None, output),
            None if !self.is_allowed(command)? => {
                let message = format!("{command} was not run; --from-output FILE takes its output instead");
                return Ok(self.end(RepairOutcome::NotFixed, message));
            }
            None => match self.run(command, RunPurpose::Rerun)? {
                Ok(()) => return Ok(self.end(RepairOutcome::Succeeded, format!("nothing to fix: {command} exited 0"))),
                Err(finished) if is_cut_short(&finished) => {
                    return Ok(self.end(RepairOutcome::NotFixed, cut_short(command, &finished)));
                }
                Err(finished) if finished.exit_code == Some(127) && known_code.is_some_and(|code| code != 127) => {
                    let message = "only your shell can run that function; save its output and use --from-output FILE";
                    return Ok(self.end(RepairOutcome::NotFixed, message.to_owned()));
                }
                Err(finished) => self.failure(command, &finished),
            },
        };
        let (outcome, mut message) = self.attempt_all(&rules.join().expect("loading does not panic")?, failure)?;
        if !self.patches.is_empty() {
            message += "\n`fixrelay fix --undo` takes the edits back";
        }
        Ok(self.end(outcome, message))
    }

    fn attempt_all(&mut self, rules: &Rules, first: FailedCommand) -> Result<(RepairOutcome, String)> {
        let mut failures = vec![first];
        for _ in 0..self.options.attempts {
            // A correction may have been the wrong guess, so earlier failures keep their other rules.
            let mut suggestions = failures.iter().rev().filter_map(|it| Some((it, rules.suggest(it, &self.tried)?)));
            let (failure, remedy) = match suggestions.next() {
                Some((failure, remedy)) if remedy.source == RemedySource::Rule => (failure, remedy),
                cause => {
                    let failure = failures.last().expect("there is a first");
                    let Some(client) = self.options.use_model.then(Client::from_env).transpose()?.flatten() else {
                        return Ok(self.give_up(cause.map(|(_, cause)| cause)));
                    };
                    let Some(remedy) = self.consult(&client, failure)? else { continue };
                    (failure, remedy)
                }
            };
            self.record(&remedy);
            self.user.propose(&remedy);
            self.tried.push(remedy.action.clone());
            match self.apply(failure, &remedy)? {
                AttemptEnd::Done(outcome, message) => return Ok((outcome, message)),
                AttemptEnd::GoOn(next) => failures.extend(next),
            }
        }
        Ok((
            RepairOutcome::NotFixed,
            format!("not fixed after {}", crate::text::count(self.options.attempts, "attempt")),
        ))
    }

    fn consult(&mut self, client: &Client, failure: &FailedCommand) -> Result<Option<Remedy>> {
        let question = RemedyQuestion { failure, notes: &self.notes, is_local: self.options.is_local };
        let problem = match question.ask(client, |piece| self.user.explain(piece))? {
            Ok(remedy) if self.tried.contains(&remedy.action) => "it has been tried".to_owned(),
            Ok(remedy) => return Ok(Some(remedy)),
            Err(problem) => format!("{problem:#}"),
        };
        self.user.note(&format!("the model's remedy was refused: {problem}"));
        self.notes.push(format!("an answer that was refused: {problem}"));
        Ok(None)
    }

    fn give_up(&mut self, cause: Option<Remedy>) -> (RepairOutcome, String) {
        let verdict = if cause.is_some() { "no safe remedy is known" } else { "no rule applies" };
        if let Some(cause) = cause {
            self.user.propose(&cause);
            self.report.explanation = Some(cause.explanation);
        }
        let option = if self.options.use_model { SETUP_HINT } else { "leave out --no-llm" };
        let start = if self.tried.is_empty() { "" } else { "not fixed, and beyond that " };
        (RepairOutcome::NotFixed, format!("{start}{verdict}; to ask a model, {option}"))
    }

    fn apply(&mut self, failure: &FailedCommand, remedy: &Remedy) -> Result<AttemptEnd> {
        let (original, action) = (failure.command.as_str(), &remedy.action);
        let declined = |what: &str| Ok(AttemptEnd::Done(RepairOutcome::NotFixed, what.to_owned()));
        let is_agreed = match action {
            Action::Info(message) => return declined(message),
            _ if self.options.dry_run => return Ok(AttemptEnd::Done(RepairOutcome::Proposed, String::new())),
            Action::Instead(command) | Action::Before(command) if self.report.risk.is_some() => {
                self.is_allowed(command)?
            }
            _ => self.user.agrees(action)?,
        };
        if !is_agreed {
            return declined("the remedy was not applied");
        }
        let mut effects = Vec::new();
        match action {
            Action::Before(step) => {
                if let Err(finished) = self.run(step, RunPurpose::Step)? {
                    return Ok(self.setback(step, &finished, None));
                }
                effects = shell_effects(step, &self.runner.folder);
            }
            Action::Patch { patch, .. } => {
                undo::apply(&mut self.patches, patch)?;
                self.notes.push(format!("this patch, which is still in place:\n{}", patch.diff()));
            }
            _ => {}
        }
        let (line, purpose) = match action {
            Action::Instead(command) => (command.as_str(), RunPurpose::Correction),
            _ if original.is_empty() || !self.is_allowed(original)? => {
                self.report.shell_effects = effects;
                return Ok(AttemptEnd::Done(
                    RepairOutcome::Applied,
                    "applied, but not confirmed: the command was not run again".into(),
                ));
            }
            _ => (original, RunPurpose::Rerun),
        };
        // Each line gets a new shell, so what the step did to its own must be done again.
        let whole = effects.iter().map(String::as_str).chain([line]).collect::<Vec<_>>().join(" && ");
        let Err(finished) = self.run(&whole, purpose)? else {
            self.report.shell_effects = shell_effects(&whole, &self.runner.folder);
            self.report.fixed_line = Some(line.to_owned());
            return Ok(AttemptEnd::Done(RepairOutcome::Fixed, format!("fixed: {line} exited 0")));
        };
        let next = self.failure(&whole, &finished);
        let is_progress =
            next.output != failure.output && (purpose == RunPurpose::Rerun || remedy.source == RemedySource::Rule);
        let what =
            action.command().filter(|_| purpose == RunPurpose::Rerun).map(|step| format!("after {step}, {line}"));
        Ok(self.setback(what.as_deref().unwrap_or(line), &finished, is_progress.then_some(next)))
    }

    fn setback(&mut self, what: &str, finished: &Finished, next: Option<FailedCommand>) -> AttemptEnd {
        if is_cut_short(finished) {
            return AttemptEnd::Done(RepairOutcome::NotFixed, cut_short(what, finished));
        }
        self.user.note(&format!("{what} {}", finished.ending()));
        self.notes.push(format!("{what} {}:\n{}", finished.ending(), tail(&finished.stdout, 1000)));
        AttemptEnd::GoOn(next)
    }

    fn is_allowed(&mut self, line: &str) -> Result<bool> {
        guard::risk(line, &self.runner.folder).map_or(Ok(true), |risk| self.user.accepts_risk(line, risk))
    }

    fn run(&mut self, line: &str, purpose: RunPurpose) -> Result<Result<(), Finished>> {
        let finished = self.runner.run(line, purpose, |output| self.user.echo(output))?;
        Ok(if finished.succeeded() { Ok(()) } else { Err(finished) })
    }

    fn failure(&self, command: &str, finished: &Finished) -> FailedCommand {
        let code = finished.exit_code.or(finished.signal.map(|signal| 128 + signal));
        FailedCommand::new(command, self.runner.folder.clone(), code, &finished.stdout)
    }

    fn record(&mut self, remedy: &Remedy) {
        let report = &mut self.report;
        report.source = remedy.source;
        report.explanation = Some(remedy.explanation.clone());
        report.command = remedy.action.command().map(str::to_owned);
        report.risk = remedy.action.command().and_then(|command| guard::risk(command, &self.runner.folder));
        (report.action, report.patch, report.rerun) = match &remedy.action {
            Action::Instead(_) => (Some("command"), None, false),
            Action::Before(_) => (Some("command"), None, true),
            Action::Patch { hunks, .. } => (Some("patch"), Some(hunks.clone()), true),
            Action::Info(_) => (Some("info"), None, false),
        };
    }

    fn end(self, outcome: RepairOutcome, message: String) -> RepairReport {
        RepairReport { outcome, message: Some(message).filter(|message| !message.is_empty()), ..self.report }
    }
}

/// By the deadline or by Ctrl-C, so there is no failure to diagnose.
fn is_cut_short(finished: &Finished) -> bool {
    finished.timed_out || finished.signal == Some(libc::SIGINT) || finished.exit_code == Some(128 + libc::SIGINT)
}

fn cut_short(what: &str, finished: &Finished) -> String {
    match finished.timed_out {
        true => format!("{what} {} and was stopped; FIX_RERUN_TIMEOUT sets the limit", finished.ending()),
        false => format!("{what} was interrupted"),
    }
}
