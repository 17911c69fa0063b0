//! Names and outputs that try to be markup, a table's border or a terminal's command.

use serde_json::{Value, json};

use super::{Planned, browse, page_of_run};
use crate::csv::{BUGGY, cases, fixed};
use crate::forge::gitea::Gitea;
use crate::world::World;

const MARKUP: &str = r"</script><marquee>|``` `\|{{7*7}}</details>**@dev**<!--";
const ESCAPES: &str = "\u{1b}[2J\u{9b}31m\u{202e}\u{7}";

/// A verified plan with both in its instruction, names, path, case, results, code, check, log, note and licence.
fn hostile_run() -> (World, Planned) {
    let (world, text) = (World::new(), format!("{MARKUP}{ESCAPES}"));
    let source = format!("// {text}\n{BUGGY}");
    world.commit("source", &[("index.js", &source), ("LICENSE", &text)]);
    world.commit("source", &[("index.js", &fixed(&source))]);
    let mut cases = cases();
    let line = format!("{text}\n{text}");
    cases[3] = json!({ "id": text, "kind": "regression", "args": [line], "expected": format!("\"{line}\"") });
    let request = json!({
        "source": "source", "before": "HEAD^", "after": "HEAD", "entry": "index.js", "exportName": "csvCell",
        "instruction": format!("{text}\n# {text}"), "cases": cases,
    });
    world.run(&["capture", "--json", &request.to_string()]).ok();

    let method = BUGGY.replace("export function csvCell", &format!("// {text}\n{}", json!(MARKUP)));
    world.commit("shop", &[(&format!("{}.js", text.replace('\\', "")), &format!("export default {{\n{method}}};\n"))]);
    let plan = Planned::prepare(&world, "shop", json!([["printf", "%s", text]]));
    plan.edit(fixed);
    world.run(&["finish", &plan.id, "--note", &text]).ok();
    (world, plan)
}

#[test]
fn no_format_can_drive_a_terminal() {
    let (world, plan) = hostile_run();
    for format in ["text", "json", "markdown", "html", "sarif"] {
        for subject in [&[][..], &[&*plan.id]] {
            let report = world.run(&[&["report", "--format", format], subject].concat()).ok().stdout;
            let raw = report.find(|c: char| ESCAPES.contains(c) && !c.is_ascii_graphic());
            assert!(raw.is_none() && report.contains("marquee"), "{format} at {raw:?}:\n{report}");
        }
    }
    let report = world.run(&["report", &plan.id, "--format", "json"]).ok().json();
    assert_eq!(report["notes"][0], format!("{MARKUP}{ESCAPES}"));
}

#[test]
fn a_browser_shows_it_as_text() {
    let (world, plan) = hostile_run();
    let report = world.run(&["report", &plan.id, "--format", "json"]).ok().json();
    // A value is shown as JavaScript would write it, with its backslash doubled.
    browse(
        &world,
        &page_of_run(&world),
        "hostile",
        &[MARKUP.split('\\').next().unwrap(), report["patch"].as_str().unwrap()],
    );
}

#[test]
fn a_forge_renders_it_as_text() {
    let (world, _) = hostile_run();
    let markdown = world.run(&["report", "--format", "markdown"]).ok().stdout;
    let Value::String(html) = Gitea::shared().api("POST", "markdown", json!({ "Text": markdown, "Mode": "comment" }))
    else {
        panic!("no HTML")
    };
    let count = |part: &str| html.matches(part).count();
    // A sanitiser would drop the tag that got through, so each one must be there to be read.
    assert_eq!(count("marquee&gt;"), markdown.matches("marquee>").count(), "{html}");
    let tags = ["<h1", "<table", "<td", "<details", "</details", "<strong", "<a href"].map(count);
    assert_eq!(tags, [1, 2, 4 * 6 + 4, 3, 3, 0, 0], "{html}");
    assert!(html.contains("✓") && count("✓") == markdown.matches('✓').count(), "no cell is pushed out: {html}");
}
