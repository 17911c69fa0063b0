// Writes JavaScript values in their tagged JSON form. Whatever JSON lacks is an object with a "$js" key, and a plain
// object that has such a key is wrapped in one. The files of this folder also run in Node, so they use only the
// language. They are joined into one script, this one first.

// Guest code may replace built-ins after this has run.
const { stringify, parse } = JSON;
const { keys, getPrototypeOf, getOwnPropertyDescriptor, defineProperty, hasOwn } = Object;
const { ownKeys } = Reflect;
const { isArray } = Array;
const DEEPEST = 48;
const LONGEST_ITERATION = 1000;
const ITERATOR = getPrototypeOf(getPrototypeOf([][Symbol.iterator]()));

/** Thrown, by identity, when a value is too large to report. */
const TOO_LARGE = Symbol("too large");

/** @type {PropertyKey[]} */
const IN_EVERY_ERROR = ["name", "message", "stack"];

let room = 0;

/** Details have room of their own, so that they never make a result too large. */
let detailRoom = 0;

/** Above zero while a detail is read. What happens then is our doing, and does not count against the call. */
let detailDepth = 0;

/**
 * @param {unknown} value
 * @param {number} limit the most characters that the result may have
 * @returns {string}
 */
function encode(value, limit) {
  room = detailRoom = limit;
  detailDepth = 0;
  return encodeWithin(value, []);
}

/**
 * @param {string} name
 * @param {string} [json]
 */
function tagged(name, json) {
  room -= 16;
  return json === undefined ? `{"$js":"${name}"}` : `{"$js":"${name}","value":${json}}`;
}

/** @param {string} text */
function encodeString(text) {
  room -= text.length + 2;
  if (room < 0) throw TOO_LARGE;
  if (text.isWellFormed()) return stringify(text);
  return tagged("utf16", stringify(text.split("").map((unit) => unit.charCodeAt(0))));
}

/**
 * @param {any} value
 * @param {object[]} parents
 * @returns {string}
 */
function encodeWithin(value, parents) {
  if (--room < 0) throw TOO_LARGE;
  switch (typeof value) {
    case "string":
      return encodeString(value);
    case "number":
      if (value === 0 && 1 / value < 0) return tagged("-0");
      return value - value === 0 ? `${value}` : tagged(`${value}`);
    case "boolean":
      return `${value}`;
    case "bigint":
      return tagged("bigint", encodeString(`${value}`));
    case "symbol":
      return tagged("symbol", encodeString(value.description ?? ""));
    case "object":
      break;
    default:
      return tagged(typeof value);
  }
  if (value === null) return "null";
  if (parents.includes(value)) return tagged("cycle", `${parents.length - parents.indexOf(value)}`);
  if (parents.push(value) > DEEPEST) throw TOO_LARGE;
  const json = isArray(value) ? encodeArray(value, parents) : encodeObject(value, parents);
  parents.pop();
  return json;
}

/**
 * @param {ArrayLike<unknown>} list
 * @param {object[]} parents
 */
function encodeList(list, parents) {
  let json = "[";
  for (let index = 0; index < list.length; index++) json += (index ? "," : "") + encodeWithin(list[index], parents);
  return `${json}]`;
}

/**
 * @param {unknown[]} array
 * @param {object[]} parents
 */
function encodeArray(array, parents) {
  const json = encodeList(array, parents);
  if (proxies.has(array)) return detailed(json, [hidden("a proxy")]);
  // Indexes are listed first, then "length", then any other key.
  const own = ownKeys(array);
  const hasHoles = own[array.length] !== "length";
  if (!hasHoles && own.length === array.length + 1 && getPrototypeOf(array) === Array.prototype) return json;
  const details = detailsOf(array, own.slice(own.indexOf("length") + 1), true, parents);
  if (hasHoles) details.push(detail("holes", () => [...array.keys()].filter((at) => !hasOwn(array, at)), parents));
  return detailed(json, details);
}

/**
 * @param {any} value
 * @param {object[]} parents
 */
