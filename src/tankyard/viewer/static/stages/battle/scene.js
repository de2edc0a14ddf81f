// One moment of a battle on the canvas, layer by layer.

import { clamp } from "viewer/dom.js";
import { fixed } from "viewer/figures.js";
import * as art from "viewer/stages/battle/art.js";
import { drawShapes } from "viewer/stages/battle/drawings.js";
import * as effects from "viewer/stages/battle/effects.js";

export const LOOK_BACK = effects.DEATH_TICKS + 2;
const CROWD = 24; // tanks; beyond this, only the selected one gets tracks, a beam and a name
const RECOIL_TICKS = 7;
const LABEL_SIZE = 0.8; // rem

export class Scene {
  #treads = [];
  #lastTime = 0;
  #names = [];
  #fittedFor = null;
  #cramped = false; // then the bar alone shows the energy

  constructor(stage) {
    this.stage = stage;
    const { robots, rules } = stage.header;
    this.sentryBorder = robots.some(({ kind }) => kind === "Sentry") ? rules.sentry_border : 0;
  }

  draw(context, view, moment) {
    const { field, selected } = this.stage;
    const past = []; // newest first; the frame at index i is i + fraction ticks old
    for (let frame; past.length < LOOK_BACK && (frame = moment.frameAt(moment.tick - past.length)); ) past.push(frame);
    const poses = moment.frame.tanks.map((tank) => between(tank, moment.next.tanks[tank.index], moment.fraction));
    const alive = poses.filter((pose) => pose.alive);
    const dead = poses.filter((pose) => !pose.alive);
    const featured = alive.length <= CROWD ? alive : alive.filter(({ index }) => index === selected);
    this.#rollTreads(alive, moment.tick + moment.fraction);

    art.drawGround(context, view, field, this.sentryBorder);
    context.save();
    context.beginPath();
    context.rect(0, 0, field.width, field.height);
    context.clip();
    for (const pose of featured) art.drawTracks(context, [pose, ...past.map(({ tanks }) => tanks[pose.index])]);
    for (const pose of dead) art.drawWreck(context, pose);
    for (const pose of featured) this.#drawBeam(context, pose, moment, past, alive.length);
    for (const { index, drawing } of poses) {
      if (drawing && this.stage.painting.has(index)) drawShapes(context, view, drawing);
    }
    context.restore();

    for (const pose of alive) art.drawTank(context, pose, this.#look(pose, past, moment.fraction));
    for (const pose of dead) effects.drawSmoke(context, pose, ageOfDeath(pose, past) + moment.fraction);
    context.save();
    context.globalCompositeOperation = "lighter";
    this.#drawBullets(context, moment, poses);
    for (const pose of alive) effects.drawMuzzleFlash(context, pose, ageOfShot(pose, past) + moment.fraction);
    past.slice(0, effects.EVENT_TICKS).forEach((frame, age) => {
      for (const event of frame.events) effects.drawEvent(context, event, frame, age + moment.fraction);
    });
    for (const pose of dead) {
      const age = ageOfDeath(pose, past) + moment.fraction;
      if (age < effects.DEATH_TICKS) effects.drawDeath(context, pose, age);
    }
    context.restore();

    if (poses[selected]) drawSelection(context, view, poses[selected], moment, poses);
    this.#fitNames(view);
    const selectedFirst = alive.toSorted((a, b) => (b.index === selected) - (a.index === selected));
    for (const pose of selectedFirst) this.#drawLabel(context, view, pose, featured.includes(pose));
  }

  #rollTreads(poses, time) {
    const ticks = clamp(time - this.#lastTime, -1, 1);
    // Slower than the ground, or the links would strobe.
    for (const { index, velocity } of poses) this.#treads[index] = (this.#treads[index] ?? 0) + 0.35 * velocity * ticks;
    this.#lastTime = time;
  }

  #look({ index, colors, energy }, past, fraction) {
    const robot = this.stage.header.robots[index];
    const tint = this.stage.tint(index);
    const hit = past
      .slice(0, 4)
      .findIndex(({ events }) => events.some((e) => e.kind === "HitByBullet" && e.tank === index));
    const part = (name, otherwise) => (energy > 0 ? (colors[name] ?? otherwise) : "#5a6272");
    return {
      tint,
      body: part("body", art.darker(tint)),
      gun: part("gun", tint),
      radar: part("radar", "#ffffff"),
      tread: this.#treads[index],
      recoil: Math.max(0, 1 - (ageOfShot({ index }, past) + fraction) / RECOIL_TICKS) ** 2,
      flash: hit < 0 ? 0 : 1 - (hit + fraction) / 4,
      isLeader: robot.is_leader,
      hasRadar: robot.kind !== "Droid",
    };
  }

