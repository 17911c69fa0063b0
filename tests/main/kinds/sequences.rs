//! Bugs that show only over several calls: in returned functions, in instances, and in what a call leaves behind.

use serde_json::{Value, json};

use super::{captured, verdict};
use crate::synthesis::{capture, with_fix};
use crate::world::World;

const DEBOUNCE: &str = "export function debounce(fn, wait = 100) {
  let timer, saved;
  return (...args) => {
    saved ??= args;
    clearTimeout(timer);
    timer = setTimeout(() => { const use = saved; saved = undefined; fn(...use); }, wait);
  };
}";

const CACHE: &str = "export class Lru {
  #map = new Map();
  constructor(limit) { this.limit = limit; }
  get(key) {
    const value = this.#map.get(key);
    return value;
  }
  set(key, value) {
    this.#map.delete(key);
    this.#map.set(key, value);
    if (this.#map.size > this.limit) this.#map.delete(this.#map.keys().next().value);
  }
}";

const TOUCH: &str = "if (this.#map.delete(key)) this.#map.set(key, value);\n    return value;";

const STACK: &str =
    "export class Stack { items = []; add(x) { this.items.unshift(x); } take() { return this.items.pop(); } }";

fn regression(report: &Value) -> &Value {
    report["cases"].as_array().unwrap().iter().find(|case| case["kind"] == "regression").unwrap()
}

/// The names of the functions that a search of some files reports as buggy.
fn accused(world: &World, files: &[(&str, &str)]) -> Vec<String> {
    world.commit("fleet", files);
    let found = world.run(&["discover", "fleet", "--format", "json"]).json();
    let probes = found["probes"].as_array().unwrap().iter();
    let accused = probes.filter(|probe| probe["verdict"] == "reproduced");
    accused.map(|probe| probe["function"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_debounce_is_told_from_a_throttle_whatever_its_default_delay() {
    let (world, report) = captured(DEBOUNCE, "??=", "=");
    assert_eq!(report["function"], "debounce");
    let copy = DEBOUNCE.replace("debounce", "f").replace("100", "5000");
    assert_eq!(verdict(&world, &copy), "reproduced");
    assert_eq!(verdict(&world, &copy.replace("??=", "=")), "not_reproduced");
    let throttle = "export function debounce(fn, wait) {
      let timer;
      return (...args) => { timer ??= setTimeout(() => { timer = undefined; fn(...args); }, wait); };
    }";
    assert_eq!(accused(&world, &[("a.js", &copy), ("b.js", throttle)]), ["f"]);
}

#[test]
fn a_cache_is_found_as_a_class_a_constructor_or_a_factory() {
    let (world, report) = captured(CACHE, "return value;", TOUCH);
    assert_eq!((&report["function"], &regression(&report)["new"]), (&json!("Lru"), &json!(true)));
    let store = "m.delete(k); m.set(k, v); if (m.size > max) m.delete([...m.keys()][0]);";
    let class = format!(
        "export default class Chained<T> {{
          private m = new Map<string, T>();
          constructor(private max = 500) {{}}
          get(k: string) {{ return this.m.get(k) ?? null; }}
          put(k: string, v: T) {{ const {{ m, max }} = this; {store} return this; }}
        }}"
    );
    let constructor = format!(
        "function Old(max) {{ this.max = max; this.m = new Map(); }}
        Old.prototype.get = function (k) {{ return this.m.get(k); }};
        Old.prototype.set = function (k, v) {{ var m = this.m, max = this.max; {store} }};"
    );
    let factory =
        format!("const make = (max, m = new Map()) => ({{ get: (k) => m.get(k), set(k, v) {{ {store} }} }});");
    let unbounded =
        "export class Lru { m = new Map(); get(k) { return this.m.get(k); } set(k, v) { this.m.set(k, v); } }";
    let fixed = CACHE.replace("return value;", TOUCH);
    let files = [("a.ts", &*class), ("b.js", &constructor), ("c.js", &factory), ("d.js", unbounded), ("e.js", &fixed)];
    assert_eq!(accused(&world, &files), ["Chained", "Old", "make"]);
}

