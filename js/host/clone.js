// structuredClone.

const { domFailure, lack, requireArguments } = load("support");

const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

/** @type {(value: any, copies: Map<object, any>) => any} */
function clone(value, copies) {
  if (typeof value === "function" || typeof value === "symbol") {
    throw domFailure("DataCloneError", `${String(value)} could not be cloned.`, 25);
  }
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  const kind = native("kind", value);
  const copy = shellOf(value, kind, copies);
  copies.set(value, copy);
  if (kind === "Map") for (const [key, item] of value) copy.set(clone(key, copies), clone(item, copies));
  if (kind === "Set") for (const item of value) copy.add(clone(item, copies));
  if (kind === "NativeError" && Object.hasOwn(value, "cause")) {
    Object.defineProperty(copy, "cause", { value: clone(value.cause, copies), writable: true, configurable: true });
  }
  for (const name of kind === "Object" || kind === "Array" ? Object.keys(value) : []) {
    const field = { value: clone(value[name], copies), writable: true, enumerable: true, configurable: true };
    Object.defineProperty(copy, name, field);
  }
  return copy;
}

/** @type {(value: any, kind: string, copies: Map<object, any>) => any} */
function shellOf(value, kind, copies) {
  switch (kind) {
    case "Array":
      return Object.assign([], { length: value.length });
    case "Map":
      return new Map();
    case "Set":
      return new Set();
    case "Date":
      return new Date(value);
    case "RegExp":
      return new RegExp(value);
    case "NativeError":
      return new (ERRORS.find((type) => type.name === value.name) ?? Error)(value.message || undefined);
    case "ArrayBuffer":
      return new Uint8Array(value).slice().buffer;
    case "TypedArray":
      return new (Reflect.get(globalThis, value[Symbol.toStringTag]))(
        clone(value.buffer, copies),
        value.byteOffset,
        value.length,
      );
    case "StringObject":
    case "NumberObject":
    case "BooleanObject":
    case "BigIntObject":
      return Object(value.valueOf());
    default:
      return kind === "Object" && !(Symbol.toStringTag in value) ? {} : lack("`structuredClone` of such a value");
  }
}

/** @type {(value: unknown, options?: unknown) => unknown} */
function structuredClone(value, options) {
  requireArguments(arguments.length, 1, '"value" argument');
  if (options != null) lack("`structuredClone` with options");
  return clone(value, new Map());
}

export default { structuredClone };
