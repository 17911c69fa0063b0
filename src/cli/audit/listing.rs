//! An audit for people: the same sections as text and as Markdown.

use std::fmt::Write;
use std::path::Path;

use console::style;

use crate::audit::{Audit, AuditFinding, Audited, FindingStatus};
use crate::checks;
use crate::cli::here;
use crate::markdown::{self, cell, code, plain};
use crate::report::audit::{AuditItem, AuditSection, catalogue_fix, marks_of, outcome, totals};
use crate::report::findings::grounds;
use crate::text::{one_line, shorten};

/// A step summary may hold 1 MiB, and a character takes up to three bytes.
const SUMMARY_LIMIT: usize = 340_000;

/// The most rows of one section in Markdown, so that one long section cannot push out the next.
const MOST_ROWS: usize = 200;

#[derive(Default)]
struct Row {
    place: String,
    function: String,
    witness: String,
    details: Vec<String>,
}

/// `shown` says how a file of a target is written.
fn rows(audit: &Audit, section: &AuditSection, shown: &impl Fn(&Audited, &str) -> String) -> Vec<Row> {
    let plain_row = |place: String, detail: &str| Row { place, details: vec![detail.into()], ..Row::default() };
    let row = |item: &AuditItem| match item {
        AuditItem::Function(target, findings) => function_row(audit, findings, target, shown),
        AuditItem::Unmatched(unmatched) => Row {
            place: format!("{}/{}", unmatched.entry.target, unmatched.entry.file),
            function: unmatched.entry.function.clone(),
            witness: unmatched.entry.witness.clone(),
            details: unmatched.doubt.iter().cloned().collect(),
        },
        AuditItem::NotSearched(target, file) => plain_row(shown(target, &file.file), &file.reason),
        AuditItem::Unread(name, reason) => plain_row(name.clone(), reason),
    };
    section.items.iter().map(row).collect()
}

fn function_row(
    audit: &Audit,
    findings: &[&AuditFinding],
    target: &Audited,
    shown: &impl Fn(&Audited, &str) -> String,
) -> Row {
    let first = findings[0];
    let marks: String = marks_of(first).iter().map(|mark| format!(" [{mark}]")).collect();
    let witness = |finding: &&AuditFinding| match finding.severity {
        Some(severity) => format!("{} ({})", finding.witness, severity.name()),
        None => finding.witness.clone(),
    };
    let mut details = Vec::new();
    for finding in findings {
        details.extend(match finding.status {
            FindingStatus::Baselined => finding.baseline_reason.clone(),
            _ if finding.lacks_verdict() => Some(grounds(&finding.judgement).join("; ")),
            _ => grounds(&finding.judgement).into_iter().next(),
        });
        if finding.status == FindingStatus::New {
            details.extend(audit.rule_of(finding).map(|rule| rule.why.clone()));
        }
    }
    details.extend(fix_command(findings, target));
    details.retain(|detail| !detail.is_empty());
    Row {
        place: format!("{}:{}:{}", shown(target, &first.file), first.line, first.column),
        function: format!("{}{marks}", first.function),
        witness: findings.iter().map(witness).collect::<Vec<_>>().join(", "),
        details,
    }
}

fn fix_command(findings: &[&AuditFinding], target: &Audited) -> Option<String> {
    let repo = Path::new(&target.repo);
    let checkout: String = match repo.strip_prefix(here()) {
        _ if !repo.is_absolute() => "CHECKOUT".into(),
        Ok(below) if below.as_os_str().is_empty() => ".".into(),
        Ok(below) => checks::show(&[format!("./{}", below.display())]),
        Err(_) => checks::show(std::slice::from_ref(&target.repo)),
    };
    // A plan starts from a commit.
    let label = if target.commit.is_some() { "Fix" } else { "Fix, once the files are committed to git" };
    catalogue_fix(findings.iter().copied(), &checkout).map(|command| format!("{label}: {command}"))
}

/// What makes an audit incomplete.
pub fn gaps(audit: &Audit) -> String {
    let section = AuditSection::gaps(audit);
    section_text(&section, &rows(audit, &section, &by_name))
}

fn by_name(target: &Audited, file: &str) -> String {
    format!("{}/{file}", target.name)
}

pub fn text(audit: &Audit, updated: Option<&Path>) -> String {
    let here = here();
    let shown = |target: &Audited, file: &str| match Path::new(&target.repo).join(file) {
        path if path.is_absolute() && !target.name.contains('#') => {
            path.strip_prefix(&here).unwrap_or(&path).display().to_string()
        }
        _ => by_name(target, file),
    };
    // A terminal shows its last lines.
    let sections = AuditSection::all(audit);
    let mut text: String = sections.iter().rev().map(|it| section_text(it, &rows(audit, it, &shown))).collect();
    if let Some(file) = updated {
        let _ = writeln!(text, "Updated {}.", one_line(&file.strip_prefix(&here).unwrap_or(file).to_string_lossy()));
    }
    format!("{text}{}\n{}", totals(audit), style(outcome(audit)).bold())
}

fn section_text(section: &AuditSection, rows: &[Row]) -> String {
    let heading = format!("{}: {}", section.heading, rows.len());
    let mut text = format!("{}\n", section.kind.tone.style().bold().apply_to(heading));
    for Row { place, function, witness, details } in rows {
        let title =
            format!("  {}  {}  {}", logged(place), style(logged(function)).bold(), style(logged(witness)).dim());
        let _ = writeln!(text, "{}", if function.is_empty() { format!("  {}", logged(place)) } else { title });
        for detail in details {
            let _ = writeln!(text, "      {}", shorten(&logged(detail), 400));
        }
    }
    text + "\n"
}

/// Other people's text on one line of a log, where a CI runner obeys `::` at the start and `##[` anywhere.
pub fn logged(text: &str) -> String {
    let text = one_line(text).replace("##[", "#\\#[");
    if text.trim_start().starts_with("::") { format!("\\{text}") } else { text }
}

pub fn markdown(audit: &Audit) -> String {
    let mut text = format!("## fixrelay audit\n\n**{}** {}\n", outcome(audit), totals(audit));
    for section in AuditSection::all(audit) {
        let (heading, rows) = (section.heading, rows(audit, &section, &by_name));
        let _ = write!(
            text,
            "\n### {heading}: {}\n\n| Where | Function | Witness | Detail |\n|---|---|---|---|\n",
            rows.len()
        );
        for Row { place, function, witness, details } in rows.iter().take(MOST_ROWS) {
            let quoted = |text: &str| if text.is_empty() { String::new() } else { cell(&code(&shorten(text, 400))) };
            let _ = writeln!(
                text,
                "| {} | {} | {} | {} |",
                quoted(place),
                quoted(function),
                plain(witness),
                details.iter().map(|detail| quoted(detail)).collect::<Vec<_>>().join("<br>")
            );
        }
        if rows.len() > MOST_ROWS {
            let _ = writeln!(text, "\nAnd {} more, which the log lists.", rows.len() - MOST_ROWS);
        }
    }
    markdown::fit(&text, SUMMARY_LIMIT)
}
