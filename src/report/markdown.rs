//! Reports as Markdown, and one plan's evidence as a pull request.

use std::fmt::Write;
use std::path::Path;

use super::diff::Diff;
use super::findings::grounds;
use super::view::{
    Coverage, Fact, FixProgress, FixedCopy, NextStep, Overview, PlanView, ShownResult, VerdictSection, WitnessView,
    marks_of,
};
use super::{NOTICE, Report};
use crate::discover::Probe;
use crate::markdown::{cell, code, code_block, defused, plain};
use crate::relay::{CombinedFix, Plan, Status};
use crate::text::{count, shorten};
use crate::witness::Witness;

impl Report {
    pub fn markdown(&self) -> String {
        let (origin, folder) = (WitnessView::of(&self.witness), self.fleet_folder());
        let mut text = format!("# {}\n\n> {NOTICE}\n\n", plain(&origin.title));
        text += &*(overview(&Overview::of_run(self, &folder)) + &*introduction(&origin));
        if let Some(source) = &origin.source {
            let _ = write!(text, "## The original fix\n\n{}\n{}\n", diff(&source.diff), facts(&source.facts));
        }
        text += &*licence(&origin);
        text.extend(self.plans.iter().map(|planned| section(&self.view_of(planned, &folder))));
        if self.only_plan().is_some() {
            return text;
        }
        for section in VerdictSection::all(&self.probes) {
            let heading = format!("{}: {}", section.heading(), section.copies().len());
            text += &*self.table(&heading, section.groups.iter().flatten().copied(), &folder);
        }
        if !self.gone.is_empty() {
            let heading = format!("{}: {}", FixProgress::Gone.badge().label, self.gone.len());
            text += &*self.table(&heading, self.gone.iter(), &folder);
        }
        text.extend(self.summary.as_ref().map(|summary| coverage(&Coverage::of(summary, &folder))));
        text
    }

    fn table<'a>(&self, heading: &str, probes: impl Iterator<Item = &'a Probe>, folder: &Path) -> String {
        let mut text = format!("## {heading}\n\n| Place | Function | Evidence | Probe |\n|---|---|---|---|\n");
        for probe in probes {
            let marks: String = marks_of(probe).iter().map(|mark| format!(" _{mark}_")).collect();
            let remark = self.standing(probe).and_then(|standing| standing.remark());
            let facts = grounds(&probe.judgement).into_iter().chain(remark).map(|line| code(&shorten(&line, 400)));
            let evidence = facts.collect::<Vec<_>>().join("; ");
            let cells = [code(&probe.location(folder)), code(&probe.function) + &*marks, evidence, code(&probe.id)];
            let _ = writeln!(text, "| {} |", cells.map(|text| cell(&text)).join(" | "));
        }
        text + "\n"
    }
}

/// A verified or unproved plan, told to the maintainers of its repository.
pub struct Proposed<'a> {
    pub witness: &'a Witness,
    pub plan: &'a Plan,
    /// The fixes of other bugs that were made on top of the plan's own.
    pub combined: Option<&'a CombinedFix>,
    /// The source may be private where the target is not, so its code is shown only on request.
    pub shows_source: bool,
}

