// The surroundings of a call: its time zone, its clock and its chance. src/engine/world.rs says what a world holds.

/** @typedef {{ timeZone?: string, now?: string, seed?: number, [part: string]: any }} World */

/** What an input that is more than one call gets, unless it says otherwise. src/engine/world.rs has it too. */
const USUAL_WORLD = { now: "2025-03-12T14:23:45.678Z", seed: 1 };

/** A made-up clock stands still for this many readings in a call. Then it ticks, so that a busy wait ends. */
const STILL_READINGS = 1000;

/** @type {World} Without `now` the clock is real, and without `seed` so is chance. */
let world = {};

/** Whether the input itself says what the clock and chance give, so that using them makes nothing volatile. */
let isWorldRecorded = false;

/** Whether guest code read a clock, or asked for a random number, that its input does not record. */
let volatile = false;

let timeZone = "UTC";
let clockStart = NaN;
let clockReadings = 0;
let chanceState = 0;

/**
 * @param {World} next
 * @param {boolean} isRecorded
 */
function enterWorld(next, isRecorded) {
  if (next !== world) clockStart = next.now === undefined ? NaN : Date.parse(next.now);
  [world, isWorldRecorded, volatile, skipped] = [next, isRecorded, false, 0];
  // The zone belongs to the process, and another isolate may have set it since.
  if (timeZone !== "UTC" || next.timeZone) {
    timeZone = next.timeZone ?? "UTC";
    if (!native("zone", timeZone)) deny(`the time zone "${timeZone}" is not known`);
  }
  restartWorld();
}

/** Every call meets the same made-up world. */
function restartWorld() {
  clockReadings = 0;
  // Zero is the one state that the generator never leaves.
  chanceState = Math.imul(world.seed ?? 0, 0x9e3779b1) || 1;
}

/** What the world's storage holds now. */
function storedItems() {
  return { localStorage: world.localStorage, sessionStorage: world.sessionStorage };
}

const { now: realNow } = Date;
const { random: realRandom } = Math;
Date.now = function now() {
  volatile = !isWorldRecorded;
  if (world.now === undefined) return realNow() + skipped;
  return clockStart + skipped + Math.max(++clockReadings - STILL_READINGS, 0);
};
Math.random = function random() {
  volatile = !isWorldRecorded;
  if (world.seed === undefined) return realRandom();
  // A 32-bit xorshift generator.
  chanceState ^= chanceState << 13;
  chanceState ^= chanceState >>> 17;
  chanceState ^= chanceState << 5;
  return (chanceState >>> 0) / 2 ** 32;
};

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
