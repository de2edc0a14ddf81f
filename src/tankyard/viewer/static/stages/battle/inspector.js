// Everything about the selected tank at this tick; with none selected, everyone's console.

import { element, setText, tinted } from "viewer/dom.js";
import { turnBetween } from "viewer/stages/battle/art.js";
import { detail, flag } from "viewer/stages/battle/frames.js";

const CONSOLE_ENTRIES = 300;
const EARLIER_CHUNKS = 40; // of earlier rounds, searched for console text

const fixed = (value, digits = 2) => (Number.isFinite(value) ? value.toFixed(digits) : value > 0 ? "∞" : "-∞");
const angle = (value) => `${fixed(value)}°`;

const STATE = {
  x: (tank) => fixed(tank.x),
  heading: (tank) => angle(tank.heading),
  y: (tank) => fixed(tank.y),
  gun: (tank) => angle(tank.gunHeading),
  velocity: (tank) => fixed(tank.velocity),
  radar: (tank) => angle(tank.radarHeading),
  energy: (tank) => fixed(tank.energy),
  "gun heat": (tank) => fixed(tank.gunHeat),
};
const COMPENSATIONS = { gunForBody: "gun for body", radarForBody: "radar for body", radarForGun: "radar for gun" };
const ORDERS = {
  distance: (tank) => fixed(detail(tank, "distance_remaining")),
  turn: (tank) => angle(detail(tank, "turn_remaining")),
  "gun turn": (tank) => angle(detail(tank, "gun_turn_remaining")),
  "radar turn": (tank) => angle(detail(tank, "radar_turn_remaining")),
  "max velocity": (tank) => fixed(detail(tank, "max_velocity")),
  "max turn": (tank) => angle(detail(tank, "max_turn_rate")),
};

export class Inspector {
  #name = element("span.name");
  #kind = element("span.kind");
  #values = [];
  #compensation = element("p.facts");
  #events = element("ul.events");
  #debug = element("dl.debug");
  #console = element("div.console", { role: "log" });
  #hint = element("p.facts", "Click a tank to see its state, orders and events.");
  #shown = {};
  #earlier = { key: null, entries: [] };