impl Proposed<'_> {
    fn status(&self) -> Status {
        let own = self.plan.recorded_status();
        self.combined.map_or(own, |combined| combined.status(own))
    }

    pub fn title(&self) -> String {
        let mark = if self.status() == Status::Verified { "" } else { "Not proved: " };
        let more = self.combined.map(|combined| format!(" (and {})", count(combined.further.len(), "more bug")));
        let title = format!(
            "{mark}Fix {}: {}{}",
            shorten(&PlanView::name_of(self.plan), 80),
            WitnessView::of(self.witness).title,
            more.unwrap_or_default()
        );
        defused(&title.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    pub fn commit_message(&self) -> String {
        let origin = WitnessView::of(self.witness);
        let why = match origin.first_fix() {
            Some(source) => format!("It had the bug that {} fixed in {}.", source.commit, source.function),
            None => origin.why.into(),
        };
        format!("{}\n\n{}", self.title(), defused(&why))
    }

    /// It has no logs. `is_moved` says that the branch does not start at the commit that was verified.
    pub fn body(&self, is_moved: bool) -> String {
        let origin = WitnessView::of(self.witness);
        let mut fix = PlanView::of(self.plan, self.status(), &self.plan.terms.repository);
        if let Some(combined) = self.combined {
            fix.combine(self.plan, combined);
        }
        fix.hide_private_parts(self.plan);
        let mut text = format!("**{}**\n\n", plain(&origin.title));
        if let [warning, doubts @ ..] = &fix.problems[..] {
            let _ = write!(text, "**{warning}**\n\n{}\n", code_block("text", &doubts.join("\n")));
        }
        text += &*introduction(&origin);
        text +=
            "fixrelay ran the code below before and after this change. The bug showed before, and does not after.\n\n";
        if is_moved {
            text += "It was run on a commit that the default branch lacks. The files of these functions are the \
                     same on both, but other files differ, so the checks may not hold here.\n\n";
        }
        text += &*results(&fix);
        if let Some(source) = origin.source.as_ref().filter(|_| self.shows_source) {
            text += &*folded("The original fix", &diff(&source.diff));
        }
        let source_facts = origin.source.iter().flat_map(|source| &source.facts);
        text += &*folded("Provenance", &facts(fix.facts.iter().chain(source_facts)));
        text + &*licence(&origin)
    }
}

fn overview(Overview { headline, basis, steps, .. }: &Overview) -> String {
    let step = |NextStep { text, command, .. }: &NextStep| {
        format!("- {text}{}\n", command.as_ref().map(|command| format!(" {}", code(command))).unwrap_or_default())
    };
    format!("{headline} {}\n\n{}\n", plain(basis), steps.iter().map(step).collect::<String>())
}

fn introduction(origin: &WitnessView) -> String {
    let source = origin.first_fix().map(|source| {
        format!(
            "The bug was first fixed in {} ({}), by {}.",
            code(source.function),
            code(source.file),
            code(&source.commit)
        )
    });
    let detail = Some(plain(origin.detail)).filter(|_| !origin.detail.is_empty());
    let why = Some(plain(origin.why)).filter(|_| !origin.why.is_empty());
    let paragraphs = [detail, why, source, origin.caveat.map(String::from)];
    paragraphs.iter().flatten().map(|paragraph| format!("{paragraph}\n\n")).collect()
}

fn section(fix: &PlanView) -> String {
    let mut text = format!("## Plan {}: {}, {}\n\n", code(fix.id), code(&fix.name), fix.status.name());
    text.extend(fix.problems.iter().map(|problem| code_block("text", problem) + "\n"));
    text += &*results(fix);
    if !fix.diff.lines.is_empty() {
        let _ = write!(text, "### The copy's fix\n\n{}\n", diff(&fix.diff));
    }
    text.extend(fix.apply.as_ref().map(|command| format!("To apply it: {}\n\n", code(command))));
    for check in fix.checks.iter().filter(|check| !check.log.is_empty()) {
        text += &*folded("A check's output", &code_block("text", &format!("$ {}\n{}", check.command, check.log)));
    }
    text + &*folded("Provenance", &facts(fix.facts.iter().chain(&fix.paths)))
}

fn results(fix: &PlanView) -> String {
    let mut text: String = fix.copies.iter().map(copy).collect();
    text += "### Checks\n\n";
    text.extend(fix.no_checks.map(|sentence| format!("{sentence}\n")));
    text.extend(fix.checks.iter().map(|check| format!("- {} {}\n", code(&check.command), check.outcome)));
    if !fix.notes.is_empty() {
        text += "\n### Notes\n\n";
        text.extend(fix.notes.iter().map(|note| format!("- {}\n", plain(note))));
    }
    text + "\n"
}

fn copy(copy: &FixedCopy) -> String {
    let value = |text: &str| cell(&code(text));
    let seen =
        |ShownResult { text, passed, .. }: &ShownResult| format!("{} {}", if *passed { "✓" } else { "✗" }, value(text));
    let mut text = format!("### {} at {}\n\n", code(copy.function), code(&copy.place));
    text.extend(copy.further_bug.iter().map(|bug| format!("The diff also fixes: {}\n\n", plain(bug))));
    text += "| Case | Kind | Arguments | Expected | Before | After |\n|---|---|---|---|---|---|\n";
    for row in &copy.cases.rows {
        let after = row.after.as_ref().map_or("not run".into(), seen);
        let cells = [value(row.id), row.kind.into(), value(&row.args), value(&row.expected), seen(&row.before), after];
        let _ = writeln!(text, "| {} |", cells.join(" | "));
    }
    text.extend(copy.cases.rest.iter().chain(&copy.generated).map(|sentence| format!("\n{sentence}\n")));
    text.extend(copy.examples.iter().map(|(kind, example)| format!("- {kind}: {}\n", code(example))));
    text + "\n"
}

fn coverage(coverage: &Coverage) -> String {
    let mut text = "## Repositories\n\n".to_owned();
    for (name, repo) in &coverage.0 {
        let _ = writeln!(text, "- {}: {}", code(name), plain(&repo.gist(true)));
        let problem =
            |(place, reason): &(String, String)| format!("  - Not searched: {}: {}\n", code(place), plain(reason));
        text.extend(repo.not_searched.iter().map(problem));
    }
    text
}

fn licence(origin: &WitnessView) -> String {
    let license = origin.source.as_ref().and_then(|source| source.license);
    license.map(|license| folded("The source's licence", &code_block("text", &license.text))).unwrap_or_default()
}

fn facts<'a>(facts: impl IntoIterator<Item = &'a Fact>) -> String {
    facts.into_iter().map(|(label, value)| format!("- {label}: {}\n", code(value))).collect()
}

fn diff(diff: &Diff) -> String {
    code_block("diff", &diff.text(|_, line| line))
}

fn folded(summary: &str, blocks: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{blocks}\n</details>\n\n")
}
