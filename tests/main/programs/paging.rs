//! Long lists can be filtered and paged, and what is left out is counted.

use serde_json::{Value, json};

use super::text;
use crate::csv::{BUGGY, fixed};
use crate::world::World;

fn entries<'a>(result: &'a Value, list: &str) -> &'a [Value] {
    result[list].as_array().unwrap()
}

/// Three copies with the bug, two without, and another job done twice.
fn fleet() -> World {
    let (world, good) = (World::with_csv_witness(), fixed(BUGGY));
    let slug = "export const slugify = (text) => text.toLowerCase().trim().replace(/[^a-z0-9]+/g, '-');\n\
        export const separator = () => '-';";
    world.commit("app", &[("a.js", BUGGY), ("lib/b.js", BUGGY), ("lib/c.js", BUGGY), ("d.js", &good), ("e.js", &good)]);
    world.commit("app", &[("f.js", slug), ("g.js", slug)]);
    world.write("csv.json", json!({ "version": 2, "cases": crate::csv::cases() }).to_string());
    world
}

#[test]
fn the_pages_of_each_command_add_up_to_its_whole_list() {
    let world = fleet();
    let commands: [(&[&str], &str); 5] = [
        (&["discover", "app"], "probes"),
        (&["report"], "probes"),
        (&["scan", "app"], "candidates"),
        (&["twins", "app"], "groups"),
        (&["audit", "app", "--witness", "csv.json"], "findings"),
    ];
    for (command, list) in commands {
        let run = |more: &[&str]| world.run(&[command, &["--format", "json"], more].concat());
        let ran = run(&[]);
        let whole = ran.json();
        let total = entries(&whole, list).len();
        assert!(total > 1 && whole.get("page").is_none(), "{whole}");

        let (mut gathered, mut offset, size) = (Vec::new(), json!(0), total.div_ceil(2).to_string());
        while !offset.is_null() {
            let part = run(&["--page-size", &size, "--offset", &offset.to_string()]).exits(ran.code).json();
            assert_eq!((&part["page"]["list"], &part["page"]["total"]), (&json!(list), &json!(total)));
            assert!(entries(&part, list).len() < total && part["summary"] == whole["summary"], "{part}");
            gathered.extend_from_slice(entries(&part, list));
            offset = part["page"]["nextOffset"].clone();
        }
        assert_eq!(gathered, entries(&whole, list));
    }
}

#[test]
fn conditions_and_fields_narrow_a_list() {
    let world = fleet();
    world.run(&["discover", "app", "--no-source"]).ok();
    let report = |options: &[&str]| world.json_of(&[&["report", "--fields", "file"], options].concat());
    let files = |options: &[&str]| -> Vec<String> {
        entries(&report(options), "probes").iter().map(|probe| text(&probe["file"]).into()).collect()
    };
    assert_eq!(files(&["--where", "verdict=reproduced", "--where", "file=lib/*"]), ["lib/b.js", "lib/c.js"]);
    assert_eq!(files(&["--where", "verdict!=reproduced"]), ["d.js", "e.js"]);
    assert_eq!(files(&["--where", "file={a,e}.js"]), ["a.js", "e.js"]);
    assert_eq!(files(&["--where", "cases.passed=false"]), ["a.js", "lib/b.js", "lib/c.js"]);
    assert!(files(&["--offset", "99"]).is_empty());

    let part = report(&["--where", "verdict=reproduced", "--offset", "1", "--page-size", "1"]);
    assert_eq!(part["probes"], json!([{ "file": "lib/b.js" }]));
    let page = json!({ "list": "probes", "total": 5, "matching": 3, "offset": 1, "count": 1, "nextOffset": 2 });
    assert_eq!(part["page"], page);

    let not_run = world.json_of(&["discover", "app", "--not-run", "--list", "summary.notRun", "--page-size", "1"]);
    assert_eq!((entries(&not_run["summary"], "notRun").len(), &not_run["page"]["total"]), (1, &json!(2)));
}

#[test]
fn a_mistake_never_looks_like_a_clean_result() {
    let world = fleet();
    for (option, value, choice) in
        [("--where", "verdikt=reproduced", "verdict"), ("--fields", "fil", "file"), ("--list", "plan", "plans")]
    {
        let answer = world.run(&["discover", "app", "--format", "json", option, value]).exits(2).json();
        assert!(
            entries(&answer["error"], "choices").contains(&json!(choice)) && answer["probes"].is_null(),
            "{answer}"
        );
    }
    world.run(&["discover", "app", "--page-size", "1"]).refuses("only on JSON output");
    world.run(&["discover", "app", "--where", "verdict"]).refuses("write FIELD=GLOB");

    let page = world.run(&["audit", "app", "--witness", "csv.json", "--format", "json", "--page-size", "0"]).exits(1);
    world.write("page.json", page.stdout);
    world.run(&["report", "--merge", "page.json"]).refuses("only a page");
}

#[test]
fn a_large_report_is_paged_unasked_but_keeps_every_finding() {
    let world = fleet();
    let found = world.json_of(&["discover", "app", "--no-source"]);
    // To run so many functions would take long, so the run is given copies of two real probes.
    let record = |name: &str, verdict: &str, number: usize| {
        let mut probe = entries(&found, "probes").iter().find(|probe| probe["verdict"] == verdict).unwrap().clone();
        let numbered = |index| {
            probe["file"] = format!("{name}/{index}.js").into();
            probe.clone()
        };
        let probes: Vec<Value> = (0..number).map(numbered).collect();
        world.write(format!("{}/probes/{name}.json", text(&found["state"])), json!({ "probes": probes }).to_string());
    };
    record("clean", "not_reproduced", 600);
    let ran = world.run(&["report", "--format", "json"]).ok();
    assert_eq!((entries(&ran.json(), "probes").len(), &ran.json()["page"]["total"]), (500, &json!(605)));
    assert!(ran.stderr.contains("--offset 500"), "{}", ran.stderr);
    assert_eq!(entries(&world.json_of(&["report", "--page-size", "all"]), "probes").len(), 605);

    record("buggy", "reproduced", 510);
    assert_eq!(world.json_of(&["report"])["page"]["nextOffset"], 513);
}
