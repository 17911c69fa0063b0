//! Input past a stated limit is refused by name, and the rest of the run goes on.

use serde_json::json;

use crate::csv::BUGGY;
use crate::discover::{discover, verdicts};
use crate::world::World;

#[test]
fn code_nested_100_000_deep_costs_only_its_file() {
    let world = World::with_csv_witness();
    let nested =
        |open: &str, middle: &str, close: &str| [open.repeat(100_000), middle.into(), close.repeat(100_000)].concat();
    let files = [
        ("brackets.js", nested("(", "1", ")")),
        ("arrays.ts", nested("[", "", "]")),
        ("blocks.js", nested("{", "", "}")),
        ("functions.js", nested("function f() {", "", "}")),
        ("arrows.js", nested("a => ", "1", "")),
        ("templates.js", nested("`${", "1", "}`")),
        ("markup.jsx", nested("<a>", "", "</a>")),
        ("types.ts", format!("let a: {}", nested("A<", "B", ">"))),
        ("negations.js", nested("!", "a", "")),
        ("keywords.js", nested("typeof ", "a", "")),
        ("choices.js", nested("a ? b : ", "c", "")),
        ("conditions.js", nested("if (a) b; else ", "c", "")),
        ("sum.js", nested("", "a", " + a")),
        ("calls.js", nested("", "a", ".replace()")),
    ];
    files.iter().for_each(|(name, code)| _ = world.write(format!("app/{name}"), code));
    world.write("app/copy.js", BUGGY);
    let found = discover(&world, &["app"]);
    assert_eq!(verdicts(&found), [("copy.js", "reproduced")]);
    let problems = found["summary"]["problems"].as_array().unwrap();
    assert!(problems.iter().all(|problem| problem["reason"] == "the code is nested too deeply"), "{problems:#?}");
    assert_eq!(problems.len() + found["summary"]["files"].as_u64().unwrap() as usize, files.len() + 1);
    assert!(problems.iter().any(|problem| problem["file"] == "brackets.js"));
}

#[test]
fn a_file_over_the_size_limit_is_named() {
    let world = World::with_csv_witness();
    std::fs::File::create(world.write("app/huge.js", "")).unwrap().set_len(1 << 40).unwrap();
    world.write("app/large.js", format!("{BUGGY}{}", " ".repeat(2 << 20)));
    assert_eq!(discover(&world, &["app"])["summary"]["problems"][0]["reason"], "it is over the limit of 32 MiB");
    world.run(&["probe", "app/large.js:csvCell", "--file-mib", "1"]).refuses("over the limit of 1 MiB");
}

#[test]
fn too_many_cases_and_too_deep_a_request_are_refused() {
    let world = World::new();
    world.write("a.js", BUGGY);
    let case = |id: usize| json!({"id": id.to_string(), "kind": "control", "args": [], "expected": 1});
    world.write("many.json", json!((0..10_001).map(case).collect::<Vec<_>>()).to_string());
    world.run(&["probe", "a.js:csvCell", "--witness", "many.json"]).refuses("over the limit of 10000");
    world.write("deep.json", format!(r#"[{{"args": {}"#, "[".repeat(100_000)));
    world.run(&["probe", "a.js:csvCell", "--witness", "deep.json"]).refuses("recursion limit exceeded");
    world.write("later.json", r#"{"version": 3, "somethingNew": true}"#);
    world.run(&["probe", "a.js:csvCell", "--witness", "later.json"]).refuses("its format version is 3");
}