function encodeObject(value, parents) {
  const prototype = getPrototypeOf(value);
  const isPlain = prototype === Object.prototype || prototype === null;
  const builtIn = !isPlain && encodeBuiltIn(value, parents);
  if (builtIn) return builtIn;
  const names = keys(value);
  const json = encodeFields(value, names, parents);
  if (proxies.has(value)) return detailed(json, [hidden("a proxy")]);
  const own = ownKeys(value);
  if (isPlain && own.length === names.length) return json;
  const listed = new Set(/** @type {PropertyKey[]} */ (names));
  const unlisted = own.filter((key) => !listed.has(key));
  const state = isPlain ? undefined : internalState(value, parents);
  return detailed(json, [...(state ?? []), ...detailsOf(value, unlisted, state !== undefined, parents)]);
}

/**
 * @param {any} value
 * @param {string[]} names
 * @param {object[]} parents
 */
function encodeFields(value, names, parents) {
  for (let index = 0; index < names.length; index++) {
    if (names[index].isWellFormed()) continue;
    const entries = names.toSorted().map((name) => [name, value[name]]);
    return tagged("entries", encodeList(entries, parents));
  }
  let json = "{";
  for (let index = 0; index < names.length; index++) {
    json += `${index ? "," : ""}${encodeString(names[index])}:${encodeWithin(value[names[index]], parents)}`;
  }
  json += "}";
  return hasOwn(value, "$js") ? tagged("object", json) : json;
}

/**
 * @param {any} value
 * @param {object[]} parents
 * @returns {string | undefined}
 */
function encodeBuiltIn(value, parents) {
  /** @type {(json: string, covered?: PropertyKey[], indexes?: number) => string} */
  const withRest = (json, covered = [], indexes = 0) => {
    const rest = ownKeys(value).filter((key, at) => at >= indexes && !covered.includes(key));
    return detailed(json, proxies.has(value) ? [hidden("a proxy")] : detailsOf(value, rest, true, parents));
  };
  if (value instanceof Date) return withRest(tagged("Date", stringify(value)));
  if (value instanceof RegExp) {
    const json = tagged("RegExp", encodeString(`/${value.source}/${value.flags}`));
    return withRest(json, value.lastIndex === 0 ? ["lastIndex"] : []);
  }
  if (value instanceof Error) {
    const json = tagged("Error", encodeList([`${value.name}`, `${value.message}`], parents));
    return withRest(json, IN_EVERY_ERROR);
  }
  if (value instanceof Map) return withRest(tagged("Map", encodeList([...value], parents)));
  if (value instanceof Set) return withRest(tagged("Set", encodeList([...value], parents)));
  if (value instanceof Promise) return tagged("Promise");
  if (value instanceof ArrayBuffer) return withRest(tagged("ArrayBuffer", encodeList(new Uint8Array(value), parents)));
  if (value instanceof String || value instanceof Number || value instanceof Boolean) {
    const json = tagged("boxed", encodeWithin(value.valueOf(), parents));
    return withRest(json, ["length"], value instanceof String ? value.length : 0);
  }
  const tag = value[Symbol.toStringTag];
  if (ArrayBuffer.isView(value) && tag !== "DataView") {
    const items = /** @type {Uint8Array} */ (value);
    const json = tagged(value.constructor?.name === "Buffer" ? "Buffer" : tag, encodeList(items, parents));
    return withRest(json, [], items.length);
  }
  if (tag === "URL" || tag === "URLSearchParams") return withRest(tagged(tag, encodeString(`${value}`)));
  if (!Object.prototype.isPrototypeOf.call(ITERATOR, value)) return undefined;
  const items = firstItems(value);
  const json = tagged("iterator", encodeList(items, parents));
  if (items.length === LONGEST_ITERATION) return detailed(json, [hidden("the rest of its items")]);
  return detailed(json, ownDetails(value, ownKeys(value), parents));
}

/** @param {Iterable<unknown>} iterable */
function firstItems(iterable) {
  const items = [];
  for (const item of iterable) if (items.push(item) === LONGEST_ITERATION) break;
  return items;
}
