//! `audit`: its configuration, exit codes, shards and remotes.

mod baseline;
pub mod catalogue;
mod ci;
mod remotes;

use serde_json::{Value, json};

use crate::csv::{BUGGY, fixed};
use crate::world::{Ran, World};

/// The CSV bug, which hangs on a constant in another file.
pub const IMPORTER: &str = r#"import { NEEDS_QUOTES } from './pattern.js';
export function csvCell(value) {
  const text = String(value);
  return NEEDS_QUOTES.test(text) ? '"' + text.replace(/"/g, '""') + '"' : text;
}
"#;
pub const PATTERN: &str = r#"export const NEEDS_QUOTES = /[",]/;"#;
pub const TAIL: &str = "export const last = (items) => items.length > 1 ? items[items.length - 1] : null;\n";

impl World {
    /// A world with the CSV witness in the folder `witnesses`.
    pub fn with_witnesses() -> World {
        let world = World::new();
        world.commit("source", &[("index.js", BUGGY)]);
        world.commit("source", &[("index.js", &fixed(BUGGY))]);
        let request = json!({
            "source": "source", "before": "HEAD^", "after": "HEAD", "entry": "index.js", "exportName": "csvCell",
            "instruction": "Quote line breaks.", "cases": crate::csv::cases(),
        });
        world.run(&["capture", "--state", "run", "--json", &request.to_string()]).ok();
        world.write("witnesses/csv.json", world.read("run/witness.json"));
        world
    }

    /// Adds a witness that is only cases, for [`TAIL`].
    pub fn add_tail_witness(&self) {
        let cases = json!([
            {"id": "two", "kind": "control", "args": [[1, 2]], "expected": 2},
            {"id": "three", "kind": "control", "args": [["a", "b", "c"]], "expected": "c"},
            {"id": "one", "kind": "regression", "args": [[7]], "expected": 7, "buggy": {"returned": null}},
        ]);
        self.write("witnesses/tail.json", cases.to_string());
    }

    pub fn audit(&self, arguments: &[&str]) -> Ran {
        self.run(&[&["audit", "--witness", "witnesses", "--format", "json"], arguments].concat())
    }
}

/// Each finding as `STATUS VERDICT TARGET/FILE`.
pub fn findings(audit: &Value) -> Vec<String> {
    let line = |it: &Value| {
        let [status, verdict, target, file] =
            ["status", "verdict", "target", "file"].map(|field| it[field].as_str().unwrap());
        format!("{status} {verdict} {target}/{file}")
    };
    audit["findings"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_configuration_names_paths_globs_refs_and_filters() {
    let world = World::with_witnesses();
    world.add_tail_witness();
    world.commit("all/a b", &[("src/x.js", BUGGY), ("src/x.test.js", BUGGY), ("tail.js", TAIL)]);
    world.commit("all/legacy-one", &[("x.js", BUGGY)]);
    world.write("all/notes.txt", "not a repository");
    world.commit("shop", &[("lib/x.js", BUGGY), ("other/x.js", BUGGY)]);
    world.git("shop", &["branch", "release/1"]);
    world.commit("shop", &[("lib/x.js", &fixed(BUGGY))]);
    let config = r#"witnesses = ["../witnesses"]
exclude = ["*.test.js"]
skip = ["legacy-*"]
targets = ["../all/*", { path = "../shop", ref = "release/1", include = ["./lib"] }, "../shop#main", "../all/a b"]
[review]
anything = 1
"#;
    world.write("team/fixrelay.toml", format!("\u{feff}{}", config.replace('\n', "\r\n")));
    let audit = world.run(&["audit", "team/fixrelay.toml", "--format", "json"]).exits(1).json();
    let expected = ["a b/src/x.js", "a b/tail.js", "shop#main/other/x.js", "shop#release/1/lib/x.js"];
    assert_eq!(findings(&audit), expected.map(|place| format!("new reproduced {place}")));
    let as_json = world.run(&["audit", "--json", r#"{"config": "team/fixrelay.toml"}"#]).exits(1).json();
    assert_eq!(as_json["findings"], audit["findings"]);
    let text = Ran::of(world.fixrelay(&["audit"]).current_dir(world.path("team"))).exits(1).stdout;
    assert!(text.contains("src/x.js:1:8  csvCell  csv") && text.contains("Failed: 4 new findings."), "{text}");
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let world = World::with_witnesses();
    world.commit("app", &[("a.js", BUGGY)]);
    world.run(&["audit"]).refuses("there is no fixrelay.toml");
    let configurations = [
        ("witness = []", "unknown field `witness`"),
        ("version = 2\nnew = 1", "format version is 2"),
        ("witnesses = ['catalogue:none']", "the catalogue has no entry `none`"),
        ("witnesses = ['home']", "there is no witness in"),
        ("witnesses = ['witnesses']\ntargets = []", "no repository to audit"),
        ("targets = [{ path = 'app', branch = 'x' }]", "unknown field `branch`"),
        ("targets = [{ path = 'app', org = 'x' }]", "exactly one of"),
        ("witnesses = ['witnesses']\nexclude = ['a{']", "a{"),
        ("witnesses = ['witnesses']\nbaseline = 'gone.json'", "there is no baseline"),
        ("witnesses = ['witnesses']\ntargets = [{ url = '--upload-pack=x' }]", "not a git address"),
    ];
    for (config, cause) in configurations {
        world.write("fixrelay.toml", config);
        world.run(&["audit"]).refuses(cause);
    }
    world.audit(&["app", "--shard", "3/2"]).refuses("write a shard as I/N");
    world.write("witnesses/broken.json", "{");
    world.audit(&["app"]).refuses("broken.json is not a valid witness");
}

#[test]
fn a_target_that_cannot_be_read_is_never_a_pass() {
    let world = World::with_witnesses();
    world.commit("clean", &[("a.js", &fixed(BUGGY)), ("broken.js", "function (")]);
    world.commit("app", &[("a.js", BUGGY)]);
    let passed = world.audit(&["clean"]).ok().json();
    assert_eq!(passed["targets"][0]["notSearched"][0]["file"], "broken.js");
    for unreadable in ["gone", "none/*", "clean#no-such-ref"] {
        world.audit(&["clean", unreadable]).refuses("Could not be read: 1");
        assert_eq!(findings(&world.audit(&["app", unreadable]).exits(2).json()), ["new reproduced app/a.js"]);
    }
}

#[test]
fn a_missing_object_makes_the_audit_incomplete_and_hides_no_other_file() {
    let world = World::with_witnesses();
    world.commit("app", &[("a.js", BUGGY), ("b.js", TAIL)]);
    let blob = world.git("app", &["rev-parse", "HEAD:b.js"]);
    std::fs::remove_file(world.path(format!("app/.git/objects/{}/{}", &blob[..2], &blob[2..]))).unwrap();
    for _ in ["cold", "warm"] {
        let audit = world.audit(&["app#main"]).refuses("cannot read b.js").json();
        assert_eq!(findings(&audit), ["new reproduced app#main/a.js"]);
    }
}

#[test]
fn only_the_same_symptom_fails_unless_told_otherwise() {
    let world = World::with_witnesses();
    world.commit("app", &[("a.js", &BUGGY.replace("String(value)", r"String(value).replace(/\n/g, ' ')"))]);
    assert_eq!(findings(&world.audit(&["app"]).ok().json()), ["noted reproduced app/a.js"]);
    world.audit(&["app", "--fail-on", "reproduced"]).exits(1);
    // These do not say what the bug gave.
    world.write("witnesses/csv.json", crate::csv::cases().to_string());
    world.audit(&["app"]).exits(1);
}

#[test]
fn a_merge_notices_missing_repeated_and_foreign_shards() {
    let world = World::with_witnesses();
    (0..6).for_each(|index| _ = world.write(format!("all/app{index}/a.js"), fixed(BUGGY)));
    let names = |shard: &str, out: &str| {
        let audit = world.audit(&["all/*", "--shard", shard, "--out", out]).ok().json();
        audit["targets"].as_array().unwrap().iter().map(|target| target["name"].to_string()).collect::<Vec<_>>()
    };
    let (first, second) = (names("1/2", "1.json"), names("2/2", "2.json"));
    assert!(first.len() + second.len() == 6 && !first.is_empty() && !second.is_empty());
    world.run(&["report", "--merge", "1.json", "2.json"]).ok();
    assert!(world.run(&["report", "--merge", "1.json"]).exits(2).stdout.contains("shard 2/2"));
    world.run(&["report", "--merge", "1.json", "1.json"]).refuses("given twice");
    world.run(&["report", "--merge", "witnesses/csv.json"]).refuses("results of an audit");

    world.write("all/another/a.js", fixed(BUGGY));
    let later = names("1/2", "later.json");
    assert!(first.iter().all(|name| later.contains(name)) && second.iter().all(|name| !later.contains(name)));
    world.run(&["report", "--merge", "later.json", "2.json"]).refuses("not from one audit");
}

#[test]
fn a_commit_gives_the_witnesses_that_it_lists() {
    let world = World::with_witnesses();
    let witness = world.read("witnesses/csv.json");
    let repo = world
        .commit("app", &[("fixrelay.toml", "witnesses = ['./bugs']"), ("bugs/csv.json", &witness), ("x.json", "")]);
    world.write("app/bugs/later.json", &witness);
    let names =
        |tree| fixrelay::audit::witnesses::in_tree(&tree).unwrap().into_iter().map(|it| it.name).collect::<Vec<_>>();
    assert_eq!(names(fixrelay::repo::Tree::at(&repo, "HEAD").unwrap()), ["csv"]);
    assert_eq!(names(fixrelay::repo::Tree::open(&repo).unwrap()), ["csv", "later"]);
}
