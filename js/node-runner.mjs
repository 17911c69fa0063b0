// Loads a whole module in Node and calls one of its functions. src/engine/node/mod.rs writes the request.

import { appendFileSync, readFileSync } from "node:fs";
import { createRequire, registerHooks } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { compileFunction } from "node:vm";

/**
 * @type {{
 *   values: string, entry: string, isEsm: boolean, mapping: string | null, calls: string[], outputLimit: number,
 *   outcomes: string, files: Record<string, { format: string, source: string | null, links: Record<string, string> }>
 * }}
 */
const request = JSON.parse(readFileSync(0, "utf8"));
const { parse } = JSON;
const exit = process.exit.bind(process);
const { encode, plainArguments, encodeThrown, encodeFailure, stopped, callMapped, playScene } = compileFunction(
  `"use strict";${request.values}; return { encode, plainArguments, encodeThrown, encodeFailure, stopped, callMapped, playScene }`,
)();

/** @param {string | undefined} url */
const fileAt = (url) => (url?.startsWith("file:") ? request.files[fileURLToPath(url)] : undefined);

registerHooks({
  // Path aliases, missing extensions and unbuilt workspaces mean nothing to Node.
  resolve(specifier, context, next) {
    try {
      return next(specifier, context);
    } catch (error) {
      const path = fileAt(context.parentURL)?.links[specifier];
      if (typeof path !== "string") throw error;
      return { url: pathToFileURL(path).href, shortCircuit: true };
    }
  },
  load(url, context, next) {
    const file = fileAt(url);
    if (file?.source == null) return next(url, context);
    return { format: file.format, source: file.source, shortCircuit: true };
  },
});

/** What the call in progress needed and cannot have. It is kept apart because guest code can catch errors. */
let denied = "";

/** @returns {Promise<Function>} */
async function load() {
  /** @type {{ links: string[], run: (context: object) => void } | undefined} */
  let handover;
  /** @type {Function | undefined} */
  let target;
  Object.defineProperty(globalThis, "$fixrelay", {
    set(given) {
      handover = given;
    },
  });
  const url = pathToFileURL(request.entry).href;
  const context = {
    module: { exports: request.isEsm ? await import(url) : createRequire(url)(request.entry) },
    /** @type {(value: unknown, receiver: unknown) => void} */
    found(value, receiver) {
      if (typeof value === "function") target = Function.prototype.bind.call(value, receiver);
    },
  };
  handover?.links.forEach((reason, at) => {
    const get = () => {
      throw new Error((denied ||= reason));
    };
    Object.defineProperty(context, `$${at}`, { get, set: get });
  });
  handover?.run(context);
  if (!target) throw new Error("its file loaded, but did not define it as a function");
  return target;
}

/**
 * Node has nothing left to do only when what we wait for can never come.
 * @param {() => Promise<string>} work
 * @returns {Promise<string>}
 */
function unlessIdle(work) {
  return new Promise((resolve) => {
    const giveUp = () => setImmediate(resolve, stopped("unsettled", "its promise never settled"));
    process.once("beforeExit", giveUp);
    void work()
      .then(resolve)
      .finally(() => process.off("beforeExit", giveUp));
  });
}

/** The engine sends no input that needs a clock or storage. */
const host = { now: () => 0 };

/** @type {(target: Function, mapping: Function | undefined, args: string) => Promise<string>} */
async function outcomeOf(target, mapping, args) {
  try {
    if (args.startsWith("{")) return await playScene({ target, mapping, outputLimit: request.outputLimit, host }, parse(args));
    const result = callMapped(target, mapping, plainArguments(args));
    return `{"returned":${encode(typeof result?.then === "function" ? await result : result, request.outputLimit)}}`;
  } catch (error) {
    return encodeFailure(error);
  }
}

/** @type {(args: string) => Promise<string>} */
let call;
try {
  const target = await load();
  const mapping = request.mapping ? compileFunction(`return (${request.mapping}\n)`)() : undefined;
  call = (args) => unlessIdle(() => outcomeOf(target, mapping, args));
} catch (error) {
  const { name, message } = parse(encodeThrown(error)).threw;
  const outcome = denied ? stopped("denied", denied) : stopped("load", `${name}: ${message.split("\n")[0]}`);
  call = async () => outcome;
}
for (const args of request.calls) {
  denied = "";
  const outcome = await call(args);
  // One by one, so that a death can be pinned on its call. Standard output belongs to the guest.
  appendFileSync(request.outcomes, `${denied ? stopped("denied", denied) : outcome}\n`);
}
exit(0);
