//! The branch of a fix. Its name is all that ties a plan to a pull request, so every run must arrive at the same one.

use crate::discover::Probe;
use crate::relay::{Plan, PlannedCopy};
use crate::report::Report;

/// It depends on what the source's fix changed and on which functions get it; not on commits, lines or folders.
pub fn branch(run: &Report, plan: &Plan) -> String {
    let fix: Vec<String> = match &run.witness.source {
        Some(source) => source.diff.lines().filter(|line| line.starts_with(['+', '-'])).map(String::from).collect(),
        None => vec![run.witness.hash()],
    };
    let identity = |copy: &PlannedCopy| (copy.file.clone(), copy.probe.function.clone(), namesakes_before(run, copy));
    let mut copies: Vec<_> = plan.terms.copies.iter().map(identity).collect();
    copies.sort();
    let hash = blake3::hash(serde_json::json!([fix, copies]).to_string().as_bytes()).to_hex();
    let words = copies[0].1.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    // Lower case, since some file systems cannot tell two refs apart by it.
    let slug: String = words.map(|word| word.to_lowercase() + "-").collect();
    format!("fixrelay/{slug:.40}{}", &hash[..10])
}

/// Tells two functions of one name in one file apart.
fn namesakes_before(run: &Report, PlannedCopy { probe, .. }: &PlannedCopy) -> usize {
    let probe = run.latest(probe);
    let is_namesake =
        |other: &&Probe| (&other.function, &other.file, &other.repo) == (&probe.function, &probe.file, &probe.repo);
    let is_of_same_commit = |other: &&Probe| other.evidence.commit == probe.evidence.commit;
    run.probes
        .iter()
        .filter(is_namesake)
        .filter(is_of_same_commit)
        .filter(|other| other.position() < probe.position())
        .count()
}
