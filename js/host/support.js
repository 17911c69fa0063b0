// What host modules share: Node's errors, and traps for the parts of its API that we lack.

/**
 * @param {ErrorConstructor} Type
 * @param {string} code
 * @param {string} message
 */
const failure = (Type, code, message) => Object.assign(new Type(message), { code });

/** @type {(name: string, message: string, code: number) => Error} */
const domFailure = (name, message, code) =>
  Object.defineProperties(new Error(message), { name: { value: name }, code: { value: code } });

/** @param {any} value */
function describe(value) {
  if (value == null) return `${value}`;
  if (typeof value === "function") return `function ${value.name}`;
  if (typeof value === "object") return `an instance of ${value.constructor?.name ?? lack("this error's text")}`;
  if (typeof value !== "string") return `type ${typeof value} (${load("inspect")(value)})`;
  const shown = value.length > 28 ? `${value.slice(0, 25)}...` : value;
  return `type string (${shown.includes("'") ? JSON.stringify(shown) : `'${shown}'`})`;
}

/** @type {(subject: string, expected: string, value: unknown) => Error} */
const wrongType = (subject, expected, value) =>
  failure(TypeError, "ERR_INVALID_ARG_TYPE", `The ${subject} must be ${expected}. Received ${describe(value)}`);

/** @type {(value: unknown, type: string, name: string) => void} */
function expect(value, type, name) {
  if (typeof value !== type) throw wrongType(`"${name}" argument`, `of type ${type}`, value);
}

/** @type {(what: string) => never} */
const lack = (what) => deny(`needs ${what}, which is not available in the sandbox`);

/**
 * Adds members that make the call inconclusive: functions when they are called, values when they are read.
 * @type {(owner: any, label: string, functions: string, values?: string) => any}
 */
function lacking(owner, label, functions, values = "") {
  for (const name of functions.match(/\S+/g) ?? []) {
    owner[name] = function () {
      lack(`\`${label}.${name}\``);
    };
  }
  for (const name of values.match(/\S+/g) ?? []) {
    Object.defineProperty(owner, name, { get: () => lack(`\`${label}.${name}\``), configurable: true });
  }
  return owner;
}

/**
 * Gives a class the enumerable members and the tag of a web interface.
 * @param {Function} type
 */
function webInterface({ name, prototype }) {
  for (const member of Object.getOwnPropertyNames(prototype)) {
    if (member !== "constructor") Object.defineProperty(prototype, member, { enumerable: true });
  }
  Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
}

/** @type {(given: number, needed: number, names: string) => void} */
function requireArguments(given, needed, names) {
  if (given < needed) throw failure(TypeError, "ERR_MISSING_ARGS", `The ${names} must be specified`);
}

export default { failure, domFailure, wrongType, expect, lack, lacking, webInterface, requireArguments };
