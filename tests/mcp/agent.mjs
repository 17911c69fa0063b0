// A scripted coding agent, on the official client, and the repositories that it works in.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

/** @typedef {Record<string, unknown>} Arguments */
/** @typedef {import("@modelcontextprotocol/client").CallToolRequestOptions} CallOptions */
/** @typedef {{ code: string, message: string, hint: string, choices: string[] }} ToolError */

const FIXRELAY = process.argv[2];
const DEMO = join(import.meta.dirname, "../../fixtures/demo");

/** No test is timed; this only ends one that hangs. */
const PATIENCE_MS = 600_000;

/** @param {string} path A path below `code`, the folder of the repositories. */
export const inCode = (path) => resolve("code", path);

/** @param {string} repo @param {string[]} args */
export const git = (repo, ...args) => execFileSync("git", args, { cwd: inCode(repo), encoding: "utf8" });

/** The command line, in the project with the fix. @param {string[]} args */
export const fixrelay = (...args) =>
  JSON.parse(execFileSync(FIXRELAY, [...args, "--format", "json"], { cwd: inCode("csv-kit"), encoding: "utf8" }));

/** @param {string} path @param {string} text */
export function write(path, text) {
  mkdirSync(dirname(inCode(path)), { recursive: true });
  writeFileSync(inCode(path), text);
}

/** Commits all that is in a folder. @param {string} repo */
export function commit(repo, message = "Change") {
  git(repo, "init", "-q");
  git(repo, "add", "--all");
  git(repo, "commit", "-qm", message);
}

/** Makes csv-kit, with its fix on disk, and others of the demo's repositories. @param {string[]} others */
export function demoWithUncommittedFix(...others) {
  for (const repo of ["csv-kit", ...others]) {
    cpSync(join(DEMO, repo), inCode(repo), { recursive: true });
    commit(repo);
  }
  cpSync(join(DEMO, "csv-kit-fix"), inCode("csv-kit"), { recursive: true });
}

/** @param {string[]} others */
export function demo(...others) {
  demoWithUncommittedFix(...others);
  commit("csv-kit", "Quote a cell that holds a line break");
}

/** What the first group of a pattern holds. @param {string} text @param {RegExp} pattern */
export function found(text, pattern) {
  return pattern.exec(text)?.[1] ?? assert.fail(`expected ${pattern} in:\n${text}`);
}

/** The id that an answer gives a function. @param {string} answer @param {string} name */
export const idOf = (answer, name) => found(answer, new RegExp(`${name} +([0-9a-f]{12})`));

export class Agent {
  /** @param {Client} client */
  constructor(client) {
    this.client = client;
  }

  /** The text of a tool's answer. @param {string} name @param {Arguments} args @param {CallOptions} options */
  async ask(name, args = {}, options = {}) {
    const result = await this.client.callTool({ name, arguments: args }, { timeout: PATIENCE_MS, ...options });
    const [block] = result.content;
    assert(block.type === "text" && !result.isError, `${name}: ${JSON.stringify(result)}`);
    return block.text;
  }

  /** The error of a call that must fail. @param {string} code @param {string} name @param {Arguments} args */
  async refused(code, name, args = {}) {
    const result = await this.client.callTool({ name, arguments: args }, { timeout: PATIENCE_MS });
    const [block] = result.content;
    const said = `${name} ${JSON.stringify(args)}: ${JSON.stringify(result)}`;
    assert(block.type === "text" && result.isError, said);
    assert.deepEqual(JSON.parse(block.text), result.structuredContent);
    /** @type {ToolError} */
    const error = JSON.parse(block.text).error;
    assert(error.code === code && error.message && error.hint, said);
    return error;
  }

  /** The id of a plan for a copy. @param {string} copy @param {Arguments} more */
  async plan(copy, more = {}) {
    return found(await this.ask("get_brief", { copy, ...more }), /^Plan: (\w+)/);
  }
}

/**
 * Starts a server in csv-kit for `work`, and fails if it wrote anything but the protocol.
 * @param {string[]} args
 * @param {(agent: Agent) => Promise<void>} work
 * @param {import("@modelcontextprotocol/client").ClientOptions} options
 */
export async function withServer(args, work, options = {}) {
  const client = new Client({ name: "scripted agent", version: "1" }, options);
  /** @type {Error[]} */
  const surprises = [];
  client.onerror = (error) => surprises.push(error);
  const env = /** @type {Record<string, string>} */ (process.env);
  const server = { command: FIXRELAY, args: ["mcp", "--jobs", "1", ...args], cwd: inCode("csv-kit"), env };
  await client.connect(new StdioClientTransport(server), { timeout: PATIENCE_MS });
  try {
    await work(new Agent(client));
    assert.deepEqual(surprises, []);
  } finally {
    await client.close();
  }
}
