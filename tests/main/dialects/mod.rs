//! Copies with outputs of their own. Each file here holds a fix, and sections with one function `f` each:
//!
//! - `buggy RULE` is reported with words of that rule, `clean` is shown not to have the bug, and `other` gets neither.
//! - `unclear` has the bug in a way that cannot be shown, so it must be listed and not cleared.
//! - `right` and `wrong` are edits of the last buggy copy, as `old => new` on each line. Only the right ones verify.

use std::sync::Arc;

use fixrelay::discover::Probe;
use fixrelay::engine::{Engine, Limits};
use fixrelay::proof::{FunctionVersion, Goal, Objections, Prover};
use fixrelay::repo::Tree;
use fixrelay::syntax::{Project, Reach, Selector};
use fixrelay::witness::dialect::Study;
use fixrelay::witness::{Judgement, Witness};
use serde_json::Value;

use crate::world::World;

fn version(world: &World, folder: &str, code: &str) -> FunctionVersion {
    world.write(format!("{folder}/a.js"), code);
    let project = Arc::new(Project::new(Tree::open(&world.path(folder)).unwrap()));
    let candidate = project.locate("a.js", &Selector::Name("f".into())).unwrap();
    let slice = candidate.slice(&project, Reach::Full).ok();
    FunctionVersion::isolated(project, candidate, slice)
}

fn edited(code: &str, changes: &str) -> String {
    changes.lines().fold(code.to_owned(), |code, change| {
        let (old, new) = change.split_once("  =>  ").unwrap();
        assert!(code.contains(old), "{old} is not in {code}");
        code.replacen(old, new, 1)
    })
}

fn check(family: &str) {
    let sections: Vec<(&str, &str)> = family.split("--- ").skip(1).map(|part| part.split_once('\n').unwrap()).collect();
    let (world, [(_, before), (_, fix), copies @ ..]) = (World::new(), &sections[..]) else { panic!("no fix") };
    world.commit("source", &[("util.js", before)]);
    world.commit("source", &[("util.js", &edited(before, fix))]);
    world.run(&["capture", "--source", "source", "--out", "witness.json"]).ok();
    for (index, (_, code)) in copies.iter().enumerate().filter(|(_, (kind, _))| !["right", "wrong"].contains(kind)) {
        world.write(format!("app/{index}.js"), code);
    }
    let found = world.run(&["discover", "--no-source", "app", "--format", "json"]).ok().json();

    let witness = Witness::load(&world.path("witness.json")).unwrap();
    let engine = Engine::with_binary(env!("CARGO_BIN_EXE_fixrelay").into(), Limits::default());
    let (source, study) = (FunctionVersion::of_source(witness.source.as_ref().unwrap()).unwrap(), Study::new(&witness));
    let prover = Prover { engine: &engine, source: Some(&source), study: Some(&study), counterexamples: &[] };
    let (mut faults, mut buggy) = (Vec::new(), None);
    for (index, &(heading, text)) in copies.iter().enumerate() {
        let is_it = |probe: &&Value| probe["file"] == format!("{index}.js") && probe["function"] == "f";
        let probe = found["probes"].as_array().unwrap().iter().find(is_it);
        let judgement: Option<Judgement> = probe.map(|probe| serde_json::from_value(probe.clone()).unwrap());
        let (kind, rule) = heading.split_once(' ').unwrap_or((heading, ""));
        let rank = judgement.as_ref().map(Judgement::rank);
        let is_right = match (kind, &buggy) {
            ("buggy", _) => {
                buggy = judgement.clone().filter(Judgement::is_same_bug).map(|judgement| (text, judgement));
                let rules = judgement.iter().flat_map(|it| &it.own_terms).flat_map(|terms| terms.rules.values());
                rank == Some(0) && (rule.is_empty() || rules.into_iter().any(|broken| broken.contains(rule)))
            }
            ("clean", _) => rank == Some(3),
            ("unclear", _) => rank.is_some_and(|rank| rank != 3),
            ("other", _) => {
                let mut in_file =
                    found["probes"].as_array().unwrap().iter().filter(|it| it["file"] == format!("{index}.js"));
                rank.is_none_or(|rank| rank > 3) && in_file.all(|probe| probe["symptom"] != "same")
            }
            (_, None) => false,
            (_, Some((code, judgement))) => {
                let original = version(&world, "before", code);
                let cases = judgement.cases.iter().map(|result| result.case.clone()).collect();
                let goal =
                    Goal { probe_id: "", original: &original, cases, has_own_cases: judgement.own_terms.is_some() };
                let after = version(&world, "after", &edited(code, text)).project;
                let objections = prover.prove(goal, &after, &["a.js".into()]).unwrap();
                if objections.is_empty() != (kind == "right") {
                    faults.push(format!("{kind}: {text}{objections:#?}"));
                }
                true
            }
        };
        if !is_right {
            let results = judgement.iter().flat_map(|judgement| &judgement.cases);
            let calls: Vec<String> = results.map(|it| format!("{} gives {}", it.case.input(), it.actual)).collect();
            faults.push(format!("{heading}: {text}has rank {rank:?}: {}", calls.join("; ")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

macro_rules! families {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!(stringify!($name), ".txt")));
        }
    )*};
}

