// The energy chart that is also the timeline, with hits, errors and deaths marked.

import { FONT, rem } from "viewer/dom.js";
import { disc, shade } from "viewer/stages/battle/art.js";

const DEAD = -1;

/** What the chart and the consoles need of a chunk. */
export function digestFrames(frames) {
  const printed = frames.flatMap((frame) => frame.printed);
  return {
    start: frames[0].tick,
    energies: frames[0].tanks.map(({ index }) =>
      Float32Array.from(frames, ({ tanks }) => (tanks[index].alive ? tanks[index].energy : DEAD)),
    ),
    hits: frames.flatMap(({ tick, tanks, events }) =>
      events
        .filter(({ kind }) => kind === "HitByBullet")
        .map(({ tank, power }) => ({ tick, tank, power, energy: tanks[tank].energy })),
    ),
    collisions: frames.flatMap(({ tick, events }) =>
      events
        .filter(({ kind }) => kind === "HitWall" || kind === "HitRobot")
        .map(({ tank, other }) => ({ tick, tank, other })),
    ),
    printed,
    errors: printed
      .filter(({ isError }) => isError)
      .map(({ tick, robot, text }) => ({
        tick,
        tank: robot,
        kind: text.startsWith("Warning: ") ? "warning" : "error",
      })),
  };
}

/** The ticks, in order, at which a tank (any, with null) was shot, collided, had an error or died. */
export function mishaps(digests, selected) {
  const all = (name) => digests.flatMap((digest) => digest[name]);
  // Pushing at a wall or a tank collides in every tick, and counts once.
  const touching = new Set(all("collisions").map(({ tick, tank, other }) => [tick + 1, tank, other].join()));
  const collisions = all("collisions").filter(({ tick, tank, other }) => !touching.has([tick, tank, other].join()));
  const deaths = (digests[0]?.energies ?? []).flatMap((_, tank) => {
    const digest = digests.find(({ energies }) => energies[tank].at(-1) === DEAD);
    return digest ? [{ tick: digest.start + digest.energies[tank].indexOf(DEAD), tank }] : [];
  });
  return [...all("hits"), ...collisions, ...all("errors"), ...deaths]
    .filter(({ tank }) => (selected ?? tank) === tank)
    .map(({ tick }) => tick)
    .sort((a, b) => a - b);
}

export function drawChart(context, { height, x, digests }, stage) {
  const { robots } = stage.header;
  const unit = rem() / 14;
  const lives = robots.map((_, index) => lifeOf(index, digests, x));
  // A sentry's 500 would flatten everyone else.
  const top = Math.max(100, ...lives.filter((_, index) => robots[index].kind !== "Sentry").map(({ most }) => most));
  const y = (energy) => height - 8 * unit - (Math.min(energy, top) / top) * (height - 16 * unit);

  context.fillStyle = "#ffffff10";
  for (const level of [0, 50, 100]) context.fillRect(0, y(level), context.canvas.width, 1);
  const selectedLast = [...robots.keys()].sort((a, b) => (a === stage.selected) - (b === stage.selected));
  const hits = Map.groupBy(
    digests.flatMap(({ hits }) => hits),
    ({ tank }) => tank,
  );
  for (const index of selectedLast) {
    const { points, death } = lives[index];
    if (!points.length) continue;
    const tint = stage.tint(index);
    context.globalAlpha = stage.selected === null || stage.selected === index || robots.length === 2 ? 1 : 0.5;
    const line = new Path2D();
    for (const [left, energy] of points) line.lineTo(left, y(energy));
    Object.assign(context, { strokeStyle: tint, lineWidth: (robots.length > 4 ? 1.1 : 1.6) * unit, lineJoin: "round" });
    context.stroke(line);
    if (robots.length <= 4 || index === stage.selected) {
      line.lineTo(points.at(-1)[0], y(0));
      line.lineTo(points[0][0], y(0));
      context.fillStyle = shade(tint, 0, 0.09);
      context.fill(line);
    }
    for (const { tick, power, energy } of hits.get(index) ?? []) {
      disc(context, x(tick), y(energy), (1.2 + 0.5 * power) * unit * (robots.length > 4 ? 0.75 : 1), shade(tint, 0.5));
    }
    if (death !== null) {
      const [left, arm] = [x(death), 4 * unit];
      const cross = new Path2D(
        `M${left - arm} ${y(0) - arm}l${2 * arm} ${2 * arm}m0 ${-2 * arm}l${-2 * arm} ${2 * arm}`,
      );
      Object.assign(context, { strokeStyle: shade(tint, 0.3), lineWidth: 2.2 * unit, lineCap: "round" });
      context.stroke(cross);
    }
  }
  Object.assign(context, { globalAlpha: 1, fillStyle: "#ff7a76", font: `800 ${13 * unit}px ${FONT}` });
  for (const { tick } of digests.flatMap(({ errors }) => errors)) context.fillText("!", x(tick) + 2 * unit, height / 2);
  Object.assign(context, { fillStyle: "#93a0b6", font: `${10 * unit}px ${FONT}` });
  context.fillText("ENERGY", 12, y(0) - 5 * unit);
}

/** A tank's energy, at about one point for each pixel, up to its death. */
function lifeOf(index, digests, x) {
  const life = { points: [], most: 0, death: null };
  let latest = null;
  for (const { start, energies } of digests) {
    for (let offset = 0; offset < energies[index].length; offset++) {
      const energy = energies[index][offset];
      latest = [x(start + offset), Math.max(0, energy)];
      if (energy === DEAD) return { ...life, points: [...life.points, latest], death: start + offset };
      if (!life.points.length || latest[0] - life.points.at(-1)[0] >= 0.5) life.points.push(latest);
      life.most = Math.max(life.most, energy);
    }
  }
  if (latest) life.points.push(latest);
  return life;
}
