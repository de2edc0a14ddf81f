// The stage for battles.

import { ENERGY, MAX_ROBOTS, RANGES } from "viewer/game.js";
import { digestFrames, drawChart, mishaps } from "viewer/stages/battle/chart.js";
import { Console } from "viewer/stages/battle/console.js";
import { Driver } from "viewer/stages/battle/driver.js";
import { decodeFrames, isColour } from "viewer/stages/battle/frames.js";
import { Inspector } from "viewer/stages/battle/inspector.js";
import { LOOK_BACK, Scene } from "viewer/stages/battle/scene.js";
import { Scoreboard } from "viewer/stages/battle/scoreboard.js";
import { Times } from "viewer/stages/battle/times.js";

const MOST_PAINTERS_SHOWN = 2; // at first; more would bury the field
const DRAWN = "#d5dbe6"; // a round that nobody won

export default class Battle {
  lookBack = LOOK_BACK;
  digest = digestFrames;
  keys = [
    {
      keys: [",", "."],
      label: ", .",
      does: "Previous or next hit, collision, error or death, of the selected tank if there is one",
      act: ({ key }) => this.#toHit(key === "."),
    },
    {
      keys: ["t"],
      label: "T",
      does: "Select the next tank; with Shift, the one before",
      act: ({ shiftKey }) => this.#selectNext(shiftKey ? -1 : 1),
    },
    {
      keys: ["p"],
      label: "P",
      does: "Show or hide drawings: the selected robot's, or everyone's",
      act: () => this.togglePainting(),
    },
    { keys: ["Escape"], label: "Esc", does: "Stop driving a robot, or deselect", act: () => this.select(null) },
  ];

  /** What is on screen. */
  frame = null;
  errors = new Map();

  #roundScores = [];
  #recordsRead = 0;

  constructor({ header, names, reel, player, panel, overlay, redraw, tell, kept }) {
    Object.assign(this, { header, names, reel, player, redraw, tell, kept });
    const { robots, sides, rules } = header;
    this.field = { width: rules.width, height: rules.height };
    if (!["width", "height"].every((side) => rules[side] > 0 && rules[side] <= RANGES[side].max))
      throw new Error("its field has no proper size");
    if (robots.length > MAX_ROBOTS || !robots.every(({ side }) => isColour(sides[side].tint)))
      throw new Error("its robots are not in order");
    this.keptFrames = Math.min(6000, 30_000 / robots.length);
    const indexOf = (name) => robots.findIndex((robot) => robot.name === name);
    const painters = [...robots.keys()].filter((index) => robots[index].paints);
    kept.painting ??= {};
    this.painting = new Set(
      painters.filter((index) => kept.painting[`of ${robots[index].name}`] ?? painters.length <= MOST_PAINTERS_SHOWN),
    );
    this.selected = indexOf(kept.selected) < 0 ? null : indexOf(kept.selected);
    this.scene = new Scene(this);
    this.parts = [
      new Scoreboard(this, panel, overlay),
      new Times(this, panel),
      new Inspector(this, panel),
      new Console(this, panel),
    ];
    this.driver = new Driver(this);
  }

  /** The heading, in so many pixels of this font. */
  title(width, font) {
    const { sides, title } = this.header;
    const names = sides.map(({ name }) => name);
    return title === names.join(" vs ") ? this.names.joined(names, " vs ", width, font) : title;
  }

  tint(index) {
    return this.header.sides[this.header.robots[index].side].tint;
  }

  /** What the tank starts a round with. */
  fullEnergy(index) {
    const { kind, is_leader: isLeader } = this.header.robots[index];
    const { start, leader, droid, sentry } = ENERGY;
    return start + (isLeader ? leader : 0) + (kind === "Droid" ? droid : 0) + (kind === "Sentry" ? sentry : 0);
  }

  scoresAfter(round) {
    for (const record of this.reel.records.slice(this.#recordsRead)) {
      if (record.type === "round") this.#roundScores[record.round] = record.scores;
    }
    this.#recordsRead = this.reel.records.length;
    return this.#roundScores[round] ?? [];
  }

  /** Each robot's first error of this round, or else its first warning, for those that have had one by now. */
  #errorsUpTo({ round, tick }) {
    const errors = round.chunks.flatMap(({ digest }) => digest?.errors ?? []).filter((error) => error.tick <= tick);
    errors.reverse().sort((one, other) => (one.kind === "error") - (other.kind === "error"));
    return new Map(errors.map((error) => [error.tank, error]));
  }

  select(index) {
    this.selected = index;
    this.kept.selected = this.header.robots[index]?.name;
    this.redraw();
  }

  togglePainting(robots = this.selected === null ? [...this.header.robots.keys()] : [this.selected]) {
    const show = !robots.some((index) => this.painting.has(index));
    for (const index of robots) {
      this.painting[show ? "add" : "delete"](index);
      this.kept.painting[`of ${this.header.robots[index].name}`] = show;
    }
    this.redraw();
  }

  decode(bytes, meta) {
    return decodeFrames(bytes, meta, this.header);
  }

  draw(context, view, moment) {
    this.frame = moment.frame;
    this.errors = this.#errorsUpTo(moment);
    this.scene.draw(context, view, moment);
  }

  updatePanel(moment) {
    for (const part of this.parts) part.update(moment);
  }

  drawTimeline(context, chart) {
    drawChart(context, chart, this);
  }

  roundColour(round) {
    const [before, after] = [this.scoresAfter(round - 1), this.scoresAfter(round)];
    if (!after.length) return null;
    // The last to die each get a first if they die together.
    const firsts = after.filter(({ firsts }, side) => firsts > (before[side]?.firsts ?? 0));
    return firsts.length === 1 ? this.header.sides.find(({ name }) => name === firsts[0].name)?.tint : DRAWN;
  }

  pointer(event, x, y, { frame }, view) {
    if (this.driver.pointer(event, x, y)) return true;
    const distance = (tank) => Math.hypot(tank.x - x, tank.y - y);
    const near = frame.tanks.filter((tank) => distance(tank) < Math.max(36, 16 / view.scale));
    const [nearest] = near.sort((a, b) => b.alive - a.alive || distance(a) - distance(b));
    event.target.style.cursor = nearest ? "pointer" : "";
    if (event.type === "click") this.select(nearest?.index ?? null);
    return false;
  }

  key(event) {
    return this.driver.key(event);
  }

  #selectNext(by) {
    const count = this.header.robots.length;
    this.select(((this.selected ?? (by > 0 ? -1 : 0)) + by + count) % count);
  }

  #toHit(forward) {
    const { player } = this;
    const ticks = mishaps(player.round.chunks.map(({ digest }) => digest).filter(Boolean), this.selected);
    const tick = forward ? ticks.find((at) => at > player.tick) : ticks.findLast((at) => at < player.tick);
    if (tick !== undefined) player.pauseAt(tick);
  }
}
