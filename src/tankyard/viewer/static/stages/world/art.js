// How a world's floor, zones, walls, balls, rovers and senses are drawn, in field coordinates.

const TURN = 2 * Math.PI;
const WALL = "#aab6cb";
const INK = "#0b0f16";

/** The side of the floor's squares: a power of ten, in metres. */
export const gridStep = ({ width, height }) => 10 ** Math.floor(Math.log10(Math.max(width, height) / 3));

export function drawFloor(context, view) {
  const { width, height } = view.field;
  const step = gridStep(view.field);
  context.fillStyle = "#131c29";
  context.fillRect(0, 0, width, height);
  context.beginPath();
  for (let x = step; x < width; x += step) context.rect(x, 0, 0, height);
  for (let y = step; y < height; y += step) context.rect(0, y, width, 0);
  Object.assign(context, { strokeStyle: "#ffffff0d", lineWidth: 1 / view.scale });
  context.stroke();
  const edge = 3 / view.scale;
  Object.assign(context, { strokeStyle: "#4b5a75", lineWidth: edge });
  context.strokeRect(-edge / 2, -edge / 2, width + edge, height + edge);
}

export function drawWalls(context, view, walls) {
  context.beginPath();
  for (const { ends } of walls) {
    context.moveTo(ends[0], ends[1]);
    context.lineTo(ends[2], ends[3]);
  }
  Object.assign(context, { strokeStyle: WALL, lineWidth: 3 / view.scale, lineCap: "round" });
  context.stroke();
}

export function drawZone(context, view, { ends: [x, y, width, height, round] }, colour) {
  context.beginPath();
  if (round) context.arc(x, y, Math.abs(width) / 2, 0, TURN);
  else context.rect(x - width / 2, y - height / 2, width, height);
  Object.assign(context, { fillStyle: colour, strokeStyle: colour, lineWidth: 1.5 / view.scale, globalAlpha: 0.14 });
  context.fill();
  context.globalAlpha = 0.7;
  context.stroke();
  context.globalAlpha = 1;
}

// By mark: a ray that hit or missed, a line of sight that was clear or blocked, something near, and a range.
const SENSES = [
  { alpha: 0.8, dot: true },
  { alpha: 0.35 },
  { alpha: 1, width: 2 },
  { alpha: 0.7, dash: [6, 4], dot: true },
  { alpha: 0.7, dash: [1.5, 3], dot: true },
  { alpha: 0.35, dash: [4, 4], circle: true },
];

export function drawSense(context, view, { mark, ends: [x, y, endX, endY] }, colour, strength) {
  const { alpha = 0, width = 1, dash = [], dot, circle } = SENSES[mark] ?? {};
  Object.assign(context, { strokeStyle: colour, lineWidth: width / view.scale, globalAlpha: alpha * strength });
  const length = Math.hypot(endX - x, endY - y);
  context.setLineDash(length * view.scale < 1e4 ? dash.map((pixels) => pixels / view.scale) : []); // or it takes long
  context.beginPath();
  if (circle) context.arc(x, y, length, 0, TURN);
  else {
    context.moveTo(x, y);
    context.lineTo(endX, endY);
  }
  context.stroke();
  if (dot) disc(context, endX, endY, 2.5 / view.scale, colour);
}

/** Draws with all that is outside the field cut off. */
export function withinField(context, { field }, draw) {
  context.save();
  context.beginPath();
  context.rect(0, 0, field.width, field.height);
  context.clip();
  draw();
  context.restore();
}

function disc(context, x, y, radius, fill) {
  context.beginPath();
  context.arc(x, y, radius, 0, TURN);
  context.fillStyle = fill;
  context.fill();
}

export function drawElement(context, view, { kind, radius }, { x, y, heading }, colour) {
  const pixels = radius * view.scale;
  disc(context, x, y, Math.max(radius, 1 / view.scale), colour);
  if (pixels < 6) return;
  context.save();
  context.translate(x, y);
  context.scale(radius, radius);
  if (kind === "ball") disc(context, -0.3, 0.35, 0.35, "#ffffff38");
  context.rotate((-heading * Math.PI) / 180);
  if (kind === "ball") {
    disc(context, 0, 0.62, 0.17, `${INK}b0`); // shows its spin
  } else {
    disc(context, 0, 0, 0.82, `${INK}c8`);
    context.fillStyle = colour;
    context.fill(NOSE);
  }
  context.restore();
}

const NOSE = new Path2D("M0 0.68L0.45 -0.48L0 -0.22L-0.45 -0.48z");

/** A line through points, newest first, that fades towards the `length`th. */
export function drawTrail(context, view, points, length, colour) {
  const bands = 8;
  const each = Math.ceil(length / bands);
  Object.assign(context, { strokeStyle: colour, lineWidth: 2 / view.scale, lineCap: "butt", lineJoin: "round" });
  for (let start = 0; start < points.length - 1; start += each) {
    context.globalAlpha = 0.6 * Math.max(0.08, 1 - start / length);
    context.beginPath();
    for (const { x, y } of points.slice(start, start + each + 1)) context.lineTo(x, y);
    context.stroke();
  }
  context.globalAlpha = 1;
}

/** A ring, and a line to where half a second at this velocity leads. */
export function drawSelection(context, view, { radius }, { x, y, vx, vy }) {
  Object.assign(context, { strokeStyle: "#ffb638", lineWidth: 2 / view.scale });
  context.beginPath();
  context.arc(x, y, radius + 4 / view.scale, 0, TURN);
  context.moveTo(x, y);
  context.lineTo(x + vx / 2, y + vy / 2);
  context.stroke();
}
