// How the ground, tanks, beams and bullets look. Everything is drawn in field coordinates, with y up.

export const TAU = 2 * Math.PI;
export const radians = (degrees) => (degrees * Math.PI) / 180;
/** The shortest turn from one heading to another, in degrees. */
export const turnBetween = (from, to) => ((((to - from) % 360) + 540) % 360) - 180;

const RADAR_RANGE = 1200;
const INK = "#070a0f";

/** A colour toward white (up to 1) or black (down to -1), with an opacity. */
export function shade(colour, lighten = 0, opacity = 1) {
  const mix = (at) => {
    const part = parseInt(colour.slice(at, at + 2), 16);
    return Math.round(lighten > 0 ? part + (255 - part) * lighten : part * (1 + lighten));
  };
  return `rgba(${mix(1)},${mix(3)},${mix(5)},${opacity})`;
}

export const darker = (colour) =>
  colour.replace(/\w\w/g, (part) =>
    Math.round(parseInt(part, 16) * 0.62)
      .toString(16)
      .padStart(2, "0"),
  );

export function disc(context, x, y, radius, fill) {
  context.beginPath();
  context.arc(x, y, Math.max(0, radius), 0, TAU);
  context.fillStyle = fill;
  context.fill();
}

export function ring(context, x, y, radius, stroke, width) {
  context.beginPath();
  context.arc(x, y, Math.max(0, radius), 0, TAU);
  context.strokeStyle = stroke;
  context.lineWidth = width;
  context.stroke();
}

/** A disc that fades outward through the given colours. */
export function glow(context, x, y, radius, ...colours) {
  if (!(radius > 0 && Number.isFinite(x + y + radius))) return;
  disc(context, x, y, radius, stops(context.createRadialGradient(x, y, 0, x, y, radius), colours));
}

function stops(gradient, colours) {
  for (const [index, colour] of colours.entries()) gradient.addColorStop(index / (colours.length - 1), colour);
  return gradient;
}

/** The same number from 0 to 1 for the same arguments, so that scrubbing shows the same sparks again. */
export function noise(seed, index) {
  const value = Math.sin(seed * 12.9898 + index * 78.233) * 43758.5453;
  return value - Math.floor(value);
}

export function drawGround(context, view, { width, height }, sentryBorder) {
  const pixel = 1 / view.scale;
  const reach = Math.hypot(width, height) / 2;
  context.fillStyle = stops(context.createRadialGradient(width / 2, height / 2, 0, width / 2, height / 2, reach), [
    "#1b2536",
    "#161f2e",
    "#0f1621",
  ]);
  context.fillRect(0, 0, width, height);
  for (const [spacing, colour] of [
    [25, "#9db8ff07"],
    [100, "#9db8ff12"],
  ]) {
    if (spacing * view.scale < 12) continue;
    context.fillStyle = colour;
    for (let x = spacing; x < width; x += spacing) context.fillRect(x - pixel / 2, 0, pixel, height);
    for (let y = spacing; y < height; y += spacing) context.fillRect(0, y - pixel / 2, width, pixel);
  }
  if (sentryBorder) {
    const strip = new Path2D();
    strip.rect(0, 0, width, height);
    strip.rect(sentryBorder, sentryBorder, width - 2 * sentryBorder, height - 2 * sentryBorder);
    context.fillStyle = "#ff5a4a14";
    context.fill(strip, "evenodd");
  }
  for (const [out, thickness, colour] of [
    [4, 8, "#5b7bbd14"],
    [1, 2, "#40537a"],
  ]) {
    Object.assign(context, { strokeStyle: colour, lineWidth: thickness * pixel });
    context.strokeRect(-out * pixel, -out * pixel, width + 2 * out * pixel, height + 2 * out * pixel);
  }
  const gap = 1.5 * pixel;
  Object.assign(context, { strokeStyle: "#8fa9dd", lineWidth: 3 * pixel });
  drawCorners(context, width / 2, height / 2, width / 2 + gap, height / 2 + gap, 22 * pixel);
}

