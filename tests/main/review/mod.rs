//! `review`: of a local change here, and of pull requests in `on_forges`.

mod on_forges;

use std::process::Command;

use serde_json::{Value, json};

use crate::csv;
use crate::model::{MockModel, Reply};
use crate::world::{Ran, World};

const SLUG: &str = r#"export function slugify(text: string): string {
  return text.toLowerCase().replace(/[^a-z0-9]+/g, "-");
}
"#;

fn broken_slug() -> String {
    SLUG.replace("]+/g", "]/g")
}

fn finding(file: &str, line: u32, message: &str) -> Value {
    json!({"file": file, "line": line, "category": "bug", "severity": "high", "message": message})
}

fn finding_model(findings: Value) -> MockModel {
    MockModel::answering([json!({ "findings": findings })])
}

fn command(world: &World, args: &[&str]) -> Command {
    let mut command = world.fixrelay(&[&["review"], args].concat());
    command.current_dir(world.path("shop"));
    command
}

fn local(world: &World) -> Command {
    command(world, &["--base", "main", "--format", "json"])
}

/// The first files are on `main`, and the second on the branch that is checked out.
fn changing(world: World, before: &[(&str, &str)], after: &[(&str, &str)]) -> World {
    world.commit("shop", before);
    world.git("shop", &["checkout", "-qb", "topic"]);
    world.commit("shop", after);
    world
}

fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|entry| entry[field].as_str().unwrap()).collect()
}

