// Adds to the report: a pair's exact score on hovering, and its battles on a click or Enter.
// biome-ignore-all lint/correctness/noUndeclaredVariables: the viewer's figures.js comes before it, and has `fixed`
const { names, has_db: hasDb, battles } = JSON.parse(document.getElementById("battles").textContent);
const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const dialog = document.querySelector("dialog");
const matrix = document.querySelector("#pairs tbody");

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function meetings(own, other) {
  return battles
    .filter(([, robots]) => robots.includes(own) && robots.includes(other))
    .map(([id, robots, totals]) => {
      const [ours, theirs] = [own, other].map((robot) => totals[robots.indexOf(robot)]);
      return { id, ours, theirs, score: ours + theirs ? (100 * ours) / (ours + theirs) : 50 };
    });
}

function show(own, other, ids) {
  const items = meetings(own, other)
    .filter(({ id }) => !ids || ids.includes(id))
    .map(({ id, ours, theirs, score }) => {
      const points = element("span", `${fixed(ours, 0)} : ${fixed(theirs, 0)}`);
      const command = hasDb ? element("code", `tankyard tournament --watch ${id}`) : "";
      return element("li", element("b", fixed(score, 1)), points, command);
    });
  dialog.querySelector("h2").textContent = `${names[own]} against ${names[other]}`;
  dialog.querySelector("ol").replaceChildren(...items);
  dialog.showModal();
}

function pairAt({ target }) {
  return target.matches("td[class]") ? [target.parentElement.sectionRowIndex, target.cellIndex - 1] : null;
}

function describe(event) {
  const pair = pairAt(event);
  if (!pair || event.target.title) return;
  const scores = meetings(...pair).map(({ score }) => score);
  const mean = scores.reduce((sum, score) => sum + score) / scores.length;
  event.target.title = `${names[pair[0]]} against ${names[pair[1]]}: ${fixed(mean, 1)}`;
}

/** The matrix is one stop for Tab, at this cell. The arrow keys move it. */
function moveStop(cell) {
  matrix.querySelector("[tabindex]")?.removeAttribute("tabindex");
  cell?.setAttribute("tabindex", 0);
  return cell;
}

/** The nearest cell that way whose robots met. Left and right go on into the next row, so that all can be reached. */
function nextPair(row, column, [down, right]) {
  const count = names.length;
  const step = down * count + right;
  for (let at = row * count + column + step; at >= 0 && at < count * count; at += step) {
    const cell = matrix.rows[Math.floor(at / count)].cells[1 + (at % count)];
    if (cell.className) return cell;
  }
  return null;
}

matrix.addEventListener("click", (event) => {
  if (!pairAt(event)) return;
  moveStop(event.target).focus();
  show(...pairAt(event));
});
matrix.addEventListener("mouseover", describe);
matrix.addEventListener("focusin", describe);
matrix.addEventListener("keydown", (event) => {
  const pair = pairAt(event);
  if (!pair || event.altKey || event.ctrlKey || event.metaKey) return;
  if (STEPS[event.key]) moveStop(nextPair(...pair, STEPS[event.key]) ?? event.target).focus();
  else if (event.key === "Enter" || event.key === " ") show(...pair);
  else return;
  event.preventDefault();
});
moveStop(matrix.querySelector("td[class]"));
for (const match of document.querySelectorAll("[data-pair]")) {
  const [own, other] = match.dataset.pair.split(" ").map(Number);
  match.addEventListener("click", () => show(own, other, match.dataset.battles.split(" ")));
}
dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
