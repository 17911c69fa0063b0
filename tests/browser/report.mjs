// Uses a report as a reader would. tests/main/report makes the pages: node report.mjs SCENARIO FILE [ARGUMENT…]
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { open } from "./open.mjs";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").Locator} Locator */

const [scenario, file, ...rest] = process.argv.slice(2);

const FUNCTIONS = ".entry:not(.repository)";

/** @param {Page} page */
const brightness = async (page) => {
  const colour = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  return Number(colour.match(/\d+/)?.[0]) > 128 ? "light" : "dark";
};

/**
 * The text that a reader can see in each match, on one line.
 * @param {Page | Locator} within
 * @param {string} selector
 */
async function texts(within, selector) {
  const all = await within.locator(selector).filter({ visible: true }).allInnerTexts();
  return all.map((text) => text.replace(/\s+/g, " ").trim());
}

/**
 * @param {Page | Locator} within
 * @param {string} selector
 * @param {string[]} phrases
 */
async function assertSays(within, selector, ...phrases) {
  const text = (await texts(within, selector)).join("\n");
  for (const phrase of phrases) assert(text.includes(phrase), `expected "${phrase}" in ${selector}:\n${text}`);
}

/** @param {Page} page */
const openAll = (page) =>
  page.locator("details").evaluateAll((all) => all.forEach((it) => it.setAttribute("open", "")));

/**
 * Every section of functions has a heading that the terminal printed, with its number, and each function is there too.
 * @param {Page} page
 * @param {string} terminal
 */
async function assertAgrees(page, terminal) {
  const heading = /^(Has|Does not|Could not tell|New|In the baseline).*: \d+$/;
  const printed = terminal.split("\n").filter((line) => heading.test(line));
  const headings = (await texts(page, ".list:not(#repositories) > h2")).map((text) => text.replace(/ (\d+)$/, ": $1"));
  assert.deepEqual(headings.toSorted(), printed.toSorted());
  const places = await texts(page, `${FUNCTIONS} > summary > .code:not(.gist)`);
  assert.equal(places.length, printed.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0));
  for (const place of places) assert(terminal.includes(place), place);
}

/**
 * It is on the screen, and not behind the bar of filters.
 * @param {Page} page
 * @param {string} selector
 */
async function assertInView(page, selector) {
  await page.waitForFunction(
    (wanted) => {
      const element = document.querySelector(wanted);
      const box = element?.getBoundingClientRect();
      return box && element?.contains(document.elementFromPoint(box.left + box.width / 2, box.top + 2));
    },
    selector,
    { timeout: 20_000 },
  );
}

/** @param {Page} page */
async function assertFitsAPhone(page) {
  await page.setViewportSize({ width: 390, height: 800 });
  await openAll(page);
  const boxes = (/** @type {string} */ selector) =>
    page.locator(selector).evaluateAll((all) => all.map((it) => it.getBoundingClientRect().toJSON()));
  const cutOff = (await boxes("td, .badge, .diff, pre, h1, summary > *")).filter((box) => box.right > 390);
  assert.deepEqual(cutOff, []);
  const widths = (await boxes(".cases td")).map((box) => box.width);
  assert(Math.min(...widths) > 300, "each value has the width of the screen");
}

/**
 * @param {Page} page
 * @param {string} patchFile
 */
async function assertSavesThePatch(page, patchFile) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("save the patch").click()]);
  assert.deepEqual(await readFile(await download.path()), await readFile(patchFile));
  await assertSays(page, ".apply .command", `git apply ${download.suggestedFilename()}`);
}

