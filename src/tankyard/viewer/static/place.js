// Where the reader was, kept across a reload of the page.

const KEY = `tankyard ${location.pathname}`;

/** Have `place()` saved whenever the page is left. */
export function keepPlace(place) {
  addEventListener("pagehide", () => withStorage((storage) => storage.setItem(KEY, JSON.stringify(place()))));
}

/** What was saved, if the page has been reloaded or come back to. */
export function keptPlace() {
  const returned = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  return returned ? withStorage((storage) => JSON.parse(storage.getItem(KEY))) : null;
}

function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null; // a notebook's frame has none
  }
}
