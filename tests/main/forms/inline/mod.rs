//! Copies without a function of their own. Each file here holds a fix and some files of an application, in which a mark
//! stands before each copy: `«clean»`, `«buggy»`, or `«fixed»` for a buggy one that must also get a verified diff.

use std::collections::BTreeSet;
use std::sync::Arc;

use fixrelay::engine::{Engine, Limits};
use fixrelay::proof::{FunctionVersion, Goal, Objections, Prover};
use fixrelay::repo::Tree;
use fixrelay::syntax::{Positions, Project, Reach, Selector};
use fixrelay::witness::Witness;
use regex::Regex;
use serde_json::Value;

use super::{assert_same, probes};
use crate::world::World;

/// The world with the fix as `source` and the files as `app`, and each mark's place and word.
fn world_of(family: &str) -> (World, Vec<(String, String)>) {
    let sections: Vec<(&str, &str)> = family.split("--- ").skip(1).map(|part| part.split_once('\n').unwrap()).collect();
    let (world, [(_, before), (_, after), files @ ..]) = (World::new(), &sections[..]) else { panic!("no fix") };
    world.commit("source", &[("util.ts", before)]);
    let (tests, files): (Vec<_>, Vec<_>) = files.iter().copied().partition(|(file, _)| file.contains(".test."));
    world.commit("source", &[&[("util.ts", *after)], &tests[..]].concat());
    let (mark, mut marks) = (Regex::new(r"«(\w+)»").unwrap(), Vec::new());
    for (file, text) in files {
        for found in mark.captures_iter(text) {
            let above = mark.replace_all(&text[..found.get_match().start()], "");
            marks.push((format!("{file}:{}", Positions::new(&above).of(above.len() as u32)), found[1].to_owned()));
        }
        world.write(format!("app/{file}"), &*mark.replace_all(text, ""));
    }
    world.commit("app", &[("package.json", "{}\n")]);
    (world, marks)
}

fn finding(probe: &Value) -> String {
    let verdict = probe["verdict"].as_str().unwrap();
    format!("{}:{}:{} {verdict}", probe["file"].as_str().unwrap(), probe["line"], probe["column"])
}

fn check(family: &str) {
    let (world, marks) = world_of(family);
    let found = world.run(&["relay", "--source", "source", "--no-source", "--to", "app", "--format", "json"]).json();
    let verdict = |word: &str| if word == "clean" { "not_reproduced" } else { "reproduced" };
    let expected: BTreeSet<String> = marks.iter().map(|(place, word)| format!("{place} {}", verdict(word))).collect();
    let copies = probes(&found).iter().map(finding).filter(|finding| finding.ends_with("reproduced"));
    assert_same(&copies.collect(), &expected);

    for (place, word) in &marks {
        let again = world.run(&["probe", &format!("app/{place}"), "--format", "json"]).ok().json();
        assert_eq!(finding(&again), format!("{place} {}", verdict(word)));
        let probe = probes(&found).iter().find(|probe| finding(probe) == finding(&again)).unwrap();
        let has_it = |plan: &&Value| plan["probeIds"].as_array().unwrap().contains(&probe["id"]);
        let plan = found["plans"].as_array().unwrap().iter().find(has_it);
        let problems = plan.map_or(&Value::Null, |plan| &plan["problems"]);
        assert!(word != "fixed" || plan.is_some_and(|plan| plan["verified"] == true), "{place}: {problems}");
    }
}

#[test]
fn the_end_of_a_callback() {
    check(include_str!("cells.txt"));
}

#[test]
fn statements_that_lead_to_a_text() {
    check(include_str!("durations.txt"));
}

#[test]
fn a_property_for_an_argument_and_a_guard_before_a_run() {
    check(include_str!("sizes.txt"));
}

#[test]
fn statements_that_build_up_a_variable() {
    check(include_str!("slugs.txt"));
}

#[test]
fn expressions_in_markup_and_other_numbers_of_arguments() {
    check(include_str!("titles.txt"));
}

