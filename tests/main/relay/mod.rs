//! Plans, from `prepare` to `clean`.

mod adapters;
mod finish;
mod interrupted;
mod prepare;
mod whole;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::csv::{BUGGY, fixed};
use crate::world::{Ran, World};

const MANIFEST: &str = r#"{"type": "module", "scripts": {"test": "node test/cell.test.js"}}"#;
const TEST: &str = "import { csvCell } from '../cell.js';\nif (csvCell('a') !== 'a') process.exit(1);\n";

pub struct Planned<'a> {
    world: &'a World,
    pub id: String,
    pub worktree: PathBuf,
}

/// The CSV witness, and a repository `app` with a copy in cell.js and a test of it.
fn app() -> World {
    let world = World::with_csv_witness();
    world.commit("app", &[("cell.js", BUGGY), ("package.json", MANIFEST), ("test/cell.test.js", TEST)]);
    world
}

impl World {
    fn ask(&self, command: &str, request: Value) -> Ran {
        self.run(&[command, "--json", &request.to_string()])
    }

    fn probe_id(&self, arguments: &[&str]) -> String {
        let probe = self.run(&[&["probe", "--format", "json"], arguments].concat()).ok().json();
        probe["id"].as_str().unwrap().into()
    }

    fn plan_of(&self, request: Value) -> Planned<'_> {
        let plan = self.ask("prepare", request).ok().json();
        let text = |field: &str| plan[field].as_str().unwrap().to_owned();
        Planned { world: self, id: text("planId"), worktree: text("worktree").into() }
    }

    fn plan_for(&self, function: &str, checks: Value) -> Planned<'_> {
        self.plan_of(json!({ "probeId": self.probe_id(&[function]), "checks": checks }))
    }

    /// All that a user would notice of a repository.
    pub fn looks_of(&self, repo: &str) -> String {
        let commands: [&[&str]; 5] = [
            &["--no-optional-locks", "status", "--porcelain", "--ignored", "--branch"],
            &["for-each-ref", "refs/heads", "refs/tags", "refs/stash"],
            &["ls-files", "--stage", "--debug"],
            &["diff-files", "-p"],
            &["config", "--local", "--list"],
        ];
        commands.map(|arguments| self.git(repo, arguments)).join("\n")
    }
}

impl Planned<'_> {
    fn write(&self, file: &str, text: &str) -> &Self {
        self.world.write(self.worktree.join(file), text);
        self
    }

    fn fix(&self) -> &Self {
        self.write("cell.js", &fixed(BUGGY))
    }

    fn read(&self, file: &str) -> String {
        self.world.read(self.worktree.join(file))
    }

    fn finish(&self) -> Ran {
        self.world.ask("finish", json!({ "planId": self.id }))
    }

    fn adapt(&self, arguments: &[&str]) -> std::process::Command {
        self.world.fixrelay(&[&["adapt", &self.id, "--format", "json"], arguments].concat())
    }

    fn stored(&self) -> fixrelay::relay::Plan {
        let state = fixrelay::state::State::open(self.worktree.ancestors().nth(3)).unwrap();
        fixrelay::relay::Plan::load(&state, &self.id).unwrap()
    }
}

impl Ran {
    #[track_caller]
    fn verified(self) -> Value {
        let result = self.ok().json();
        assert_eq!(result["verified"], true);
        result
    }

    #[track_caller]
    fn rejects(self, code: i32, why: &str) {
        let result = self.exits(code).json();
        assert_eq!(result["verified"], false);
        assert!(result["problems"].to_string().contains(why), "expected {why:?} in {}", result["problems"]);
    }
}
