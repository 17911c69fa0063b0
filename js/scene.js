// Plays an input that is more than one call: its steps, and the effects that it watches. src/engine/input.rs and
// src/engine/effect.rs say what those are. This file also runs in Node, so it uses only the language and timers.

/**
 * @typedef {{ call?: any[], this?: any, again?: any[], method?: string, args?: any[], get?: string, wait?: number }} Step
 * @typedef {{ args: any[], world?: World, new?: boolean, steps?: Step[], watch?: string[] }} Scene
 * @typedef {{ value?: any, error?: unknown, threw?: true, isPending?: true, isPromise?: true }} StepResult
 * @typedef {{ target: any, mapping: Function | undefined, outputLimit: number, host: Host }} Stage
 * @typedef {{ now: () => number, cpuTime: () => number, allow: (ms: number) => void, storage: () => unknown }} Host
 */

/** How many objects of a value are looked at for sharing. */
const MOST_WALKED = 10_000;

const WATCHED_BUILT_INS = Object.entries({
  "Object.prototype": Object.prototype,
  "Array.prototype": Array.prototype,
  "Function.prototype": Function.prototype,
  "String.prototype": String.prototype,
  "Number.prototype": Number.prototype,
  "Boolean.prototype": Boolean.prototype,
  Object,
});

/** @type {{ spy: number | string, at: number, args: string, receiver: string }[]} */
let spyCalls = [];
/** @type {Map<number | string, Function>} By name, or else by number. */
let spies = new Map();
/** @type {unknown[]} What steps gave as `this`. Any other receiver of a spy is the function's own business. */
let receivers = [];
/** @type {StepResult} That of the first call, on which a spy may take a step. */
let firstResult = {};
/** @type {unknown} Why a spy could not take its step. The function under test may have swallowed that. */
let missedStep;
/** @type {unknown} The last that a spy threw. As in a browser, it ends only the timer that called the spy. */
let spyError;
let sceneTime = () => 0;

/** @type {(time: number) => Promise<void>} */
const pause = (time) => new Promise((resume) => /** @type {any} */ (globalThis).setTimeout(resume, time));

/**
 * A callback that notes its calls. It gives its answers in turn, and then the last one again.
 * @param {any[]} [answers]
 * @param {number | string} [name] one name is one function, wherever it stands
 */
function makeSpy(answers = [], name = spies.size + 1) {
  let turn = 0;
  /**
   * @this {unknown}
   * @param {unknown[]} args
   */
  function spy(...args) {
    const receiver = receivers.includes(this) ? encode(this, THROWN_ROOM) : "";
    // To a callback, a last argument that is undefined is as good as none.
    while (args.length > 0 && args.at(-1) === undefined) args.pop();
    // Encoded now, because the caller may change them later.
    spyCalls.push({ spy: name, at: sceneTime(), args: encode(args, THROWN_ROOM), receiver });
    if (answers.length === 0) return undefined;
    const answer = parse(stringify(answers[Math.min(turn++, answers.length - 1)]));
    const due = () => (answer.after ? pause(answer.after) : Promise.resolve());
    switch (answer?.$js) {
      case "thrown":
        throw (spyError = new Error(answer.value));
      case "rejected":
        return due().then(() => Promise.reject(new Error(answer.value)));
      case "resolved":
        return due().then(() => revive(answer.value));
      case "step":
        return takeStepFromSpy(answer.value);
      default:
        return revive(answer);
    }
  }
  if (!spies.has(name)) spies.set(name, spy);
  return spies.get(name);
}

/**
 * The arguments of an input that is one call. A named spy of an earlier input must not answer for one of these.
 * @param {string} json
 */
function plainArguments(json) {
  if (spies.size > 0) [spyCalls, spies] = [[], new Map()];
  return decode(json);
}

/** @param {Step} step */
function takeStepFromSpy(step) {
  let act;
  try {
    act = actionOf(firstResult.value, step, freshArguments(step.call ?? step.args));
  } catch (error) {
    missedStep = error;
  }
  act?.();
}

/** @type {(call: (typeof spyCalls)[number]) => string} Its arguments, and more only where there is more to say. */
function encodeSpyCall({ spy, args, receiver }) {
  const more = (spies.size > 1 ? `"spy":${stringify(spy)},` : "") + (receiver && `"this":${receiver},`);
  return more ? `{${more}"args":${args}}` : args;
}

/** @param {Function} target */
function isConstructor(target) {
  try {
    return Boolean(Reflect.construct(Object, [], target));
  } catch {
    return false;
  }
}

/** @type {(member: string) => TypeError} src/engine/input.rs knows these words. */
const lacking = (member) => new TypeError(`its result has no \`${member}\``);

