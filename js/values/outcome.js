// Calls a function, and writes what it threw or what stopped it as an outcome.

/** How much a thrown error's own fields may take up. */
const THROWN_ROOM = 2000;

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
