// Freezes everything that guest code can reach, so that candidates sharing an isolate cannot change one another.
// Returns the function that freezes, for host modules that load later.

const { defineProperty, freeze, getOwnPropertyDescriptor, getPrototypeOf } = Object;

/**
 * A frozen property cannot be overridden by assignment on an object that inherits it, but a setter allows that.
 * @param {any} prototype
 * @param {PropertyKey} name
 */
function keepOverridable(prototype, name) {
  const own = getOwnPropertyDescriptor(prototype, name);
  if (!own?.writable || !own.configurable) return;
  const { value } = own;
  defineProperty(prototype, name, {
    get: () => value,
    set(replacement) {
      if (this === prototype) throw new TypeError("Cannot assign to read only property of a shared built-in");
      defineProperty(this, name, { value: replacement, writable: true, enumerable: true, configurable: true });
    },
  });
  freezeDeeply(value);
}

const seen = new WeakSet();

/** @param {any} value */
function freezeDeeply(value) {
  if (Object(value) !== value || seen.has(value)) return;
  seen.add(value);
  if (!ArrayBuffer.isView(value)) freeze(value);
  freezeDeeply(getPrototypeOf(value));
  for (const name of Reflect.ownKeys(value)) {
    const own = /** @type {PropertyDescriptor} */ (getOwnPropertyDescriptor(value, name));
    freezeDeeply(own.value);
    freezeDeeply(own.get);
    freezeDeeply(own.set);
  }
}

// Stack traces are most of what a throw costs, and no outcome holds one.
Object.assign(Error, { stackTraceLimit: 0 });

const ERRORS = [Error, TypeError, RangeError, SyntaxError, ReferenceError, URIError, EvalError, AggregateError];
const inherited = [Object, Function, ...ERRORS].map((type) => type.prototype);
for (const prototype of inherited) seen.add(prototype);
seen.add(globalThis);
// js/world.js puts the globals of each world there.
seen.add(getPrototypeOf(globalThis));
for (const prototype of inherited) for (const name of Reflect.ownKeys(prototype)) keepOverridable(prototype, name);
const pending = [globalThis, ...inherited];
for (const value of pending) seen.delete(value);

// These have prototypes that no global name leads to.
const hidden = [function* () {}, async () => {}, async function* () {}, [].values(), "".matchAll(/./g)];
const iterators = [""[Symbol.iterator](), new Map().keys(), new Set().keys(), [].values().drop(0)];
freezeDeeply([pending, hidden, iterators]);

export default freezeDeeply;
