// node:path as it is on POSIX systems. Whatever depends on the working folder is denied.

const { expect, lack, lacking, wrongType } = load("support");

/** @param {string} text */
function segmentsOf(text) {
  /** @type {string[]} */
  const segments = [];
  for (const segment of text.split("/")) {
    if (segment === ".." && segments.length && segments.at(-1) !== "..") segments.pop();
    else if (segment === ".." ? text[0] !== "/" : segment && segment !== ".") segments.push(segment);
  }
  return segments;
}

/** @param {string} text */
function isAbsolute(text) {
  expect(text, "string", "path");
  return text[0] === "/";
}

/** @param {string} text */
function normalize(text) {
  const root = isAbsolute(text) ? "/" : "";
  const body = segmentsOf(text).join("/");
  return root && !body ? root : root + (body || ".") + (text.endsWith("/") ? "/" : "");
}

/** @param {string[]} parts */
function join(...parts) {
  parts.forEach(isAbsolute);
  return normalize(parts.filter(Boolean).join("/"));
}

/** @param {string[]} parts */
function resolve(...parts) {
  const start = parts.findLastIndex((part, at) => {
    expect(part, "string", `paths[${at}]`);
    return part[0] === "/";
  });
  return start < 0 ? lack("the working folder") : `/${segmentsOf(parts.slice(start).join("/")).join("/")}`;
}

/** @type {(from: string, to: string) => string} */
function relative(from, to) {
  expect(from, "string", "from");
  expect(to, "string", "to");
  if (from === to) return "";
  const [start, end] = [from, to].map(segmentsOf);
  if (isAbsolute(from) !== isAbsolute(to) || start[0] === ".." || end[0] === "..") lack("the working folder");
  let shared = 0;
  while (shared < start.length && start[shared] === end[shared]) shared++;
  return [...start.slice(shared).fill(".."), ...end.slice(shared)].join("/");
}

/**
 * The last segment, and all that stands before it.
 * @param {string} text
 */
function split(text) {
  isAbsolute(text);
  let end = text.length;
  while (text[end - 1] === "/") end--;
  const start = end && text.lastIndexOf("/", end - 1) + 1;
  return { before: text.slice(0, start), base: text.slice(start, end) };
}

/** @param {string} text */
function dirname(text) {
  const { before } = split(text);
  if (before.length < 2) return isAbsolute(text) ? "/" : ".";
  return before === "//" ? before : before.slice(0, -1);
}

/** @type {(text: string, suffix?: string) => string} */
function basename(text, suffix = "") {
  expect(suffix, "string", "suffix");
  const { base } = split(text);
  if (suffix === text) return "";
  // Node's matching runs over the segment's edge in these cases.
  if (
    suffix &&
    suffix.length <= text.length &&
    (!base || suffix.includes("/") || (suffix.endsWith(base) && text.endsWith("/")))
  ) {
    lack("`path.basename` with such a suffix");
  }
  return suffix && base !== suffix && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base;
}

/** @param {string} text */
function extname(text) {
  const { base } = split(text);
  const dot = base.lastIndexOf(".");
  return dot > 0 && base !== ".." ? base.slice(dot) : "";
}

/** @param {string} text */
function parse(text) {
  const { before, base } = split(text);
  const root = isAbsolute(text) ? "/" : "";
  const ext = before === "/" && base === ".." ? "." : extname(text);
  return { root, dir: before.slice(0, -1) || root, base, ext, name: base.slice(0, base.length - ext.length) };
}

/** @param {any} parts */
function format(parts) {
  if (typeof parts !== "object" || parts === null || Array.isArray(parts)) {
    throw wrongType('"pathObject" argument', "of type object", parts);
  }
  const { root, name, ext } = parts;
  const base = parts.base || `${name || ""}${ext && ext[0] !== "." ? "." : ""}${ext || ""}`;
  const dir = parts.dir || root;
  return dir ? `${dir}${dir === root ? "" : "/"}${base}` : base;
}

const functions = { resolve, normalize, isAbsolute, join, relative, dirname, basename, extname, format, parse };
const OTHERS = "toNamespacedPath matchesGlob _makeLong";
const posix = lacking({ ...functions, sep: "/", delimiter: ":" }, "path", OTHERS);
const win32 = lacking({ sep: "\\", delimiter: ";" }, "path.win32", `${Object.keys(functions).join(" ")} ${OTHERS}`);
Object.assign(win32, { posix, win32 });

export default Object.assign(posix, { posix, win32 });
