//! What users stored with a released fixrelay opens whole. The files in fixtures/stored are never written again.

use std::path::{Path, PathBuf};

use fixrelay::audit::Audit;
use fixrelay::audit::baseline::Baseline;
use fixrelay::relay::Plan;
use fixrelay::state::State;
use fixrelay::witness::Witness;
use serde::Serialize;
use serde_json::{Value, json};

use crate::world::{Ran, World};

/// The folder in which the fixtures were made.
const MADE_IN: &str = "/tmp/example";
const SHOP_PLAN: &str = "65c7b73ba7cd";
const BILLING_PLAN: &str = "a240438b63d4";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/stored/v1").join(name)
}

fn json_in(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// A later version may add fields, but must keep every one that was stored.
#[track_caller]
fn assert_keeps(opened: &impl Serialize, stored: &Value) {
    fn first_loss(opened: &Value, stored: &Value, place: &str) -> Option<String> {
        match (opened, stored) {
            (Value::Object(_), Value::Object(fields)) => {
                fields.iter().find_map(|(name, field)| first_loss(&opened[name], field, &format!("{place}.{name}")))
            }
            (Value::Array(kept), Value::Array(items)) if kept.len() == items.len() => {
                (0..items.len()).find_map(|at| first_loss(&kept[at], &items[at], &format!("{place}[{at}]")))
            }
            _ if opened == stored => None,
            _ => Some(format!("{place} was {stored}, and is {opened}")),
        }
    }
    assert_eq!(first_loss(&serde_json::to_value(opened).unwrap(), stored, ""), None);
}

/// A copy of the fixtures, beside the repositories that they were made from, with the same commit ids.
fn world() -> World {
    let world = World::new();
    for entry in walkdir::WalkDir::new(fixture("")).into_iter().map(Result::unwrap) {
        if entry.file_type().is_file() {
            world.write(entry.path().strip_prefix(fixture("")).unwrap(), std::fs::read(entry.path()).unwrap());
        }
    }
    for (repo, code) in [("source", "before"), ("source", "after"), ("shop", "shop"), ("billing", "billing")] {
        world.git(".", &["init", "-qb", "main", repo]);
        for file in world.path("code").join(code).read_dir().unwrap().map(Result::unwrap) {
            std::fs::copy(file.path(), world.path(repo).join(file.file_name())).unwrap();
        }
        world.git(repo, &["add", "--all"]);
        let mut commit = world.program("git");
        commit.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2026-01-01T00:00:00Z")));
        Ran::of(commit.args(["-C", repo, "commit", "-qm", "change"])).ok();
    }
    world
}

/// Points a plan at the world's repository, and gives it the worktree that it had.
fn revive(world: &World, id: &str, repo: &str) {
    let folder = format!("run/plans/{id}");
    let moved = world
        .read(format!("{folder}/plan.json"))
        .replace(MADE_IN, world.path(repo).parent().unwrap().to_str().unwrap());
    let mut plan: Value = serde_json::from_str(&moved).unwrap();
    plan["seal"] = json!(blake3::hash(plan["terms"].to_string().as_bytes()).to_hex().as_str());
    world.write(format!("{folder}/plan.json"), serde_json::to_string_pretty(&plan).unwrap());
    world.write(format!("{folder}/repository.json"), json!(world.path(repo)).to_string());

    let worktree = format!("{folder}/worktree");
    world.git(repo, &["worktree", "add", "-q", "--detach", &format!("../{worktree}")]);
    let git_folder = world.path(repo).join(".git/worktrees/worktree");
    std::fs::copy(git_folder.join("index"), git_folder.join("fixrelay-index")).unwrap();
    world.git(&worktree, &["apply", "../fix.patch"]);
    world.write(format!("{worktree}/built"), "");
}

#[test]
fn witnesses_keep_every_field_and_still_find_the_bug() {
    let world = world();
    for name in ["plain.json", "portable.json", "run/witness.json"] {
        assert_keeps(&Witness::load(&fixture(name)).unwrap(), &json_in(&fixture(name)));
    }
    for name in ["plain.json", "portable.json"] {
        for (function, verdict) in [("cell", "reproduced"), ("safeCell", "not_reproduced")] {
            let function = format!("billing/sheet.js:{function}");
            let probe = world.run(&["probe", &function, "--witness", name, "--format", "json"]).json();
            assert_eq!(probe["verdict"], verdict, "{name}");
        }
    }
    let relayed = world.run(&["relay", "--witness", "portable.json", "--to", "shop"]).ok().stdout;
    assert!(relayed.contains(r#"+  return /[",\n]/"#), "{relayed}");
}

#[test]
fn a_run_keeps_every_field_and_shows_its_evidence() {
    let world = world();
    let state = State::open(Some(&world.path("run"))).unwrap();
    assert_keeps(&state.witness().unwrap(), &json_in(&fixture("run/witness.json")));
    let record = json_in(&fixture("run/probes").read_dir().unwrap().next().unwrap().unwrap().path());
    assert_keeps(&state.findings().unwrap().summary, &record["summary"]);
    for probe in record["probes"].as_array().unwrap() {
        assert_keeps(&state.probe(probe["id"].as_str().unwrap()).unwrap(), probe);
    }
    for id in [SHOP_PLAN, BILLING_PLAN] {
        let mut stored = json_in(&fixture(&format!("run/plans/{id}/plan.json")));
        // A seal that holds is made again, over the terms with any fields that they have gained.
        stored.as_object_mut().unwrap().remove("seal");
        assert_keeps(&Plan::load(&state, id).unwrap(), &stored);
        let report = world.run(&["report", id, "--state", "run", "--format", "json"]).ok().json();
        // Its worktree is not here. Had its seal failed, it would be broken.
        assert_eq!(report["status"], "stale");
        assert_keeps(&report["verification"], &stored["verification"]);
    }
}

#[test]
fn a_verified_plan_stays_verified_and_can_be_finished_again() {
    let world = world();
    revive(&world, SHOP_PLAN, "shop");
    let report = |format| world.run(&["report", SHOP_PLAN, "--state", "run", "--format", format]).ok();
    assert_eq!(report("json").json()["status"], "verified");
    for format in ["text", "markdown", "html"] {
        let shown = report(format).stdout;
        assert!(["quoteField", "603", "test -f built"].iter().all(|part| shown.contains(part)), "{shown}");
    }
    // Twice, since the first run stores the plan again.
    for _ in 0..2 {
        let finished = world.run(&["finish", SHOP_PLAN, "--state", "run", "--format", "json"]).ok().json();
        assert_eq!(finished["verified"], true);
    }
    assert_eq!(report("json").json()["status"], "verified");
}

#[test]
fn audit_results_and_baselines_keep_every_field() {
    assert_keeps(&Audit::load(&fixture("audit.json")).unwrap(), &json_in(&fixture("audit.json")));
    assert_keeps(&Baseline::load(&fixture("baseline.json")).unwrap(), &json_in(&fixture("baseline.json")));
    let merged = world().run(&["report", "--merge", "audit.json"]).exits(2).stdout;
    assert!(merged.contains("Accepted until the next release.") && merged.contains("quoteField"), "{merged}");
}

#[test]
fn a_configuration_and_its_baseline_give_the_audit_that_they_gave() {
    let world = world();
    world.write("fixrelay.toml", world.read("fixrelay.toml").replace(MADE_IN, "/nowhere"));
    let outline = |audit: &Value| {
        let finding = |it: &Value| json!([it["status"], it["target"], it["fingerprint"], it["baselineReason"]]);
        let findings: Vec<Value> = audit["findings"].as_array().unwrap().iter().map(finding).collect();
        let targets: Vec<&Value> = audit["targets"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
        json!([findings, targets, audit["unmatched"][0]["entry"]])
    };
    let audit = world.run(&["audit", "--format", "json"]).exits(2).json();
    assert_eq!(outline(&audit), outline(&json_in(&fixture("audit.json"))));
}

#[test]
fn the_bots_tables_are_obeyed() {
    let world = world();
    let configuration = world.read("fixrelay.toml");
    let (plain, portable) = (world.read("plain.json"), world.read("portable.json"));
    let shop = world
        .commit("shop", &[("fixrelay.toml", &configuration), ("plain.json", &plain), ("portable.json", &portable)]);
    let settings = fixrelay::bot::autofix::AutofixSettings::of(&fixrelay::repo::Tree::open(&shop).unwrap()).unwrap();
    let commands = [json!(["npm", "test"]), json!(["node", "--check", "export.js"])];
    let checks = json!({"setup": [["npm", "ci"]], "commands": commands, "timeoutMs": 90_000});
    assert_keeps(&settings.commands().unwrap(), &checks);
    assert_eq!((settings.attempts.get(), settings.budget), (2, 50_000));
    assert!(settings.protect.matches("migrations/1.sql".as_ref()));

    world.commit("shop", &[("docs/a.md", "a"), ("lib/a.snap", "a"), ("README.md", "a")]);
    let mut review = world.fixrelay(&["review", "--base", "HEAD^", "--no-model", "--format", "json"]);
    assert_eq!(Ran::of(review.current_dir(shop)).ok().json()["files"], 1);
}

#[test]
fn a_users_rules_still_apply() {
    let world = World::new();
    world.write("home/.config/fixrelay/rules.toml", std::fs::read(fixture("rules.toml")).unwrap());
    let remedy = |output: &str| {
        let failing = format!("sh -c 'echo {output}; exit 1'");
        world.run(&["fix", "--no-llm", "--format", "json", &failing]).json()
    };
    let seeded = remedy("no orders database");
    assert_eq!(seeded["explanation"], "The orders database is not seeded.");
    assert_eq!(seeded["command"], "touch orders.db && sh -c 'echo no orders database; exit 1'");
    assert_eq!(remedy("use the build script")["command"], "sh build.sh");
    assert_ne!(remedy("no orders database: read-only")["explanation"], seeded["explanation"]);
}
