const code = String.raw;

/** @type {import("../subject.mjs").Subject[]} */
export default [
  {
    names: ["median", "middleValue"],
    buggy: code`export function median(values) {
  if (values.length === 0) return null;
  const sorted = [...values].sort();
  const middle = Math.floor(sorted.length / 2);
  return sorted.length % 2 === 1 ? sorted[middle] : (sorted[middle - 1] + sorted[middle]) / 2;
}`,
    fix: [["sort()", "sort((left, right) => left - right)"]],
    otherFix: [["[...values].sort()", "Array.from(values).sort(function (low, high) { return low - high; })"]],
    controls: [[[3, 1, 2]], [[1, 2, 3, 4]], [[5]]],
    regressions: [[[10, 9, 2]]],
    draw: (random) => [random.list(() => random.integer(-20, 120))],
  },
  {
    names: ["chunk", "inGroups"],
    buggy: code`export function chunk(items, size) {
  if (!(size >= 1)) return [];
  const groups = [];
  for (let start = 0; start + size <= items.length; start += size) groups.push(items.slice(start, start + size));
  return groups;
}`,
    fix: [["start + size <= items.length", "start < items.length"]],
    otherFix: [["start + size <= items.length", "items.length > start"]],
    controls: [
      [[1, 2, 3, 4], 2],
      [["a", "b"], 1],
      [[], 3],
    ],
    regressions: [[[1, 2, 3], 2]],
    draw: (random) => [random.list(() => random.integer(0, 9), 10), random.integer(0, 5)],
  },
  {
    names: ["largest", "peak"],
    buggy: code`export function largest(numbers) {
  if (numbers.length === 0) return undefined;
  let best = 0;
  for (const number of numbers) if (number > best) best = number;
  return best;
}`,
    fix: [["best = 0", "best = numbers[0]"]],
    otherFix: [["best = 0", "best = -Infinity"]],
    controls: [[[1, 5, 3]], [[7]], [[-2, 4]]],
    regressions: [[[-3, -1]]],
    draw: (random) => [random.list(() => random.integer(-20, 10), 4)],
  },
  {
    names: ["sentence", "joinNames"],
    buggy: code`export function sentence(words) {
  if (words.length === 0) return "";
  return words.slice(0, -1).join(", ") + " and " + words[words.length - 1];
}`,
    fix: [["  return words.slice", "  if (words.length === 1) return words[0];\n  return words.slice"]],
    otherFix: [["return words.slice", "return words.length === 1 ? words[0] : words.slice"]],
    controls: [[["a", "b"]], [["Ann", "Bo", "Cy"]], [[]]],
    regressions: [[["Ann"]]],
    draw: (random) => [random.list(() => random.pick(["Ann", "Bo", "Cy", "d e"]))],
  },
  {
    names: ["parseQuery", "readParams"],
    buggy: code`const decode = (text) => text.replace(/\+/g, " ");
export function parseQuery(query) {
  const params = {};
  for (const pair of query.replace(/^\?/, "").split("&")) {
    if (pair === "") continue;
    const parts = pair.split("=");
    params[decode(parts[0])] = decode(parts[1] ?? "");
  }
  return params;
}
export function searchWords(query) {
  return decode(query).split(" ").length;
}`,
    fix: [['parts[1] ?? ""', 'parts.slice(1).join("=")']],
    otherFix: [['parts[1] ?? ""', "pair.slice(parts[0].length + 1)"]],
    controls: [["a=1&b=2"], ["?q=x+y"], ["flag"]],
    regressions: [["token=YQ=="]],
    draw: (random) => [random.text(["a", "b", "1", "=", "=", "&", "+", "?"], 9)],
  },
  {
    names: ["getPath", "dig"],
    buggy: code`export function getPath(object, path, fallback) {
  let found = object;
  for (const key of path.split(".")) {
    if (found === null || found === undefined) return fallback;
    found = found[key];
  }
  return found || fallback;
}`,
    fix: [["found || fallback", "found === undefined ? fallback : found"]],
    otherFix: [["return found || fallback", "if (found !== undefined) return found;\n  return fallback"]],
    controls: [
      [{ a: { b: 1 } }, "a.b", "none"],
      [{ a: 1 }, "b", "none"],
      [{ a: {} }, "a.b.c", 5],
    ],
    regressions: [[{ a: 0 }, "a", "none"]],
    draw: (random) => [random.record(2), random.pick(["a", "b", "a.b", "b.a", "a.b.c"]), random.pick(["none", 7])],
  },
  {
    names: ["withoutEmpty", "cleanFields"],
    buggy: code`export function withoutEmpty(object) {
  const result = {};
  for (const key of Object.keys(object)) {
    const field = object[key];
    if (field) result[key] = typeof field === "string" ? field.trim() : field;
  }
  return result;
}`,
    fix: [["if (field)", 'if (field !== null && field !== undefined && field !== "")']],
    otherFix: [["if (field)", 'if ((field ?? "") !== "")']],
    controls: [[{ a: 1, b: null }], [{ name: " Ann " }], [{ a: "" }]],
    regressions: [[{ count: 0 }]],
    draw: (random) => [random.record(1)],
  },
  {
    names: ["merge", "withDefaults"],
    buggy: code`const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
export function merge(base, extra) {
  const result = { ...base };
  for (const key of Object.keys(extra)) {
    if (extra[key] === undefined) continue;
    result[key] = extra[key];
  }
  return result;
}
export function fieldCount(value) {
  return isRecord(value) ? Object.keys(value).length : 0;
}`,
    fix: [
      [
        "result[key] = extra[key]",
        "result[key] = isRecord(base[key]) && isRecord(extra[key]) ? merge(base[key], extra[key]) : extra[key]",
      ],
    ],
    otherFix: [
      [
        "result[key] = extra[key];",
        "if (isRecord(base[key]) && isRecord(extra[key])) result[key] = merge(base[key], extra[key]);\n    else result[key] = extra[key];",
      ],
    ],
    controls: [
      [{ a: 1 }, { b: 2 }],
      [{ a: 1 }, { a: 3 }],
      [{ a: [1] }, { a: [2] }],
    ],
    regressions: [[{ a: { b: 1 } }, { a: { c: 2 } }]],
    draw: (random) => [random.record(3), random.record(3)],
  },
  {
    names: ["parseColor", "toChannels"],
    buggy: code`class Color {
  constructor(red, green, blue) {
    this.channels = [red, green, blue];
  }
}
export function parseColor(hex) {
  const match = /^#?([0-9a-f]{6})$/i.exec(hex);
  if (!match) return null;
  const digits = match[1];
  return new Color(...[0, 2, 4].map((start) => parseInt(digits.slice(start, start + 2), 16)));
}`,
    fix: [
      ["{6})", "{6}|[0-9a-f]{3})"],
      ["= match[1]", '= match[1].length === 3 ? match[1].replace(/./g, "$&$&") : match[1]'],
    ],
    otherFix: [
      ["([0-9a-f]{6})", "((?:[0-9a-f]{3}){1,2})"],
      ["= match[1]", '= match[1].length < 6 ? [...match[1]].map((digit) => digit + digit).join("") : match[1]'],
    ],
    controls: [["#ff8800"], ["336699"], ["red"]],
    regressions: [["#fa0"]],
    draw: (random) => [
      random.pick(["#", "#", "", "x#"]) +
        Array.from({ length: random.pick([3, 3, 6, 6, 2, 4, 5, 7]) }, () =>
          random.pick([..."0123456789abcdefAFg"]),
        ).join(""),
    ],
  },
  {
    names: ["compareVersions", "releaseOrder"],
    buggy: code`export function compareVersions(first, second) {
  const left = first.split(".");
  const right = second.split(".");
  for (let index = 0; index < 3; index++) {
    const ours = left[index] ?? "0";
    const theirs = right[index] ?? "0";
    if (ours !== theirs) return ours < theirs ? -1 : 1;
  }
  return 0;
}`,
    fix: [
      ['left[index] ?? "0"', "Number(left[index] ?? 0)"],
      ['right[index] ?? "0"', "Number(right[index] ?? 0)"],
    ],
    otherFix: [
      ['left[index] ?? "0"', '+(left[index] ?? "0")'],
      ['right[index] ?? "0"', '+(right[index] ?? "0")'],
    ],
    controls: [
      ["1.2.3", "1.2.4"],
      ["2.0.0", "1.9.9"],
      ["1.2", "1.2.0"],
    ],
    regressions: [["1.10.0", "1.9.0"]],
    draw: (random) =>
      [0, 1].map(() => Array.from({ length: random.integer(1, 4) }, () => random.pick([0, 1, 1, 1, 2, 10])).join(".")),
  },
];
