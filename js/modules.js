// Links the modules of a slice. src/syntax/slice/emit.rs writes what is read here.

/**
 * @typedef {"import" | "node-import" | "require" | "default-interop" | "star-interop"} Style
 * @typedef {string | [from: number | string, style: Style, name: string | null]} Link
 *   a reason why something cannot be had, or a name from another module or a host module
 * @typedef {{ esm: boolean, links: Link[], run: (context: any) => void, withoutWorld?: string }} Module
 *   `withoutWorld` is the code of `run` without the statements that need a world while it loads
 */

/** The globals that only a world gives, as slices name them. src/syntax/globals.rs lists them too. */
const WORLD_LINKS = {};
for (const name of ["process", "window", "self", "location", "navigator", "localStorage", "sessionStorage"]) {
  defineProperty(WORLD_LINKS, name, { get: () => fromWorld(name), set: () => denyGlobal(name) });
}
defineProperty(WORLD_LINKS, "meta", { get: () => fromWorld("import.meta") });
Object.freeze(WORLD_LINKS);

/** @type {object[]} Each has the first 2 ** index links. */
const linkSets = [];

/**
 * What gives a module's context `$0`, `$1` and so on. To define them for each module would be most of loading a slice.
 * @param {number} count
 */
function linksUpTo(count) {
  const power = 32 - Math.clz32(count | 15);
  if (linkSets[power]) return linkSets[power];
  const links = Object.create(WORLD_LINKS);
  for (let at = 0; at < 2 ** power; at++) {
    /** @this {{ link: (at: number) => unknown }} */
    const get = function () {
      return this.link(at);
    };
    defineProperty(links, `$${at}`, { get, set: get });
  }
  return (linkSets[power] = Object.freeze(links));
}

const { eval: evaluate } = globalThis;

/**
 * @param {Module} module
 * @param {{ module: { exports: any } }} context
 */
function runModule({ esm, run, withoutWorld }, context) {
  const runWith = (/** @type {Function} */ code) => code.call(esm ? undefined : context.module.exports, context);
  if (withoutWorld === undefined) return runWith(run);
  // What the world lacks then stops only the calls that use it.
  if (surroundings && !denied) {
    try {
      runWith(run);
    } catch (error) {
      if (!denied) throw error;
    }
    if (!denied) return;
    [denied, context.module.exports] = ["", {}];
  }
  runWith(evaluate(withoutWorld));
}

/**
 * @param {any} exports
 * @param {boolean} isEsm
 * @param {Style} style
 */
function viewOf(exports, isEsm, style) {
  if (isEsm || style === "require" || (style !== "node-import" && exports?.__esModule)) return exports;
  if (style === "default-interop") return { default: exports };
  return new Proxy(
    {},
    {
      get: (_, name) => (name === "default" ? exports : exports?.[name]),
      has: (_, name) => name === "default" || name in Object(exports),
      ownKeys: () => [...new Set([...keys(Object(exports)), "default"])],
      getOwnPropertyDescriptor: () => ({ enumerable: true, configurable: true }),
    },
  );
}

/**
 * `module.require`, with which libraries hide their use of `node:util` from bundlers, and so from slices.
 * @param {string} name
 */
const requireLate = (name) =>
  name === "util" ? loadHost(name) : deny(`needs "${name}", which it requires while it runs`);

/**
 * Runs the first module, and the others when they are first used.
 * @param {Module[]} modules
 * @returns {Function | undefined} the function under test
 */
function instantiate(modules) {
  /** @type {{ exports: any, require: Function }[]} */
  const started = [];
  /** @type {string[]} Modules start during a call, and one that half ran must not serve the next. */
  const failures = [];
  /** @type {Function | undefined} */
  let target;

  /** @type {(value: unknown, receiver: unknown) => void} */
  const found = (value, receiver) => {
    if (typeof value === "function") target = Function.prototype.bind.call(value, receiver);
  };

  /** @param {Link} link */
  const follow = (link) => {
    if (typeof link === "string") return deny(link);
    const [from, style, name] = link;
    const view =
      typeof from === "string"
        ? viewOf(loadHost(from), false, style)
        : viewOf(start(from).exports, modules[from].esm, style);
    return name === null ? view : view[name];
  };

  /** @param {number} index */
  const start = (index) => {
    if (failures[index]) deny(failures[index]);
    if (started[index]) return started[index];
    const { links } = modules[index];
    const module = (started[index] = { exports: {}, require: requireLate });
    const link = (/** @type {number} */ at) => follow(links[at]);
    const context = { __proto__: linksUpTo(links.length), module, found, link };
    const deniedBefore = denied;
    try {
      modulesStarting++;
      runModule(modules[index], context);
    } catch (error) {
      if (index === 0) throw error;
      deny(`a module that it imports would not load: ${parse(encodeThrown(error)).threw.message}`);
    } finally {
      modulesStarting--;
      if (denied !== deniedBefore) failures[index] = denied;
    }
    return module;
  };

  start(0);
  return target;
}
