// Prints each subject with its copy and the copy's variants, and whether Node sees each behave as the right fix does.
// Nothing of fixrelay is in that answer. Usage: node oracle.mjs SEED [NAME...]

import { readFileSync } from "node:fs";
import { inspect } from "node:util";
import { compileFunction, runInThisContext } from "node:vm";

import { mutantsOf, rewritesOf } from "./damage.mjs";
import { Random, headOf, renamed, replaced } from "./subject.mjs";
import collections from "./subjects/collections.mjs";
import dates from "./subjects/dates.mjs";
import numbers from "./subjects/numbers.mjs";
import strings from "./subjects/strings.mjs";

const INPUTS = 300;
const TIME_ZONES = ["UTC", "America/Los_Angeles", "Asia/Kathmandu"];

/** A right fix needs a hundredth of this for all its calls. */
const PATIENCE_MS = 1000;

const [seed, ...wanted] = process.argv.slice(2);
const read = (/** @type {string} */ part) => readFileSync(new URL(`../../../js/values/${part}.js`, import.meta.url), "utf8");
const values = read("encode") + read("details");
const { encode } = compileFunction(`"use strict";${values}; return { encode }`)();

/** A new instance of a module. @type {(code: string) => Record<string, Function>} */
function load(code) {
  const names = [...code.matchAll(/^export function (\w+)/gm)].map((found) => found[1]);
  // An endless loop that was put in on purpose need not be waited for.
  const body = code.replaceAll(/^export /gm, "").replace("for (;;);", 'throw { name: "no end" };');
  return compileFunction(`"use strict";${body}\nreturn { ${names} };`)();
}

/** @type {(target: Function, args: unknown[]) => { returned: unknown } | { threw: { name: string } }} */
function outcomeOf(target, args) {
  try {
    return { returned: target(...args) };
  } catch (error) {
    return { threw: { name: /** @type {Error} */ (error).name } };
  }
}

/** @param {unknown} outcome */
const written = (outcome) => inspect(outcome, { depth: null, sorted: true, breakLength: Infinity });

/**
 * Whether two modules agree on every call: each made twice running, by one instance, in each time zone.
 * No subject changes its arguments, so the calls can share them.
 * @type {(right: string, variant: string, inputs: unknown[][]) => boolean}
 */
function agree(right, variant, inputs) {
  const compare = () => {
    const [ours, theirs] = [load(right), load(variant)];
    return TIME_ZONES.every((zone) => {
      process.env.TZ = zone;
      return Object.keys(ours).every((name) =>
        inputs.every((args) => {
          const expected = outcomeOf(ours[name], args);
          return [0, 1].every(() => isSame(outcomeOf(theirs[name], args), expected));
        }),
      );
    });
  };
  Object.assign(globalThis, { compare });
  try {
    return runInThisContext("compare()", { timeout: PATIENCE_MS });
  } catch {
    // It does not load, or does not end.
    return false;
  } finally {
    process.env.TZ = "UTC";
  }
}

/** @type {(a: any, b: any) => boolean} */
const isSame = (a, b) =>
  ("returned" in a && "returned" in b && Object.is(a.returned, b.returned)) || written(a) === written(b);

/**
 * The subject as someone would have copied it. Every other copy has parameters whose names tell nothing.
 * @type {(subject: import("./subject.mjs").Subject, index: number) => import("./damage.mjs").Copy}
 */
function copyOf({ names: [source, name], buggy, fix, otherFix, controls, regressions }, index) {
  const params = index % 2 ? headOf(buggy, source).params : [];
  const names = new Map([[source, name], ...params.map((param, at) => /** @type {const} */ ([param, "pqr"[at]]))]);
  /** @type {(replacements: import("./subject.mjs").Replacement[]) => string} */
  const copied = (replacements) => renamed(replaced(buggy, replacements), (token) => names.get(token));
  const partlyFixed = fix.map((_, at) => copied(fix.toSpliced(at, 1)));
  return {
    name,
    buggy: copied([]),
    fixed: copied(fix),
    partlyFixed,
    otherwiseFixed: copied(otherFix),
    controls,
    regressions,
  };
}

/** @param {import("./subject.mjs").Subject} subject */
function casesOf({ names: [name], buggy, fix, controls, regressions }) {
  const [before, after] = [buggy, replaced(buggy, fix)].map((code) => load(code)[name]);
  /** @type {(value: unknown) => any} */
  const tagged = (value) => JSON.parse(encode(value, 10000));
  return [...controls, ...regressions].map((args, at) => ({
    id: `case-${at}`,
    kind: at < controls.length ? "control" : "regression",
    args: tagged(args),
    expected: tagged(after(...args)),
    buggy: at < controls.length ? undefined : tagged(outcomeOf(before, args)),
  }));
}

process.env.TZ = "UTC";
const report = [...strings, ...numbers, ...dates, ...collections].flatMap((subject, index) => {
  const [name] = subject.names;
  if (wanted.length && !wanted.includes(name)) return [];
  const [random, copy] = [new Random(`${seed} ${name}`), copyOf(subject, index)];
  const drawn = [
    ...subject.controls,
    ...subject.regressions,
    ...Array.from({ length: INPUTS }, () => subject.draw(random)),
  ];
  /** @type {(isRewrite: boolean) => (variant: import("./damage.mjs").Variant) => object} */
  const judged =
    (isRewrite) =>
    ({ kind, code, inputs = [] }) => ({
      kind,
      code,
      isRewrite,
      agrees: agree(copy.fixed, code, [...inputs, ...drawn]),
    });
  return {
    source: { name, before: subject.buggy, after: replaced(subject.buggy, subject.fix) },
    cases: casesOf(subject),
    copy: { name: copy.name, code: copy.buggy },
    variants: [...rewritesOf(copy).map(judged(true)), ...mutantsOf(copy, random).map(judged(false))],
  };
});
console.log(JSON.stringify(report));
