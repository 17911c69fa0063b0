//! What is kept of one file: the code in it that has a job, and how much had none or was not run.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::sampling::{Behaviour, Sampled, Sampler, Specimen};
use crate::discover::fleet::IndexedFile;
use crate::discover::{IndexedCode, Skip};
use crate::syntax::{Position, Positions, Range, Unsliceable};

/// Inline code that is one call is no news, unless that applies a pattern.
const USES_OF_PATTERNS: [&str; 3] = [".replace", ".match(", ".test("];

#[derive(Default, Serialize, Deserialize)]
pub struct FileJobs {
    pub workers: Vec<Worker>,
    pub is_generated: bool,
    pub functions_run: usize,
    pub inline_run: usize,
    /// Of functions.
    pub not_run: BTreeMap<Skip, usize>,
}

/// A function or inline code that has a job.
#[derive(Serialize, Deserialize)]
pub struct Worker {
    pub name: String,
    pub position: Position,
    pub end_line: u32,
    pub range: Range,
    pub is_inline: bool,
    /// The other code in its slice, each with its file unless that is its own.
    pub helpers: Vec<(Option<String>, Range)>,
    pub behaviour: Behaviour,
}

impl Worker {
    pub fn is_named_function(&self) -> bool {
        !self.is_inline && !self.name.starts_with('(')
    }
}

/// One for each file. Their slices share batches.
pub fn of_files(sampler: &Sampler, files: &[IndexedFile]) -> Result<Vec<FileJobs>> {
    let codes: Vec<Vec<IndexedCode>> = files.iter().map(|file| file.codes().collect()).collect();
    let specimens: Vec<Specimen> = codes.iter().flatten().flat_map(specimens_of).map(|(_, it)| it).collect();
    let mut sampled = sampler.sample(&specimens)?.into_iter();
    files.iter().zip(&codes).map(|(file, codes)| of_file(file, codes, &mut sampled)).collect()
}

/// The slices that are worth running, each with its index.
fn specimens_of<'a>(code: &'a IndexedCode) -> impl Iterator<Item = (usize, Specimen<'a>)> {
    let slices = code.slices.and_then(Result::ok).unwrap_or_default();
    slices.iter().enumerate().filter_map(move |(at, slice)| {
        let is_bare_call = code.is_one_call && !USES_OF_PATTERNS.iter().any(|call| slice.code.contains(call));
        let intake = code.intakes.get(at).or(code.intakes.first())?;
        (slice.does_work && !is_bare_call).then_some((at, Specimen { slice, intake, is_inline: code.is_inline }))
    })
}

fn of_file(file: &IndexedFile, codes: &[IndexedCode], sampled: &mut impl Iterator<Item = Sampled>) -> Result<FileJobs> {
    let (mut record, mut jobs) = (FileJobs::default(), Vec::new());
    for (entry, code) in codes.iter().enumerate() {
        let results: Vec<(usize, Sampled)> = specimens_of(code).map(|(at, _)| at).zip(&mut *sampled).collect();
        match (why_not_run(code, &results), code.is_inline) {
            (Some(_), true) => {}
            (Some(reason), false) => *record.not_run.entry(reason).or_default() += 1,
            (None, true) => record.inline_run += 1,
            (None, false) => record.functions_run += 1,
        }
        let behaviours = results.into_iter().filter_map(|(slice, sampled)| match sampled {
            Sampled::Job(behaviour) => Some((entry, slice, behaviour)),
            _ => None,
        });
        jobs.extend(behaviours.min_by_key(|(.., behaviour)| !behaviour.purpose.is_recognised()));
    }
    if !jobs.is_empty() {
        describe(file, codes, jobs, &mut record)?;
    }
    Ok(record)
}

fn why_not_run(code: &IndexedCode, results: &[(usize, Sampled)]) -> Option<Skip> {
    let any = |is_it: fn(&Sampled) -> bool| results.iter().any(|(_, sampled)| is_it(sampled));
    Some(match code.slices {
        None => Skip::Arity,
        Some(Err(Unsliceable::TooLarge)) => Skip::SliceTooLarge,
        Some(Err(Unsliceable::Unmet(_))) => Skip::UnmetNeeds,
        _ if any(|it| matches!(it, Sampled::NoJob | Sampled::Job(_))) => return None,
        _ if any(|it| matches!(it, Sampled::HitLimit)) => Skip::TriageLimit,
        _ if any(|it| matches!(it, Sampled::Unmet)) => Skip::UnmetNeeds,
        _ if any(|it| matches!(it, Sampled::Unsuited)) => Skip::ParameterUse,
        Some(Ok(slices)) if slices.iter().any(|slice| !slice.left_out.is_empty()) => Skip::SliceTooLarge,
        _ => Skip::NoWork,
    })
}

/// Adds what only the parsed file knows. Each job comes with the indexes of its entry and of its slice.
fn describe(
    file: &IndexedFile,
    codes: &[IndexedCode],
    mut jobs: Vec<(usize, usize, Behaviour)>,
    record: &mut FileJobs,
) -> Result<()> {
    let candidates = file.candidates()?;
    let module = &candidates[0].module;
    let mut positions = Positions::new(&module.text);
    jobs.sort_by_key(|(entry, ..)| candidates[*entry].range().start);
    for (entry, slice, behaviour) in jobs {
        let (candidate, slices) = (&candidates[entry], file.whole_slices(&candidates[entry]));
        let pieces = slices.get(slice).map_or(&[][..], |slice| &slice.pieces);
        let range = pieces.first().map_or(candidate.range(), |own| own.range);
        let others = pieces.iter().filter(|piece| piece.file != module.path || !range.contains(piece.range));
        let position = positions.of(candidate.range().start);
        let line_breaks = memchr::memchr_iter(b'\n', &module.text.as_bytes()[range.indexes()]).count();
        record.workers.push(Worker {
            name: candidate.name(),
            position,
            end_line: position.line + line_breaks as u32,
            range,
            is_inline: codes[entry].is_inline,
            helpers: others.map(|it| ((it.file != module.path).then(|| it.file.clone()), it.range)).collect(),
            behaviour,
        });
    }
    record.is_generated = module.is_generated();
    Ok(())
}
