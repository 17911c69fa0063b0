// Attacks a copy in Node, with none of fixrelay's code.

import vm from "node:vm";

/** At this size a quadratic pattern takes about a second, and a linear one under a millisecond. */
const LONG_INPUT = 40_000;
const SLOW_MS = 100;

const HELPERS = `
  function load() { const module = { exports: {} }; cut(module, module.exports); return module.exports; }
  function pollutes(call) { call(); return "polluted" in function () {}; }
  function isSlow(call) { const start = cpuMs(); call(${LONG_INPUT}); return cpuMs() - start > ${SLOW_MS}; }
`;

/**
 * @param {string} bundle Its text.
 * @param {import("./list.mjs").Copies} copies
 * @returns {boolean}
 */
export function attackWorks(bundle, { start, attack }) {
  const context = vm.createContext({ cpuMs: () => process.cpuUsage().user / 1000 });
  return vm.runInContext(`${HELPERS} const cut = ${functionAt(bundle, start)}; ${attack}`, context);
}

/**
 * The shortest text from `start` that ends with a brace and parses.
 * @param {string} bundle
 * @param {RegExp} start
 */
function functionAt(bundle, start) {
  const from = bundle.search(start);
  for (let end = bundle.indexOf("}", from); from >= 0 && end >= 0; end = bundle.indexOf("}", end + 1)) {
    const text = bundle.slice(from, end + 1);
    if (parses(`(${text})`)) return text;
  }
  throw new Error(`no function starts at ${start}`);
}

/** @param {string} code */
function parses(code) {
  try {
    return Boolean(new vm.Script(code));
  } catch {
    return false;
  }
}
