// The live scoreboard, and the banners over the field.

import { clamp, element, setText, tinted } from "viewer/dom.js";
import { flag } from "viewer/stages/battle/frames.js";
import { resultTable, whole } from "viewer/stages/battle/table.js";

const PLAYED_FLAT_OUT = "No drawings: these ticks were played flat out.";
const NOT_RECORDED = "For drawings, record with --drawings, or drawings=True.";

export class Scoreboard {
  #rows = [];
  #sides;
  #banner = element("div.banner", { hidden: true });
  #undrawn = element("p.undrawn", { hidden: true });
  #card = null;

  constructor(stage, panel, overlay) {
    Object.assign(this, { stage, overlay });
    const { sides, robots, seed, rules } = stage.header;
    this.#sides = sides.map(({ name, tint }, side) => {
      const members = [...robots.keys()].filter((index) => robots[index].side === side);
      const [wins, score] = [element("span.wins"), element("span.score")];
      const rows = members.map((index) => this.#row(index));
      const alone = members.length === 1 && robots[members[0]].name === name;
      const head = alone
        ? rows.shift()
        : element("div.row.team", element("span.swatch"), element("span.name", String(name)));
      if (members.some((index) => robots[index].kind !== "Sentry")) head.append(wins, score);
      return { name, members, wins, score, node: tinted(element("div.side", head, rows), tint) };
    });
    const heading = element(
      "div.row.heading",
      element("h2.name", "Scoreboard"),
      element("h2.gauge", "Energy"),
      element("h2.wins", "Won"),
      element("h2.score", "Score"),
    );
    const facts = element("p.facts", `${rules.width} × ${rules.height} · seed ${seed}`);
    const list = element("div.sides", ...this.#sides.map(({ node }) => node));
    panel.append(element("section.scoreboard", heading, list, facts, this.#undrawn));
    overlay.append(this.#banner);
  }

  #row(index) {
    const { stage } = this;
    const { name, paints } = stage.header.robots[index];
    const row = { bar: element("i"), energy: element("span") };
    if (paints) {
      row.paint = element("button.paint", { title: `Show or hide what ${name} draws (P)` }, "draw");
      row.paint.onclick = (event) => {
        event.stopPropagation();
        stage.togglePainting([index]);
      };
    }
    row.node = element(
      "div.row.robot",
      { onclick: () => stage.select(stage.selected === index ? null : index) },
      element("span.swatch"),
      element("span.name", element("span", { title: name }, String(name)), row.paint),
      element("span.gauge", element("span.bar", row.bar), row.energy),
    );
    return (this.#rows[index] = row).node;
  }

  update({ frame, round, tick }) {
    const { stage } = this;
    const { drawn } = stage.reel.chunkAt(round, tick).meta;
    this.#undrawn.hidden = drawn || !this.#rows.some(({ paint }) => paint);
    setText(this.#undrawn, stage.reel.rounds[0].chunks[0].meta.drawn ? PLAYED_FLAT_OUT : NOT_RECORDED);
    for (const { index, alive, energy } of frame.tanks) {
      const row = this.#rows[index];
      row.node.classList.toggle("dead", !alive);
      row.node.classList.toggle("selected", index === stage.selected);
      row.bar.style.width = `${alive ? clamp((100 * energy) / stage.fullEnergy(index), 0, 100) : 0}%`;
      setText(row.energy, alive ? energy.toFixed(1) : "dead");
      if (row.paint) Object.assign(row.paint, { disabled: !drawn, ariaPressed: !!drawn && stage.painting.has(index) });
    }
    const earlier = stage.scoresAfter(round.number - 1);
    const winner = this.#sides.find(({ members }) => members.some((index) => flag(frame.tanks[index], "won")));
    const totals = this.#sides.map((side) => {
      const before = earlier.find(({ name }) => name === side.name) ?? { total: 0, firsts: 0 };
      const total = side.members.reduce((sum, index) => sum + frame.tanks[index].score, before.total);
      setText(side.score, whole(total));
      setText(side.wins, before.firsts + (side === winner));
      return total;
    });
    for (const [side, own] of totals.entries())
      this.#sides[side].node.style.order = totals.filter((total) => total > own).length;
    this.#updateOverlay(winner, round);
  }

  #updateOverlay(winner, round) {
    const { stage } = this;
    const result = stage.player.atEnd && stage.reel.records.findLast(({ type }) => type === "result");
    const showResult = result?.scores?.length > 0;
    if (showResult && !this.#card) {
      const tintOf = (name) => stage.header.sides.find((side) => side.name === name)?.tint;
      const close = element("button.icon", { ariaLabel: "Close", onclick: () => (this.#card.hidden = true) }, "×");
      this.#card = element(
        "div.card",
        element("header", element("h2", "Result"), close),
        resultTable(result.scores, tintOf),
      );
      this.overlay.append(this.#card);
    } else if (!showResult) {
      this.#card?.remove();
      this.#card = null;
    }
    const text = winner
      ? `${winner.name} wins round ${round.number}`
      : stage.driving
        ? "Your keys and mouse drive. Esc pauses."
        : "";
    this.#banner.hidden = !text || showResult;
    this.#banner.classList.toggle("hint", !winner);
    setText(tinted(this.#banner, winner ? stage.tint(winner.members[0]) : "#ffb638"), text);
  }
}