  constructor(stage, panel) {
    this.stage = stage;
    const grid = (readers) =>
      element(
        "dl.values",
        Object.entries(readers).flatMap(([label, read]) => {
          this.#values.push({ read, node: element("dd") });
          return [element("dt", label), this.#values.at(-1).node];
        }),
      );
    const close = element("button.icon", { ariaLabel: "Deselect", onclick: () => stage.select(null) }, "×");
    this.debugPart = element("div", element("h3", "Debug properties"), this.#debug);
    this.tankPart = element(
      "section.inspector",
      element("header", element("span.swatch"), this.#name, this.#kind, close),
      grid(STATE),
      element("h3", "Standing orders"),
      grid(ORDERS),
      this.#compensation,
      element("h3", "Events in this tick"),
      this.#events,
      this.debugPart,
    );
    panel.append(this.tankPart, element("section.printed", element("h3", "Console"), this.#console, this.#hint));
  }

  update(moment) {
    const { selected, header } = this.stage;
    this.tankPart.hidden = selected === null;
    this.#hint.hidden = selected !== null;
    this.#updateConsole(moment);
    if (selected === null) return;
    const tank = moment.frame.tanks[selected];
    tinted(this.tankPart, this.stage.tint(selected));
    setText(this.#name, header.robots[selected].name);
    setText(
      this.#kind,
      [header.robots[selected].kind, !tank.alive ? "dead" : tank.energy ? null : "disabled"]
        .filter(Boolean)
        .join(" · "),
    );
    for (const { read, node } of this.#values) setText(node, read(tank));
    const adjusted = Object.keys(COMPENSATIONS)
      .filter((name) => flag(tank, name))
      .map((name) => COMPENSATIONS[name]);
    setText(this.#compensation, `Adjusts ${adjusted.join(", ") || "nothing"}`);
    const events = describeEvents(moment.frame, tank, header.robots);
    this.#fill(this.#events, "events", events, ([kind, facts]) => element("li", element("b", kind), ` ${facts}`));
    const properties = Object.entries(tank.debug);
    this.debugPart.hidden = !properties.length;
    this.#fill(this.#debug, "debug", properties, ([key, value]) => [element("dt", key), element("dd", String(value))]);
  }

  #fill(node, name, items, build) {
    const key = JSON.stringify(items);
    if (key !== this.#shown[name]) node.replaceChildren(...items.flatMap(build));
    this.#shown[name] = key;
  }

  #updateConsole({ round, tick }) {
    const { selected, header, player, reel } = this.stage;
    const wanted = ({ robot }) => selected === null || robot === selected;
    const entries = [];
    for (let at = round.chunks.length - 1; at >= 0 && entries.length < CONSOLE_ENTRIES; at--) {
      const { meta, digest } = round.chunks[at];
      if (!meta.printers || !digest || meta.start > tick) continue;
      entries.unshift(...digest.printed.filter((entry) => entry.tick <= tick && wanted(entry)).slice(-CONSOLE_ENTRIES));
    }
    if (entries.length < CONSOLE_ENTRIES) entries.unshift(...this.#beforeRound(round, wanted));
    const key = [selected, round.number, entries.length, entries.at(-1)?.tick].join();
    if (key === this.#shown.console) return;
    this.#shown.console = key;
    const lines = entries
      .slice(-CONSOLE_ENTRIES)
      .flatMap(({ round: earlier, tick: at, robot, text }) => [
        element(
          "span.when",
          { title: "Go to this tick", onclick: () => player.pauseAt(at, earlier ? reel.rounds[earlier - 1] : round) },
          earlier ? `R${earlier} ${at}` : at,
        ),
        element(
          "span.text",
          selected === null && tinted(element("b", `${header.robots[robot].name} `), this.stage.tint(robot)),
          text.replace(/\n$/, ""),
        ),
      ]);
    this.#console.replaceChildren(...lines);
    this.#console.scrollTop = this.#console.scrollHeight;
  }

  /** The last of what was printed in earlier rounds. It loads in the background. */
  #beforeRound(round, wanted) {
    const key = [round.number, this.stage.selected].join();
    if (key !== this.#earlier.key) {
      this.#earlier = { key, entries: [] };
      this.#loadEarlier(round, wanted, this.#earlier);
    }
    return this.#earlier.entries;
  }

  async #loadEarlier(round, wanted, earlier) {
    const { reel, player } = this.stage;
    const chunks = reel.rounds.slice(0, round.number - 1).flatMap(({ chunks }) => chunks);
    for (const chunk of chunks
      .filter(({ meta }) => meta.printers?.some((robot) => wanted({ robot })))
      .slice(-EARLIER_CHUNKS)
      .reverse()) {
      // The field comes first, and a playhead that is passing through needs none of this.
      await new Promise((resume) => setTimeout(resume, earlier.entries.length ? 0 : 150));
      if (earlier !== this.#earlier || earlier.entries.length >= CONSOLE_ENTRIES) return;
      const printed = (await reel.framesOf(chunk)).flatMap((frame) => frame.printed).filter(wanted);
      earlier.entries.unshift(
        ...printed.slice(-CONSOLE_ENTRIES).map((entry) => ({ ...entry, round: chunk.meta.round })),
      );
      player.redraw();
    }
  }
}

/** The tank's events, as [kind, facts]. */
function describeEvents(frame, tank, robots) {
  const events = frame.events
    .filter((event) => event.tank === tank.index)
    .map((event) => {
      const other = robots[event.other]?.name;
      const bearing = `bearing ${angle(event.bearing)}`;
      const energy = `energy ${fixed(event.energy)}`;
      const place = `at ${fixed(event.x, 0)}, ${fixed(event.y, 0)}`;
      const facts = {
        HitByBullet: [other, `power ${fixed(event.power)}`, bearing],
        HitWall: [bearing],
        HitRobot: [other, bearing, energy, event.is_my_fault ? "my fault" : "its fault"],
        RobotDeath: [other],
        BulletHit: [other, energy],
        BulletMissed: [place],
        BulletHitBullet: [other, place],
      };
      return [event.kind, facts[event.kind]?.join(", ") ?? ""];
    });
  const scans = frame.scans
    .filter((scan) => scan.tank === tank.index)
    .map(({ other }) => {
      const [x, y] = [frame.tanks[other].x - tank.x, frame.tanks[other].y - tank.y];
      const bearing = turnBetween(tank.heading, (Math.atan2(x, y) * 180) / Math.PI);
      return [
        "ScannedRobot",
        `${robots[other].name}, bearing ${fixed(bearing, 1)}°, distance ${fixed(Math.hypot(x, y), 1)}`,
      ];
    });
  return [...events, ...scans];
}
