// The page where a student writes, runs and submits.

import { completer, fillHelp } from "./completion.js";
import { chooseBetween, wireFiles, wireHistory } from "./dialogs.js";
import { byId, element, setText } from "./dom.js";
import { Editor } from "./editor.js";
import { beforeSending } from "./forms.js";
import { Saver, sendLeftDrafts } from "./saver.js";
import { showBattle } from "./screen.js";
import { get, post, Refused, toast, working } from "./server.js";

const { base, file, mostBytes, readOnly } = byId("workspace").dataset;
const canEdit = readOnly === undefined;
const FOLLOW_MS = 3000;

const editor = new Editor(base, file);
let isLoaded = false;
let isReplacing = false;
const saver = new Saver(base, file, {
  text: () => editor.text,
  setText(text) {
    isReplacing = true;
    editor.setText(text, !isLoaded);
    isReplacing = false;
  },
  showStatus,
  choose: chooseBetween,
});
const viewerStyle = get("/static/beside.css").catch(() => "");
let latestRun = 0;

function showStatus(text, refusal) {
  if (!canEdit) return;
  const status = byId("saving");
  const wasFine = !status.matches(".trouble");
  setText(status, text);
  status.classList.toggle("trouble", Boolean(refusal));
  if (refusal?.status === 401) {
    status.replaceChildren(element("a", { href: "/", target: "_blank" }, "Not saved: sign in again"));
  }
  if (refusal && wasFine) {
    const offline = "The server cannot be reached. Keep typing: your work is saved as soon as it is back.";
    toast(refusal.status ? refusal.message : offline);
  }
}

function showTab(name) {
  for (const tab of document.querySelectorAll("[role=tab]")) {
    const panel = tab.getAttribute("aria-controls");
    tab.setAttribute("aria-selected", panel === name);
    byId(panel).hidden = panel !== name;
  }
}

async function show(replay) {
  if (!replay)
    return byId("battle").replaceChildren(element("p.dim", "There was no battle. Mend the error, and press Run."));
  showTab("battle");
  showBattle(byId("battle"), replay, { own: 0, style: await viewerStyle });
}

function showGoals(goals, passed) {
  byId("goals")
    ?.querySelectorAll("li")
    .forEach((item, at) => {
      item.className = !goals[at] ? "" : goals[at].missing ? "unmet" : "met";
      setText(item.querySelector("span"), goals[at]?.missing ?? "");
    });
  if (!(passed && canEdit)) return;
  byId("next").hidden = false;
  byId("next").classList.add("earned");
  document.querySelector(".step[aria-current]").classList.add("passed");
}

async function run() {
  const number = ++latestRun;
  byId("run").classList.add("busy");
  try {
    await saver.sync();
    const answer = await post(`${base}/run`, { file, against: byId("against").value, rounds: byId("rounds").value });
    if (number !== latestRun) return;
    const isAllMet = answer.goals.length > 0 && answer.goals.every(({ missing }) => !missing);
    const heading =
      isAllMet && !answer.passed ? element("p.note", "You met the goals. Mend this error too, and you pass.") : null;
    editor.showProblems(answer.problems, heading);
    showGoals(answer.goals, answer.passed);
    await show(answer.replay);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    if (number === latestRun) toast(error.message);
  } finally {
    if (number === latestRun) byId("run").classList.remove("busy");
  }
}

async function submit() {
  await saver.sync();
  const { accepted, has_earlier: hasEarlier, problems, replay } = await post(`${base}/submit`, { file });
  const stays = hasEarlier ? " Your last good robot stays on the ladder." : "";
  editor.showProblems(
    problems,
    accepted
      ? element(
          "p.notice",
          "Your robot is on the ladder. ",
          element("a", { href: `${base}/ladder` }, "See how it does ›"),
        )
      : element("p.note", `Not submitted: it had an error in its trial.${stays}`),
  );
  if (!accepted) await show(replay);
}

function wire() {
  editor.ace.on("change", () => isLoaded && !isReplacing && saver.changed());
  byId("run").onclick = run;
  byId("submit")?.addEventListener("click", ({ target }) => target.matches(".busy") || working(target, submit));
  for (const tab of document.querySelectorAll("[role=tab]"))
    tab.onclick = () => showTab(tab.getAttribute("aria-controls"));
  byId("against").onchange = () => (byId("rounds").hidden = !byId("against").value);
  byId("against").onchange();
  const onKey = (event) => {
    if (!(event.ctrlKey || event.metaKey) || !["Enter", "s"].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.repeat || document.querySelector("dialog[open]")) return;
    if (event.key === "Enter") run();
    else saver.sync().catch(() => {});
  };
  addEventListener("keydown", onKey, { capture: true });

  // Leaving by one of our links waits for the save. Any other way has the draft, and a question.
  addEventListener("click", async (event) => {
    const link = event.target.closest("a[href]:not([download], [target])");
    if (!link || !saver.isDirty || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    await saver.sync().catch(() => {});
    location.assign(link.href);
  });
  beforeSending.push((form) => saver.isDirty && saver.sync().catch((error) => mayGoOn(form, error)));
  addEventListener(
    "beforeunload",
    (event) => saver.isDirty && byId("saving").matches(".trouble") && event.preventDefault(),
  );
  addEventListener("pagehide", () => saver.leave());
  for (const kind of ["focus", "online", "visibilitychange"])
    addEventListener(kind, () => saver.sync().catch(() => {}));
  if (!canEdit) setInterval(() => document.hidden || saver.sync().catch(() => {}), FOLLOW_MS);
  wireFiles({ base, saver, mostBytes });
  wireHistory({ base, file, saver });
}

/** Work that cannot be saved stays in this browser for her next visit, so she can still sign out. */
function mayGoOn(form, error) {
  if (form.dataset.post !== "/sign-out") throw error;
}

async function load() {
  const notes = canEdit ? await sendLeftDrafts(base) : [];
  saver.adopt(await get(`${base}/file`, { file }));
  isLoaded = true;
  wire();
  editor.ace.setReadOnly(!canEdit);
  editor.showProblems([], notes);
  const reference = await get("/reference");
  editor.complete(completer(reference));
  fillHelp(byId("help-list"), byId("help-search"), reference);
  byId("workspace").dataset.ready = "";
}

load().catch((error) => {
  if (!(error instanceof Refused)) throw error;
  editor.showProblems([], element("p.problem", `${error.message} Then reload this page.`));
});
