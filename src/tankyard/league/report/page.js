// Adds to the report: a pair's exact score on hovering, and its battles on a click.
const { names, db, battles } = JSON.parse(document.getElementById("battles").textContent);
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
      const points = element("span", `${Math.round(ours)} : ${Math.round(theirs)}`);
      const command = db ? element("code", `tankyard tournament --watch ${id} --db ${db}`) : "";
      return element("li", element("b", score.toFixed(1)), points, command);
    });
  dialog.querySelector("h2").textContent = `${names[own]} against ${names[other]}`;
  dialog.querySelector("ol").replaceChildren(...items);
  dialog.showModal();
}

function pairAt({ target }) {
  return target.matches("td[class]") ? [target.parentElement.sectionRowIndex, target.cellIndex - 1] : null;
}

matrix.addEventListener("click", (event) => pairAt(event) && show(...pairAt(event)));
matrix.addEventListener("mouseover", (event) => {
  const pair = pairAt(event);
  if (!pair || event.target.title) return;
  const scores = meetings(...pair).map(({ score }) => score);
  const mean = scores.reduce((sum, score) => sum + score) / scores.length;
  event.target.title = `${names[pair[0]]} against ${names[pair[1]]}: ${mean.toFixed(1)}`;
});
for (const match of document.querySelectorAll("[data-pair]")) {
  const [own, other] = match.dataset.pair.split(" ").map(Number);
  match.addEventListener("click", () => show(own, other, match.dataset.battles.split(" ")));
}
dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
