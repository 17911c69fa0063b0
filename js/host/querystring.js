// node:querystring.

const { failure, lack, lacking } = load("support");

/** @param {unknown} value */
function escape(value) {
  const text = typeof value === "object" ? String(value) : `${value}`;
  if (text.isWellFormed()) return encodeURIComponent(text);
  if (!text.slice(0, -1).isWellFormed()) lack("`querystring.escape` of half a surrogate pair");
  throw failure(URIError, "ERR_INVALID_URI", "URI malformed");
}

/** @param {string} text */
function unescape(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    if (typeof text !== "string") lack("`querystring.unescape` of such a value");
    const bytes = text.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
    const { codec } = load("codecs");
    return codec("utf8").decode(codec("latin1").encode(bytes));
  }
}

/** @param {unknown} value */
const primitive = (value) => (/string|bigint|boolean/.test(typeof value) || Number.isFinite(value) ? `${value}` : "");

/** @type {(object: any, separator?: string, equals?: string, options?: any) => string} */
function stringify(object, separator, equals, options) {
  if (typeof object !== "object" || object === null) return "";
  const encode = typeof options?.encodeURIComponent === "function" ? options.encodeURIComponent : escape;
  const fields = Object.entries(object).flatMap(([name, values]) =>
    Array.from(
      Array.isArray(values) ? values : [values],
      (value) => `${encode(name)}${equals || "="}${encode(primitive(value))}`,
    ),
  );
  return fields.join(separator || "&");
}

/** @type {(query: unknown, separator?: string, equals?: string, options?: any) => object} */
function parse(query, separator, equals, options) {
  const fields = Object.create(null);
  if (typeof query !== "string" || !query) return fields;
  const [between, within] = [`${separator || "&"}`, `${equals || "="}`];
  if (between.length !== 1 || within.length !== 1 || options?.decodeURIComponent) {
    lack("`querystring.parse` with such options");
  }
  const most = typeof options?.maxKeys === "number" ? options.maxKeys : 1000;
  /** @param {string} text */
  const decode = (text) => (/%[\da-f]{2}/i.test(text) ? unescape : String)(text.replaceAll("+", " "));
  for (const field of query.split(between, most > 0 && most < Infinity ? most : undefined).filter(Boolean)) {
    const [written, ...rest] = field.split(within);
    const [name, value] = [written, rest.join(within)].map(decode);
    fields[name] = name in fields ? [fields[name], value].flat() : value;
  }
  return fields;
}

export default lacking(
  { escape, unescape, stringify, encode: stringify, parse, decode: parse },
  "querystring",
  "unescapeBuffer",
);
