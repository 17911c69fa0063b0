// Uses of the host APIs, each a function of three strings and three small integers.

import assert from "node:assert";
import { Buffer as ImportedBuffer } from "node:buffer";
import net from "node:net";
import * as os from "node:os";
import * as path from "node:path";
import querystring from "querystring";
import legacy from "node:url";
import util, { inspect } from "node:util";

const attempt = (work) => {
  try {
    return work();
  } catch (error) {
    return [error.name, error.code, error.message];
  }
};
const use = (work) => (...args) => attempt(() => work(...args));
const pick = (list, index) => list.at(index % list.length);
const PARTS = "href origin protocol username password host hostname port pathname search hash".split(" ");
const parts = (url) => PARTS.map((name) => url[name]);
const ENCODINGS = ["utf8", "hex", "base64", "base64url", "latin1", "ascii", "UTF-16LE", undefined, "nonsense"];
const bytes = (text) => Uint8Array.from(text, (character) => character.codePointAt(0) * 37);
const data = (text, i) => pick([text, i, -0, null, undefined, 5n, true, [text, [i]], { [text]: i }, { a: { b: [] } }], i);

export const urlParse = use((a) => parts(new URL(a)));
export const urlWeb = use((a, b) => parts(new URL(`https://example.com/${a}${b}`)));
export const urlHost = use((a) => parts(new URL(`http://${a}`)));
export const urlBase = use((a, b) => [URL.canParse(a, b), `${URL.parse(a, b)}`]);
export const urlRelative = use((a) => new URL(a, "https://user@example.com:8/a/b?c#d"));
export const urlSet = use((a, b, c, i) => parts(Object.assign(new URL("https://u:p@example.com:8/a?b#c"), { [pick(PARTS.slice(2), i)]: a })));
export const urlLinked = use((a, b, c) => {
  const url = new URL(`http://example.com/?${a}`);
  url.searchParams.append(b, c);
  url.searchParams.delete("a");
  const before = url.href;
  url.search = c;
  return [before, [...url.searchParams], JSON.stringify(url)];
});
export const urlParams = use((a, b, c) => {
  const params = new URLSearchParams(a);
  const seen = [params.get(b), params.has("a", c), params.getAll("a"), params.size, [...params.keys()]];
  params.set("a", c);
  params.sort();
  return [seen, `${params}`, `${new URLSearchParams({ [b]: c })}`, `${new URLSearchParams([[b, c]])}`];
});
export const urlLegacy = use((a, b, c, i) => ({ ...legacy.parse(pick(["/", "http://a.b", "https://a:80/"], i) + a.replace(/[^!-~]/g, ""), i > 3) }));
export const urlQuery = use((a, b) => [querystring.parse(a), querystring.parse(b, ":", "/"), querystring.unescape(a)]);
export const urlStringify = use((a, b, c, i) => querystring.stringify({ [a]: b, list: [c, i, null], none: [], other: data(c, i) }));

export const pathOne = use((a) => ["normalize", "dirname", "basename", "extname", "parse", "isAbsolute"].map((name) => path[name](a)));
export const pathJoin = use((a, b, c) => [path.join(a, b, c), path.posix.resolve(`/${a}`, b, c), path.relative(`/${a}`, `/${b}`)]);
export const pathRelative = use((a, b) => path.relative(`x/${a}`, `x/${b}`));
export const pathSuffix = use((a, b) => path.basename(a + b, b.replaceAll("/", "")));
export const pathFormat = use((a, b, c) => [path.format({ dir: a, name: b, ext: c }), path.format({ root: a, base: b })]);
export const pathMisuse = use((a, b, c, i) => path.join(data(a, i)));

