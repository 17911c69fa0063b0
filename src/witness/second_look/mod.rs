//! The cases of a scene fit fewer copies than plain ones do, and accuse more code that does another job. So a verdict
//! on them gets a second look, with the source at hand.

mod keys;
mod own_results;
mod parameters;
mod purpose;

use std::sync::OnceLock;

use anyhow::Result;
use serde_json::json;

pub use purpose::names_same_job;

use super::{Case, Judge, Judged, Judgement, Nature, Verdict, Witness};
use crate::engine::{Effect, Engine, Outcome, Step};
use crate::syntax::{Candidate, Project, Reach, Target};
use parameters::Parameter;
use purpose::Purpose;

const MILLISECONDS_IN_A_SECOND: u32 = 1000;

pub struct SecondLook<'a> {
    engine: &'a Engine,
    witness: &'a Witness,
    nature: Nature,
    source: OnceLock<Option<SourceReading>>,
}

struct SourceReading {
    parameters: Vec<Parameter>,
    purpose: Purpose,
    fixed_code: String,
}

/// A function that has been judged once.
struct Suspect<'a> {
    project: &'a Project,
    candidate: Candidate,
    resembles: bool,
    /// Its own text, and that of the helpers and constants in its file.
    code: String,
}

/// Whether code that is far off on some controls may yet be a copy with a mapping: it reads the same store, or it can
/// be used as the source is and does something then.
pub fn may_need_mapping(controls: &[Case], outcomes: &[Outcome], code: &str) -> bool {
    let is_usable = |(case, outcome): (&Case, &Outcome)| {
        let is_used = case.steps.iter().any(|step| matches!(step, Step::Call { .. } | Step::Method { .. }));
        let calls = || outcome.effects().and_then(|mut effects| effects.remove(&Effect::Calls));
        is_used && outcome.value().is_some() && calls().is_none_or(|calls| calls != json!([]))
    };
    controls.iter().zip(outcomes).any(is_usable) || keys::store_read_by(controls, code).is_some()
}

impl<'a> SecondLook<'a> {
    /// `None` if the cases are plain.
    pub fn new(engine: &'a Engine, witness: &'a Witness) -> Option<SecondLook<'a>> {
        let nature = Nature::of(&witness.cases);
        nature.has_scenes.then(|| SecondLook { engine, witness, nature, source: OnceLock::new() })
    }

    pub fn at(&self, project: &Project, candidate: &Candidate, first: Judged) -> Result<Judged> {
        let Some(slice) = &first.slice else { return Ok(first) };
        let module = &candidate.module;
        let pieces = slice.pieces.iter().filter(|piece| piece.file == module.path);
        let suspect = Suspect {
            project,
            candidate: Candidate { instance: slice.instance.clone(), ..candidate.clone() },
            resembles: first.resembles,
            code: pieces.map(|piece| &module.text[piece.range.indexes()]).collect::<Vec<_>>().join("\n"),
        };
        let mut judged = match self.better_than(&suspect, &first.judgement)? {
            Some(better) => Judged {
                hit_limit: first.hit_limit || better.hit_limit,
                is_volatile: first.is_volatile || better.is_volatile,
                imports: first.imports,
                ..better
            },
            None => first,
        };
        if judged.judgement.verdict == Verdict::Reproduced {
            let source = self.source().map(|source| &source.purpose);
            if let reason @ Some(_) = purpose::other_job(candidate, source, &self.nature) {
                judged.judgement =
                    Judgement { verdict: Verdict::Inconclusive, reason, symptom: None, ..judged.judgement };
            }
        }
        Ok(judged)
    }

    fn better_than(&self, suspect: &Suspect, first: &Judgement) -> Result<Option<Judged>> {
        if first.is_same_bug()
            && let Some(clean) = self.clean_in_seconds(suspect)?
        {
            return Ok(Some(clean));
        }
        if let Some(mapped) = self.through_mapping(suspect, first)? {
            return Ok(Some(mapped));
        }
        self.with_own_results(suspect, first)
    }

    fn source(&self) -> Option<&SourceReading> {
        let read = || {
            let source = self.witness.source.as_ref()?;
            let ((_, before), (project, after)) = (source.before.open().ok()?, source.after.open().ok()?);
            Some(SourceReading {
                parameters: parameters::of(&before),
                purpose: Purpose::of_source(&before, &after),
                fixed_code: after.slice(&project, Reach::Full).ok()?.code,
            })
        };
        self.source.get_or_init(read).as_ref()
    }

    fn judge(&self, suspect: &Suspect, cases: &[Case], mapping: Option<&str>) -> Result<Judged> {
        let judge = Judge::new(self.engine, cases).using(Default::default(), mapping).in_bulk();
        judge.judge(suspect.project, &suspect.candidate, suspect.resembles)
    }

    /// A cache that counts in seconds has not expired after as many milliseconds, and so looks like one that never does.
    fn clean_in_seconds(&self, suspect: &Suspect) -> Result<Option<Judged>> {
        let mut cases = self.witness.cases.clone();
        let mut has_waits = false;
        for step in cases.iter_mut().flat_map(|case| &mut case.steps) {
            if let Step::Wait { wait } = step {
                *wait = wait.saturating_mul(MILLISECONDS_IN_A_SECOND);
                has_waits = true;
            }
        }
        if !has_waits || !parameters::converts_seconds(&suspect.code) {
            return Ok(None);
        }
        let mut judged = self.judge(suspect, &cases, None)?;
        judged.judgement.own_terms = Some(Default::default());
        Ok(Some(judged).filter(|judged| judged.judgement.verdict == Verdict::NotReproduced))
    }

    /// The first mapping with which it is a plain copy, buggy or not.
    fn through_mapping(&self, suspect: &Suspect, first: &Judgement) -> Result<Option<Judged>> {
        if !matches!(suspect.candidate.target, Target::Function(_)) {
            return Ok(None);
        }
        let cases = &self.witness.cases;
        let mut mappings = Vec::new();
        // Cases that rest on default values may pass without this one, but no edit could then be judged.
        if let Some(source) = self.source().filter(|_| self.nature.is_of_sequences) {
            mappings.extend(parameters::mappings(
                &source.parameters,
                &parameters::of(&suspect.candidate),
                &suspect.code,
            ));
        }
        if !first.is_copy() {
            mappings.extend(keys::mappings(cases, &suspect.code));
            mappings.extend(parameters::with_amount_negated(cases).filter(|_| suspect.resembles));
        }
        for mapping in mappings {
            let judged = self.judge(suspect, cases, Some(&mapping))?;
            if judged.judgement.is_same_bug() || judged.judgement.verdict == Verdict::NotReproduced {
                return Ok(Some(judged));
            }
        }
        Ok(None)
    }
}
