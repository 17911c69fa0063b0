// An object that has more to it than its fields or items is wrapped as "detailed", with whatever else a caller could
// read. What cannot be read is there as "unknown", so that two such objects are never taken to be equal.

const sourceOf = Function.prototype.call.bind(Function.prototype.toString);

/** A getter may give an object with getters, and so on without end. */
const DEEPEST_DETAIL = 2;

/** The methods by which an object says what it stands for. They are taken to change nothing. */
const CONVERSIONS = ["toJSON", "toString", "valueOf"];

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
