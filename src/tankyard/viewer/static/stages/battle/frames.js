// A battle's chunk as frames. docs/replay-format.md describes the bytes.

import { clamp } from "viewer/dom.js";
import { EVENT_KINDS } from "viewer/game.js";

const INFINITE = 1e12;
const MAX_CELLS = 1 << 23;
const FLAGS = ["alive", "scanning", "won", "gunForBody", "radarForBody", "radarForGun"];
const NONE = Object.freeze({});

/** Each frame is {tick, tanks, bullets, events, scans, printed}. */
export function decodeFrames(bytes, { start, count }, header) {
  const notesAt = 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
  const tankCount = header.robots.length;
  const tables = readTables(bytes.subarray(4, notesAt), header.tables, tankCount);
  if (tables.tanks.rows !== count) throw new Error("a chunk has the wrong number of ticks");
  const frames = Array.from({ length: count }, (_, offset) => ({
    tick: start + offset,
    tanks: tables.tanks.copies.map((columns, index) => tankAt(columns, offset, index)),
    bullets: [],
    events: [],
    scans: [],
    printed: [],
  }));
  const known = (tank) => {
    if (!header.robots[tank]) throw new Error("a row names a tank that is not there");
    return tank;
  };

  let flights = 0;
  for (const { offset, ticks, owner, power, x, y, step_x: stepX, step_y: stepY } of rowsOf(tables.bullets)) {
    if ((flights += Math.abs(ticks)) > MAX_CELLS) throw new Error("a chunk holds too many bullets");
    for (let age = 0; age < ticks; age++) {
      const bullet = { owner: known(owner), power, x: x + age * stepX, y: y + age * stepY, stepX, stepY };
      frames[offset + age].bullets.push(bullet);
    }
  }
  for (const event of rowsOf(tables.events)) {
    if (event.other !== -1) known(event.other);
    frames[event.offset].events.push({ ...event, tank: known(event.tank), kind: EVENT_KINDS[event.kind] });
  }
  for (const key of tables.scans.copies[0].key) {
    const scan = { tank: Math.floor(key / tankCount) % tankCount, other: key % tankCount };
    frames[Math.floor(key / tankCount ** 2)].scans.push(scan);
  }
  addNotes(frames, JSON.parse(new TextDecoder().decode(bytes.subarray(notesAt))));
  return frames;
}

function tankAt(columns, row, index) {
  const tank = {
    index,
    x: columns.x[row],
    y: columns.y[row],
    heading: columns.heading[row],
    gunHeading: columns.gun_heading[row],
    radarHeading: columns.radar_heading[row],
    velocity: columns.velocity[row],
    energy: columns.energy[row],
    gunHeat: columns.gun_heat[row],
    score: columns.score[row],
    alive: (columns.flags[row] & 1) > 0,
    scanning: (columns.flags[row] & 2) > 0,
    colors: NONE,
    debug: NONE,
    drawing: null,
    columns,
    row,
  };
  if (!Number.isFinite(tank.x + tank.y + tank.energy + tank.velocity)) throw new Error("a tank is out of all bounds");
  return tank;
}

/** The columns that only the inspector reads stay in their tables. */
export const detail = (tank, column) => tank.columns[column][tank.row];
export const flag = (tank, name) => (detail(tank, "flags") & (1 << FLAGS.indexOf(name))) > 0;

function addNotes(frames, notes) {
  const byOffset = frames.map(() => []);
  for (const note of notes) byOffset[clamp(note[0] - frames[0].tick, 0, frames.length - 1)].push(note);
  frames.forEach((frame, offset) => {
    if (offset) {
      for (const { index, colors, debug } of frames[offset - 1].tanks) {
        frame.tanks[index].colors = colors;
        frame.tanks[index].debug = debug;
      }
    }
    for (const [, robot, kind, value] of byOffset[offset]) {
      const tank = frame.tanks[robot];
      if (kind === "console") frame.printed.push({ tick: frame.tick, robot: tank.index, text: String(value) });
      else if (kind === "error") addError(frame, tank.index, String(value));
      else if (kind === "colors") tank.colors = { ...tank.colors, ...kept(value, isColour) };
      else if (kind === "debug") tank.debug = kept({ ...tank.debug, ...value }, (text) => text !== null);
      else if (kind === "drawing") tank.drawing = [...(tank.drawing ?? []), ...value];
    }
  });
}

/** The first time, the console has the same text just before it. */
function addError({ tick, printed }, robot, text) {
  const last = printed.at(-1);
  if (last?.robot === robot && !last.isError && last.text.trim() === text.trim()) printed.pop();
  printed.push({ tick, robot, text, isError: true });
}

export const isColour = (text) => typeof text === "string" && /^#[0-9a-f]{6}([0-9a-f]{2})?$/i.test(text);
const kept = (object, test) => Object.fromEntries(Object.entries(object).filter(([, value]) => test(value)));

function* rowsOf({ rows, copies: [columns] }) {
  const names = Object.keys(columns);
  for (let row = 0; row < rows; row++) {
    const values = {};
    for (const name of names) values[name] = columns[name][row];
    yield values;
  }
}

function readTables(bytes, layouts, tankCount) {
  let at = 0;
  let zeros = 0;
  let cells = 0;
  function next() {
    while (zeros === 0) {
      let token = 0;
      for (let weight = 1, byte = 128; byte >= 128; weight *= 128) {
        if (at === bytes.length) throw new Error("a table in a chunk is cut short");
        byte = bytes[at++];
        token += (byte & 127) * weight;
      }
      // Tokens can pass 32 bits, which JavaScript's shifts cannot.
      const half = Math.floor(token / 2);
      if (token === 2 * half) return half % 2 ? -(half + 1) / 2 : half / 2;
      zeros = half;
    }
    zeros--;
    return 0;
  }
  function column(rows, [, scale, order, wraps]) {
    if (!(rows >= 0 && (cells += rows) <= MAX_CELLS)) throw new Error("a chunk holds too many numbers");
    const values = new Array(rows);
    const turn = 360 * scale;
    for (let row = 0, change = 0, value = 0; row < rows; row++) {
      change = order > 1 ? change + next() : next();
      value = order > 0 ? value + change : change;
      if (wraps) value = ((value % turn) + turn) % turn;
      values[row] = Math.abs(value) < INFINITE ? value / scale : value * Infinity;
    }
    return values;
  }
  const tables = {};
  for (const [name, columns] of Object.entries(layouts)) {
    const rows = next();
    const copies = Array.from({ length: name === "tanks" ? tankCount : 1 }, () => {
      const copy = {};
      for (const layout of columns) copy[layout[0]] = column(rows, layout);
      return copy;
    });
    tables[name] = { rows, copies };
  }
  return tables;
}
