const code = String.raw;

/** @type {import("../subject.mjs").Subject[]} */
export default [
  {
    names: ["formatBytes", "humanSize"],
    buggy: code`const UNITS = ["B", "KB", "MB", "GB"];
export function formatBytes(bytes) {
  if (bytes < 1) return "0 B";
  const step = Math.floor(Math.log2(bytes) / 10);
  return Number((bytes / 1024 ** step).toFixed(1)) + " " + UNITS[step];
}
export function unitNames(count) {
  return UNITS.slice(0, count).join(", ");
}`,
    fix: [["Math.floor(Math.log2(bytes) / 10)", "Math.min(Math.floor(Math.log2(bytes) / 10), UNITS.length - 1)"]],
    otherFix: [
      [
        "const step = Math.floor(Math.log2(bytes) / 10);",
        "let step = Math.floor(Math.log2(bytes) / 10);\n  if (step >= UNITS.length) step = UNITS.length - 1;",
      ],
    ],
    controls: [[512], [1536], [5242880]],
    regressions: [[2 ** 41]],
    draw: (random) => [random.pick([random.integer(0, 5), random.magnitude(16), 1024 ** random.integer(0, 5)])],
  },
  {
    names: ["ordinal", "rankLabel"],
    buggy: code`export function ordinal(number) {
  const last = number % 10;
  if (last === 1) return number + "st";
  if (last === 2) return number + "nd";
  if (last === 3) return number + "rd";
  return number + "th";
}`,
    fix: [["  const last", '  if (number % 100 >= 11 && number % 100 <= 13) return number + "th";\n  const last']],
    otherFix: [["number % 10;", "[11, 12, 13].includes(number % 100) ? 0 : number % 10;"]],
    controls: [[1], [22], [104]],
    regressions: [[11]],
    draw: (random) => [random.integer(0, random.pick([30, 250, 2000]))],
  },
  {
    names: ["pageCount", "totalPages"],
    buggy: code`export function pageCount(total, size) {
  if (size <= 0) throw new RangeError("size must be positive");
  return Math.floor(total / size);
}`,
    fix: [["Math.floor", "Math.ceil"]],
    otherFix: [["Math.floor(total / size)", "-Math.floor(-total / size)"]],
    controls: [
      [20, 10],
      [0, 5],
      [100, 25],
    ],
    regressions: [[21, 10]],
    draw: (random) => [random.integer(0, 300), random.integer(-1, 25)],
  },
  {
    names: ["clock", "playTime"],
    buggy: code`const pad = (number) => String(number).padStart(2, "0");
export function clock(seconds) {
  const whole = Math.max(seconds, 0);
  return Math.floor(whole / 60) + ":" + pad(Math.round(whole % 60));
}
export function trackNumber(index) {
  return "#" + pad(index + 1);
}`,
    fix: [["Math.max(seconds, 0)", "Math.round(Math.max(seconds, 0))"]],
    otherFix: [["Math.max(seconds, 0)", "Math.max(Math.round(seconds), 0)"]],
    controls: [[5], [75], [600.2]],
    regressions: [[59.7]],
    draw: (random) => [random.pick([random.integer(-3, 4000), random.integer(0, 20) * 60 - random.integer(0, 9) / 10])],
  },
  {
    names: ["thousands", "withCommas"],
    buggy: code`export function thousands(amount) {
  return String(amount).replace(/\B(?=(\d{3})+(?!\d))/g, ",");
}`,
    fix: [
      ["return String(amount).replace", 'const parts = String(amount).split(".");\n  parts[0] = parts[0].replace'],
      ['",");', '",");\n  return parts.join(".");'],
    ],
    otherFix: [[code`/\B(?=`, code`/\B(?<!\.\d*)(?=`]],
    controls: [[12], [1234], [1234567.5]],
    regressions: [[1234.5678]],
    draw: (random) => [(random.pick([1, 1, -1]) * random.magnitude(11)) / random.pick([1, 1, 100, 10000])],
  },
  {
    names: ["wrapIndex", "cycle"],
    buggy: code`export function wrapIndex(index, length) {
  if (length < 1) return 0;
  return index % length;
}`,
    fix: [["index % length", "((index % length) + length) % length"]],
    otherFix: [["return index % length;", "const rest = index % length;\n  return (rest + length) % length;"]],
    controls: [
      [1, 3],
      [7, 5],
      [4, 4],
    ],
    regressions: [[-1, 3]],
    draw: (random) => [random.integer(-30, 30), random.integer(0, 9)],
  },
  {
    names: ["percent", "share"],
    buggy: code`export function percent(part, total) {
  return Math.min(100, Math.round((part / total) * 100)) + "%";
}`,
    fix: [["  return", '  if (total === 0) return "0%";\n  return']],
    otherFix: [["(part / total)", "(total === 0 ? 0 : part / total)"]],
    controls: [
      [1, 4],
      [2, 3],
      [9, 5],
    ],
    regressions: [[0, 0]],
    draw: (random) => [random.integer(0, 120), random.pick([0, 1, 2, random.integer(0, 200)])],
  },
  {
    names: ["compact", "shortCount"],
    buggy: code`export function compact(count) {
  if (count >= 1000000) return (count / 1000000).toFixed(1) + "M";
  if (count >= 1000) return (count / 1000).toFixed(1) + "k";
  return String(count);
}`,
    fix: [["count >= 1000000", "count >= 999950"]],
    otherFix: [["count >= 1000000", "!(count < 999950) && count >= 1000"]],
    controls: [[12], [1500], [2500000]],
    regressions: [[999999]],
    draw: (random) => [
      random.pick([
        random.magnitude(9),
        random.integer(995, 1005),
        random.integer(999945, 999955),
        random.integer(999900, 1000001),
      ]),
    ],
  },
];
