//! `report` in each format.

mod hostile;
pub mod page;
mod searches;

use fixrelay::state::State;
use serde_json::{Value, json};

use crate::csv::{BUGGY, fixed};
use crate::world::{Ran, World};

/// A prepared plan for the one buggy copy in a repository.
pub struct Planned {
    pub id: String,
    file: std::path::PathBuf,
}

impl Planned {
    pub fn prepare(world: &World, repo: &str, checks: Value) -> Planned {
        let found = world.run(&["discover", repo, "--no-source", "--format", "json"]).ok().json();
        let probe = &found["probes"][0];
        let request = json!({ "probeId": probe["id"], "checks": checks }).to_string();
        let plan = world.run(&["prepare", "--json", &request]).ok().json();
        let file = std::path::Path::new(plan["worktree"].as_str().unwrap()).join(probe["file"].as_str().unwrap());
        Planned { id: plan["planId"].as_str().unwrap().into(), file }
    }

    pub fn verified(world: &World, repo: &str, checks: Value) -> Planned {
        let plan = Planned::prepare(world, repo, checks);
        plan.edit(fixed);
        plan.finish(world).ok();
        plan
    }

    /// Records a doubt, as a proof does whose evidence could not have failed.
    pub fn doubt(&self, doubt: &str) {
        let state = State::open(self.file.ancestors().nth(4)).unwrap();
        let mut plan = fixrelay::relay::Plan::load(&state, &self.id).unwrap();
        plan.verification.as_mut().unwrap().doubts.push(doubt.into());
        plan.save().unwrap();
    }

    pub fn edit(&self, change: impl Fn(&str) -> String) {
        std::fs::write(&self.file, change(&std::fs::read_to_string(&self.file).unwrap())).unwrap();
    }

    pub fn finish(&self, world: &World) -> Ran {
        world.run(&["finish", &self.id])
    }
}

/// What the formats for people say.
fn readable(world: &World, plan: &[&str]) -> [String; 3] {
    ["text", "markdown", "html"].map(|format| world.run(&[&["report", "--format", format], plan].concat()).ok().stdout)
}

#[track_caller]
fn assert_all_say(reports: &[String], phrases: &[&str]) {
    for (report, phrase) in reports.iter().flat_map(|report| phrases.iter().map(move |phrase| (report, phrase))) {
        assert!(report.contains(phrase), "expected {phrase:?} in:\n{report}");
    }
}

#[track_caller]
fn assert_offers_the_patch(reports: &[String; 3]) {
    assert_all_say(&reports[..2], &["git -C"]);
    assert_all_say(&reports[2..], &["save the patch", "<span>git</span> <span>apply</span>"]);
}

#[track_caller]
fn assert_offers_no_patch(reports: &[String]) {
    for report in reports {
        assert!(!report.contains("git -C") && !report.contains("save the patch"), "{report}");
    }
}

fn page_of_run(world: &World) -> String {
    world.run(&["report", "--format", "html"]).ok().stdout
}

/// Runs a scenario of tests/browser/report.mjs on a page.
fn browse(world: &World, html: &str, scenario: &str, arguments: &[&str]) {
    let page = world.write("report.html", html);
    let mut node = world.program("node");
    node.env("CHROMIUM", std::env::var_os("CHROMIUM").expect("CHROMIUM is not set; scripts/test sets it"));
    Ran::of(
        node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser/report.mjs"))
            .arg(scenario)
            .arg(page)
            .args(arguments),
    )
    .ok();
}

#[test]
fn a_plan_is_reported_as_it_stands_now() {
    let world = World::with_csv_witness();
    world.commit("shop", &[("csv.js", &BUGGY.replace('\n', "\r\n"))]);
    let plan = Planned::prepare(&world, "shop", json!([]));
    let json = || world.run(&["report", &plan.id[..6], "--format", "json"]).ok().json();
    assert_all_say(&readable(&world, &[&plan.id]), &["Nothing has been verified yet", "not run"]);
    assert_eq!((&json()["status"], &json()["patch"]), (&json!("prepared"), &Value::Null));

    plan.edit(|code| code.replace("String(value)", "`${value}`"));
    plan.finish(&world).exits(1);
    assert_all_say(&readable(&world, &[&plan.id]), &["failed"]);
    assert_eq!(json()["verified"], false);

    plan.edit(|code| fixed(&code.replace("`${value}`", "String(value)")));
    world.run(&["finish", &plan.id, "--note", "Read by the owner"]).ok();
    let reports = readable(&world, &[&plan.id]);
    let facts = ["verified", "No project checks ran", "generated inputs", "Read by the owner", "LICENSE"];
    assert_all_say(&reports, &facts);
    assert_offers_the_patch(&reports);
    assert_all_say(&reports, &["holds source code", &world.git("shop", &["rev-parse", "HEAD"])]);
    assert_all_say(&reports[1..], &["Free to copy."]);
    assert_eq!((&json()["verified"], &json()["checksRan"]), (&json!(true), &json!(false)));
    let apply = reports[0].lines().find_map(|line| line.strip_prefix("To apply it: ")).unwrap();
    Ran::of(world.program("sh").args(["-c", apply])).ok();
    assert_eq!(world.read("shop/csv.js"), fixed(BUGGY).replace('\n', "\r\n"));

    plan.edit(|code| format!("{code}// Later.\r\n"));
    let reports = readable(&world, &[&plan.id]);
    assert_all_say(&reports, &["stale", "no longer hold"]);
    assert_offers_no_patch(&reports);
    assert_eq!((&json()["verified"], &json()["stale"]), (&json!(false), &json!(true)));
}