/** The corners of the box that reaches so far across and up from a centre. */
export function drawCorners(context, x, y, across, up, arm) {
  context.beginPath();
  for (const sideX of [-1, 1]) {
    for (const sideY of [-1, 1]) {
      context.moveTo(x + sideX * (across - arm), y + sideY * up);
      context.lineTo(x + sideX * across, y + sideY * up);
      context.lineTo(x + sideX * across, y + sideY * (up - arm));
    }
  }
  context.stroke();
}

/** The marks that treads leave along a path of poses, newest first. */
export function drawTracks(context, path) {
  const stretch = 6;
  context.lineWidth = 5.5;
  for (let from = 0; from < path.length - 1; from += stretch) {
    context.beginPath();
    for (const side of [-14.5, 14.5]) {
      path.slice(from, from + stretch + 1).forEach(({ x, y, heading }, index) => {
        const point = [x + side * Math.cos(radians(heading)), y - side * Math.sin(radians(heading))];
        if (index) context.lineTo(...point);
        else context.moveTo(...point);
      });
    }
    context.strokeStyle = `rgba(2,4,8,${0.3 * (1 - from / path.length)})`;
    context.stroke();
  }
}

/** The radar's beam, which ends on its present heading after a sweep of so many degrees. */
export function drawBeam(context, { x, y, radarHeading }, sweep, colour, strength) {
  const fading = (opacity) =>
    stops(
      context.createRadialGradient(x, y, 0, x, y, RADAR_RANGE),
      [1, 0.45, 0.22, 0.1, 0.05].map((left) => shade(colour, 0.1, opacity * left * strength)),
    );
  const edge = radians(90 - radarHeading);
  context.beginPath();
  context.moveTo(x, y);
  context.arc(x, y, RADAR_RANGE, edge, edge + radians(sweep), sweep < 0);
  context.fillStyle = fading(0.2 - 0.1 * Math.min(1, Math.abs(sweep) / 45));
  context.fill();
  context.beginPath();
  context.moveTo(x, y);
  context.lineTo(x + RADAR_RANGE * Math.cos(edge), y + RADAR_RANGE * Math.sin(edge));
  Object.assign(context, { strokeStyle: fading(0.45), lineWidth: 1 });
  context.stroke();
}

const HULL = new Path2D("M-10-17H10L12.5-14V11L8 18H-8L-12.5 11V-14Z");
const GLACIS = new Path2D("M-10.5 10.5H10.5L7 16.3H-7Z");
const VENTS = new Path2D("M-7.5-15h15v1.1h-15zM-7.5-13h15v1.1h-15z");
const TURRET = new Path2D("M-5.5-10H5.5L9.5-5V3.5L5 9.5H-5L-9.5 3.5V-5Z");
const BARREL = new Path2D("M-3.2 8H3.2V14H1.9V25H3V30H-3V25H-1.9V14H-3.2Z");
const DISH = new Path2D("M-8.5 5Q0-7 8.5 5Q0-0.5-8.5 5Z");
const STAR = new Path2D("M0 2.6L2.6 0L0-2.6L-2.6 0Z");

function plate(context, shape, colour, half, lighten = 0) {
  context.fillStyle = stops(
    context.createLinearGradient(-half, 0, half, 0),
    [-0.3, 0.06, 0.06, -0.3].map((edge) => shade(colour, edge + lighten)),
  );
  // A dark edge parts it from what lies beneath, and a light one keeps even a black tank visible.
  Object.assign(context, { strokeStyle: INK, lineWidth: 2.2 });
  context.stroke(shape);
  context.fill(shape);
  Object.assign(context, { strokeStyle: shade(colour, 0.45, 0.75), lineWidth: 0.6 });
  context.stroke(shape);
}

function facing(context, heading, draw) {
  context.save();
  context.rotate(-radians(heading));
  draw();
  context.restore();
}

