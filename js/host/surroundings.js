// The globals that a world gives: `process`, storage, `location`, `navigator` and `window`. All are made up.

/** Many browsers lack these, so code that asks for them copes with `undefined`. */
const OFTEN_ABSENT = `opera chrome safari MSStream InstallTrigger ActiveXObject DocumentTouch ontouchstart orientation
  userLanguage browserLanguage systemLanguage msMaxTouchPoints userAgentData standalone then toJSON`.split(/\s+/);

const ADDRESS_PARTS = "href origin protocol host hostname port pathname search hash".split(" ");

/** @param {string} name */
function refuse(name) {
  const needsPage = /getComputedStyle|matchMedia|scroll(To|By)/.test(name);
  return deny(`uses \`${name}\`, which ${needsPage ? "needs a browser" : "the case's `world` does not define"}`);
}

/**
 * An object with just these properties. A real one has many more, so reading another is denied, not `undefined`.
 * @param {string} name
 * @param {Record<PropertyKey, any>} data
 * @param {Record<PropertyKey, any>} [behind] has further properties
 * @returns {any}
 */
function partial(name, data, behind = {}) {
  /** @type {(key: PropertyKey) => boolean} */
  const has = (key) => {
    if (key in data || key in behind) return true;
    return typeof key === "string" && !OFTEN_ABSENT.includes(key) && refuse(`${name}.${key}`);
  };
  return new Proxy(data, {
    has: (_, key) => has(key),
    get: (_, key) => (key in data || !has(key) ? data[key] : behind[key]),
    set(_, key, value) {
      // It would load another page.
      if (name === "location" || key === "location") deny("it changes `location`, which needs a browser");
      return Reflect.set(data, key, value);
    },
  });
}

/** @param {Record<string, string>} items changed in place */
function storageOf(items) {
  /** @type {Record<PropertyKey, any>} */
  const methods = {
    getItem: (/** @type {string} */ key) => items[key] ?? null,
    setItem: (/** @type {string} */ key, /** @type {unknown} */ value) => void (items[key] = `${value}`),
    removeItem: (/** @type {string} */ key) => void delete items[key],
    clear: () => Object.keys(items).forEach(methods.removeItem),
    key: (/** @type {number} */ index) => Object.keys(items)[index] ?? null,
    get length() {
      return Object.keys(items).length;
    },
  };
  // As in a browser, an item called `key` or `length` hides no member.
  return new Proxy(textsOnly(items), {
    get: (_, key) => (key in methods ? methods[key] : Reflect.get(items, key)),
    has: (_, key) => key in methods || key in items,
  });
}

/**
 * What is written to it becomes text, as in `process.env` and in storage.
 * @param {Record<PropertyKey, any>} texts
 */
function textsOnly(texts) {
  return new Proxy(texts, {
    get: (_, key) => texts[key] ?? Reflect.get(Object.prototype, key),
    set: (_, key, value) => Reflect.set(texts, key, `${value}`),
  });
}

/** A frame is drawn this many milliseconds after it is asked for. */
const FRAME = 16;

function animationFrames() {
  const { setTimeout, clearTimeout } = /** @type {any} */ (globalThis);
  return {
    requestAnimationFrame: (/** @type {Function} */ draw) => Number(setTimeout(() => draw(Date.now()), FRAME)),
    cancelAnimationFrame: clearTimeout,
  };
}

/** @param {string} href */
function locationAt(href) {
  const url = new (load("url").URL)(href);
  const parts = Object.fromEntries(ADDRESS_PARTS.map((part) => [part, Reflect.get(url, part)]));
  return partial("location", { ...parts, toString: () => url.href });
}

/**
 * @param {Record<string, any>} world
 * @param {(plain: unknown) => any} revive
 * @param {(name: string, shape: object) => unknown} untouchable
 * @returns {[Record<string, unknown>, () => unknown]} the globals, and a function that says what storage holds
 */
export default function surround(world, revive, untouchable) {
  /** @type {Record<string, unknown>} */
  const page = {};
  /** @type {[string, Record<string, string>][]} */
  const stores = [];
  for (const name of ["localStorage", "sessionStorage"].filter((name) => world[name])) {
    const items = { __proto__: null, ...world[name] };
    stores.push([name, items]);
    page[name] = storageOf(items);
  }
  if (world.location) page.location = locationAt(world.location);
  if (world.navigator) page.navigator = partial("navigator", revive(world.navigator));
  if (world.window || Object.keys(page).length > 0) {
    Object.assign(page, revive(world.window ?? {}));
    Object.assign(page, animationFrames());
    page.document = untouchable("document", {});
    page.window = page.self = partial("window", page, globalThis);
  }

  const globals = { ...page };
  const variables = world.env && { env: textsOnly({ __proto__: null, ...world.env }) };
  const platform = world.platform && { platform: world.platform };
  if (variables) globals["import.meta"] = partial("import.meta", variables);
  if (variables || platform) globals.process = partial("process", { ...variables, ...platform });
  return [globals, () => Object.fromEntries(stores.map(([name, items]) => [name, { ...items }]))];
}
