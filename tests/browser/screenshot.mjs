// Takes the README's picture: node tests/browser/screenshot.mjs REPORT.html PICTURE.png [light|dark] [WIDTH] [HEIGHT]
import { open } from "./open.mjs";

const [file, path, scheme, width = 1200, height = 800] = process.argv.slice(2);
const viewport = { width: Number(width), height: Number(height) };
await open(file, { viewport, colorScheme: scheme === "dark" ? "dark" : "light" }, async (page) => {
  await page.screenshot({ path });
});
