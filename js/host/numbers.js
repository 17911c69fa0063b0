// The methods with which a Buffer reads and writes numbers.

const { failure, lack } = load("support");
const { bytesOf } = load("encoding");

/**
 * The bytes of one number.
 * @type {(buffer: Uint8Array, offset: any, size: number) => Uint8Array}
 */
function field(buffer, offset, size) {
  if (!Number.isInteger(offset)) lack("a Buffer method with such an offset");
  const last = buffer.length - size;
  if (last < 0) throw failure(RangeError, "ERR_BUFFER_OUT_OF_BOUNDS", "Attempt to access memory outside buffer bounds");
  if (offset >= 0 && offset <= last) return bytesOf(buffer).subarray(offset, offset + size);
  const message = `The value of "offset" is out of range. It must be >= 0 and <= ${last}. Received ${offset}`;
  throw failure(RangeError, "ERR_OUT_OF_RANGE", message);
}

/**
 * @typedef {{ read: (bytes: Uint8Array) => number | bigint, write: (value: any, size: number) => Uint8Array }} Format
 *   between a number and its bytes, least significant first
 * @type {(isSigned: boolean, isBig: boolean) => Format}
 */
const integer = (isSigned, isBig) => ({
  read(bytes) {
    const unsigned = bytes.reduceRight((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
    const value = isSigned ? BigInt.asIntN(bytes.length * 8, unsigned) : unsigned;
    return isBig ? value : Number(value);
  },
  write(given, size) {
    if (isBig && typeof given !== "bigint") lack("a Buffer method on such a value");
    const value = isBig ? given : +given;
    const span = 1n << BigInt(size * 8);
    const [least, most] = isSigned ? [-span / 2n, span / 2n - 1n] : [0n, span - 1n];
    if (value < least || value > most) {
      if (size > 4 || Math.abs(value) > 2 ** 32) lack("this error's text");
      const message = `The value of "value" is out of range. It must be >= ${least} and <= ${most}. Received ${value}`;
      throw failure(RangeError, "ERR_OUT_OF_RANGE", message);
    }
    if (size > 4 && !isBig && !Number.isInteger(value)) lack("a Buffer method on such a value");
    const whole = isBig ? value : BigInt(Math.trunc(value) || 0);
    return Uint8Array.from({ length: size }, (_, at) => Number((whole >> BigInt(at * 8)) & 255n));
  },
});

/** @type {(Floats: any) => Format} */
const float = (Floats) => ({
  read: (bytes) => new Floats(bytes.buffer)[0],
  write: (value) => new Uint8Array(Floats.of(value).buffer),
});

/** @param {any} prototype */
function addNumbers(prototype) {
  /** @type {(name: string, format: Format, fixedSize?: number) => void} */
  function add(name, format, fixedSize) {
    /** @param {any} size */
    const sizeOf = (size) => fixedSize ?? ([1, 2, 3, 4, 5, 6].includes(size) ? size : lack("a number of that size"));
    const start = fixedSize && 0;
    for (const order of fixedSize === 1 ? [""] : ["LE", "BE"]) {
      /** @param {Uint8Array} bytes */
      const ordered = (bytes) => (order === "BE" ? bytes.toReversed() : bytes.slice());
      for (const spelling of [name, name.replace("UInt", "Uint")]) {
        /** @type {(this: Uint8Array, offset?: number, size?: number) => number | bigint} */
        prototype[`read${spelling}${order}`] = function (offset = start, size = 0) {
          return format.read(ordered(field(this, offset, sizeOf(size))));
        };
        /** @type {(this: Uint8Array, value: unknown, offset?: number, size?: number) => number} */
        prototype[`write${spelling}${order}`] = function (value, offset = start, size = 0) {
          const bytes = ordered(format.write(value, sizeOf(size)));
          field(this, offset, bytes.length).set(bytes);
          return Number(offset) + bytes.length;
        };
      }
    }
  }
  for (const name of ["Int", "UInt"]) {
    add(name, integer(name === "Int", false));
    for (const size of [1, 2, 4]) add(`${name}${size * 8}`, integer(name === "Int", false), size);
    add(`Big${name}64`, integer(name === "Int", true), 8);
  }
  add("Float", float(Float32Array), 4);
  add("Double", float(Float64Array), 8);
  for (const size of [2, 4, 8]) {
    /** @this {Uint8Array} */
    prototype[`swap${size * 8}`] = function () {
      if (this.length % size) {
        throw failure(RangeError, "ERR_INVALID_BUFFER_SIZE", `Buffer size must be a multiple of ${size * 8}-bits`);
      }
      for (let at = 0; at < this.length; at += size) field(this, at, size).reverse();
      return this;
    };
  }
}

export default addNumbers;
