//! A refactoring, a feature or a new label differs as a fix does, and must not pass for a bug.

use crate::synthesis::{capture, of_kind, with_fix};
use crate::world::World;

const DAYS: &str = "export const show = (count) => count < 7 ? count + ' days' : Math.floor(count / 7) + ' wk';";

fn with_change(subject: &str, code: &str, [old, new]: [&str; 2]) -> World {
    let world = with_fix("show.js", code, old, new);
    world.git("source", &["commit", "--amend", "--quiet", "-m", subject]);
    world
}

#[test]
fn what_a_refactoring_changes_is_no_bug_unless_it_was_plainly_wrong() {
    let rounding = ["Math.floor", "Math.round"];
    for subject in ["refactor: use Math.round", "Fix ESLint warnings"] {
        let world = with_change(subject, DAYS, rounding);
        world.run(&["capture", "--source", "source", "--budget", "300ms"]).refuses("tidying");
    }
    capture(&with_change("refactor: fix the rounding too", DAYS, rounding), &[]).ok();

    let code = "export const show = (day) => 'on ' + ['Mon', 'Tue'][day % 3];";
    capture(&with_change("Clean up", code, ["'Tue'", "'Tue', 'Wed'"]), &[]).ok();
}

#[test]
fn capture_says_when_only_a_label_or_an_option_is_new() {
    let plural = ["count + ' days'", "count + (count === 1 ? ' day' : ' days')"];
    let with_option = ["(count) => ", "(count, { exact } = {}) => exact ? count + ' days' : "];
    let documented = format!("/** @example show(14, {{ exact: true }}) */\n{DAYS}");
    for (code, edit, expected) in [
        (DAYS, plural, None),
        (DAYS, ["' wk'", "' weeks'"], Some(r#"they only have the text " weeks" in place of " wk""#)),
        (&documented, with_option, Some("they need the option `exact`, which the commit adds")),
    ] {
        let report = capture(&with_change("Fix the text", code, edit), &[]).ok().json();
        assert_eq!(report["doubt"].as_str(), expected);
    }
}

#[test]
fn an_option_that_came_with_a_fix_gets_no_regression() {
    let code = "export const show = (count, options = {}) => Math.floor(count / 7) + (options.unit ?? 'w');";
    let world =
        with_change("Fix weeks", code, ["Math.floor(count / 7)", "(options.exact ? count : Math.round(count / 7))"]);
    for found in of_kind(&capture(&world, &[]).ok().json(), "regression") {
        assert!(!found["args"].to_string().contains("exact"), "{found}");
    }
}

#[test]
fn a_pattern_that_is_still_slow_was_not_changed_for_speed() {
    let code = r"export const show = (text) => /{.*?name\.(\w+).*?}/.exec(text)?.[1] ?? 'none';";
    let world = with_change("Fix the pattern", code, ["?name", r"?\sname"]);
    for found in of_kind(&capture(&world, &[]).ok().json(), "regression") {
        assert!(found["effects"]["growth"].is_null(), "{found}");
    }
}

#[test]
fn a_function_that_lacks_its_receiver_makes_no_witness() {
    let code = "function show(value, key) { if (key === 'length') return; this[key] = value; }\nexports.show = show;";
    let world = with_change("Skip more keys", code, ["'length'", "'length' || key === 'toString'"]);
    world.run(&["capture", "--source", "source", "--budget", "500ms"]).refuses("side effects");
}

#[test]
fn an_object_where_a_text_belongs_is_no_regression_even_if_escaped() {
    let code =
        "export const show = (params) => Object.entries(params).map(([key, value]) => `${key}=${value}`).join('&');";
    let world = with_change("Fix the query", code, ["${value}", "${encodeURIComponent(value)}"]);
    for found in of_kind(&capture(&world, &[]).ok().json(), "regression") {
        assert!(!found["expected"].to_string().contains("Object"), "{found}");
    }
}

#[test]
fn an_empty_text_that_a_guard_against_null_catches_is_no_regression() {
    let code = "export function show(text) { return text.replace('{a}', '1'); }";
    let world = with_change("Fix a crash", code, ["{ return", "{ if (!text) return null; return"]);
    for found in of_kind(&capture(&world, &[]).ok().json(), "regression") {
        assert_ne!(found["args"][0], "", "{found}");
    }
}

#[test]
fn a_text_that_breaks_a_pattern_is_no_regression_while_others_still_do() {
    let code = "export const show = (text) => new RegExp(`^${text}`).flags;";
    let world = with_change("Fix the pattern", code, ["${text}", "${text.split('/')[0]}"]);
    world.run(&["capture", "--source", "source", "--budget", "500ms"]).refuses("side effects");
}

#[test]
fn the_fields_of_an_instance_that_a_callback_is_handed_are_no_regression() {
    let code = "export class Shelf {
        #items = [];
        changes = 0;
        add(item) { this.#items.push(item); this.changes += 1; }
        each(callback) { for (const item of this.#items) callback(item, this); }
    }";
    let world = with_change("Fix the count", code, ["changes += 1", "changes += 2"]);
    let ran = world.run(&["capture", "--source", "source", "--budget", "500ms", "--function", "show.js:Shelf"]);
    ran.refuses("side effects");
}
