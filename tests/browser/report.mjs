// Uses a report as a reader would. tests/main/report makes the pages: node report.mjs SCENARIO FILE [ARGUMENT…]
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { open } from "./open.mjs";

const [scenario, file, ...rest] = process.argv.slice(2);

/** @param {import("playwright-core").Page} page */
const brightness = async (page) => {
  const colour = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  return Number(colour.match(/\d+/)?.[0]) > 128 ? "light" : "dark";
};

/** @param {import("playwright-core").Page} page */
const shown = (page) => page.locator("section:not([hidden]) .entry:not([hidden])").count();

/** @type {Record<string, (page: import("playwright-core").Page) => Promise<void>>} */
const scenarios = {
  /** One verified plan, in which every text that others control holds `hostile`. */
  async hostile(page) {
    const [hostile, patchFile] = rest;
    await page.locator("details").evaluateAll((all) => all.forEach((details) => details.setAttribute("open", "")));
    assert.equal(await page.locator("script").count(), 1);
    assert.equal(await page.locator("img, marquee").count(), 0);
    assert((await page.title()).includes(hostile));
    for (const place of ["h1", "#fixes summary b", "#fixes td.bad", "#fixes .diff", "#fixes pre", "#fixes .prose"]) {
      assert((await page.locator(place).allTextContents()).join().includes(hostile), place);
    }
    const [source, copy] = await Promise.all([0, 1].map((n) => page.locator("#fixes .diff").nth(n).boundingBox()));
    assert(source && copy && source.y === copy.y && source.x + source.width <= copy.x, "the diffs are side by side");

    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("save the patch").click()]);
    assert.deepEqual(await readFile(await download.path()), await readFile(patchFile));

    await page.click("[data-filter=reproduced]");
    assert(await page.locator("#fixes").isHidden());
    await page.getByRole("link", { name: "fix verified" }).click();
    assert(await page.locator("#fixes .entry[open]").isVisible());

    await page.setViewportSize({ width: 375, height: 700 });
    assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "it fits a phone");
  },

  /** 1,000 findings, a quarter of them reproduced, in files named by their number. */
  async large(page) {
    assert.equal(await shown(page), 1000);
    await page.click("[data-filter=reproduced]");
    assert.equal(await shown(page), 250);
    assert.equal(await page.textContent("#findings .shown"), "250 of 1000");
    await page.keyboard.press("/");
    await page.keyboard.type("CSVcell n996.js");
    assert.equal(await shown(page), 1);
    await page.click(".entry:not([hidden]) summary");
    assert(await page.locator(".entry[open] td.bad").isVisible());
    await page.click("[data-filter=not-reproduced]");
    assert(await page.getByText("Nothing fits").isVisible());

    assert.equal(await brightness(page), "light");
    await page.emulateMedia({ colorScheme: "dark" });
    assert.equal(await brightness(page), "dark");
    await page.click("#theme");
    assert.equal(await brightness(page), "light");
  },
};

await open(file, {}, scenarios[scenario]);
