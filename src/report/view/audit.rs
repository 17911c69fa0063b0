//! An audit's findings in sections, and its outcome in words. Every format lists and counts them from here.

use rustc_hash::FxHashMap;

use super::{Badge, NOTHING_SEARCHED, Tone, meaning_of, verdict_of};
use crate::audit::baseline::Unmatched;
use crate::audit::{Audit, AuditFinding, Audited, FindingStatus, NotSearched, catalogue};
use crate::discover::Skip;
use crate::report::findings::HEADINGS;
use crate::text::count;

const NEW: Badge = Badge { label: "New", tone: Tone::Bad };
const BASELINED: Badge = Badge { label: "In the baseline", tone: Tone::Plain };
const FIXED: Badge = Badge { label: "Fixed or gone", tone: Tone::Good };
const NOT_SEARCHED: Badge = Badge { label: "Not searched", tone: Tone::Warn };
const UNREAD: Badge = Badge { label: "Could not be read", tone: Tone::Bad };

pub struct AuditSection<'a> {
    pub heading: &'static str,
    /// What it shares with the sections that are filtered together with it.
    pub kind: Badge,
    /// Follows a subject, such as "This function".
    pub meaning: &'static str,
    pub items: Vec<AuditItem<'a>>,
}

pub enum AuditItem<'a> {
    /// All the section's findings of one function.
    Function(&'a Audited, Vec<&'a AuditFinding>),
    Unmatched(&'a Unmatched),
    NotSearched(&'a Audited, &'a NotSearched),
    /// A repository or a shard, and why its results are missing.
    Unread(String, &'a str),
}

impl<'a> AuditSection<'a> {
    /// What matters most comes first.
    pub fn all(audit: &'a Audit) -> Vec<AuditSection<'a>> {
        let section = |heading, kind, meaning, items| AuditSection { heading, kind, meaning, items };
        let with = |status| functions(audit, |finding| finding.status == status);
        let noted = |rank: u8| {
            let items = functions(audit, |it| it.status == FindingStatus::Noted && it.judgement.rank() == rank);
            section(HEADINGS[rank as usize], verdict_of(rank), meaning_of(rank), items)
        };
        let unmatched = |is_doubted: bool| -> Vec<AuditItem<'a>> {
            let wanted = audit.unmatched.iter().filter(|unmatched| unmatched.doubt.is_some() == is_doubted);
            wanted.map(AuditItem::Unmatched).collect()
        };
        let not_searched = (audit.targets.iter())
            .flat_map(|target| target.not_searched.iter().map(move |file| AuditItem::NotSearched(target, file)));
        let sections = [
            AuditSection::gaps(audit),
            section(
                NEW.label,
                NEW,
                "has the bug and is not in the baseline, so it fails the audit.",
                with(FindingStatus::New),
            ),
            noted(1),
            noted(2),
            section(NOT_SEARCHED.label, NOT_SEARCHED, "was not searched.", not_searched.collect()),
            section(
                "Fixed or gone since the baseline",
                FIXED,
                "is in the baseline, and no longer has the bug or no longer exists.",
                unmatched(false),
            ),
            section(
                "In the baseline, and not known to be fixed",
                BASELINED,
                "is in the baseline, but could not be run this time.",
                unmatched(true),
            ),
            section(
                BASELINED.label,
                BASELINED,
                "has the bug, but your team has accepted it, so it does not fail the audit.",
                with(FindingStatus::Baselined),
            ),
            noted(4),
            noted(5),
        ];
        sections.into_iter().filter(|section| !section.items.is_empty()).collect()
    }

    /// What makes an audit incomplete.
    pub fn gaps(audit: &'a Audit) -> AuditSection<'a> {
        let targets = audit.targets.iter();
        let targets =
            targets.filter_map(|target| Some(AuditItem::Unread(target.name.clone(), target.error.as_deref()?)));
        let shards = audit.missing_shards.iter();
        let shards = shards.map(|shard| AuditItem::Unread(format!("shard {shard}"), "its results are missing"));
        let items = targets.chain(shards).collect();
        AuditSection { heading: UNREAD.label, kind: UNREAD, meaning: "could not be read.", items }
    }

    pub fn is_of_functions(&self) -> bool {
        ![UNREAD, NOT_SEARCHED].contains(&self.kind)
    }
}

/// The wanted findings of each function, in the order of the first.
fn functions(audit: &Audit, is_wanted: impl Fn(&AuditFinding) -> bool) -> Vec<AuditItem<'_>> {
    let (mut functions, mut indexes) = (Vec::<Vec<&AuditFinding>>::new(), FxHashMap::default());
    for finding in audit.findings.iter().filter(|finding| is_wanted(finding) && !finding.is_aside()) {
        let place = (&finding.target, &finding.file, finding.line, finding.column);
        let index = *indexes.entry(place).or_insert(functions.len());
        match functions.get_mut(index) {
            Some(own) => own.push(finding),
            None => functions.push(vec![finding]),
        }
    }
    functions.into_iter().filter_map(|own| Some(AuditItem::Function(audit.target_of(own[0])?, own))).collect()
}

pub fn marks_of(finding: &AuditFinding) -> Vec<&'static str> {
    let marks = [(finding.wrapper, "wrapper"), (finding.generated, "generated")];
    marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect()
}

