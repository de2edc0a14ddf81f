// The lobby: tick robots, set the rules, fight, see the table. The server keeps the list of robots up to date.

import { byId, clamp, element, setText, wrappable } from "viewer/dom.js";
import { MAX_ROBOTS, RANGES } from "viewer/game.js";
import { resultTable } from "viewer/stages/battle/table.js";

const FIELD_LABELS = { width: "Field width", height: "Field height" };
const labelOf = (name) => FIELD_LABELS[name] ?? name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

export class Lobby {
  #state = null;
  #copies = new Map(); // each ticked robot's id, in the order ticked, to how many of it fight
  #asked = false;
  #inputs = {};
  #search = element("input", { type: "search", placeholder: "Find a robot", ariaLabel: "Find a robot" });
  #list = element("div.robots");
  #lineUp = element("p.line-up");
  #fight = element("button.primary.fight", "Fight");
  #problem = element("p.problem", { role: "alert" });
  #result = element("div.panel.last-result", { hidden: true });

  /** `onMove` is called when the browser's history opens or closes the lobby. */
  constructor(link, onMove) {
    Object.assign(this, { link, onMove });
    addEventListener("popstate", onMove);
    const field = (name, label, options) =>
      element("label", element("span", label), (this.#inputs[name] = element("input", { name, ...options })));
    const form = element(
      "form.panel.rules",
      element("h2", "Rules"),
      Object.entries(RANGES).map(([name, { min, max }]) =>
        field(name, labelOf(name), { type: "number", required: true, min, max, step: min % 1 ? "any" : 1 }),
      ),
      field("seed", "Seed", { type: "text", inputMode: "numeric", placeholder: "random", autocomplete: "off" }),
      field("hide_names", "Hide enemies' names", { type: "checkbox" }),
      this.#lineUp,
      this.#fight,
      this.#problem,
    );
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#send();
    };
    this.#search.oninput = () => this.#showRobots();
    const robots = element("div.panel", element("header", element("h2", "Robots"), this.#search), this.#list);
    byId("lobby").append(element("div.main", this.#result, robots), form);
  }

  /** The battle is one step on from the lobby in the browser's history, so Back and Forward go between them. */
  get open() {
    return history.state !== "battle";
  }

  toggle() {
    if (this.open) this.#close();
    else history.back();
  }

  #close() {
    if (!this.open) return;
    history.replaceState("lobby", "");
    history.pushState("battle", "");
    this.onMove();
  }

  update(state) {
    const before = this.#state;
    this.#state = state;
    if (!before) this.#restore(state.fight);
    const reloadedHere = !before && history.state === "lobby";
    if (state.battles > (before?.battles ?? 0) && !reloadedHere) {
      this.#asked = false;
      this.#close();
    }
    if (state.complaints !== before?.complaints) this.#asked = false;
    setText(byId("problem"), state.problem ?? "");
    if (JSON.stringify(state.robots) !== JSON.stringify(before?.robots)) this.#showRobots();
    setText(this.#problem, state.refusal ?? state.problem ?? "");
    this.#result.hidden = !state.result;
    if (state.result) {
      const { scores, rounds, seed } = state.result;
      this.#result.replaceChildren(
        element("h2", `Last battle · ${rounds} round${rounds === 1 ? "" : "s"} · seed ${seed}`),
        resultTable(scores),
      );
    }
    this.#showLineUp();
  }

  #send() {
    const rules = Object.fromEntries(Object.keys(RANGES).map((name) => [name, this.#inputs[name].valueAsNumber]));
    const { rounds, ...rest } = { ...rules, hide_names: this.#inputs.hide_names.checked };
    this.#asked = true;
    this.link.tell("fight", {
      robots: this.#entered().map(({ id }) => id),
      rounds,
      rules: rest,
      seed: this.#inputs.seed.value.trim(),
    });
    this.#showLineUp();
  }

  #restore({ robots, rounds, seed, rules }) {
    for (const id of robots) this.#copies.set(id, (this.#copies.get(id) ?? 0) + 1);
    for (const [name, value] of Object.entries({ rounds, seed, ...rules })) {
      this.#inputs[name][name === "hide_names" ? "checked" : "value"] = value;
    }
  }

  #entered() {
    const listed = new Map((this.#state.robots ?? []).map((robot) => [robot.id, robot]));
    return [...this.#copies].flatMap(([id, copies]) => (listed.has(id) ? Array(copies).fill(listed.get(id)) : []));
  }

  #showLineUp() {
    const names = this.#entered().map(({ name }) => name);
    const ready = names.length > 1;
    setText(
      this.#lineUp,
      !ready
        ? "Tick two or more robots, or enter one twice."
        : names.length > 6
          ? `${names.length} robots`
          : names.join(" vs "),
    );
    setText(this.#fight, this.#asked ? "Starting…" : "Fight");
    this.#fight.disabled = !ready;
  }

  #showRobots() {
    const { robots, folder } = this.#state;
    if (!robots) return this.#list.replaceChildren(element("p.note", "Looking at the robots…"));
    const sought = this.#search.value.trim().toLowerCase();
    const found = robots.filter(({ name, file }) => `${name} ${file}`.toLowerCase().includes(sought));
    found.sort((one, other) => Boolean(one.error) - Boolean(other.error)); // a broken one takes a whole row
    const cards = (bundled) => found.filter((robot) => robot.bundled === bundled).map((robot) => this.#card(robot));
    const advice = robots.some(({ bundled }) => !bundled)
      ? "Save a robot's file while it fights, and the battle starts again on the same seed."
      : "There are no robots here yet. Run “tankyard new MyRobot” in that folder, and it will appear.";
    this.#list.replaceChildren(
      element("h3", "In ", element("span", folder)),
      element("p.note", advice),
      ...cards(false),
      element("h3", "Bundled"),
      ...cards(true),
    );
  }

  #card({ id, name, file, kind, about, error }) {
    // One that breaks while ticked stays ticked, so that no battle starts without it unnoticed.
    const checked = this.#copies.has(id);
    const tick = element("input", { type: "checkbox", checked, disabled: Boolean(error) && !checked, ariaLabel: name });
    const copies = element("input.copies", {
      type: "number",
      min: 1,
      max: MAX_ROBOTS,
      value: this.#copies.get(id) ?? 1,
      ariaLabel: "Copies",
      title: "Copies",
    });
    tick.onchange = copies.oninput = () => {
      if (tick.checked) this.#copies.set(id, clamp(Math.floor(copies.valueAsNumber) || 1, 1, MAX_ROBOTS));
      else this.#copies.delete(id);
      this.#showLineUp();
    };
    const facts = [file, kind].filter(Boolean).join(" · ");
    return element(
      error ? "label.robot.broken" : "label.robot",
      tick,
      element("span.who", element("b", wrappable(name)), element("small", facts)),
      copies,
      error ? element("pre", error) : about && element("span.about", { title: about }, about),
    );
  }
}
