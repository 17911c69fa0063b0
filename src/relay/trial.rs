//! Tries an edit of one copy: finds the function again, runs its cases, then inputs that its author never saw.

use std::sync::Arc;

use anyhow::Result;

use super::compare::{Comparison, Edit, compare};
use super::version::Version;
use super::{CopyResult, Place, PlannedCopy, inputs};
use crate::engine::{Args, Engine, Stop};
use crate::lineage::follow;
use crate::report::findings;
use crate::syntax::{Candidate, Project};
use crate::witness::{Case, EngineKind, Judge, Judgement, Verdict};

/// With this many inputs on which the source changed, an edit that changes none has fixed only the witness.
const CONVINCING: usize = 16;

pub struct Trial<'a> {
    pub engine: &'a Engine,
    pub copy: &'a PlannedCopy,
    /// The copy in the plan's commit.
    pub original: &'a Version,
    pub source: Option<&'a [Version; 2]>,
    pub counterexamples: &'a [Args],
}

impl Trial<'_> {
    pub fn run(&self, edited: &Arc<Project>) -> Result<CopyResult> {
        let (probe, original) = (&self.copy.probe, self.original);
        let mut result = CopyResult {
            probe_id: probe.id.clone(),
            place: None,
            judgement: None,
            generated: None,
            failures: Vec::new(),
        };
        let candidate = match follow(&original.project, &original.candidate, edited) {
            Ok(candidate) => candidate,
            Err(why) => return Ok(CopyResult { failures: vec![format!("{why:#}")], ..result }),
        };
        let (file, function, position) = (candidate.module.path.clone(), candidate.name(), candidate.position());
        result.place = Some(Place { file, function, position });
        result.failures.extend(changed_line_endings(&original.candidate, &candidate));

        let cases = probe.cases();
        let (engine, mapping) = (original.engine, original.mapping.clone());
        let judged =
            Judge::new(self.engine, &cases).using(engine, mapping.as_deref()).judge(edited, &candidate, true)?;
        if judged.judgement.verdict == Verdict::NotReproduced {
            let version = Version { project: edited.clone(), candidate, slice: judged.slice, engine, mapping };
            let comparison = self.compare(&cases, &version)?;
            result.failures.extend(comparison.failures());
            if result.failures.is_empty() && self.is_special_cased(&cases, &comparison, &version) {
                result.failures.push("the edit changes the witness's own inputs and none of those around them".into());
            }
            result.generated = Some(comparison);
        } else {
            result.failures.push(why_it_fails(&judged.judgement));
        }
        Ok(CopyResult { judgement: Some(judged.judgement), ..result })
    }

    /// A quick look at files that are in no commit yet: why the witness surely fails with them, if it does.
    pub fn screen(&self, edited: &Project) -> Result<Option<String>> {
        let (original, cases) = (self.original, self.copy.probe.cases());
        let candidate = match follow(&original.project, &original.candidate, edited) {
            Ok(candidate) => candidate,
            Err(why) => return Ok(Some(format!("{why:#}"))),
        };
        let judge = Judge::new(self.engine, &cases).using(EngineKind::V8, original.mapping.as_deref()).in_bulk();
        let judgement = judge.judge(edited, &candidate, false)?.judgement;
        let lacks_files =
            judgement.cases.iter().any(|result| matches!(result.actual.stop(), Some(Stop::Load | Stop::Denied)));
        Ok((judgement.verdict != Verdict::NotReproduced && !lacks_files).then(|| why_it_fails(&judgement)))
    }

    fn compare(&self, cases: &[Case], edited: &Version) -> Result<Comparison> {
        // The same edit always meets the same inputs, and no other edit reveals them.
        let seed = xxhash_rust::xxh3::xxh3_64(edited.code().as_bytes());
        let source = self.source_for(cases)?;
        let guide = self.source.map(<[Version; 2]>::each_ref).zip(source);
        let mut inputs = inputs::unseen(self.engine, seed, cases, [self.original, edited], guide)?;
        inputs.extend(self.counterexamples.iter().filter(|args| !inputs.contains(args)).cloned().collect::<Vec<_>>());
        compare(self.engine, source, self.original.edited_to(edited)?, &inputs)
    }

    /// The source is no guide to a probe whose own cases do not show its fix, as when they order arguments otherwise.
    fn source_for(&self, cases: &[Case]) -> Result<Option<Edit<'_>>> {
        let Some(source) = self.source.and_then(|[before, after]| before.edited_to(after).ok()) else {
            return Ok(None);
        };
        let regressions: Vec<Args> =
            cases.iter().filter(|case| !case.is_control()).map(|case| case.args.clone()).collect();
        let is_guide = !self.copy.probe.evidence.cases_overridden
            || source.changes(self.engine, &regressions)?.contains(&Some(true));
        Ok(is_guide.then_some(source))
    }

    /// For where the source cannot judge: a copy with outputs of its own, or a witness without a source.
    fn is_special_cased(&self, cases: &[Case], comparison: &Comparison, edited: &Version) -> bool {
        let is_newly_quoted = |value: &serde_json::Value| {
            let json = value.to_string();
            let written = json.trim_matches('"');
            written.len() > 2 && edited.code().contains(written) && !self.original.code().contains(written)
        };
        let quotes_a_case =
            || cases.iter().filter(|case| !case.is_control()).flat_map(|case| &case.args).any(is_newly_quoted);
        comparison.changed == 0
            && if comparison.has_source { comparison.source_changed >= CONVINCING } else { quotes_a_case() }
    }
}

fn why_it_fails(judgement: &Judgement) -> String {
    format!("the witness fails: {}", findings::grounds(judgement).join("; "))
}

/// A file that had one kind of line ending must keep it, or the patch would rewrite every line.
fn changed_line_endings(old: &Candidate, new: &Candidate) -> Option<String> {
    let kinds = |text: &str| {
        let (all, crlf) = (text.matches('\n').count(), text.matches("\r\n").count());
        (crlf > 0, all > crlf)
    };
    let ending = match (kinds(&old.module.text), kinds(&new.module.text)) {
        _ if old.module.path != new.module.path => return None,
        ((true, false), (_, true)) => "CRLF",
        ((false, true), (true, _)) => "LF",
        _ => return None,
    };
    Some(format!("the file had {ending} line endings, and must keep them"))
}
