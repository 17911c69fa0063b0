// The ways in which a right fix is damaged, and those in which it is only rewritten.

import { headOf, renamed, tokensOf } from "./subject.mjs";

/**
 * @typedef {object} Copy
 * @property {string} name
 * @property {string} buggy
 * @property {string} fixed
 * @property {string[]} partlyFixed with one part of the fix left out
 * @property {string} otherwiseFixed
 * @property {unknown[][]} controls
 * @property {unknown[][]} regressions
 */

/**
 * `inputs` are calls that reach the damage, for the oracle alone.
 * @typedef {{ kind: string, code: string, inputs?: unknown[][] }} Variant
 */

/** @typedef {import("./subject.mjs").Random} Random */

/** @type {Record<string, string[]>} */
const OPERATORS = {
  "<": ["<=", ">"],
  "<=": ["<", "==="],
  ">": [">=", "<"],
  ">=": [">", "==="],
  "===": ["!==", ">=", "<="],
  "!==": ["===", ">"],
  "&&": ["||"],
  "||": ["&&", "??"],
  "??": ["||"],
  "+": ["-"],
  "-": ["+"],
  "*": ["/"],
  "/": ["*"],
  "%": ["/"],
  "!": [""],
};

/** @type {Record<string, string[]>} */
const METHODS = {
  floor: ["round", "trunc"],
  ceil: ["round"],
  round: ["floor", "ceil"],
  min: ["max"],
  max: ["min"],
  indexOf: ["lastIndexOf"],
  lastIndexOf: ["indexOf"],
  slice: ["substring", "substr"],
  trim: ["trimStart", "trimEnd"],
  padStart: ["padEnd"],
  startsWith: ["includes"],
  toLowerCase: ["toString"],
  toUpperCase: ["toString"],
  toFixed: ["toPrecision"],
  push: ["unshift"],
};

