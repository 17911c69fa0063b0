// node:assert. Node words a failure from the caller's source text, so one without a message of its own is denied.

const { lack, lacking } = load("support");
const isEqual = load("equal");

class AssertionError extends Error {
  name = "AssertionError";
  code = "ERR_ASSERTION";
}

/** @type {(holds: unknown, message?: unknown) => void} */
function ok(holds, message) {
  if (holds) return;
  if (message instanceof Error) throw message;
  throw typeof message === "string" ? new AssertionError(message) : lack("the text of a failed assertion");
}

/** @type {(test: (a: any, b: any) => boolean) => (a: unknown, b: unknown, message?: unknown) => void} */
const comparing = (test) => (a, b, message) => ok(test(a, b), message instanceof Error ? message : undefined);

// oxlint-disable-next-line eqeqeq -- This is what `assert.equal` means.
const isLooselyEqual = (/** @type {unknown} */ a, /** @type {unknown} */ b) => a == b || Object.is(a, b);

export default lacking(
  Object.assign(ok, {
    ok,
    AssertionError,
    fail: (/** @type {unknown} */ message = "Failed") => ok(false, message),
    equal: comparing(isLooselyEqual),
    notEqual: comparing((a, b) => !isLooselyEqual(a, b)),
    strictEqual: comparing(Object.is),
    notStrictEqual: comparing((a, b) => !Object.is(a, b)),
    deepStrictEqual: comparing(isEqual),
    notDeepStrictEqual: comparing((a, b) => !isEqual(a, b)),
  }),
  "assert",
  `deepEqual notDeepEqual partialDeepStrictEqual match doesNotMatch throws doesNotThrow rejects doesNotReject ifError
  Assert CallTracker`,
  "strict",
);
