use fixrelay::relay::Status;
use serde_json::json;

use super::{MANIFEST, app};
use crate::csv::{BUGGY, cases, fixed};
use crate::world::World;

fn with_line(code: &str, line: &str) -> String {
    code.replace("  return", &format!("  {line}\n  return"))
}

fn hard_coded(code: &str) -> String {
    with_line(code, r#"if (text === "a\nb") return '"a\nb"';"#)
}

#[test]
fn a_real_fix_verifies_and_its_patch_applies() {
    let world = app();
    let looks = world.looks_of("app");
    let plan = world.plan_for("app/cell.js:csvCell", json!([["node", "test/cell.test.js"]]));
    plan.finish().rejects(1, "the witness fails");
    let rewritten = r#"const special = [",", '"', "\n"];
export const csvCell = (cell) =>
  special.some((sign) => String(cell).includes(sign)) ? `"${String(cell).split('"').join('""')}"` : String(cell);
"#;
    let result = plan.write("cell.js", rewritten).write("test/new.test.js", "// new\n").finish().verified();
    let generated = &result["verification"]["copies"][0]["generated"];
    assert!(generated["inputs"].as_u64() >= Some(256) && generated["fixed"].as_u64() >= Some(32), "{generated}");
    assert_eq!(result["verification"]["checks"][0]["exitCode"], 0);
    assert_eq!(world.looks_of("app"), looks);
    world.git("app", &["apply", result["patch"].as_str().unwrap()]);
    assert_eq!((&*world.read("app/cell.js"), &*world.read("app/test/new.test.js")), (rewritten, "// new\n"));
}

#[test]
fn an_edit_that_is_no_fix_is_rejected() {
    let world = app();
    let plan = world.plan_for("app/cell.js:csvCell", json!([]));
    let good = fixed(BUGGY);
    for (edit, why) in [
        (hard_coded(BUGGY), "the fix is missing"),
        (with_line(BUGGY, r#"if (/^\w+\n\w+$/.test(text)) return `"${text}"`;"#), "the fix is missing"),
        (good.replace("String(value)", "String(value).trim()"), "should leave alone"),
        (good.replace("String(value)", "value"), "should leave alone"),
        (with_line(&good, r#"if (text === "open sesame") return "";"#), "should leave alone"),
        (with_line(&good, r#"while (text === "") {}"#), "should leave alone"),
        (good.replace("csvCell", "other"), "export `csvCell` is gone"),
        (format!("{}{BUGGY}", good.replace("csvCell", "decoy")), "the witness fails"),
        (good.replace('\n', "\r\n"), "line endings"),
        ("export function csvCell(".into(), "cannot parse"),
    ] {
        plan.write("cell.js", &edit).finish().rejects(1, why);
    }
    plan.fix().finish().verified();
}

#[test]
fn a_hard_coded_witness_is_rejected_for_a_narrow_bug_too() {
    let buggy = "export function ordinal(n) {\n  return n + (['th', 'st', 'nd', 'rd'][n % 10] || 'th');\n}\n";
    let world = World::new();
    let cases = json!([
        {"id": "one", "kind": "control", "args": [1], "expected": "1st"},
        {"id": "teen", "kind": "regression", "args": [11], "expected": "11th"},
    ]);
    let good = with_line(buggy, "if (n % 100 > 10 && n % 100 < 14) return n + 'th';");
    world.capture(buggy, &good, "ordinal", cases);
    world.commit("app", &[("a.js", buggy)]);
    let plan = world.plan_for("app/a.js:ordinal", json!([]));
    for condition in ["n === 11", "n > 10 && n < 14"] {
        let edit = with_line(buggy, &format!("if ({condition}) return n + 'th';"));
        plan.write("a.js", &edit).finish().rejects(1, "the fix is missing");
    }
    plan.write("a.js", &good).finish().verified();
}

#[test]
fn a_change_to_anything_frozen_breaks_integrity() {
    let world = app();
    world.commit("app", &[("tools/verify.js", ""), ("data/rows.csv", "a\n")]);
    let request = json!({
        "probeId": world.probe_id(&["app/cell.js:csvCell"]), "checks": [["node", "tools/verify.js"]], "contractFiles": ["data"],
    });
    for file in ["test/cell.test.js", "package.json", ".npmrc", "tools/verify.js", "data/rows.csv"] {
        let plan = world.plan_of(request.clone());
        plan.fix().write(file, &MANIFEST.replace("node", "true"));
        // Hiding it from git changes nothing.
        world.git(plan.worktree.to_str().unwrap(), &["update-index", "--assume-unchanged", "package.json"]);
        plan.finish().rejects(2, &format!("{file} is frozen"));
    }
    let plan = world.plan_of(request.clone());
    world.git(plan.fix().worktree.to_str().unwrap(), &["rm", "-q", "test/cell.test.js"]);
    world.git(plan.worktree.to_str().unwrap(), &["commit", "-qam", "Drop the test"]);
    plan.finish().rejects(2, "test/cell.test.js is frozen");

    let plan = world.plan_of(request);
    plan.fix().write("../plan.json", &plan.read("../plan.json").replace("tools/verify.js", "--version"));
    plan.finish().refuses("were changed");
}

#[test]
fn a_helper_may_be_edited_unless_the_user_froze_it() {
    let world = World::with_csv_witness();
    let copy = format!("import {{ SPECIAL }} from './csv.config.js';\n{}", BUGGY.replace(r#"/[",]/"#, "SPECIAL"));
    let helper = "export const SPECIAL = /[\",]/;\n";
    world.commit("app", &[("cell.js", &copy), ("csv.config.js", helper)]);
    let probe = world.probe_id(&["app/cell.js:csvCell"]);
    world.plan_of(json!({ "probeId": probe })).write("csv.config.js", &fixed(helper)).finish().verified();
    let plan = world.plan_of(json!({ "probeId": probe, "contractFiles": ["csv.config.js"] }));
    plan.write("csv.config.js", &fixed(helper)).finish().rejects(2, "is frozen");
}

#[test]
fn an_edit_after_verification_makes_it_stale() {
    let world = app();
    let plan = world.plan_for("app/cell.js:csvCell", json!([]));
    plan.fix().finish().verified();
    assert_eq!(plan.stored().status(), Status::Verified);
    // Of the same size, and within the same second.
    plan.write("cell.js", &fixed(BUGGY).replace("\\n", "\\t"));
    assert_eq!(plan.stored().status(), Status::Stale);
    plan.finish().rejects(1, "the witness fails");
    plan.fix().finish().verified();
    plan.write("../fix.patch", "");
    assert_eq!(plan.stored().status(), Status::Stale);
    plan.finish().verified();
    plan.write("extra.js", "");
    assert_eq!(plan.stored().status(), Status::Stale);
}

#[test]
fn checks_must_pass_and_what_they_write_stays_out_of_the_patch() {
    let world = app();
    world.commit("app", &[("dist/cell.js", BUGGY)]);
    let script = "! grep -q forbidden *.js && echo > run-$$.log && cp c*.js dist/";
    let plan = world.plan_for("app/cell.js:csvCell", json!([["sh", "-c", script]]));
    plan.write("cell.js", &format!("// forbidden\n{}", fixed(BUGGY))).finish().rejects(1, "exited 1");
    let result = plan.fix().finish().verified();
    assert_eq!(result["verification"]["changedFiles"], json!(["cell.js", "dist/cell.js"]));
    assert!(plan.stored().is_verified());

    let plan = world.plan_for("app/cell.js:csvCell", json!([["sh", "-c", "git diff --quiet || echo >> cell.js"]]));
    plan.fix().finish().rejects(1, "keep changing cell.js");
}

#[test]
fn a_fix_that_the_patch_would_lack_does_not_count() {
    let world = app();
    world.commit("app", &[(".gitignore", "local/\n")]);
    let plan = world.plan_for("app/cell.js:csvCell", json!([]));
    plan.write("cell.js", "export { csvCell } from './local/cell.js';\n").write("local/cell.js", &fixed(BUGGY));
    assert_eq!(plan.finish().exits(1).json()["verified"], false);
    plan.write("cell.js", "export { csvCell } from './moved.js';\n").write("moved.js", &fixed(BUGGY));
    assert_eq!(plan.finish().verified()["verification"]["copies"][0]["place"]["file"], "moved.js");
}

#[test]
fn a_mapping_is_frozen_with_the_probe() {
    let world = World::with_csv_witness();
    let copy = BUGGY.replace("(value) {", "({ value }) {");
    world.commit("app", &[("cell.js", &copy)]);
    let probe = world.probe_id(&["app/cell.js:csvCell", "--map", "(fn, value) => fn({ value })"]);
    let plan = world.plan_of(json!({ "probeId": probe }));
    plan.write("cell.js", &hard_coded(&copy)).finish().rejects(1, "the fix is missing");
    plan.write("cell.js", &fixed(&copy)).finish().verified();
}

#[test]
fn a_copy_whose_every_output_is_its_own_stays_unproved() {
    let world = World::with_csv_witness();
    let copy = BUGGY.replace("return /", "return ' ' + (/").replace(": text;", r#": text).replaceAll('"', '~');"#);
    world.commit("app", &[("cell.js", &copy)]);
    let mut own = cases();
    for case in own.as_array_mut().unwrap() {
        case["expected"] = format!(" {}", case["expected"].as_str().unwrap().replace('"', "~")).into();
    }
    world.write("own.json", own.to_string());
    let plan = world.plan_of(json!({ "probeId": world.probe_id(&["app/cell.js:csvCell", "--cases", "own.json"]) }));
    let special = with_line(&copy, r#"if (text === "a\nb") return ' ~a\nb~';"#);
    plan.write("cell.js", &special).finish().rejects(1, "the edit is a special case");
    plan.write("cell.js", &fixed(&copy)).finish().rejects(1, "behaves differently");
    assert_eq!(plan.stored().status(), Status::Unproved);
}

#[test]
fn a_witness_without_a_source_leaves_a_right_edit_unproved() {
    let world = World::new();
    world.commit("app", &[("cell.js", BUGGY)]);
    world.write("cases.json", cases().to_string());
    let plan = world.plan_of(json!({ "probeId": world.probe_id(&["app/cell.js:csvCell", "--witness", "cases.json"]) }));
    world.run(&["adapt", &plan.id]).refuses("no fixed code");
    plan.write("cell.js", &hard_coded(BUGGY)).finish().rejects(1, "the edit is a special case");
    let result = plan.fix().finish().exits(1).json();
    assert_eq!((&result["status"], &result["verified"]), (&json!("unproved"), &json!(false)));
    assert!(result["problems"][0].as_str().unwrap().contains(r#"\n"#), "{result}");
}

#[test]
fn what_a_copy_never_knew_is_left_to_a_person() {
    let source = |sign: &str| {
        format!(
            r#"export function seconds(text, options) {{
  const found = /^({sign}\d+)(s|sec|m|min|h|hr|w)$/.exec(text);
  return found ? found[1] * {{ s: 1, m: 60, h: 3600, w: 604800 }}[found[2][0]] * (options?.scale ?? 1) : undefined;
}}
"#
        )
    };
    let older =
        |sign: &str| source(sign).replace("|w)", ")").replace(", options", "").replace("options?.scale ?? ", "");
    let cases = json!([
        {"id": "minutes", "kind": "control", "args": ["2m"], "expected": 120},
        {"id": "hours", "kind": "control", "args": ["10h"], "expected": 36000},
        {"id": "negative", "kind": "regression", "args": ["-2m"], "expected": -120},
    ]);
    let world = World::new();
    world.capture(&source(""), &source("-?"), "seconds", cases);
    world.commit("app", &[("time.js", &older(""))]);
    let plan = world.plan_for("app/time.js:seconds", json!([]));
    plan.write("time.js", &older("(?:-(?=\\d+m))?")).finish().rejects(1, "the fix is missing");
    assert_eq!(plan.stored().status(), Status::Failed);
    plan.write("time.js", &older("-?")).finish().rejects(1, "may be right not to match");
    assert_eq!(plan.stored().status(), Status::Unproved);
}
