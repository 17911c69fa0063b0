// Buffer and node:buffer. Arguments that Node would coerce in ways of its own are denied.

const { expect, failure, lack, lacking, wrongType } = load("support");
const { codec, isEncoding } = load("codecs");
const { atob, btoa, bytesOf } = load("encoding");

const MAX_LENGTH = Number.MAX_SAFE_INTEGER;
const POOL_SIZE = 8192;

/** Node cuts small buffers from a shared pool, so what lies around them depends on all that ran before. */
class Pooled extends ArrayBuffer {}

/** @type {(value: any, fallback: number, most?: number) => number} */
function index(value, fallback, most = MAX_LENGTH) {
  if (value === undefined) return fallback;
  return Number.isInteger(value) && value >= 0 && value <= most ? value : lack("a Buffer method with such an offset");
}

/** @type {(value: unknown) => Uint8Array} */
const operand = (value) => (value instanceof Uint8Array ? bytesOf(value) : lack("a Buffer method on such a value"));

/** @type {(a: Uint8Array, b: Uint8Array) => number} */
function compare(a, b) {
  const at = operand(a).findIndex((byte, position) => byte !== b[position]);
  return Math.sign(at < 0 || at === operand(b).length ? a.length - operand(b).length : a[at] - b[at]);
}

/** @type {(bytes: Uint8Array, isForward: boolean, value: any, from: any, encoding: any) => number} */
function search(bytes, isForward, value, from, encoding) {
  if (typeof from === "string") [from, encoding] = [undefined, from];
  if (encoding !== undefined && codec(encoding) === codec("ucs2")) lack("a search of a Buffer in UTF-16");
  if (typeof value === "number") value = Uint8Array.of(value);
  const needle = typeof value === "string" ? codec(encoding).encode(value) : operand(value);
  const [text, sought] = [bytesOf(bytes), needle].map(codec("latin1").decode);
  if (from !== undefined && !Number.isInteger(from)) index(from, 0);
  const start = from < 0 ? from + bytes.length : from;
  if (isForward) return text.indexOf(sought, start);
  return start < 0 && sought ? -1 : text.lastIndexOf(sought, start);
}

/** @type {any} */
const Bytes = Uint8Array;

class FastBuffer extends Bytes {
  get buffer() {
    const buffer = Reflect.get(Bytes.prototype, "buffer", this);
    return buffer instanceof Pooled ? lack("the pool behind a small Buffer") : buffer;
  }

  /** @type {(encoding?: string, start?: any, end?: any) => string} */
  toString(encoding, start, end) {
    const part = bytesOf(this).subarray(Math.max(start ?? 0, 0), end === undefined ? end : Math.max(end, 0));
    return part.length ? codec(encoding).decode(part) : "";
  }

  toJSON() {
    return { type: "Buffer", data: [...bytesOf(this)] };
  }

  /** @param {Uint8Array} other */
  equals(other) {
    return compare(bytesOf(this), other) === 0;
  }

  /** @type {(other: Uint8Array, ...bounds: any[]) => number} */
  compare(other, ...[otherStart, otherEnd, start, end]) {
    const own = bytesOf(this).subarray(index(start, 0), index(end, this.length, this.length));
    return compare(own, operand(other).subarray(index(otherStart, 0), index(otherEnd, other.length, other.length)));
  }

  /** @type {(target: Uint8Array, at?: number, start?: number, end?: number) => number} */
  copy(target, at, start, end) {
    const room = operand(target).subarray(index(at, 0));
    const part = bytesOf(this)
      .subarray(index(start, 0, this.length), index(end, this.length))
      .subarray(0, room.length);
    room.set(part);
    return part.length;
  }

  /** @type {(start?: number, end?: number) => any} */
  slice(start, end) {
    return this.subarray(start, end);
  }

  /** @type {(value: any, ...rest: any[]) => any} */
  fill(value, ...rest) {
    const encoding = typeof value === "string" && typeof rest.at(-1) === "string" ? rest.pop() : undefined;
    const part = bytesOf(this).subarray(index(rest[0], 0), index(rest[1], this.length, this.length));
    if (typeof value === "number" || value === "") {
      part.fill(Number(value));
      return this;
    }
    const pattern = typeof value === "string" ? codec(encoding).encode(value) : operand(value).slice();
    if (!pattern.length) lack("a Buffer filled with nothing");
    for (let at = 0; at < part.length; at++) part[at] = pattern[at % pattern.length];
    return this;
  }

  /** @type {(text: string, ...rest: any[]) => number} */
  write(text, ...rest) {
    const chosen = codec(typeof rest.at(-1) === "string" ? rest.pop() : undefined);
    const room = bytesOf(this)
      .subarray(index(rest[0], 0, this.length))
      .subarray(0, index(rest[1], this.length, this.length));
    const bytes = typeof text === "string" ? chosen.encode(text) : operand(undefined);
    let length = Math.min(bytes.length, room.length);
    if (chosen === codec("ucs2")) length -= length % 2;
    while (chosen === codec("utf8") && (bytes[length] & 0xc0) === 0x80) length--;
    room.set(bytes.subarray(0, length));
    return length;
  }

  /** @type {(value: any, from?: any, encoding?: any) => number} */
  indexOf(value, from, encoding) {
    return search(bytesOf(this), true, value, from, encoding);
  }

