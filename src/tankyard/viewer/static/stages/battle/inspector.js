// Everything about the selected tank at this tick.

import { element, setText, tinted, wrappable } from "viewer/dom.js";
import { fixed as rounded } from "viewer/figures.js";
import { turnBetween } from "viewer/stages/battle/art.js";
import { detail, flag } from "viewer/stages/battle/frames.js";

const fixed = (value, digits = 2) => (Number.isFinite(value) ? rounded(value, digits) : value > 0 ? "∞" : "-∞");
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
  #shown = {};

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
      element("header", element("span.swatch"), element("div", this.#name, " ", this.#kind), close),
      grid(STATE),
      element("h3", "Standing orders"),
      grid(ORDERS),
      this.#compensation,
      element("h3", "Events in this tick"),
      this.#events,
      this.debugPart,
    );
    panel.append(this.tankPart);
  }

  update(moment) {
    const { selected, header } = this.stage;
    this.tankPart.hidden = selected === null;
    if (selected === null) return;
    const tank = moment.frame.tanks[selected];
    tinted(this.tankPart, this.stage.tint(selected));
    this.#fill(this.#name, "name", [header.robots[selected].name], wrappable);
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
    if (!tank.alive && moment.frameAt(moment.tick - 1)?.tanks[selected].alive) events.unshift(["Death", ""]);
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
