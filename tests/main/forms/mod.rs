//! The fixture application: every form of function as a target and as a source. See its README.

mod exhaustive;
mod inline;
mod sizes;

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;
use serde_json::{Value, json};

use crate::discover::discover;
use crate::world::World;

/// What a comment in the fixture says of the function after it.
#[derive(Debug)]
struct Mark {
    file: String,
    line: usize,
    column: usize,
    kind: String,
    name: Option<String>,
}

/// Each file's path and text.
fn files() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/app");
    let (mut files, mut open) = (Vec::new(), vec![root.clone()]);
    while let Some(path) = open.pop() {
        if path.is_dir() {
            open.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if !path.ends_with("README.md") {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
            files.push((name, std::fs::read_to_string(&path).unwrap()));
        }
    }
    files
}

fn marks() -> Vec<Mark> {
    let comment = Regex::new(r"/\* (buggy|fixed|other|unmet) (?:(\S+) )?\*/ ").unwrap();
    let mut marks = Vec::new();
    for (file, text) in files() {
        for (line, text) in (1..).zip(text.lines()) {
            marks.extend(comment.captures_iter(text).map(|found| Mark {
                file: file.clone(),
                line,
                column: text[..found.get_match().end()].encode_utf16().count() + 1,
                kind: found[1].into(),
                name: found.get(2).map(|name| name.as_str().into()),
            }));
        }
    }
    assert!(marks.len() > 90, "only {} functions are marked", marks.len());
    marks
}

impl Mark {
    fn place(&self) -> String {
        format!("{}:{}:{}", self.file, self.line, self.column)
    }

    /// In the form of [`finding`].
    fn expected(&self) -> String {
        let verdict = match &*self.kind {
            "buggy" => "reproduced same",
            "fixed" => "not_reproduced",
            "other" => "incompatible",
            _ => "inconclusive",
        };
        format!("{} {verdict}", self.place())
    }
}