/**
 * What a step does to the result of the first call. It throws if that has no such member: to go on without the step
 * would be to play another scene.
 * @param {any} made
 * @param {Step} step
 * @param {unknown[]} args
 * @returns {() => unknown}
 */
function actionOf(made, step, args) {
  if (step.get !== undefined) {
    if (!(step.get in Object(made))) throw lacking(step.get);
    return () => made[`${step.get}`];
  }
  if (step.method === undefined) {
    if (typeof made !== "function") throw new TypeError("its result is not a function");
    if (step.this === undefined) return () => made(...args);
    const [receiver] = freshArguments([step.this]);
    receivers.push(receiver);
    return () => Reflect.apply(made, receiver, args);
  }
  const names = [step.method, ...(SYNONYMS.find((group) => group.includes(`${step.method}`)) ?? [])];
  const method = names.find((name) => typeof made?.[name] === "function");
  if (method === undefined) throw lacking(step.method);
  return () => made[method](...args);
}

/** @type {(plain: unknown[] | undefined) => unknown[]} */
const freshArguments = (plain) => decode(stringify(plain ?? []));

/**
 * A promise is not waited for, so that steps can overlap. Its result is filled in when it settles.
 * @param {() => unknown} act
 * @returns {StepResult}
 */
function attempt(act) {
  /** @type {StepResult} */
  const result = {};
  try {
    result.value = act();
  } catch (error) {
    return { error, threw: true };
  }
  if (typeof result.value?.then !== "function") return result;
  result.isPending = result.isPromise = true;
  result.value = Promise.resolve(result.value).then(
    (value) => Object.assign(result, { value, isPending: undefined }),
    (error) => Object.assign(result, { error, threw: true, isPending: undefined }),
  );
  return result;
}

/**
 * Makes the first call and the steps after it.
 * @param {Stage} stage
 * @param {Scene} scene
 * @param {unknown[]} args
 */
async function perform({ target, mapping }, scene, args) {
  const callable = scene.new && isConstructor(target) ? (/** @type {unknown[]} */ ...given) => new target(...given) : target;
  [firstResult, missedStep] = [{}, undefined];
  const first = (firstResult = attempt(() => callMapped(callable, mapping, args)));
  const [results, given] = [[first], [args]];
  for (const step of scene.steps ?? []) {
    if (step.wait !== undefined) {
      await pause(step.wait);
      continue;
    }
    if (!step.again && first.isPending) await first.value;
    // Nothing can be done with a result that never came.
    if (!step.again && first.threw) return { results: [first], given };
    const own = freshArguments(step.call ?? step.again ?? step.args);
    given.push(own);
    results.push(attempt(step.again ? () => callMapped(callable, mapping, own) : actionOf(first.value, step, own)));
  }
  const last = /** @type {StepResult} */ (results.at(-1));
  // What spies saw is known once the last wait is over, whether or not a promise is still pending.
  const onlySpiesCount = scene.watch?.every((effect) => effect === "calls" || effect === "times");
  if (last.isPending && !(onlySpiesCount && scene.steps?.at(-1)?.wait !== undefined)) await last.value;
  return { results, given };
}

/**
 * Every object in a value that can be changed, with its path. Getters are not run.
 * @param {unknown} root
 * @param {string} rootPath
 * @param {(object: object) => boolean} [stopsAt]
 */
function objectsIn(root, rootPath, stopsAt) {
  /** @type {Map<object, string>} */
  const found = new Map();
  /** @type {[any, string][]} */
  const waiting = [[root, rootPath]];
  for (const [value, path] of waiting) {
    if (typeof value !== "object" || value === null || found.has(value) || found.size > MOST_WALKED) continue;
    found.set(value, path);
    if (stopsAt?.(value)) continue;
    for (const key of keys(value)) {
      waiting.push([getOwnPropertyDescriptor(value, key)?.value, isArray(value) ? `${path}[${key}]` : `${path}.${key}`]);
    }
    if (value instanceof Map || value instanceof Set) for (const item of [...value.entries()].flat()) waiting.push([item, path]);
  }
  return [...found].filter(([object]) => !Object.isFrozen(object));
}

