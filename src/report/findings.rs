//! Probes and discoveries as text for people.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use console::{Style, style};
use rustc_hash::FxHashMap;

use super::table::{cell, contrasted_cells, table};
use crate::discover::{NotRun, Probe, Problem, Summary};

use crate::text::{count, one_line, shorten};
use crate::witness::{CaseResult, EngineKind, Judgement, Ran, Verdict};

/// The heading of each [`Judgement::rank`].
pub const HEADINGS: [&str; 6] = [
    "Has the bug",
    "Could not tell (it fails a case, but not as the source did)",
    "Could not tell (it goes wrong like the source, but has other results)",
    "Does not have it",
    "Could not tell (each has its reason)",
    "Could not tell (it gives other results than the source)",
];

pub fn colour(judgement: &Judgement) -> Style {
    match judgement.verdict {
        Verdict::Reproduced if judgement.is_same_bug() => Style::new().red(),
        Verdict::Reproduced => Style::new().yellow(),
        Verdict::NotReproduced => Style::new().green(),
        _ => Style::new(),
    }
}

/// One probe, case by case. Paths below `here` are shown from there.
pub fn probe(probe: &Probe, here: &Path) -> String {
    let (judgement, evidence) = (&probe.judgement, &probe.evidence);
    let heading = colour(judgement).bold().apply_to(HEADINGS[judgement.rank() as usize]);
    let mut text = format!("{heading}  {}\n", title(probe, here));
    for line in
        if judgement.own_terms.is_some() { grounds(judgement) } else { Vec::from_iter(judgement.reason.clone()) }
    {
        let _ = writeln!(text, "  {}", one_line(&line));
    }
    let _ = writeln!(text, "\n{}", cases(&judgement.cases));
    let ran = if evidence.ran == Ran::Slice { "a slice" } else { "the whole module" };
    let isolated = if evidence.engine == EngineKind::V8 { "isolates of " } else { "" };
    let _ = writeln!(
        text,
        "Probe {}: ran {ran} in {isolated}{}; score {:.2}.",
        probe.id, evidence.engine_version, probe.score
    );
    if let Some(instance) = evidence.instance.as_ref().filter(|instance| !instance.is_empty()) {
        let _ = writeln!(
            text,
            "{} {}",
            if evidence.inline { "Read as:" } else { "Made with the arguments:" },
            one_line(instance)
        );
    }
    if let Some(mapping) = &evidence.mapping {
        let _ = writeln!(text, "Called through your mapping: {}", one_line(mapping));
    }
    if evidence.cases_overridden {
        text += "These are your cases, not the witness's.\n";
    }
    if judgement.own_terms.is_some() {
        text += "It has outputs or limits of its own, so these cases were made for it.\n";
    }
    text
}

pub fn cases(results: &[CaseResult]) -> String {
    let row = |CaseResult { case, actual, passed }: &CaseResult| {
        let [expected, shown] = contrasted_cells(case.expectation(), actual.to_string());
        vec![
            if *passed { style("pass").green() } else { style("FAIL").red() }.to_string(),
            cell(&case.id),
            if case.is_control() { "control" } else { "regression" }.into(),
            cell(case.input().show_arguments()),
            expected,
            shown,
            case.buggy.as_ref().map(|buggy| cell(buggy.to_string())).unwrap_or_default(),
        ]
    };
    table(&["", "case", "kind", "arguments", "expected", "actual", "buggy source"], results.iter().map(row))
}

fn title(probe: &Probe, here: &Path) -> String {
    let marks =
        [(probe.evidence.inline && !probe.function.starts_with('('), " (inline)"), (probe.generated, " [generated]")];
    let marks: String = marks.iter().filter(|(applies, _)| *applies).map(|(_, mark)| *mark).collect();
    format!("{}  {}{}", one_line(&probe.location(here)), style(one_line(&probe.function)).bold(), style(marks).dim())
}

/// Probes in listing order, folded: the function that needs the fix first, then its twins and wrappers.
pub fn fold(probes: &[Probe]) -> Vec<Vec<&Probe>> {
    let (mut groups, mut index_of): (Vec<Vec<&Probe>>, FxHashMap<&str, usize>) = Default::default();
    for probe in probes {
        let index = *index_of.entry(&probe.group).or_insert(groups.len());
        groups.resize_with(groups.len().max(index + 1), Vec::new);
        groups[index].push(probe);
    }
    groups.iter_mut().for_each(|group| group.sort_by_key(|probe| probe.wraps.is_some()));
    groups.sort_by_key(|group| group[0].judgement.rank());
    groups
}

/// Findings first, each as a clickable location.
pub fn list(probes: &[Probe], here: &Path) -> String {
    let mut text = String::new();
    for section in fold(probes).chunk_by(|a, b| a[0].judgement.rank() == b[0].judgement.rank()) {
        let judgement = &section[0][0].judgement;
        let copies = section.iter().flatten().filter(|probe| probe.wraps.is_none()).count();
        let _ = writeln!(
            text,
            "{}",
            colour(judgement).bold().apply_to(format!("{}: {copies}", HEADINGS[judgement.rank() as usize]))
        );
        for group in section {
            let _ = writeln!(text, "  {}  {}", title(group[0], here), style(&group[0].id).dim());
            for line in grounds(&group[0].judgement) {
                let _ = writeln!(text, "      {}", shorten(&one_line(&line), 200));
            }
            for other in &group[1..] {
                let relation = if other.wraps.is_some() { "wrapper" } else { "twin" };
                let _ = writeln!(
                    text,
                    "      {} {}  {}",
                    style(relation).dim(),
                    title(other, here),
                    style(&other.id).dim()
                );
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
        match (judgement.rule_of(result), &result.case.not_matching) {
            (Some(_), Some(_)) => format!("{input} gives {actual}"),
            _ => format!("{input} gives {actual}, expected {expected}"),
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
                format!("{} gives {}", cell(it.case.input().to_string()), cell(it.actual.to_string()))
            };
            regression.map(seen).into_iter().collect()
        }
        // A copy that only throws on a control, as one typed for strings does on a number, is worth a look.
        Verdict::Inconclusive if judgement.passed_controls() > 0 => judgement
            .reason
            .iter()
            .cloned()
            .chain(like_the_source.map(|result| format!("yet {}", call(result))))
            .collect(),
        Verdict::Incompatible => {
            let control = failed(true).find(|result| result.actual.value().is_some());
            let why = control.map(|result| format!("control `{}`: {}", result.case.id, call(result)));
            why.into_iter().chain(like_the_source.map(|result| format!("yet {}", call(result)))).collect()
        }
        _ => judgement.reason.iter().cloned().collect(),
    }
}

pub fn summary(summary: &Summary, here: &Path) -> String {
    let counts = &summary.counts;
    let (repos, files) = (count(summary.repos, "repository"), count(summary.files, "file"));
    let mut text = not_run(&summary.not_run, here) + &*problems(&summary.problems, here);
    let _ = writeln!(
        text,
        "{repos}, {files}, {}: {} run, {} not probed.",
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
    for Problem { repo, file, reason } in problems {
        let path = file.as_ref().filter(|file| *file != ".").map_or(repo.clone(), |file| repo.join(file));
        let _ = writeln!(
            text,
            "  {}",
            one_line(&format!("{}: {reason}", path.strip_prefix(here).unwrap_or(&path).display()))
        );
    }
    text + "\n"
}
