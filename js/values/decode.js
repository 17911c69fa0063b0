// Makes JavaScript values of their tagged JSON form.

/**
 * @param {string} json
 * @returns {any}
 */
function decode(json) {
  reviving.length = 0;
  return json.includes('"$js"') ? revive(parse(json)) : parse(json);
}

/** @type {object[]} The objects around the value that is being revived, to which a `cycle` may lead back. */
const reviving = [];

/** @param {any} plain */
function reviveFields(plain) {
  reviving.push(plain);
  for (const name of keys(plain)) defineProperty(plain, name, { value: revive(plain[name]) });
  reviving.pop();
  return plain;
}

/**
 * @param {any} plain
 * @returns {any}
 */
function revive(plain) {
  if (typeof plain !== "object" || plain === null) return plain;
  if (!hasOwn(plain, "$js")) return reviveFields(plain);
  const { $js: tag, value } = plain;
  const scope = /** @type {any} */ (globalThis);
  switch (tag) {
    case "undefined":
      return undefined;
    case "NaN":
    case "Infinity":
    case "-Infinity":
    case "-0":
      return Number(tag);
    case "bigint":
      return BigInt(value);
    case "symbol":
      return Symbol(value);
    case "utf16":
      return String.fromCharCode(...value);
    case "object":
      return reviveFields(value);
    case "entries":
      return Object.fromEntries(revive(value));
    case "inheriting":
      return Object.setPrototypeOf(revive(value[1]), revive(value[0]));
    case "detailed": {
      const list = revive(value);
      for (const at of plain.details.holes ?? []) delete list[at];
      return list;
    }
    case "function":
      return Function(`return (${value ?? "() => {}"})`)();
    case "spy":
      return makeSpy(value, plain.name);
    case "cycle":
      return reviving.at(-value);
    case "repeated":
      return repeated(revive(value));
    case "Date":
      return new Date(value ?? NaN);
    case "RegExp":
      return new RegExp(value.slice(1, value.lastIndexOf("/")), value.slice(value.lastIndexOf("/") + 1));
    case "Error":
      return value[0].endsWith("Error") && hasOwn(scope, value[0])
        ? new scope[value[0]](value[1])
        : defineProperty(new Error(value[1]), "name", { value: value[0] });
    case "boxed":
      return Object(revive(value));
    case "iterator":
      return revive(value).values();
    case "ArrayBuffer":
      return new Uint8Array(value).buffer;
    case "Buffer":
      return scope.Buffer.from(value);
    default:
      return new scope[tag](revive(value));
  }
}
