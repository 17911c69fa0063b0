//! Partial, sparse and split-index clones, and submodules, in the commands that read commits or make plans.

use serde_json::{Value, json};

use crate::csv::{BUGGY, fixed};
use crate::world::{Ran, World};

const SPARSE: &[&str] = &["sparse-checkout", "set", "src"];
const SPARSE_INDEX: &[&str] = &["sparse-checkout", "set", "--sparse-index", "src"];

/// The options of each kind of clone, and a command to run in it.
const KINDS: [(&[&str], &[&str]); 6] = [
    (&["--filter=blob:none"], &["status"]),
    (&["--filter=tree:0"], &["status"]),
    (&["-c", "core.splitIndex=true"], &["update-index", "--split-index"]),
    (&[], SPARSE),
    (&[], SPARSE_INDEX),
    (&["--filter=blob:none", "--sparse", "--depth=2"], SPARSE_INDEX),
];

/// Its last commit fixes src/csv.js. src/twin.js and other/twin.js still have the bug.
fn origin() -> World {
    let world = World::new();
    let twin = BUGGY.replace("csvCell", "twin");
    let other = BUGGY.replace("csvCell", "other");
    let files = [("src/csv.js", BUGGY), ("src/twin.js", &twin), ("other/twin.js", &other), ("other/logo.png", "logo")];
    world.commit("origin", &files);
    world.commit("origin", &[("src/csv.js", &fixed(BUGGY))]);
    world
}