/** @type {Record<string, (page: Page) => Promise<void>>} */
const scenarios = {
  /** One verified plan, in which every text that others control holds `hostile`. */
  async hostile(page) {
    const [hostile, patchFile] = rest;
    await openAll(page);
    assert.equal(await page.locator("script").count(), 1);
    assert.equal(await page.locator("img, marquee").count(), 0);
    assert((await page.title()).includes(hostile));
    const places = [".subject", ".example", "summary b", "td.bad", ".patch .diff", ".patch pre", ".patch .prose"];
    for (const place of places) {
      assert((await page.locator(place).allTextContents()).join().includes(hostile), place);
    }
    const [copy, source] = await Promise.all([0, 1].map((n) => page.locator(".patch .diff").nth(n).boundingBox()));
    assert(source && copy && source.y === copy.y && copy.x + copy.width <= source.x, "the diffs are side by side");
    await assertSavesThePatch(page, patchFile);
    await assertFitsAPhone(page);
  },

  async demo(page) {
    await assertSays(page, "h1", "3 copies have the bug. None is fixed yet.");
    await assertSays(page, ".answers", "csv-kit", "csvCell", "Should give", "admin", "billing", "shop");
    await assertSays(page, ".answers ol", "Apply 3 verified diffs");
    await assertInView(page, ".answers ol");
    await assertAgrees(page, rest[0]);
    await assertSays(page, ".apply", "admin", "git apply");
    assert.equal(await page.locator(".repository").count(), 6);
    await assertSays(page, "#terms dt", "Copy", "Has the bug", "Does not have it", "Could not tell", "Verified");

    await page.getByRole("link", { name: "Show", exact: true }).click();
    const unclear = page.locator(FUNCTIONS).filter({ visible: true });
    await unclear.locator("summary").click();
    await assertSays(unclear, ":scope", "warehouse", "Could not run", "@warehouse/dialect", "not known to be free");
    await assertSays(unclear, ".excerpt", "function csvCell");
    assert.equal(await page.locator("[data-kind=has-the-bug] .excerpt").count(), 0, "a diff shows the code");
    assert.equal(await unclear.locator(".bad, table").count(), 0);

    await page.click("[data-filter=all]");
    await assertFitsAPhone(page);
    await assertSays(page, ".gist", "@warehouse/dialect");
  },

  /** 200 findings in `shop` whose ids start with d3, one in the repository `d3`, and none in `cookie-es`. */
  async long(page) {
    const shown = () => texts(page, `${FUNCTIONS} > summary > .code:not(.gist)`);
    await page.setViewportSize({ width: 800, height: 600 });
    await page.click("[data-filter=has-the-bug]");
    assert.equal((await shown()).length, 50);

    // A link is followed in an open tab and under a filter, and keeps its place on a reload.
    const suspect = "#probe-d30000000003";
    await page.evaluate((hash) => void (location.hash = hash), suspect);
    await assertInView(page, `${suspect}[open] > summary`);
    await assertSays(page, `${suspect} .body`, "Could not tell", "only suspected");
    const other = "#probe-d30000000150";
    await page.click(`${other} > summary`);
    await page.click(`${other} .link`);
    assert(page.url().endsWith(other));
    await page.reload();
    await assertInView(page, `${other}[open] > summary`);

    for (let presses = 0; presses < 15; presses++) {
      await page.keyboard.press("Shift+Tab");
      await assertInView(page, "summary:focus");
    }

    await page.keyboard.press("/");
    await page.keyboard.type("d3");
    assert.deepEqual(await shown(), ["d3/cell.js:1:8"]);
    await assertInView(page, ".list:not([hidden]) .entry:not([hidden]) > summary");
    assert.deepEqual(await texts(page, "nav button b"), ["0", "0", "1", "1"]);
    await page.fill("#search", "d30000000196");
    assert.deepEqual(await shown(), ["shop/n196.js:1:8"]);
    await page.fill("#search", "cookie-es");
    await assertSays(page, ".repository", "1 file searched", "No copy found");
    await page.fill("#search", "made-up");
    await assertSays(page, "#nothing", "was not searched");

    await page.fill("#search", "");
    assert.deepEqual(await texts(page, "nav button b"), ["50", "100", "51", "3"]);
    await page.locator("footer").scrollIntoViewIfNeeded();
    await page.click("[data-filter=does-not-have-it]");
    await assertInView(page, ".list:not([hidden]) > h2");
    await page.getByRole("link", { name: "shop", exact: true }).click();
    assert.equal((await shown()).length, 200);

    assert.equal(await brightness(page), "light");
    await page.emulateMedia({ colorScheme: "dark" });
    assert.equal(await brightness(page), "dark");
    await page.click("#theme");
    assert.equal(await brightness(page), "light");
  },

  /** 6,000 findings, a quarter of them with the bug. */
  async huge(page) {
    await assertSays(page, "h1", "1500 copies have the bug");
    await assertSays(page, ".list > .omission", "only the first 1,000 of the 1,500", "only the first 200 of the 1,500");
    await assertSays(page, ".repository", "Has the bug: 1,500", "Could not tell: 3,000");
    await page.fill("#search", "n996.js");
    await assertSays(page, ".list > .omission", "only the first 1,000");
  },

  /** `shop` was fixed between two searches and has a broken file; `blog` has the bug, and a wrapper around it. */
  async second(page) {
    const [terminal, probe, plan] = rest;
    await assertSays(page, "h1", "1 copy has the bug. 1 copy is fixed.");
    await assertAgrees(page, terminal);
    await assertSays(page, "[data-kind=has-the-bug]", "1 wrapper", "csvField");
    for (const hash of [`#probe-${probe}`, `#plan-${plan}`]) {
      await page.click("[data-filter=has-the-bug]");
      await page.evaluate((wanted) => void (location.hash = wanted), hash);
      await assertInView(page, "[data-state=Fixed][open] > summary");
    }
    await assertSays(page, "[data-state=Fixed]", "shop/csv.js:2:8", "Does not have it");
    assert.equal(await page.getByText("save the patch").count(), 0);
    await page.click(".repository[data-repo=shop] > summary");
    await assertSays(page, ".repository[data-repo=shop]", "Not searched: 1", "shop/torn.js");
  },

  /** One function with two bugs is new, and another is in the baseline. */
  async audit(page) {
    await assertSays(page, "h1", "Failed: 2 new findings in 1 function.");
    await assertAgrees(page, rest[0]);
    assert.equal(await page.locator("img").count(), 0);
    await assertSays(page, "[data-kind=new]", "<img src=x>.js", "medium", "Every empty file", "NaN undefined");
    await assertSays(page, "[data-kind=new] .excerpt", "Math.log");
    await assertSays(page, "[data-kind=new] .command", "fixrelay relay --witness catalogue:");
    await assertSays(page, ".repository", "New: 1", "Not searched: 1", "In the baseline: 1", "No finding");
    await page.click(".answers [data-query='repo:new']");
    assert.equal((await texts(page, FUNCTIONS)).length, 1);
    await page.click(".answers [data-query='bug:catalogue:size-zero']");
    assert.equal((await texts(page, FUNCTIONS)).length, 2);
    await page.fill("#search", "");
    await assertFitsAPhone(page);
  },

  /** One function whose diff fixes two bugs. */
  async combined(page) {
    await assertSays(page, "h1", "1 copy has the bug");
    await assertSays(page, FUNCTIONS, "catalogue:size-zero", "The diff also fixes", "Diff ready to apply");
    await assertSavesThePatch(page, rest[0]);
  },
};

await open(file, {}, scenarios[scenario]);
