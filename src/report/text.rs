//! Reports and plans as text for a terminal.

use std::fmt::Write;
use std::path::Path;

use console::{Style, style};

use super::table::{cell, contrasted_cells, table};
use super::view::{Fact, FixProgress, FixedCopy, NextStep, Overview, PlanView, ShownResult, SourceFix, WitnessView};
use super::{NOTICE, Report, findings};
use crate::diff::LineKind;
use crate::discover::Probe;
use crate::relay::{Plan, Status};
use crate::text::{one_line, printable};

impl Report {
    /// Paths below `here` are shown from there.
    pub fn text(&self, here: &Path) -> String {
        let origin = WitnessView::of(&self.witness);
        let mut text = format!("{}\n", style(one_line(&origin.title)).bold());
        if let Some(SourceFix { repo, function, file, commit, .. }) = origin.first_fix() {
            let repo = repo.as_ref().map(|repo| format!("{repo}/")).unwrap_or_default();
            let _ = writeln!(text, "{}", one_line(&format!("First fixed in {function} ({repo}{file}) by {commit}.")));
        }
        if !origin.why.is_empty() {
            let _ = writeln!(text, "{}", one_line(origin.why));
        }
        text.extend(origin.caveat.map(|caveat| format!("{caveat}\n")));
        text += "\n";
        match self.only_plan() {
            Some(only) => text += &*(evidence(&self.view_of(only, here), &origin) + &*self.progress_of_plan()),
            None => text += &*(self.listing(here) + &*overview(&Overview::of_run(self, here))),
        }
        format!("{text}\n{}\n", style(NOTICE).dim())
    }

    fn listing(&self, here: &Path) -> String {
        let remark = |probe: &Probe| Some(style(one_line(&self.standing(probe)?.remark()?)).bold().to_string());
        let mut text = findings::list_with_remarks(&self.probes, here, remark);
        if !self.gone.is_empty() {
            let heading = format!("{}: {}", FixProgress::Gone.badge().label, self.gone.len());
            let _ = writeln!(text, "{}", style(heading).bold());
            text.extend(self.gone.iter().map(|probe| format!("  {}\n", findings::title(probe, here))));
            text += "\n";
        }
        if !self.plans.is_empty() {
            let _ = writeln!(text, "{}", style(format!("Plans: {}", self.plans.len())).bold());
            let row = |planned: &(Plan, Status)| {
                let PlanView { id, status, name, gist, copies, .. } = self.view_of(planned, here);
                vec![one_line(id), badge(status), cell(name), one_line(&copies[0].place), gist]
            };
            text += &*table(&["plan", "status", "function", "place", ""], self.plans.iter().map(row));
            text += "`fixrelay report PLAN` shows a plan's diff, its evidence and the command that applies it.\n\n";
        }
        text.extend(self.summary.as_ref().map(|summary| findings::summary(summary, here) + "\n"));
        text
    }

    fn progress_of_plan(&self) -> String {
        let line = |probe: &Probe| {
            let progress = self.standing(probe)?.progress?;
            Some(format!("\n{}: {}\n", one_line(&probe.function), progress.meaning()))
        };
        self.listed().iter().chain(&self.gone).filter_map(line).collect()
    }
}

fn overview(Overview { headline, tone, steps, .. }: &Overview) -> String {
    let mut text = format!("{}\n", tone.style().bold().apply_to(headline));
    for NextStep { text: step, command, .. } in steps {
        let _ = writeln!(text, "- {step}");
        text.extend(command.iter().map(|command| format!("    {}\n", one_line(command))));
    }
    text
}

/// One plan's results and diff, and how to apply it.
pub fn plan(plan: &Plan, status: Status, here: &Path) -> String {
    let fix = PlanView::of(plan, status, here);
    results(&fix) + &*apply(&fix)
}

/// One plan among many: its diff and what that rests on, or why it has none.
pub fn plan_in_brief(plan: &Plan, status: Status, here: &Path) -> String {
    let fix = PlanView::of(plan, status, here);
    let places: Vec<String> = fix.copies.iter().map(|copy| one_line(&copy.place)).collect();
    let mut text = format!("\n{}  {}  {}\n", badge(status), places.join(", "), style(format!("plan {}", fix.id)).dim());
    text.extend(fix.problems.iter().map(|problem| indented(problem)));
    let Some(apply) = &fix.apply else {
        return text + &*what_to_try(fix.id);
    };
    if let Some(adaptation) = &plan.adaptation {
        // An offline edit describes itself; a model's or an agent's words are only a claim.
        let author = fix.made.filter(|_| adaptation.by.is_some()).map(|made| format!("{made}: ")).unwrap_or_default();
        text += &*indented(&format!("edit: {author}{}", adaptation.description.join("; ")));
    }
    for generated in fix.copies.iter().flat_map(|copy| &copy.generated) {
        text += &*indented(&format!("every case passes; {generated}"));
    }
    if fix.checks.is_empty() {
        text += "  no checks ran; --check runs the project's tests\n";
    }
    text.extend(fix.checks.iter().map(|check| indented(&format!("{}: {}", check.command, check.outcome))));
    format!("{text}{}{}\n", fix.diff.text(paint), style(one_line(apply)).dim())
}