pub fn clone(world: &World, name: &str, options: &[&str]) {
    world.git("origin", &["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", world.path("origin").display());
    world.git(".", &[&["clone", "-q"], options, &[&url, name]].concat());
}

fn in_clone(world: &World, args: &[&str]) -> Ran {
    Ran::of(world.fixrelay(args).current_dir(world.path("clone")))
}

fn review(world: &World, base: &str) -> Value {
    in_clone(world, &["review", "--base", base, "--no-model", "--format", "json"]).ok().json()
}

/// What no command may change.
fn looks(world: &World) -> (String, Vec<u8>, String) {
    let index = std::fs::read(world.path("clone/.git/index")).unwrap();
    (world.read("clone/.git/config"), index, world.git("clone", &["for-each-ref", "refs/heads", "refs/remotes"]))
}

fn objects(world: &World) -> String {
    world.git("clone", &["count-objects", "-v"])
}

/// The plans of a relay that verified every one.
fn relay(world: &World, args: &[&str]) -> Vec<Value> {
    let relayed = world.run(&[&["relay", "--format", "json"], args].concat()).ok().json();
    let plans = relayed["plans"].as_array().unwrap().clone();
    assert!(plans.iter().all(|plan| plan["verified"] == true), "{relayed}");
    plans
}

#[test]
fn a_fix_is_relayed_from_and_to_every_kind_of_clone() {
    for (options, then) in KINDS {
        let world = origin();
        clone(&world, "clone", options);
        world.git("clone", then);
        let before = looks(&world);
        let plans =
            relay(&world, &["HEAD", "--source", "clone", "--to", "clone", "--check", "! grep -q TODO src/twin.js"]);
        assert_eq!(plans.len(), if world.path("clone/other").exists() { 2 } else { 1 }, "{options:?} {then:?}");
        assert!(looks(&world) == before, "{options:?} {then:?}");
        for plan in plans {
            world.git("clone", &["apply", plan["patch"].as_str().unwrap()]);
        }
        world.run(&["clean", "--all"]).ok();
    }
}

#[test]
fn every_kind_of_clone_is_reviewed_as_a_whole_one_is() {
    for (options, then) in KINDS {
        let world = origin();
        clone(&world, "clone", options);
        world.git("clone", then);
        world.write("clone/src/new.md", "Not committed.");
        let before = looks(&world);
        let review = review(&world, "HEAD^");
        let found = (&review["files"], &review["behaviour"][0]["function"], review["twins"].as_array().unwrap().len());
        assert_eq!(found, (&json!(2), &json!("csvCell"), 2), "{options:?} {then:?}: {review}");
        assert!(looks(&world) == before, "{options:?} {then:?}");
    }
}

#[test]
fn a_review_sees_commits_outside_a_sparse_checkout_and_stores_nothing() {
    let world = origin();
    world.commit("origin", &[("other/twin.js", &fixed(&BUGGY.replace("csvCell", "other")))]);
    clone(&world, "clone", &[]);
    world.git("clone", SPARSE_INDEX);
    world.write("clone/src/new.md", "Not committed.");
    let before = objects(&world);
    assert_eq!(review(&world, "HEAD^")["behaviour"][0]["file"], "other/twin.js");
    assert_eq!(objects(&world), before);
}

#[test]
fn a_copy_outside_a_sparse_checkout_gets_a_plan_and_other_files_are_not_fetched() {
    let world = origin();
    clone(&world, "clone", &["--filter=blob:none", "--sparse"]);
    world.git("clone", SPARSE_INDEX);
    in_clone(&world, &["capture", "HEAD"]).ok();
    let probe = in_clone(&world, &["probe", "other/twin.js:other", "--ref", "HEAD", "--format", "json"]).json();
    let plan = in_clone(&world, &["prepare", probe["id"].as_str().unwrap(), "--format", "json"]).ok().json();
    let adapted = in_clone(&world, &["adapt", plan["planId"].as_str().unwrap(), "--format", "json"]).ok().json();
    assert_eq!(adapted["verification"]["changedFiles"], json!(["other/twin.js"]));
    let logo = world.git("origin", &["rev-parse", "HEAD:other/logo.png"]);
    assert!(world.git("clone", &["rev-list", "--objects", "--missing=print", "HEAD"]).contains(&format!("?{logo}")));
}

#[test]
fn node_runs_a_commit_of_a_blobless_clone() {
    let world = origin();
    clone(&world, "clone", &["--filter=blob:none"]);
    in_clone(&world, &["capture", "HEAD"]).ok();
    let probe = ["probe", "src/csv.js:csvCell", "--ref", "HEAD^", "--engine", "node", "--format", "json"];
    assert_eq!(in_clone(&world, &probe).json()["verdict"], "reproduced");
}

#[test]
fn a_partial_clone_that_cannot_or_may_not_fetch_says_so() {
    let world = origin();
    clone(&world, "clone", &["--filter=blob:none"]);
    let (before, commands) =
        (objects(&world), [&["capture", "HEAD"][..], &["review", "--base", "HEAD^", "--no-model"]]);
    for args in commands {
        let mut command = world.fixrelay(args);
        Ran::of(command.current_dir(world.path("clone")).env("GIT_NO_LAZY_FETCH", "1")).refuses("GIT_NO_LAZY_FETCH");
    }
    assert_eq!(objects(&world), before);
    std::fs::rename(world.path("origin"), world.path("moved")).unwrap();
    for args in commands {
        in_clone(&world, args).refuses("is a partial clone");
    }
}

/// `app` has `lib` as its submodule parts/lib.
fn with_submodule(in_lib: &[(&str, &str)], in_app: &[(&str, &str)]) -> World {
    let world = World::with_csv_witness();
    world.commit("lib", in_lib);
    world.commit("app", in_app);
    world.git("app", &["-c", "protocol.file.allow=always", "submodule", "add", "-q", "../lib", "parts/lib"]);
    world.commit("app", &[]);
    world
}

#[test]
fn a_copy_in_a_submodule_gets_a_plan_in_the_submodule() {
    let world = with_submodule(&[("src/a.js", BUGGY)], &[("src/b.js", &BUGGY.replace("csvCell", "own"))]);
    let plans = relay(&world, &["--resume", "--to", "app", "--no-source", "--per-repo", "--check", "test -d src"]);
    let mut repos: Vec<&str> = plans.iter().map(|plan| plan["repo"].as_str().unwrap()).collect();
    repos.sort_unstable();
    assert_eq!(repos, ["app", "app/parts/lib"].map(|repo| world.path(repo).display().to_string()));
    assert_eq!(world.git("app", &["status", "--short"]), "");
    for plan in &plans {
        world.git(plan["repo"].as_str().unwrap(), &["apply", plan["patch"].as_str().unwrap()]);
    }
    assert_eq!(world.read("app/parts/lib/src/a.js"), fixed(BUGGY));
    world.run(&["clean", "--all"]).ok();
    assert_eq!(world.git("app/parts/lib", &["worktree", "list"]).lines().count(), 1);
}

#[test]
fn a_copy_and_its_checks_can_use_a_submodule() {
    let copy = format!("import {{ show }} from './parts/lib/show.js';\n{}", BUGGY.replace("String(", "show("));
    let world = with_submodule(&[("show.js", "export const show = (value) => String(value);\n")], &[("a.js", &copy)]);
    let plans = relay(&world, &["--resume", "--to", "app", "--no-source", "--check", "test -f parts/lib/show.js"]);
    assert_eq!(plans[0]["verification"]["changedFiles"], json!(["a.js"]));
}

#[test]
fn a_commit_is_searched_with_its_submodules() {
    let world = with_submodule(&[("a.js", BUGGY)], &[("b.js", "")]);
    world.write("witness.json", json!(crate::csv::cases()).to_string());
    let audit = world.run(&["audit", "--witness", "witness.json", "app#main", "--format", "json"]).exits(1).json();
    assert_eq!(audit["findings"][0]["file"], "parts/lib/a.js");
}

#[test]
fn a_copy_that_reaches_out_of_its_submodule_is_not_called_uncommitted() {
    let copy = format!("import {{ show }} from '../../show.js';\n{}", BUGGY.replace("String(", "show("));
    let world = with_submodule(&[("a.js", &copy)], &[("show.js", "export const show = (value) => String(value);\n")]);
    let relayed = world.run(&["relay", "--resume", "--to", "app", "--no-source", "--format", "json"]).json();
    assert!(relayed["unplanned"][0]["reason"].as_str().unwrap().contains("outside its submodule"), "{relayed}");
}

#[test]
fn an_edit_in_a_submodule_never_takes_its_place_in_a_commit() {
    let world = with_submodule(&[("a.js", BUGGY)], &[("b.js", "")]);
    let app = fixrelay::repo::Repository::open(&world.path("app")).unwrap();
    let refused = app.tree_with_files("HEAD", app.top(), &["parts/lib/a.js".into()]).unwrap_err();
    assert!(refused.to_string().contains("is in a submodule"), "{refused}");
}
