//! One repair: see the failure, find a remedy, ask, apply, confirm, and go on while attempts remain.

mod observe;

use std::ops::{ControlFlow, Range};

use anyhow::Result;

use super::chain::Chain;
use super::consult::{RemedyQuestion, tail};
use super::recall::{RecalledCommand, lost_meaning};
use super::report::{RepairOutcome, RepairReport};
use super::rules::{self, Rules};
use super::run::{FailedStep, RunPurpose, ShellRunner, shell_effects};
use super::{Action, FailedCommand, Remedy, RemedySource, editor, safety, undo};
use crate::edit::Patch;
use crate::model::{Client, SETUP_HINT};
use crate::text::{count, one_line};

/// How much of a failed attempt's output the model is told.
const NOTE_BYTES: usize = 1000;

/// The person at the other end. Where there is none, every answer is no.
pub trait Operator {
    fn echo(&mut self, output: &[u8]);
    /// A piece of the model's explanation, as it arrives.
    fn explain(&mut self, piece: &str);
    fn note(&mut self, text: &str);
    fn propose(&mut self, remedy: &Remedy);
    fn confirms(&mut self, question: &str) -> Result<bool>;
    /// The index of the chosen line.
    fn chooses(&mut self, question: &str, lines: &[&str]) -> Result<Option<usize>>;
}

pub struct RepairOptions {
    pub dry_run: bool,
    /// Apply harmless remedies without asking.
    pub yes: bool,
    pub use_model: bool,
    pub attempts: usize,
    /// The failure happened here, not in somebody else's log.
    pub is_local: bool,
}

/// What is to be repaired.
pub enum RepairSubject {
    /// The user has just named it on our command line.
    Named {
        line: String,
        output: Option<String>,
    },
    Recalled(RecalledCommand),
}

pub struct RepairSession<'a> {
    runner: ShellRunner,
    options: RepairOptions,
    user: &'a mut dyn Operator,
    report: RepairReport,
    /// The steps that the user named, or said yes to.
    approved: Vec<String>,
    /// The command may be an older one, or may not have failed.
    is_in_doubt: bool,
    /// Those that the command changed when the user ran it.
    changed_variables: Vec<String>,
    tried: Vec<Action>,
    /// For the model: what was tried, and how it went.
    notes: Vec<String>,
    patches: Vec<Patch>,
}

/// How a repair ended, and the message that says so.
type RepairEnd = (RepairOutcome, String);

fn not_fixed<T>(message: impl Into<String>) -> Result<ControlFlow<RepairEnd, T>> {
    Ok(ControlFlow::Break((RepairOutcome::NotFixed, message.into())))
}

