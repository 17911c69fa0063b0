//! Probes and discoveries as text for people.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use console::style;

use super::table::{cell, contrasted_cells, table};
use super::view::{NOTHING_SEARCHED, VerdictSection, case_kind, how_it_ran, not_searched_place, verdict_of};
use crate::discover::{NotRun, Probe, Problem, Summary};
use crate::text::{count, gives, one_line, shorten};
use crate::witness::{CaseResult, Judgement, Verdict};

/// The heading of each [`Judgement::rank`].
pub const HEADINGS: [&str; 6] = [
    "Has the bug",
    "Could not tell (it fails a case, but not as the source function did)",
    "Could not tell (it goes wrong like the source function, but has other results)",
    "Does not have it",
    "Could not tell (each has its reason)",
    "Could not tell (it gives other results than the source function)",
];

/// One probe, case by case. Paths below `here` are shown from there.
pub fn probe(probe: &Probe, here: &Path) -> String {
    let judgement = &probe.judgement;
    let heading = verdict_of(judgement.rank()).tone.style().bold().apply_to(HEADINGS[judgement.rank() as usize]);
    let mut text = format!("{heading}  {}\n", title(probe, here));
    for line in
        if judgement.own_terms.is_some() { grounds(judgement) } else { Vec::from_iter(judgement.reason.clone()) }
    {
        let _ = writeln!(text, "  {}", one_line(&line));
    }
    let _ = writeln!(text, "\n{}", cases(&judgement.cases));
    let likeness = (probe.score > 0.0).then(|| format!("; likeness to the source function {:.2}", probe.score));
    let _ = writeln!(text, "Probe {}{}.", probe.id, likeness.unwrap_or_default());
    text.extend(how_it_ran(probe).iter().map(|sentence| one_line(sentence) + "\n"));
    if judgement.own_terms.is_some() {
        text += "It has outputs or limits of its own, so these cases were made for it.\n";
    }
    text
}

pub fn cases(results: &[CaseResult]) -> String {
    let row = |CaseResult { case, actual, passed }: &CaseResult| {
        let [expected, shown] = contrasted_cells(case.expectation(), actual.to_string());
        let mark = match (passed, actual.stop()) {
            (true, _) => style("pass").green(),
            (false, None) => style("FAIL").red(),
            (false, Some(_)) => style("no result").dim(),
        };
        vec![
            mark.to_string(),
            cell(&case.id),
            case_kind(case).into(),
            cell(case.input().show_arguments()),
            expected,
            shown,
            case.buggy.as_ref().map(|buggy| cell(buggy.to_string())).unwrap_or_default(),
        ]
    };
    table(&["", "case", "kind", "arguments", "expected", "actual", "before the fix"], results.iter().map(row))
}

pub(super) fn title(probe: &Probe, here: &Path) -> String {
    let marks =
        [(probe.evidence.inline && !probe.function.starts_with('('), " (inline)"), (probe.generated, " [generated]")];
    let marks: String = marks.iter().filter(|(applies, _)| *applies).map(|(_, mark)| *mark).collect();
    format!("{}  {}{}", one_line(&probe.location(here)), style(one_line(&probe.function)).bold(), style(marks).dim())
}

/// Findings first, each as a clickable location.
pub fn list(probes: &[Probe], here: &Path) -> String {
    list_with_remarks(probes, here, |_| None)
}

/// `remark` may add a line to each.
pub(super) fn list_with_remarks(probes: &[Probe], here: &Path, remark: impl Fn(&Probe) -> Option<String>) -> String {
    let mut text = String::new();
    for section in VerdictSection::all(probes) {
        let heading = format!("{}: {}", section.heading(), section.copies().len());
        let _ = writeln!(text, "{}", section.verdict().tone.style().bold().apply_to(heading));
        for group in &section.groups {
            let _ = writeln!(text, "  {}  {}", title(group[0], here), style(&group[0].id).dim());
            for line in grounds(&group[0].judgement) {
                let _ = writeln!(text, "      {}", shorten(&one_line(&line), 200));
            }
            text.extend(remark(group[0]).map(|remark| format!("      {remark}\n")));
            for other in &group[1..] {
                let relation = style(if other.wraps.is_some() { "wrapper:" } else { "same code:" }).dim();
                let _ = writeln!(text, "      {relation} {}  {}", title(other, here), style(&other.id).dim());
                text.extend(remark(other).map(|remark| format!("        {remark}\n")));
            }
        }
        text += "\n";
    }
    text
}

