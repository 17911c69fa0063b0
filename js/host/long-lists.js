// Most code that a search tries is no copy, and some takes a size of millions of bytes for the length of a list. V8
// cannot be stopped while it fills one, so a shared isolate refuses at once, as if it had run out of memory.

const LONGEST = 100_000;

/** @param {() => boolean} isLoading a module may build a table of any size */
function refuseLongLists(isLoading) {
  /** @param {any} list */
  const check = (list) => {
    if (typeof list === "object" && list?.length > LONGEST && !isLoading()) throw new RangeError("allocation failed");
  };
  const { from } = Array;
  const { fill } = Array.prototype;
  Array.from = function (/** @type {unknown[]} */ ...args) {
    check(args[0]);
    return Reflect.apply(from, this, args);
  };
  // oxlint-disable-next-line no-extend-native
  Array.prototype.fill = function (/** @type {unknown[]} */ ...args) {
    check(this);
    return Reflect.apply(fill, this, args);
  };
}

export default refuseLongLists;
