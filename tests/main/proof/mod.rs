//! The standard of proof: each way in which an edit can be wrong, beside a right edit of the same code.

mod classes;
mod copies;
mod costs;
mod neighbours;

use std::sync::{Arc, LazyLock};

use fixrelay::engine::{Engine, Limits};
use fixrelay::proof::{FunctionVersion, Goal, Objections, Prover};
use fixrelay::repo::Tree;
use fixrelay::syntax::{Project, Reach, Selector};
use serde_json::{Value, json};

use crate::world::World;

static ENGINE: LazyLock<Engine> =
    LazyLock::new(|| Engine::with_binary(env!("CARGO_BIN_EXE_fixrelay").into(), Limits::default()));

/// A fix of the function `f`, and the cases that show it.
struct Fix {
    source: Option<[String; 2]>,
    cases: Value,
}

#[derive(Clone, Copy, Debug)]
enum Expected {
    Verified,
    /// With words of the reason.
    Failed(&'static str),
    Unproved(&'static str),
}

const CELL: &str = r#"export function f(s) {
  if (/[",]/.test(s)) return '"' + s.replace(/"/g, '""') + '"';
  return s;
}
"#;

fn quoting_breaks(code: &str) -> String {
    code.replace(r#"[",]"#, r#"[",\n]"#)
}

fn cell_fix() -> Fix {
    Fix::new(CELL, &quoting_breaks(CELL), json!([[["a"], "a"], [["a,b"], "\"a,b\""], [["a\nb"], "\"a\nb\""]]))
}

fn project(world: &World, folder: &str, files: &[(&str, &str)]) -> Arc<Project> {
    for (name, text) in files {
        world.write(format!("{folder}/{name}"), text);
    }
    Arc::new(Project::new(Tree::open(&world.path(folder)).unwrap()))
}

fn version(project: Arc<Project>, name: &str) -> FunctionVersion {
    let file = if project.read("a.vue").is_ok() { "a.vue" } else { "a.js" };
    let candidate = project.locate(file, &Selector::Name(name.into())).unwrap();
    let slice = candidate.slice(&project, Reach::Full).ok();
    FunctionVersion::isolated(project, candidate, slice)
}

impl Fix {
    /// Each call is its arguments and its result. The last one is the regression.
    fn new(buggy: &str, fixed: &str, calls: Value) -> Fix {
        let calls = calls.as_array().unwrap();
        let case = |(index, call): (usize, &Value)| {
            let kind = if index + 1 == calls.len() { "regression" } else { "control" };
            json!({"id": index.to_string(), "kind": kind, "args": call[0], "expected": call[1]})
        };
        Fix { source: Some([buggy.into(), fixed.into()]), cases: calls.iter().enumerate().map(case).collect() }
    }

    /// The copy is `name` in a.js or a.vue. Files that `edited` leaves out stay as they are.
    fn prove(&self, name: &str, files: &[(&str, &str)], edited: &[(&str, &str)]) -> Objections {
        let world = World::new();
        let source = self.source.as_ref().map(|[buggy, fixed]| {
            [("buggy", buggy), ("fixed", fixed)]
                .map(|(side, code)| version(project(&world, side, &[("a.js", code)]), "f"))
        });
        let original = version(project(&world, "before", files), name);
        let goal = Goal {
            probe_id: "",
            original: &original,
            cases: serde_json::from_value(self.cases.clone()).unwrap(),
            has_own_cases: false,
        };
        let paths: Vec<String> = edited.iter().map(|(name, _)| name.to_string()).collect();
        let prover = Prover { engine: &ENGINE, source: source.as_ref(), study: None, counterexamples: &[] };
        prover.prove(goal, &project(&world, "after", &[files, edited].concat()), &paths).unwrap()
    }

    #[track_caller]
    fn check(&self, copy: &str, edited: &str, expected: Expected) {
        self.check_files(&[("a.js", copy)], &[("a.js", edited)], expected);
    }

    #[track_caller]
    fn check_files(&self, files: &[(&str, &str)], edited: &[(&str, &str)], expected: Expected) {
        let objections = self.prove("f", files, edited);
        let says = |sentences: &[String], words| sentences.iter().any(|sentence| sentence.contains(words));
        let is_as_expected = match expected {
            Expected::Verified => objections.is_empty(),
            Expected::Failed(words) => says(&objections.failures, words),
            Expected::Unproved(words) => objections.failures.is_empty() && says(&objections.doubts, words),
        };
        assert!(is_as_expected, "expected {expected:?} for {edited:#?}, got {objections:#?}");
    }
}

/// With a line before the function's last.
fn with_line(code: &str, line: &str) -> String {
    let at = code.rfind("  return").unwrap();
    format!("{}  {line}\n{}", &code[..at], &code[at..])
}
