//! What `discover` and `relay` print.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use console::style;
use serde::Serialize;

use crate::checks;
use crate::cli::Exit;
use crate::cli::prepare::PlanOutput;
use crate::discover::{Discovery, Probe, Summary};
use crate::error::{Advice, hint_of};
use crate::relay::{BaselineFailure, Plan, Status};
use crate::report::{self, findings};
use crate::state::State;
use crate::text::{count, one_line, printable};

/// Some probes, and their plan or why they have none.
pub type Attempt = (Vec<Probe>, Result<(Status, Plan)>);

#[derive(Serialize)]
pub struct Output {
    pub probes: Vec<Probe>,
    plans: Vec<PlanOutput>,
    /// Reproduced copies that got no plan.
    unplanned: Vec<Unplanned>,
    summary: Summary,
    state: PathBuf,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Unplanned {
    probe_id: String,
    reason: String,
    #[serde(skip)]
    probe: Probe,
    #[serde(skip)]
    exit: Exit,
}

impl Output {
    pub fn new(state: &State, Discovery { probes, summary }: Discovery) -> Output {
        Output { probes, plans: Vec::new(), unplanned: Vec::new(), summary, state: state.folder().into() }
    }

    /// Notes a copy that is left alone on purpose.
    pub fn leave(&mut self, probe: &Probe, reason: &str) {
        self.note(probe, reason.into(), Exit::Done);
    }

    fn note(&mut self, probe: &Probe, reason: String, exit: Exit) {
        self.unplanned.push(Unplanned { probe_id: probe.id.clone(), reason, probe: probe.clone(), exit });
    }

    /// What came of each attempt at a plan. One that went wrong costs only itself.
    pub fn add(&mut self, results: Vec<Attempt>) {
        for (probes, result) in results {
            let error = match result {
                Ok((status, plan)) => {
                    self.plans.push(PlanOutput::new(status, plan));
                    continue;
                }
                Err(error) => error,
            };
            let exit = if error.is::<BaselineFailure>() || error.is::<Advice>() { Exit::Failed } else { Exit::Broken };
            let hint = hint_of(&error).map(|hint| format!(" ({hint})")).unwrap_or_default();
            probes.iter().for_each(|probe| self.note(probe, format!("{error:#}{hint}"), exit));
        }
    }

    pub fn exit_of_preparation(&self) -> Exit {
        self.unplanned.iter().map(|unplanned| unplanned.exit).max().unwrap_or(Exit::Done)
    }

    pub fn exit(&self) -> Exit {
        self.plans.iter().map(PlanOutput::exit).fold(self.exit_of_preparation(), Exit::max)
    }

    pub fn findings(&self, here: &Path) -> String {
        [findings::list(&self.probes, here), findings::summary(&self.summary, here)].concat()
    }

    /// One line for each plan.
    pub fn plan_list(&self, here: &Path) -> String {
        let line = |PlanOutput { plan, status, .. }: &PlanOutput| {
            format!("Plan {} ({})  {}\n", style(&plan.id).bold(), status.name(), one_line(&plan.probe().location(here)))
        };
        self.plans.iter().map(line).chain([self.unplanned_list(here)]).collect()
    }

    /// Each plan's diff with what it rests on, then the total.
    pub fn diffs(&self, here: &Path) -> String {
        let mut text: String = self.plans.iter().map(|output| plan_text(output, here)).collect();
        text += &*self.unplanned_list(here);
        let verified = self.plans.iter().filter(|output| output.status == Status::Verified).count();
        let total = match self.plans.len() - verified {
            0 => count(verified, "verified diff"),
            others => format!("{}, and {} not verified", count(verified, "verified diff"), count(others, "plan")),
        };
        let state = checks::show(&[self.state.to_string_lossy().into_owned()]);
        let _ = writeln!(text, "\n{} The originals are untouched.", style(format!("{total}.")).bold());
        text + &*format!("All the evidence: fixrelay report --format html --state {} > report.html\n", one_line(&state))
    }

    fn unplanned_list(&self, here: &Path) -> String {
        let line = |Unplanned { probe, reason, .. }: &Unplanned| {
            format!(
                "\n{}  {}\n  {}\n",
                style("skipped").yellow().bold(),
                one_line(&probe.location(here)),
                printable(reason)
            )
        };
        self.unplanned.iter().map(line).collect()
    }
}

fn plan_text(PlanOutput { plan, status, .. }: &PlanOutput, here: &Path) -> String {
    let is_verified = *status == Status::Verified;
    let badge = if is_verified { style(status.name()).green() } else { style(status.name()).red() };
    let places: Vec<String> = plan.probes().map(|probe| one_line(&probe.location(here))).collect();
    let mut text = format!("\n{}  {}  {}\n", badge.bold(), places.join(", "), style(format!("plan {}", plan.id)).dim());
    let mut facts = plan.problems();
    if is_verified {
        facts.extend(plan.adaptation.iter().map(|done| format!("{}: {}", done.method(), done.description.join("; "))));
        let copies = plan.verification.iter().flat_map(|verification| &verification.copies);
        facts.extend(
            copies.filter_map(|copy| Some(format!("the witness passes; {}", copy.generated.as_ref()?.summary()))),
        );
        let commands: Vec<String> = plan.terms.checks.commands.iter().map(|argv| checks::show(argv)).collect();
        facts.push(match commands.is_empty() {
            true => "no checks ran; --check runs the project's tests".into(),
            false => format!("checks pass: {}", commands.join("; ")),
        });
    } else {
        facts.push(format!("try `fixrelay adapt {0} --with model`, or `fixrelay prompt {0}` for a brief", plan.id));
    }
    text.extend(facts.iter().map(|fact| format!("  {}\n", printable(fact))));
    if is_verified {
        let [repository, patch] =
            [&plan.terms.repository, &plan.patch_path()].map(|path| path.to_string_lossy().into_owned());
        let apply = checks::show(&["git".into(), "-C".into(), repository, "apply".into(), patch]);
        let _ = writeln!(text, "{}{}", report::text::diff(&plan.diff()), style(one_line(&apply)).dim());
    }
    text
}
