// node:util.

const { expect, lack, lacking } = load("support");
const { TextEncoder, TextDecoder } = load("encoding");
const inspect = load("inspect");

/** @type {(value: any, convert: (value: any) => number) => string} */
const numeric = (value, convert) => inspect(typeof value === "symbol" ? NaN : convert(value));

/** @param {unknown} value */
const plain = (value) => (typeof value === "string" ? value : inspect(value));

/** @type {Record<string, (value: any) => string>} */
const PLACEHOLDERS = {
  s: (value) => (Object(value) === value ? lack("`util.format` of an object as %s") : plain(value)),
  d: (value) => (typeof value === "bigint" ? inspect(value) : numeric(value, Number)),
  i: (value) => (typeof value === "bigint" ? inspect(value) : numeric(value, parseInt)),
  f: (value) => numeric(value, parseFloat),
  j(value) {
    try {
      return `${JSON.stringify(value)}`;
    } catch {
      return lack("`util.format` of such a value as %j");
    }
  },
  o: (value) => (Object(value) === value ? lack("`util.format` of an object as %o") : inspect(value)),
  O: (value) => inspect(value),
  c: () => "",
};

/** @param {any[]} values */
function format(...values) {
  if (typeof values[0] !== "string" || values.length === 1) return values.map(plain).join(" ");
  const text = values
    .shift()
    .replace(/%([sdifjoOc%])/g, (/** @type {string} */ written, /** @type {string} */ letter) => {
      if (letter === "%") return letter;
      return values.length ? PLACEHOLDERS[letter](values.shift()) : written;
    });
  return [text, ...values].map(plain).join(" ");
}

/** @type {(child: Function, parent: Function) => void} */
function inherits(child, parent) {
  if (child == null || parent?.prototype === undefined) lack("`util.inherits` of such values");
  Object.defineProperty(child, "super_", { value: parent, writable: true, configurable: true });
  Object.setPrototypeOf(child.prototype, parent.prototype);
}

const custom = Symbol.for("nodejs.util.promisify.custom");

/** @param {any} original */
function promisify(original) {
  expect(original, "function", "original");
  if (original[custom]) return original[custom];
  if (original === Reflect.get(globalThis, "setTimeout")) {
    return (/** @type {unknown[]} */ ...args) => new Promise((resolve) => original(resolve, ...args));
  }
  /** @type {(this: unknown, ...args: unknown[]) => Promise<unknown>} */
  const promised = function (...args) {
    return new Promise((resolve, reject) => {
      /** @type {(error: unknown, value: unknown) => void} */
      const callback = (error, value) => (error ? reject(error) : resolve(value));
      original.call(this, ...args, callback);
    });
  };
  return Object.defineProperties(promised, Object.getOwnPropertyDescriptors(original));
}

/** @type {Record<string, (value: any) => boolean>} */
const types = { isArrayBufferView: ArrayBuffer.isView };
const KINDS = `Date RegExp Map Set WeakMap WeakSet Promise Proxy NativeError ArrayBuffer SharedArrayBuffer DataView
  TypedArray StringObject NumberObject BooleanObject BigIntObject SymbolObject ArgumentsObject GeneratorObject
  MapIterator SetIterator`;
for (const kind of KINDS.split(/\s+/)) types[`is${kind}`] = (value) => native("kind", value) === kind;
for (const number of "Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float16 Float32 Float64 BigInt64 BigUint64".split(
  " ",
)) {
  types[`is${number}Array`] = (value) => types.isTypedArray(value) && value[Symbol.toStringTag] === `${number}Array`;
}
types.isAnyArrayBuffer = (value) => native("kind", value).endsWith("ArrayBuffer");
types.isBoxedPrimitive = (value) => /^(String|Number|Boolean|BigInt|Symbol)Object$/.test(native("kind", value));
lacking(
  types,
  "util.types",
  "isExternal isAsyncFunction isGeneratorFunction isModuleNamespaceObject isEventTarget isKeyObject isCryptoKey",
);

const debuglog = () => Object.assign(() => {}, { enabled: false });

export default lacking(
  {
    TextEncoder,
    TextDecoder,
    format,
    inspect,
    inherits,
    types,
    debuglog,
    debug: debuglog,
    promisify: Object.assign(promisify, { custom }),
    isArray: Array.isArray,
    isDeepStrictEqual: load("equal"),
    deprecate: (/** @type {Function} */ original) => original,
    toUSVString: (/** @type {unknown} */ value) => `${value}`.toWellFormed(),
    /** @param {string} text */
    stripVTControlCharacters(text) {
      expect(text, "string", "str");
      const stripped = text.replace(/(\p{Cc})\[\d{0,4}(?:;\d{1,4})*m/gu, (all, start) => (start === "\x1b" ? "" : all));
      return stripped.includes("\x1b") || stripped.includes("\x9b") ? lack("a parser for such escapes") : stripped;
    },
  },
  "util",
  `_errnoException _exceptionWithHostPort _extend aborted callbackify convertProcessSignalToExitCode diff
  formatWithOptions getCallSites getSystemErrorMap getSystemErrorMessage getSystemErrorName MIMEParams MIMEType
  parseArgs parseEnv setTraceSigInt styleText transferableAbortController transferableAbortSignal`,
);
