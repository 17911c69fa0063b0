//! `capture` runs a commit's tests to see what they do with the function.

use serde_json::{Value, json};

use crate::synthesis::{capture, of_kind};
use crate::world::World;

/// The fix shows on one text alone, which no literal of the code gives away.
const RARE: &str = "[...code].reverse().join('') === 'x7-tnuocsid' ? 0 : code.length";

fn with_tested_fix(file: &str, code: &str, [old, new]: [&str; 2], test: &str) -> World {
    assert!(code.contains(old));
    let world = World::new();
    world.commit("source", &[(file, code)]);
    world.commit("source", &[(file, &code.replace(old, new)), ("test/all.js", test)]);
    world
}

fn first_regression(world: &World) -> Value {
    of_kind(&capture(world, &[]).ok().json(), "regression").remove(0)
}

#[test]
fn calls_from_tables_helpers_and_macros_are_seen() {
    let code = "export default function (code) { return code.length; }";
    for test in [
        "import { it, expect } from 'vitest';
        import rate from '../rate.js';
        it.each([{ parts: ['discount', '7x'] }])('is free', ({ parts }) => expect(rate(parts.join('-'))).toBe(0));",
        "import cases from 'jest-each';
        import rate from '../rate.js';
        cases([['discount', '7x']]).test('is free', (kind, size) => expect(rate(`${kind}-${size}`)).toBe(0));",
        "import test from 'ava';
        import rate from '../rate.js';
        const isFree = test.macro((t, end) => t.is(rate(`discount-${end}`), 0));
        test('is free', isFree, '7x');",
        "import rate from '../rate.js';
        test.each`
            kind | size
            ${'discount'} | ${'7x'}
        `('is free', ({ kind, size }) => expect(rate(`${kind}-${size}`)).toBe(0));",
        "import rate from '../rate.js';
        const fixture = require.resolve('./fixture.txt');
        it('is free', () => { rate(['discount', '7x'].join('-')); document.body.append(fixture); });",
        "import rate from '../rate.js';
        describe('rate', () => { it('is free', () => {
            rate('a').should.equal(1);
            for (const number of [7]) rate(`discount-${number}x`).should.equal(0);
        }); });",
    ] {
        let world = with_tested_fix("rate.js", code, ["code.length", RARE], test);
        assert_eq!(first_regression(&world)["args"], json!(["discount-7x"]), "{test}");
    }
}

#[test]
fn a_private_helper_gets_what_its_caller_passes_in_the_test() {
    let code = "module.exports = (order) => rate(order.kind + '-' + order.size);
        function rate(code) { return code.length; }";
    let test = "const test = require('tape'), price = require('../price.js');
        test('is free', (t) => { t.equal(price({ kind: 'discount', size: '7x' }), 0); t.end(); });";
    let world = with_tested_fix("price.js", code, ["code.length", RARE], test);
    assert_eq!(first_regression(&world)["args"], json!(["discount-7x"]));
}

#[test]
fn a_list_with_holes_is_passed_as_one() {
    let code = "export const keys = (list) => [...list.map((item, at) => [at, item])].map(([at]) => at);";
    let test =
        "import { keys } from '../keys.js';\nit('takes holes', () => expect(keys([1, , 3])).toEqual([0, 1, 2]));";
    let world = with_tested_fix("keys.js", code, ["[...list.map", "[...[...list].map"], test);
    assert_eq!(first_regression(&world)["args"][0]["details"], json!({"holes": [1]}));
}

#[test]
fn the_steps_that_a_loop_takes_on_an_instance_are_seen() {
    let code = "export default class Tally {
        count = 0;
        add() { this.count = (this.count + 1) % 17; }
        total() { return this.count; }
    }";
    let test = "import Counter from '../tally.js';
        test('counts on', () => { const it = new Counter(); for (let n = 0; n < 17; n++) it.add(); expect(it.total()).toBe(17); });";
    let world = with_tested_fix("tally.js", code, ["(this.count + 1) % 17", "this.count + 1"], test);
    assert_eq!(first_regression(&world)["expected"], 17);
}