/// The few facts that a verdict rests on.
pub fn grounds(judgement: &Judgement) -> Vec<String> {
    let failed = |is_control: bool| {
        judgement.cases.iter().filter(move |result| !result.passed && result.case.is_control() == is_control)
    };
    let call = |result: &CaseResult| {
        let [expected, actual] = contrasted_cells(result.case.expectation(), result.actual.to_string());
        let input = cell(result.case.input().to_string());
        let seen = format!("{input} {}", gives(&actual));
        match (judgement.rule_of(result), &result.case.not_matching) {
            (Some(_), Some(_)) => seen,
            (None, Some(pattern)) if result.actual.value().is_some() => {
                format!("{seen}, which must not match the pattern {}", cell(pattern))
            }
            _ => format!("{seen}, expected {expected}"),
        }
    };
    let like_the_source = judgement.evidence().filter(|result| result.has_symptom());
    match judgement.verdict {
        Verdict::Reproduced if judgement.own_terms.is_some() => {
            let rules: BTreeSet<&str> = failed(false).filter_map(|result| judgement.rule_of(result)).collect();
            failed(false).map(call).chain(rules.into_iter().map(|rule| format!("The fix's rule: {rule}"))).collect()
        }
        Verdict::Reproduced => judgement.evidence().map(call).into_iter().collect(),
        Verdict::NotReproduced if judgement.own_terms.is_some() => {
            let regression = judgement.cases.iter().find(|result| !result.case.is_control());
            let seen = |it: &CaseResult| {
                format!("{} {}", cell(it.case.input().to_string()), gives(&cell(it.actual.to_string())))
            };
            regression.map(seen).into_iter().collect()
        }
        // A copy that only throws on a control, as one typed for strings does on a number, is worth a look.
        Verdict::Inconclusive if judgement.passed_controls() > 0 => judgement
            .reason
            .iter()
            .cloned()
            .chain(like_the_source.map(|result| format!("but {}", call(result))))
            .collect(),
        Verdict::Incompatible => {
            let control = failed(true).find(|result| result.actual.value().is_some());
            let why = control.map(|result| format!("control `{}`: {}", result.case.id, call(result)));
            why.into_iter().chain(like_the_source.map(|result| format!("but {}", call(result)))).collect()
        }
        _ => judgement.reason.iter().cloned().collect(),
    }
}

pub fn summary(summary: &Summary, here: &Path) -> String {
    let counts = &summary.counts;
    let (repos, files) = (count(summary.repos, "repository"), count(summary.files, "file"));
    let mut text = not_run(&summary.not_run, here) + &*problems(&summary.problems, here);
    if summary.files == 0 {
        let _ = writeln!(text, "{}", style(NOTHING_SEARCHED).yellow().bold());
    }
    let _ = writeln!(
        text,
        "{repos}, {files}, {}: {} run, {} not run.",
        count(counts.functions, "function"),
        counts.probed,
        counts.skipped
    );
    for (reason, number) in &counts.not_probed {
        let _ = writeln!(text, "{}", style(format!("  {number:>7} {}", reason.explanation())).dim());
    }
    if counts.skipped > 0 && summary.not_run.is_empty() {
        let _ = writeln!(text, "{}", style("  `fixrelay discover --not-run` names them.").dim());
    }
    text
}

fn not_run(functions: &[NotRun], here: &Path) -> String {
    let mut by_reason: BTreeMap<_, Vec<&NotRun>> = BTreeMap::new();
    functions.iter().for_each(|function| by_reason.entry(function.reason).or_default().push(function));
    let mut text = String::new();
    for (reason, functions) in by_reason {
        let heading = format!("Not run, since they {}: {}", reason.explanation(), functions.len());
        let _ = writeln!(text, "{}", style(heading).bold());
        for NotRun { repo, file, line, column, function, detail, .. } in functions {
            let path = repo.join(file);
            let place = format!("{}:{line}:{column}", path.strip_prefix(here).unwrap_or(&path).display());
            let row = format!("{place}  {function}  {}", detail.as_deref().unwrap_or_default());
            let _ = writeln!(text, "  {}", one_line(row.trim_end()));
        }
        text += "\n";
    }
    text
}

pub fn problems(problems: &[Problem], here: &Path) -> String {
    if problems.is_empty() {
        return String::new();
    }
    let mut text = format!("{}\n", style(format!("Not searched: {}", problems.len())).yellow().bold());
    for problem in problems {
        let _ = writeln!(text, "  {}", one_line(&format!("{}: {}", not_searched_place(problem, here), problem.reason)));
    }
    text + "\n"
}
