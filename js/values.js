// The tagged JSON form of JavaScript values. Whatever JSON lacks is an object with a "$js" key, and a plain
// object that has such a key is wrapped in one. This file also runs in Node, so it uses only the language.
//
// An object that has more to it than its fields or items is wrapped as "detailed", with whatever else a caller could
// read. What cannot be read is there as "unknown", so that two such objects are never taken to be equal.

// Guest code may replace built-ins after this has run.
const { stringify, parse } = JSON;
const { keys, getPrototypeOf, getOwnPropertyDescriptor, defineProperty, hasOwn } = Object;
const { ownKeys } = Reflect;
const { isArray } = Array;
const sourceOf = Function.prototype.call.bind(Function.prototype.toString);
const DEEPEST = 48;
const LONGEST_ITERATION = 1000;
const ITERATOR = getPrototypeOf(getPrototypeOf([][Symbol.iterator]()));

/** Thrown, by identity, when a value is too large to report. */
const TOO_LARGE = Symbol("too large");

/** A getter may give an object with getters, and so on without end. */
const DEEPEST_DETAIL = 2;

/** The methods by which an object says what it stands for. They are taken to change nothing. */
const CONVERSIONS = ["toJSON", "toString", "valueOf"];

/** @type {PropertyKey[]} */
const IN_EVERY_ERROR = ["name", "message", "stack"];

/** How much a thrown error's own fields may take up. */
const THROWN_ROOM = 2000;

let room = 0;

/** Details have room of their own, so that they never make a result too large. */
let detailRoom = 0;

/** Above zero while a detail is read. What happens then is our doing, and does not count against the call. */
let detailDepth = 0;

// The language cannot tell a proxy from its target, so each one is noted as it is made.
const proxies = new WeakSet();
const { revocable: realRevocable } = Proxy;
Proxy.revocable = function revocable(target, handler) {
  const made = realRevocable(target, handler);
  proxies.add(made.proxy);
  return made;
};
globalThis.Proxy = new Proxy(Proxy, {
  construct(RealProxy, [target, handler]) {
    const proxy = new RealProxy(target, handler);
    proxies.add(proxy);
    return proxy;
  },
});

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

/** @typedef {[label: string, json: string]} Detail */

/**
 * @param {string} json
 * @param {Detail[]} details
 */
function detailed(json, details) {
  if (details.length === 0) return json;
  const labels = new Set();
  const fields = details.map(([label, value]) => {
    // Two symbols may have one description.
    while (labels.has(label)) label += "'";
    labels.add(label);
    return `${stringify(label.toWellFormed())}:${value}`;
  });
  return `{"$js":"detailed","value":${json},"details":{${fields.join(",")}}}`;
}

/** @param {string} what */
const unknown = (what) => `{"$js":"unknown","value":"${what}"}`;

/** @type {(what: string) => Detail} */
const hidden = (what) => ["hidden", unknown(what)];

/**
 * Reads something that the call itself did not. A failure makes it unknown, and leaves the call as it was.
 * @param {string} label
 * @param {() => unknown} read
 * @param {object[]} parents
 * @returns {Detail}
 */
function detail(label, read, parents) {
  const [roomBefore, depthBefore] = [room, parents.length];
  if (detailDepth++ === 0) room = detailRoom;
  try {
    return [label, encodeWithin(read(), parents)];
  } catch (error) {
    return [label, unknown(error === TOO_LARGE ? "too large" : "unreadable")];
  } finally {
    parents.length = depthBefore;
    if (--detailDepth === 0) [detailRoom, room] = [room, roomBefore];
  }
}

/** @param {PropertyKey} key */
const labelOf = (key) => (typeof key === "symbol" ? `[${key.toString()}]` : `.${key}`);

/** @type {(value: any, own: PropertyKey[], parents: object[]) => Detail[]} */
const ownDetails = (value, own, parents) => own.map((key) => detail(labelOf(key), () => value[key], parents));

/**
 * All that a built-in without a tag of its own holds, where it has a way to tell.
 * @param {any} value
 * @param {object[]} parents
 * @returns {Detail[] | undefined}
 */