families!(accents carriage_return clutter emoji emoji_counted future escaping exact_fit garbage_unit lost_days negative in_place seasons setter limit local_day day_text missing_amount rounding rounding_down thousands ordinals twelve_hours spaces minus zero_total extension address_part state_in_defaults noon capped forward_slashes near_keys short_colours short_secrets overlapping_ends first_underscore apostrophes always_marked hours emoji_initials);

#[test]
fn a_cut_is_learned_from_cases_alone() {
    let world = World::new();
    let cases = serde_json::json!([
        {"id": "long", "kind": "control", "args": ["hello world", 5], "expected": "hello..."},
        {"id": "emoji", "kind": "regression", "args": ["ab😀cd", 3], "expected": "ab...",
         "buggy": {"returned": {"$js": "utf16", "value": [97, 98, 55357, 46, 46, 46]}}},
    ]);
    world.write("cases.json", cases.to_string());
    world.write("app/a.js", "export const f = (title) => (title.length > 40 ? title.slice(0, 40) + '…' : title);");
    let probe = world.run(&["probe", "app/a.js:f", "--witness", "cases.json", "--format", "json"]).ok().json();
    assert_eq!(probe["verdict"], "reproduced", "{probe:#}");
}

/// What the proof says of an edit to the one buggy copy in a file, as a fix from the first version to the second.
fn objections(versions: [&str; 2], (file, code): (&str, &str), change: &str) -> Objections {
    let world = World::new();
    versions.iter().for_each(|version| _ = world.commit("source", &[("util.js", version)]));
    world.run(&["capture", "--source", "source", "--out", "witness.json"]).ok();
    let project = |folder: &str, code: &str| {
        world.write(format!("{folder}/{file}"), code);
        Arc::new(Project::new(Tree::open(&world.path(folder)).unwrap()))
    };
    let (before, after) = (project("before", code), project("after", &edited(code, change)));
    let found = world.run(&["discover", "--no-source", "before", "--format", "json"]).ok().json();
    let probe: Probe = serde_json::from_value(found["probes"][0].clone()).unwrap();
    assert!(probe.judgement.is_same_bug(), "{found:#}");

    let witness = Witness::load(&world.path("witness.json")).unwrap();
    let engine = Engine::with_binary(env!("CARGO_BIN_EXE_fixrelay").into(), Limits::default());
    let (source, study) = (FunctionVersion::of_source(witness.source.as_ref().unwrap()).unwrap(), Study::new(&witness));
    let prover = Prover { engine: &engine, source: Some(&source), study: Some(&study), counterexamples: &[] };
    let original = FunctionVersion::like(&probe.evidence, before.clone(), probe.candidate(&before).unwrap());
    let has_own_cases = probe.judgement.own_terms.is_some();
    let goal = Goal { probe_id: "", original: &original, cases: probe.cases(), has_own_cases };
    prover.prove(goal, &after, &[file.into()]).unwrap()
}

