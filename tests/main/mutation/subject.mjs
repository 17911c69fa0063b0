// What a subject of the mutation test is, the seeded source of its inputs, and how its code is taken apart.

/**
 * A module with a bug in its first exported function. Its other exports take that function's first argument.
 * @typedef {object} Subject
 * @property {[source: string, copy: string]} names
 * @property {string} buggy
 * @property {Replacement[]} fix
 * @property {Replacement[]} otherFix the same behaviour, written another way
 * @property {unknown[][]} controls
 * @property {unknown[][]} regressions
 * @property {(random: Random) => unknown[]} draw the arguments of a call that its callers might make
 */

/** @typedef {[from: string, to: string]} Replacement */

/** @type {(code: string, replacements: Replacement[]) => string} */
export function replaced(code, replacements) {
  for (const [from, to] of replacements) {
    if (!code.includes(from)) throw new Error(`there is no ${from} in\n${code}`);
    code = code.replace(from, () => to);
  }
  return code;
}

export class Random {
  #state = 0;

  /** @param {string} seed */
  constructor(seed) {
    for (const letter of seed) this.#state = (this.#state * 31 + letter.charCodeAt(0)) % 2147483646;
    this.#state++;
  }

  /** @type {(least: number, most: number) => number} */
  integer(least, most) {
    this.#state = (this.#state * 48271) % 2147483647;
    return least + Math.floor((this.#state / 2147483647) * (most - least + 1));
  }

  /** @type {<T>(things: T[]) => T} */
  pick(things) {
    return things[this.integer(0, things.length - 1)];
  }

  /** @type {<T>(things: T[], count: number) => T[]} */
  some(things, count) {
    const left = [...things];
    return Array.from(
      { length: Math.min(count, left.length) },
      () => left.splice(this.integer(0, left.length - 1), 1)[0],
    );
  }

  /** A whole number, as likely to have few digits as many. @param {number} digits */
  magnitude(digits) {
    return Math.round(10 ** (this.integer(0, digits * 1000) / 1000));
  }

  /** @type {<T>(item: () => T, most?: number) => T[]} */
  list(item, most = 6) {
    return Array.from({ length: this.integer(0, most) }, item);
  }

  /** @type {(pieces: string[], most?: number) => string} */
  text(pieces, most) {
    return this.list(() => this.pick(pieces), most).join("");
  }

  date() {
    const day = this.pick([1, 31, 30, this.integer(1, 28)]);
    return new Date(
      Date.UTC(this.integer(1980, 2035), this.integer(0, 11), day, this.integer(0, 23), this.integer(0, 59)),
    );
  }

  /** @type {(depth: number) => Record<string, unknown>} */
  record(depth) {
    const simple = () => this.pick([0, 1, -2, "", "x", " y ", false, true, null, undefined, [1]]);
    const field = () => (depth > 1 && this.integer(0, 1) ? this.record(depth - 1) : simple());
    return Object.fromEntries(this.some(["a", "b", "c"], this.integer(0, 3)).map((key) => [key, field()]));
  }
}

const STRING = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/;
const PATTERN = /(?<=[(=,:] ?)\/(?:\\.|\[(?:\\.|[^\]])*\]|[^/\\\n])+\/[a-z]*/;
const OPERATOR = /\.\.\.|[=!]==|[<>+=-]=|=>|&&|\|\||\?\?|\*\*|\+\+/;
const TOKEN = new RegExp([STRING, PATTERN, /[\w$]+|\s+/, OPERATOR, /./].map((part) => part.source).join("|"), "g");

/** The subjects keep to the JavaScript that this can split. @type {(code: string) => string[]} */
export const tokensOf = (code) => code.match(TOKEN) ?? [];

/** The parameters of a function, and where its body starts. @type {(code: string, name: string) => { params: string[], start: number }} */
export function headOf(code, name) {
  const head = /** @type {RegExpExecArray} */ (new RegExp(`function ${name}\\((.*)\\) \\{\n`).exec(code));
  return { params: head[1].split(", "), start: head.index + head[0].length };
}

/** @type {(code: string, rename: (name: string) => string | undefined) => string} */
export function renamed(code, rename) {
  const tokens = tokensOf(code);
  return tokens.map((token, at) => (tokens[at - 1] === "." ? token : (rename(token) ?? token))).join("");
}