#[test]
fn an_unproved_plan_shows_all_that_a_person_needs_to_judge_it() {
    let world = World::with_csv_witness();
    world.commit("shop", &[("csv.js", BUGGY)]);
    let plan = Planned::verified(&world, "shop", json!([]));
    let doubt = "nothing judged the change: (41) gives 42";
    plan.doubt(doubt);
    let reports = readable(&world, &[&plan.id]);
    assert_all_say(&reports, &["unproved", "is not proved", doubt, "test(text)"]);
    assert_offers_the_patch(&reports);
    let json = world.run(&["report", &plan.id, "--format", "json"]).ok().json();
    assert_eq!(
        (&json["status"], &json["verified"], &json["problems"]),
        (&json!("unproved"), &json!(false), &json!([doubt]))
    );
    Ran::of(world.program("sh").args(["-c", json["apply"].as_str().unwrap()])).ok();
    assert_eq!(world.read("shop/csv.js"), fixed(BUGGY));
}

#[test]
fn a_run_lists_every_probe_and_plan_and_what_was_not_searched() {
    let world = World::with_csv_witness();
    assert_all_say(&readable(&world, &[]), &["Nothing has been searched yet"]);
    world.commit("shop", &[("csv.js", BUGGY)]);
    world.commit("blog", &[("good.js", &fixed(BUGGY)), ("torn.js", "function (")]);
    let plan = Planned::verified(&world, "shop", json!([["git", "--version"]]));
    world.run(&["discover", "blog", "--no-source"]).ok();

    assert_all_say(&readable(&world, &[]), &[&plan.id, "csv.js:1:8", "good.js:1:8", "Not searched", "torn.js"]);
    assert_all_say(&readable(&world, &[&plan.id]), &["git --version", "passed before and after the edit"]);
    let report = world.run(&["report", "--json", "{}"]).ok().json();
    let verdicts: Vec<&Value> = report["probes"].as_array().unwrap().iter().map(|probe| &probe["verdict"]).collect();
    assert_eq!(verdicts, ["reproduced", "not_reproduced"]);
    assert_eq!((&report["plans"][0]["planId"], &report["summary"]["repos"]), (&json!(plan.id), &json!(2)));
}

#[test]
fn a_witness_that_was_written_by_hand_is_given_no_history() {
    let world = World::new();
    let slug =
        "export const slugify = (title) => title.toLowerCase().replace(/[^a-z0-9]+/g, '-').replace(/^-|-$/g, '');\n";
    world.commit("app", &[("slug.js", slug)]);
    world.run(&["discover", "--witness", "catalogue:slug-accents", "app"]).ok();
    let reports = readable(&world, &[]);
    assert_all_say(&reports, &["1 copy has the bug", "A letter with an accent"]);
    assert_all_say(&reports[1..], &["words in its name was searched: slug"]);
    for (report, claim) in reports.iter().flat_map(|it| ["fixed in", "Source licence"].map(|claim| (it, claim))) {
        assert!(!report.contains(claim), "{claim}: {report}");
    }
}

#[test]
fn a_failing_call_is_told_in_a_sentence() {
    let world = World::new();
    world.commit("app", &[("a.js", "export const decode = (text) => decodeURIComponent(text);\n")]);
    let control = json!({ "id": "space", "kind": "control", "args": ["a%20b"], "expected": "a b" });
    let buggy = json!({ "threw": { "name": "URIError" } });
    let throws = json!({ "id": "bare", "kind": "regression", "args": ["100%"], "expected": "100%", "buggy": buggy });
    let matches = json!({ "id": "null", "kind": "regression", "args": ["%2F"], "notMatching": "^/" });
    for (case, sentence) in [(throws, r#"("100%") throws URIError"#), (matches, "must not match the pattern ^/")] {
        world.write("cases.json", json!([control, case]).to_string());
        let text = world.run(&["discover", "--witness", "cases.json", "app"]).ok().stdout;
        assert!(text.contains(sentence), "{text}");
    }
}

#[test]
fn the_format_named_is_printed_however_it_was_asked() {
    let world = World::with_csv_witness();
    for format in ["text", "json", "markdown", "html", "sarif"] {
        let by_option = world.run(&["report", "--format", format]).ok().stdout;
        assert_eq!(world.run(&["report", "--json", &json!({ "format": format }).to_string()]).ok().stdout, by_option);
        assert_eq!(world.run(&["report", "--json", "{}", "--format", format]).ok().stdout, by_option);
    }
    world.commit("shop", &[("csv.js", BUGGY)]);
    for format in ["markdown", "html", "sarif"] {
        let found = world.run(&["discover", "shop", "--format", format]).ok().stdout;
        assert_eq!(found, world.run(&["report", "--format", format]).ok().stdout);
    }
    world.run(&["report", "--json", r#"{"format": "html"}"#, "--format", "text"]).refuses("given both");
    world.run(&["report", "--json", r#"{"format": "pdf"}"#]).refuses("unknown variant `pdf`");
    world.run(&["report", "nothing"]).refuses("there is no plan `nothing`");
}
