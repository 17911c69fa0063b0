//! The HTML page of a run, an audit and a relay of many witnesses, in a browser.

use fixrelay::discover::Probe;
use fixrelay::state::State;
use fixrelay::witness::Verdict;
use serde_json::json;

use super::{Planned, browse, page_of_run};
use crate::audit::catalogue::SIZE;
use crate::csv::{BUGGY, fixed};
use crate::world::World;

/// The catalogue's bugs that [`SIZE`] has.
pub const SIZE_BUGS: &str = "catalogue:size-zero,size-past-gigabytes";

/// Adds `number` findings to the run, in files named by their number. Each fourth has the bug.
fn add_findings(world: &World, number: usize) {
    let folder = world.run(&["report", "--format", "json"]).ok().json()["state"].take();
    let state = State::open(folder.as_str().map(AsRef::as_ref)).unwrap();
    let first = state.findings().unwrap().probes.remove(0);
    let verdicts = [Verdict::Reproduced, Verdict::NotReproduced, Verdict::Inconclusive, Verdict::Incompatible];
    let copy = |number: usize| {
        let mut probe = Probe { id: format!("d3{number:010}"), file: format!("n{number}.js"), ..first.clone() };
        probe.judgement.verdict = verdicts[number % 4];
        probe.judgement.symptom = probe.judgement.symptom.filter(|_| number.is_multiple_of(4));
        probe.judgement.suspected = number == 3;
        probe
    };
    state.record(&(0..number).map(copy).collect::<Vec<_>>(), None).unwrap();
}

#[test]
fn the_demos_page_explains_itself_and_agrees_with_the_terminal() {
    let world = World::new();
    let text = world.run(&["demo", "examples"]).ok().stdout;
    let page = page_of_run(&world);
    let folder = world.path("").file_name().unwrap().to_string_lossy().into_owned();
    assert!(!page.contains(&folder), "the page names a folder of this machine");
    browse(&world, &page, "demo", &[&text]);
}

#[test]
fn links_filters_and_the_keyboard_work_in_a_long_list() {
    let world = World::with_csv_witness();
    world.commit("shop", &[("n0.js", BUGGY)]);
    world.commit("d3", &[("cell.js", &fixed(BUGGY))]);
    world.commit("cookie-es", &[("index.js", "export const count = (a, b, c) => a + b + c;\n")]);
    world.run(&["discover", "shop", "d3", "cookie-es", "--no-source"]).ok();
    add_findings(&world, 200);
    browse(&world, &page_of_run(&world), "long", &[]);
}

#[test]
fn a_huge_report_stays_small_and_says_what_it_leaves_out() {
    let world = World::with_csv_witness();
    world.commit("shop", &[("n0.js", BUGGY)]);
    world.run(&["discover", "shop", "--no-source"]).ok();
    add_findings(&world, 6000);
    let page = page_of_run(&world);
    assert!(page.len() < 3 << 20, "{} bytes", page.len());
    browse(&world, &page, "huge", &[]);
}

#[test]
fn after_a_second_search_old_links_lead_to_the_fixed_copy() {
    let world = World::with_csv_witness();
    let wrapper = "import { csvCell } from './csv.js';\nexport const csvField = (value) => csvCell(value);\n";
    world.commit("shop", &[("csv.js", BUGGY), ("torn.js", "function (")]);
    world.commit("blog", &[("csv.js", BUGGY), ("field.js", wrapper)]);
    let plan = Planned::verified(&world, "shop", json!([]));
    let probe = world.run(&["report", "--format", "json"]).ok().json()["probes"][0]["id"].take();
    world.write("shop/csv.js", format!("// Cells.\n{}", fixed(BUGGY)));
    world.run(&["discover", "shop", "--no-source"]).ok();
    world.run(&["discover", "blog", "--no-source", "--all"]).ok();
    let text = world.run(&["report"]).ok().stdout;
    browse(&world, &page_of_run(&world), "second", &[&text, probe.as_str().unwrap(), &plan.id]);
}

#[test]
fn an_audit_gets_the_same_page() {
    let world = World::new();
    world.commit("old", &[("size.js", SIZE)]);
    world.run(&["audit", "--witness", SIZE_BUGS, "old", "--update-baseline"]).ok();
    world.commit("new", &[("<img src=x>.js", SIZE), ("torn.js", "function (")]);
    world.commit("clean", &[("a.js", "export const a = 1;\n")]);
    let audit = ["audit", "--witness", SIZE_BUGS, "old", "new", "clean"];
    let text = world.run(&[&audit[..], &["--out", "audit.json"]].concat()).exits(1).stdout;
    let page = world.run(&[&audit[..], &["--format", "html"]].concat()).exits(1).stdout;
    browse(&world, &page, "audit", &[&text]);
    assert!(
        world.run(&["report", "--merge", "audit.json", "--format", "html"]).exits(1).stdout.contains("2 new findings")
    );
}

#[test]
fn an_audit_that_passes_says_what_it_did_not_cover() {
    let world = World::new();
    world.commit("torn", &[("torn.js", "function (")]);
    let audit =
        |repo: &str, format: &str| world.run(&["audit", "--witness", SIZE_BUGS, repo, "--format", format]).stdout;
    for format in ["text", "markdown", "html"] {
        assert!(audit("torn", format).contains("Nothing was searched."), "{format}");
    }
    assert!(!audit("torn", "html").contains("opening good"));

    // One function is one, however many bugs it was not run for.
    let code = "import { width } from 'absent';\nexport const diskLabel = (n) => `${Math.round(n / width)} cm`;\n";
    world.commit("app", &[("a.js", code)]);
    let text = audit("app", "text");
    assert!(text.contains("At least 1 function could not be run"), "{text}");
    assert!(audit("app", "html").contains("100% need a package"));
}

#[test]
fn a_relay_of_many_witnesses_has_one_diff_for_a_function_wherever_it_is_reported() {
    let world = World::new();
    world.commit("app", &[("size.js", SIZE)]);
    let page = world.run(&["relay", "--witness", SIZE_BUGS, "--to", "app", "--format", "html"]).ok().stdout;
    let report = world.run(&["report", "--format", "json"]).ok().json();
    let plan = &report["plans"][0];
    assert_eq!(
        (&plan["status"], &plan["furtherFixes"][0]["witness"]),
        (&json!("verified"), &json!("catalogue:size-past-gigabytes"))
    );
    let patch = plan["patch"].as_str().unwrap();
    assert!(plan["apply"].as_str().unwrap().contains("all-fixes.patch"), "{plan}");
    browse(&world, &page, "combined", &[patch]);
    for report in super::readable(&world, &[plan["planId"].as_str().unwrap()]) {
        assert!(report.contains("The diff also fixes") && report.contains("TB"), "{report}");
    }

    world.git("app", &["apply", patch]);
    world.run(&["audit", "--witness", SIZE_BUGS, "app"]).ok();
    assert_eq!(world.run(&["report", "--format", "json"]).ok().json()["copies"][0]["progress"], "applied");

    // A patch that is not the one that was proved is never offered.
    std::fs::write(patch, "edited").unwrap();
    let plan = world.run(&["report", "--format", "json"]).ok().json()["plans"][0].take();
    assert_eq!((&plan["furtherFixes"], plan["patch"].as_str().unwrap().ends_with("/fix.patch")), (&json!([]), true));
}