/// The command that fixes the catalogue's new findings. Results do not say where a team's own witness files are.
pub fn catalogue_fix<'a>(findings: impl Iterator<Item = &'a AuditFinding>, checkout: &str) -> Option<String> {
    let new = findings.filter(|finding| finding.status == FindingStatus::New);
    let entries: Vec<&str> = new.filter_map(|finding| catalogue::entry_of(&finding.witness)).collect();
    (!entries.is_empty())
        .then(|| format!("fixrelay relay --witness {}{} --to {checkout}", catalogue::PREFIX, entries.join(",")))
}

/// Says how many results only the JSON has.
pub fn set_aside(audit: &Audit) -> Option<String> {
    let aside = audit.findings.iter().filter(|finding| finding.is_aside()).count();
    (aside > 0).then(|| {
        let results = count(aside, "catalogue result");
        format!("Left out: {results}, unclear or outside the code that the project maintains and ships. --format json has them.")
    })
}

pub fn totals(audit: &Audit) -> String {
    let summary = &audit.summary;
    let shard = match audit.shards[..] {
        [shard] if shard.count() > 1 => format!("Shard {shard}: "),
        _ => String::new(),
    };
    let (files, repos) = (count(summary.files, "file"), count(summary.repos, "repository"));
    let mut text = format!("{shard}Searched {files} in {repos} for {}.", count(audit.witnesses.len(), "bug"));
    if summary.files_left_out > 0 {
        let files = count(summary.files_left_out, "file");
        text += &format!(" The catalogue skips tests, scripts and generated code: {files}.");
    }
    if audit.cache.files_examined < summary.files {
        text +=
            &format!(" The cache had the results of {}.", count(summary.files - audit.cache.files_examined, "file"));
    }
    // With several witnesses, a function counts once for each.
    if audit.witnesses.len() == 1 {
        text += &format!(" {} run, {} not run.", count(summary.counts.probed, "function"), summary.counts.skipped);
    }
    text
}

/// The last line of a log.
pub fn outcome(audit: &Audit) -> String {
    if audit.is_complete() && audit.summary.new == 0 { headline(audit) + &*caveats(audit) } else { headline(audit) }
}

pub fn headline(audit: &Audit) -> String {
    let mut new = count(audit.summary.new, "new finding");
    let functions = functions(audit, |finding| finding.status == FindingStatus::New).len();
    if functions < audit.summary.new {
        new += &format!(" in {}", count(functions, "function"));
    }
    match (audit.is_complete(), audit.summary.new) {
        (false, _) => format!("Incomplete: {new} in what could be read."),
        (true, 0) if audit.summary.files == 0 => format!("Passed: no new findings. {NOTHING_SEARCHED}"),
        (true, 0) => "Passed: no new findings.".into(),
        (true, _) => format!("Failed: {new}."),
    }
}

/// What a pass does not cover, for those who read only the last line.
fn caveats(audit: &Audit) -> String {
    let mut text = String::new();
    let unjudged = audit.findings.iter().filter(|finding| finding.lacks_verdict() && !finding.is_aside()).count();
    if unjudged > 0 {
        text += &format!(" {} could not be judged.", count(unjudged, "possible copy"));
    }
    text.extend(set_aside(audit).map(|sentence| format!(" {sentence}")));
    let stopped = [Skip::UnmetNeeds, Skip::SliceTooLarge, Skip::TriageLimit];
    let stopped: usize = stopped.iter().filter_map(|reason| audit.summary.counts.not_probed.get(reason)).sum();
    if stopped > 0 {
        // A function counts once for each witness that could not run it.
        let (bugs, at_least) = (audit.witnesses.len().max(1), if audit.witnesses.len() > 1 { " At least" } else { "" });
        let functions = count(stopped.div_ceil(bugs), "function");
        text += &format!("{at_least} {functions} could not be run; `discover --witness BUG --not-run` names them.");
    }
    if audit.summary.files_not_searched > 0 {
        text += &format!(" {} could not be searched.", count(audit.summary.files_not_searched, "place"));
    }
    text
}
