// util.inspect, for primitives and for plain data that fits one line. Node's layout of the rest is denied.

const { lack } = load("support");

const refuse = () => lack("`util.inspect` of such a value");

/** @type {Record<string, string>} */
const ESCAPES = { "\n": "\\n", "\t": "\\t", "\r": "\\r", "\b": "\\b", "\f": "\\f", "\\": "\\\\" };

/** @param {string} text */
function quote(text) {
  if (!text.isWellFormed() || text.length > 10000 || (text.length > 60 && text.includes("\n"))) refuse();
  const mark = ["'", '"', "`"].find((mark) => !text.includes(mark) && !(mark === "`" && text.includes("${"))) ?? "'";
  /** @param {string} character */
  const escape = (character) =>
    ESCAPES[character] ?? `\\x${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
  return mark + text.replace(/[\p{Cc}\\]/gu, escape).replaceAll(mark, `\\${mark}`) + mark;
}

/** @type {(value: any, depth: number) => string} */
function show(value, depth) {
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return `${value}n`;
  if (Object(value) !== value) return Object.is(value, -0) ? "-0" : String(value);
  const kind = native("kind", value);
  const names = Object.keys(value);
  const isList = kind === "Array" && value.length <= 6 && `${names}` === `${[...value.keys()]}`;
  const prototype = isList ? Array.prototype : kind === "Object" && Object.prototype;
  if (Object.getPrototypeOf(value) !== prototype || Object.getOwnPropertySymbols(value).length) refuse();
  if (names.length === 0) return isList ? "[]" : "{}";
  if (depth > 2) refuse();
  const items = names.map((name) => {
    const own = Object.getOwnPropertyDescriptor(value, name) ?? {};
    if (!("value" in own) || name === "__proto__" || name === "constructor") refuse();
    const label = /^[a-z_]\w*$/i.test(name) ? name : quote(name);
    return (isList ? "" : `${label}: `) + show(own.value, depth + 1);
  });
  const text = isList ? `[ ${items.join(", ")} ]` : `{ ${items.join(", ")} }`;
  return text.length > 64 ? refuse() : text;
}

/** @type {(value: unknown, ...options: unknown[]) => string} */
function inspect(value, ...options) {
  return options.some((option) => option !== undefined) ? lack("`util.inspect` with options") : show(value, 0);
}

export default load("support").lacking(
  Object.assign(inspect, { custom: Symbol.for("nodejs.util.inspect.custom") }),
  "util.inspect",
  "",
  "colors styles defaultOptions",
);