  /** @type {(value: any, from?: any, encoding?: any) => number} */
  lastIndexOf(value, from, encoding) {
    return search(bytesOf(this), false, value, from, encoding);
  }

  /** @type {(value: any, from?: any, encoding?: any) => boolean} */
  includes(value, from, encoding) {
    return this.indexOf(value, from, encoding) >= 0;
  }
}

/** @type {(...args: any[]) => any} */
const make = (...args) => Reflect.construct(FastBuffer, args);

/** @param {any} size */
function checked(size) {
  expect(size, "number", "size");
  if (size >= 0 && size <= MAX_LENGTH) return Math.trunc(size);
  const message = `The value of "size" is out of range. It must be >= 0 && <= ${MAX_LENGTH}. Received ${size}`;
  throw failure(RangeError, "ERR_OUT_OF_RANGE", message);
}

/** @param {number} size */
const allocUnsafe = (size) => make(checked(size) >= 1 && size < POOL_SIZE / 2 ? new Pooled(size) : size);

/** @param {ArrayLike<number>} bytes */
function copyOf(bytes) {
  const copy = allocUnsafe(Math.max(bytes.length, 0));
  copy.set(bytes);
  return copy;
}

/** @type {(value: any, encoding?: any, length?: any) => any} */
function from(value, encoding, length) {
  if (typeof value === "string")
    return copyOf(codec((typeof encoding === "string" && encoding) || "utf8").encode(value));
  if (value instanceof ArrayBuffer || value instanceof SharedArrayBuffer) {
    const start = index(encoding, 0, value.byteLength);
    return make(value, start, index(length, value.byteLength - start, value.byteLength - start));
  }
  if (typeof value === "object" && value !== null) {
    const inner = value.valueOf?.();
    if (inner != null && inner !== value && /string|object/.test(typeof inner)) return from(inner, encoding, length);
    if (typeof value.length === "number") return copyOf(value);
    if (value.length !== undefined || value instanceof DataView) return make();
    if (value.type === "Buffer" && Array.isArray(value.data)) return copyOf(value.data);
    const text = value[Symbol.toPrimitive]?.("string");
    if (typeof text === "string") return from(text, encoding);
  }
  const expected = "of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object";
  throw wrongType("first argument", expected, value);
}

/** @type {(value: any, encoding?: any, length?: any) => any} */
function Buffer(value, encoding, length) {
  return typeof value === "number" ? make(checked(value)) : from(value, encoding, length);
}

Object.assign(Buffer, {
  prototype: Object.defineProperty(FastBuffer.prototype, "constructor", { value: Buffer }),
  poolSize: POOL_SIZE,
  from,
  compare,
  isEncoding,
  allocUnsafe,
  allocUnsafeSlow: (/** @type {number} */ size) => make(checked(size)),
  of: (/** @type {number[]} */ ...bytes) => make(bytes),
  isBuffer: (/** @type {unknown} */ value) => value instanceof FastBuffer,
  /** @type {(size: number, fill?: unknown, encoding?: string) => any} */
  alloc(size, fill, encoding) {
    const bytes = make(checked(size));
    return fill === undefined || !size ? bytes : bytes.fill(fill, 0, bytes.length, encoding);
  },
  /** @type {(value: any, encoding?: string) => number} */
  byteLength(value, encoding) {
    if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return value.byteLength;
    if (typeof value !== "string") {
      throw wrongType('"string" argument', "of type string or an instance of Buffer or ArrayBuffer", value);
    }
    if (/^base64(url)?$/i.test(`${encoding}`)) return (value.replace(/(?<=.)==$|=$/s, "").length * 3) >>> 2;
    if (/^hex$/i.test(`${encoding}`)) return value.length >>> 1;
    return codec(isEncoding(encoding) ? encoding : "utf8").encode(value).length;
  },
  /** @type {(list: Uint8Array[], length?: number) => any} */
  concat(list, length) {
    if (!Array.isArray(list)) throw wrongType('"list" argument', "an instance of Array", list);
    const total = list.reduce((sum, part) => sum + operand(part).length, 0);
    const joined = allocUnsafe(list.length && index(length, total));
    list.reduce((at, part) => at + FastBuffer.prototype.copy.call(part, joined, at), 0);
    return joined;
  },
});
Object.defineProperty(Object.setPrototypeOf(Buffer, Uint8Array), Symbol.species, { value: FastBuffer });
lacking(Buffer, "Buffer", "copyBytesFrom");

load("numbers")(FastBuffer.prototype);
const RAW = "ascii base64 base64url latin1 hex ucs2 utf8".replace(/\w+/g, "$&Slice $&Write");
lacking(FastBuffer.prototype, "Buffer", `inspect ${RAW}`, "parent offset");
Object.defineProperty(FastBuffer.prototype, "toLocaleString", { value: FastBuffer.prototype.toString });

const kStringMaxLength = 2 ** 29 - 24;
const constants = { MAX_LENGTH, MAX_STRING_LENGTH: kStringMaxLength };

export default lacking(
  { Buffer, atob, btoa, constants, kMaxLength: MAX_LENGTH, kStringMaxLength, INSPECT_MAX_BYTES: 50 },
  "buffer",
  "SlowBuffer transcode isUtf8 isAscii resolveObjectURL Blob File",
);
