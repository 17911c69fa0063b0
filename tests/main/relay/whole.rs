//! `relay`, `demo` and `clean`.

use serde_json::Value;

use super::app;
use crate::csv::{BUGGY, fixed};
use crate::world::{Ran, World};

fn relay(world: &World, arguments: &[&str]) -> Ran {
    world.run(&[&["relay", "--source", "source", "--format", "json", "--to", "app"], arguments].concat())
}

fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|item| &item[field]).collect()
}

#[test]
fn the_demo_ends_with_three_verified_diffs_and_needs_only_git() {
    let world = World::new();
    for program in ["git", "sleep"] {
        std::os::unix::fs::symlink(which::which(program).unwrap(), world.path("home").join(program)).unwrap();
    }
    let result =
        Ran::of(world.fixrelay(&["demo", "examples", "--format", "json"]).env("PATH", world.path("home"))).ok().json();
    assert_eq!(each(&result["plans"], "verified"), [true; 3]);
    assert_eq!(each(&result["plans"], "method"), ["transplant"; 3]);
    for (repo, verdict) in
        [("analytics", "not_reproduced"), ("ledger", "not_reproduced"), ("warehouse", "inconclusive")]
    {
        let mut probes = result["probes"].as_array().unwrap().iter();
        assert_eq!(probes.find(|probe| probe["repo"].as_str().unwrap().ends_with(repo)).unwrap()["verdict"], verdict);
    }
    world.run(&["demo", "examples"]).refuses("not empty");
}

#[test]
fn relay_gives_each_written_copy_a_diff_and_runs_tests_only_on_consent() {
    let world = app();
    let wrapper = "import { csvCell } from './cell.js';\nexport const wrapped = (value) => csvCell(value);\n";
    world.commit("app", &[("twin.js", BUGGY), ("wrapper.js", wrapper), ("vendor/csv.min.js", BUGGY)]);
    let looks = world.looks_of("app");
    let result = relay(&world, &[]).ok().json();
    assert_eq!(each(&result["plans"], "verified"), [true; 2]);
    assert_eq!(result["plans"][0]["checks"].to_string(), "[]");
    assert!(result["unplanned"][0]["reason"].as_str().unwrap().contains("--generated"));
    assert!(world.run(&["relay", "--resume", "--to", "app"]).ok().stdout.contains("no checks ran"));

    for consent in ["--check", "--yes"] {
        let result = relay(&world, &["--resume", "--per-repo", "--generated", consent]).ok().json();
        let verification = &result["plans"][0]["verification"];
        assert_eq!(verification["changedFiles"].to_string(), r#"["cell.js","twin.js","vendor/csv.min.js"]"#);
        assert_eq!(verification["checks"][0]["argv"].to_string(), r#"["npm","test"]"#);
    }
    let failed = relay(&world, &["--resume", "--check", "false"]).exits(1).json();
    assert!(failed["unplanned"].to_string().contains("before any edit"));
    assert_eq!(world.looks_of("app"), looks);
}

#[test]
fn a_cell_that_lacks_an_older_choice_too_gets_both_and_no_other() {
    let world = World::new();
    world.commit("source", &[("index.js", &fixed(BUGGY))]);
    world.commit("source", &[("index.js", &fixed(BUGGY).replace(r"\n]", r"\r\n]"))]);
    let copy = r#"export function field(text) {
  text = String(text).replace(/"/g, '""');
  if (text.includes(',')) text = `"${text}"`;
  return text;
}
"#;
    world.commit("app", &[("field.js", copy)]);
    let result = relay(&world, &["--no-source"]).ok().json();
    world.git("app", &["apply", result["plans"][0]["patch"].as_str().unwrap()]);
    let tests = r"text.includes(',') || text.includes('\n') || text.includes('\r')";
    assert_eq!(world.read("app/field.js"), copy.replace("text.includes(',')", tests));
}

#[test]
fn a_nul_elsewhere_in_the_file_leaves_the_diff_readable() {
    let world = app();
    world.commit("app", &[("cell.js", &format!("// \0\n\n\n\n\n\n{BUGGY}"))]);
    let result = relay(&world, &[]).ok().json();
    assert!(result["plans"][0]["diff"].as_str().unwrap().contains("@@"), "{result:#}");
    world.git("app", &["apply", result["plans"][0]["patch"].as_str().unwrap()]);
}

#[test]
fn a_rejected_edit_says_why_on_the_terminal() {
    let world = app();
    let check = "cmp -s cell.js \"$HOME/cell.js\" || { echo 'It must stay as it is.'; exit 1; }";
    world.write("home/cell.js", BUGGY);
    let relayed = world.run(&["relay", "--resume", "--to", "app", "--check", check]).exits(1).stdout;
    let id = &relayed.split_once("  plan ").unwrap().1[..12];
    let later = [&["finish", id][..], &["adapt", id, "--reset"]].map(|command| world.run(command).exits(1).stdout);
    for text in later.iter().chain([&relayed]) {
        assert!(text.contains("\n      It must stay as it is."), "{text}");
    }
}

#[test]
fn clean_removes_a_named_run_and_loses_no_edit() {
    let world = app();
    world.git("app", &["worktree", "add", "-q", "../absent"]);
    std::fs::remove_dir_all(world.path("absent")).unwrap();
    relay(&world, &["--state", "kept"]).ok();
    let left = || [world.git("app", &["worktree", "list"]), world.git("app", &["for-each-ref"])];
    let before = left();
    for run in ["forced", "applied"] {
        relay(&world, &["--state", run]).ok();
        world.run(&["clean", run]).refuses("edits would be lost");
    }
    world.run(&["clean"]).refuses("no run is named");
    world.run(&["clean", "app"]).refuses("not a run");
    world.run(&["clean", "--state", "forced", "--force"]).ok();
    world.write("app/cell.js", fixed(BUGGY));
    world.run(&["clean", "applied"]).ok();
    assert!(!world.path("forced").exists() && !world.path("applied").exists());
    assert_eq!(left(), before);
}
