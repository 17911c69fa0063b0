// What the engine calls: load a slice, then call its function and describe the outcome as JSON.

/** @type {Function | undefined} */
let loaded;
/** @type {Function | undefined} */
let loadedMapping;

/**
 * @param {() => Module[]} slice
 * @param {(() => Function) | undefined} mapping
 * @param {number} [start] a made-up time for the clock
 * @param {number} [seed] for made-up chance
 * @returns {string | undefined} an outcome, if it would not load
 */
function load(slice, mapping, start, seed) {
  setWorld(start, seed);
  denied = "";
  volatile = false;
  modulesStarting = 0;
  if (timers.length) timers = [];
  try {
    loaded = instantiate(slice());
    loadedMapping = mapping?.();
  } catch (error) {
    const { name, message } = parse(encodeThrown(error)).threw;
    if (!denied) return stopped("load", `${name}: ${message}`);
  }
  if (denied) return stopped("denied", denied);
  return loaded ? undefined : stopped("load", "the code around it did not produce a function");
}

/**
 * Runs promise jobs and timers until a promise settles.
 * @param {PromiseLike<unknown>} promise
 * @returns {{ value: unknown } | undefined}
 */
function settle(promise) {
  /** @type {{ value: unknown, failed?: true } | undefined} */
  let result;
  Promise.resolve(promise).then(
    (value) => (result = { value }),
    (value) => (result = { value, failed: true }),
  );
  for (;;) {
    native("drain");
    if (result?.failed) throw result.value;
    if (result || !fireTimer()) return result;
  }
}

/**
 * @param {string} args
 * @param {number} outputLimit
 */
function outcomeOf(args, outputLimit) {
  let value;
  try {
    value = callMapped(/** @type {Function} */ (loaded), loadedMapping, decode(args));
    if (typeof value?.then === "function") {
      const settled = settle(value);
      if (!settled) return stopped("unsettled", "its promise never settled");
      value = settled.value;
    }
    return `{"returned":${encode(value, outputLimit)}}`;
  } catch (error) {
    return encodeFailure(error);
  }
}

/**
 * @param {string} args
 * @param {number} outputLimit
 * @returns {string} one character that says whether the run has been volatile, then the outcome
 */
function call(args, outputLimit) {
  denied = "";
  restartWorld();
  const outcome = outcomeOf(args, outputLimit);
  return (volatile ? "v" : " ") + (denied ? stopped("denied", denied) : outcome);
}

// The engine takes this and deletes it before any guest code runs.
Object.assign(globalThis, {
  /** @type {(operations: typeof native, shared: boolean) => Function[]} */
  fixrelay(operations, shared) {
    Reflect.deleteProperty(globalThis, "fixrelay");
    native = operations;
    denyTemporalClock();
    if (shared) protect = loadHost("freeze");
    return [load, call];
  },
});

// Running once here puts the compiled harness in the snapshot.
load(
  () => [{ esm: false, links: [""], run: (context) => context.found((/** @type {unknown} */ value) => value) }],
  undefined,
);
for (const args of ['[{"a":["b",1,{"$js":"NaN"}]}]', '[{"$js":"Date","value":0}]', "["]) call(args, 1000);
loaded = undefined;
