// Tells whether the work of a call grows faster than its input.
//
// Work inside a pattern or a built-in cannot be counted, so it is measured in CPU time of this thread, to which a busy
// machine adds little. Only ratios decide: one call on a large input, against many calls that add up to the same size.

/** How often the middle of a `repeated` value stands in it, unless growth is being measured. */
const USUAL_REPETITIONS = 3;
let repetitions = USUAL_REPETITIONS;

/** Up to here the size goes up in small steps, because each may multiply the work. From here on it doubles. */
const SMALL_SIZE = 64;
const SMALL_STEP = 4;
const LARGEST_SIZE = 2 ** 16;

/** A shorter call says nothing. */
const TELLING_MS = 4;

/** No larger size is tried after this, so that work which is heavy but linear stays well within the engine's budget. */
const PATIENCE_MS = 300;

/** The large call takes as long as the small ones together if work is linear, and `PIECES` times as long if quadratic. */
const PIECES = 32;

/** Caches and garbage collection make a large linear call up to about five times as slow. */
const SUSPECT_RATIO = 12;
const MEASUREMENTS = 3;

/** A function that refuses long input has bounded work. It is back from this size at once, and others need seconds. */
const REFUSED_SIZE = 2 ** 18;
const REFUSAL_MS = 40;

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
  if (typeof middle === "string") return start + middle.repeat(repetitions) + end;
  if (!isArray(middle)) return Object.fromEntries(repeated([start, middle, end].map(Object.entries)));
  const items = [...start];
  for (let turn = 0; turn < repetitions; turn++) for (const item of middle) items.push(distinct(item, turn));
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

/** @type {(stage: Stage, scene: Scene) => Promise<boolean>} */
async function growsFasterThanInput(stage, scene) {
  const { host } = stage;
  const argumentsAt = (/** @type {number} */ size) => {
    repetitions = size;
    return freshArguments(scene.args);
  };
  const timeOf = async (/** @type {number} */ size, calls = 1) => {
    const lists = Array.from({ length: calls }, () => argumentsAt(size));
    const start = host.cpuTime();
    for (const args of lists) await perform(stage, scene, args);
    return host.cpuTime() - start;
  };
  // Noise only ever adds time, so the least of each measurement counts.
  const isSuspect = async (/** @type {number} */ size) => {
    const pieces = Math.min(PIECES, size);
    let [whole, inPieces] = [Infinity, Infinity];
    for (let turn = 0; turn < MEASUREMENTS; turn++) {
      whole = Math.min(whole, await timeOf(size));
      if (whole < TELLING_MS) return false;
      inPieces = Math.min(inPieces, await timeOf(Math.floor(size / pieces), pieces));
      if (turn > 0 && whole < SUSPECT_RATIO * inPieces) return false;
    }
    return true;
  };

  // The first call also compiles the code, and may build tables.
  await timeOf(1);
  const start = host.cpuTime();
  for (let size = SMALL_STEP; size <= LARGEST_SIZE; size += size < SMALL_SIZE ? SMALL_STEP : size) {
    if (host.cpuTime() - start > PATIENCE_MS) break;
    if (!(await isSuspect(size))) continue;
    // No limit on length is low enough for work that has exploded already.
    if (size <= SMALL_SIZE) return true;
    const args = argumentsAt(REFUSED_SIZE);
    // The engine takes running out of time for growth.
    host.allow(REFUSAL_MS);
    await perform(stage, scene, args);
    break;
  }
  return false;
}