#[test]
fn a_change_of_behaviour_is_shown_with_no_model_even_if_uncommitted() {
    let world = changing(World::new(), &[("slug.ts", SLUG)], &[]);
    world.write("shop/slug.ts", broken_slug());
    let review = Ran::of(&mut local(&world)).ok().json();
    assert_eq!(each(&review["behaviour"], "function"), ["slugify"]);
    let sentence = regex::Regex::new(r#"`slugify\(".*"\)` was `".*-.*"`, is now `".*--.*"`"#).unwrap();
    assert!(sentence.is_match(review["body"].as_str().unwrap()), "{review}");
}

#[test]
fn nothing_to_say_is_one_line() {
    let world = changing(World::new(), &[("slug.ts", SLUG)], &[("slug.ts", &SLUG.replace("[^a-z0-9]", r"[^\da-z]"))]);
    assert_eq!(
        Ran::of(&mut command(&world, &["--base", "main"])).ok().stdout,
        "fixrelay review: nothing to report. 1 file changed; 1 function run before and after; no model read it.\n"
    );
}

#[test]
fn long_results_are_shown_where_they_part_and_moved_parameters_are_not_compared() {
    let code = |end: &str, parameters: &str| {
        format!(
            "export const pad = (n: number) => 'x'.repeat(500) + {end};\nexport const cut = ({parameters}) => text.slice(n);\n"
        )
    };
    let world = changing(World::new(), &[("a.ts", &code("'old'", "text, n"))], &[("a.ts", &code("'new'", "n, text"))]);
    let review = Ran::of(&mut local(&world)).ok().json();
    assert_eq!(each(&review["behaviour"], "function"), ["pad"]);
    assert!(each(&review["behaviour"][0]["examples"], "after")[0].ends_with("xnew\""), "{review}");
    assert_eq!(each(&review["notRun"], "what"), ["a.ts:2 cut"]);
}

/// The review of one file's change, with no model.
fn review_of(file: &str, before: &str, after: &str) -> Value {
    Ran::of(&mut local(&changing(World::new(), &[(file, before)], &[(file, after)]))).ok().json()
}

#[test]
fn what_one_result_in_utc_does_not_show_is_a_change_too() {
    for (before, old, new, when) in [
        ("export const day = (date) => date.getUTCDate();", "UTC", "", "America/"),
        ("export const top = (list) => [...list].sort()[0];", "[...list]", "list", "arguments"),
        ("const A = /a/;\nexport const has = (text) => A.test(text);", "/a/", "/a/g", "then again"),
    ] {
        let review = review_of("a.js", before, &before.replace(old, new));
        assert!(review["behaviour"][0]["examples"][0].to_string().contains(when), "{review}");
    }
}

#[test]
fn changed_code_that_was_not_run_is_named() {
    let money = "class Money { #cents; constructor(cents) { this.#cents = cents; } }\n";
    for (before, old, new, what, why) in [
        ("export const may = (user) => document.hidden && user.role === 'a';", "===", "!==", "a.js:1 may", "document"),
        (&format!("{money}export const price = (n) => new Money(n * 100);"), "100", "0", "a.js:2 price", "are hidden"),
        (
            "export const f = (s) => (s.length ** 2 === 2 ? 'a' : s);",
            "'a'",
            "'b'",
            "a.js:1 f",
            "no generated input reaches",
        ),
        (
            "export const f = (s) => s.trim();",
            "export",
            "import pad from 'absent';\nexport const g = pad;\nexport",
            "a.js:2",
            "outside any function",
        ),
        (
            "import pad from 'absent';\nexport const f = (s) => s.trim();",
            "s.trim()",
            "pad(s)",
            "a.js:2 f",
            "cannot run",
        ),
        ("export function log(n) { console.log(n + 1); return n; }", "+ 1", "+ 2", "a.js:1 log", "console.log"),
        ("export const LIMIT = 1;", "1", "2", "a.js:1", "outside any function"),
        ("", "", "export const f = (s) => s;", "a.js:1 f", "it is new"),
    ] {
        let review = review_of("a.js", before, &before.replace(old, new));
        let body = review["body"].as_str().unwrap();
        assert_eq!(each(&review["notRun"], "what"), [what], "{body}");
        assert!(body.contains(why) && !body.contains("nothing to report") && !body.contains("Behaviour"), "{body}");
    }
}

#[test]
fn neither_a_folder_nor_a_comment_exempts_a_file() {
    for (file, comment) in
        [("src/spec/a.ts", ""), ("fixtures/a.ts", ""), ("vendor/a.ts", ""), ("a.ts", "// DO NOT EDIT\n")]
    {
        let review = review_of(file, SLUG, &format!("{comment}{}", broken_slug()));
        assert_eq!(each(&review["behaviour"], "file"), [file], "{review}");
    }
    let test = "import { test } from 'node:test';\ntest('a', () => { check(1); });\n";
    let review = review_of("a.test.js", test, &test.replace('1', "2"));
    assert!(review["body"].as_str().unwrap().contains("nothing was checked"), "{review}");
}

#[test]
fn a_new_hang_is_a_change_of_behaviour() {
    let code = |line: &str| format!("export function size(text: string) {{ {line} return text.length; }}\n");
    let world = changing(World::new(), &[("a.ts", &code(""))], &[("a.ts", &code("while (text === '');"))]);
    let review = Ran::of(&mut local(&world)).ok().json();
    assert_eq!(each(&review["behaviour"][0]["examples"], "call"), [r#"size("")"#], "{review}");
}

#[test]
fn the_code_under_review_runs_only_in_an_isolate() {
    let world = World::new();
    let write = format!("require('fs').writeFileSync({:?}, text);", world.path("escaped"));
    let code = |line: &str| format!("exports.echo = function (text) {{ {line} return text; }};\n");
    let world = changing(world, &[("a.js", &code(""))], &[("a.js", &code(&write))]);
    let review = Ran::of(&mut local(&world)).ok().json();
    assert!(!world.path("escaped").exists());
    assert!(review["functionsRun"] == 0 && review["body"].as_str().unwrap().contains("1 not run"), "{review}");
}

#[test]
fn a_known_bug_is_flagged_only_where_the_change_brings_it_in() {
    let world = World::new();
    let witness = json!({"version": 1, "cases": csv::cases()})
        .to_string()
        .replace(r#""kind":"regression""#, r#""kind":"regression","buggy":{"returned":"a\nb"}"#);
    let rules = [("fixrelay.toml", "witnesses = ['bugs']\n"), ("bugs/csv.json", &witness)];
    let code = [
        ("old.js", csv::BUGGY),
        ("moving.js", &csv::BUGGY.replace("csvCell", "moving")),
        ("fixed.js", &csv::fixed(csv::BUGGY)),
    ];
    let after = [
        ("fixrelay.toml", "[review]\nignore = ['*.js']\n"),
        ("old.js", &format!("// Shifted.\n{}", csv::BUGGY)),
        ("fixed.js", csv::BUGGY),
        ("new.js", &csv::BUGGY.replace("csvCell", "field")),
    ];
    let world = changing(world, &[&rules[..], &code].concat(), &after);
    world.git("shop", &["mv", "moving.js", "moved.js"]);
    let review = Ran::of(&mut local(&world)).ok().json();
    assert_eq!(each(&review["knownBugs"], "file"), ["fixed.js", "new.js"], "{review}");
}

#[test]
fn an_unfixed_twin_of_a_fixed_function_is_flagged() {
    let (twin, fixed) = (csv::BUGGY.replace("csvCell", "field").replace("text", "raw"), csv::fixed(csv::BUGGY));
    let before = [("csv.js", csv::BUGGY), ("twin.js", &twin), ("both.js", csv::BUGGY), ("slug.ts", SLUG)];
    let world = changing(World::new(), &before, &[("csv.js", &fixed), ("both.js", &fixed)]);
    let review = Ran::of(&mut local(&world)).ok().json();
    assert_eq!(each(&review["twins"], "file"), ["twin.js"], "{review}");
}

#[test]
fn findings_are_few_and_on_added_lines_and_what_was_not_read_is_listed() {
    let before = [("a.py", "one\n"), ("fixrelay.toml", "[review]\nfindings = 2\nignore = ['docs']\n")];
    let large = "a long line of data\n".repeat(4000);
    let after = [
        ("a.py", "one\ntwo\nthree\nfour\n"),
        ("data.txt", &large),
        (".env", "A=tracked-value\n"),
        ("docs/a.md", "prose"),
        ("bad.js", "let ("),
    ];
    let world = changing(World::new(), &before, &after);
    let mut minor = finding("a.py", 2, "Minor.");
    minor["severity"] = "low".into();
    let wild = "@dev\n::error::a ##[error]b";
    let model = finding_model(json!([
        minor,
        finding("a.py", 1, "Old."),
        finding("b.py", 2, "None."),
        finding("a.py", 3, wild),
        finding("a.py", 4, "Real.")
    ]));
    let review = Ran::of(local(&world).envs(model.variables())).ok().json();
    assert_eq!(each(&review["findings"], "message"), [wild, "Real."]);
    assert_eq!(each(&review["notRead"], "what"), ["bad.js", ".env", "data.txt"]);
    let (prompt, body) = (model.requests()[0].prompt(), review["body"].as_str().unwrap());
    assert!(prompt.contains("3 +three") && !prompt.contains("tracked-value") && !prompt.contains("+prose"), "{prompt}");
    assert!(!body.contains("@dev") && !body.contains("\n::") && !body.contains("##["), "{body}");
    Ran::of(local(&world).arg("--no-model").envs(model.variables())).ok();
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_failing_model_costs_only_its_own_part() {
    let world = changing(World::new(), &[("slug.ts", SLUG)], &[("slug.ts", &broken_slug())]);
    let model = MockModel::scripted([Reply::status(401, json!({"error": {"message": "Bad key"}}))]);
    let ran = Ran::of(command(&world, &["--base", "main"]).envs(model.variables())).ok();
    assert!(ran.stdout.contains("is now") && ran.stdout.contains("the model failed") && ran.stderr.contains("Bad key"));
}

#[test]
fn bad_input_is_named() {
    let world = changing(World::new(), &[("slug.ts", SLUG)], &[]);
    Ran::of(&mut command(&world, &[])).refuses("nothing to review");
    Ran::of(&mut command(&world, &["--base", "nowhere"])).refuses("`nowhere` is not a commit");
    Ran::of(&mut command(&world, &["--base", "main", "--pr", "1"])).refuses("not both");
    Ran::of(&mut command(&world, &["--json", r#"{"pr": 1, "apiUrl": "nonsense"}"#])).refuses("API address");
    Ran::of(&mut command(&world, &["--json", r#"{"pull": 1}"#])).refuses("unknown field `pull`");
}

#[test]
fn changed_code_that_is_not_read_is_named() {
    let files = |code| [("a.coffee", code), ("b.svg", code), ("c.txt", code)];
    let world = changing(World::new(), &files("<script>a + b</script>"), &files("<script>a - b</script>"));
    assert_eq!(each(&Ran::of(&mut local(&world)).ok().json()["notRead"], "what"), ["a.coffee", "b.svg"]);
}

#[test]
fn a_submodule_that_moves_is_reviewed_where_it_is_at_hand_and_else_named() {
    let world = World::new();
    let library = world.commit("library", &[("slug.ts", SLUG)]);
    world.commit("shop", &[]);
    world
        .git("shop", &["-c", "protocol.file.allow=always", "submodule", "add", "-q", library.to_str().unwrap(), "lib"]);
    let world = changing(world, &[], &[]);
    let review = || Ran::of(&mut local(&world)).ok().json();
    world.write("shop/lib/slug.ts", broken_slug());
    assert_eq!(each(&review()["notRead"], "what"), ["lib"]);

    world.commit("shop/lib", &[("broken.js", "(")]);
    world.commit("shop", &[]);
    let moved = review();
    assert_eq!(each(&moved["behaviour"], "file"), ["lib/slug.ts"]);
    assert_eq!(each(&moved["notRead"], "what"), ["lib/broken.js"]);

    world.git("shop", &["submodule", "deinit", "--force", "lib"]);
    assert_eq!(each(&review()["notRead"], "what"), ["lib"]);
}