#[test]
fn a_cut_must_count_as_the_condition_around_it_does() {
    let versions = [
        "export const clip = (text, max) => (text.length > max ? text.slice(0, max) + '...' : text);",
        "export const clip = (text, max) => ([...text].length > max ? [...text].slice(0, max).join('') + '...' : text);",
    ];
    let view =
        "<script>export let post;</script>\n{#if post.body.length > 150}<p>{post.body.slice(0, 150)}...</p>{/if}";
    let counting = "post.body.slice(0, 150)  =>  Array.from(post.body).slice(0, 150).join('')";
    assert!(!objections(versions, ("View.svelte", view), counting).failures.is_empty());
    let found = objections(versions, ("View.svelte", view), r"150)}  =>  150).replace(/[\uD800-\uDBFF]$/, '')}");
    assert!(found.is_empty(), "{found:?}");
}

#[test]
fn the_same_cut_is_judged_anew_where_other_code_tests_its_length() {
    let world = World::new();
    let clip = "export const clip = (text, max) => (text.length > max ? text.slice(0, max) + '...' : text);";
    world.commit("source", &[("util.js", clip)]);
    let fixed =
        edited(clip, "text.length  =>  [...text].length\ntext.slice(0, max)  =>  [...text].slice(0, max).join('')");
    let test = "import assert from 'node:assert';\nimport { clip } from './util.js';\nassert.equal(clip('Party 🎉 now', 7), 'Party 🎉...');";
    world.commit("source", &[("util.js", &fixed), ("util.test.js", test)]);
    world.run(&["capture", "--source", "source"]).ok();
    let cut = "s.length > n ? s.slice(0, n) + '...' : s";
    let code = format!(
        "export const f = (s, n) => show({{ text: {cut} }});\nexport const g = (s, n) => show({{ text: {cut}, isCut: s.length > n }});"
    );
    world.write("app/a.js", code);
    let found = world.run(&["discover", "--no-source", "app", "--format", "json"]).ok().json();
    let buggy = found["probes"].as_array().unwrap().iter().filter(|probe| probe["symptom"] == "same");
    let has_own_cases: Vec<bool> = buggy.map(|probe| probe["ownTerms"].is_object()).collect();
    assert_eq!(has_own_cases, [false, true], "{found:#}");
}

#[test]
fn a_result_under_which_something_is_stored_must_not_change() {
    let slug = "export const slug = (title) => title.toLowerCase().replace(/[^a-z0-9]+/g, '-');";
    let change = r".toLowerCase()  =>  .normalize('NFD').replace(/[\u0300-\u036f]/g, '').toLowerCase()";
    let doubts = |use_of_it: &str| {
        let code = format!(
            "function part(name) {{\n  return name.toLowerCase().replace(/[^a-z0-9]+/g, '_');\n}}\n\
             const prefix = part(APP) || 'app';\nconst PLACES = {{ list: `${{prefix}}:list` }};\nexport default () => {use_of_it};"
        );
        objections([slug, &edited(slug, change)], ("a.js", &code), change).doubts.join("; ")
    };
    assert!(doubts("localStorage.getItem(PLACES.list)").contains("is passed to `localStorage.getItem` at a.js:6"));
    assert_eq!(doubts("localStorage.setItem('last', PLACES.list)"), "");
    assert!(doubts("db.findPage(prefix)").contains("is passed to `db.findPage`"));
    assert!(doubts("save({ showId: prefix })").contains("an id, named `showId`"));
    assert_eq!(doubts("db.findPage(prefix) || db.createPage({ prefix })"), "");
}

#[test]
fn a_result_must_not_be_encoded_twice() {
    let query = "export const query = (fields) => Object.keys(fields).map((key) => key + '=' + fields[key]).join('&');";
    let change = "fields[key]  =>  encodeURIComponent(fields[key])";
    let code = "export function open(page) { go(encodeURI(Object.keys(page.fields).map((key) => key + '=' + page.fields[key]).join('&'))); }";
    let found = objections([query, &edited(query, change)], ("a.js", code), &change.replace("fields", "page.fields"));
    assert!(found.doubts.iter().any(|doubt| doubt.contains("encodes that again")), "{found:?}");
}