#[test]
fn any_line_of_a_run_names_it() {
    let (world, _) = world_of(include_str!("slugs.txt"));
    world.run(&["capture", "--source", "source"]).ok();
    for line in [2, 4, 5] {
        let probe = world.run(&["probe", &format!("app/post.js:{line}"), "--format", "json"]).ok().json();
        assert_eq!(finding(&probe), "post.js:2:7 reproduced");
    }
}

/// What the proof says of an edit to the run on the second line of some code, as a fix of the slug's last hyphen.
fn objections(code: &str, old: &str, new: &str) -> Objections {
    let (world, _) = world_of(include_str!("slugs.txt"));
    world.run(&["capture", "--source", "source", "--out", "witness.json"]).ok();
    let witness = Witness::load(&world.path("witness.json")).unwrap();
    let project = |folder: &str, code: &str| {
        world.write(format!("{folder}/a.js"), code);
        Arc::new(Project::new(Tree::open(&world.path(folder)).unwrap()))
    };
    let (before, after) = (project("before", code), project("after", &code.replacen(old, new, 1)));
    let candidate = before.locate("a.js", &Selector::At { line: 2, column: None }).unwrap();
    let slice = candidate.slice(&before, Reach::Full).ok();
    let original = FunctionVersion::isolated(before, candidate, slice);
    let engine = Engine::with_binary(env!("CARGO_BIN_EXE_fixrelay").into(), Limits::default());
    let source = FunctionVersion::of_source(witness.source.as_ref().unwrap()).unwrap();
    let prover = Prover { engine: &engine, source: Some(&source), study: None, counterexamples: &[] };
    let goal = Goal { probe_id: "", original: &original, cases: witness.cases.clone(), has_own_cases: false };
    prover.prove(goal, &after, &["a.js".into()]).unwrap()
}

const RUN: &str = "export function save(form) {
  const words = form.title.toLowerCase().replace(/[^a-z0-9]+/g, '-');
  track('saved');
  let path = words;
  path = path.replace(/^-+/, '');
  store({ path, count: words.split('-').length });
}
";

#[test]
fn an_edit_may_add_a_statement_to_a_run() {
    let found = objections(RUN, "  store(", "  path = path.replace(/-+$/, '');\n  store(");
    assert!(found.is_empty(), "{found:?}");
}

#[test]
fn an_edit_must_not_change_what_other_code_reads_of_a_run() {
    let found = objections(RUN, "'-');", "'-').replace(/-+$/, '');");
    assert_eq!(
        found.doubts,
        ["it changes how `words` is computed, and other code reads that variable too"],
        "{found:?}"
    );
}

#[test]
fn an_edit_must_not_touch_the_code_between_the_statements_of_a_run() {
    let (old, new) = ("  track('saved');\n  let path = words;", "  let path = words.replace(/-+$/, '');");
    let found = objections(RUN, old, new);
    assert!(found.doubts.iter().any(|doubt| doubt.contains("also edits code outside the copy")), "{found:?}");
}

#[test]
fn a_fixed_value_that_goes_to_another_variable_fixes_nothing() {
    let found =
        objections(RUN, "path = path.replace(/^-+/, '');", "let other = path; other = other.replace(/^-+|-+$/g, '');");
    assert!(!found.failures.is_empty(), "{found:?}");
}

#[test]
fn an_edit_must_keep_the_inputs_and_the_tests_for_them() {
    let code = "export function save(form) {
  let path = form && form.title.toLowerCase().replace(/[^a-z0-9]+/g, '-');
  path = path.replace(/^-+/, '');
  store(path);
}
";
    let fixed = code.replace("/^-+/", "/^-+|-+$/g");
    assert!(objections(code, code, &fixed).is_empty());
    for (old, new, lost) in [("form.title", "form.name", "`form.title`"), ("form && ", "", "`form`")] {
        let found = objections(code, code, &fixed.replace(old, new));
        assert!(found.doubts.iter().any(|doubt| doubt.contains(lost)), "{found:?}");
    }
}
