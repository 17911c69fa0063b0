#!/usr/bin/env node
// Makes two npm packages, and prints their paths: the launcher, and this platform's with the binary.
// Usage: pack.mjs BINARY NOTICES FOLDER    NOTICES is what scripts/notices wrote.

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { PLATFORMS, currentPlatform, packageFor } from "./launcher/platform.mjs";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const LAUNCHER = join(ROOT, "npm/launcher");

/**
 * @param {string} program
 * @param {string[]} args
 * @param {string} [cwd]
 */
function run(program, args, cwd) {
  return execFileSync(program, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }).trim();
}

/**
 * @param {object} manifest
 * @param {Record<string, string>} contents From each path in the package to the file or folder that goes there.
 * @param {string} folder
 */
function pack(manifest, contents, folder) {
  const draft = mkdtempSync(join(tmpdir(), "fixrelay-npm-"));
  try {
    for (const [path, original] of Object.entries({ ...contents, LICENSE: join(ROOT, "LICENSE") })) {
      cpSync(original, join(draft, path), { recursive: true, dereference: true });
    }
    writeFileSync(join(draft, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
    const options = ["--no-json", "--loglevel=error", "--no-update-notifier", `--pack-destination=${resolve(folder)}`];
    console.log(join(folder, run("npm", ["pack", ...options], draft)));
  } finally {
    rmSync(draft, { recursive: true });
  }
}

/** @param {string} cause */
function fail(cause) {
  console.error(cause);
  process.exit(2);
}

if (process.argv.length !== 5) fail("usage: pack.mjs BINARY NOTICES FOLDER");
const [binary, notices, folder] = process.argv.slice(2);
const platform = currentPlatform();
if (!PLATFORMS.includes(platform)) fail(`error: ${platform} is not among the platforms of npm/launcher/platform.mjs`);
const version = run(resolve(binary), ["--version"]).replace("fixrelay ", "");
const launcher = JSON.parse(readFileSync(join(LAUNCHER, "package.json"), "utf8"));
mkdirSync(folder, { recursive: true });

const optionalDependencies = Object.fromEntries(PLATFORMS.map((each) => [packageFor(each), version]));
pack({ ...launcher, version, optionalDependencies }, { ".": LAUNCHER, "README.md": join(ROOT, "README.md") }, folder);

const manifest = {
  name: packageFor(platform),
  version,
  description: `The binary of fixrelay for ${platform}. Install fixrelay, which picks it.`,
  license: launcher.license,
  os: [process.platform],
  cpu: [process.arch],
  libc: process.platform === "linux" ? ["glibc"] : undefined,
  // Yarn would otherwise keep the binary in a zip file.
  preferUnplugged: true,
  publishConfig: { access: "public" },
};
pack(manifest, { "bin/fixrelay": binary, "third-party": notices }, folder);
