//! The bots on an account that takes only small requests.

use serde_json::json;

use super::{MockModel, Reply};
use crate::world::{Ran, World};

const FREE_TIER: u64 = 8000;

/// About 8 kB.
fn page(topic: &str) -> String {
    (0..200).map(|line| format!("Line {line} of the page about the {topic} tables.\n")).collect()
}

#[test]
fn review_reads_every_file_in_smaller_batches() {
    let world = World::new();
    world.commit("shop", &[("README.md", "Shop\n")]);
    world.git("shop", &["checkout", "-qb", "topic"]);
    let names = ["a.md", "b.md", "c.md", "d.md"];
    for name in names {
        world.commit("shop", &[(name, &page("a"))]);
    }
    let model = MockModel::allowing(FREE_TIER, move |seen| {
        let shown = names.iter().filter(|name| seen.prompt().contains(*name));
        let finding = |file| json!({ "file": file, "line": 1, "category": "bug", "severity": "low", "message": "Hm." });
        Reply::answer(json!({ "findings": shown.map(finding).collect::<Vec<_>>() }))
    });
    let mut review = world.fixrelay(&["review", "--base", "main", "--format", "json"]);
    let review = Ran::of(review.current_dir(world.path("shop")).envs(model.variables())).ok().json();
    assert_eq!(review["findings"].as_array().unwrap().len(), names.len(), "{review}");
}

#[test]
fn autofix_shortens_its_briefing() {
    let world = World::new();
    world.commit("shop", &[("README.md", "Exports tabels.\n")]);
    for name in ["AGENTS.md", "a.md", "b.md", "c.md", "d.md"] {
        world.commit("shop", &[(name, &page("exports"))]);
    }
    let edit = json!({ "file": "README.md", "search": "tabels", "replace": "tables" });
    let mut answers =
        [json!({ "read": ["a.md", "b.md", "c.md"] }), json!({ "edits": [edit], "noWitness": "Prose." })].into_iter();
    let model = MockModel::allowing(FREE_TIER, move |_| Reply::answer(answers.next().unwrap()));
    let mut autofix = world.fixrelay(&["autofix"]);
    autofix.current_dir(world.path("shop")).envs(model.variables()).env("TMPDIR", world.path(""));
    Ran::of(autofix.env("ISSUE_TITLE", "Exports has a typo: tabels").env("ISSUE_BODY", page("issue").repeat(3))).ok();
    assert_eq!(world.read("shop/README.md"), "Exports tables.\n");
}
