// Filters the page and follows its links. Everything is in the markup already, so it can be read without this script.

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 */
const all = (selector, within = document) => /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

const [bar] = all("nav");
const search = /** @type {HTMLInputElement} */ (all("#search")[0]);

/**
 * A number on the page, which shows what a filter leaves of it.
 * @param {HTMLElement | undefined} element
 */
const counter = (element) => ({ element, total: element?.textContent ?? "" });

const buttons = all("[data-filter]").map((button) => ({ button, count: counter(all("b", button)[0]) }));
const sections = all("section.list").map((element) => ({
  element,
  count: counter(all(".shown", element)[0]),
  isCut: "cut" in element.dataset,
  entries: all(".entry", element).map((entry) => ({
    entry,
    text: all(":scope > summary > :not(.gist), .place", entry).map((part) => part.textContent).join(" ").toLowerCase(),
    ids: [entry, ...all("[id]", entry)].map(({ id }) => id.slice(id.indexOf("-") + 1)),
    tags: [
      `repo:${entry.dataset.repo}`,
      `state:${entry.dataset.state}`,
      ...all("[data-bug]", entry).map((bug) => `bug:${bug.dataset.bug}`),
    ],
  })),
}));
let chosen = "all";

/**
 * `repo:NAME`, `bug:NAME` and `state:NAME` are exact. Otherwise each word must be in a name, or start an id.
 * @param {string} query
 * @returns {(entry: {text: string, ids: string[], tags: string[]}) => boolean}
 */
function matcher(query) {
  if (/^(repo|bug|state):/.test(query)) return ({ tags }) => tags.includes(query);
  const words = query.toLowerCase().split(/\s+/);
  // A short word such as "d3" is in many ids by chance.
  return ({ text, ids }) =>
    words.every((word) => text.includes(word) || (word.length >= 6 && ids.some((id) => id.startsWith(word))));
}

function filter() {
  const query = search.value.trim();
  const matches = matcher(query);
  /** @type {Map<string | undefined, number>} */
  const byKind = new Map();
  for (const { element, count, isCut, entries } of sections) {
    let shown = 0;
    for (const row of entries) {
      const { kind } = row.entry.dataset;
      const isMatch = matches(row);
      byKind.set(kind, (byKind.get(kind) ?? 0) + Number(isMatch));
      const fits = isMatch && (chosen === "all" || kind === chosen);
      if (row.entry.hidden === fits) row.entry.hidden = !fits;
      shown += Number(fits);
    }
    // A section that leaves rows out may have more matches, so it stays to say so.
    element.hidden = shown === 0 && !(isCut && (chosen === "all" || entries[0].entry.dataset.kind === chosen));
    const isWhole = shown === entries.length && !(isCut && query);
    if (count.element) count.element.textContent = isWhole ? count.total : `${shown} of ${count.total}`;
  }
  for (const { button, count } of buttons) {
    button.ariaPressed = String(button.dataset.filter === chosen);
    if (count.element) count.element.textContent = query ? `${byKind.get(button.dataset.filter) ?? 0}` : count.total;
  }
  all("#nothing")[0].hidden = sections.length === 0 || all(".entry:not([hidden])").length > 0;
}

/**
 * @param {string} kind
 * @param {string} query
 */
function choose(kind, query) {
  [chosen, search.value] = [kind, query];
  filter();
}

/** After a filter has changed, the reader starts from the first match. */
function showFirstMatch() {
  const [results] = all("#results");
  if (results.getBoundingClientRect().top < bar.getBoundingClientRect().bottom) results.scrollIntoView();
}

/** Opens what the address names, even if it is filtered out. */
function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  // The browser's own memory of the place is from before the entry was opened.
  history.scrollRestoration = target ? "manual" : "auto";
  if (!target) return;
  if (target.closest("[hidden]")) choose("all", "");
  const entry = target.closest("details");
  if (entry) entry.open = true;
  (entry ?? target).scrollIntoView();
  entry?.querySelector("summary")?.focus({ preventScroll: true });
}

/**
 * @param {HTMLElement} control
 * @param {string} text
 */
async function copy(control, text) {
  const isCopied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
  if (!isCopied) return;
  control.dataset.copied = "";
  setTimeout(() => delete control.dataset.copied, 1500);
}

/** @param {MouseEvent} event */
function follow(event) {
  const link = event.target instanceof Element && event.target.closest("a");
  if (!link || !link.hash) return;
  const { kind, query } = link.dataset;
  if (kind || query) {
    event.preventDefault();
    choose(kind ?? "all", query ?? "");
    all("#results")[0].scrollIntoView();
    return;
  }
  if (link.matches(".link")) void copy(link, link.href);
  // No event says that the address was set to what it is already.
  if (link.hash === location.hash) setTimeout(reveal);
}

function switchTheme() {
  const root = document.documentElement;
  const now = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = now === "dark" ? "light" : "dark";
}

/** Keeps links and the focus from landing behind the bar, however many lines it takes. */
function makeRoomForBar() {
  document.documentElement.style.setProperty("--bar", `${bar.offsetHeight}px`);
}

for (const { button } of buttons) {
  button.addEventListener("click", () => {
    choose(button.dataset.filter ?? "all", search.value);
    showFirstMatch();
  });
}
for (const command of all(".command")) {
  const text = command.textContent;
  const button = command.appendChild(document.createElement("button"));
  button.ariaLabel = "Copy the command";
  button.addEventListener("click", () => copy(button, text));
}
search.addEventListener("input", () => {
  filter();
  showFirstMatch();
});
all("#theme")[0].addEventListener("click", switchTheme);
addEventListener("click", follow);
addEventListener("hashchange", reveal);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.focus();
});
bar.hidden = false;
makeRoomForBar();
new ResizeObserver(makeRoomForBar).observe(bar);
reveal();
