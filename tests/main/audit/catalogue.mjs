// Runs the catalogue's cases in Node, without any of fixrelay, and prints where the two disagree.
import { readFileSync } from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import vm from "node:vm";

const HANG_MS = 1000;

/**
 * Its text is run in a new context. It gives what the case's calls did, as JSON in the witness's encoding.
 * @param {any} subject
 * @param {any} test
 * @returns {Promise<string>}
 */
async function observe(subject, test) {
  /** @type {Map<number, {at: number, run: () => void}>} */
  const timers = new Map();
  let [clock, lastId] = [0, 0];
  Object.assign(globalThis, {
    setTimeout: (/** @type {() => void} */ run, ms = 0) => (timers.set(++lastId, { at: clock + ms, run }), lastId),
    clearTimeout: (/** @type {number} */ id) => timers.delete(id),
  });
  const wait = async (/** @type {number} */ ms) => {
    for (const end = clock + ms; clock < end; clock++) {
      await Promise.resolve();
      for (const [id, timer] of timers) if (timer.at <= clock && timers.delete(id)) timer.run();
    }
  };
  if (test.world?.now) {
    const now = Date.parse(test.world.now);
    Date.now = () => now;
    globalThis.Date = new Proxy(Date, { construct: (real, args) => Reflect.construct(real, args.length ? args : [now]) });
  }

  /** @type {unknown[][]} */
  const calls = [];
  const spy = (/** @type {any[]} */ answers = []) => (/** @type {unknown[]} */ ...args) => {
    const answer = answers[Math.min(calls.push(args), answers.length) - 1];
    if (answer?.$js === "rejected") return Promise.reject(new Error(answer.value));
    return answer?.$js === "resolved" ? Promise.resolve(answer.value) : answer;
  };
  const args = test.args.map((/** @type {any} */ arg) =>
    arg.$js === "Date" ? new Date(arg.value) : arg.$js === "spy" ? spy(arg.value) : arg,
  );
  const given = JSON.stringify(args);
  /** @type {any} */
  let outcome;
  try {
    const made = test.new ? new subject(...args) : subject(...args);
    let result = made;
    for (const step of test.steps ?? []) {
      if (step.wait) await wait(step.wait);
      else result = step.call ? made(...step.call) : made[step.method](...step.args);
    }
    if (result instanceof Promise) [result] = await Promise.all([result, wait(10_000)]);
    if (result === undefined) result = { $js: "undefined" };
    else if (result instanceof Date) result = { $js: "Date", value: result.toISOString() };
    else if (typeof result === "string" && /\p{Surrogate}/u.test(result)) {
      result = { $js: "utf16", value: result.split("").map((unit) => unit.charCodeAt(0)) };
    }
    outcome = { returned: result };
  } catch (error) {
    outcome = { threw: /** @type {Error} */ (error).name };
  }
  const isKept = JSON.stringify(args) === given;
  const effects = { calls, ends: true, prototypes: Object.keys(Object.prototype), arguments: isKept ? "unchanged" : args };
  return JSON.stringify({ ...outcome, effects });
}

/**
 * @param {string} code
 * @param {any} test
 * @returns {Promise<any>}
 */
async function run(code, test) {
  process.env.TZ = test.world?.timeZone ?? "UTC";
  const name = code.match(/export (?:async )?(?:function|class) (\w+)/)?.[1];
  const plain = code.replace(/^import path .*/m, "").replace("export ", "");
  const script = `${plain}\n(${observe})(${name}, JSON.parse(json))`;
  try {
    const timeout = test.effects?.ends ? HANG_MS : undefined;
    return JSON.parse(await vm.runInNewContext(script, { path, atob, json: JSON.stringify(test) }, { timeout }));
  } catch (error) {
    if (/** @type {any} */ (error).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    return { effects: { ends: false } };
  }
}

/**
 * @param {any} seen
 * @param {any} claim
 * @returns {boolean}
 */
function meets(seen, { expected, throws, notMatching, effects }) {
  if (effects) return Object.keys(effects).every((key) => isDeepStrictEqual(seen.effects[key], effects[key]));
  const text = typeof seen.returned === "string" ? seen.returned : JSON.stringify(seen.returned);
  if (notMatching) return !seen.threw && !new RegExp(notMatching).test(text);
  return throws ? seen.threw === throws : isDeepStrictEqual(seen.returned, expected);
}

const disagreements = [];
let cases = 0;
for (const entry of JSON.parse(readFileSync(process.argv[2], "utf8"))) {
  for (const test of entry.cases) {
    const [before, after] = [await run(entry.before, test), await run(entry.after, test)];
    const { returned, threw } = test.buggy ?? {};
    const buggy = returned?.$js === "effects" ? { effects: returned.value } : { expected: returned, throws: threw?.name };
    const isRight = meets(after, test) && meets(before, test) === (test.kind === "control");
    if (!isRight || (test.buggy && !meets(before, buggy))) disagreements.push([entry.name, test.id, before, after]);
    cases++;
  }
}
console.log(JSON.stringify({ cases, disagreements }));
