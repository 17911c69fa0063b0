// Node's answers, from whole modules. Nothing of fixrelay is in them but the encoding of values.

import { readFileSync, writeSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { compileFunction } from "node:vm";

const request = JSON.parse(readFileSync(0, "utf8"));
const { encode, decode, encodeFailure } = compileFunction(
  `"use strict";${request.values}; return { encode, decode, encodeFailure }`,
)();
const require = createRequire(pathToFileURL(`${process.cwd()}/`));
const UNKNOWN = '{"stopped":{"kind":"timeout","detail":"Node gave no answer"}}';

// Generated callbacks throw in timers, and functions print.
process.on("uncaughtException", () => {});
const finish = process.exit.bind(process);
for (const level of ["log", "info", "debug"]) console[level] = () => {};

/** An object with the file's exports, in which `default` is a CommonJS module itself. */
async function exportsOf(file) {
  const loaded = require(file);
  const isEsm = loaded?.[Symbol.toStringTag] === "Module";
  return isEsm ? import(pathToFileURL(require.resolve(file))) : { default: loaded, ...loaded };
}

const isFunction = (value) => typeof value === "function" && !/^class\b|\[native code\]/.test(value);

/** The dotted name of each distinct function that a package exports. */
async function list(name) {
  const file = fileURLToPath(import.meta.resolve(name));
  const names = new Map();
  const visit = (owner, path) => {
    const entries = Object.entries(owner).filter(([key]) => /^[a-z]\w*$/.test(key) && key !== "exports");
    for (const [key, value] of entries)
      if (isFunction(value) && !names.has(value)) names.set(value, [...path, key].join("."));
    for (const [key, value] of entries)
      if (value && typeof value === "object" && path.length < 2) visit(value, [...path, key]);
  };
  visit(await exportsOf(file), []);
  return { file, names: [...names.values()] };
}

async function outcomeOf(exports, name, isPlain, args) {
  const path = name.split(".");
  const owner = path.slice(0, -1).reduce((value, key) => value[key], exports);
  try {
    const hasReceiver = !isPlain && owner[Symbol.toStringTag] !== "Module";
    let result = Reflect.apply(owner[path.at(-1)], hasReceiver ? owner : undefined, decode(args));
    if (typeof result?.then === "function") {
      result = await Promise.race([result, new Promise((resolve) => setTimeout(resolve, 20, UNKNOWN))]);
    }
    return result === UNKNOWN ? UNKNOWN : `{"returned":${encode(result, 65536)}}`;
  } catch (error) {
    return encodeFailure(error);
  }
}

async function answer({ file, name, isPlain, calls, prelude = "" }) {
  compileFunction(prelude)();
  const exports = calls.length ? await exportsOf(`./${file}`) : undefined;
  const outcomes = [];
  for (const args of calls) outcomes.push(await outcomeOf(exports, name, isPlain, args));
  return `[${outcomes}]`;
}

const answers = [];
try {
  for (const question of request.questions) {
    answers.push(typeof question === "string" ? JSON.stringify(await list(question)) : await answer(question));
  }
} catch (error) {
  console.error(error);
  finish(1);
}
for (let rest = Buffer.from(`[${answers}]`); rest.length;) rest = rest.subarray(writeSync(1, rest));
finish(0);
