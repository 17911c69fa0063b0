//! An audit for people: the same sections as text and as Markdown.

use std::fmt::Write;
use std::path::Path;

use console::{Color, style};
use rustc_hash::FxHashMap;

use crate::audit::{Audit, AuditFinding, Audited, FindingStatus, catalogue};
use crate::checks;
use crate::cli::here;
use crate::discover::Skip;
use crate::markdown::{self, cell, code, plain};
use crate::report::findings::HEADINGS;
use crate::report::findings::grounds;
use crate::text::{count, one_line, shorten};

/// A step summary may hold 1 MiB, and a character takes up to three bytes.
const SUMMARY_LIMIT: usize = 340_000;

/// The most rows of one section in Markdown, so that one long section cannot push out the next.
const MOST_ROWS: usize = 200;

struct Section {
    heading: &'static str,
    colour: Option<Color>,
    rows: Vec<Row>,
}

#[derive(Default)]
struct Row {
    place: String,
    function: String,
    witness: String,
    details: Vec<String>,
}

/// What matters most comes first. `shown` says how a file of a target is written.
fn sections(audit: &Audit, shown: impl Fn(&Audited, &str) -> String) -> Vec<Section> {
    let findings = |is_wanted: &dyn Fn(&AuditFinding) -> bool| {
        let wanted: Vec<&AuditFinding> = audit.findings.iter().filter(|it| is_wanted(it) && !it.is_aside()).collect();
        by_function(wanted).iter().filter_map(|findings| function_row(audit, findings, &shown)).collect()
    };
    let noted = |rank| findings(&|finding| finding.status == FindingStatus::Noted && finding.judgement.rank() == rank);
    let unmatched = |is_doubted: bool| {
        let wanted = audit.unmatched.iter().filter(|unmatched| unmatched.doubt.is_some() == is_doubted);
        let rows = wanted.map(|unmatched| Row {
            place: format!("{}/{}", unmatched.entry.target, unmatched.entry.file),
            function: unmatched.entry.function.clone(),
            witness: unmatched.entry.witness.clone(),
            details: unmatched.doubt.iter().cloned().collect(),
        });
        rows.collect()
    };
    let not_searched = audit.targets.iter().flat_map(|target| {
        target.not_searched.iter().map(|it| Row {
            place: shown(target, &it.file),
            details: vec![it.reason.clone()],
            ..Row::default()
        })
    });
    let sections = [
        ("New", Some(Color::Red), findings(&|finding| finding.status == FindingStatus::New)),
        (HEADINGS[1], Some(Color::Yellow), noted(1)),
        (HEADINGS[2], Some(Color::Yellow), noted(2)),
        ("Not searched", Some(Color::Yellow), not_searched.collect()),
        ("Fixed or gone since the baseline", Some(Color::Green), unmatched(false)),
        ("In the baseline, and not known to be fixed", None, unmatched(true)),
        ("In the baseline", None, findings(&|finding| finding.status == FindingStatus::Baselined)),
        (HEADINGS[4], None, noted(4)),
        (HEADINGS[5], None, noted(5)),
    ];
    let sections = sections.map(|(heading, colour, rows)| Section { heading, colour, rows });
    [gap_section(audit)].into_iter().chain(sections).filter(|section| !section.rows.is_empty()).collect()
}

/// The findings of each function, in the order of the first.
fn by_function(findings: Vec<&AuditFinding>) -> Vec<Vec<&AuditFinding>> {
    let (mut functions, mut indexes) = (Vec::<Vec<&AuditFinding>>::new(), FxHashMap::default());
    for finding in findings {
        let place = (&finding.target, &finding.file, finding.line, finding.column);
        let index = *indexes.entry(place).or_insert(functions.len());
        match functions.get_mut(index) {
            Some(own) => own.push(finding),
            None => functions.push(vec![finding]),
        }
    }
    functions
}

fn function_row(audit: &Audit, findings: &[&AuditFinding], shown: impl Fn(&Audited, &str) -> String) -> Option<Row> {
    let (first, target) = (findings[0], audit.target_of(findings[0])?);
    let marks = [(first.wrapper, " [wrapper]"), (first.generated, " [generated]")];
    let marks: String = marks.iter().filter(|(applies, _)| *applies).map(|(_, mark)| *mark).collect();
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
    Some(Row {
        place: format!("{}:{}:{}", shown(target, &first.file), first.line, first.column),
        function: format!("{}{marks}", first.function),
        witness: findings.iter().map(witness).collect::<Vec<_>>().join(", "),
        details,
    })
}