#[test]
fn the_fix_of_a_class_is_carried_to_a_prototype() {
    let world = with_fix("util.js", STACK, "unshift", "push");
    let copy = "function Pile() { this.all = []; }
Pile.prototype.add = function (item) { this.all.unshift(item); };
Pile.prototype.take = function () { return this.all.pop(); };
Pile.prototype.toArray = function () { return this.all.slice(); };
module.exports = Pile;
";
    world.commit("app", &[("pile.js", copy)]);
    let relayed = world.run(&["relay", "HEAD", "--source", "source", "--to", "app", "--format", "json"]).json();
    let plan = &relayed["plans"][0];
    assert_eq!(plan["verified"], true, "{relayed:#}");
    let edited = world.read(format!("{}/pile.js", plan["worktree"].as_str().unwrap()));
    assert_eq!(edited, copy.replace("unshift", "push"));
}

#[test]
fn a_method_that_shows_the_fix_in_one_call_is_captured_without_its_class() {
    let class = "export class Text { mark = '!'; shout(word) { return word.toLowerCase() + this.mark; } }";
    assert_eq!(captured(class, "toLowerCase", "toUpperCase").1["function"], "shout");
}

#[test]
fn state_that_a_call_leaves_shows_in_the_next() {
    let code = "const DIGITS = /^\\d+$/g;\nexport const f = (text) => DIGITS.test(text);";
    let (world, report) = captured(code, "/g", "/");
    assert!(regression(&report)["steps"][0]["again"].is_array(), "{report:#}");
    assert_eq!(verdict(&world, code), "reproduced");
    assert_eq!(verdict(&world, "export const f = (text) => /^\\d+$/g.test(text);"), "not_reproduced");
}

#[test]
fn a_wrapper_that_only_passes_calls_on_is_no_copy_of_a_broken_once() {
    let once = "export function once(fn) {\n  let done = false;\n  return (x) => { if (!done) { return fn(x); } };\n}";
    let (world, _) = captured(once, "{ return fn", "{ done = true; return fn");
    let logged = "export const logged = (work) => function (...args) { console.log(args); return work(...args); };";
    assert_eq!(accused(&world, &[("a.js", &once.replace("once", "single")), ("b.js", logged)]), ["single"]);
}

#[test]
fn a_retry_gets_a_callback_that_fails() {
    let retry = "export async function f(task, tries) {
  for (let n = 1; n <= tries; n++) try { return await task(); } catch (error) { if (n > tries) throw error; }
}";
    let (world, report) = captured(retry, "n > tries", "n === tries");
    assert_eq!(
        (&regression(&report)["args"][0]["$js"], &regression(&report)["throws"]),
        (&json!("spy"), &json!("Error"))
    );
    assert_eq!(verdict(&world, retry), "reproduced");
    assert_eq!(verdict(&world, "export const f = async (task) => task();"), "inconclusive");
}

#[test]
fn a_sequence_that_chance_would_not_find_is_read_from_the_tests() {
    let gate = "export function gate(open) {
  let code = '';
  return (word) => { code += word; setTimeout(() => { if (code === atob('b3BlbnNlc2FtZQ==')) open(1); }, 40); };
}";
    let test = "import { gate } from './gate.js';
describe('gate', () => {
  let say, open;
  beforeEach(() => { open = vi.fn(); say = gate(open); });
  it('opens', () => { say('ope'); say('nsesame'); vi.advanceTimersByTime(50); expect(open).toHaveBeenCalledWith(2); });
});";
    let world = World::new();
    world.commit("source", &[("gate.js", gate)]);
    world.commit("source", &[("gate.js", &gate.replace("open(1)", "open(2)")), ("gate.test.js", test)]);
    let report = capture(&world, &[]).ok().json();
    assert_eq!(regression(&report)["steps"][1], json!({"call": ["nsesame"]}), "{report:#}");
}

#[test]
fn a_listener_that_removes_itself_makes_the_next_be_skipped() {
    let emitter = "export function f() {
        const all = {};
        return {
            on(type, handler) { (all[type] ??= []).push(handler); },
            off(type, handler) { all[type]?.splice(all[type].indexOf(handler) >>> 0, 1); },
            emit(type, event) { (all[type] ?? []).forEach((handler) => handler(event)); },
        };
    }";
    let (world, report) = captured(emitter, "[]).forEach", "[]).slice().forEach");
    assert_eq!(verdict(&world, emitter), "reproduced", "{report:#}");
    let filtering = emitter.replace(
        "all[type]?.splice(all[type].indexOf(handler) >>> 0, 1)",
        "all[type] = all[type]?.filter((other) => other !== handler)",
    );
    assert_eq!(verdict(&world, &filtering), "not_reproduced", "{report:#}");
    let without_off = emitter.replace("off(type", "forget(type");
    assert_ne!(verdict(&world, &without_off), "reproduced", "{report:#}");
}
