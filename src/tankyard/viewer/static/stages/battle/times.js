// How long the robots' turns took, beside the allowance. It is known once the battle is over.

import { element, tinted, wrappable } from "viewer/dom.js";
import { fixed } from "viewer/figures.js";

const SAMPLED = "Turns under 2 ms were only sampled. To time them all, add --times.";

export class Times {
  #section = element("section.times", { hidden: true });
  #recordsRead = 0;

  constructor(stage, panel) {
    this.stage = stage;
    panel.append(this.#section);
  }

  update() {
    const { records } = this.stage.reel;
    const times = records.slice(this.#recordsRead).findLast(({ type }) => type === "result")?.times;
    this.#recordsRead = records.length;
    if (!Array.isArray(times)) return;
    const rows = times.filter((own) => this.stage.header.robots[own?.robot]).map((own) => this.#row(own));
    const headings = ["Mean", "Worst", "Allowed", "At"].map((text) => element("th", text));
    const head = element("thead", element("tr", element("th", element("h2", "Turn, in ms")), headings));
    this.#section.replaceChildren(element("table", head, element("tbody", rows)));
    this.#section.hidden = !rows.length;
  }

  #row({ robot, mean, worst, allowance, worst_round: round, worst_tick: tick, is_sampled: isSampled }) {
    const { stage } = this;
    const goThere = () => {
      stage.select(robot);
      stage.player.pauseAt(Number(tick) || 0, stage.reel.rounds[round - 1]);
    };
    return element(
      "tr",
      tinted(element("th", element("span.swatch"), wrappable(stage.header.robots[robot].name)), stage.tint(robot)),
      element("td", { title: isSampled ? SAMPLED : "" }, `${isSampled ? "≈ " : ""}${fixed(1000 * mean, 3)}`),
      element(allowance && worst > allowance ? "td.over" : "td", fixed(1000 * worst, 2)),
      element("td", allowance ? `${Number((1000 * allowance).toPrecision(3))}` : "any"),
      element(
        "td",
        element(
          "button",
          { title: `Go to its slowest turn: round ${round}, tick ${tick}`, onclick: goThere },
          `${round}, ${tick}`,
        ),
      ),
    );
  }
}
