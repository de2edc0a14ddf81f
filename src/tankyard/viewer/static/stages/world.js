// The stage for a world of balls and rovers.

import { element, FONT, rem, setText, tinted, wrappable } from "viewer/dom.js";
import { fixed } from "viewer/figures.js";
import {
  drawElement,
  drawFloor,
  drawSelection,
  drawSense,
  drawTrail,
  drawWalls,
  drawZone,
  gridStep,
  withinField,
} from "viewer/stages/world/art.js";
import { corner, decodeFrames, poseAt, poseIn } from "viewer/stages/world/frames.js";

const PALETTE = ["#4da3ff", "#ffb638", "#5fe0a0", "#ff7a76", "#c08cff", "#4fd8e8", "#f58ad0", "#c3e05f"];
const TRAILS = [0, 2, 20]; // seconds
const TRAIL_POINTS = 6000; // in a picture of a crowd, where only a sample and the selected element have trails
const CROWD = 24; // elements; beyond this, only the selected one is named on the field
const SENSE_SECONDS = 0.5; // for which a reading shows, unless its element takes another of that sort
const SORT_OF_MARK = [0, 0, 1, 1, 2, 2];
const MOST_SENSES = 3000; // in a picture
const NEUTRAL = "#aab6cb";
const LISTED = 100;
const LABEL_LINE = /.{1,24}$|.{7,23}[ _/]|.{24}/gu; // broken between words where it can be

