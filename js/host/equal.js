// Node's strict deep equality, for plain data, dates, patterns and typed arrays.

const { lack } = load("support");

/** @type {(a: any, b: any, parents?: object[]) => boolean} */
function isEqual(a, b, parents = []) {
  if (Object.is(a, b)) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  const kind = native("kind", a);
  const isKnown = /^(Array|Date|RegExp|TypedArray)$/.test(kind) || (kind === "Object" && !(Symbol.toStringTag in a));
  if (!isKnown || parents.includes(a) || native("kind", b) === "Proxy") lack("deep equality of such values");
  if (kind !== native("kind", b)) return false;
  if (Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) {
    return a.constructor === b.constructor ? lack("deep equality of such values") : false;
  }
  if (kind === "Array" && a.length !== b.length) return false;
  if (kind === "Date" && !Object.is(a.getTime(), b.getTime())) return false;
  if (kind === "RegExp" && (`${a}` !== `${b}` || a.lastIndex !== b.lastIndex)) return false;
  const names = namesOf(a);
  return (
    names.length === namesOf(b).length &&
    names.every((name) => has(b, name) && isEqual(a[name], b[name], [...parents, a]))
  );
}

/** @type {(object: object, name: PropertyKey) => boolean} */
const has = (object, name) => Object.prototype.propertyIsEnumerable.call(object, name);

/** @param {object} object */
const namesOf = (object) => Reflect.ownKeys(object).filter((name) => has(object, name));

export default (/** @type {unknown} */ a, /** @type {unknown} */ b) => isEqual(a, b);
