// Opens a report in the Chromium that CHROMIUM names, with no network.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/**
 * Runs `visit` on the page, and fails if the page asked for anything, logged anything or threw.
 * @param {string} file
 * @param {import("playwright-core").BrowserContextOptions} options
 * @param {(page: import("playwright-core").Page) => Promise<void>} visit
 */
export async function open(file, options, visit) {
  const executablePath = process.env.CHROMIUM;
  assert(executablePath, "CHROMIUM is not set; scripts/test sets it");
  const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"];
  const browser = await chromium.launch({ executablePath, args });
  try {
    const page = await browser.newPage({ viewport: { width: 1200, height: 800 }, ...options });
    const url = pathToFileURL(file).href;
    /** @type {string[]} */
    const surprises = [];
    page.on("request", (request) => request.url() === url || surprises.push(`request: ${request.url()}`));
    page.on("console", (message) => surprises.push(`console: ${message.text()}`));
    page.on("pageerror", (error) => surprises.push(`error: ${error.message}`));
    page.setDefaultTimeout(120_000);
    await page.goto(url);
    await visit(page);
    assert.deepEqual(surprises, []);
  } finally {
    await browser.close();
  }
}
