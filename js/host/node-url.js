// node:url. Its legacy parser is supplied for ordinary web addresses and paths only.

const { expect, lack, lacking } = load("support");
const { URL, URLSearchParams } = load("url");

const ORDINARY =
  /^(?:(https?:|wss?:|ftp:)\/\/((?:[a-z\d-]{1,63}\.){0,3}[a-z\d-]{1,63})(?::(\d{1,4}))?(?=[/?#]|$)|(?=\/(?!\/)))([^?#]*)(\?[^#]*)?(#.*)?$/;

/** @type {(text: string, parsesQuery?: boolean) => object} */
function parse(text, parsesQuery) {
  expect(text, "string", "url");
  const found = /[^\w\-.~:/?#@!$&()*+,;=%[\]]/.test(text) ? null : ORDINARY.exec(text);
  const [, protocol = null, hostname = null, port = null, written, search = null, hash = null] =
    found ?? lack("`url.parse` for such a URL");
  const host = port ? `${hostname}:${port}` : hostname;
  const pathname = written || "/";
  const path = pathname + (search ?? "");
  const href = `${host ? `${protocol}//${host}` : ""}${path}${hash ?? ""}`;
  const query = parsesQuery ? load("querystring").parse(search?.slice(1)) : (search?.slice(1) ?? null);
  const parts = { protocol, slashes: host && true, auth: null, host, port, hostname, hash, search, query };
  return Object.assign(Object.create(LEGACY), parts, { pathname, path, href });
}

const LEGACY = lacking({}, "Url", "parse format resolve resolveObject parseHost");

/** @type {(url: unknown, options?: object) => string} */
const format = (url, options) => (url instanceof URL && !options ? `${url}` : lack("`url.format` of such a value"));

/** @param {any} url */
function fileURLToPath(url) {
  const { protocol, host, pathname } = URL.parse(url) ?? {};
  if (protocol !== "file:" || host || /%2f/i.test(pathname)) lack("`url.fileURLToPath` of such a value");
  return decodeURIComponent(pathname);
}

export default lacking(
  { URL, URLSearchParams, parse, format, fileURLToPath },
  "url",
  "Url URLPattern resolve resolveObject domainToASCII domainToUnicode pathToFileURL fileURLToPathBuffer urlToHttpOptions",
);
