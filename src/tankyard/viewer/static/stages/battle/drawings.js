// What robots draw from `on_paint`.

import { FONT } from "viewer/dom.js";
import { radians, TAU } from "viewer/stages/battle/art.js";
import { isColour } from "viewer/stages/battle/frames.js";

/** Each shape is [shape, colour, line width or 0 for filled, numbers, text]. */
export function drawShapes(context, view, shapes) {
  context.save();
  Object.assign(context, { lineJoin: "round", lineCap: "round" });
  for (const [shape, colour, width, numbers, text] of shapes) {
    const [x, y, size, start, extent] = numbers;
    context.fillStyle = context.strokeStyle = isColour(colour) ? colour : "#ffffff";
    if (shape === "text") {
      context.save();
      context.transform(1, 0, 0, -1, x, y);
      context.font = `${Number(size)}px ${FONT}`;
      context.fillText(text, 0, 0);
      context.restore();
      continue;
    }
    context.beginPath();
    if (shape === "circle") {
      context.arc(x, y, Math.abs(size), 0, TAU);
    } else if (shape === "arc") {
      if (!width) context.moveTo(x, y);
      context.arc(x, y, Math.abs(size), radians(90 - start), radians(90 - start - extent), extent > 0);
    } else {
      for (let at = 0; at < numbers.length; at += 2) context.lineTo(numbers[at], numbers[at + 1]);
      if (shape === "polygon") context.closePath();
    }
    context.lineWidth = Math.max(width, 0.75 / view.scale);
    if (width || shape === "line") context.stroke();
    else context.fill();
  }
  context.restore();
}
