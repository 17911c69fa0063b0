// The global object that guest code sees: pure host APIs that load on first use, virtual timers, and traps where
// Node would offer a capability.

/** @type {(operation: string, argument?: any) => any} */
let native;

/** What the call in progress reached for and cannot have. It is kept apart because guest code can catch errors. */
let denied = "";

/** @type {(value: any) => void} */
let protect = () => {};

/**
 * @param {string} reason
 * @returns {never}
 */
function deny(reason) {
  // A getter that only the encoder reads says nothing about the call.
  if (detailDepth === 0) denied ||= reason;
  throw new Error(reason);
}

/** @type {Record<string, any>} */
const hostModules = Object.create(null);

/**
 * Loads a file of js/host.
 * @param {string} name
 */
function loadHost(name) {
  if (!(name in hostModules)) {
    const module = native("compile", name)(native, loadHost, deny);
    protect(module);
    hostModules[name] = module;
  }
  return hostModules[name];
}

/**
 * @param {string} name
 * @param {() => unknown} get
 */
function defineLazyGlobal(name, get) {
  /** @type {(value: unknown) => void} */
  const set = (value) => void defineProperty(globalThis, name, { value, writable: true, configurable: true });
  defineProperty(globalThis, name, { get, set, configurable: true });
}

const HOST_GLOBALS = {
  url: "URL URLSearchParams",
  encoding: "TextEncoder TextDecoder atob btoa",
  buffer: "Buffer",
  clone: "structuredClone",
};
for (const [module, names] of Object.entries(HOST_GLOBALS)) {
  for (const name of names.split(" ")) defineLazyGlobal(name, () => loadHost(module)[name]);
}

/** How many modules are running their top level. */
let modulesStarting = 0;

/** @param {string} name */
const denyGlobal = (name) =>
  deny(`uses \`${name}\`, which ${name === "document" ? "needs a browser" : "is not available in the sandbox"}`);

/** @param {string} name */
const fromWorld = (name) => surroundings?.[name] ?? denyGlobal(name);

/**
 * Something that can be kept, and asked for its type or its instances, as in Node. Any other use is denied.
 * @param {string} name
 * @param {object} shape
 */
function untouchable(name, shape) {
  /** @type {(target: object, key: PropertyKey) => unknown} */
  const get = (_, key) => (key === Symbol.hasInstance && name !== "DOMException" ? () => false : denyGlobal(name));
  return new Proxy(shape, new Proxy({}, { get: (_, trap) => (trap === "get" ? get : () => denyGlobal(name)) }));
}

// Node has these, so code that asks whether they exist would take another path here.
for (const name of ["fetch", "crypto", "navigator", "WebSocket"]) {
  defineLazyGlobal(name, () => fromWorld(name));
}
// Libraries such as lodash keep it while they load, for paths that they then do not take.
defineLazyGlobal("process", () =>
  modulesStarting && !surroundings?.process ? untouchable("process", {}) : fromWorld("process"),
);
const LACKING_CLASSES = `Request Response Headers FormData Blob File AbortController AbortSignal Event EventTarget
  CustomEvent DOMException MessageChannel BroadcastChannel ReadableStream WritableStream TransformStream`;
for (const name of LACKING_CLASSES.split(/\s+/)) defineLazyGlobal(name, () => untouchable(name, function () {}));

/** @type {{ id: number, due: number, every: number, run: () => void }[]} */
let timers = [];
let timersMade = 0;

/** Timers fire without waiting, so the clock is moved on instead. */
let skipped = 0;

/**
 * @param {Function} callback
 * @param {unknown} delay
 * @param {unknown[]} args
 * @param {boolean} repeats
 */
function addTimer(callback, delay, args, repeats) {
  const wait = delay === null ? 0 : Math.max(Number(delay) || 1, 1);
  const id = ++timersMade;
  const start = () => timers.push({ id, due: skipped + wait, every: repeats ? wait : 0, run: () => callback(...args) });
  const refresh = () => {
    clearTimer(id);
    start();
    return handle;
  };
  const handle = { ref: () => handle, unref: () => handle, hasRef: () => true, refresh, [Symbol.toPrimitive]: () => id };
  start();
  return defineProperty(handle, "_idleStart", { enumerable: true, get: () => deny("its result holds a timer") });
}

/** @param {unknown} handle */
function clearTimer(handle) {
  timers = timers.filter((timer) => timer.id !== Number(handle));
}

/** Runs the timer that is due first, if there is one. */
function fireTimer() {
  if (timers.length === 0) return false;
  const timer = timers.reduce((first, other) => (other.due < first.due ? other : first));
  skipped = timer.due;
  if (timer.every) timer.due += timer.every;
  else clearTimer(timer.id);
  try {
    timer.run();
  } catch (error) {
    if (error !== spyError) throw error;
  }
  return true;
}

Object.assign(globalThis, {
  global: globalThis,
  /** @type {(callback: Function, delay?: number, ...args: unknown[]) => unknown} */
  setTimeout: (callback, delay, ...args) => addTimer(callback, delay ?? 1, args, false),
  /** @type {(callback: Function, delay?: number, ...args: unknown[]) => unknown} */
  setInterval: (callback, delay, ...args) => addTimer(callback, delay ?? 1, args, true),
  /** @type {(callback: Function, ...args: unknown[]) => unknown} */
  setImmediate: (callback, ...args) => addTimer(callback, null, args, false),
  clearTimeout: clearTimer,
  clearInterval: clearTimer,
  clearImmediate: clearTimer,
  /** @type {(callback: () => void) => void} */
  queueMicrotask: (callback) => void Promise.resolve().then(callback),
});