fn verdict(probe: &Value) -> String {
    let detail = probe["symptom"].as_str();
    [probe["verdict"].as_str(), detail].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn finding(probe: &Value) -> String {
    format!("{}:{}:{} {}", probe["file"].as_str().unwrap(), probe["line"], probe["column"], verdict(probe))
}

fn probes(found: &Value) -> &[Value] {
    found["probes"].as_array().unwrap()
}

/// Without the functions that are listed only because they look like the source.
fn findings(found: &Value) -> BTreeSet<String> {
    probes(found).iter().filter(|probe| verdict(probe) != "incompatible").map(finding).collect()
}

#[track_caller]
fn assert_same(found: &BTreeSet<String>, expected: &BTreeSet<String>) {
    let (missing, extra): (Vec<_>, Vec<_>) =
        (expected.difference(found).collect(), found.difference(expected).collect());
    assert!(missing.is_empty() && extra.is_empty(), "missing: {missing:#?}\nextra: {extra:#?}");
}

const SLUGIFY: &str = "export function slugify(text) {\n  return text.toLowerCase().replace(/[^a-z0-9]+/g, '-').replace(/^-+/g, '');\n}\n";

fn fixed(code: &str) -> String {
    code.replace("/^-+/", "/^-+|-+$/")
}

fn slug_cases() -> Value {
    json!([
        {"id": "words", "kind": "control", "args": ["Hello World"], "expected": "hello-world"},
        {"id": "marks", "kind": "control", "args": ["#1: Tips & Tricks"], "expected": "1-tips-tricks"},
        {"id": "slug", "kind": "control", "args": ["as-it-is"], "expected": "as-it-is"},
        {"id": "end", "kind": "regression", "args": ["Why Not?"], "expected": "why-not"},
    ])
}

/// Commits the application as `app`, each file as `save` gives it, and installs its one package.
fn commit_app(world: &World, save: impl Fn(&str) -> String) {
    for (file, text) in files() {
        world.write(format!("app/{file}"), save(&text));
    }
    world.write("app/node_modules/word-gaps/package.json", r#"{"name": "word-gaps", "main": "lib/gaps"}"#);
    world.write("app/node_modules/word-gaps/lib/gaps.js", "module.exports = /[^a-z0-9]+/g;\n");
    world.commit("app", &[(".gitignore", "node_modules\n")]);
}

fn app_with_slug_witness(save: impl Fn(&str) -> String) -> World {
    let world = World::new();
    commit_app(&world, save);
    world.capture(SLUGIFY, &fixed(SLUGIFY), "slugify", slug_cases());
    world
}

fn listed() -> BTreeSet<String> {
    marks().iter().filter(|mark| mark.kind != "other").map(Mark::expected).collect()
}

#[test]
fn discover_finds_each_form_and_its_fixed_twin_and_takes_no_look_alike_for_a_copy() {
    let world = app_with_slug_witness(str::to_owned);
    let found = discover(&world, &["app"]);
    assert_same(&findings(&found), &listed());
    let marked: BTreeSet<String> = marks().iter().map(Mark::expected).collect();
    for probe in probes(&found) {
        // A factory is not marked, and is listed only if the closure in it is no copy.
        assert!(marked.contains(&finding(probe)) || probe["file"].as_str().unwrap().contains("factories"), "{probe}");
        assert_eq!(probe["generated"], probe["file"] == "dist/app.min.js", "{}", finding(probe));
        let names_import = probe["reason"].as_str().is_some_and(|reason| reason.contains("not-installed"));
        assert_eq!(names_import, probe["verdict"] == "inconclusive", "{probe}");
    }
    assert_eq!(world.git("app", &["status", "--porcelain"]), "");
}

#[test]
fn an_exhaustive_search_finds_nothing_more() {
    let world = app_with_slug_witness(str::to_owned);
    assert_same(&findings(&discover(&world, &["app", "--exhaustive"])), &listed());
}

#[test]
fn files_saved_on_windows_give_the_same_findings() {
    let world = app_with_slug_witness(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_same(&findings(&discover(&world, &["app"])), &listed());
}

#[test]
fn probe_finds_each_form_by_position_and_by_name() {
    let world = app_with_slug_witness(str::to_owned);
    let (mut found, mut expected) = (BTreeSet::new(), BTreeSet::new());
    for mark in marks() {
        let by_name = mark.name.as_ref().map(|name| format!("{}:{name}", mark.file));
        // A line alone is enough where it holds one function.
        let by_line = (mark.kind == "buggy" && mark.file.starts_with("src/") && mark.file != "src/inline/Form.vue")
            .then(|| format!("{}:{}", mark.file, mark.line));
        for selector in [Some(mark.place()), by_name, by_line].into_iter().flatten() {
            let ran = world.run(&["probe", &format!("app/{selector}"), "--format", "json"]);
            found.insert(format!("{selector} is {}", if ran.code == 0 { finding(&ran.json()) } else { ran.stderr }));
            expected.insert(format!("{selector} is {}", mark.expected()));
        }
    }
    assert_same(&found, &expected);
}

#[test]
fn an_export_leads_to_the_factory_in_another_file_and_to_its_own_instance() {
    let world = app_with_slug_witness(str::to_owned);
    let probe = |name: &str| {
        let probe = world.run(&["probe", &format!("app/src/factories/made.js:{name}"), "--format", "json"]).ok().json();
        assert_eq!(probe["file"], "src/factories/makers.js");
        (verdict(&probe), probe["instance"].as_str().unwrap().to_owned())
    };
    assert_eq!(probe("slug"), ("reproduced same".into(), "'-'".into()));
    assert_eq!(probe("cleanSlug"), ("not_reproduced".into(), "'-'".into()));
    assert_eq!(probe("fieldName"), ("incompatible".into(), "''".into()));
}

#[test]
fn each_form_can_be_the_source() {
    let world = World::new();
    commit_app(&world, str::to_owned);
    commit_app(&world, fixed);
    world.write("cases.json", slug_cases().to_string());
    world.write("elsewhere/slugify.js", SLUGIFY);
    let (mut found, mut expected) = (BTreeSet::new(), BTreeSet::new());
    for mark in marks().iter().filter(|mark| mark.kind == "buggy") {
        let function = mark.name.as_ref().map_or(mark.place(), |name| format!("{}:{name}", mark.file));
        let capture = world.run(&["capture", "--source", "app", "--function", &function, "--cases", "cases.json"]);
        let probe = || world.run(&["probe", "elsewhere/slugify.js:slugify", "--format", "json"]).ok().json();
        found.insert(format!("{function}: {}", if capture.code == 0 { verdict(&probe()) } else { capture.stderr }));
        expected.insert(format!("{function}: reproduced same"));
    }
    assert_same(&found, &expected);
}

#[test]
fn names_that_stand_for_each_other_end_the_search_for_an_export() {
    let world = app_with_slug_witness(str::to_owned);
    let module = "exports = module.exports = {};\nlet a, b;\na = b = {};\nb = a = {};\nexports.a = a;\n";
    world.write("cycle/index.cjs", module.to_owned() + &*SLUGIFY.replace("export ", "exports.slug = "));
    assert_eq!(world.run(&["probe", "cycle/index.cjs:slug", "--format", "json"]).ok().json()["verdict"], "reproduced");
    world.run(&["probe", "cycle/index.cjs:absent"]).refuses("absent");
    assert_eq!(world.run(&["probe", "cycle/index.cjs:a.b", "--format", "json"]).ok().json()["verdict"], "inconclusive");
}