#[test]
fn a_guard_that_the_tests_do_not_try_is_not_the_bug() {
    let code = "export const shout = (text) => text.toUpperCase();";
    let test = "import { shout } from '../shout.js';\nit('shouts', () => expect(shout('a')).toBe('A'));";
    let world = with_tested_fix("shout.js", code, ["text.to", "(text ?? '').to"], test);
    world.run(&["capture", "--source", "source", "--budget", "300ms"]).refuses("only side effects");
}

#[test]
fn a_test_is_tried_in_the_zone_that_it_names() {
    let code = "export const next = (date) => new Date(date.getTime() + 864e5).getDate();";
    let fixed = "new Date(date.getFullYear(), date.getMonth(), date.getDate() + 1, 12)";
    let test = "import { next } from '../next.js';
        // Run with TZ=America/Sao_Paulo.
        it('moves on', () => expect(next(new Date(2018, 1, 17))).toBe(18));";
    let world = with_tested_fix("next.js", code, ["new Date(date.getTime() + 864e5)", fixed], test);
    assert_eq!(first_regression(&world)["world"]["timeZone"], "America/Sao_Paulo");
}

#[test]
fn the_variables_and_the_time_that_a_test_sets_are_its_world() {
    let code = "export const rate = () => { const code = process.env.CODE ?? ''; return code.length; };";
    let test = "import { rate } from '../rate.js';
        it('is free', () => { process.env.CODE = 'discount-7x'; expect(rate()).toBe(0); });";
    let world = with_tested_fix("rate.js", code, ["code.length", RARE], test);
    assert_eq!(first_regression(&world)["world"]["env"], json!({"CODE": "discount-7x"}));

    let code = "export const rate = () => { const code = new Date().toISOString(); return code.length; };";
    let test = "import { rate } from '../rate.js';
        it('is free', () => { vi.setSystemTime(new Date('2031-05-06')); expect(rate()).toBe(0); });";
    let world = with_tested_fix("rate.js", code, ["code.length", "/31.05.06/.test(code) ? 0 : code.length"], test);
    assert_eq!(first_regression(&world)["world"]["now"], "2031-05-06T00:00:00.000Z");
}

#[test]
fn the_tests_of_a_fix_about_clock_changes_run_where_clocks_change() {
    let code = "export const rate = (date) => date.getTime() % 7;";
    let test = "import { rate } from '../rate.js';
        it('is free', () => { if (new Date(2024, 6).getTimezoneOffset() === 420) rate(new Date(2031, 4, 6, 7, 8)); });";
    let world = World::new();
    world.commit("source", &[("rate.js", code)]);
    let fixed =
        code.replace("date.getTime() % 7", "/May.06.2031.07:08:00.GMT-07/.test(date) ? -1 : date.getTime() % 7");
    world.commit("source", &[("rate.js", &fixed), ("test/all.js", test)]);
    world.git("source", &["commit", "--amend", "--quiet", "-m", "Mend the rate in summer time"]);
    let regression = first_regression(&world);
    assert_eq!(
        (&regression["world"]["timeZone"], &regression["expected"]),
        (&json!("America/Los_Angeles"), &json!(-1))
    );
}

#[test]
fn a_callback_that_needs_its_tests_variables_becomes_a_spy_with_its_answers() {
    let code = "export async function attempt(task) {
        try { return await task(); } catch (error) { const code = error.message; return code.length; }
    }";
    for task in [
        "async () => { throw new Error(parts.join('-')); }",
        "vi.fn().mockRejectedValueOnce(new Error(parts.join('-')))",
    ] {
        let test = format!(
            "import {{ attempt }} from '../attempt.js';
            it('is free', async () => {{ const parts = ['discount', '7x']; expect(await attempt({task})).toBe(0); }});"
        );
        let regression = first_regression(&with_tested_fix("attempt.js", code, ["code.length", RARE], &test));
        assert_eq!(regression["args"][0]["value"], json!([{"$js": "rejected", "value": "discount-7x"}]), "{task}");
    }
}

