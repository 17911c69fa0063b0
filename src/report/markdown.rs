//! Reports as Markdown, and one plan's evidence as a pull request.

use std::fmt::Write;
use std::path::Path;

use super::diff::Diff;
use super::view::{Coverage, Fact, FindingView, FixedCopy, PlanView, ShownResult, WitnessView};
use super::{NOTICE, Report};
use crate::discover::Probe;
use crate::markdown::{cell, code, code_block, defused, plain};
use crate::process::secrets;
use crate::relay::{Plan, Status};
use crate::text::shorten;
use crate::witness::Witness;

impl Report {
    pub fn markdown(&self) -> String {
        let (origin, folder) = (WitnessView::of(&self.witness), self.fleet_folder());
        let mut text = format!("# {}\n\n> {NOTICE}\n\n{}", plain(&origin.title), introduction(&origin));
        if let Some(source) = &origin.source {
            let _ = write!(text, "## The source's fix\n\n{}\n{}\n", diff(&source.diff), facts(&source.facts));
        }
        text += &*licence(&origin);
        for (plan, status) in &self.plans {
            text += &*section(&PlanView::of(plan, *status, &folder));
        }
        text.extend(self.nothing_found().map(|sentence| format!("{sentence}\n\n")));
        if self.only_plan().is_none() {
            text.extend(
                self.probes
                    .chunk_by(|a, b| a.judgement.rank() == b.judgement.rank())
                    .map(|probes| listing(probes, &folder)),
            );
        }
        text.extend(self.summary.as_ref().map(|summary| coverage(&Coverage::of(summary, &folder))));
        text
    }
}

/// A verified or unproved plan, told to the maintainers of its repository.
pub struct Proposed<'a> {
    pub witness: &'a Witness,
    pub plan: &'a Plan,
    /// The source may be private where the target is not, so its code is shown only on request.
    pub shows_source: bool,
}

impl Proposed<'_> {
    fn is_proved(&self) -> bool {
        self.plan.recorded_status() == Status::Verified
    }

    pub fn title(&self) -> String {
        let mark = if self.is_proved() { "" } else { "Not proved: " };
        let title = format!(
            "{mark}Fix {}: {}",
            shorten(&PlanView::name_of(self.plan), 80),
            WitnessView::of(self.witness).title
        );
        defused(&title.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    pub fn commit_message(&self) -> String {
        let source = WitnessView::of(self.witness).source;
        let why = source.map(|source| format!("It had the bug that {} fixed in {}.", source.commit, source.function));
        format!("{}\n\n{}", self.title(), defused(&why.unwrap_or_default()))
    }

    /// It has no logs. `is_moved` says that the branch does not start at the commit that was verified.
    pub fn body(&self, is_moved: bool) -> String {
        let origin = WitnessView::of(self.witness);
        let mut fix = PlanView::of(self.plan, self.plan.recorded_status(), &self.plan.terms.repository);
        let commands = fix.checks.iter_mut().map(|check| &mut check.command);
        let values = fix.facts.iter_mut().map(|(_, value)| value);
        for text in commands.chain(&mut fix.notes).chain(&mut fix.problems).chain(values) {
            *text = self.without_private_parts(text);
        }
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
            text += &*folded("The source's fix", &diff(&source.diff));
        }
        let source_facts = origin.source.iter().flat_map(|source| &source.facts);
        text += &*folded("Provenance", &facts(fix.facts.iter().chain(source_facts)));
        text + &*licence(&origin)
    }

    /// Commands and notes were written for this machine, and may name its folders or hold a key.
    fn without_private_parts(&self, text: &str) -> String {
        let home = dirs::home_dir().filter(|home| home.parent().is_some());
        let folders =
            [(Some(self.plan.worktree_path()), "."), (Some(self.plan.terms.repository.clone()), "."), (home, "~")];
        let folders = folders.into_iter().filter_map(|(folder, short)| Some((folder?.display().to_string(), short)));
        folders.fold(secrets::redact(text), |text, (folder, short)| text.replace(&folder, short))
    }
}

fn introduction(origin: &WitnessView) -> String {
    let source = origin.source.as_ref().map(|source| {
        format!(
            "The bug was first fixed in {} ({}), by {}.",
            code(source.function),
            code(source.file),
            code(&source.commit)
        )
    });
    let detail = Some(plain(origin.detail)).filter(|_| !origin.detail.is_empty());
    let paragraphs = [detail, source, origin.caveat.map(String::from)];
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
        |ShownResult { text, passed }: &ShownResult| format!("{} {}", if *passed { "✓" } else { "✗" }, value(text));
    let mut text = format!("### {} at {}\n\n", code(copy.function), code(&copy.place));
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

/// Probes of one rank.
fn listing(probes: &[Probe], folder: &Path) -> String {
    let mut text =
        format!("## {}: {}\n\n", super::findings::HEADINGS[probes[0].judgement.rank() as usize], probes.len());
    text += "| Place | Function | Evidence | Probe |\n|---|---|---|---|\n";
    for FindingView { place, function, marks, grounds, id, .. } in
        probes.iter().map(|probe| FindingView::of(probe, folder))
    {
        let marks: String = marks.iter().map(|mark| format!(" _{mark}_")).collect();
        let grounds: Vec<String> = grounds.iter().map(|line| code(line)).collect();
        let cells = [code(&place), code(function) + &*marks, grounds.join("; "), code(id)];
        let _ = writeln!(text, "| {} |", cells.map(|text| cell(&text)).join(" | "));
    }
    text + "\n"
}

fn coverage(coverage: &Coverage) -> String {
    let mut text = "## The latest search\n\n".to_owned();
    text.extend(coverage.totals.iter().map(|(label, number)| format!("- {label}: {number}\n")));
    text.extend(coverage.not_probed.iter().map(|line| format!("  - {line}\n")));
    let problem = |(place, reason): &(String, String)| format!("- Not searched: {}: {}\n", code(place), plain(reason));
    text.extend(coverage.not_searched.iter().map(problem));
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
