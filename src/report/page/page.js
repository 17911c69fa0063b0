// Filters the report. Everything is in the markup already, so the page can be read without this script.

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 */
const all = (selector, within = document) => /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

const search = /** @type {HTMLInputElement} */ (all("#search")[0]);
const filters = all("[data-filter]");
const sections = all("section.list").map((element) => ({
  element,
  entries: all(".entry", element).map((entry) => ({
    entry,
    text: `${entry.id} ${all("summary, .place", entry).map((part) => part.textContent).join(" ")}`.toLowerCase(),
  })),
}));
let chosen = "all";

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  let total = 0;
  for (const { element, entries } of sections) {
    let shown = 0;
    for (const { entry, text } of entries) {
      const fits = (chosen === "all" || entry.dataset.kind === chosen) && words.every((word) => text.includes(word));
      if (entry.hidden === fits) entry.hidden = !fits;
      shown += Number(fits);
    }
    element.hidden = shown === 0;
    all(".shown", element)[0].textContent = shown === entries.length ? `${shown}` : `${shown} of ${entries.length}`;
    total += shown;
  }
  all("#nothing")[0].hidden = total > 0 || sections.length === 0;
  for (const button of filters) button.ariaPressed = String(button.dataset.filter === chosen);
}

/**
 * Opens the entry that a link names, even if it is filtered out.
 * @param {string} hash
 */
function reveal(hash) {
  const entry = document.getElementById(hash.slice(1));
  if (!(entry instanceof HTMLDetailsElement)) return;
  if (entry.hidden) {
    [chosen, search.value] = ["all", ""];
    filter();
  }
  entry.open = true;
  entry.scrollIntoView();
}

function switchTheme() {
  const root = document.documentElement;
  const now = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = now === "dark" ? "light" : "dark";
}

for (const button of filters) {
  button.addEventListener("click", () => {
    chosen = button.dataset.filter ?? "all";
    filter();
  });
}
search.addEventListener("input", filter);
all("#theme")[0].addEventListener("click", switchTheme);
addEventListener("click", ({ target }) => target instanceof HTMLAnchorElement && reveal(target.hash));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.focus();
});
all("nav")[0].hidden = false;
reveal(location.hash);
