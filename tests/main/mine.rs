//! `mine`: which commits give a witness, which fixes are kept, and what is written.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::csv::{BUGGY as CELL, fixed};
use crate::world::World;

/// It gives "NaN undefined" for 0.
const SIZE: &str = r#"export function formatSize(bytes) {
  const units = ["B", "KB", "MB", "GB"];
  const power = Math.min(3, Math.floor(Math.log(Math.abs(bytes)) / Math.log(1024)));
  return `${(bytes / 1024 ** power).toFixed(1)} ${units[power]}`;
}
"#;

const CELL_FIX: &str = "Fix cells with a line break";
const SIZE_FIX: &str = "Handle an empty file";

fn size_fixed() -> String {
    SIZE.replace("  const units", "  if (bytes === 0) return \"0 B\";\n  const units")
}

fn copy_of_cell() -> String {
    CELL.replace("csvCell", "quoteField").replace("value", "field")
}

impl World {
    /// Returns the commit's id.
    fn commit_as(&self, subject: &str, files: &[(&str, &str)]) -> String {
        self.commit("app", files);
        self.git("app", &["commit", "-q", "--amend", "--allow-empty", "-m", subject]);
        self.git("app", &["rev-parse", "HEAD"])
    }

    /// `app` has a fixed function and a copy of it that was left behind.
    fn with_a_leftover() -> (World, String) {
        let world = World::new();
        world.commit_as("Start", &[("csv.js", CELL), ("export.js", &copy_of_cell()), ("size.js", SIZE)]);
        let fix = world.commit_as(CELL_FIX, &[("csv.js", &fixed(CELL))]);
        (world, fix)
    }

    fn mine(&self, arguments: &[&str]) -> Value {
        self.run(&[&["mine", "--format", "json"], arguments].concat()).ok().json()
    }
}

fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

