// The world of a call: its time zone, its clock and its chance. src/engine/world.rs says what a world holds, and
// js/host/surroundings.js makes the rest of it.

/** @typedef {{ timeZone?: string, now?: string, seed?: number, random?: number, [part: string]: any }} World */

/** What an input that is more than one call gets, unless it or the run says otherwise. src/engine/world.rs has it too. */
const USUAL_WORLD = { now: "2025-03-12T14:23:45.678Z", seed: 1 };

/** A made-up clock stands still for this many readings in a call. Then it ticks, so that a busy wait ends. */
const STILL_READINGS = 1000;

/** @type {World} Without `now` the clock is real, and without `seed` so is chance. */
let world = {};

/** Whether another run of the same input may meet another clock, and other chance. */
let [isClockOpen, isChanceOpen] = [true, true];

/** Whether guest code used a clock or chance that is open. */
let volatile = false;

/** @type {Record<string, any> | undefined} The globals that the world gives, such as `process` and `window`. */
let surroundings;

/** @type {(() => unknown) | undefined} */
let readStorage;

/** What stands here is a global, and can be taken away again even where the global object is frozen. */
const BEHIND_GLOBALS = Object.getPrototypeOf(globalThis);

let timeZone = "UTC";
let clockStart = NaN;
let clockReadings = 0;
let chanceState = 0;

/**
 * @param {World} ofRun
 * @param {World} [ofScene] the input's own, if it is more than one call
 */
function enterWorld(ofRun, ofScene) {
  const next = ofScene ? { ...USUAL_WORLD, ...ofRun, ...ofScene } : ofRun;
  if (next !== world) clockStart = next.now === undefined ? NaN : Date.parse(next.now);
  [world, volatile, skipped] = [next, false, 0];
  isClockOpen = !ofScene || ("now" in ofRun && !("now" in ofScene));
  isChanceOpen = !ofScene || ("seed" in ofRun && !("seed" in ofScene));
  // The zone belongs to the process, and another isolate may have set it since.
  if (timeZone !== "UTC" || next.timeZone) {
    timeZone = next.timeZone ?? "UTC";
    if (!native("zone", timeZone)) deny(`the time zone "${timeZone}" is not known`);
  }
  if (surroundings || ofScene) enterSurroundings();
  restartWorld();
}

function enterSurroundings() {
  for (const name of keys(surroundings ?? {})) Reflect.deleteProperty(BEHIND_GLOBALS, name);
  surroundings = readStorage = undefined;
  const { env, platform, localStorage, sessionStorage, location, navigator, window } = world;
  if (!(env || platform || localStorage || sessionStorage || location || navigator || window)) return;
  [surroundings, readStorage] = loadHost("surroundings")(world, revive, untouchable);
  for (const [name, value] of Object.entries(surroundings ?? {})) {
    Reflect.defineProperty(BEHIND_GLOBALS, name, { value, writable: true, configurable: true });
  }
}

/** Every call meets the same clock and chance. */
function restartWorld() {
  clockReadings = 0;
  // Zero is the one state that the generator never leaves.
  chanceState = Math.imul(world.seed ?? 0, 0x9e3779b1) || 1;
}

/** What the world's storage holds now. */
const storedItems = () => readStorage?.() ?? {};

const { now: realNow } = Date;
const { random: realRandom } = Math;
Date.now = function now() {
  volatile ||= isClockOpen;
  if (world.now === undefined) return realNow() + skipped;
  return clockStart + skipped + Math.max(++clockReadings - STILL_READINGS, 0);
};
Math.random = function random() {
  if (world.random !== undefined) return world.random;
  volatile ||= isChanceOpen;
  if (world.seed === undefined) return realRandom();
  // A 32-bit xorshift generator.
  chanceState ^= chanceState << 13;
  chanceState ^= chanceState >>> 17;
  chanceState ^= chanceState << 5;
  return (chanceState >>> 0) / 2 ** 32;
};

/** Code that takes a time of 0 for "never" must not meet it. */
const UPTIME_AT_START = 60_000;

const uptime = () => Date.now() - (clockStart || 0) + UPTIME_AT_START;
defineLazyGlobal("performance", () => new Proxy({}, { get: (_, key) => (key === "now" ? uptime : denyGlobal("performance")) }));

/** Some builds of V8 have Temporal, whose clock would pass ours by. It is not in the snapshot, so this runs later. */
function denyTemporalClock() {
  const { Temporal } = /** @type {{ Temporal?: object }} */ (globalThis);
  if (Temporal) defineProperty(Temporal, "Now", { get: () => denyGlobal("Temporal.Now") });
}
Date.prototype.constructor = globalThis.Date = new Proxy(Date, {
  apply: (RealDate) => `${new RealDate(RealDate.now())}`,
  construct: (RealDate, args, target) => Reflect.construct(RealDate, args.length ? args : [RealDate.now()], target),
});

// A formatter that is given no date reads the clock itself.
const { formatToParts: realToParts } = Intl.DateTimeFormat.prototype;
const realFormat = Object.getOwnPropertyDescriptor(Intl.DateTimeFormat.prototype, "format")?.get;
Intl.DateTimeFormat.prototype.formatToParts = function formatToParts(date = Date.now()) {
  return realToParts.call(this, date);
};
defineProperty(Intl.DateTimeFormat.prototype, "format", {
  get() {
    const format = realFormat?.call(this);
    return (date = Date.now()) => format(date);
  },
});