export default class WorldStage {
  keys = [
    { keys: ["t"], label: "T", does: "Trails: off, short, long", act: () => this.#setTrails(this.trails + 1) },
    { keys: ["s"], label: "S", does: "Senses: on or off", act: () => this.#showSenses(!this.kept.senses) },
    {
      keys: ["n"],
      label: "N",
      does: "Select the next element; with Shift, the one before",
      act: ({ shiftKey }) => this.#selectNext(shiftKey ? -1 : 1),
    },
    {
      keys: ["Escape"],
      label: "Esc",
      does: "Select nothing (a click selects an element)",
      act: () => this.#select(null),
    },
  ];
  #looks = [];
  #recordsRead = 0;
  #rows = [];
  #cast = null;

  constructor({ header, reel, panel, overlay, redraw, kept }) {
    const { width, height, units, start } = header;
    if (![width, height, ...units].every((size) => Number.isFinite(size) && size > 0) || !Number.isFinite(start)) {
      throw new Error("its header does not describe a world");
    }
    Object.assign(this, { header, reel, redraw, kept, field: { width, height } });
    this.frameSeconds = 1 / header.ticks_per_second;
    this.unlisted = element("p.facts");
    this.error = element("pre.world-error", { role: "alert" });
    overlay.append(this.error);
    this.counts = element("p.facts");
    this.list = element("tbody");
    this.trailButtons = TRAILS.map((seconds, index) =>
      element("button.pill", { onclick: () => this.#setTrails(index) }, seconds ? `${seconds} s` : "Off"),
    );
    this.senseButtons = [false, true].map((on) =>
      element("button.pill", { onclick: () => this.#showSenses(on) }, on ? "Show" : "Hide"),
    );
    const size = `${width} × ${height} m, in squares of ${+gridStep(this.field).toPrecision(1)} m`;
    const headings = ["", "x", "y", "heading", "m/s"].map((name) => element("th", name));
    panel.append(
      element("section", element("h2", "World"), element("p.facts", size), this.counts),
      element("section.world-trails", element("h2", "Trails"), this.trailButtons),
      element("section.world-trails", element("h2", "Senses"), this.senseButtons),
      element(
        "section",
        this.unlisted,
        element("table.world-elements", element("thead", element("tr", headings)), this.list),
      ),
    );
    kept.trails ??= 1;
    this.#showTrails();
    kept.senses ??= true;
    this.#markSenseButtons();
  }

  /** An identity. */
  get selected() {
    return this.kept.selected ?? null;
  }

  get trails() {
    return this.kept.trails;
  }

  get lookBack() {
    return Math.max(this.#trailFrames, Math.ceil(SENSE_SECONDS / this.frameSeconds));
  }

  get #trailFrames() {
    return Math.ceil(TRAILS[this.trails] / this.frameSeconds);
  }

  decode(bytes, meta) {
    return decodeFrames(bytes, meta, this.header.units);
  }

  timeLabel(tick) {
    return `${(this.header.start + tick * this.frameSeconds).toFixed(2)} s`;
  }

  draw(context, view, moment) {
    const { identities, looks, walls } = moment.frame.cast;
    const shown = Array.from(identities, (identity, index) => {
      const look = this.#look(looks[index]);
      const pose = poseAt(moment, index, this.frameSeconds);
      return { identity, index, look, colour: colourOf(look, identity), pose };
    });
    const chosen = shown.find(({ identity }) => identity === this.selected);
    drawFloor(context, view);
    const fixtures = Array.from(walls, this.#look, this);
    const zones = fixtures.filter(({ kind }) => kind === "zone");
    withinField(context, view, () => {
      for (const zone of zones) drawZone(context, view, zone, zone.colour ?? NEUTRAL);
      if (this.kept.senses) this.#drawSenses(context, view, moment, shown, chosen);
    });
    if (this.#trailFrames) {
      const oneIn = shown.length <= CROWD ? 1 : Math.ceil((shown.length * this.#trailFrames) / TRAIL_POINTS);
      const trailed = shown.filter((each) => each === chosen || each.identity % oneIn === 0);
      const length = Math.min(this.#trailFrames, moment.tick + 1);
      const past = Array.from({ length }, (_, back) => moment.frameAt(moment.tick - back));
      for (const each of trailed) drawTrail(context, view, this.#trail(each, past), this.#trailFrames, each.colour);
    }
    drawWalls(
      context,
      view,
      fixtures.filter(({ kind }) => kind === "wall"),
    );
    for (const { look, pose, colour } of shown) drawElement(context, view, look, pose, colour);
    if (chosen) drawSelection(context, view, chosen.look, chosen.pose);
    const rovers = shown.length > CROWD ? [] : shown.filter((each) => each !== chosen && each.look.kind === "rover");
    for (const { look, pose } of chosen ? [chosen, ...rovers] : rovers) {
      const away = look.radius * view.scale + view.rem;
      view.tag(context, look.name.match(LABEL_LINE) ?? [""], pose.x, pose.y, { downs: [away, -away] });
    }
    for (const {
      name,
      ends: [x, y, width],
    } of zones.length > CROWD ? [] : zones) {
      if (name && width * view.scale > 5 * view.rem && x > 0 && y > 0 && x < view.field.width && y < view.field.height)
        view.tag(context, name.match(LABEL_LINE) ?? [""], x, y, { downs: [0] });
    }
  }

  /** Each element's latest readings of each sort, which fade. With one selected, only its own. */
  #drawSenses(context, view, moment, shown, chosen) {
    const frames = Math.ceil(SENSE_SECONDS / this.frameSeconds);
    const latest = new Map(); // how far back, by element and sort
    let [colours, room] = [null, MOST_SENSES];
    for (let back = 0; back < frames && back <= moment.tick; back++) {
      for (const sense of moment.frameAt(moment.tick - back)?.senses ?? []) {
        const key = 3 * sense.identity + SORT_OF_MARK[sense.mark];
        if (!latest.has(key)) latest.set(key, back);
        if (latest.get(key) !== back || (chosen && chosen.identity !== sense.identity)) continue;
        if (room-- === 0) return;
        colours ??= new Map(shown.map(({ identity, colour }) => [identity, colour]));
        drawSense(context, view, sense, colours.get(sense.identity) ?? NEUTRAL, 1 - back / frames);
      }
    }
  }

  #showSenses(on) {
    this.kept.senses = on;
    this.#markSenseButtons();
    this.redraw();
  }

  #markSenseButtons() {
    for (const [on, button] of this.senseButtons.entries()) button.ariaPressed = Boolean(on) === this.kept.senses;
  }

  updatePanel({ frame, tick, round }) {
    this.#cast = frame.cast;
    const { identities, looks } = frame.cast;
    const last = this.reel.records.at(-1);
    setText(this.error, last?.type === "error" && tick === round.last ? last.text : "");
    const [elements, collisions] = [identities.length, frame.collisions].map((count) => count.toLocaleString("en"));
    setText(this.counts, `Elements: ${elements} · Collisions: ${collisions}`);
    this.unlisted.hidden = identities.length <= LISTED;
    setText(this.unlisted, `The first ${LISTED} of ${elements} are listed. For another, click it on the field.`);
    const indices = [...identities.subarray(0, LISTED).keys()];
    const chosen = frame.cast.indexOf(this.selected, 0);
    if (chosen >= LISTED) indices.unshift(chosen);
    while (this.#rows.length < indices.length) this.#addRow();
    this.#rows.forEach((row, place) => {
      const index = indices[place];
      if ((row.node.hidden = index === undefined)) return;
      const [look, { x, y, heading, vx, vy }] = [this.#look(looks[index]), poseIn(frame, index)];
      row.identity = identities[index];
      tinted(row.node, colourOf(look, row.identity)).classList.toggle("selected", row.identity === this.selected);
      const texts = [fixed(x, 3), fixed(y, 3), `${fixed(heading, 1)}°`, fixed(Math.hypot(vx, vy), 2)];
      if (row.name.textContent !== look.name) row.name.replaceChildren(...wrappable(look.name));
      for (const [column, text] of texts.entries()) setText(row.cells[column], text);
    });
  }

  pointer(event, x, y, { frame }, view) {
    if (event.type !== "click") return false;
    let [nearest, gap] = [null, 12 / view.scale];
    frame.cast.identities.forEach((identity, index) => {
      const distance =
        Math.hypot(frame.value(0, index) - x, frame.value(1, index) - y) - this.#look(frame.cast.looks[index]).radius;
      if (distance < gap) [nearest, gap] = [identity, distance];
    });
    this.#select(nearest);
    return true;
  }

  digest(frames, { start, elements }) {
    const speeds = frames.map(({ value }) => {
      let sum = 0;
      for (let index = 0; index < elements; index++) sum += Math.sqrt(value(3, index) ** 2 + value(4, index) ** 2);
      return sum / (elements || 1);
    });
    return { start, speeds, collisions: frames.map((frame) => frame.collisions) };
  }

  /** The mean speed as a line, over bars for collisions. */
  drawTimeline(context, { width, height, x, digests }) {
    const [speeds, hits] = [new Float64Array(Math.ceil(width)).fill(NaN), new Float64Array(Math.ceil(width))];
    let [following, before] = [-1, 0];
    for (const digest of digests) {
      if (digest.start !== following) before = digest.collisions[0];
      digest.speeds.forEach((speed, offset) => {
        const left = Math.floor(x(digest.start + offset));
        speeds[left] = speed;
        hits[left] = Math.max(hits[left], digest.collisions[offset] - before);
        before = digest.collisions[offset];
      });
      following = digest.start + digest.speeds.length;
    }
    const [fastest, most] = [speeds, hits].map((values) => Math.max(1e-9, ...values.filter(Number.isFinite)));
    context.fillStyle = "#ff7a76b0";
    for (const [left, count] of hits.entries())
      if (count) context.fillRect(left, height, 1.5, -0.35 * height * Math.sqrt(count / most));
    context.beginPath();
    for (const [left, speed] of speeds.entries())
      if (!Number.isNaN(speed)) context.lineTo(left, height - 2 - (0.7 * height * speed) / fastest);
    Object.assign(context, { strokeStyle: "#4da3ff", lineWidth: 1.5, lineJoin: "round" });
    context.font = `${0.75 * rem()}px ${FONT}`;
    context.stroke();
    context.fillText("collisions", x(0) + 6 * rem(), rem());
    context.fillStyle = "#4da3ff";
    context.fillText("mean speed", x(0) + 0.6 * rem(), rem());
  }

  #look(number) {
    const { records } = this.reel;
    for (; this.#recordsRead < records.length; this.#recordsRead++) {
      const { type, looks } = records[this.#recordsRead];
      if (type === "looks") this.#looks.push(...looks.map(readLook));
    }
    return this.#looks[number] ?? readLook(["ball", 0, "", ""]);
  }

  #trail({ identity, index, pose }, past) {
    const points = [pose];
    for (const frame of past) {
      const then = frame?.cast.indexOf(identity, index);
      if (then === undefined) break;
      const [earlier, later] = [poseIn(frame, then), points.at(-1)];
      const bounced =
        Math.abs(earlier.vx - later.vx) + Math.abs(earlier.vy - later.vy) >
        0.2 * (Math.abs(later.vx) + Math.abs(later.vy));
      const bend = bounced && later !== pose && corner(earlier, later, this.frameSeconds);
      if (bend) points.push(bend);
      points.push(earlier);
    }
    return points;
  }

  #addRow() {
    const row = { name: element("span"), cells: Array.from({ length: 4 }, () => element("td")) };
    const name = element("td", element("span.swatch"), row.name);
    const onclick = () => this.#select(row.identity === this.selected ? null : row.identity);
    row.node = element("tr", { onclick }, name, row.cells);
    this.list.append(row.node);
    this.#rows.push(row);
  }

  #select(identity) {
    this.kept.selected = identity;
    this.redraw();
  }

  #selectNext(by) {
    const identities = this.#cast?.identities ?? [];
    const index = identities.indexOf(this.selected);
    this.#select(identities.at(index < 0 ? Math.min(by, 0) : (index + by) % identities.length) ?? null);
  }

  #setTrails(index) {
    this.kept.trails = index % TRAILS.length;
    this.#showTrails();
    this.redraw();
  }

  #showTrails() {
    for (const [index, button] of this.trailButtons.entries()) button.ariaPressed = index === this.trails;
  }
}

function readLook([kind, ...values]) {
  const [radius, [name, colour]] = [values[0], values.slice(-2)];
  const known = CSS.supports("color", String(colour)) ? String(colour) : null;
  return { kind, ends: values, radius: Math.abs(radius) || 0, name: String(name), colour: known };
}

const colourOf = (look, identity) => look.colour ?? PALETTE.at((identity - 1) % PALETTE.length);
