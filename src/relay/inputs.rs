//! The inputs that an edit is tried on: a broad sample, and a dense one around the bug.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::compare::Edit;
use super::version::Version;
use crate::engine::{Args, Engine, value};
use crate::syntax::{Project, Snapshot, Target};
use crate::witness::Case;
use crate::witness::generate::Generator;

/// The size of the broad sample, and of each step in the search around the bug.
const BATCH: usize = 256;

/// The search ends once the source's fix shows on this many inputs, or after `STEPS`.
const ENOUGH: usize = 48;
const STEPS: usize = 6;

/// A function with few distinct inputs must not be drawn for without end.
const MOST_DRAWS: usize = 32;

/// A function before and after an edit; its literals, patterns and types shape the inputs.
pub type Pair<'a> = [&'a Version; 2];

/// None is one of the `cases`.
pub fn unseen(
    engine: &Engine,
    seed: u64,
    cases: &[Case],
    copy: Pair,
    source: Option<(Pair, Edit)>,
) -> Result<Vec<Args>> {
    let examples: Vec<Args> = cases.iter().map(|case| case.args.clone()).collect();
    // Calls in the project's own tests are not looked for: the edit's author may have read them.
    let nowhere = Project::from_snapshot(Snapshot::default());
    let generator =
        |seed, pair: Pair| Generator::new(seed, &pair.map(|version| (&nowhere, &version.candidate)), &examples);
    let mut seen: FxHashSet<String> = examples.iter().map(|args| value::show_list(args)).collect();
    // Nobody hands a copy the options that only its source takes.
    let widest = examples.iter().map(Vec::len).chain([arity(copy[0])]).max().unwrap_or_default();
    let mut draw = |generator: &mut Generator, count: usize| {
        let batches = std::iter::repeat_with(|| generator.inputs(count)).take_while(|batch| !batch.is_empty());
        let inputs = batches.take(MOST_DRAWS).flatten().map(|args| args.into_iter().take(widest).collect::<Args>());
        inputs.filter(|args| seen.insert(value::show_list(args))).take(count).collect::<Vec<_>>()
    };
    let mut inputs = draw(&mut generator(seed, copy), BATCH);

    // Inputs on which the fix shows breed more of their kind, however narrow the bug is.
    let mut near = generator(!seed, source.map_or(copy, |(pair, _)| pair));
    for case in cases.iter().filter(|case| !case.is_control()) {
        (0..4).for_each(|_| near.favour(case.args.clone()));
    }
    let mut telling = 0;
    for step in 0..STEPS {
        let batch = draw(&mut near, BATCH);
        let changes = source.map(|(_, edit)| edit.changes(engine, &batch)).transpose()?;
        for (index, args) in batch.into_iter().enumerate() {
            let is_telling = changes.as_ref().is_some_and(|changes| changes[index] == Some(true));
            if is_telling {
                telling += 1;
                near.favour(args.clone());
            }
            // Near misses show an edit that goes too far; one step's worth is enough.
            inputs.extend((is_telling || step == 0).then_some(args));
        }
        if telling >= ENOUGH || source.is_none() {
            break;
        }
    }
    Ok(inputs)
}

/// How many arguments can make a difference to a function.
fn arity(version: &Version) -> usize {
    let outline = &version.candidate.module.outline;
    match version.candidate.target {
        _ if version.mapping.is_some() => usize::MAX,
        Target::Function(id) => {
            let (function, params) = (outline.function(id), outline.params_of(outline.function(id)));
            if function.uses_arguments || params.iter().any(|param| param.is_rest) { usize::MAX } else { params.len() }
        }
        Target::Inline(_) => 1,
        Target::Export(_) => usize::MAX,
    }
}
