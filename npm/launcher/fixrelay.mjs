#!/usr/bin/env node
// Starts the binary of this platform's package, as if it had been called directly.

import { spawn } from "node:child_process";
import { accessSync, constants as files } from "node:fs";
import { createRequire } from "node:module";
import { constants as system } from "node:os";

import { PLATFORMS, currentPlatform, packageFor } from "./platform.mjs";

/** @type {NodeJS.Signals[]} */
const PASSED_ON = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"];

/**
 * @param {string} cause
 * @param {string} hint
 * @returns {never}
 */
function fail(cause, hint) {
  console.error(`error: ${cause}\nhint: ${hint}`);
  process.exit(2);
}

function findBinary() {
  const platform = currentPlatform();
  if (!PLATFORMS.includes(platform)) {
    const others = process.platform === "win32" ? "use WSL" : "build it from source with cargo";
    fail(`fixrelay has no binary for ${platform}`, `there are binaries for ${PLATFORMS.join(", ")}; or ${others}`);
  }
  try {
    return createRequire(import.meta.url).resolve(`${packageFor(platform)}/bin/fixrelay`);
  } catch {
    return fail(
      `${packageFor(platform)}, which holds fixrelay's binary, is not installed`,
      "install fixrelay again on this machine, without --omit=optional",
    );
  }
}

/**
 * For a Node that cannot replace its own process.
 * @param {string} binary
 * @param {string[]} args
 */
function runAsChild(binary, args) {
  // Before the child starts, so that no signal ends the launcher alone.
  for (const signal of PASSED_ON) process.on(signal, () => child.kill(signal));
  const child = spawn(binary, args, { stdio: "inherit" });
  child.on("error", cannotRun);
  child.on("exit", (code, signal) => {
    if (!signal) process.exit(code);
    // The exit code is for a signal that Node survives, such as SIGPIPE.
    process.exitCode = 128 + system.signals[signal];
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}

/** @param {unknown} error */
function cannotRun(error) {
  const cause = error instanceof Error ? error.message : error;
  fail(`cannot run fixrelay's binary: ${cause}`, "install fixrelay again, on a disk that allows programs to run");
}

const binary = findBinary();
const args = process.argv.slice(2);
try {
  // Node aborts if execve fails.
  accessSync(binary, files.X_OK);
  if (process.execve) process.execve(binary, [binary, ...args], process.env);
  else runAsChild(binary, args);
} catch (error) {
  cannotRun(error);
}
