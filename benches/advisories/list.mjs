// Security fixes of npm packages, and published bundles of other packages that hold the code before or after.
// A model chose them from what it knew, and located the copies.

/**
 * @typedef {object} Copies
 * @property {[string, string][]} bundles A release and its file: first with the old code, then with the new.
 * @property {RegExp} start Where a function that holds the copy starts, in both.
 * @property {string} attack Code for Node. `cut` is that function, `load()` runs it as a CommonJS module, and
 *   `isSlow(call)` and `pollutes(call)` say whether the attack worked.
 */

/** @typedef {{fix: string, set: "tuning" | "held-out", bug: string, copies?: Copies}} Advisory */

const PROTOTYPE = "Prototype pollution";
const SLOW = "ReDoS";

/** @type {[string, string][]} */
const CREATE_NEXT_APP = [
  ["create-next-app@9.4.4", "dist/index.js"],
  ["create-next-app@12.3.4", "dist/index.js"],
];

/** @type {Advisory[]} */
export const ADVISORIES = [
  {
    fix: "minimist@1.2.5..1.2.6",
    set: "tuning",
    bug: PROTOTYPE,
    copies: {
      bundles: CREATE_NEXT_APP,
      start: /(function\(e\)|e=>)\{e\.exports=function\(e,t\)\{if\(!t\)t=\{\};var r=\{bools/,
      attack: `pollutes(() => load()(["--_.concat.constructor.prototype.polluted", "yes"]))`,
    },
  },
  {
    fix: "ini@1.3.5..1.3.6",
    set: "tuning",
    bug: PROTOTYPE,
    copies: {
      bundles: CREATE_NEXT_APP,
      start: /(function\(e,t\)|\(e,t\)=>)\{t\.parse=t\.decode=decode/,
      attack: String.raw`pollutes(() => load().parse("[__proto__]\npolluted=yes"))`,
    },
  },
  {
    fix: "cross-spawn@7.0.3..7.0.5",
    set: "tuning",
    bug: SLOW,
    copies: {
      bundles: [
        ["create-vite@5.5.5", "dist/index.mjs"],
        ["create-vite@6.2.0", "dist/index.mjs"],
      ],
      start: /function \w+\(\)\{if\(et\)return [WG];/,
      attack: String.raw`var et, W = {}, G = {}; isSlow((n) => cut().argument("\\".repeat(n) + "x"))`,
    },
  },
  {
    fix: "ansi-regex@5.0.0..5.0.1",
    set: "tuning",
    bug: SLOW,
    copies: {
      bundles: [
        ["prettier@2.2.1", "doc.js"],
        ["prettier@2.8.8", "doc.js"],
      ],
      start: /(?<=var ansiRegex = )\(|function ansiRegex\(/,
      attack: String.raw`isSlow((n) => cut().test("\x1b[" + ";".repeat(n)))`,
    },
  },
  {
    fix: "ms@0.7.0..0.7.1",
    set: "tuning",
    bug: SLOW,
    copies: {
      bundles: [
        ["socket.io-client@1.3.5", "socket.io.js"],
        ["socket.io-client@2.1.1", "dist/socket.io.js"],
      ],
      start: /function parse\(str\) \{\s+var match|function n\(t\)\{if\(t=String\(t\),/,
      attack: `isSlow((n) => cut("5".repeat(n) + " minutea"))`,
    },
  },
  { fix: "minimist@1.2.0..1.2.3", set: "tuning", bug: PROTOTYPE },
  { fix: "set-value@3.0.0..3.0.1", set: "tuning", bug: PROTOTYPE },
  { fix: "mixin-deep@1.3.1..1.3.2", set: "tuning", bug: PROTOTYPE },
  { fix: "y18n@4.0.0..4.0.1", set: "tuning", bug: PROTOTYPE },
  { fix: "dot-prop@5.1.0..5.1.1", set: "tuning", bug: PROTOTYPE },
  { fix: "defu@6.1.4..6.1.5", set: "tuning", bug: PROTOTYPE },
  { fix: "semver@5.7.1..5.7.2", set: "tuning", bug: SLOW },
  { fix: "trim-newlines@3.0.0..3.0.1", set: "tuning", bug: SLOW },
  { fix: "word-wrap@1.2.3..1.2.4", set: "tuning", bug: SLOW },
  { fix: "glob-parent@5.1.1..5.1.2", set: "tuning", bug: SLOW },
  { fix: "path-parse@1.0.6..1.0.7", set: "tuning", bug: SLOW },
  { fix: "hosted-git-info@3.0.7..3.0.8", set: "tuning", bug: SLOW },
  { fix: "deep-extend@0.5.0..0.5.1", set: "tuning", bug: PROTOTYPE },
  { fix: "dset@3.1.3..3.1.4", set: "tuning", bug: PROTOTYPE },
  { fix: "flat@5.0.0..5.0.1", set: "tuning", bug: PROTOTYPE },
  { fix: "object-path@0.11.4..0.11.5", set: "tuning", bug: PROTOTYPE },
  { fix: "@75lb/deep-merge@1.1.1..1.1.2", set: "tuning", bug: PROTOTYPE },
  { fix: "trim@0.0.1..0.0.3", set: "tuning", bug: SLOW },
  { fix: "color-string@1.5.4..1.5.5", set: "tuning", bug: SLOW },
  { fix: "nth-check@2.0.0..2.0.1", set: "tuning", bug: SLOW },
  { fix: "semver-regex@3.1.2..3.1.3", set: "tuning", bug: SLOW },
  { fix: "http-cache-semantics@4.1.0..4.1.1", set: "tuning", bug: SLOW },
  {
    fix: "extend@3.0.1..3.0.2",
    set: "tuning",
    bug: PROTOTYPE,
    copies: {
      bundles: [
        ["quill@1.3.6", "dist/quill.core.js"],
        ["quill@1.3.7", "dist/quill.core.js"],
      ],
      start: /function\(module, exports\) \{\s+'use strict';\s+var hasOwn =/,
      attack: `pollutes(() => load()(true, {}, JSON.parse('{"__proto__": {"polluted": "yes"}}')))`,
    },
  },
  { fix: "hoek@4.2.0..4.2.1", set: "tuning", bug: PROTOTYPE },
  { fix: "json5@2.2.1..2.2.2", set: "tuning", bug: PROTOTYPE },
  { fix: "qs@6.5.2..6.5.3", set: "tuning", bug: PROTOTYPE },
  { fix: "brace-expansion@1.1.11..1.1.12", set: "tuning", bug: SLOW },
  { fix: "normalize-url@4.5.0..4.5.1", set: "tuning", bug: SLOW },
  { fix: "tmpl@1.0.4..1.0.5", set: "tuning", bug: SLOW },
  { fix: "decode-uri-component@0.2.0..0.2.1", set: "tuning", bug: "A crash on malformed input" },
  { fix: "cookie@0.6.0..0.7.0", set: "tuning", bug: "serialize() lets a name set other fields" },
  { fix: "merge@2.1.0..2.1.1", set: "held-out", bug: PROTOTYPE },
  { fix: "just-safe-set@2.2.1..2.2.2", set: "held-out", bug: PROTOTYPE },
  { fix: "assign-deep@1.0.0..1.0.1", set: "held-out", bug: PROTOTYPE },
  { fix: "ssri@6.0.1..6.0.2", set: "held-out", bug: SLOW },
  { fix: "cookiejar@2.1.3..2.1.4", set: "held-out", bug: SLOW },
  { fix: "get-func-name@2.0.0..2.0.1", set: "held-out", bug: SLOW },
];
