//! The mutation test of the proof: right fixes are damaged in many ways, and Node says which of them then behave
//! differently. None of those may be verified, and nearly all right fixes and their harmless rewrites must be.
//!
//! `SEED` chooses other mutants and other inputs for Node. `SUBJECTS` names the functions to try, with spaces between.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Arc;

use fixrelay::engine::{Engine, Limits};
use fixrelay::proof::{FunctionVersion, Goal, Objections, Prover};
use fixrelay::syntax::{Project, Reach, Selector, Snapshot};
use fixrelay::witness::Case;
use rayon::prelude::*;
use serde::Deserialize;

use crate::world::Ran;

const FILE: &str = "util.js";
const LEAST_PERCENT_VERIFIED: usize = 95;

/// As `oracle.mjs` prints it.
#[derive(Deserialize)]
struct Subject {
    source: SourceFix,
    cases: Vec<Case>,
    copy: BuggyCopy,
    variants: Vec<Variant>,
}

#[derive(Deserialize)]
struct SourceFix {
    name: String,
    before: String,
    after: String,
}

#[derive(Deserialize)]
struct BuggyCopy {
    name: String,
    code: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Variant {
    kind: String,
    code: String,
    is_rewrite: bool,
    /// Node saw it behave as the right fix does.
    agrees: bool,
}

#[derive(Default)]
struct Tally {
    verified: usize,
    doubted: usize,
    failed: usize,
}

fn subjects() -> Vec<Subject> {
    let variable = |name: &str, default: &str| std::env::var(name).unwrap_or_else(|_| default.into());
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/main/mutation/oracle.mjs"));
    node.arg(variable("SEED", "1")).args(variable("SUBJECTS", "").split_whitespace());
    serde_json::from_value(Ran::of(&mut node).ok().json()).unwrap()
}

fn project(code: &str) -> Arc<Project> {
    Arc::new(Project::from_snapshot(Snapshot { files: [(FILE.into(), code.into())].into(), imports: Vec::new() }))
}

fn version(code: &str, name: &str) -> FunctionVersion {
    let project = project(code);
    let candidate = project.locate(FILE, &Selector::Name(name.into())).unwrap();
    let slice = candidate.slice(&project, Reach::Full).unwrap();
    FunctionVersion::isolated(project, candidate, Some(slice))
}

fn prove(engine: &Engine, subject: &Subject, edited: &str) -> Objections {
    let SourceFix { name, before, after } = &subject.source;
    let source = [version(before, name), version(after, name)];
    let original = version(&subject.copy.code, &subject.copy.name);
    let prover = Prover { engine, source: Some(&source), study: None, counterexamples: &[] };
    let goal = Goal { probe_id: "copy", original: &original, cases: subject.cases.clone(), has_own_cases: false };
    prover.prove(goal, &project(edited), &[FILE.into()]).unwrap()
}

#[test]
fn no_damaged_fix_is_verified_and_nearly_every_right_one_is() {
    let subjects = subjects();
    let engine = Engine::with_binary(env!("CARGO_BIN_EXE_fixrelay").into(), Limits::default());
    let (mut trials, mut unnoticed) = (Vec::new(), 0);
    for subject in &subjects {
        for variant in &subject.variants {
            assert!(variant.agrees || !variant.is_rewrite, "this rewrite is not harmless:\n{}", variant.code);
            // Either verdict may be right for a mutant in which Node saw no harm.
            if variant.agrees && !variant.is_rewrite {
                unnoticed += 1;
            } else {
                trials.push((subject, variant));
            }
        }
    }
    let verdicts: Vec<Objections> =
        trials.par_iter().map(|(subject, variant)| prove(&engine, subject, &variant.code)).collect();

    let mut tallies: BTreeMap<(bool, &str), Tally> = BTreeMap::new();
    for ((_, variant), objections) in trials.iter().zip(&verdicts) {
        let tally = tallies.entry((variant.is_rewrite, &variant.kind)).or_default();
        if objections.is_empty() {
            tally.verified += 1;
        } else if objections.failures.is_empty() {
            tally.doubted += 1;
        } else {
            tally.failed += 1;
        }
        if objections.is_empty() != variant.is_rewrite {
            println!("== Wrong verdict on a {}: {objections:?}\n{}\n", variant.kind, variant.code);
        }
    }
    println!("| Edit | Verified | In doubt | Failed |\n|---|---:|---:|---:|");
    for ((_, kind), Tally { verified, doubted, failed }) in &tallies {
        println!("| {kind} | {verified} | {doubted} | {failed} |");
    }
    let [(wrongly_verified, damaged), (verified, right)] = [false, true].map(|wanted| {
        let own = tallies.iter().filter(|((is_rewrite, _), _)| *is_rewrite == wanted).map(|(_, tally)| tally);
        own.fold((0, 0), |(verified, all), it| (verified + it.verified, all + it.verified + it.doubted + it.failed))
    });
    println!(
        "{} functions. Verified: {wrongly_verified} of {damaged} damaged fixes, {verified} of {right} right ones. \
         Node saw no harm in {unnoticed} more mutants.",
        subjects.len()
    );
    assert!(damaged > 0 && wrongly_verified == 0, "a damaged fix was verified");
    assert!(verified * 100 >= right * LEAST_PERCENT_VERIFIED, "too few right fixes were verified");
}
