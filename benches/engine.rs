//! Milliseconds for one isolated run of a small witness: the same work as `peers/probe-cost.mjs`, with all overheads.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fixrelay::engine::{Args, Engine, Input, Limits, Program, Run, Sharing, Trial};
use fixrelay::syntax::{Candidate, Project, Reach, Snapshot};
use serde_json::json;

const BUDGET: Duration = Duration::from_secs(1);

/// Each function differs, so that nothing compiled can be used again.
fn slices(count: usize) -> Result<Vec<String>> {
    let function = |n| {
        format!(
            r#"function cell{n}(v) {{ const s = String(v); return /[",]/.test(s) ? '"' + s.replace(/"/g, '""') + '"' : s }}"#
        )
    };
    let files = [("a.js".into(), (0..count).map(function).collect())].into();
    let project = Project::from_snapshot(Snapshot { files, imports: Vec::new() });
    let module = project.module("a.js")?;
    module.functions().map(|target| Ok(Candidate::new(&module, target).slice(&project, Reach::Closed)?.code)).collect()
}

/// Parsing and slicing are timed too.
fn time(count: usize, run: impl Fn(&[String]) -> Result<Vec<Run>>) -> Result<f64> {
    run(&slices(10)?)?;
    let start = Instant::now();
    let runs = run(&slices(count)?)?;
    let elapsed = start.elapsed();
    ensure!(
        runs.len() == count && runs.iter().all(|run| run.outcomes[1].value() == Some(&json!("\"a,b\""))),
        "a run went wrong"
    );
    Ok((elapsed.as_secs_f64() * 1e6 / count as f64).round() / 1e3)
}

fn main() -> Result<()> {
    let binary = std::env::var_os("FIXRELAY_BIN").unwrap_or(env!("CARGO_BIN_EXE_fixrelay").into());
    let engine = Engine::with_binary(binary.into(), Limits::default());
    let calls: Vec<Args> = ["a", "a,b", "a\nb", "q\""].map(|text| vec![json!(text)]).into();
    let plain: Vec<Input> = calls.iter().cloned().map(Input::from).collect();
    let inputs: Vec<String> = calls.iter().map(|args| json!(args).to_string()).collect();

    let fresh = time(1_000, |slices| {
        slices.iter().map(|code| engine.run(Program { code, mapping: None }, &plain, BUDGET)).collect()
    })?;
    let triage = time(20_000, |slices| {
        let trial = |code| Trial { code, groups: vec![(0..4).collect()], budget: BUDGET };
        let batches = slices.chunks(256).map(|batch| {
            engine.with_sharing(Sharing::Frozen).triage(&inputs, batch.iter().map(String::as_str).map(trial).collect())
        });
        Ok(batches.collect::<Result<Vec<_>>>()?.concat())
    })?;
    println!("{}", json!({ "fresh isolate": fresh, "triage": triage }));
    Ok(())
}
