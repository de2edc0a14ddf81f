// Flashes, sparks and explosions. Each is a function of its age in ticks alone, so they scrub and rewind.

import { disc, glow, noise, radians, ring, TAU } from "viewer/stages/battle/art.js";

export const DEATH_TICKS = 70;
export const EVENT_TICKS = 22;

const easeOut = (progress) => 1 - (1 - progress) ** 3;
const away = (x, y, angle, far) => [x + far * Math.cos(angle), y + far * Math.sin(angle)];

function fireball(context, x, y, radius, progress) {
  if (progress <= 0 || progress >= 1) return;
  const left = 1 - progress;
  const colours = [
    `rgba(255,250,225,${left ** 2})`,
    `rgba(255,190,70,${0.85 * left ** 1.5})`,
    `rgba(255,80,30,${0.45 * left})`,
  ];
  glow(context, x, y, radius * (0.35 + 0.65 * easeOut(progress)), ...colours, "rgba(200,30,10,0)");
}

function sparks(context, x, y, { count, reach, progress, seed, colour = "255,214,140" }) {
  if (progress >= 1) return;
  context.beginPath();
  for (let index = 0; index < count; index++) {
    const angle = TAU * noise(seed, index);
    const far = reach * (0.35 + 0.65 * noise(seed + 1, index));
    const [from, to] = [Math.max(0, progress - 0.12), progress + 0.02].map((at) => far * easeOut(at));
    context.moveTo(...away(x, y, angle, from));
    context.lineTo(...away(x, y, angle, to));
  }
  Object.assign(context, { strokeStyle: `rgba(${colour},${1 - progress})`, lineWidth: 1.4, lineCap: "round" });
  context.stroke();
}

/** The point at a bearing and distance from a tank. */
function beside({ x, y, heading }, bearing, distance) {
  return [x + distance * Math.sin(radians(heading + bearing)), y + distance * Math.cos(radians(heading + bearing))];
}

export function drawEvent(context, event, frame, age) {
  const { x, y, power } = event;
  const seed = frame.tick + event.tank / 7;
  if (event.kind === "HitByBullet") {
    fireball(context, x, y, 16 + 9 * power, (age + 0.5) / (10 + 3 * power));
    sparks(context, x, y, { count: 6 + 4 * Math.min(power, 3), reach: 26 + 14 * power, progress: age / 18, seed });
  } else if (event.kind === "BulletHitBullet") {
    if (age < 12) ring(context, x, y, 22 * easeOut(age / 12), `rgba(190,225,255,${1 - age / 12})`, 1.2);
    sparks(context, x, y, { count: 7, reach: 28, progress: age / 12, seed, colour: "210,235,255" });
  } else if (event.kind === "BulletMissed") {
    sparks(context, x, y, { count: 7, reach: 24, progress: age / 10, seed, colour: "160,185,230" });
  } else if (event.kind === "HitWall" || (event.kind === "HitRobot" && event.is_my_fault)) {
    sparks(context, ...beside(frame.tanks[event.tank], event.bearing, 18), {
      count: 5,
      reach: 24,
      progress: age / 9,
      seed,
    });
  }
}

export function drawMuzzleFlash(context, pose, age) {
  const [x, y] = beside({ ...pose, heading: pose.gunHeading }, 0, 33);
  fireball(context, x, y, 17, (age + 0.5) / 4);
}

/** Beneath the fire, and drawn without adding light. */
export function drawSmoke(context, { x, y, index }, age) {
  const progress = age / DEATH_TICKS;
  for (let puff = 0; puff < 7 && progress < 1; puff++) {
    const angle = TAU * noise(index + 3, puff);
    const far = 42 * noise(index + 4, puff) * easeOut(progress);
    const smoke = `rgba(105,110,125,${0.3 * Math.sin(Math.PI * progress ** 0.7)})`;
    glow(context, ...away(x, y + 14 * progress, angle, far), 18 + 28 * progress, smoke, "rgba(70,75,90,0)");
  }
}

export function drawDeath(context, { x, y, index }, age) {
  if (age < 8) glow(context, x, y, 190, `rgba(255,200,130,${0.4 * (1 - age / 8)})`, "rgba(255,160,80,0)");
  if (age < 24)
    ring(context, x, y, 150 * easeOut(age / 24), `rgba(255,185,110,${0.7 * (1 - age / 24) ** 2})`, 4 - age / 8);
  fireball(context, x, y, 72, (age + 0.5) / 30);
  for (let burst = 0; burst < 7; burst++) {
    const [angle, far] = [TAU * noise(index, burst), 12 + 26 * noise(index + 1, burst)];
    fireball(context, ...away(x, y, angle, far), 38, (age - 2.5 * burst) / 22);
  }
  sparks(context, x, y, { count: 36, reach: 150, progress: age / 36, seed: index });
  for (let ember = 0; ember < 14 && age < DEATH_TICKS; ember++) {
    const [angle, far] = [TAU * noise(index + 5, ember), 85 * noise(index + 6, ember) * easeOut(Math.min(1, age / 30))];
    disc(context, ...away(x, y, angle, far), 1.3, `rgba(255,140,50,${1 - age / DEATH_TICKS})`);
  }
}
