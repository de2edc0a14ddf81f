// The live scoreboard, and the banners over the field.

import { clamp, element, setText, tinted } from "viewer/dom.js";
import { fixed, whole } from "viewer/figures.js";
import { flag } from "viewer/stages/battle/frames.js";
import { resultTable } from "viewer/stages/battle/table.js";

const PLAYED_FLAT_OUT = "No drawings: these ticks were played flat out.";
const TO_ERROR = "It had an error or a warning in this round. Go to it";
const LONG_NAME = 14; // letters
const NOT_RECORDED = "For drawings, record with --drawings, or drawings=True.";

export class Scoreboard {
  #rows = [];
  #sides;
  #labels = [];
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
        : element("div.row.team", element("span.swatch"), element("span.name", this.#label(name)));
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
    const board = element("section.scoreboard", heading, list, facts, this.#undrawn);
    board.classList.toggle(
      "long",
      this.#labels.some(({ name }) => name.length > LONG_NAME),
    );
    panel.append(board);
    overlay.append(this.#banner);
    stage.names.keepFitted(this.#labels);
  }

  #label(name) {
    this.#labels.push({ name: String(name), node: element("span") });
    return this.#labels.at(-1).node;
  }

  #row(index) {
    const { stage } = this;
    const { name, paints } = stage.header.robots[index];
    const row = { bar: element("i"), energy: element("span") };
    row.error = element("button.error", { hidden: true, title: TO_ERROR, ariaLabel: TO_ERROR }, "!");
    row.error.onclick = (event) => {
      event.stopPropagation();
      stage.select(index);
      stage.player.pauseAt(stage.errors.get(index).tick);
    };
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
      element("span.name", this.#label(name), row.paint),
      row.error,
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
      setText(row.energy, alive ? fixed(energy, 1) : "dead");
      row.error.hidden = !stage.errors.has(index);
      if (row.paint) Object.assign(row.paint, { disabled: !drawn, ariaPressed: !!drawn && stage.painting.has(index) });
    }
    const earlier = stage.scoresAfter(round.number - 1);
    const exact = tick === round.last ? stage.scoresAfter(round.number) : []; // a frame's are to a hundredth
    const winner = this.#sides.find(({ members }) => members.some((index) => flag(frame.tanks[index], "won")));
    const totals = this.#sides.map((side) => {
      const before = earlier.find(({ name }) => name === side.name) ?? { total: 0, firsts: 0 };
      const after = exact.find(({ name }) => name === side.name);
      const total = after?.total ?? side.members.reduce((sum, index) => sum + frame.tanks[index].score, before.total);
      setText(side.score, whole(total));
      setText(side.wins, after?.firsts ?? before.firsts + (side === winner));
      return total;
    });
    for (const [side, own] of totals.entries())
      this.#sides[side].node.style.order = totals.filter((total) => total > own).length;
    const survives = ({ index, alive }) => alive && stage.header.robots[index].kind !== "Sentry";
    this.#updateOverlay(winner, round, !winner && !frame.tanks.some(survives));
  }

  /** The names of the sides that had an error in any round. */
  #faultySides() {
    const { reel, header } = this.stage;
    const robots = reel.rounds.flatMap(({ chunks }) => chunks.flatMap(({ meta }) => meta.faulty ?? []));
    return new Set(robots.map((index) => header.sides[header.robots[index]?.side]?.name));
  }

  #updateOverlay(winner, round, isDraw) {
    const { stage } = this;
    const result = stage.player.atEnd && stage.reel.records.findLast(({ type }) => type === "result");
    const showResult = result?.scores?.length > 0;
    if (showResult && !this.#card) {
      const tintOf = (name) => stage.header.sides.find((side) => side.name === name)?.tint;
      const close = element("button.icon", { ariaLabel: "Close", onclick: () => (this.#card.hidden = true) }, "×");
      this.#card = element(
        "div.card",
        element("header", element("h2", "Result"), close),
        resultTable(result.scores, tintOf, this.#faultySides()),
      );
      this.overlay.append(this.#card);
    } else if (!showResult) {
      this.#card?.remove();
      this.#card = null;
    }
    const text = winner
      ? `${winner.name} wins round ${round.number}`
      : isDraw
        ? `Round ${round.number} is a draw`
        : stage.driver.driving
          ? "Your keys and mouse drive. Esc pauses."
          : stage.driver.seated && "You drive again in the next round. Esc pauses.";
    this.#banner.hidden = !text || showResult;
    this.#banner.classList.toggle("hint", !winner && !isDraw);
    setText(tinted(this.#banner, winner ? stage.tint(winner.members[0]) : "#ffb638"), text || "");
  }
}
