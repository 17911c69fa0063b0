// The encodings of Buffer.

const { failure } = load("support");

/** @typedef {{ encode: (text: string) => Uint8Array, decode: (bytes: Uint8Array) => string }} Codec */

/** @param {string} text */
const unitsOf = (text) => Uint16Array.from({ length: text.length }, (_, at) => text.charCodeAt(at));

/** @type {Codec} */
const utf8 = {
  encode: (text) => native("encodeUtf8", text),
  decode: (bytes) => native("decode", ["utf-8", bytes, false]),
};

/** @type {Codec} */
const latin1 = { encode: (text) => new Uint8Array(unitsOf(text)), decode: (bytes) => native("decodeLatin1", bytes) };

/** Node reads only the low byte of each character. @param {string} text */
const narrow = (text) => (/[\u0100-\uffff]/.test(text) ? latin1.decode(latin1.encode(text)) : text);

/** @type {Codec} */
const base64 = {
  encode(text) {
    const digits = narrow(text)
      .split("=", 1)[0]
      .replaceAll("-", "+")
      .replaceAll("_", "/")
      .replace(/[^\w+/]/g, "");
    return native("decodeBase64", digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
  },
  decode: (bytes) => native("encodeBase64", bytes),
};

/** @type {Codec} */
const utf16 = {
  encode: (text) => new Uint8Array(unitsOf(text).buffer),
  decode(bytes) {
    let text = "";
    for (let at = 1; at < bytes.length; at += 2) text += String.fromCharCode(bytes[at - 1] | (bytes[at] << 8));
    return text;
  },
};

/** @type {Record<string, Codec>} */
const CODECS = {
  utf8,
  "utf-8": utf8,
  latin1,
  binary: latin1,
  ascii: { encode: latin1.encode, decode: (bytes) => latin1.decode(bytes.map((byte) => byte & 0x7f)) },
  base64,
  base64url: {
    encode: base64.encode,
    decode: (bytes) => base64.decode(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", ""),
  },
  hex: {
    encode: (text) => Uint8Array.from(narrow(text).match(/[\da-f]{2}/giy) ?? [], (pair) => parseInt(pair, 16)),
    decode: (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(""),
  },
  ucs2: utf16,
  "ucs-2": utf16,
  utf16le: utf16,
  "utf-16le": utf16,
};

/** @param {unknown} name */
const isEncoding = (name) => typeof name === "string" && Object.hasOwn(CODECS, name.toLowerCase());

/** @param {unknown} name */
function codec(name = "utf8") {
  if (!isEncoding(`${name}`)) throw failure(TypeError, "ERR_UNKNOWN_ENCODING", `Unknown encoding: ${name}`);
  return CODECS[`${name}`.toLowerCase()];
}

export default { codec, isEncoding };