/** `look` is {body, gun, radar, tint, tread, recoil, flash, isLeader, hasRadar}; recoil and flash run from 0 to 1. */
export function drawTank(context, pose, look) {
  context.save();
  context.translate(pose.x, pose.y);
  context.lineJoin = "round";
  glow(context, 0, 0, 40, shade(look.tint, 0, 0.3), shade(look.tint, 0, 0.13), shade(look.tint, 0, 0));
  facing(context, pose.heading, () => {
    for (const left of [-18, 10.5]) {
      context.beginPath();
      context.roundRect(left, -18, 7.5, 36, 2.2);
      Object.assign(context, { fillStyle: "#1b202a", strokeStyle: INK, lineWidth: 1.2 });
      context.fill();
      context.stroke();
      context.fillStyle = "#566073";
      for (let y = -17.5 + (((look.tread % 4) + 4) % 4); y < 16.2; y += 4) context.fillRect(left + 0.7, y, 6.1, 1.6);
    }
    plate(context, HULL, look.body, 13, -0.12);
    context.fillStyle = shade(look.body, 0.4, 0.4);
    context.fill(GLACIS);
    context.fillStyle = "#00000070";
    context.fill(VENTS);
    for (const x of [-6, 6]) disc(context, x, 16.2, 1.1, "#fff6d8");
    if (look.isLeader) {
      context.translate(0, -14);
      context.fillStyle = "#ffd75e";
      context.fill(STAR);
    }
  });
  disc(context, 1, -1.5, 11.5, "#00000055");
  facing(context, pose.gunHeading, () => {
    context.translate(0, -4.5 * look.recoil);
    plate(context, BARREL, look.gun, 3.2, 0.15);
    context.translate(0, 3.8 * look.recoil);
    plate(context, TURRET, look.gun, 10, 0.05);
  });
  if (look.hasRadar) {
    facing(context, pose.radarHeading, () => {
      plate(context, DISH, look.radar, 9, 0.35);
      context.fillStyle = shade(look.radar, 0.6);
      context.fillRect(-0.5, 0, 1, 6);
      disc(context, 0, 6, 1.2, "#ffffff");
    });
  }
  if (look.flash > 0)
    glow(
      context,
      0,
      0,
      28,
      `rgba(255,255,255,${0.75 * look.flash})`,
      `rgba(255,230,200,${0.4 * look.flash})`,
      "#ffe6c800",
    );
  context.restore();
}

export function drawWreck(context, { x, y, heading, gunHeading, index }) {
  glow(context, x, y, 52, "#000000c0", "#00000080", "#00000000");
  context.save();
  context.translate(x, y);
  Object.assign(context, { fillStyle: "#1a1e26", strokeStyle: "#333b4a", lineWidth: 0.8 });
  const outline = (shape) => {
    context.fill(shape);
    context.stroke(shape);
  };
  facing(context, heading, () => outline(HULL));
  context.translate(14 * noise(index, 1) - 7, 14 * noise(index, 2) - 7);
  facing(context, gunHeading + 50, () => [BARREL, TURRET].forEach(outline));
  context.restore();
}

/** `room` is how far behind the bullet its tail may reach. */
export function drawBullet(context, { x, y, stepX, stepY, power }, colour, room) {
  const radius = 1.3 + 0.95 * power;
  const speed = Math.hypot(stepX, stepY);
  const tail = Math.min(room, 3.5 * speed);
  if (!Number.isFinite(x + y + tail + radius)) return;
  context.save();
  context.translate(x, y);
  context.rotate(-Math.atan2(stepX, stepY));
  if (tail > 0) {
    context.fillStyle = stops(context.createLinearGradient(0, 0, 0, -tail), [
      shade(colour, 0.3, 0.75),
      shade(colour, 0.2, 0),
    ]);
    context.beginPath();
    context.moveTo(-radius, 0);
    context.lineTo(0, -tail);
    context.lineTo(radius, 0);
    context.fill();
  }
  glow(context, 0, 0, radius * 3.6, shade(colour, 0.3, 0.8), shade(colour, 0.1, 0.22), shade(colour, 0, 0));
  disc(context, 0, 0, radius, shade(colour, 0.75));
  context.restore();
}