  #drawBeam(context, pose, { frame, next, fraction }, past, aliveCount) {
    const { index } = pose;
    if (!(fraction ? next : frame).tanks[index].scanning) return;
    // On a whole tick this is exactly what the radar swept in it.
    const before = between((past[1] ?? frame).tanks[index], frame.tanks[index], fraction);
    const { selected } = this.stage;
    const strength = index === selected ? 1.25 : Math.min(1, 2.5 / aliveCount + 0.1) * (selected === null ? 1 : 0.6);
    const sweep = art.turnBetween(before.radarHeading, pose.radarHeading);
    art.drawBeam(context, pose, sweep, pose.colors.scan ?? this.stage.tint(index), strength);
  }

  #drawBullets(context, { frame, fraction }, poses) {
    for (const bullet of frame.bullets) {
      const [x, y] = [bullet.x + bullet.stepX * fraction, bullet.y + bullet.stepY * fraction];
      const owner = poses[bullet.owner];
      const clearOfBarrel = Math.hypot(x - owner.x, y - owner.y) - 28;
      art.drawBullet(context, { ...bullet, x, y }, owner.colors.bullet ?? this.stage.tint(bullet.owner), clearOfBarrel);
    }
  }

  #drawLabel(context, view, { index, x, y, energy }, named) {
    const tint = this.stage.tint(index);
    const { rem, scale } = view;
    const width = named ? clamp(44 * scale, 2.4 * rem, 5 * rem) : 36 * scale;
    const [left, middle] = view.toScreen(x, y);
    const clearance = 31 * scale + 0.3 * rem;
    const up = middle - clearance - 1.6 * rem < view.toScreen(0, this.stage.field.height)[1] ? 1 : -1;
    const top = middle + up * clearance;
    const thickness = 0.26 * rem;
    context.save();
    view.useScreen(context);
    const bar = (share, fill) => {
      context.beginPath();
      context.roundRect(left - width / 2, top - thickness / 2, width * clamp(share, 0, 1), thickness, thickness / 2);
      context.fillStyle = fill;
      context.fill();
    };
    bar(1, "#ffffff26");
    bar(energy / this.stage.fullEnergy(index), energy < 20 ? "#ff5d55" : tint);
    context.restore();
    if (!named) return;
    const facts = [energy <= 0 ? "disabled" : !this.#cramped && fixed(energy, 1), this.stage.errors.get(index)?.kind];
    const text = [this.#names[index], ...facts.filter(Boolean)].join("  ");
    const [near, line] = [clearance + 0.75 * rem, rem];
    const downs = [near, -near + 0.5 * rem, near + line, -near - 0.5 * rem].map((down) => up * down);
    view.tag(context, [text], x, y, { colour: art.shade(tint, 0.55), size: LABEL_SIZE, downs });
  }

  #fitNames(view) {
    const { names, header, field } = this.stage;
    const across = (field.width * view.scale) / view.zoom;
    const share = header.robots.length > 4 && header.robots.length <= CROWD ? 1 / 5 : 1 / 3;
    const [width, font] = [clamp(across * share, 6.5 * view.rem, 16 * view.rem), view.font(LABEL_SIZE)];
    if (this.#fittedFor === `${width} ${font}`) return;
    this.#fittedFor = `${width} ${font}`;
    this.#cramped = across < 40 * view.rem && header.robots.length > 4;
    this.#names = names.fitted(header.robots.map(({ name }) => ({ name, width, font })));
  }
}

function between(from, to, fraction) {
  if (!fraction) return from;
  const turned = (name) => from[name] + art.turnBetween(from[name], to[name]) * fraction;
  return {
    ...from,
    x: from.x + (to.x - from.x) * fraction,
    y: from.y + (to.y - from.y) * fraction,
    heading: turned("heading"),
    gunHeading: turned("gunHeading"),
    radarHeading: turned("radarHeading"),
  };
}

function ageOfDeath({ index }, past) {
  const lastAlive = past.findIndex(({ tanks }) => tanks[index].alive);
  return lastAlive < 0 ? Infinity : lastAlive - 1;
}

function ageOfShot({ index }, past) {
  for (let age = 0; age < Math.min(RECOIL_TICKS, past.length - 1); age++) {
    if (past[age].tanks[index].gunHeat > past[age + 1].tanks[index].gunHeat) return age;
  }
  return Infinity;
}

/** Corners around the selected tank, and a ring around each tank that it scanned in this tick. */
function drawSelection(context, view, { x, y, index }, { frame }, poses) {
  Object.assign(context, { strokeStyle: "#ffffffd0", lineWidth: 1.5 / view.scale });
  art.drawCorners(context, x, y, 27, 27, 9);
  context.setLineDash([4, 5]);
  for (const { tank, other } of frame.scans) {
    if (tank === index) art.ring(context, poses[other].x, poses[other].y, 28, "#ffffff60", 1 / view.scale);
  }
  context.setLineDash([]);
}
