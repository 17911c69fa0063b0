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
    cell_fix().check(&data, &quoting_breaks(&data), Unproved("other code can use"));
    let unrunnable = with_constant() + "export const read = () => document.title.split(SPECIAL);\n";
    cell_fix().check(&unrunnable, &quoting_breaks(&unrunnable), Unproved("other code can use"));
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
    cell_fix().check(&row, &quoting_breaks(&row).replace("join(',')", "join(';')"), Unproved("code outside the copy"));
    let both = with_constant() + "export const parts = (text) => text.split(SPECIAL).map(f);\n";
    cell_fix().check(&both, &quoting_breaks(&both), Unproved("other code can use"));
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
        ("half(n) * 4", "4 * half(n)", Unproved("code outside the copy")),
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

#[test]
fn edits_that_look_like_layout_or_imports_are_seen() {
    let rest = "import { up } from './up.js';\nimport './setup.js';\nlet lo = 1, hi = 2;\nexport { lo, hi };
export const link = (id) => document.open(`https://old.example/${id} ${up}`);\n";
    let others = [("up.js", "export const up = 1;"), ("down.js", "export const up = 2;"), ("setup.js", "")];
    let files = [("a.js", &*format!("{CELL}{rest}"))].map(|(name, text)| (name, text.to_owned()));
    let files: Vec<(&str, &str)> = files.iter().map(|(name, text)| (*name, text.as_str())).chain(others).collect();
    for (old, new) in [
        ("old.ex", "new.ex"),
        ("} $", "}$"),
        ("let", "const"),
        ("./up", "./down"),
        ("import './setup.js';", ""),
        ("{ lo, hi }", "{ lo as hi, hi as lo }"),
    ] {
        let edited = quoting_breaks(CELL) + rest.replace(old, new).as_str();
        cell_fix().check_files(&files, &[("a.js", &edited)], Unproved("code outside the copy"));
    }
}

#[test]
fn what_markup_or_another_script_can_use_is_shared() {
    let classic = with_constant().replace("export ", "");
    cell_fix().check(&classic, &quoting_breaks(&classic), Unproved("other code can use"));
    let handed_on = with_constant() + "globalThis.register({ SPECIAL });\n";
    cell_fix().check(&handed_on, &quoting_breaks(&handed_on), Unproved("other code can use"));

    let (constant, import) = ("export const SPECIAL = /[\",]/;\n", "import { SPECIAL } from './signs.js';\n");
    let copy = format!("{import}{}", CELL.replace(r#"/[",]/"#, "SPECIAL"));
    for user in ["export * from './signs.js';", &format!("{import}export const PARTS = 'a'.split(SPECIAL);")] {
        let files = [("a.js", &*copy), ("signs.js", constant), ("user.js", user)];
        cell_fix().check_files(&files, &[("signs.js", &quoting_breaks(constant))], Unproved("other code can use"));
    }
}

#[test]
fn data_that_another_function_imports_may_not_change() {
    let files = [
        ("a.js", CELL),
        ("c.json", r#"{"rate": 1}"#),
        ("b.cjs", "const c = require('./c.json');\nexports.g = (n) => n * c.rate;"),
    ];
    cell_fix().check_files(&files, &[("a.js", &quoting_breaks(CELL)), ("c.json", r#"{"rate": 2}"#)], Failed("`g`"));
}

#[test]
fn the_file_must_still_load() {
    let common = format!("module.exports = {{ f }};\n{}", CELL.replace("export ", ""));
    let good = quoting_breaks(&common);
    cell_fix().check(&common, &good, Verified);
    let test = ("a.test.js", "require('assert').ok(require('./a.js').f);");
    cell_fix().check_files(&[("a.js", &common)], &[("a.js", &good), test], Verified);
    cell_fix().check(&common, &format!("import 'node:fs';\n{good}"), Failed("was CommonJS"));

    let called_first = format!("export const HEAD = f('a');\n{CELL}");
    let late = called_first.replace(r#"/[",]/"#, "OWN") + "const OWN = /[\",\\n]/;\n";
    cell_fix().check(&called_first, &late, Failed("before the line"));
    let row = format!("{CELL}export function row() {{}}\n");
    let twice = format!("import {{ row }} from './b.js';\n{}", quoting_breaks(&row));
    cell_fix().check_files(&[("a.js", &row), ("b.js", "export const row = 1;")], &[("a.js", &twice)], Failed("twice"));
}

#[test]
fn a_constant_that_markup_uses_is_shared() {
    let page = |markup: &str| format!("<script setup>\n{}</script>\n<template>{markup}</template>\n", with_constant());
    for (markup, expected) in [("{{ f(a) }}", Verified), ("{{ a.split(SPECIAL) }}", Unproved("other code can use"))] {
        let (before, after) = (page(markup), quoting_breaks(&page(markup)));
        cell_fix().check_files(&[("a.vue", &before)], &[("a.vue", &after)], expected);
    }
}
