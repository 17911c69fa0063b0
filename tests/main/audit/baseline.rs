//! Accepted findings.

use serde_json::Value;

use super::{IMPORTER, PATTERN, TAIL, findings};
use crate::csv::{BUGGY, fixed};
use crate::world::World;

const FILE: &str = "fixrelay-baseline.json";

fn accepted(world: &World) -> Vec<String> {
    let baseline: Value = serde_json::from_str(&world.read(FILE)).unwrap();
    let place = |entry: &Value| format!("{}/{}", entry["target"].as_str().unwrap(), entry["file"].as_str().unwrap());
    baseline["findings"].as_array().unwrap().iter().map(place).collect()
}

#[test]
fn an_entry_survives_moved_lines_and_covers_one_function() {
    let world = World::with_witnesses();
    world.commit("app", &[("a.js", BUGGY)]);
    world.audit(&["app", "--update-baseline"]).ok();
    world.write(FILE, world.read(FILE).replace(r#""reason": null"#, r#""reason": "Never multi-line.""#));
    let before = world.audit(&["app"]).ok().json();

    std::fs::create_dir(world.path("elsewhere")).unwrap();
    std::fs::rename(world.path("app"), world.path("elsewhere/app")).unwrap();
    world.write("elsewhere/app/a.js", format!("// A comment.\n\n{}", BUGGY.replace("text", "cell")));
    let moved = world.audit(&["elsewhere/app"]).ok().json();
    assert_eq!(moved["findings"][0]["fingerprint"], before["findings"][0]["fingerprint"]);
    assert_eq!(moved["findings"][0]["baselineReason"], "Never multi-line.");

    let namesake = BUGGY.replace("export ", "").replace("text", "other");
    world.write("elsewhere/app/a.js", format!("{{ {namesake} }}\n{BUGGY}"));
    let doubled = world.audit(&["elsewhere/app"]).exits(1).json();
    assert_eq!(findings(&doubled), ["new reproduced app/a.js", "baselined reproduced app/a.js"]);
    assert_eq!(doubled["findings"][0]["line"], 1);
    world.audit(&["elsewhere/app", "--update-baseline"]).ok();
    assert_eq!(accepted(&world).len(), 2);
    assert!(world.read(FILE).contains("Never multi-line."));
}

#[test]
fn an_update_drops_only_what_was_seen_to_be_gone() {
    let world = World::with_witnesses();
    world.add_tail_witness();
    let copies = ["deleted.js", "excluded.js", "fixed.js", "removed.js", "unparsed.js"].map(|name| (name, BUGGY));
    world.commit(
        "app",
        &[&copies[..], &[("inconclusive.js", IMPORTER), ("pattern.js", PATTERN), ("unrun.js", TAIL)]].concat(),
    );
    world.commit("unnamed", &[("a.js", BUGGY)]);
    world.commit("unreadable", &[("a.js", BUGGY)]);
    world.audit(&["app", "unnamed", "unreadable", "--update-baseline"]).ok();
    assert_eq!(accepted(&world).len(), 9);

    std::fs::remove_dir_all(world.path("unreadable")).unwrap();
    world.git("app", &["rm", "-q", "deleted.js", "pattern.js"]);
    let unrun = format!("import {{ pick }} from 'not-installed';\n{}", TAIL.replace("items.length > 1", "pick(items)"));
    let changes = [
        ("fixed.js", &*fixed(BUGGY)),
        ("removed.js", "export {};"),
        ("unparsed.js", "function ("),
        ("unrun.js", &unrun),
    ];
    world.commit("app", &changes);
    let audit = world.audit(&["app", "unreadable", "--exclude", "excluded.js", "--update-baseline"]).exits(2).json();
    assert_eq!(findings(&audit), ["noted inconclusive app/inconclusive.js"]);
    let kept = [
        "app/excluded.js",
        "app/inconclusive.js",
        "app/unparsed.js",
        "app/unrun.js",
        "unnamed/a.js",
        "unreadable/a.js",
    ];
    assert_eq!(accepted(&world), kept);
}

#[test]
fn a_damaged_baseline_is_refused_and_left_alone() {
    let world = World::with_witnesses();
    world.commit("app", &[("a.js", BUGGY)]);
    for (text, cause) in [("<<<<<<< HEAD", "cannot use the baseline"), (r#"{"version": 2}"#, "format version is 2")] {
        world.write(FILE, text);
        world.audit(&["app", "--update-baseline"]).refuses(cause);
        assert_eq!(world.read(FILE), text);
    }
}