/** @type {(results: StepResult[], given: unknown[][]) => string[]} */
function sharing(results, given) {
  const inResult = new Set(objectsIn(results.at(-1)?.value, "").map(([object]) => object));
  const isShared = (/** @type {object} */ object) => inResult.has(object);
  /** @type {[unknown, string][]} */
  const roots = given.flatMap((args) => args.map((arg, at) => /** @type {[unknown, string]} */ ([arg, `arguments[${at}]`])));
  const shared = roots.flatMap(([root, path]) => objectsIn(root, path, isShared).filter(([object]) => isShared(object)));
  const earlier = results.slice(0, -1).flatMap(({ value }) => objectsIn(value, ""));
  const paths = shared.map(([, path]) => path);
  if (earlier.some(([object]) => isShared(object))) paths.push("an earlier result");
  const result = results.at(-1)?.value;
  const items = isArray(result) ? result.filter((item) => item !== result && isShared(item)) : [];
  if (new Set(items).size < items.length && paths.length === 0) paths.push("one object between its items");
  return [...new Set(paths)];
}

/** @type {(result: StepResult) => string[]} */
function formOf({ value, isPromise }) {
  const isObject = typeof value === "object" && value !== null;
  const forms = {
    "a promise": isPromise,
    frozen: isObject && !Object.isExtensible(value),
    "without a prototype": isObject && getPrototypeOf(value) === null,
  };
  return Object.entries(forms).flatMap(([form, isSo]) => (isSo ? [form] : []));
}

/** Returns a function that puts the built-ins back as they are now, and lists what it had to put back. */
function guardBuiltIns() {
  const saved = WATCHED_BUILT_INS.map(([, object]) => new Map(ownKeys(object).map((key) => [key, getOwnPropertyDescriptor(object, key)])));
  return () =>
    WATCHED_BUILT_INS.flatMap(([name, object], index) => {
      const changed = ownKeys(object).filter((key) => {
        const [was, is] = [saved[index].get(key), getOwnPropertyDescriptor(object, key)];
        if (was && Object.is(was.value, is?.value) && was.get === is?.get) return false;
        // A descriptor inherits from what may just have been polluted.
        if (was) Reflect.defineProperty(object, key, Object.setPrototypeOf(was, null));
        else Reflect.deleteProperty(object, key);
        return true;
      });
      return changed.map((key) => `${name}${labelOf(key)}`);
    });
}

/** @type {(result: StepResult, limit: number) => string} */
function encodeResult({ value, error, threw, isPending }, limit) {
  if (isPending) return tagged("Promise");
  return threw ? tagged("thrown", stringify(parse(encodeThrown(error)).threw.name)) : encode(value, limit);
}

/**
 * @param {Stage} stage
 * @param {Scene} scene
 * @returns {Promise<string>} the outcome; if it rejects, that is what the last step threw
 */
async function playScene(stage, scene) {
  const { outputLimit, host } = stage;
  const watch = scene.watch ?? [];
  const start = host.now();
  [spyCalls, spies, receivers, sceneTime] = [[], new Map(), [], () => host.now() - start];
  const effects = (/** @type {string[]} */ fields) => `{"returned":${tagged("effects", `{${fields.join(",")}}`)}}`;
  if (watch.includes("ends") && stringify(scene).includes('"$js":"repeated"')) prepareToOverflow(stage);
  if (watch.includes("growth")) {
    return effects([`"growth":"${(await growsFasterThanInput(stage, scene)) ? "faster than linear" : "linear"}"`]);
  }

  const args = freshArguments(scene.args);
  const argumentsBefore = watch.includes("arguments") && encode(args, outputLimit);
  const restoreBuiltIns = watch.includes("prototypes") ? guardBuiltIns() : () => [];
  const { results, given } = await perform(stage, scene, args);
  const prototypes = restoreBuiltIns();
  if (missedStep) throw missedStep;
  const last = /** @type {StepResult} */ (results.at(-1));
  if (last.threw && (watch.length === 0 || isLimit(last.error))) throw last.error;
  if (watch.length === 0) return `{"returned":${encode(last.value, outputLimit)}}`;

  /** @type {Record<string, () => string>} */
  const readers = {
    result: () => encodeResult(last, outputLimit),
    results: () => `[${results.slice(1).map((result) => encodeResult(result, outputLimit))}]`,
    arguments() {
      const argumentsAfter = encode(args, outputLimit);
      return argumentsAfter === argumentsBefore ? '"unchanged"' : argumentsAfter;
    },
    sharing: () => stringify(sharing(results, given)),
    prototypes: () => encode(prototypes, outputLimit),
    form: () => stringify(formOf(last)),
    calls: () => `[${spyCalls.map(encodeSpyCall)}]`,
    times: () => stringify(spyCalls.map((call) => call.at)),
    storage: () => encode(host.storage(), outputLimit),
    ends: () => "true",
  };
  const outcome = effects(watch.map((effect) => `"${effect}":${readers[effect]()}`));
  if (outcome.length > outputLimit) throw TOO_LARGE;
  return outcome;
}