#[test]
fn a_leftover_copy_is_reported_with_a_command_that_fixes_it() {
    let (world, fix) = World::with_a_leftover();
    world.commit_as("Fix the heading", &[("README.md", "# App\n")]);
    world.commit_as("Add a page", &[("page.js", "export const title = 'App';\n")]);
    let looks = world.looks_of("app");

    let text = world.run(&["mine", "app"]).ok().stdout;
    for part in [
        "1  its message does not call it a fix",
        "1  it changes no JavaScript or TypeScript",
        &fix[..7],
        "app/export.js:1:8  quoteField",
        "Found 1 leftover copy in 1 repository.",
    ] {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
    assert_eq!(world.looks_of("app"), looks);

    let mined = world.run(&["mine", "--json", r#"{"repo": "app"}"#]).ok().json();
    assert_eq!(mined["commits"]["passedOver"], json!({"noParent": 1, "notCalledAFix": 1, "noCode": 1}));
    assert_eq!(each(&mined["commits"]["withoutWitness"], "reason"), json!(["noCode"]));
    let copy = &mined["copies"][0];
    assert_eq!((&copy["commit"], &copy["file"]), (&json!(fix), &json!("export.js")));
    let [call, actual, expected] = ["call", "actual", "expected"].map(|field| copy[field].as_str().unwrap());
    assert!(
        call.contains("\\n") && call == format!("quoteField({actual})") && expected.starts_with("\"\\\""),
        "{copy}"
    );

    let command = shlex::split(copy["command"].as_str().unwrap()).unwrap();
    let arguments: Vec<&str> = command[1..].iter().map(String::as_str).chain(["--format", "json"]).collect();
    assert_eq!(each(&world.run(&arguments).ok().json()["plans"], "verified"), json!([true]));
}

#[test]
fn features_and_changes_of_taste_accuse_no_copy() {
    let world = World::new();
    let greet = "export function greetUser(name) {\n  return `Hello, ${name.trim().toUpperCase()}`;\n}\n";
    let size = size_fixed();
    let originals = [("csv.js", CELL), ("size.js", &*size), ("greet.js", greet)];
    world.commit_as("Start", &originals);
    world.commit_as("Copy", &[("old/csv.js", CELL), ("old/size.js", &size), ("old/greet.js", greet)]);
    world.commit_as(
        "feat: quote cells with a semicolon, for the bug tracker",
        &[("csv.js", &CELL.replace(",]", ",;]"))],
    );
    world.commit_as("Fix: also allow tabs in cells", &[("csv.js", &CELL.replace(",]", ",;\\t]"))]);
    let two_decimals = size.replace("toFixed(1)", "toFixed(2)");
    world.commit_as("Fix the size", &[("size.js", &two_decimals)]);
    world.commit_as("Fix the largest size", &[("size.js", &two_decimals.replace("GB", "GiB"))]);
    let guarded = greet.replace("  return", "  if (name == null) return '';\n  return");
    world.commit_as("Fix a crash in greetUser", &[("greet.js", &guarded)]);

    let mined = world.mine(&["app"]);
    assert_eq!((&mined["fixes"], &mined["copies"]), (&json!([]), &json!([])));
    assert_eq!(mined["commits"]["run"], 4, "{mined}");
}

/// Each edit is a commit's subject, a function's signature and body, and a part of that with what replaces it. Every
/// function has a copy. Gives the functions that are reported.
fn accused_by(world: &World, edits: &[[&str; 5]]) -> Value {
    let code = |[_, signature, body, ..]: &[&str; 5]| format!("export function {signature} {{\n  {body}\n}}\n");
    world.commit_as("Start", &[]);
    for (number, edit) in edits.iter().enumerate() {
        world.write(format!("app/own{number}.js"), code(edit));
        world.write(format!("app/copy{number}.js"), code(edit));
    }
    world.commit_as("Add helpers", &[]);
    for (number, edit @ [subject, .., old, new]) in edits.iter().enumerate() {
        assert!(code(edit).contains(old), "{subject}");
        world.commit_as(subject, &[(&format!("own{number}.js"), &code(edit).replace(old, new))]);
    }
    let mined = world.mine(&["app"]);
    assert_eq!(mined["commits"]["run"], edits.len(), "{mined}");
    each(&mined["copies"], "function")
}

#[test]
#[rustfmt::skip]
fn what_suits_only_one_functions_callers_accuses_no_copy() {
    let edits = [
        ["Fix the price", "price(cents)", "return `$${(cents / 100).toFixed(2)}`;",
            "return", "return cents === 0 ? 'Free' :"],
        ["Fix the width of columns", "columnWidth(chars)", "return chars * 8 + 16;",
            "chars * 8 + 16", "Math.min(400, chars * 8 + 16)"],
        ["Fix isPrivateHost", "isPrivateHost(host)", "return host.startsWith('127.') || host === 'localhost';",
            "return", "return host.startsWith('169.254.') ||"],
        ["Fix the time zone of the export", "dayOf(date)", "return `${date.getMonth() + 1}/${date.getDate()}`;",
            ".get", ".getUTC"],
        ["Fix the lengths", "lengths(items)", "return items.map((item) => item.length * 2);",
            "=> item", "=> typeof item === 'number' ? item : item"],
        ["Fix the double encoding of links", "linkTo(page)", "return `/wiki/${encodeURIComponent(page.trim())}`;",
            "encodeURIComponent(page.trim())", "page.trim()"],
        ["Try to fix basename", "basename(path)", "return path.split('/').pop();", "'/'", "/[/.]/"],
        ["Handle an empty limit", "limitOf(text)", "return text === '' ? Infinity : text.trim().length * 10;",
            "Infinity", "0"],
        ["Handle a blank port", "portOf(host)", "return host.includes(':') ? parseInt(host.split(':')[1]) : 80;",
            "[1])", "[1]) || 80"],
    ];
    assert_eq!(accused_by(&World::new(), &edits), json!([]));
}

#[test]
#[rustfmt::skip]
fn a_commits_word_is_enough_for_a_slip_in_logic() {
    let edits = [
        ["Fix escapeHtml", "escapeHtml(text)", "return text.replace(/&/g, '&amp;').replace(/</g, '&lt;');",
            ");", ").replace(/>/g, '&gt;');"],
        ["Fix noon", "hourLabel(hour)", "return `${hour % 12} ${hour < 12 ? 'AM' : 'PM'}`;", "% 12", "% 12 || 12"],
        ["Fix isLeapYear", "isLeapYear(year)", "return year % 4 === 0;",
            ";", " && (year % 100 !== 0 || year % 400 === 0);"],
    ];
    let world = World::new();
    world.commit_as("Add a grid", &[("grid.js", "export const endsRow = (column) => column % 4 === 0;\n")]);
    assert_eq!(accused_by(&world, &edits), json!(["escapeHtml", "hourLabel", "isLeapYear"]));
}

#[test]
fn a_commits_word_accuses_no_function_with_another_job_in_a_later_audit_either() {
    let world = World::new();
    let join = "export function joinLines(text) {
  let lines = text.split('\\n');
  lines.map((line) => line.trimEnd());
  return lines.join('');
}
";
    let stranger = "export const sanitizeForLog = (value) => String(value).replace(/[\\n]/g, '');\n";
    world.commit_as(
        "Start",
        &[("join.js", join), ("log.js", stranger), ("copy.js", &join.replace("joinLines", "glue"))],
    );
    world.commit_as("Fix joinLines", &[("join.js", &join.replace("  lines.map", "  lines = lines.map"))]);

    let mined = world.mine(&["app", "--out", "saved"]);
    assert_eq!(each(&mined["copies"], "function"), json!(["glue"]), "{mined:#}");
    let audited = world.run(&["audit", "--witness", "saved", "app"]).exits(1).stdout;
    assert!(audited.contains("1 new finding") && audited.contains("may do another job"), "{audited}");
}

#[test]
#[rustfmt::skip]
fn controls_with_one_result_make_no_witness() {
    let edits = [["Fix tagIds", "tagIds(html)", "return [...html.matchAll(/data-id=\"(\\d+)\"/g)].map((found) => found[1]);",
        "found[1]", "Number(found[1]) + 1"]];
    let world = World::new();
    assert_eq!(accused_by(&world, &edits), json!([]));
    assert_eq!(world.mine(&["app"])["commits"]["passedOver"]["noWitness"], 1);
}

#[test]
fn a_result_that_is_wrong_on_its_face_is_found_in_a_copy_with_labels_of_its_own() {
    let world = World::new();
    let copy = SIZE.replace("formatSize", "humanBytes").replace("KB", "KiB").replace("MB", "MiB").replace("GB", "GiB");
    let thousands = size_fixed().replace("1024", "1000");
    world.commit_as("Start", &[("size.js", SIZE), ("disk.js", &copy), ("sound.js", &size_fixed())]);
    world.commit_as(SIZE_FIX, &[("size.js", &size_fixed())]);
    world.commit_as("Copy", &[("net.js", &size_fixed())]);
    world.commit_as("Fix the size of a kilobyte", &[("net.js", &thousands)]);

    let mined = world.mine(&["app"]);
    assert_eq!(each(&mined["fixes"], "grounds"), json!(["garbage"]));
    assert_eq!(each(&mined["copies"], "call"), json!(["humanBytes(0)"]));
    assert_eq!(each(&mined["copies"], "actual"), json!(["\"NaN undefined\""]));
}

#[test]
fn a_write_to_a_prototype_is_a_bug_whatever_the_arguments_are() {
    let world = World::new();
    let merge = "export function merge(target, source) {
  for (const key of Object.keys(source)) {
    const isNested = typeof source[key] === 'object' && source[key] && typeof target[key] === 'object';
    target[key] = isNested ? merge(target[key], source[key]) : source[key];
  }
  return target;
}
";
    world.commit_as("Start", &[("merge.js", merge), ("settings.js", &merge.replace("merge", "overlay"))]);
    let guarded = merge.replace("    const is", "    if (key === '__proto__') continue;\n    const is");
    world.commit_as("Prevent prototype pollution", &[("merge.js", &guarded)]);

    let mined = world.mine(&["app"]);
    assert_eq!(each(&mined["fixes"], "grounds"), json!(["harm"]));
    assert_eq!(each(&mined["copies"], "function"), json!(["overlay"]));
}

#[test]
fn a_fix_that_no_longer_holds_is_dropped_and_its_witness_withdrawn() {
    let (world, _) = World::with_a_leftover();
    world.commit_as(SIZE_FIX, &[("size.js", &size_fixed())]);
    assert_eq!(each(&world.mine(&["app", "--out", "saved"])["fixes"], "fate"), json!(["holds", "holds"]));

    world.git("app", &["revert", "--no-edit", "HEAD^"]);
    world.commit_as("Say that it is empty", &[("size.js", &size_fixed().replace("0 B", "empty"))]);
    let mined = world.mine(&["app", "--out", "saved"]);
    assert_eq!(each(&mined["fixes"], "fate"), json!(["reverted", "superseded"]));
    assert_eq!(mined["copies"], json!([]));
    assert_eq!(world.path("saved").read_dir().unwrap().count(), 0);
}

#[test]
fn a_fix_that_is_taken_back_in_one_function_accuses_none() {
    let (world, _) = World::with_a_leftover();
    world.commit_as("Copy", &[("table.js", CELL)]);
    world.commit_as(CELL_FIX, &[("table.js", &fixed(CELL))]);
    world.commit_as("fix: revert the quoting of line breaks", &[("table.js", CELL)]);

    let mined = world.mine(&["app"]);
    assert_eq!(each(&mined["fixes"], "fate"), json!(["reverted", "repeated"]));
    assert_eq!(mined["copies"], json!([]));
}

#[test]
fn an_old_copy_is_not_what_a_function_has_become() {
    let (world, _) = World::with_a_leftover();
    world.git("app", &["rm", "-q", "csv.js"]);
    world.commit_as("Drop the export", &[]);
    assert_eq!(each(&world.mine(&["app"])["fixes"], "fate"), json!(["gone"]));

    let world = World::new();
    world.commit_as("Start", &[("csv.js", CELL), ("sound.js", &fixed(CELL))]);
    world.commit_as(CELL_FIX, &[("csv.js", &fixed(CELL))]);
    world.git("app", &["rm", "-q", "csv.js"]);
    world.commit_as("Move, and keep line breaks bare", &[("lib/cells.js", CELL)]);
    assert_eq!(each(&world.mine(&["app"])["fixes"], "fate"), json!(["reverted"]));
}

#[test]
fn a_rewritten_history_keeps_its_witnesses() {
    let (world, fix) = World::with_a_leftover();
    let saved = each(&world.mine(&["app", "--out", "saved"])["fixes"], "witnessFile");
    world.git("app", &["commit", "-q", "--amend", "-m", "Fix cells that have a line break"]);

    let mined = world.mine(&["app", "--out", "saved", "--since", &fix]);
    assert_ne!(mined["fixes"][0]["commit"], fix);
    assert_eq!(each(&mined["fixes"], "witnessFile"), saved);
    assert_eq!(world.path("saved").read_dir().unwrap().count(), 1);

    world.git("app", &["revert", "--no-edit", "HEAD"]);
    let warned = world.run(&["mine", "app", "--out", "saved"]).ok().stderr;
    assert!(warned.contains("is no longer kept; remove that file"), "{warned}");
}

#[test]
fn a_copy_is_reported_where_it_can_be_fixed() {
    let (world, _) = World::with_a_leftover();
    let library = format!("/*! Cells v1.2.3 | MIT */\n{CELL}");
    world.commit("other", &[("public/cells.js", &library), ("test/cells.js", CELL), ("table.js", CELL)]);
    world.git("other", &["tag", "v1"]);
    world.commit("other", &[("table.js", &fixed(CELL))]);

    let mined = world.mine(&["app", "--to", "other", "other#v1"]);
    assert_eq!(each(&mined["copies"], "file"), json!(["export.js", "table.js"]));
    assert_eq!(each(&mined["copies"], "ref"), json!([null, "v1"]));
    assert!(mined["copies"][1]["command"].as_str().unwrap().ends_with("--to CHECKOUT"), "{mined}");
}

#[test]
fn a_fix_is_followed_through_moves_and_counted_once() {
    let world = World::new();
    world.commit_as("Start", &[("a.js", CELL), ("b.js", CELL), ("c.js", CELL)]);
    world.git("app", &["mv", "a.js", "csv.js"]);
    let first = world.commit_as(CELL_FIX, &[("csv.js", &fixed(CELL))]);
    world.git("app", &["checkout", "-qb", "side", "HEAD"]);
    let second = world.commit_as(CELL_FIX, &[("b.js", &fixed(CELL))]);
    world.git("app", &["checkout", "-q", "main"]);
    world.git("app", &["merge", "-q", "--no-ff", "-m", "Merge the fix", "side"]);
    world.git("app", &["rm", "-q", "csv.js"]);
    world.commit_as("Move", &[("lib/text.js", &fixed(CELL).replace("csvCell", "toCell"))]);

    let mined = world.mine(&["app"]);
    assert_eq!(each(&mined["fixes"], "fate"), json!(["holds", "repeated"]));
    assert_eq!((&mined["fixes"][0]["commit"], &mined["fixes"][0]["repeatedIn"]), (&json!(first), &json!([second])));
    assert_eq!(each(&mined["copies"], "file"), json!(["c.js"]));
    assert_eq!(mined["commits"]["passedOver"]["merge"], 1);
}

#[test]
fn saved_witnesses_serve_audit_and_relay_and_replace_no_file() {
    let (world, fix) = World::with_a_leftover();
    world.commit("other", &[("table.js", CELL)]);
    let taken = format!("saved/csvCell-{}.json", &fix[..7]);
    let theirs = json!({"version": 2, "cases": crate::csv::cases()}).to_string();
    world.write(&taken, &theirs);

    for _ in 0..2 {
        let mined = world.mine(&["app", "--to", "other", "--out", "saved"]);
        assert_eq!(each(&mined["copies"], "file"), json!(["export.js", "table.js"]));
        assert_eq!(mined["fixes"][0]["witnessFile"], taken.replace(".json", "-2.json"));
        assert_eq!(world.path("saved").read_dir().unwrap().count(), 2);
    }
    assert_eq!(world.read(&taken), theirs);

    std::fs::remove_file(world.path(&taken)).unwrap();
    let audit = world.run(&["audit", "--witness", "saved", "other", "--format", "json"]).exits(1).json();
    assert_eq!(each(&audit["findings"], "file"), json!(["table.js"]));
    let relayed = world.run(&["relay", "--witness", "saved", "--to", "other", "--format", "json"]).ok().json();
    assert_eq!(each(&relayed["fixes"], "status"), json!(["verified"]));
}

#[test]
fn a_killed_run_goes_on_and_a_later_one_runs_only_new_commits() {
    let world = World::new();
    let names: Vec<String> = (0..5).map(|number| format!("csv{number}.js")).collect();
    world.commit_as("Start", &names.iter().map(|name| (&**name, CELL)).collect::<Vec<_>>());
    for name in &names[..3] {
        world.commit_as(CELL_FIX, &[(name, &fixed(CELL))]);
    }
    let mut command = world.fixrelay(&["mine", "app", "-j", "1"]);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(said.any(|line| line.unwrap().starts_with("Captured ")));
    child.kill().unwrap();
    child.wait().unwrap();
    let captured = 1 + said.filter(|line| line.as_ref().unwrap().starts_with("Captured ")).count();

    let resumed = world.mine(&["app"]);
    assert!(resumed["commits"]["runNow"].as_u64().unwrap() as usize <= 3 - captured, "{resumed}");
    assert_eq!(each(&resumed["copies"], "file"), json!(["csv3.js", "csv4.js"]));

    world.commit_as(CELL_FIX, &[("csv3.js", &fixed(CELL))]);
    let later = world.mine(&["app"]);
    assert_eq!((&later["commits"]["run"], &later["commits"]["runNow"]), (&json!(4), &json!(1)));
    assert_eq!(each(&later["copies"], "file"), json!(["csv4.js"]));
}

#[test]
fn since_takes_a_date_an_age_or_a_revision() {
    let world = World::new();
    world.commit("app", &[]);
    for (tag, date) in [("v1", "2020-01-01T12:00:00Z"), ("v2", "2021-06-01T12:00:00Z")] {
        let amend = (tag == "v1").then_some("--amend");
        let mut git = world.program("git");
        git.args(["-C", "app", "commit", "-qm", tag, "--allow-empty"]).args(amend).env("GIT_COMMITTER_DATE", date);
        assert!(git.status().unwrap().success());
        world.git("app", &["tag", tag]);
    }
    world.commit("app", &[]);
    for (since, commits) in [("2021-01-01", 2), ("365d", 1), ("2 weeks ago", 1), ("200y", 3), ("v1", 2), ("HEAD", 0)] {
        assert_eq!(world.mine(&["app", "--since", since])["commits"]["total"], commits, "{since}");
    }
    world.run(&["mine", "app", "--since", "spring"]).refuses("is not a date, an age or a revision");
    world.run(&["mine", "app", "--since", "6m"]).refuses("could be minutes or months");
    world.run(&["mine", "app", "--since", "2021"]).refuses("is only a number");
    assert!(world.run(&["mine", "app", "--since", "2999-01-01"]).ok().stdout.contains("No commit is that recent"));
}

#[test]
fn bare_shallow_and_partial_clones_are_read_as_they_are() {
    let (world, _) = World::with_a_leftover();
    world.git("app", &["config", "uploadpack.allowFilter", "true"]);
    let address = format!("file://{}", world.path("app").display());
    for (name, option) in [("bare", "--bare"), ("shallow", "--depth=1"), ("partial", "--filter=blob:none")] {
        world.git(".", &["clone", "-q", option, &address, name]);
    }
    let objects = world.git("partial", &["count-objects", "-v"]);
    assert_eq!(world.mine(&["partial"])["commits"]["passedOver"], json!({"noParent": 1, "unreadable": 1}));
    assert_eq!(world.git("partial", &["count-objects", "-v"]), objects);

    let shallow = world.run(&["mine", "shallow", "--format", "json"]).ok();
    assert!(shallow.stderr.contains("git fetch --unshallow"), "{}", shallow.stderr);
    assert_eq!(shallow.json()["commits"]["passedOver"], json!({"noParent": 1}));

    assert_eq!(each(&world.mine(&["bare"])["copies"], "function"), json!(["quoteField"]));
    std::fs::remove_file(world.path("bare/config")).unwrap();
    assert_eq!(each(&world.mine(&["bare"])["copies"], "function"), json!(["quoteField"]));
}

#[test]
fn a_huge_commit_is_passed_over() {
    let (world, _) = World::with_a_leftover();
    for number in 0..600 {
        world.write(format!("app/pages/{number}.js"), format!("export default {number};\n"));
    }
    world.commit_as("Fix the size, and everything else", &[("size.js", &size_fixed())]);
    assert_eq!(world.mine(&["app", "--since", "HEAD^"])["commits"]["passedOver"], json!({"tooLarge": 1}));
}

#[test]
fn mistakes_are_refused_before_the_history_is_read() {
    let (world, _) = World::with_a_leftover();
    world.git(".", &["init", "-q", "empty"]);
    world.write("file", "");
    for (arguments, cause) in [
        (&["home"][..], "is not in a git repository"),
        (&["empty"], "has no commits"),
        (&["app", "--to", "missing"], "missing"),
        (&["app", "--out", "file"], "cannot make the folder"),
        (&["app", "--format", "sarif"], "cannot write this format"),
    ] {
        let ran = world.run(&[&["mine"], arguments].concat()).refuses(cause);
        assert!(!ran.stderr.contains("Reading"), "{}", ran.stderr);
    }
}
