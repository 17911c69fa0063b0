//! `autofix` with a scripted model: on disk here, and against a real Gitea in `on_gitea`.

mod checks;
mod on_gitea;

use std::process::Command;

use serde_json::{Value, json};

use crate::csv;
use crate::model::{KEY, MockModel};
use crate::world::{Ran, World};

const TITLE: &str = "csvCell does not quote line breaks";
const FILES: [(&str, &str); 3] =
    [("src/csv.js", csv::BUGGY), ("README.md", "Exports tabels.\n"), (".gitignore", "private/\n")];

fn witness() -> Value {
    json!({"file": "src/csv.js", "function": "csvCell", "cases": [
        {"kind": "control", "args": r#"["a,b"]"#, "expected": r#""\"a,b\"""#, "throws": null},
        {"kind": "regression", "args": r#"["a\nb"]"#, "expected": r#""\"a\nb\"""#, "throws": null},
    ]})
}

fn editing(file: &str, search: &str, replace: &str) -> Value {
    let edits = json!([{"file": file, "search": search, "replace": replace}]);
    json!({"edits": edits, "title": "Quote line breaks", "summary": "They split the row."})
}

fn quoting(characters: &str) -> Value {
    editing("src/csv.js", r#"[",]"#, &format!("[\",{characters}]"))
}

fn with(mut answer: Value, field: &str, value: Value) -> Value {
    answer[field] = value;
    answer
}

fn good_fix() -> Value {
    with(quoting(r"\n"), "witness", witness())
}

fn last_prompt(model: &MockModel) -> String {
    model.requests().last().unwrap().prompt()
}

fn shop(more: &[(&str, &str)]) -> World {
    let world = World::new();
    world.commit("shop", &[&FILES, more].concat());
    world
}

fn command(world: &World, args: &[&str]) -> Command {
    std::fs::create_dir_all(world.path("tmp")).unwrap();
    let mut command = world.fixrelay(&[&["autofix"], args].concat());
    command.current_dir(world.path("shop")).env("TMPDIR", world.path("tmp"));
    command
}

fn local(world: &World, model: &MockModel, args: &[&str]) -> Ran {
    Ran::of(command(world, args).envs(model.variables()).env("ISSUE_TITLE", TITLE).env("ISSUE_NUMBER", "7"))
}

#[test]
fn a_local_fix_is_proven_applied_and_described() {
    let world = shop(&[
        ("AGENTS.md", "Use no semicolons."),
        (".cursor/rules/a.mdc", "Prefer constants."),
        ("lib/AGENTS.md", "Keep lib tiny."),
        ("lib/z.py", "zebra = 1\n"),
    ]);
    world.write("shop/src/csv.js", format!("\u{feff}// Not committed.\n{}", csv::BUGGY).replace('\n', "\r\n"));
    let before = world.read("shop/src/csv.js");
    let model = MockModel::answering([
        json!({"read": ["lib/z.py"], "search": ["TABELS"]}),
        json!({"witness": witness()}),
        quoting(r"\n"),
    ]);
    local(&world, &model, &[]).ok();

    assert_eq!(world.read("shop/src/csv.js"), csv::fixed(&before));
    assert_eq!(world.git("shop", &["status", "--short", "--branch"]), "## main\n M src/csv.js");
    let first = model.requests()[0].prompt();
    assert!(["Not committed", "no semicolons", "Prefer constants"].iter().all(|text| first.contains(text)), "{first}");
    let last = last_prompt(&model);
    for text in ["zebra = 1", "Keep lib tiny", "README.md:1: Exports tabels.", "fails on the unfixed code"] {
        assert!(!first.contains(text) && last.contains(text), "{text} in {last}");
    }
    let output: Value = serde_json::from_str(&world.read("tmp/autofix-output.json")).unwrap();
    assert_eq!(output["branch"], "autofix/issue-7");
    assert_eq!(output["commitMessage"], "Quote line breaks\n\nThey split the row.\n\nCloses #7");
    assert!(output["body"].as_str().unwrap().contains("No checks ran"));
    assert_eq!(std::fs::read_dir(world.path("tmp")).unwrap().count(), 1);
}

#[test]
fn each_failure_goes_back_to_the_model() {
    let world =
        shop(&[("fixrelay.toml", "[autofix]\nattempts = 6\nchecks = [\"! grep -F '\\\\t' src/csv.js && true\"]\n")]);
    let mut harmless = witness();
    harmless["cases"][1] = json!({"kind": "regression", "args": ["a"], "expected": "a"});
    let model = MockModel::answering([
        with(quoting(r"\n"), "noWitness", "It is obvious.".into()),
        with(quoting(r"\n"), "witness", harmless.clone()),
        with(quoting(r"\r"), "witness", witness()),
        with(quoting(r"\r"), "witness", harmless),
        quoting(r"\n\t"),
        quoting(r"\n"),
    ]);
    local(&world, &model, &[]).ok();
    assert_eq!(world.read("shop/src/csv.js"), csv::fixed(csv::BUGGY));
    let prompt = last_prompt(&model);
    for failure in
        ["a call shows this change", "every regression passes", "the witness fails", "first witness stands", "exited 1"]
    {
        assert!(prompt.contains(failure), "{failure} in {prompt}");
    }
}

#[test]
fn a_special_case_or_a_table_is_refused_and_a_real_fix_shows_what_else_changed() {
    let world = shop(&[]);
    let answering =
        |line: &str| with(editing("src/csv.js", "  return", &format!("  {line}\n  return")), "witness", witness());
    let model = MockModel::answering([
        answering(r#"if (text === "a\nb") return '"a\nb"';"#),
        answering(r#"return { "a\nb": '"a\nb"', "a,b": '"a,b"' }[text] ?? "";"#),
        good_fix(),
    ]);
    let ran = local(&world, &model, &[]).ok();
    assert!(ran.stdout.contains("This change is not proved") && ran.stdout.contains("before"), "{}", ran.stdout);
    assert_eq!((model.requests().len(), world.read("shop/src/csv.js")), (3, csv::fixed(csv::BUGGY)));
}

#[test]
fn a_function_named_by_its_line_is_followed_when_it_moves() {
    let world = shop(&[]);
    let mut fix = with(quoting(r"\n"), "witness", with(witness(), "function", "1".into()));
    fix["edits"]
        .as_array_mut()
        .unwrap()
        .push(json!({"file": "src/csv.js", "search": "export", "replace": "// A cell.\n\nexport"}));
    local(&world, &MockModel::answering([fix]), &["--attempts", "1"]).ok();
}

#[test]
fn a_fix_without_a_witness_says_so_and_needs_no_repository() {
    let world = World::new();
    world.write("shop/README.md", FILES[1].1);
    let model = MockModel::answering([editing("README.md", "tabels", "tables")]);
    assert!(local(&world, &model, &["--dry-run"]).ok().stdout.contains("+Exports tables."));
    assert!(world.read("shop/README.md") == FILES[1].1 && !world.path("tmp/autofix-output.json").exists());
    assert!(local(&world, &model, &["--check", "grep tables README.md"]).ok().stdout.contains("There is no evidence"));
    assert_eq!(world.read("shop/README.md"), "Exports tables.\n");
}

#[test]
fn a_function_that_cannot_be_run_needs_a_reason_and_must_still_parse() {
    let world = shop(&[("src/load.js", "export const load = () => fetch('/old');\n")]);
    let edit = |replace| editing("src/load.js", "'/old'", replace);
    let model =
        MockModel::answering([edit("'/new"), edit("'/new'"), with(edit("'/new'"), "noWitness", "It fetches.".into())]);
    assert!(local(&world, &model, &[]).ok().stdout.contains("The model's reason: It fetches."));
    assert!(last_prompt(&model).contains("cannot parse src/load.js") && model.requests().len() == 3);
}

#[test]
fn reading_ends_with_the_budget() {
    let world = shop(&[("fixrelay.toml", "[autofix]\nbudget = 9000\n"), ("long.txt", &"filler\n".repeat(5000))]);
    let model = MockModel::answering([json!({"read": ["long.txt:100"]})]);
    assert!(local(&world, &model, &[]).exits(1).stdout.contains("no fix in 16 turns"));
    let prompt = last_prompt(&model);
    assert!(prompt.contains("budget is spent") && (1000..9000 / 7).contains(&prompt.matches("filler").count()));
}

#[test]
fn the_model_reads_and_writes_only_what_it_may() {
    let world = shop(&[
        (".env", "A=tracked-value\n"),
        ("db/1.sql", "x"),
        ("fixrelay.toml", "[autofix]\nattempts = 99\nprotect = ['db']\n"),
    ]);
    world.write("shop/private/notes.js", "ignored-value csvCell");
    std::os::unix::fs::symlink(world.write("outside.js", "outside-value"), world.path("shop/link.js")).unwrap();
    let secrets = [".env", "private/notes.js", "link.js", "../outside.js", ".git/config"];
    let writes = [
        ".github/workflows/a.yml",
        ".GITHUB/a.yml",
        ".env.local",
        "private/a",
        ".git/hooks/pre-push",
        "../a",
        "db/2.sql",
        "web/fixrelay.toml",
    ];
    let answers = [json!({"read": secrets, "search": ["-value"]}), editing("link.js", "outside", "x")].into_iter();
    let answers = answers.chain(writes.map(|file| editing(file, "", "x"))).chain([json!({"refusal": "I may not."})]);
    let model = MockModel::answering(answers);
    assert!(local(&world, &model, &[]).exits(1).stdout.contains("I may not."));
    let prompt = last_prompt(&model);
    assert_eq!(prompt.matches("Rejected").count(), writes.len() + 1, "{prompt}");
    for text in ["tracked-value", "ignored-value", "outside-value", "repositoryformatversion"] {
        assert!(!prompt.contains(text), "{text} in {prompt}");
    }
    assert_eq!(world.git("shop", &["status", "--short"]), "?? link.js");
}

#[test]
fn a_witness_cannot_read_a_secret_file() {
    let world = shop(&[("src/credentials.json", r#"{"a": "tracked-value"}"#)]);
    let leak = editing("src/csv.js", "const text = String(value);", "const text = require('./credentials.json').a;");
    let model = MockModel::answering([with(leak, "witness", witness())]);
    assert!(local(&world, &model, &[]).exits(1).stdout.contains("secret or ignored"));
    assert!(!last_prompt(&model).contains("tracked-value"));
}

#[test]
fn checks_reach_no_token_and_no_configuration_is_written() {
    let world = shop(&[]);
    let included = world.write("runner/credentials", "[http]\n\textraheader = AUTHORIZATION: basic made-up-header\n");
    world.git("shop", &["config", "include.path", included.to_str().unwrap()]);
    world.git("shop", &["remote", "add", "origin", "https://x:made-up-password@example.com/a.git"]);
    world.git("shop", &["config", "--global", "http.extraheader", "made-up-global"]);
    let modified = |file| world.path(file).metadata().unwrap().modified().unwrap();
    let files = || ["shop/.git/config", "runner/credentials"].map(|file| (world.read(file), modified(file)));
    let before = files();
    let root = world.path("").display().to_string();
    let look = format!(
        "(env; git config --list; cat /proc/$PPID/environ '{root}/shop/.git/config' '{root}/runner/credentials') >'{root}/seen' 2>&1; true"
    );
    let model = MockModel::answering([good_fix()]);
    let mut command = command(&world, &["--check", &look]);
    Ran::of(command.envs(model.variables()).env("ISSUE_TITLE", TITLE).env("GITHUB_TOKEN", "made-up-token")).ok();
    let seen = world.read("seen");
    assert!(seen.contains("Permission denied") && !seen.contains("made-up") && !seen.contains(KEY), "{seen}");
    assert_eq!(files(), before);
}

#[test]
fn bad_input_is_named_before_the_model_is_asked() {
    let world = shop(&[("fixrelay.toml", "[autofix]\ncheck = ['true']\n")]);
    let model = MockModel::answering([good_fix()]);
    local(&world, &model, &[]).refuses("unknown field `check`");
    local(&world, &model, &["--stage", "check"]).refuses("go together");
    Ran::of(&mut command(&world, &[])).refuses("there is no issue to fix");
    assert!(model.requests().is_empty());
}
