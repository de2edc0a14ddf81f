// Every page but the workspace: forms, the part that keeps itself up to date, and watching a battle.

import "./forms.js";
import { byId } from "./dom.js";
import { showBattle } from "./screen.js";
import { post, Refused, request, toast, working } from "./server.js";

const REFRESH_MS = 3000;

function showTimes() {
  for (const node of document.querySelectorAll("time[data-seconds]")) {
    const moment = new Date(node.dataset.seconds * 1000);
    node.textContent = moment.toLocaleString([], { dateStyle: "full", timeStyle: "short" });
  }
}

let shown = byId("live")?.innerHTML;
let isPressing = false;

async function refresh() {
  if (document.hidden || document.querySelector("dialog[open], button.busy")) return;
  const fresh = new DOMParser().parseFromString(await request(location.href), "text/html").getElementById("live");
  if (!fresh || fresh.innerHTML === shown || isPressing) return;
  const controls = () => [...byId("live").querySelectorAll("a, button")];
  const focused = controls().find((control) => control === document.activeElement)?.outerHTML;
  shown = fresh.innerHTML;
  byId("live").replaceChildren(...fresh.childNodes);
  controls()
    .find((control) => control.outerHTML === focused)
    ?.focus({ preventScroll: true });
  showTimes();
}

async function keepFresh() {
  try {
    await refresh();
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    toast(`This page is out of date. ${error.message}`);
  }
  setTimeout(keepFresh, REFRESH_MS);
}

async function watch({ watch: url, against, afterwards }) {
  const { replay, own, note } = await post(url, { against });
  if (!replay) return location.reload();
  const theatre = byId("theatre");
  const screen = theatre.querySelector(".screen");
  byId("theatre-note").textContent = note;
  theatre.returnValue = "";
  theatre.showModal();
  // The charts would tell the class how a knockout's tie ends.
  showBattle(screen, replay, { own, style: afterwards ? "#timeline, #rounds { display: none; }" : "" }).focus();
  theatre.onclose = () => {
    screen.replaceChildren();
    if (afterwards) working(theatre, () => post(afterwards).then(() => location.reload()));
  };
}

addEventListener("click", ({ target }) => {
  if (target.matches("[data-watch]:not(.busy)")) working(target, () => watch(target.dataset));
});
addEventListener("pointerdown", () => (isPressing = true));
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (isPressing = false));
showTimes();
if (byId("live")) setTimeout(keepFresh, REFRESH_MS);
