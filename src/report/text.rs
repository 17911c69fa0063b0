//! Reports and plans as text for a terminal.

use std::fmt::Write;
use std::path::Path;

use console::{Style, style};

use super::table::{cell, contrasted_cells, table};
use super::view::{Fact, FixedCopy, PlanView, ShownResult, WitnessView};
use super::{NOTICE, Report, findings};
use crate::diff::LineKind;
use crate::relay::{Plan, Status};
use crate::text::{one_line, printable};

impl Report {
    /// Paths below `here` are shown from there.
    pub fn text(&self, here: &Path) -> String {
        let origin = WitnessView::of(&self.witness);
        let mut text = format!("{}\n", style(one_line(&origin.title)).bold());
        if let Some(source) = &origin.source {
            let place = format!("{} in {}, fixed by {}", source.function, source.file, source.commit);
            let _ = writeln!(text, "Source: {}", one_line(&place));
        }
        text.extend(origin.caveat.map(|caveat| format!("{caveat}\n")));
        text += "\n";
        match self.only_plan() {
            Some((plan, status)) => text += &*evidence(&PlanView::of(plan, *status, here), &origin),
            None => text += &*self.listing(here),
        }
        format!("{text}\n{}\n", style(NOTICE).dim())
    }

    fn listing(&self, here: &Path) -> String {
        let mut text = findings::list(&self.probes, here);
        text.extend(self.nothing_found().map(|sentence| format!("{sentence}\n")));
        if !self.plans.is_empty() {
            let _ = writeln!(text, "{}", style(format!("Plans: {}", self.plans.len())).bold());
            let row = |(plan, status): &(Plan, Status)| {
                let PlanView { name, gist, .. } = PlanView::of(plan, *status, here);
                vec![one_line(&plan.id), badge(*status), cell(name), one_line(&plan.probe().location(here)), gist]
            };
            text += &*table(&["plan", "status", "function", "place", ""], self.plans.iter().map(row));
            text += "`fixrelay report PLAN` shows a plan's evidence and its diff.\n\n";
        }
        text.extend(self.summary.as_ref().map(|summary| findings::summary(summary, here)));
        text
    }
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
        let next = format!("try `fixrelay adapt {0} --with model`, or `fixrelay prompt {0}` for a brief", fix.id);
        return text + &*indented(&next);
    };
    if let Some(adaptation) = &plan.adaptation {
        text += &*indented(&format!("{}: {}", adaptation.method(), adaptation.description.join("; ")));
    }
    for generated in fix.copies.iter().flat_map(|copy| &copy.generated) {
        text += &*indented(&format!("the witness passes; {generated}"));
    }
    if fix.checks.is_empty() {
        text += "  no checks ran; --check runs the project's tests\n";
    }
    text.extend(fix.checks.iter().map(|check| indented(&format!("{}: {}", check.command, check.outcome))));
    format!("{text}{}{}\n", fix.diff.text(paint), style(one_line(apply)).dim())
}

fn evidence(fix: &PlanView, origin: &WitnessView) -> String {
    let mut text = results(fix);
    let source_facts = origin.source.iter().flat_map(|source| &source.facts);
    if let Some(source) = &origin.source {
        let _ = write!(text, "\n{}\n{}", style("The source's fix").bold(), source.diff.text(paint));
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
        let seen = |ShownResult { text, passed }: &ShownResult| {
            let [text, _] = contrasted_cells(text, if *passed { &wrong.text } else { &row.expected });
            format!("{} {text}", if *passed { style("pass").green() } else { style("FAIL").red() })
        };
        let [expected, _] = contrasted_cells(&row.expected, &wrong.text);
        let after = row.after.as_ref().map_or("not run".into(), seen);
        vec![cell(row.id), row.kind.into(), cell(&row.args), expected, seen(&row.before), after]
    });
    let mut text = format!("\n{}  {}\n", one_line(&copy.place), style(one_line(copy.function)).bold());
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