impl<'a> RepairSession<'a> {
    pub fn new(runner: ShellRunner, options: RepairOptions, user: &'a mut dyn Operator) -> RepairSession<'a> {
        RepairSession {
            runner,
            options,
            user,
            report: RepairReport::default(),
            approved: Vec::new(),
            is_in_doubt: false,
            changed_variables: Vec::new(),
            tried: Vec::new(),
            notes: Vec::new(),
            patches: Vec::new(),
        }
    }

    pub fn repair(mut self, subject: &RepairSubject) -> Result<RepairReport> {
        // Read while the command runs, which hides most of the cost.
        let rules = std::thread::spawn(Rules::load);
        let (outcome, mut message) = match self.observe(subject)? {
            ControlFlow::Break(end) => end,
            ControlFlow::Continue(failure) => {
                self.attempt_all(&rules.join().expect("loading does not panic")?, failure)?
            }
        };
        if !self.patches.is_empty() {
            message += "\n`fixrelay fix --undo` takes the edits back";
        }
        Ok(RepairReport { outcome, message: Some(message).filter(|message| !message.is_empty()), ..self.report })
    }

    fn attempt_all(&mut self, rules: &Rules, first: FailedCommand) -> Result<RepairEnd> {
        let mut failures = vec![first];
        for _ in 0..self.options.attempts {
            // A correction may have been the wrong guess, so earlier failures keep their other rules.
            let mut suggestions = failures.iter().rev().filter_map(|it| Some((it, rules.suggest(it, &self.tried)?)));
            let (failure, remedy) = match suggestions.next() {
                Some((failure, remedy)) if remedy.source == RemedySource::Rule => (failure, remedy),
                cause => {
                    let failure = failures.last().expect("there is a first");
                    let client = if self.options.use_model { Client::from_env()? } else { None };
                    if let Some(client) = client {
                        let Some(remedy) = self.consult(&client, failure)? else { continue };
                        (failure, remedy)
                    } else if cause.is_none()
                        && let Some(remedy) = self.offer_editor(failure)
                    {
                        (failure, remedy)
                    } else {
                        return Ok(self.give_up(cause.map(|(_, cause)| cause)));
                    }
                }
            };
            let next = match self.attempt(failure, &remedy)? {
                ControlFlow::Break(end) => return Ok(end),
                ControlFlow::Continue(next) => next,
            };
            if let Some(next) = next {
                // Once a step of the user's line has worked, going back to an earlier failure would repeat it.
                if next.steps_left() < failure.steps_left() {
                    failures.clear();
                }
                failures.push(next);
            }
        }
        Ok((RepairOutcome::NotFixed, format!("not fixed after {}", count(self.options.attempts, "attempt"))))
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

    fn offer_editor(&self, failure: &FailedCommand) -> Option<Remedy> {
        let has_person = !self.options.yes && (self.runner.is_attended || self.options.dry_run);
        if !has_person || !self.options.is_local {
            return None;
        }
        editor::open_at_error(failure).filter(|remedy| !self.tried.contains(&remedy.action))
    }

    fn give_up(&mut self, cause: Option<Remedy>) -> RepairEnd {
        let verdict = if cause.is_some() { "no safe remedy is known" } else { "no rule applies" };
        if let Some(cause) = cause {
            self.user.propose(&cause);
            self.report.explanation = Some(cause.explanation);
        }
        let option = if self.options.use_model { SETUP_HINT } else { "leave out --no-llm" };
        let start = if self.tried.is_empty() { "" } else { "not fixed, and beyond that " };
        (RepairOutcome::NotFixed, format!("{start}{verdict}; to ask a model, {option}"))
    }

    /// Goes on with the new failure, if the command now fails in another way.
    fn attempt(
        &mut self,
        failure: &FailedCommand,
        remedy: &Remedy,
    ) -> Result<ControlFlow<RepairEnd, Option<FailedCommand>>> {
        let line = line_to_run(failure, &remedy.action);
        let objection = self.objection(failure, remedy, &line);
        self.report.record(remedy, objection);
        self.user.propose(remedy);
        self.tried.push(remedy.action.clone());
        if let Action::Info(message) = &remedy.action {
            return not_fixed(message);
        }
        if self.options.dry_run {
            return Ok(ControlFlow::Break((RepairOutcome::Proposed, String::new())));
        }
        if let Some(reason) = lost_meaning(&line, &self.changed_variables) {
            return not_fixed(format!("the remedy was not applied: {reason}"));
        }
        if let Some(next) = self.next_slip(remedy).filter(|_| objection.is_some()) {
            self.user.note(&format!("that would fail too: {}", next.output));
            return Ok(ControlFlow::Continue(Some(next)));
        }
        if !self.is_agreed(failure, &remedy.action, objection)? {
            return not_fixed("the remedy was not applied");
        }
        self.approve(&line);
        self.is_in_doubt = false;
        self.report.has_moved_on = true;
        self.apply(failure, remedy)
    }

    /// The failure that a corrected command is sure to meet, as `git statsu` for `gti statsu`. `--yes` goes on from there.
    fn next_slip(&self, remedy: &Remedy) -> Option<FailedCommand> {
        let Action::Instead(line) = &remedy.action else { return None };
        let unseen = FailedCommand::new(line, &self.runner.folder, vec![0], "");
        let output = rules::foresee(&unseen).filter(|_| self.options.yes && remedy.is_confirmed)?;
        Some(FailedCommand { output, ..unseen })
    }

    /// Why a remedy needs a person's yes, as the end of a sentence.
    fn objection(&self, failure: &FailedCommand, remedy: &Remedy, line: &str) -> Option<&'static str> {
        let failed = Chain::of(&failure.command).text_of(failure.suspects[0]);
        let later_steps = failure.steps_left() - 1;
        let of_the_line = safety::objection(line, &self.runner.folder, failed, later_steps, &self.approved);
        match remedy.action {
            Action::Info(_) => None,
            _ if of_the_line.is_some() && !line.is_empty() => of_the_line,
            _ if self.is_in_doubt => Some("is for a command that may not be your last"),
            _ if !remedy.is_confirmed => Some("is based on text in the command's output, which cannot be trusted"),
            _ => None,
        }
    }

    fn is_agreed(&mut self, failure: &FailedCommand, action: &Action, objection: Option<&str>) -> Result<bool> {
        match (self.options.yes, objection) {
            (true, None) => return Ok(true),
            (true, Some(objection)) => self.user.note(&format!("--yes is not enough: the remedy {objection}")),
            (false, _) => {}
        }
        let verb = if action.command().is_some() { "Run" } else { "Apply" };
        let line = failure.remainder();
        let is_covered = line.is_empty() || !failure.is_ambiguous() && self.approved.contains(&line);
        if matches!(action, Action::Instead(_)) || is_covered {
            return self.user.confirms(&format!("{verb} it?"));
        }
        self.user.confirms(&format!("Then `{}` runs again. {verb} it?", one_line(&line)))
    }

    fn apply(
        &mut self,
        failure: &FailedCommand,
        remedy: &Remedy,
    ) -> Result<ControlFlow<RepairEnd, Option<FailedCommand>>> {
        let mut effects = Vec::new();
        match &remedy.action {
            Action::Before(step) => {
                if let Some(failed) = self.run_whole(step, RunPurpose::Preparation)? {
                    return self.setback(step, &failed, None);
                }
                effects = shell_effects(step, &self.runner.folder);
            }
            Action::Edit(step) => {
                if let Some(failed) = self.run_whole(step, RunPurpose::Editing)? {
                    return not_fixed(format!("{step} {}, so nothing was run again", failed.finished.ending()));
                }
            }
            Action::Patch { patch, .. } => {
                undo::apply(&mut self.patches, patch)?;
                self.notes.push(format!("this patch, which is still in place:\n{}", patch.diff()));
            }
            Action::Instead(_) | Action::Info(_) => {}
        }
        let (line, purpose) = match &remedy.action {
            Action::Instead(command) => (command.clone(), RunPurpose::Correction),
            _ => (failure.remainder(), RunPurpose::Rerun),
        };
        if line.is_empty() {
            self.report.shell_effects = effects;
            let message = "applied, but not confirmed: the command was not run again";
            return Ok(ControlFlow::Break((RepairOutcome::Applied, message.to_owned())));
        }
        // Each line gets a new shell, so what the preparation did to its own must be done again.
        effects.push(line.clone());
        let whole = effects.join(" && ");
        let Some(failed) = self.run_whole(&whole, purpose)? else {
            self.report.shell_effects = shell_effects(&whole, &self.runner.folder);
            let message = format!("fixed: {line} exited 0");
            self.report.fixed_line = Some(line);
            return Ok(ControlFlow::Break((RepairOutcome::Fixed, message)));
        };
        let next = self.failure(&whole, &failed);
        let is_news =
            next.output != failure.output && (purpose == RunPurpose::Rerun || remedy.source == RemedySource::Rule);
        let is_progress = is_news || next.steps_left() < failure.steps_left();
        let step = Chain::of(&whole).text_of(failed.step);
        let what = match &remedy.action {
            Action::Before(preparation) => format!("after {preparation}, {step}"),
            _ => step.to_owned(),
        };
        self.setback(&what, &failed, is_progress.then_some(next))
    }

    fn setback<T>(&mut self, what: &str, failed: &FailedStep, next: T) -> Result<ControlFlow<RepairEnd, T>> {
        if let Some(message) = failed.interruption(what) {
            return not_fixed(message);
        }
        let ending = failed.finished.ending();
        self.user.note(&format!("{what} {ending}"));
        self.notes.push(format!("{what} {ending}:\n{}", tail(&failed.finished.stdout, NOTE_BYTES)));
        Ok(ControlFlow::Continue(next))
    }

    fn approve(&mut self, line: &str) {
        let chain = Chain::of(line);
        self.approved.extend((0..chain.steps.len()).map(|step| chain.text_of(step).to_owned()));
    }

    fn run(&mut self, chain: &Chain, steps: Range<usize>, purpose: RunPurpose) -> Result<Option<FailedStep>> {
        self.runner.run(chain, steps, purpose, |output| self.user.echo(output))
    }

    fn run_whole(&mut self, line: &str, purpose: RunPurpose) -> Result<Option<FailedStep>> {
        let chain = Chain::of(line);
        self.run(&chain, 0..chain.steps.len(), purpose)
    }

    fn failure(&self, line: &str, failed: &FailedStep) -> FailedCommand {
        let finished = &failed.finished;
        let exit_code = finished.exit_code.or(finished.signal.map(|signal| 128 + signal));
        let failure = FailedCommand::new(line, &self.runner.folder, vec![failed.step], &finished.stdout);
        FailedCommand { exit_code, was_run: true, ..failure }
    }
}

/// All that applying a remedy runs, as one line.
fn line_to_run(failure: &FailedCommand, action: &Action) -> String {
    let mut lines: Vec<String> = action.command().into_iter().map(str::to_owned).collect();
    if matches!(action, Action::Before(_) | Action::Edit(_) | Action::Patch { .. }) && !failure.command.is_empty() {
        lines.push(failure.remainder());
    }
    lines.join(" && ")
}
