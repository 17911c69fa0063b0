// Tells whether the work of a call grows faster than its input.
//
// Work inside a pattern or a built-in cannot be counted, so it is measured in CPU time of this thread, to which a busy
// machine adds little. Ratios decide: the time for each repetition in a large call, against that in small calls.
// docs/scenes.md lists the absolute limits that remain.

/** How often the middle of a `repeated` value stands in it, unless growth is being measured. */
const USUAL_REPETITIONS = 3;
let repetitions = USUAL_REPETITIONS;

/** The number of the first repetition. It moves on while growth is measured, so that no cache knows an item. */
let firstTurn = 0;

/** The characters or items in the longest middle that has been repeated. */
let middleLength = 1;

/** Up to here the size goes up in small steps, because each may multiply the work. From here on it doubles. */
const SMALL_SIZE = 64;
const SMALL_STEP = 4;
const LARGEST_SIZE = 2 ** 16;

/** A shorter call says nothing. */
const TELLING_MS = 4;

/** No larger size is tried after this, so that work which is heavy but linear stays well within the engine's budget. */
const PATIENCE_MS = 300;

/** A small call is this many times smaller. So the ratio is 1 if work is linear, and this if it is quadratic. */
const PIECES = 32;

/** The small calls of one try differ in size by at most this share. */
const SPREAD = 1 / 8;

/** The processor's caches and garbage collection make a large linear call up to about five times as slow. */
const SUSPECT_RATIO = 12;
const MEASUREMENTS = 3;

/** A function that refuses input above this length has bounded work. It is the highest of the usual limits. */
const HIGHEST_LIMIT = 2 ** 16;

/** So has one that cuts its input down to this length. It lies between the usual cuts, so that none is a close call. */
const LONGEST_CUT = 24_000;

/** A call that takes this long is too slow, whatever bounds it. Most slow functions would otherwise run for seconds. */
const LONGEST_BOUNDED_MS = 500;

/** More than the stack holds of calls or of arguments, and ample time for linear work on as many. */
const OVERFLOWING_SIZE = 200_000;
const OVERFLOWING_MS = 1500;

/** @param {Stage} stage */
function prepareToOverflow({ host }) {
  repetitions = OVERFLOWING_SIZE;
  host.allow(OVERFLOWING_MS);
}

/**
 * A string, a list or a record of any size. In the latter two, the keys, numbers and strings of each repetition are
 * made distinct.
 * @param {any[]} parts its start, what is repeated, and its end
 * @returns {any}
 */
function repeated([start, middle, end]) {
  if (middle.length > middleLength) middleLength = middle.length;
  if (typeof middle === "string") return start + middle.repeat(repetitions) + end;
  if (!isArray(middle)) return Object.fromEntries(repeated([start, middle, end].map(Object.entries)));
  const items = [...start];
  for (let turn = 0; turn < repetitions; turn++) for (const item of middle) items.push(distinct(item, firstTurn + turn));
  return items.concat(end);
}

/** @type {(item: any, turn: number) => unknown} */
function distinct(item, turn) {
  if (typeof item === "number" || typeof item === "string") return /** @type {any} */ (item) + turn;
  if (isArray(item)) return item.map((inner) => distinct(inner, turn));
  if (item?.constructor !== Object) return item;
  const copy = { ...item };
  for (const name of keys(copy)) copy[name] = distinct(copy[name], turn);
  return copy;
}

/**
 * Returns a function that times some calls of about one size. No two calls get the same size or the same items: a cache
 * would make a slow function look quick in the large calls, or a linear one look slow beside the small ones.
 * @param {Stage} stage
 * @param {Scene} scene
 */
function stopwatch(stage, scene) {
  const usedSizes = new Set();
  let turns = 0;
  const callOf = (/** @type {number} */ size) => {
    while (usedSizes.has(size)) size++;
    usedSizes.add(size);
    [repetitions, firstTurn] = [size, turns];
    turns += size;
    return { size, turn: firstTurn, args: freshArguments(scene.args) };
  };
  /** @type {(size: number, count?: number, allowedMs?: number) => Promise<{ ms: number, msEach: number }>} */
  const time = async (size, count = 1, allowedMs) => {
    const calls = Array.from({ length: count }, () => callOf(size));
    if (allowedMs) stage.host.allow(Math.ceil(allowedMs));
    const start = stage.host.cpuTime();
    for (const call of calls) {
      // Steps make their own arguments.
      repetitions = call.size;
      firstTurn = call.turn;
      await perform(stage, scene, call.args);
    }
    const ms = stage.host.cpuTime() - start;
    return { ms, msEach: ms / calls.reduce((sum, call) => sum + call.size, 0) };
  };
  return time;
}

/**
 * How long a call of this size takes, if that is out of proportion to small calls.
 * @param {ReturnType<typeof stopwatch>} time
 * @param {number} size
 * @returns {Promise<number | undefined>}
 */
async function suspectTime(time, size) {
  const smallSize = Math.ceil(size / PIECES);
  const smallCalls = Math.min(Math.ceil(smallSize * SPREAD), PIECES);
  // Noise only ever adds time, so the least of each measurement counts.
  let [large, small] = [Infinity, Infinity];
  for (let turn = 0; turn < MEASUREMENTS; turn++) {
    large = Math.min(large, (await time(size)).msEach);
    if (large * size < TELLING_MS) return undefined;
    small = Math.min(small, (await time(smallSize, smallCalls)).msEach);
    if (turn > 0 && large < SUSPECT_RATIO * small) return undefined;
  }
  return large * size;
}

/**
 * Whether work that took `ms` at a suspect size stops growing, because long input is refused or cut down. A call beyond
 * the highest limit then takes no longer than quadratic work would at the longest cut.
 * @param {ReturnType<typeof stopwatch>} time
 * @param {number} size
 * @param {number} ms
 */
async function isBounded(time, size, ms) {
  // No limit on length is low enough for work that has exploded already.
  if (size <= SMALL_SIZE) return false;
  const allowedRatio = Math.max(LONGEST_CUT / (size * middleLength), 1) ** 2;
  const allowedMs = Math.min(ms * allowedRatio, LONGEST_BOUNDED_MS);
  const beyond = Math.max(Math.floor(HIGHEST_LIMIT / middleLength) + 1, 2 * size);
  // The engine takes running out of time for growth.
  return (await time(beyond, 1, allowedMs)).ms <= allowedMs;
}

/** @type {(stage: Stage, scene: Scene) => Promise<boolean>} */
async function growsFasterThanInput(stage, scene) {
  const time = stopwatch(stage, scene);
  middleLength = 1;
  // The first call also compiles the code, and may build tables.
  await time(1);
  const start = stage.host.cpuTime();
  for (let size = SMALL_STEP; size <= LARGEST_SIZE; size += size < SMALL_SIZE ? SMALL_STEP : size) {
    if (stage.host.cpuTime() - start > PATIENCE_MS) break;
    const ms = await suspectTime(time, size);
    if (ms !== undefined) return !(await isBounded(time, size, ms));
  }
  return false;
}
