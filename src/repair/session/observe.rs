//! Gets a failure's output, running as little as it can.

use std::ops::{ControlFlow, Range};

use anyhow::Result;

use super::{RepairEnd, RepairSession, RepairSubject, not_fixed};
use crate::repair::chain::{Chain, StepKind};
use crate::repair::recall::{RecalledCommand, lost_meaning};
use crate::repair::report::RepairOutcome;
use crate::repair::run::{NOT_FOUND, RunPurpose};
use crate::repair::{FailedCommand, rules, safety, screen};
use crate::text::one_line;

const GIVE_OUTPUT: &str = "--from-output FILE takes its output instead";

/// The failure, or the reason that there is none to work on.
type Sighting = ControlFlow<RepairEnd, FailedCommand>;

impl RepairSession<'_> {
    pub(super) fn observe(&mut self, subject: &RepairSubject) -> Result<Sighting> {
        let (line, output) = match subject {
            RepairSubject::Recalled(recalled) => return self.observe_recalled(recalled),
            RepairSubject::Named { line, output } => (line, output),
        };
        self.approve(line);
        self.report.has_moved_on = !self.options.dry_run;
        let chain = Chain::of(line);
        if let Some(output) = output {
            let suspects = (0..chain.steps.len()).collect();
            return Ok(ControlFlow::Continue(FailedCommand::new(line, &self.runner.folder, suspects, output)));
        }
        if self.options.dry_run {
            return self.observe_carefully(line, chain.deciding_steps().collect(), None);
        }
        if let Some(reason) = lost_meaning(line, &self.changed_variables) {
            return not_fixed(format!("{line} was not run: {reason}; {GIVE_OUTPUT}"));
        }
        self.run_to_see(line, 0..chain.steps.len())
    }

    fn observe_recalled(&mut self, recalled: &RecalledCommand) -> Result<Sighting> {
        // Before we print, so that the screen ends with the call of `fix`.
        let shown = if recalled.is_certain { screen::output_of(&recalled.typed) } else { None };
        self.is_in_doubt = !recalled.is_certain;
        self.changed_variables = recalled.changed_variables();
        let (line, folder) = (&recalled.line, &self.runner.folder);
        let start = if recalled.is_certain { "$" } else { "the last command in your history is:" };
        self.user.note(&format!("{start} {} (in {})", one_line(line), folder.display()));
        let suspects = recalled.suspect_steps(&Chain::of(line), folder);
        let Some(output) = shown else { return self.observe_carefully(line, suspects, recalled.exit_code) };
        let failure = FailedCommand::new(line, folder, suspects, &output);
        Ok(ControlFlow::Continue(FailedCommand { exit_code: recalled.exit_code, ..failure }))
    }

    /// Runs only what is safe to repeat, or the one step that a person agrees to.
    fn observe_carefully(&mut self, line: &str, mut suspects: Vec<usize>, exit_code: Option<i32>) -> Result<Sighting> {
        let chain = Chain::of(line);
        while let Some(&step) = suspects.first()
            && self.may_repeat(&chain.only(step))
        {
            match self.run_to_see(line, step..step + 1)? {
                ControlFlow::Break((RepairOutcome::Succeeded, _)) if suspects.len() > 1 => suspects.remove(0),
                sighting => return Ok(sighting),
            };
        }
        for &step in &suspects {
            let unseen = FailedCommand::new(line, &self.runner.folder, vec![step], "");
            let Some(output) = rules::foresee(&unseen) else { continue };
            let is_missing = output.ends_with(rules::COMMAND_NOT_FOUND);
            let fits_exit_code = !is_missing || exit_code.is_none_or(|code| code == NOT_FOUND);
            // An earlier step may have failed first, and then this one was never meant to run.
            let is_first_to_fail = step == suspects[0] || is_missing && exit_code.is_some() || self.options.dry_run;
            if fits_exit_code && is_first_to_fail {
                return Ok(ControlFlow::Continue(FailedCommand { output, exit_code, ..unseen }));
            }
        }
        if let Some(reason) = suspects.iter().find_map(|step| lost_meaning(&chain.only(*step), &self.changed_variables))
        {
            return not_fixed(format!("{line} was not run: {reason}; {GIVE_OUTPUT}"));
        }
        if self.options.dry_run {
            return not_fixed(format!("{line} was not run: --dry-run runs only what is safe to repeat; {GIVE_OUTPUT}"));
        }
        let Some(step) = self.ask_for_step(&chain, &suspects)? else {
            return not_fixed(format!("{line} was not run; {GIVE_OUTPUT}"));
        };
        self.approve(&chain.only(step));
        self.is_in_doubt = false;
        self.run_to_see(line, step..step + 1)
    }

    fn may_repeat(&self, line: &str) -> bool {
        // A dry run asks nothing and changes nothing, so it need not be sure of the command.
        (!self.is_in_doubt || self.options.dry_run)
            && safety::is_safe_to_repeat(line, &self.runner.folder)
            && lost_meaning(line, &self.changed_variables).is_none()
    }

    fn ask_for_step(&mut self, chain: &Chain, suspects: &[usize]) -> Result<Option<usize>> {
        let &[step] = suspects else {
            let lines: Vec<&str> = suspects.iter().map(|step| chain.text_of(*step)).collect();
            let chosen = self.user.chooses("Which step failed? It is run again, to read its output.", &lines)?;
            return Ok(chosen.map(|index| suspects[index]));
        };
        let need = if chain.steps[step].kind == StepKind::Compound {
            "To read its output, the whole line must run again, including any part that had worked.".to_owned()
        } else {
            format!("The output of `{}` is needed.", one_line(&chain.only(step)))
        };
        Ok(self.user.confirms(&format!("{need} Run it again?"))?.then_some(step))
    }

    fn run_to_see(&mut self, line: &str, steps: Range<usize>) -> Result<Sighting> {
        let chain = Chain::of(line);
        let ran = if steps.len() == chain.steps.len() { line } else { chain.text_of(steps.start) };
        let Some(failed) = self.run(&chain, steps, RunPurpose::Rerun)? else {
            self.report.has_moved_on |= !safety::is_safe_to_repeat(ran, &self.runner.folder);
            return Ok(ControlFlow::Break((RepairOutcome::Succeeded, format!("nothing to fix: {ran} exited 0"))));
        };
        match failed.interruption(ran) {
            Some(message) => not_fixed(message),
            None => Ok(ControlFlow::Continue(self.failure(line, &failed))),
        }
    }
}