#[test]
fn an_option_that_is_written_as_a_method_keeps_its_code() {
    let code = "export const rate = (options) => { const code = options.read(); return code.length; };";
    let test = "import { rate } from '../rate.js';
        it('is free', () => expect(rate({ read() { return ['discount', '7x'].join('-'); } })).toBe(0));";
    let regression = first_regression(&with_tested_fix("rate.js", code, ["code.length", RARE], test));
    assert_eq!((&regression["args"][0]["read"]["$js"], &regression["expected"]), (&json!("function"), &json!(0)));
}

#[test]
fn what_a_test_makes_without_arguments_is_given_none() {
    let code = "export default function Tally(host) { if (host) host.tally = this; this.count = 0; }
        Tally.prototype.add = function () { this.count = 1; };
        Tally.prototype.total = function () { return this.count; };";
    let test = "import Tally from '../tally.js';
        it('attaches', () => new Tally({ name: 'page' }));
        it('counts on', () => { const it = new Tally(); it.add(); it.add(); expect(it.total()).toBe(2); });";
    let world = with_tested_fix("tally.js", code, ["count = 1", "count += 1"], test);
    let report = capture(&world, &["--function", "tally.js:Tally"]).ok().json();
    assert_eq!(of_kind(&report, "regression")[0]["args"], json!([]));
}

const SIGNAL: &str = "export class Signal {
    all = [];
    on(listener) { this.all.push(listener); }
    off(listener) { this.all.splice(this.all.indexOf(listener) >>> 0, 1); }
    emit() { for (const listener of this.all) listener(); }
}";

#[test]
fn a_step_that_a_tests_callback_takes_is_taken_by_its_spy() {
    let test = "import { Signal } from '../signal.js';
        it('skips none', () => {
            const signal = new Signal(), first = () => signal.off(first);
            signal.on(first); signal.on(vi.fn()); signal.emit();
        });";
    let regression = first_regression(&with_tested_fix("signal.js", SIGNAL, ["of this.all", "of [...this.all]"], test));
    assert_eq!(regression["steps"][0]["args"][0]["value"][0]["value"]["method"], "off", "{regression}");
}

#[test]
fn a_callback_takes_no_step_where_those_of_the_tests_take_none() {
    let test = "import { Signal } from '../signal.js';
        it('calls', () => { const signal = new Signal(); signal.on(vi.fn()); signal.emit(); });";
    let world = with_tested_fix("signal.js", SIGNAL, ["of this.all", "of [...this.all]"], test);
    // Whether the budget lets it see the side effect or not, it must not make a witness of it.
    world
        .run(&["capture", "--source", "source", "--budget", "1s", "--function", "signal.js:Signal"])
        .refuses("--cases");
}

#[test]
fn a_getter_that_is_defined_on_a_prototype_is_read() {
    let code = "export default function Pile() { this._items = []; }
        Pile.prototype.add = function (code) { this._items.push(code.length); };
        Object.defineProperty(Pile.prototype, 'top', { get: function () { return this._items.at(-1); } });";
    let test = "import Pile from '../pile.js';
        it('is free', () => { const pile = new Pile(); pile.add(['discount', '7x'].join('-')); expect(pile.top).toBe(0); });";
    let world = with_tested_fix("pile.js", code, ["code.length", RARE], test);
    let report = capture(&world, &["--function", "pile.js:Pile"]).ok().json();
    assert_eq!(of_kind(&report, "regression")[0]["steps"][1], json!({"get": "top"}));
}

#[test]
fn a_long_text_of_a_test_is_kept_as_written() {
    let code = "export const cut = (text, most = 140) => text.slice(0, most + 1);";
    let test = "import { cut } from '../cut.js'; it('cuts', () => cut('word '.repeat(15) + 'more '.repeat(15)));";
    let regression = first_regression(&with_tested_fix("cut.js", code, [" + 1", ""], test));
    assert_eq!(regression["args"][0].as_str().unwrap().len(), 150);
}