#[test]
fn a_condition_around_inline_code_keeps_inputs_from_it() {
    let world = World::new();
    let source = |guard: &str| format!("export const ratio = (n) => {guard}`${{(100 / n).toFixed(1)}}%`;");
    world.commit("source", &[("util.js", &source(""))]);
    world.commit("source", &[("util.js", &source("n === 0 ? '0.0%' : "))]);
    world.run(&["capture", "--source", "source"]).ok();
    let share = "`${(100 / team.size).toFixed(1)}%`";
    world.write("app/guarded.js", format!("export function f(team) {{ if (team.size > 0) show({share}); }}"));
    world.write("app/other.js", format!("export function f(team) {{ if (team.size < 9) show({share}); }}"));
    let vue =
        format!("<template><p v-if=\"!team.size\">none</p><p v-else>{{{{ {share} }}}}</p></template><script></script>");
    world.write("app/Guarded.vue", vue);
    let found = world.run(&["discover", "--no-source", "app", "--format", "json"]).ok().json();
    let probes = found["probes"].as_array().unwrap();
    let accused: Vec<&Value> = probes.iter().filter(|it| it["symptom"] == "same").map(|it| &it["file"]).collect();
    assert_eq!(accused, ["other.js"], "{found:#}");
}

/// The files in which `discover` gives this verdict, after a fix from the first version to the second.
fn files_with(verdict: &str, versions: [&str; 2], files: &[(&str, &str)]) -> Vec<String> {
    let world = World::new();
    versions.iter().for_each(|version| _ = world.commit("source", &[("util.js", version)]));
    world.run(&["capture", "--source", "source"]).ok();
    files.iter().for_each(|(file, code)| _ = world.write(format!("app/{file}"), *code));
    let found = world.run(&["discover", "--no-source", "app", "--format", "json"]).ok().json();
    let probes = found["probes"].as_array().unwrap().iter().filter(|probe| probe["verdict"] == verdict);
    let mut names: Vec<String> = probes.map(|probe| probe["file"].as_str().unwrap().into()).collect();
    names.sort();
    names
}

#[test]
fn a_share_is_found_without_a_function_or_a_text_around_it() {
    let percent = "export const percent = (part, total) => `${Math.round((part / total) * 100)}%`;";
    let files = [
        ("bare.js", "export function f(job) { show({ width: (job.done / job.size) * 100 }); }"),
        ("decimals.js", "export function f(job) { show(Math.round((job.done / job.minutes) * 100) / 100); }"),
        ("digits.js", "export function f(job) { show(((job.done / job.size) * 100).toFixed(2)); }"),
        ("guarded.js", "export function f(job) { show(job.size > 0 ? Math.round((job.done / job.size) * 100) : 0); }"),
        ("rounded.js", "export function f(job) { show(Math.round((100 * job.done) / job.size)); }"),
    ];
    let fixed = edited(percent, "=> `  =>  => total === 0 ? '0%' : `");
    assert_eq!(files_with("reproduced", [percent, &fixed], &files), ["bare.js", "digits.js", "rounded.js"]);
}

#[test]
fn a_part_of_another_kind_of_text_is_not_reported() {
    let stem = "export const stripExtension = (filename) => filename.split('.')[0];";
    let fixed = edited(stem, r"split('.')[0]  =>  replace(/\.[^.]+$/, '')");
    let files = [
        ("title.js", "export function f(upload) {\n  upload.title = upload.file.name.split('.')[0];\n}"),
        ("version.js", "export function f(app) {\n  app.major = app.version.split('.')[0];\n}"),
    ];
    assert_eq!(files_with("reproduced", [stem, &fixed], &files), ["title.js"]);
    assert_eq!(files_with("inconclusive", [stem, &fixed], &files), ["version.js"]);
}

#[test]
fn today_is_a_date_like_any_other() {
    let day = "export const dayOf = (date) => date.toISOString().slice(0, 10);";
    let local = "export const dayOf = (date) => `${date.getFullYear()}-${String(date.getMonth() + 1).padStart(2, '0')}-${String(date.getDate()).padStart(2, '0')}`;";
    let files = [("form.js", "export function f(form) { form.day = new Date().toISOString().split('T')[0]; }")];
    assert_eq!(files_with("reproduced", [day, local], &files), ["form.js"]);
}

#[test]
fn a_cut_is_not_cleared_by_an_ellipsis_that_was_not_run() {
    let clip = "export const clip = (text, max) => (text.length >= max ? text.slice(0, max) + '...' : text);";
    let view = "<script>export let text;</script>\n<p>{text.slice(0, 100)}{#if text.length >= 100}...{/if}</p>";
    let cleared = files_with("not_reproduced", [clip, &edited(clip, ">=  =>  >")], &[("View.svelte", view)]);
    assert!(cleared.is_empty());
}
