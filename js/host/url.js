// URL and URLSearchParams.

const { failure, lack, lacking, requireArguments, webInterface } = load("support");

/** @param {unknown} value */
const usv = (value) => `${value}`.toWellFormed();

/** @type {(params: URLSearchParams, query: string, changed?: (query: string) => void) => void} */
let connect;

class URLSearchParams {
  /** @type {string[][]} */
  #pairs = [];
  /** @type {((query: string) => void) | undefined} */
  #changed;

  static {
    connect = (params, query, changed) => {
      params.#pairs = parseQuery(query);
      params.#changed ??= changed;
    };
  }

  /** @param {any} [from] */
  constructor(from) {
    if (from === undefined) return;
    if (from === null) lack("URLSearchParams of null");
    if (Object(from) !== from) this.#pairs = parseQuery(usv(from));
    else if (from[Symbol.iterator] == null) {
      if (Object.getOwnPropertySymbols(from).length) lack("URLSearchParams of such an object");
      this.#pairs = [...new Map(Object.entries(from).map(([name, value]) => [usv(name), usv(value)]))];
    } else {
      for (const given of from) {
        const pair = Object(given) === given && given[Symbol.iterator] ? [...given] : [];
        if (pair.length !== 2) {
          throw failure(TypeError, "ERR_INVALID_TUPLE", "Each query pair must be an iterable [name, value] tuple");
        }
        this.#pairs.push(pair.map(usv));
      }
    }
  }

  /** @param {string[][]} pairs */
  #replace(pairs) {
    this.#pairs = pairs;
    this.#changed?.(native("formatQuery", pairs));
  }

  /** @type {(given: number, name: unknown, value?: unknown) => (pair: string[]) => boolean} */
  #matcher(given, name, value) {
    requireArguments(given, 1, '"name" argument');
    const sought = [usv(name), value === undefined ? value : usv(value)];
    return (pair) => pair[0] === sought[0] && pair[1] === (sought[1] ?? pair[1]);
  }

  get size() {
    return this.#pairs.length;
  }

  /** @type {(name: string, value: string) => void} */
  append(name, value) {
    requireArguments(arguments.length, 2, '"name" and "value" arguments');
    this.#pairs.push([usv(name), usv(value)]);
    this.#replace(this.#pairs);
  }

  /** @type {(name: string, value?: string) => void} */
  delete(name, value) {
    const matches = this.#matcher(arguments.length, name, value);
    this.#replace(this.#pairs.filter((pair) => !matches(pair)));
  }

  /** @param {string} name */
  get(name) {
    return this.#pairs.find(this.#matcher(arguments.length, name))?.[1] ?? null;
  }

  /** @param {string} name */
  getAll(name) {
    return this.#pairs.filter(this.#matcher(arguments.length, name)).map((pair) => pair[1]);
  }

  /** @type {(name: string, value?: string) => boolean} */
  has(name, value) {
    return this.#pairs.some(this.#matcher(arguments.length, name, value));
  }

  /** @type {(name: string, value: string) => void} */
  set(name, value) {
    requireArguments(arguments.length, 2, '"name" and "value" arguments');
    const matches = this.#matcher(1, name);
    const first = this.#pairs.findIndex(matches);
    const others = this.#pairs.filter((pair) => !matches(pair));
    this.#replace(others.toSpliced(first < 0 ? others.length : first, 0, [usv(name), usv(value)]));
  }

  sort() {
    this.#replace(this.#pairs.toSorted(([a], [b]) => Number(a > b) - Number(a < b)));
  }

  // By index, because changes made while iterating are seen.
  *entries() {
    for (let at = 0; at < this.#pairs.length; at++) yield [...this.#pairs[at]];
  }

  /** @type {(callback: Function, receiver?: unknown) => void} */
  forEach(callback, receiver) {
    load("support").expect(callback, "function", "callback");
    for (const [name, value] of this.entries()) callback.call(receiver, value, name, this);
  }

  keys() {
    return this.entries().map((pair) => pair[0]);
  }

  values() {
    return this.entries().map((pair) => pair[1]);
  }

  toString() {
    return native("formatQuery", this.#pairs);
  }
}
Object.defineProperty(URLSearchParams.prototype, Symbol.iterator, { value: URLSearchParams.prototype.entries });

/** @param {string} query */
function parseQuery(query) {
  const pairs = native("parseQuery", query.replace(/^\?/, ""));
  // Node mangles raw non-ASCII text that stands beside a broken escape.
  if (/[\u0080-\uffff]/.test(query) && query.includes("%")) {
    try {
      decodeURIComponent(query);
    } catch {
      lack("a query with both broken escapes and raw non-ASCII text");
    }
  }
  return pairs;
}

/** @type {(operation: string, argument: unknown[]) => Record<string, string> | null} */
function partsBy(operation, argument) {
  const parts = native(operation, argument);
  return parts === "doubtful" ? lack("a parser for so unusual a URL") : parts;
}

/** @type {(given: number, input: unknown, base: unknown) => Record<string, string> | null} */
function parse(given, input, base) {
  requireArguments(given, 1, '"url" argument');
  return partsBy("parseUrl", [usv(input), base === undefined ? null : usv(base)]);
}

/** @param {unknown} input */
function invalid(input) {
  throw Object.assign(failure(TypeError, "ERR_INVALID_URL", "Invalid URL"), { input: `${input}` });
}

class URL {
  /** @type {any} */
  #parts;
  /** @type {URLSearchParams | undefined} */
  #params;

  /** @param {unknown} input @param {unknown} [base] */
  constructor(input, base) {
    this.#parts = parse(arguments.length, input, base) ?? invalid(input);
  }

  /** @type {(input: unknown, base?: unknown) => boolean} */
  static canParse(input, base) {
    return parse(arguments.length, input, base) !== null;
  }

  /** @type {(input: unknown, base?: unknown) => URL | null} */
  static parse(input, base) {
    return parse(arguments.length, input, base) && new URL(input, base);
  }

  /** @type {(name: string, value: string) => void} */
  #set(name, value) {
    const parts = name === "href" ? parse(1, value, undefined) : partsBy("changeUrl", [this.#parts.href, name, value]);
    this.#parts = parts ?? invalid(value);
  }

  static {
    for (const name of "href origin protocol username password host hostname port pathname search hash".split(" ")) {
      /** @type {(this: URL, value: unknown) => void} */
      const set = function (value) {
        this.#set(name, usv(value));
        if (this.#params && (name === "href" || name === "search")) connect(this.#params, this.#parts.search);
      };
      /** @type {(this: URL) => string} */
      const get = function () {
        return this.#parts[name];
      };
      Object.defineProperty(this.prototype, name, {
        get,
        set: name === "origin" ? undefined : set,
        configurable: true,
      });
    }
  }

  get searchParams() {
    if (!this.#params) {
      this.#params = new URLSearchParams();
      connect(this.#params, this.#parts.search, (query) => this.#set("search", query));
    }
    return this.#params;
  }

  toString() {
    return this.#parts.href;
  }

  toJSON() {
    return this.#parts.href;
  }
}

[URL, URLSearchParams].forEach(webInterface);
lacking(URL, "URL", "createObjectURL revokeObjectURL");

export default { URL, URLSearchParams };
