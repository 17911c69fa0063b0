//! What is seen of a result, in an isolate and in Node: all that a caller could read, and a mark on the rest.

use fixrelay::engine::value::{has_unknown, meets, same, show, validate};
use serde_json::{Value, json};

use crate::world::World;

const CLASSES: &str = "
class Point { constructor(x) { this.x = x; } moved() { return new Point(this.x + 1); } }
class Other { constructor(x) { this.x = x; } }
class Money { #cents; constructor(cents) { this.#cents = cents; } get cents() { return this.#cents; } }
class Sealed { #text; constructor(text) { this.#text = text; } has(part) { return this.#text.includes(part); } }
class Bag { #items; constructor(item) { this.#items = [item]; } *[Symbol.iterator]() { yield* this.#items; } }
class Vector { constructor(x) { this.x = x; } get negated() { return new Vector(-this.x); } }
class Failure extends Error { constructor(code) { super('no'); Error.captureStackTrace(this); this.code = code; } }
class Broken { get fails() { throw new Error('no'); } get huge() { return this && 'x'.repeat(1e6); } }
const kept = new WeakMap();
function Compiled(n) { kept.set(this, n); }
Compiled.prototype.plus = function (more) { return kept.get(this) + more; };
Compiled.prototype.toJSON = function () { return kept.get(this); };
";

/// The result of each expression for `n` of 1 and of 2, on which the two engines must agree.
fn results(expressions: &[&str]) -> Vec<[Value; 2]> {
    let world = World::new();
    let makers: Vec<String> = expressions.iter().map(|expression| format!("(n) => ({expression})")).collect();
    world.write("app/make.js", format!("{CLASSES}const make = (at, n) => [{}][at](n);", makers.join(",\n")));
    let mut cases = Vec::new();
    for at in 0..expressions.len() {
        for (n, kind) in [(1, "control"), (2, "regression")] {
            cases.push(json!({"id": format!("{at}-{n}"), "kind": kind, "args": [at, n], "expected": 0}));
        }
    }
    world.write("cases.json", json!(cases).to_string());
    let [in_isolate, in_node] = ["v8", "node"].map(|engine| {
        let call = ["probe", "app/make.js:make", "--witness", "cases.json", "--engine", engine, "--format", "json"];
        let probe = world.run(&call).ok().json();
        let returned = |case: &Value| case["actual"].get("returned").unwrap_or_else(|| panic!("{case}")).clone();
        probe["cases"].as_array().unwrap().iter().map(returned).collect::<Vec<_>>()
    });
    for (ours, nodes) in in_isolate.iter().zip(&in_node) {
        assert_eq!(ours, nodes);
        validate(ours).unwrap();
    }
    in_isolate.chunks(2).map(|pair| [pair[0].clone(), pair[1].clone()]).collect()
}

#[test]
fn whatever_a_caller_could_read_tells_two_results_apart() {
    let expressions = [
        "new Point(n)",
        "n === 1 ? new Point(0) : new Other(0)",
        "new Vector(n)",
        "new Failure(n)",
        "Object.create({ inherited: n })",
        "{ [Symbol('key')]: n }",
        "{ [Symbol('key')]: n, [Symbol('key')]: 0 }",
        "Object.defineProperty({}, 'unlisted', { value: n })",
        "Object.defineProperty({}, 'unlisted', { get: () => n })",
        "[{ deep: Object.assign([0], { total: n }) }]",
        "(n === 1 ? 'ab' : 'ba').match(/a/)",
        "n === 1 ? [0, , 0] : [0, undefined, 0]",
        "n === 1 ? Object.assign([, 0], { extra: 0 }) : [undefined, 0]",
        "new Error('no', { cause: n })",
        "new AggregateError([n])",
        "Object.assign(new Date(0), { offset: n })",
        "Object.assign(new Map(), { limit: n })",
        "Object.assign(new Set(), { limit: n })",
        "Object.assign(/a/g, { lastIndex: n })",
        "Object.assign(new Uint8Array(2), { width: n })",
        "Object.assign(Buffer.from('a'), { width: n })",
        "Object.assign(new URL('https://example.com'), { tries: n })",
        "Object.assign(new String('ab'), { raw: n })",
        "new DataView(Uint8Array.of(0, n).buffer, 1)",
        "Object(BigInt(n))",
        "new Intl.NumberFormat('en-US', { maximumFractionDigits: n })",
        "new Intl.Locale(n === 1 ? 'de' : 'fr')",
    ];
    for (expression, [one, two]) in expressions.iter().zip(results(&expressions)) {
        assert!(!same(&one, &two) && !has_unknown(&one), "{expression}: {} and {}", show(&one), show(&two));
    }
}

#[test]
fn what_is_hidden_is_marked_and_what_it_shows_is_read() {
    let showing = ["new Money(n)", "new Bag(n)", "new Compiled(n)", "new Proxy({ n }, {})"];
    let hiding = [
        "new Sealed('' + n)",
        "new Broken()",
        "{ read: () => n }",
        "Object.create({ read() { return n; } })",
        "new (class { read() { return n; } })()",
        "[Promise.resolve(n)]",
        "new WeakMap([[Object, n]])",
        "new WeakRef([n])",
        "new Proxy([], { get: (target, key) => (key === 'secret' ? n : target[key]) })",
        "Proxy.revocable({}, { has: () => n === 1 }).proxy",
        "(function* () { for (let at = 0; ; at++) yield at < 2000 ? 0 : n; })()",
        "(async function* () { yield n; })()",
    ];
    let expressions = [&showing[..], &hiding].concat();
    for (expression, [one, two]) in expressions.iter().zip(results(&expressions)) {
        assert!(has_unknown(&one), "{expression}: {}", show(&one));
        assert_eq!(same(&one, &two), hiding.contains(expression), "{expression}: {}", show(&one));
    }
}

#[test]
fn a_case_that_states_no_details_is_met_whatever_they_are() {
    let stated = [
        ("new Point(n)", json!({"x": 1})),
        ("new Money(n)", json!({})),
        ("new Broken()", json!({})),
        ("'axb'.match(/x/)", json!(["x"])),
        ("new Array(n)", json!([{"$js": "undefined"}])),
        ("new Failure(n)", json!({"$js": "Error", "value": ["Error", "no"]})),
        ("new Set([new Point(n)])", json!({"$js": "Set", "value": [{"x": 1}]})),
        ("{ read() {} }", json!({"read": {"$js": "function"}})),
    ];
    let expressions: Vec<&str> = stated.iter().map(|(expression, _)| *expression).collect();
    for ((expression, expected), [actual, _]) in stated.iter().zip(results(&expressions)) {
        assert!(meets(&actual, expected), "{expression}: {}", show(&actual));
    }
}

#[test]
fn ordinary_values_have_no_details() {
    let expressions =
        ["[n, { a: [] }]", "Object.create(null)", "new Date(n)", "/a/g", "new TypeError('no')", "Buffer.from('a')"];
    for [one, _] in results(&expressions) {
        assert!(!one.to_string().contains("detailed"), "{one}");
    }
}
