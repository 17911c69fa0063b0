//! What an edit does to the code around the copy.

use super::Expected::{Failed, Unproved, Verified};
use super::{CELL, cell_fix, quoting_breaks};

const TAGS: &str = "export function tags(text) {\n  return text.split(SPECIAL);\n}\n";

fn with_constant() -> String {
    format!("const SPECIAL = /[\",]/;\n{}", CELL.replace(r#"/[",]/"#, "SPECIAL"))
}

#[test]
fn a_shared_constant_may_not_change_another_function() {
    let shared = with_constant() + TAGS;
    cell_fix().check(&shared, &quoting_breaks(&shared), Failed("also changes `tags`"));
    let own = shared
        .replace("SPECIAL.test", "OWN.test")
        .replace("export function f", "const OWN = /[\",\\n]/;\nexport function f");
    cell_fix().check(&shared, &own, Verified);
    cell_fix().check(&with_constant(), &quoting_breaks(&with_constant()), Verified);

    let data = with_constant() + "export const PARTS = 'a\\nb'.split(SPECIAL);\n";
    cell_fix().check(&data, &quoting_breaks(&data), Unproved("a.js:6"));
    let unrunnable = with_constant() + "export const read = () => document.title.split(SPECIAL);\n";
    cell_fix().check(&unrunnable, &quoting_breaks(&unrunnable), Unproved("`read`"));
}

#[test]
fn nor_may_it_in_another_file() {
    let (constant, import) = ("export const SPECIAL = /[\",]/;\n", "import { SPECIAL } from './signs.js';\n");
    let copy = format!("{import}{}", CELL.replace(r#"/[",]/"#, "SPECIAL"));
    let edit = [("signs.js", &*quoting_breaks(constant))];
    cell_fix().check_files(&[("a.js", &copy), ("signs.js", constant)], &edit, Verified);
    let files = [("a.js", &*copy), ("signs.js", constant), ("tags.js", &format!("{import}{TAGS}"))];
    cell_fix().check_files(&files, &edit, Failed("`tags` in tags.js"));
}

#[test]
fn a_twin_with_the_same_bug_is_proved_too() {
    let twin = CELL.replace(r#"/[",]/"#, "SPECIAL").replace(" f(", " twin(");
    let both = with_constant() + twin.as_str();
    cell_fix().check(&both, &quoting_breaks(&both), Verified);
    let damaged = quoting_breaks(&with_constant()) + twin.replace("return s;", "return s.trim();").as_str();
    cell_fix().check(&both, &damaged, Failed("has the same bug"));
}

#[test]
fn a_caller_may_change_through_the_copy_only() {
    let row = with_constant() + "export const row = (cells) => cells.map(f).join(',');\nexport { SPECIAL };\n";
    cell_fix().check(&row, &quoting_breaks(&row), Verified);
    cell_fix().check(&row, &quoting_breaks(&row).replace("join(',')", "join(';')"), Unproved("not only through"));
    let both = with_constant() + "export const parts = (text) => text.split(SPECIAL).map(f);\n";
    cell_fix().check(&both, &quoting_breaks(&both), Unproved("not only through"));
}

#[test]
fn a_helper_may_change_only_if_nobody_else_can_call_it() {
    let private = format!("const isSpecial = (s) => /[\",]/.test(s);\n{}", CELL.replace(r#"/[",]/.test"#, "isSpecial"));
    cell_fix().check(&private, &quoting_breaks(&private), Verified);
    let public = format!("export {private}");
    cell_fix().check(&public, &quoting_breaks(&public), Failed("also changes `isSpecial`"));
    let common = private.replace("export ", "") + "module.exports = { f, isSpecial };\n";
    cell_fix().check(&common, &quoting_breaks(&common), Failed("also changes `isSpecial`"));
}

#[test]
fn other_code_may_not_be_edited() {
    let rest = "export const LIMIT = 10;\nfunction half(n) { return n / 2; }\nexport function twice(n) { return half(n) * 4; }\n";
    let (copy, good) = (format!("{CELL}{rest}"), quoting_breaks(CELL));
    for (old, new, expected) in [
        ("* 4", "* 5", Failed("also changes `twice`")),
        ("half(n) * 4", "4 * half(n)", Verified),
        ("export const", "// The most rows.\nexport const", Verified),
        ("= 10", "= 11", Unproved("a.js:5")),
        ("export const", "Array.prototype.join = null;\nexport const", Unproved("a.js:5")),
        ("export function twice", "function twice", Failed("no longer exports `twice`")),
        ("function half(n) { return n / 2; }", "", Failed("still uses `half`")),
    ] {
        cell_fix().check(&copy, &format!("{good}{}", rest.replace(old, new)), expected);
    }
}

#[test]
fn every_file_must_parse_and_every_import_lead_somewhere() {
    let (files, good) = ([("a.js", CELL), ("b.js", "export const b = 1;\n")], quoting_breaks(CELL));
    cell_fix().check_files(&files, &[("a.js", &good), ("b.js", "export const (")], Failed("cannot parse b.js"));
    cell_fix().check_files(&files, &[("a.js", &good), ("new.json", "{")], Failed("cannot parse new.json"));
    for (import, expected) in [
        ("import { c } from './b.js';", Failed("does not export it")),
        ("import { b } from './absent.js';", Failed("absent.js")),
        ("import './absent.js';", Failed("absent.js")),
        ("import pad from 'absent';", Unproved("absent")),
    ] {
        cell_fix().check_files(&files, &[("a.js", &format!("{import}\n{good}"))], expected);
    }
}
