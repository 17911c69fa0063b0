//! Runs cases on a whole module in a Node subprocess, for code that needs the real thing.

mod graph;
mod scratch;

use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;

use super::{Effect, Input, LOCALE, Limits, Outcome, Run, Step, Stop, TIME_ZONE, World};
use crate::error::advise;
use crate::process::{Finished, Job};
use crate::syntax::{Candidate, Project};
use graph::Graph;
use scratch::NodeFolder;

/// The first release with `module.registerHooks`.
const OLDEST: (u32, u32) = (22, 15);

/// Added to the time limit, which is not meant for Node's own start.
const START: Duration = Duration::from_secs(1);

/// The version of the Node on PATH, such as "Node 24.1.0".
pub fn version() -> Result<String> {
    let finished = Job::new(["node", "--version"], std::env::temp_dir()).env_remove("NODE_OPTIONS").run()?;
    let version = finished.stdout.trim().trim_start_matches('v');
    let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
    if (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) < OLDEST {
        let cause = format!("the node engine needs Node {}.{} or later, and PATH has {version:?}", OLDEST.0, OLDEST.1);
        return Err(advise(cause, "put a newer Node first on PATH"));
    }
    Ok(format!("Node {version}"))
}

/// One run for each repetition.
pub fn run(
    project: &Project,
    candidate: &Candidate,
    mapping: Option<&str>,
    calls: &[Input],
    limits: &Limits,
) -> Result<Vec<Run>> {
    version()?;
    run_in(&World::default(), project, candidate, mapping, calls, limits)
}

/// For a function that [`run`] has run before, so that Node is known to be there.
pub(super) fn run_in(
    world: &World,
    project: &Project,
    candidate: &Candidate,
    mapping: Option<&str>,
    calls: &[Input],
    limits: &Limits,
) -> Result<Vec<Run>> {
    let stopped = |kind, detail: String| {
        Ok(vec![Run { outcomes: vec![Outcome::stopped(kind, detail); calls.len()], volatile: false }])
    };
    if calls.iter().any(needs_isolate) {
        return stopped(
            Stop::Denied,
            "the node engine cannot run a case that has a `world`, a `wait` step or a timed effect".into(),
        );
    }
    let graph = match Graph::of(project, candidate) {
        Ok(graph) => graph,
        Err(why) => return stopped(Stop::Load, format!("{why:#}")),
    };
    let scratch = NodeFolder::of(project, graph.paths()).context("cannot make a scratch copy for Node")?;
    let log = scratch.temporary().join("outcomes");
    let request = json!({
        "values": concat!(
            include_str!("../../../js/values/encode.js"), include_str!("../../../js/values/details.js"), include_str!("../../../js/values/decode.js"), include_str!("../../../js/values/outcome.js"), include_str!("../../../js/synonyms.js"),
            include_str!("../../../js/scene.js"),
            include_str!("../../../js/growth.js")
        ),
        "entry": scratch.place_of(&candidate.module.path),
        "isEsm": graph.is_esm(&candidate.module.path),
        "files": graph.placed(|path| scratch.place_of(path)),
        "mapping": mapping,
        "calls": calls.iter().map(Input::to_json).collect::<Vec<_>>(),
        "outputLimit": u64::from(limits.output_kib) << 10,
        "outcomes": log,
    });
    let runner = scratch.temporary().join("runner.mjs");
    std::fs::write(&runner, include_str!("../../../js/node-runner.mjs"))?;
    let heap = format!("--max-old-space-size={}", limits.memory_mb);
    let job = Job::new(["node".as_ref(), heap.as_ref(), runner.as_os_str()], scratch.root())
        .stdin(request.to_string())
        .timeout(Duration::from_millis(limits.timeout_ms).saturating_add(START))
        .env("TZ", world.time_zone.as_deref().unwrap_or(TIME_ZONE))
        .env("LC_ALL", format!("{}.UTF-8", LOCALE.replace('-', "_")))
        .env("HOME", scratch.home())
        .env("TMPDIR", scratch.temporary());
    let job = ["NODE_OPTIONS", "NODE_PATH", "NODE_V8_COVERAGE", "PWD", "OLDPWD"].into_iter().fold(job, Job::env_remove);

    let (files, mut runs) = (scratch.files(), Vec::new());
    for _ in 0..limits.repetitions.max(1) {
        std::fs::write(&log, "")?;
        let finished = job.run()?;
        if let Some(path) = scratch.first_change(&files) {
            return stopped(Stop::Denied, format!("it changed the file {}", path.display()));
        }
        let lines = std::fs::read_to_string(&log).unwrap_or_default();
        let mut outcomes: Vec<Outcome> = lines.lines().map_while(|line| serde_json::from_str(line).ok()).collect();
        let is_complete = outcomes.len() >= calls.len();
        outcomes.resize(calls.len(), death(&finished));
        outcomes.iter_mut().for_each(|outcome| hide_folder(outcome, &scratch));
        runs.push(Run { outcomes, volatile: false });
        if !is_complete {
            break;
        }
    }
    Ok(runs)
}

fn needs_isolate(input: &Input) -> bool {
    let waits = input.steps.iter().any(|step| matches!(step, Step::Wait { .. }));
    let timed = [Effect::Times, Effect::Storage, Effect::Ends, Effect::Growth];
    !input.world.is_empty() || waits || timed.iter().any(|effect| input.watch.contains(effect))
}

/// Why the calls that have no outcome have none.
fn death(finished: &Finished) -> Outcome {
    if finished.timed_out {
        return Outcome::stopped(Stop::Timeout, "it hit the time limit");
    }
    if finished.stderr.contains("heap out of memory") {
        return Outcome::stopped(Stop::Memory, "it hit the memory limit");
    }
    let ending = finished.exit_code.map_or("was killed".into(), |code| format!("exited with code {code}"));
    let error = finished.stderr.lines().find(|line| line.split(' ').next().is_some_and(|word| word.contains("Error")));
    let error = error.map(|line| format!(": {}", crate::text::shorten(line, 200))).unwrap_or_default();
    Outcome::stopped(Stop::Crash, format!("Node {ending}{error}"))
}

/// Node's messages name the scratch folder, which is gone by the time they are read.
fn hide_folder(outcome: &mut Outcome, scratch: &NodeFolder) {
    if let Outcome::Stopped { detail: text, .. } | Outcome::Threw { message: text, .. } = outcome {
        *text = text.replace(&format!("{}/", scratch.root().display()), "");
    }
}
