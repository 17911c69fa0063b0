//! Runs a commit's new tests in an isolate, and notes what they do with a function. Reading them would miss the calls
//! that are made from a table, in a loop, by a helper, or through the function's callers.

mod notes;
mod rewrite;

use std::time::Duration;

use anyhow::Result;

use crate::engine::{Effect, Engine, Input, Program, RunSettings, value};
use crate::repo::Repository;
use crate::syntax::{Fetching, Project, Reach, Selector, with_parser_stack};
use crate::witness::capture::Side;
use crate::witness::generate::{changed_tests, least_world};

const RECORDER: &str = include_str!("../../../../js/recorder.js");

const MOST_FILES: usize = 3;

/// CPU time for loading a file of tests, and for each test.
const TIME_FOR_A_TEST: Duration = Duration::from_millis(500);

/// Each use that the tests make of the fixed function, once. Tests that cannot run make none.
/// They run in UTC and in the `zones`.
pub fn uses_in_tests(engine: &Engine, before: &Project, after: Side, zones: &[&str]) -> Result<Vec<Input>> {
    let mut uses: Vec<Input> = Vec::new();
    for path in changed_tests(before, after.project, after.candidate).iter().take(MOST_FILES) {
        let Some((code, test_count)) = with_parser_stack(|| slice_of_tests(before, after, path)) else { continue };
        let world = least_world(&code);
        let test = |index: usize| Input {
            world: world.clone(),
            ..vec![value::tagged("spy"), index.into(), world.env.is_some().into()].into()
        };
        let tests: Vec<Input> = (0..test_count).map(|index| test(index).watching(Effect::Calls)).collect();
        let program = Program { code: &[RECORDER, &code].concat(), mapping: Some("$record") };
        for zone in [None].into_iter().chain(zones.iter().map(|zone| Some(zone.to_string()))) {
            // One call that needs the network must not cost a test its other calls.
            let mut settings = RunSettings { ignores_denials: true, ..RunSettings::for_samples() };
            settings.world.time_zone = zone.clone();
            let outcomes = engine.run_with(&settings, program, &tests, TIME_FOR_A_TEST)?.outcomes;
            for mut input in outcomes.iter().flat_map(notes::uses_in) {
                let is_known = uses.contains(&input);
                input.world.time_zone = zone.clone();
                if !is_known && !uses.contains(&input) {
                    uses.push(input);
                }
            }
        }
    }
    Ok(uses)
}

/// The code of a file's new tests and of all that they use, and how many tests it has.
fn slice_of_tests(before: &Project, after: Side, path: &str) -> Option<(String, usize)> {
    let tree = after.project.tree()?;
    let earlier = before.tree()?.read_text(path).unwrap_or_default();
    let (tests, test_count) = rewrite::as_one_function(after.project, path, &earlier, &tree.read_text(path).ok()?)?;
    // A project of its own, which has the two rewritten files in place of the commit's.
    let project =
        Project::new(Repository::open(tree.root()).ok()?.tree_at(tree.commit()?).ok()?).fetching(Fetching::Any);
    project.module_of(&after.candidate.module.path, rewrite::watched(after.candidate)?.as_bytes()).ok()?;
    project.module_of(path, tests.as_bytes()).ok()?;
    let tests = project.locate(path, &Selector::Name(rewrite::TESTS.into())).ok()?;
    let code = tests.slice(&project, Reach::Full).ok()?.code;
    code.contains("$watch").then_some((code, test_count))
}
