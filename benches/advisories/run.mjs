#!/usr/bin/env node
// Captures real advisories and prints each witness or refusal; whether it shows the bug is for the reader to judge.
// It searches the listed bundles too, and fails unless both fixrelay and Node find the bug in the old one alone.
// Usage: run.mjs BINARY [PATTERN]    The pattern picks by the fix, the set, or the word "bundles".

import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { attackWorks } from "./confirm.mjs";
import { ADVISORIES } from "./list.mjs";

const MOST_MS = 180_000;

const [binary, pattern = ""] = process.argv.slice(2);
if (!binary) {
  console.error("usage: run.mjs BINARY [PATTERN]");
  process.exit(2);
}
const scratch = mkdtempSync(join(tmpdir(), "fixrelay-advisories-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
const witness = join(scratch, "witness.json");

/** @param {string[]} args */
function fixrelay(...args) {
  const own = ["--state", mkdtempSync(join(scratch, "run-")), "--cache", join(scratch, "cache")];
  return spawnSync(resolve(binary), [...args, ...own], { encoding: "utf8", timeout: MOST_MS, maxBuffer: Infinity });
}

/**
 * Gives a folder with that one file of the release.
 * @param {string} release
 * @param {string} file
 */
function download(release, file) {
  const folder = mkdtempSync(join(scratch, "bundle-"));
  const options = { cwd: folder, encoding: /** @type {const} */ ("utf8") };
  writeFileSync(join(folder, "package.json"), "{}");
  const archive = execFileSync("npm", ["pack", "--ignore-scripts", "--loglevel=error", release], options).trim();
  mkdirSync(join(folder, "files"));
  execFileSync("tar", ["-xzf", archive, "-C", "files", "--strip-components=1", `package/${file}`], options);
  return join(folder, "files");
}

/** @param {import("./list.mjs").Copies} copies */
function searchBundles(copies) {
  for (const [index, [release, file]] of copies.bundles.entries()) {
    const folder = download(release, file);
    /** @type {{verdict: string}[]} */
    const probes = JSON.parse(fixrelay("discover", folder, "--witness", witness, "--format", "json").stdout).probes;
    const isFound = probes.some((probe) => probe.verdict === "reproduced");
    const isOpen = attackWorks(readFileSync(join(folder, file), "utf8"), copies);
    const otherwise = probes.some((probe) => probe.verdict === "not_reproduced") ? "cleared" : "no verdict";
    const answers = `${isFound ? "found" : otherwise}; in Node the attack ${isOpen ? "works" : "fails"}`;
    console.log(`${release} ${file}: ${answers}`);
    if (isFound !== isOpen || isOpen !== (index === 0)) process.exitCode = 1;
  }
}

for (const { fix, set, bug, copies } of ADVISORIES) {
  if (!new RegExp(pattern).test(`${fix} ${set} ${copies ? "bundles" : ""}`)) continue;
  const start = performance.now();
  const { status, stdout, stderr, error } = fixrelay("capture", `npm:${fix}`, "--out", witness);
  const seconds = Math.round((performance.now() - start) / 1000);
  console.log(`\n## ${fix}: ${bug} (${seconds} s)\n${stderr}${stdout}${error?.message ?? ""}`);
  if (copies && status === 0) searchBundles(copies);
  else if (copies) process.exitCode = 1;
}
