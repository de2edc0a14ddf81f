// The camera: fits a stage's field into the canvas, with zoom and pan. Field coordinates have y pointing up.

import { clamp, FONT, rem } from "viewer/dom.js";

const MAX_ZOOM = 16;

export class View {
  zoom = 1;
  /** The canvas's size, and the size of ordinary text, in CSS pixels. */
  width = 1;
  height = 1;
  rem = 14;
  /** CSS pixels for each unit of the field. */
  scale = 1;
  /** What `tag` has written in this picture, and where. */
  tags = [];

  constructor(field) {
    this.field = field;
    this.reset();
  }

  reset() {
    this.zoom = 1;
    this.centre = [this.field.width / 2, this.field.height / 2];
  }

  fit(width, height) {
    Object.assign(this, { width, height, rem: rem(), tags: [] });
    const margin = 2 * this.rem;
    const whole = Math.min((width - margin) / this.field.width, (height - margin) / this.field.height);
    this.scale = Math.max(whole, 1e-9) * this.zoom;
    this.centre = [this.field.width, this.field.height].map((size, axis) => {
      const half = Math.min(size, ([width, height][axis] - margin) / this.scale) / 2;
      return clamp(this.centre[axis], half, size - half);
    });
  }

  toScreen(x, y) {
    return [this.width / 2 + (x - this.centre[0]) * this.scale, this.height / 2 - (y - this.centre[1]) * this.scale];
  }

  toField(left, top) {
    return [
      this.centre[0] + (left - this.width / 2) / this.scale,
      this.centre[1] - (top - this.height / 2) / this.scale,
    ];
  }

  zoomAt(left, top, factor) {
    const zoom = clamp(this.zoom * factor, 1, MAX_ZOOM);
    const fixed = this.toField(left, top);
    this.centre = fixed.map((at, axis) => at + ((this.centre[axis] - at) * this.zoom) / zoom);
    this.zoom = zoom;
  }

  pan(right, down) {
    this.centre = [this.centre[0] - right / this.scale, this.centre[1] + down / this.scale];
  }

  /** From here on, draw in field coordinates. */
  useField(context) {
    this.useScreen(context);
    context.transform(this.scale, 0, 0, -this.scale, ...this.toScreen(0, 0));
  }

  /** From here on, draw in CSS pixels. */
  useScreen(context) {
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  }

  font(size) {
    return `600 ${size * this.rem}px ${FONT}`;
  }

  /** Lines that name what is at a point, at the first of `downs` where they cover no earlier tag; or else nowhere. */
  tag(context, lines, x, y, { colour, size = 0.85, downs }) {
    const [centre, middle] = this.toScreen(x, y);
    if (centre < 0 || centre > this.width || middle < 0 || middle > this.height) return;
    context.font = this.font(size);
    const width = Math.max(...lines.map((line) => context.measureText(line).width)) + 4;
    const pitch = 1.15 * size * this.rem;
    const height = pitch * lines.length;
    const left = clamp(centre - width / 2, 0, this.width - width);
    const isFree = (top) =>
      top >= 0 &&
      top + height <= this.height &&
      this.tags.every(
        (tag) =>
          left >= tag.left + tag.width ||
          tag.left >= left + width ||
          top >= tag.top + tag.height ||
          tag.top >= top + height,
      );
    const top = downs.map((down) => middle + down + (down < 0 ? pitch / 2 - height : -pitch / 2)).find(isFree);
    if (top === undefined) return;
    this.tags.push({ text: lines.join(""), left, top, width, height });
    for (const [index, line] of lines.entries())
      this.label(context, line, ...this.toField(left + width / 2, top + pitch * (index + 0.5)), { colour, size });
  }

  /** Upright, outlined text at a point of the field; `size` is in rem, and `down` in CSS pixels. */
  label(context, text, x, y, { colour = "#e8edf5", size = 0.85, align = "center", down = 0 } = {}) {
    const [left, top] = this.toScreen(x, y);
    context.save();
    this.useScreen(context);
    Object.assign(context, { font: this.font(size), textAlign: align, textBaseline: "middle" });
    Object.assign(context, { fillStyle: colour, strokeStyle: "#080b11b0", lineWidth: 3, lineJoin: "round" });
    context.strokeText(text, left, top + down);
    context.fillText(text, left, top + down);
    context.restore();
  }
}