function internalState(value, parents) {
  const tag = value[Symbol.toStringTag];
  if (typeof tag !== "string") return undefined;
  /** @type {(read: () => unknown) => Detail[]} */
  const state = (read) => [detail(tag, read, parents)];
  if (tag === "DataView") return state(() => new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
  if (tag.startsWith("Temporal.") || tag === "Intl.Locale") return state(() => value.toString());
  if (tag.startsWith("Intl.")) return state(() => value.resolvedOptions());
  if (tag === "BigInt" || tag === "Symbol") return state(() => value.valueOf());
  return undefined;
}

/** @param {unknown} value */
const isNative = (value) => typeof value === "function" && sourceOf(value).endsWith("{ [native code] }");

/**
 * Whether the encoding of a built-in covers this prototype and those above it. Node writes some of them in JavaScript.
 * @param {any} prototype
 */
function isOfBuiltIn(prototype) {
  if (!hasOwn(prototype, "constructor")) return false;
  const { constructor } = prototype;
  return isNative(constructor) || ["Buffer", "URL", "URLSearchParams"].includes(constructor?.name);
}

/**
 * What a caller could read of an object besides its fields or items: other keys of its own, and what it inherits.
 * @param {any} value
 * @param {PropertyKey[]} own the keys of its own that are not encoded yet
 * @param {boolean} isBuiltIn
 * @param {object[]} parents
 */
function detailsOf(value, own, isBuiltIn, parents) {
  const details = ownDetails(value, own, parents);
  const prototypes = [];
  for (let above = getPrototypeOf(value); above && above !== Object.prototype; above = getPrototypeOf(above)) {
    if (proxies.has(above)) return [...details, hidden("a proxy")];
    if (isBuiltIn && isOfBuiltIn(above)) break;
    prototypes.push(above);
  }
  if (prototypes.length === 0) return details;

  const owner = prototypes.find((prototype) => hasOwn(prototype, "constructor"));
  if (owner) details.push(detail("class", () => owner.constructor.name, parents));
  const secret = prototypes.map(secretOf).find(Boolean);
  // The getters of an object without secrets tell little that its fields do not, so they are not followed far.
  const runsCode = detailDepth < (secret ? DEEPEST_DETAIL : 1);
  const seen = new Set(["constructor", ...ownKeys(value)]);
  for (const prototype of prototypes) {
    for (const key of ownKeys(prototype)) {
      if (seen.has(key)) continue;
      seen.add(key);
      const member = /** @type {PropertyDescriptor} */ (getOwnPropertyDescriptor(prototype, key));
      const isMethod = typeof member.value === "function";
      if ((isMethod || member.get) && !runsCode) continue;
      if (!isMethod) details.push(detail(labelOf(key), () => value[key], parents));
      else if (key === Symbol.iterator) details.push(detail("items", () => firstItems(value), parents));
      else if (CONVERSIONS.includes(/** @type {string} */ (key))) {
        details.push(detail(`${labelOf(key)}()`, () => value[key](), parents));
      }
    }
  }
  if (secret) details.push(hidden(secret));
  return details;
}

/** @type {WeakMap<object, string>} */
const secrets = new WeakMap();

/**
 * What the methods of a prototype can reach and we cannot; empty if they work on an object's fields alone.
 * @param {any} prototype
 */
function secretOf(prototype) {
  if (!secrets.has(prototype)) secrets.set(prototype, findSecret(prototype));
  return secrets.get(prototype);
}

/** @param {any} prototype */
function findSecret(prototype) {
  const { constructor } = prototype;
  const isClass = typeof constructor === "function" && constructor.prototype === prototype;
  if (isClass && isNative(constructor)) return "internal state";
  if (isClass && sourceOf(constructor).includes(".#")) return "private fields";
  for (const key of ownKeys(prototype)) {
    const { value, get = value } = /** @type {PropertyDescriptor} */ (getOwnPropertyDescriptor(prototype, key));
    if (key === "constructor" || typeof get !== "function") continue;
    const source = sourceOf(get);
    if (!isClass || !/\bthis\b/.test(source)) return "what its methods close over";
    // `fields.get(this)` is how private fields were written before the language had them, and how they are compiled.
    if (/[(,]\s*this\s*[,)]/.test(source)) return "state that its methods look up";
  }
  return "";
}

/**
 * @param {string} json
 * @returns {any}
 */
function decode(json) {
  reviving.length = 0;
  return json.includes('"$js"') ? revive(parse(json)) : parse(json);
}

/** @type {object[]} The objects around the value that is being revived, to which a `cycle` may lead back. */
const reviving = [];

/** @param {any} plain */
function reviveFields(plain) {
  reviving.push(plain);
  for (const name of keys(plain)) defineProperty(plain, name, { value: revive(plain[name]) });
  reviving.pop();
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
    case "inheriting":
      return Object.setPrototypeOf(revive(value[1]), revive(value[0]));
    case "function":
      return Function(`return (${value ?? "() => {}"})`)();
    case "spy":
      return makeSpy(value, plain.name);
    case "cycle":
      return reviving.at(-value);
    case "repeated":
      return repeated(revive(value));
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
  const text = `"name":${stringify(name.toWellFormed())},"message":${stringify(message.toWellFormed())}`;
  const carried = encodeCarried(error);
  return `{"threw":{${text}${carried && `,"carries":${carried}`}}}`;
}

/**
 * What a thrown object holds besides a name and a message, such as a code or a cause; empty if nothing.
 * @param {unknown} error
 */
function encodeCarried(error) {
  if (typeof error !== "object" || error === null) return "";
  try {
    // Most throws in a search are of this kind, from functions that were given what they do not take.
    const isUsual = getPrototypeOf(error) === TypeError.prototype && keys(error).length === 0;
    if (isUsual && !hasOwn(error, "cause")) return "";
    if (!(error instanceof Error)) return encode(error, THROWN_ROOM);
    room = detailRoom = THROWN_ROOM;
    detailDepth = 0;
    const own = ownKeys(error).filter((key) => !IN_EVERY_ERROR.includes(key));
    const details = detailsOf(error, own, true, [error]);
    return details.length ? detailed("{}", details) : "";
  } catch {
    return unknown("unreadable");
  }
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
  return isLimit(error) ? stopped("memory", `it hit a memory limit (${error.message})`) : encodeThrown(error);
}

/**
 * @param {unknown} error
 * @returns {error is RangeError}
 */
function isLimit(error) {
  const signs = /call stack size|Invalid string length|allocation failed/;
  return error instanceof RangeError && signs.test(error.message);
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
