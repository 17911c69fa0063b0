//! Copies that are called or built in a way of their own, and code that only acts like a copy.

use serde_json::Value;

use super::{captured, verdict};
use crate::world::World;

/// The text of a buggy copy of `f` once its fix is verified.
fn fixed(world: &World, code: &str) -> String {
    world.commit("app", &[("copy.js", code)]);
    let run = |arguments: &[&str]| -> Value { world.run(&[arguments, &["--format", "json"]].concat()).json() };
    let probe = run(&["probe", "app/copy.js:f"]);
    assert_eq!(probe["verdict"], "reproduced", "{probe:#}");
    let plan = run(&["prepare", probe["id"].as_str().unwrap()]);
    let adapted = run(&["adapt", plan["planId"].as_str().unwrap()]);
    assert_eq!(adapted["verified"], true, "{adapted:#}");
    world.read(format!("{}/copy.js", plan["worktree"].as_str().unwrap()))
}

#[test]
fn a_delay_is_no_debounce_and_a_lost_timer_is_kept() {
    let debounce = "export function debounce(fn, wait) {
  let timer;
  return (...args) => { timer = setTimeout(() => fn(...args), wait); };
}";
    let (world, _) = captured(debounce, "{ timer =", "{ clearTimeout(timer); timer =");
    let delay = "export function f(fn, wait) { return (...args) => { setTimeout(() => fn(...args), wait); }; }";
    assert_eq!(verdict(&world, delay), "inconclusive");
    let lost = "export function f(run, { delay = 300 } = {}) {
  let id;
  return function (...args) {
    clearTimeout(id);
    setTimeout(() => run.apply(this, args), delay);
  };
}
";
    assert_eq!(fixed(&world, lost), lost.replace("    setTimeout", "    id = setTimeout"));
}

#[test]
fn a_cache_for_plain_values_is_no_copy_of_one_for_promises() {
    let cache = "export function memoizeAsync(load) {
  const cache = new Map();
  return (key) => { if (!cache.has(key)) cache.set(key, load(key)); return cache.get(key); };
}";
    let (world, _) = captured(cache, "load(key))", "load(key).catch((error) => { cache.delete(key); throw error; }))");
    let copy = cache.replace("memoizeAsync", "f");
    assert_eq!(verdict(&world, &copy), "reproduced");
    assert_eq!(verdict(&world, &copy.replace("load", "compute")), "inconclusive");
}

#[test]
fn a_cache_may_count_in_seconds() {
    let cache = "export function f(ttl) {
  const all = new Map();
  return {
    set(key, value) { all.set(key, { value, end: Date.now() + ttl }); },
    get(key) { const entry = all.get(key); return entry ? entry.value : undefined; },
  };
}";
    let (old, new) = ("return entry ?", "return entry && Date.now() <= entry.end ?");
    let (world, _) = captured(cache, old, new);
    let in_seconds = cache.replace("+ ttl", "+ ttl * 1000");
    assert_eq!(verdict(&world, &in_seconds), "reproduced");
    assert_eq!(verdict(&world, &in_seconds.replace(old, new)), "not_reproduced");
}

#[test]
fn a_copy_may_read_under_a_prefix() {
    let flag = "export const f = (name) => Number(process.env[name]) || 7;";
    let (world, _) =
        captured(flag, "Number(process.env[name]) || 7", "(process.env[name] ? Number(process.env[name]) : 7)");
    assert_eq!(verdict(&world, &flag.replace("[name]", "[`APP_${name}`]")), "reproduced");
}

#[test]
fn the_fix_for_days_leaves_timestamps_alone() {
    let (world, _) = captured("export const parseDay = (text) => new Date(text);", "(text);", "(text + 'T00:00:00');");
    assert_eq!(verdict(&world, "/** Reads a timestamp. */\nexport const f = (iso) => new Date(iso);"), "inconclusive");
    let edited = fixed(&world, "export const f = (text) => new Date(text);\n");
    assert!(edited.contains(".test(text)"), "{edited}");
}

#[test]
fn a_default_of_its_own_does_not_fail_a_right_edit() {
    let add = "export function f(date, months) {
  const next = new Date(date);
  next.setMonth(next.getMonth() + months);
  return next;
}
";
    let clamp = "if (next.getDate() !== new Date(date).getDate()) next.setDate(0);\n  return next;";
    let (world, _) = captured(add, "return next;", clamp);
    let copy = add.replace("date, months", "date, months = 1");
    assert_eq!(fixed(&world, &copy), copy.replace("return next;", clamp));
}
