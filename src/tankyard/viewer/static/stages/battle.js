// The stage for battles.

import { ENERGY, MAX_ROBOTS, RANGES } from "viewer/game.js";
import { digestFrames, drawChart } from "viewer/stages/battle/chart.js";
import { decodeFrames, isColour } from "viewer/stages/battle/frames.js";
import { Inspector } from "viewer/stages/battle/inspector.js";
import { LOOK_BACK, Scene } from "viewer/stages/battle/scene.js";
import { Scoreboard } from "viewer/stages/battle/scoreboard.js";

const MOST_PAINTERS_SHOWN = 2; // at first; more would bury the field
const MOUSE_KINDS = {
  pointerdown: "mouse_pressed",
  pointerup: "mouse_released",
  pointermove: "mouse_moved",
  pointerenter: "mouse_entered",
  pointerleave: "mouse_exited",
  click: "mouse_clicked",
  wheel: "mouse_wheel_moved",
};

export default class Battle {
  lookBack = LOOK_BACK;
  digest = digestFrames;
  keys = [
    {
      keys: [",", "."],
      label: ", .",
      does: "Previous or next hit, on the selected tank if there is one",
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

  #held = new Map(); // each physical key that is down, to the name that robots were given for it
  #frame = null;
  #roundScores = [];
  #recordsRead = 0;

  constructor({ header, reel, player, panel, overlay, redraw, tell, kept }) {
    Object.assign(this, { header, reel, player, redraw, tell, kept });
    const { robots, sides, rules } = header;
    this.field = { width: rules.width, height: rules.height };
    if (!["width", "height"].every((side) => rules[side] > 0 && rules[side] <= RANGES[side].max))
      throw new Error("its field has no proper size");
    if (robots.length > MAX_ROBOTS || !robots.every(({ side }) => isColour(sides[side].tint)))
      throw new Error("its robots are not in order");
    this.keptFrames = Math.min(6000, 30_000 / robots.length);
    const indexOf = (name) => robots.findIndex((robot) => robot.name === name);
    const painters = [...robots.keys()].filter((index) => robots[index].paints);
    kept.painting ??= new Map();
    this.painting = new Set(
      painters.filter((index) => kept.painting.get(robots[index].name) ?? painters.length <= MOST_PAINTERS_SHOWN),
    );
    this.selected = indexOf(kept.selected) < 0 ? null : indexOf(kept.selected);
    this.scene = new Scene(this);
    this.parts = [new Scoreboard(this, panel, overlay), new Inspector(this, panel)];
    window.onblur = () => this.#releaseKeys();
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

  /** Whether keys and mouse go to robots. */
  get driving() {
    return (
      this.player.live &&
      this.header.robots.some((robot, index) => robot.takes_input && this.#frame?.tanks[index].alive)
    );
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
      this.kept.painting.set(this.header.robots[index].name, show);
    }
    this.redraw();
  }

  decode(bytes, meta) {
    return decodeFrames(bytes, meta, this.header);
  }

  draw(context, view, moment) {
    this.#frame = moment.frame;
    this.scene.draw(context, view, moment);
  }

  updatePanel(moment) {
    for (const part of this.parts) part.update(moment);
  }

  drawTimeline(context, chart) {
    drawChart(context, chart, this);
  }

  roundColour(round) {
    const before = this.scoresAfter(round - 1);
    const winner = this.scoresAfter(round).find(({ firsts }, side) => firsts > (before[side]?.firsts ?? 0));
    return this.header.sides.find(({ name }) => name === winner?.name)?.tint;
  }

  pointer(event, x, y, { frame }, view) {
    if (this.driving) {
      const kind = event.type === "pointermove" && event.buttons ? "mouse_dragged" : MOUSE_KINDS[event.type];
      const button = ["pointerdown", "pointerup", "click"].includes(event.type) ? event.button + 1 : 0;
      if (kind) this.tell("input", { kind, x, y, button, wheel: Math.sign(event.deltaY ?? 0) });
      return true;
    }
    const distance = (tank) => Math.hypot(tank.x - x, tank.y - y);
    const near = frame.tanks.filter((tank) => distance(tank) < Math.max(36, 16 / view.scale));
    const [nearest] = near.sort((a, b) => b.alive - a.alive || distance(a) - distance(b));
    event.target.style.cursor = nearest ? "pointer" : "";
    if (event.type === "click") this.select(nearest?.index ?? null);
    return false;
  }

  key({ type, key, code, repeat }) {
    if (type === "keyup") return this.#release(code);
    if (!this.driving || /^(F\d+|Tab)$/.test(key)) return false;
    if (key === "Escape") {
      this.#releaseKeys();
      this.player.pause();
      return true;
    }
    if (!repeat) {
      this.#held.set(code, key);
      this.tell("input", { kind: "key_pressed", key });
    }
    if (key.length === 1) this.tell("input", { kind: "key_typed", key });
    return true;
  }

  #release(code) {
    if (this.#held.has(code)) this.tell("input", { kind: "key_released", key: this.#held.get(code) });
    return this.#held.delete(code);
  }

  #releaseKeys() {
    for (const code of [...this.#held.keys()]) this.#release(code);
  }

  #selectNext(by) {
    const count = this.header.robots.length;
    this.select(((this.selected ?? (by > 0 ? -1 : 0)) + by + count) % count);
  }

  #toHit(forward) {
    const { player } = this;
    const hits = player.round.chunks
      .flatMap(({ digest }) => digest?.hits ?? [])
      .filter(({ tank }) => (this.selected ?? tank) === tank);
    const hit = forward ? hits.find(({ tick }) => tick > player.tick) : hits.findLast(({ tick }) => tick < player.tick);
    if (hit) player.pauseAt(hit.tick);
  }
}
