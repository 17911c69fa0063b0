// The tagged JSON form of JavaScript values. Whatever JSON lacks is an object with a "$js" key, and a plain
// object that has such a key is wrapped in one. This file also runs in Node, so it uses only the language.

// Guest code may replace built-ins after this has run.
const { stringify, parse } = JSON;
const { keys, getPrototypeOf, defineProperty, hasOwn } = Object;
const { isArray } = Array;
const DEEPEST = 48;
const LONGEST_ITERATION = 1000;
const ITERATOR = getPrototypeOf(getPrototypeOf([][Symbol.iterator]()));

/** Thrown, by identity, when a value is too large to report. */
const TOO_LARGE = Symbol("too large");

let room = 0;

/**
 * @param {unknown} value
 * @param {number} limit the most characters that the result may have
 * @returns {string}
 */
function encode(value, limit) {
  room = limit;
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
  const json = isArray(value) ? encodeList(value, parents) : encodeObject(value, parents);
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
 * @param {any} value
 * @param {object[]} parents
 */
function encodeObject(value, parents) {
  const prototype = getPrototypeOf(value);
  const builtIn = prototype !== null && prototype !== Object.prototype && encodeBuiltIn(value, parents);
  if (builtIn) return builtIn;
  const names = keys(value);
  if (!names.every((name) => name.isWellFormed())) {
    return tagged(
      "entries",
      encodeList(
        names.sort().map((name) => [name, value[name]]),
        parents,
      ),
    );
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
  if (value instanceof Date) return tagged("Date", stringify(value));
  if (value instanceof RegExp) return tagged("RegExp", encodeString(`/${value.source}/${value.flags}`));
  if (value instanceof Error) return tagged("Error", encodeList([`${value.name}`, `${value.message}`], parents));
  if (value instanceof Map) return tagged("Map", encodeList([...value], parents));
  if (value instanceof Set) return tagged("Set", encodeList([...value], parents));
  if (value instanceof Promise) return tagged("Promise");
  if (value instanceof ArrayBuffer) return tagged("ArrayBuffer", encodeList(new Uint8Array(value), parents));
  if (value instanceof String || value instanceof Number || value instanceof Boolean) {
    return tagged("boxed", encodeWithin(value.valueOf(), parents));
  }
  const tag = value[Symbol.toStringTag];
  if (ArrayBuffer.isView(value) && tag !== "DataView") {
    return tagged(
      value.constructor?.name === "Buffer" ? "Buffer" : tag,
      encodeList(/** @type {any} */ (value), parents),
    );
  }
  if (tag === "URL" || tag === "URLSearchParams") return tagged(tag, encodeString(`${value}`));
  if (!Object.prototype.isPrototypeOf.call(ITERATOR, value)) return undefined;
  const items = [];
  for (const item of value) if (items.push(item) === LONGEST_ITERATION) break;
  return tagged("iterator", encodeList(items, parents));
}

/**
 * @param {string} json
 * @returns {any}
 */
function decode(json) {
  return json.includes('"$js"') ? revive(parse(json)) : parse(json);
}

/** @param {any} plain */
function reviveFields(plain) {
  for (const name of keys(plain)) defineProperty(plain, name, { value: revive(plain[name]) });
  return plain;
}

/**
 * @param {any} plain
 * @returns {any}
 */
function revive(plain) {
  if (typeof plain !== "object" || plain === null) return plain;
  if (!hasOwn(plain, "$js")) return reviveFields(plain);
  const { $js: tag, value } = plain;
  const scope = /** @type {any} */ (globalThis);
  switch (tag) {
    case "undefined":
      return undefined;
    case "NaN":
    case "Infinity":
    case "-Infinity":
    case "-0":
      return Number(tag);
    case "bigint":
      return BigInt(value);
    case "symbol":
      return Symbol(value);
    case "utf16":
      return String.fromCharCode(...value);
    case "object":
      return reviveFields(value);
    case "entries":
      return Object.fromEntries(revive(value));
    case "function":
      return Function(`return (${value ?? "() => {}"})`)();
    case "Date":
      return new Date(value ?? NaN);
    case "RegExp":
      return new RegExp(value.slice(1, value.lastIndexOf("/")), value.slice(value.lastIndexOf("/") + 1));
    case "Error":
      return value[0].endsWith("Error") && hasOwn(scope, value[0])
        ? new scope[value[0]](value[1])
        : defineProperty(new Error(value[1]), "name", { value: value[0] });
    case "boxed":
      return Object(revive(value));
    case "iterator":
      return revive(value).values();
    case "ArrayBuffer":
      return new Uint8Array(value).buffer;
    case "Buffer":
      return scope.Buffer.from(value);
    default:
      return new scope[tag](revive(value));
  }
}

/**
 * What was thrown, as an outcome.
 * @param {any} error
 */
function encodeThrown(error) {
  const isError = typeof error === "object" && error !== null && typeof error.name === "string";
  let message = "";
  try {
    message = String(isError ? error.message : error).slice(0, 500);
  } catch {
    // Some objects cannot be made text; the name still tells them apart.
  }
  const name = isError ? error.name.slice(0, 100) : typeof error;
  return `{"threw":{"name":${stringify(name.toWellFormed())},"message":${stringify(message.toWellFormed())}}}`;
}

/**
 * @param {string} kind
 * @param {string} detail
 */
function stopped(kind, detail) {
  return `{"stopped":{"kind":"${kind}","detail":${stringify(detail.toWellFormed())}}}`;
}

/**
 * The outcome of a call that threw, which may be a limit that it hit.
 * @param {unknown} error
 */
function encodeFailure(error) {
  if (error === TOO_LARGE) return stopped("output", "its result is over the output limit");
  if (error instanceof RangeError && /call stack size|Invalid string length|allocation failed/.test(error.message)) {
    return stopped("memory", `it hit a memory limit (${error.message})`);
  }
  return encodeThrown(error);
}

/**
 * Calls a function, through the user's mapping if there is one.
 * @param {Function} target
 * @param {Function | undefined} mapping
 * @param {unknown[]} args
 */
function callMapped(target, mapping, args) {
  return mapping ? mapping(target, ...args) : target(...args);
}