/// For a plan that has no diff.
pub fn what_to_try(plan_id: &str) -> String {
    indented(&format!(
        "`fixrelay adapt {plan_id} --with model` asks a model; `fixrelay prompt {plan_id}` prints instructions for an agent"
    ))
}

fn evidence(fix: &PlanView, origin: &WitnessView) -> String {
    let mut text = results(fix);
    let source_facts = origin.source.iter().flat_map(|source| &source.facts);
    if let Some(source) = &origin.source {
        let _ = write!(text, "\n{}\n{}", style("The original fix").bold(), source.diff.text(paint));
    }
    let fact = |(label, value): &Fact| format!("  {} {}\n", style(format!("{label:<14}")).dim(), one_line(value));
    let facts: String = fix.facts.iter().chain(&fix.paths).chain(source_facts).map(fact).collect();
    format!("{text}\n{}\n{facts}{}", style("Provenance").bold(), apply(fix))
}

fn results(fix: &PlanView) -> String {
    let mut text = format!("{}  plan {}  {}\n", badge(fix.status), one_line(fix.id), style(&fix.gist).dim());
    text.extend(fix.problems.iter().map(|problem| indented(problem)));
    text.extend(fix.copies.iter().map(copy));
    let _ = writeln!(text, "\n{}", style("Checks").bold());
    text.extend(fix.no_checks.map(indented));
    text.extend(fix.checks.iter().map(|check| format!("  {}: {}\n", one_line(&check.command), check.outcome)));
    if !fix.notes.is_empty() {
        let _ = writeln!(text, "\n{}", style("Notes").bold());
        text.extend(fix.notes.iter().map(|note| indented(note)));
    }
    if !fix.diff.lines.is_empty() {
        let _ = write!(text, "\n{}\n{}", style("The copy's fix").bold(), fix.diff.text(paint));
    }
    text
}

fn copy(copy: &FixedCopy) -> String {
    let rows = copy.cases.rows.iter().map(|row| {
        let wrong = row.after.as_ref().filter(|after| !after.passed).unwrap_or(&row.before);
        let seen = |ShownResult { text, passed, .. }: &ShownResult| {
            let [text, _] = contrasted_cells(text, if *passed { &wrong.text } else { &row.expected });
            format!("{} {text}", if *passed { style("pass").green() } else { style("FAIL").red() })
        };
        let [expected, _] = contrasted_cells(&row.expected, &wrong.text);
        let after = row.after.as_ref().map_or("not run".into(), seen);
        vec![cell(row.id), row.kind.into(), cell(&row.args), expected, seen(&row.before), after]
    });
    let mut text = format!("\n{}  {}\n", one_line(&copy.place), style(one_line(copy.function)).bold());
    text.extend(copy.further_bug.iter().map(|bug| indented(&format!("The diff also fixes: {}", one_line(bug)))));
    text += &*table(&["case", "kind", "arguments", "expected", "before", "after"], rows);
    text.extend(copy.cases.rest.iter().chain(&copy.generated).map(|line| indented(line)));
    text.extend(copy.examples.iter().map(|(kind, example)| format!("    {kind}: {}\n", one_line(example))));
    text
}

fn apply(fix: &PlanView) -> String {
    fix.apply.as_ref().map(|command| format!("\nTo apply it: {}\n", one_line(command))).unwrap_or_default()
}

pub fn indented(text: &str) -> String {
    printable(text).lines().map(|line| format!("  {line}\n")).collect()
}

pub fn badge(status: Status) -> String {
    let colour = match status {
        Status::Verified => Style::new().green(),
        Status::Prepared => Style::new(),
        Status::Unproved | Status::Stale => Style::new().yellow(),
        Status::Failed | Status::Broken => Style::new().red(),
    };
    colour.bold().apply_to(status.name()).to_string()
}

pub fn painted_diff(patch: &str) -> String {
    super::diff::Diff::parse(patch).text(paint)
}

fn paint(kind: LineKind, line: String) -> String {
    let colour = match kind {
        LineKind::File => Style::new().bold(),
        LineKind::Hunk => Style::new().dim(),
        LineKind::Same => Style::new(),
        LineKind::Removed => Style::new().red(),
        LineKind::Added => Style::new().green(),
    };
    colour.apply_to(line).to_string()
}
