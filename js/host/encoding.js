// TextEncoder, TextDecoder, atob and btoa.

const { domFailure, expect, failure, lack, requireArguments, webInterface, wrongType } = load("support");

class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(text = "") {
    return native("encodeUtf8", `${text}`);
  }

  /** @type {(text: string, into: Uint8Array) => { read: number, written: number }} */
  encodeInto(text, into) {
    expect(text, "string", "src");
    if (!(into instanceof Uint8Array)) throw wrongType('"dest" argument', "an instance of Uint8Array", into);
    const bytes = native("encodeUtf8", text);
    let written = Math.min(bytes.length, into.length);
    while ((bytes[written] & 0xc0) === 0x80) written--;
    into.set(bytes.subarray(0, written));
    return { read: native("decode", ["utf-8", bytes.slice(0, written), false]).length, written };
  }
}

class TextDecoder {
  #encoding;
  #fatal;
  #ignoreBOM;
  /** A stream is decoded from its start each time, so that no decoder has to live outside the isolate. */
  #stream = { bytes: new Uint8Array(), given: 0 };

  /** @param {{ fatal?: boolean, ignoreBOM?: boolean } | null} options */
  constructor(label = "utf-8", options = {}) {
    if (typeof options !== "object") throw wrongType('"options" argument', "of type object", options);
    this.#encoding = native("encodingName", `${label}`);
    if (!this.#encoding) {
      throw failure(RangeError, "ERR_ENCODING_NOT_SUPPORTED", `The "${label}" encoding is not supported`);
    }
    // Node's tables for the others are ICU's, which differ from the standard's in places.
    if (!/^utf-|^windows-1252$/.test(this.#encoding)) lack(`the encoding ${this.#encoding}`);
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
  }

  get encoding() {
    return this.#encoding;
  }

  get fatal() {
    return this.#fatal;
  }

  get ignoreBOM() {
    return this.#ignoreBOM;
  }

  /** @type {(input?: any, options?: { stream?: boolean }) => string} */
  decode(input = new Uint8Array(), options = undefined) {
    const { bytes: earlier, given } = this.#stream;
    const added = bytesOf(input);
    const bytes = new Uint8Array(earlier.length + added.length);
    bytes.set(earlier);
    bytes.set(added, earlier.length);
    this.#stream = { bytes: new Uint8Array(), given: 0 };
    const text = native(options?.stream ? "decodeStart" : "decode", [this.#encoding, bytes, this.#fatal]);
    if (text === null) {
      const message = `The encoded data was not valid for encoding ${this.#encoding}`;
      throw failure(TypeError, "ERR_ENCODING_INVALID_ENCODED_DATA", message);
    }
    if (earlier.length && text.includes("\ufeff")) lack("Node's handling of a byte-order mark in a stream");
    if (options?.stream) this.#stream = { bytes, given: text.length };
    return text.slice(given || Number(!this.#ignoreBOM && text[0] === "\ufeff"));
  }
}

/** @param {any} input */
function bytesOf(input) {
  // Not `input.buffer`, which a pooled Buffer refuses.
  const buffer =
    ArrayBuffer.isView(input) && Reflect.get(input instanceof DataView ? input : Uint8Array.prototype, "buffer", input);
  if (buffer) return new Uint8Array(buffer, input.byteOffset, input.byteLength);
  if (input instanceof ArrayBuffer || input instanceof SharedArrayBuffer) return new Uint8Array(input);
  const message = 'The "input" argument must be an instance of SharedArrayBuffer, ArrayBuffer or ArrayBufferView.';
  throw failure(TypeError, "ERR_INVALID_ARG_TYPE", message);
}

/** @param {string} data */
function atob(data) {
  requireArguments(arguments.length, 1, '"input" argument');
  let text = `${data}`.replace(/[\t\n\f\r ]/g, "");
  if (text.length % 4 === 0) text = text.replace(/==?$/, "");
  if (/[^A-Za-z0-9+/]/.test(text)) throw domFailure("InvalidCharacterError", "Invalid character", 5);
  if (text.length % 4 === 1) {
    throw domFailure("InvalidCharacterError", "The string to be decoded is not correctly encoded.", 5);
  }
  return native("decodeLatin1", native("decodeBase64", text));
}

/** @param {string} data */
function btoa(data) {
  requireArguments(arguments.length, 1, '"input" argument');
  const text = `${data}`;
  if (/[\u0100-\uffff]/.test(text)) throw domFailure("InvalidCharacterError", "Invalid character", 5);
  return native(
    "encodeBase64",
    Uint8Array.from(text, (character) => character.charCodeAt(0)),
  );
}

[TextEncoder, TextDecoder].forEach(webInterface);

export default { TextEncoder, TextDecoder, atob, btoa, bytesOf };
