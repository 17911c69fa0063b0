// What the engine calls: load a slice, then call its function and describe the outcome as JSON.

/** @type {Function | undefined} */
let loaded;
/** @type {Function | undefined} */
let loadedMapping;

let settingsText = "";
let areBuiltInsFrozen = false;

/** @type {{ world: World, isTraced: boolean, ignoresDenials?: boolean }} As `RunSettings` in src/engine/mod.rs. */
let settings = { world: {}, isTraced: false };

/** @type {Host} */
const HOST = { now: () => skipped, cpuTime: () => native("cpu"), allow: (ms) => native("allow", ms), storage: storedItems };

/** @type {(input: string) => boolean} */
const isScene = (input) => input[0] === "{";

/**
 * @param {() => Module[]} slice
 * @param {(() => Function) | undefined} mapping
 * @param {string} batchSettings as JSON
 * @param {string | undefined} scene the first input, unless it is only a list of arguments
 * @returns {string | undefined} an outcome, if it would not load
 */
function load(slice, mapping, batchSettings, scene) {
  if (batchSettings !== settingsText) settings = parse((settingsText = batchSettings));
  denied = "";
  modulesStarting = 0;
  loaded = undefined;
  if (timers.length) timers = [];
  // A polluted prototype would show in every later call.
  for (const [, object] of areBuiltInsFrozen ? [] : WATCHED_BUILT_INS) {
    for (const name in object) Reflect.deleteProperty(object, name);
  }
  try {
    enterWorld(settings.world, scene === undefined ? undefined : (parse(scene).world ?? {}));
    loaded = instantiate(slice());
    loadedMapping = mapping?.();
  } catch (error) {
    const { name, message } = parse(encodeThrown(error)).threw;
    if (!denied) return stopped("load", `${name}: ${message}`);
  }
  if (denied) return stopped("denied", denied);
  return loaded ? undefined : stopped("load", "its file loaded, but did not define it as a function");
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
 * @param {string} input
 * @param {number} outputLimit
 */
function outcomeOf(input, outputLimit) {
  try {
    let value = isScene(input)
      ? playScene({ target: loaded, mapping: loadedMapping, outputLimit, host: HOST }, parse(input))
      : callMapped(/** @type {Function} */ (loaded), loadedMapping, plainArguments(input));
    if (typeof value?.then === "function") {
      const settled = settle(value);
      if (!settled) return stopped("unsettled", "its promise never settled");
      value = settled.value;
    }
    return isScene(input) ? value : `{"returned":${encode(value, outputLimit)}}`;
  } catch (error) {
    return encodeFailure(error);
  }
}

/**
 * @param {string} input
 * @param {number} outputLimit
 * @returns {string} one character that says whether the run has been volatile, then the outcome
 */
function call(input, outputLimit) {
  denied = "";
  restartWorld();
  repetitions = USUAL_REPETITIONS;
  firstTurn = 0;
  let outcome = outcomeOf(input, outputLimit);
  if (settings.isTraced) outcome = `{"returned":[${[.../** @type {any} */ (globalThis).$taken]}]}`;
  return (volatile ? "v" : " ") + (denied && !settings.ignoresDenials ? stopped("denied", denied) : outcome);
}

// The engine takes this and deletes it before any guest code runs.
Object.assign(globalThis, {
  /** @type {(operations: typeof native, shared: boolean) => Function[]} */
  fixrelay(operations, shared) {
    Reflect.deleteProperty(globalThis, "fixrelay");
    native = operations;
    denyTemporalClock();
    areBuiltInsFrozen = shared;
    if (shared) {
      loadHost("long-lists")(() => modulesStarting > 0);
      protect = loadHost("freeze");
    }
    return [load, call];
  },
});

// Running once here puts the compiled harness in the snapshot.
load(
  () => [{ esm: false, links: [""], run: (context) => context.found((/** @type {unknown} */ value) => value) }],
  undefined,
  '{"world":{}}',
  undefined,
);
for (const args of ['[{"a":["b",1,{"$js":"NaN"}]}]', '[{"$js":"Date","value":0}]', "["]) call(args, 1000);
loaded = undefined;
