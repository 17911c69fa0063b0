const code = String.raw;

/** @type {import("../subject.mjs").Subject[]} */
export default [
  {
    names: ["csvCell", "quoteField"],
    buggy: code`const SPECIAL = /[",]/;
export function csvCell(value) {
  const text = String(value);
  if (SPECIAL.test(text)) return '"' + text.replace(/"/g, '""') + '"';
  return text;
}`,
    fix: [['[",]', code`[",\n\r]`]],
    otherFix: [["SPECIAL.test(text)", code`SPECIAL.test(text) || text.includes("\n") || text.includes("\r")`]],
    controls: [["plain"], ["a,b"], ['say "hi"']],
    regressions: [["two\nlines"]],
    draw: (random) => [random.text(["a", "bc", ",", '"', "\n", "\r", " ", ";", "\t", "1", "é"])],
  },
  {
    names: ["slugify", "toPermalink"],
    buggy: code`export function slugify(title) {
  if (!title) return "untitled";
  return title.toLowerCase().replace(/[^a-z0-9]+/g, "-").replace(/^-|-$/g, "");
}`,
    fix: [["title.toLowerCase()", code`title.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase()`]],
    otherFix: [["title.toLowerCase()", code`title.toLowerCase().normalize("NFD").split(/[\u0300-\u036f]/).join("")`]],
    controls: [["Hello World"], ["Top 10 tips!"], ["  spaced  out "]],
    regressions: [["Crème brûlée"]],
    draw: (random) => [random.text(["Hello", "az", "Z", "é", "Ü", "ñ", "à", " ", "-", "_", "!", "09", "5", "ß"])],
  },
  {
    names: ["escapeHtml", "safeText"],
    buggy: code`const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
export function escapeHtml(text) {
  return text.replace(/[&<>"]/g, (mark) => ENTITIES[mark]);
}
export function attribute(text) {
  return 'title="' + text.trim().slice(0, 20) + '"';
}`,
    fix: [
      ['"&quot;" }', `"&quot;", "'": "&#39;" }`],
      ['[&<>"]', `[&<>"']`],
    ],
    otherFix: [["ENTITIES[mark])", `ENTITIES[mark]).replaceAll("'", "&#39;")`]],
    controls: [["plain"], ["<b>"], ["a & b"]],
    regressions: [["it's"]],
    draw: (random) => [random.text(["a", "some words", "&", "<", ">", '"', "'", " ", "/", "&amp;"], 9)],
  },
  {
    names: ["truncate", "clip"],
    buggy: code`export function truncate(text, max) {
  if (text.length <= max) return text;
  return text.slice(0, max) + "...";
}`,
    fix: [
      [
        'return text.slice(0, max) + "...";',
        'if (max <= 3) return text.slice(0, max);\n  return text.slice(0, max - 3) + "...";',
      ],
    ],
    otherFix: [['text.slice(0, max) + "..."', 'max <= 3 ? text.slice(0, max) : text.slice(0, max - 3).concat("...")']],
    controls: [
      ["short", 10],
      ["exact", 5],
      ["", 4],
    ],
    regressions: [["a long sentence", 8]],
    draw: (random) => [random.text(["a", "word ", "longer words "], 7), random.integer(0, 30)],
  },
  {
    names: ["initials", "avatarLetters"],
    buggy: code`export function initials(name) {
  const parts = name.split(" ");
  return parts.slice(0, 2).map((part) => part[0].toUpperCase()).join("");
}`,
    fix: [['name.split(" ")', code`name.split(/\s+/).filter(Boolean)`]],
    otherFix: [['name.split(" ")', code`name.trim().split(/\s+/).filter((word) => word !== "")`]],
    controls: [["Ann Lee"], ["ann"], ["Mary Jane Watson"]],
    regressions: [["Ann  Lee"]],
    draw: (random) => [random.text(["Ann", "lee", "é", " ", " ", "\t", "\n", "-", "s"])],
  },
  {
    names: ["kebabCase", "dashed"],
    buggy: code`export function kebabCase(name) {
  return name.replace(/([a-z0-9])([A-Z])/g, "$1-$2").replace(/[\s_]+/g, "-").toLowerCase();
}`,
    fix: [["name.replace(", 'name.replace(/([A-Z]+)([A-Z][a-z])/g, "$1-$2").replace(']],
    otherFix: [["name.replace(", 'name.replace(/(?<=[A-Z])(?=[A-Z][a-z])/g, "-").replace(']],
    controls: [["fooBar"], ["foo_bar"], ["Hello World"]],
    regressions: [["XMLHttp"]],
    draw: (random) => [random.text(["foo", "Bar", "XML", "A", "Z", "z", "a", "0", "9", "_", " ", "\t", "-"])],
  },
  {
    names: ["extension", "fileSuffix"],
    buggy: code`const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
export function extension(path) {
  const base = baseName(path);
  const dot = base.indexOf(".");
  return dot < 0 ? "" : base.slice(dot + 1).toLowerCase();
}
export function isHidden(path) {
  return baseName(path).startsWith(".");
}`,
    fix: [
      ['base.indexOf(".")', 'base.lastIndexOf(".")'],
      ["dot < 0", "dot <= 0"],
    ],
    otherFix: [
      ['base.indexOf(".")', 'base.lastIndexOf(".")'],
      ["dot < 0", "!(dot > 0)"],
    ],
    controls: [["a/report.PDF"], ["README"], ["src/index.js"]],
    regressions: [["archive.tar.gz"], [".gitignore"]],
    draw: (random) => [random.text(["a", "src", "JS", ".", ".", "/", "x", "\\"])],
  },
  {
    names: ["maskEmail", "hideAddress"],
    buggy: code`export function maskEmail(email) {
  const at = email.lastIndexOf("@");
  if (at < 1) return email;
  return email.slice(0, 2) + "*".repeat(at - 2) + email.slice(at);
}`,
    fix: [
      [
        "  return email.slice(0, 2)",
        '  if (at <= 2) return "*".repeat(at) + email.slice(at);\n  return email.slice(0, 2)',
      ],
    ],
    otherFix: [
      [
        'return email.slice(0, 2) + "*".repeat(at - 2)',
        'const shown = at > 2 ? 2 : 0;\n  return email.slice(0, shown) + "*".repeat(at - shown)',
      ],
    ],
    controls: [["alice@example.com"], ["no address"], ["bob@x.org"]],
    regressions: [["al@example.com"]],
    draw: (random) => [random.text(["a", "b", "name", "@", "@", ".org"])],
  },
];