/// For the catalogue's new findings. Results do not say where a team's own witness files are.
fn fix_command(findings: &[&AuditFinding], target: &Audited) -> Option<String> {
    let new = findings.iter().filter(|finding| finding.status == FindingStatus::New);
    let entries: Vec<&str> = new.filter_map(|finding| catalogue::entry_of(&finding.witness)).collect();
    let repo = Path::new(&target.repo);
    let checkout = match repo.strip_prefix(here()) {
        _ if !repo.is_absolute() => "CHECKOUT".into(),
        Ok(below) if below.as_os_str().is_empty() => ".".into(),
        Ok(below) => checks::show(&[format!("./{}", below.display())]),
        Err(_) => checks::show(std::slice::from_ref(&target.repo)),
    };
    (!entries.is_empty())
        .then(|| format!("Fix: fixrelay relay --witness {}{} --to {checkout}", catalogue::PREFIX, entries.join(",")))
}

fn gap_section(audit: &Audit) -> Section {
    let row = |place: String, detail: &str| Row { place, details: vec![detail.into()], ..Row::default() };
    let targets = audit.targets.iter().filter_map(|target| Some(row(target.name.clone(), target.error.as_ref()?)));
    let shards = audit.missing_shards.iter().map(|shard| row(format!("shard {shard}"), "its results are missing"));
    Section { heading: "Could not be read", colour: Some(Color::Red), rows: targets.chain(shards).collect() }
}

/// What makes an audit incomplete.
pub fn gaps(audit: &Audit) -> String {
    section_text(&gap_section(audit))
}

pub fn text(audit: &Audit, updated: Option<&Path>) -> String {
    let here = here();
    let shown = |target: &Audited, file: &str| match Path::new(&target.repo).join(file) {
        path if path.is_absolute() && !target.name.contains('#') => {
            path.strip_prefix(&here).unwrap_or(&path).display().to_string()
        }
        _ => format!("{}/{file}", target.name),
    };
    // A terminal shows its last lines.
    let mut text: String = sections(audit, shown).iter().rev().map(section_text).collect();
    if let Some(file) = updated {
        let _ = writeln!(text, "Updated {}.", one_line(&file.strip_prefix(&here).unwrap_or(file).to_string_lossy()));
    }
    format!("{text}{}\n{}", totals(audit), style(outcome(audit)).bold())
}

fn section_text(Section { heading, colour, rows }: &Section) -> String {
    let heading = style(format!("{heading}: {}", rows.len())).bold();
    let mut text = format!("{}\n", colour.iter().fold(heading, |heading, &colour| heading.fg(colour)));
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
    for Section { heading, rows, .. } in sections(audit, |target, file| format!("{}/{file}", target.name)) {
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

fn totals(audit: &Audit) -> String {
    let summary = &audit.summary;
    let shard = match audit.shards[..] {
        [shard] if shard.count() > 1 => format!("Shard {shard}: "),
        _ => String::new(),
    };
    let witnesses = audit.witnesses.len();
    format!(
        "{shard}{} and {} against {witnesses} witness{}; {} examined in this run. {} functions run, {} not probed.",
        count(summary.repos, "repository"),
        count(summary.files, "file"),
        if witnesses == 1 { "" } else { "es" },
        count(audit.cache.files_examined, "file"),
        summary.counts.probed,
        summary.counts.skipped,
    )
}

fn outcome(audit: &Audit) -> String {
    let mut new = count(audit.summary.new, "new finding");
    let functions = by_function(audit.findings.iter().filter(|it| it.status == FindingStatus::New).collect()).len();
    if functions < audit.summary.new {
        new += &format!(" in {}", count(functions, "function"));
    }
    match (audit.is_complete(), audit.summary.new) {
        (false, _) => format!("Incomplete: {new} in what could be read."),
        (true, 0) => format!("Passed: no new findings.{}", caveats(audit)),
        (true, _) => format!("Failed: {new}."),
    }
}

/// What a pass does not cover, for those who read only the last line.
fn caveats(audit: &Audit) -> String {
    let mut text = String::new();
    let unjudged = audit.findings.iter().filter(|finding| finding.lacks_verdict() && !finding.is_aside()).count();
    if unjudged > 0 {
        text += &format!(" {} got no verdict.", count(unjudged, "likely copy"));
    }
    let aside = audit.findings.iter().filter(|finding| finding.is_aside()).count();
    if aside > 0 {
        text += &format!(" `--format json` lists {} of the catalogue.", count(aside, "unclear result"));
    }
    let stopped = [Skip::UnmetNeeds, Skip::SliceTooLarge, Skip::TriageLimit];
    let stopped: usize = stopped.iter().filter_map(|reason| audit.summary.counts.not_probed.get(reason)).sum();
    if stopped > 0 {
        text += &format!(" {} could not be run; `discover --not-run` names them.", count(stopped, "function"));
    }
    if audit.summary.files_not_searched > 0 {
        text += &format!(" {} could not be searched.", count(audit.summary.files_not_searched, "place"));
    }
    text
}