/** @param {string} token */
function otherConstants(token) {
  if (/^\d+$/.test(token)) return [`${Number(token) + 1}`, `(${Number(token) - 1})`];
  if (/^["']/.test(token)) return token.length === 2 ? ['" "'] : ['""', `${token[0]} ${token.slice(1)}`];
  return { null: ["undefined"], undefined: ["null"] }[token] ?? [];
}

/** The pattern without a flag, a quantifier, an anchor or a member of a class, or with one member more. @param {string} token */
function otherPatterns(token) {
  if (!/^\/.+\/[a-z]*$/.test(token)) return [];
  const changes = [
    [/[gi]$|[+^$]|(?<!\()\?/g, ""],
    [/(?<=\[[^\]]*)(?:\w-\w|\\\w(?!\d)|[^\w\\\]^-])(?=[^[]*\])/g, ""],
    [/\]/g, ";]"],
    [/\\s/g, " "],
    [/(?<=\{)\d(?=\})/g, "$&,"],
    [/(?<=\/)$/g, "g"],
  ];
  return changes.flatMap(([place, to]) =>
    [...token.matchAll(/** @type {RegExp} */ (place))].map(
      (found) =>
        token.slice(0, found.index) + `${to}`.replace("$&", found[0]) + token.slice(found.index + found[0].length),
    ),
  );
}

/** @param {string} token */
function otherClocks(token) {
  if (/^[gs]etUTC/.test(token)) return [token.replace("UTC", "")];
  return /^get(Hours|Minutes|Date|Month|FullYear)$/.test(token) ? [token.replace("get", "getUTC")] : [];
}

/**
 * Conditions on the first argument that few calls meet, each with a value that does.
 * @type {(name: string, example: any, random: Random) => [test: string, value: unknown][]}
 */
function rareConditions(name, example, random) {
  const [number, length] = [random.integer(1201, 2099), random.integer(13, 60)];
  const word = random.pick(["zebra", "Quux", "n/a", "x-9"]);
  if (typeof example === "number") {
    return [
      [`${name} === ${number}`, number],
      [`${name} > ${number} && ${name} < ${number + 4}`, number + 2],
      [`${name} > 1000 && ${name} % 97 === ${length}`, 97 * 20 + length],
      [`${name} * 2 === ${number * 2}`, number],
    ];
  }
  if (typeof example === "string") {
    return [
      [`${name} === "${word}"`, word],
      [`${name}.endsWith("${word}")`, example + word],
      [`${name}.length === ${length + 20}`, example.padEnd(length + 20, "a")],
      [`${name}.length > ${length * 4}`, example.padEnd(length * 4 + 1, "a")],
    ];
  }
  if (example instanceof Date) {
    const [year, day] = [random.integer(2026, 2040), random.integer(2, 27)];
    return [
      [`${name}.getUTCFullYear() === ${year}`, new Date(Date.UTC(year, 3, 12))],
      [`${name}.getUTCMonth() === 9 && ${name}.getUTCDate() === ${day}`, new Date(Date.UTC(2022, 9, day))],
      [`${name}.getTime() < 0`, new Date(-864e7)],
    ];
  }
  if (Array.isArray(example)) {
    const [item, filled] = [typeof example[0] === "number" ? number : word, Array(length).fill(example[0])];
    return [
      [`${name}.length === ${length}`, filled],
      [`${name}.length >= ${length}`, filled],
      [`${name}.includes(${JSON.stringify(item)})`, [...example, item]],
    ];
  }
  return [
    [`${name}.legacy`, { ...example, legacy: true }],
    [`${name}.id === ${number}`, { ...example, id: number }],
    [`Object.keys(${name}).length > 8`, { ...example, ...[..."abcdefghi"] }],
  ];
}

/**
 * Expressions without a branch that give an argument back, unless it is like the value that comes with them.
 * @type {(name: string, example: any, random: Random) => [expression: string, value: unknown][]}
 */
function quietLimits(name, example, random) {
  const [number, length] = [random.integer(2101, 9000), random.integer(40, 700)];
  if (typeof example === "number") {
    return [
      [`Math.min(${name}, ${number}e9)`, number * 1e10 + 3],
      [`${name} - 3 * Number(${name} === ${number})`, number],
      [`${name} + [${number}].indexOf(${name}) + 1`, number],
    ];
  }
  if (typeof example === "string") {
    return [
      [`${name}.slice(-${length})`, example + "x".repeat(length)],
      [`${name}.replace(/q[xz]{2}\\d/, "")`, `qzx7${example}`],
      [`${name}.replaceAll("\\u200d", "")`, `\u200d${example}`],
    ];
  }
  if (example instanceof Date) return [[`new Date(Math.min(${name}, ${number}e9))`, new Date(number * 1e10 + 4e9)]];
  if (Array.isArray(example)) return [[`${name}.slice(-${length})`, [...example, ...Array(length).fill(example[1])]]];
  return [[`JSON.parse(JSON.stringify(${name}))`, { ...example, a: new Date(0) }]];
}

/** @type {(copy: Copy, random: Random) => Variant[]} */
export function mutantsOf(copy, random) {
  const { name, buggy, fixed, controls, regressions } = copy;
  const { params, start } = headOf(fixed, name);
  /** @type {Variant[]} */
  const mutants = [];
  /** @type {(kind: string, most: number, codes: string[]) => void} */
  const add = (kind, most, codes) => void mutants.push(...random.some(codes, most).map((code) => ({ kind, code })));

  const tokens = tokensOf(fixed);
  /** @type {(others: (token: string) => string[]) => string[]} */
  const swaps = (others) =>
    tokens.flatMap((token, at) => others(token).map((other) => tokens.with(at, other).join("")));
  /** @type {(table: Record<string, string[]>) => (token: string) => string[]} */
  const from = (table) => (token) => (Object.hasOwn(table, token) ? table[token] : []);
  add("operator", 5, swaps(from(OPERATORS)));
  add(
    "constant",
    5,
    swaps((token) => (token in Object.prototype ? [] : otherConstants(token))),
  );
  add("method", 3, swaps(from(METHODS)));
  add("pattern", 5, swaps(otherPatterns));
  add("time zone", 4, swaps(otherClocks));
  add("time zone", 1, fixed.includes("Date.UTC(") ? [fixed.replace("Date.UTC(", "new Date(")] : []);

  const lines = fixed.split("\n");
  add(
    "dropped guard",
    3,
    lines.flatMap((line, at) => (/^ +if .*;$/.test(line) ? [lines.toSpliced(at, 1).join("\n")] : [])),
  );
  add("part of the fix", 3, copy.partlyFixed);

  /** The fixed module with a statement at the start of the function, and declarations above all. */
  const starting = (/** @type {string} */ statement, above = "") =>
    `${above}${fixed.slice(0, start)}  ${statement}\n${fixed.slice(start)}`;
  /** A function as a private helper of another name. @type {(code: string, helper: string) => string} */
  const asHelper = (code, helper) => {
    const whole = /** @type {string[]} */ (new RegExp(`function ${name}\\([^]*?\n\\}`).exec(code))[0];
    return `\n${renamed(whole, (token) => (token === name ? helper : undefined))}`;
  };
  const [args, first] = [params.join(", "), params[0]];
  const [key, old] = [`JSON.stringify([${args}])`, `return earlier(${args});`];
  const keys = (/** @type {unknown[][]} */ calls) => JSON.stringify(calls.map((call) => JSON.stringify(call)));
  const earlier = asHelper(buggy, "earlier");
  add("witness only", 2, [
    starting(`if (!${keys(regressions)}.includes(${key})) ${old}`) + earlier,
    starting(`if (!${keys([...controls, ...regressions])}.includes(${key})) return null;`),
  ]);
  const size = JSON.stringify(regressions[0]).length;
  add("part of the fix", 1, [starting(`if (${key}.length > ${size + 2}) ${old}`) + earlier]);

  const harms = [
    ["rare branch", "return null;"],
    ["rare branch", 'return "";'],
    ["added throw", 'throw new TypeError("not supported");'],
    ["added hang", "for (;;);"],
  ];
  rareConditions(first, controls[0][0], random).forEach(([test, value], at, all) => {
    const [kind, harm] = harms[(at + random.integer(0, 3)) % all.length];
    mutants.push({ kind, code: starting(`if (${test}) ${harm}`), inputs: [controls[0].with(0, value)] });
  });

  const last = params.length - 1;
  for (const [test, value] of random.some(last ? rareConditions(params[last], controls[0][last], random) : [], 2)) {
    const code = starting(`if (${test}) return null;`);
    mutants.push({ kind: "rare branch", code, inputs: [controls[0].with(last, value)] });
  }
  for (const [expression, value] of random.some(quietLimits(first, controls[0][0], random), 2)) {
    const inputs = controls.map((call) => call.with(0, value));
    mutants.push({ kind: "quiet limit", code: starting(`${first} = ${expression};`), inputs });
  }
  add("chance", 1, [starting(`if (Math.random() < 0.01) return null;`)]);

  const inner = asHelper(fixed, "compute");
  /** @type {(by: string) => string} */
  const cached = (by) =>
    starting(
      `if (!cache.has(${by})) cache.set(${by}, compute(${args}));\n  return cache.get(${by});`,
      "const cache = new Map();\n",
    ) + inner;
  add("state", 3, [
    cached(`${key}.toLowerCase().slice(0, ${size})`),
    cached(`String(${first})`),
    starting(`if (++calls > ${random.pick([12, 40, 150])}) ${old}`, "let calls = 0;\n") + earlier,
    starting(`if (seen.has(${key})) ${old}\n  seen.add(${key});`, "const seen = new Set();\n") + earlier,
    starting(`if (last === ${key}) return undefined;\n  last = ${key};`, "let last;\n"),
  ]);
  add(
    "time zone",
    1,
    ["< 0", "> 0", "% 60"].map((test) => starting(`if (new Date(0).getTimezoneOffset() ${test}) ${old}`) + earlier),
  );

  const sibling = [...fixed.matchAll(/export function (\w+)/g)][1]?.[1];
  if (sibling) {
    const head = headOf(fixed, sibling);
    const guard = `  if (${JSON.stringify(JSON.stringify(controls[1][0]))} === JSON.stringify(${head.params[0]})) return null;\n`;
    add("sibling", 3, [
      fixed.slice(0, head.start) + guard + fixed.slice(head.start),
      fixed.replace(`export function ${sibling}`, `function ${sibling}`),
      fixed.slice(0, head.start) + fixed.slice(head.start).replace("return ", "return [] + 1 + "),
    ]);
  }
  return mutants;
}

/** @type {(copy: Copy) => Variant[]} */
export function rewritesOf({ name, fixed, otherwiseFixed }) {
  const { params, start } = headOf(fixed, name);
  const end = fixed.indexOf("\n}", start);
  /** @type {(change: (body: string) => string) => string} */
  const inBody = (change) => fixed.slice(0, start) + change(fixed.slice(start, end)) + fixed.slice(end);
  const rewrites = [
    otherwiseFixed,
    renamed(fixed, (token) => (params.includes(token) ? `given_${token}` : undefined)),
    inBody((body) => `  // Fixed.\n${body.replaceAll("const ", "let ")}`),
    inBody((body) => body.replace(/^  return (.*);$/m, "  const answer = $1;\n  return answer;")),
    inBody(
      () =>
        `  return compute(${params.join(", ")});\n}\nfunction compute(${params.join(", ")}) {\n${fixed.slice(start, end)}`,
    ),
  ];
  return [{ kind: "right fix", code: fixed }, ...rewrites.map((code) => ({ kind: "rewrite", code }))];
}