export const textEncode = use((a, b, c, i) => [new TextEncoder().encode(a), new TextEncoder().encodeInto(a, new Uint8Array(Math.abs(i)))]);
export const textDecode = use((a, b, c, i, j) => new TextDecoder(pick(["utf8", "utf-16le", "no"], i), { fatal: j > 4 }).decode(bytes(a)));
export const textStream = use((a, b, c, i) => {
  const [decoder, all] = [new TextDecoder(), Buffer.from(a)];
  return [decoder.decode(all.subarray(0, i), { stream: true }), decoder.decode(all.subarray(i))];
});
export const textBase64 = use((a) => [attempt(() => btoa(a)), attempt(() => atob(a))[0]]);
export const textFrom = use((a, b, c, i) => [Buffer.byteLength(a, pick(ENCODINGS, i)), ImportedBuffer.from(a, pick(ENCODINGS, i))]);
export const textTo = use((a, b, c, i, j, k) => Buffer.from(bytes(a)).toString(pick(ENCODINGS, i), j, k + 3));
export const textSearch = use((a, b, c, i) => [Buffer.from(a + b).indexOf(b, i), Buffer.from(a + b).lastIndexOf(b, i), Buffer.from(a).includes(97)]);
export const textCompare = use((a, b) => [Buffer.compare(Buffer.from(a), Buffer.from(a + b)), Buffer.from(a).compare(Buffer.from(b)), Buffer.from(a).equals(Buffer.from(b))]);
export const textWrite = use((a, b, c, i, j) => {
  const buffer = Buffer.alloc(12, b);
  const counts = [buffer.write(a, Math.abs(i), pick(ENCODINGS, j) ?? "utf8"), Buffer.from(c).copy(buffer, 9)];
  return [counts, Buffer.concat([buffer.slice(i), Buffer.from(c)], Math.abs(j)), JSON.stringify(buffer), buffer.map((byte) => byte + 1)];
});
export const textNumbers = use((a, b, c, i, j, k) => {
  const buffer = Buffer.alloc(10, 200);
  const name = pick(["UInt8", "Int8", "Int16BE", "Uint16LE", "UInt32BE", "Int32LE", "FloatBE", "DoubleLE", "IntBE"], i);
  return [buffer[`write${name}`](k ** 5 / 2, j, 3), buffer[`read${name}`](1, 3), buffer.readBigInt64BE(), buffer.swap16()];
});
export const textClone = use((a, b, c, i) => {
  const value = { data: data(a, i), map: new Map([[b, new Set([c])]]), rest: [new Date(i), /a/g, new RangeError(a), bytes(a)] };
  return i === 9 ? structuredClone(Symbol(b)) : structuredClone(Object.assign(value, { value }));
});
export const textInspect = use((a, b, c, i) => inspect(data(a, i)));
export const textFormat = use((a, b, c, i, j) => util.format(`${a} %${pick("sdifjOc%x", i)}`, data(b, j), c));
export const textEqual = use((a, b, c, i, j) => [util.isDeepStrictEqual(data(a, i), data(a, j)), util.isDeepStrictEqual(data(a, i), data(a, i))]);
export const textTypes = use((a, b, c, i) => ["isDate", "isRegExp", "isUint8Array", "isBoxedPrimitive"].map((name) => util.types[name](pick([new Date(0), /a/, bytes(a), Object(a), a], i))));
export const textAssert = use((a, b) => assert(a < b, "out of order"));
export const textSystem = use((a) => [a + os.EOL, os.platform() === "win32"]);
export const addressKind = use((a, b, c) => [a, a + b, `${a}:${b}:${c}`, `1.2.${a}.4`, `::ffff:1.2.3.${a}`].map(net.isIP));
export const textPromisify = (a) => util.promisify((text, done) => setTimeout(done, 0, null, text))(a);

export const machine = [
  () => path.resolve("a"),
  () => path.relative("../a", "/b"),
  () => path.win32.join("a"),
  () => Buffer.from("a").buffer,
  () => util.parseArgs(),
  () => inspect(new Map()),
  () => legacy.pathToFileURL("a"),
  () => os.homedir(),
  () => net.createServer(),
  () => performance.timeOrigin,
];
export const denied = (index) => attempt(machine[index]);
