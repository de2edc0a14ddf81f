// A battle's result as a ranked table, with Robocode's columns.

import { element, tinted } from "viewer/dom.js";
import { SCORE_HEADINGS } from "viewer/game.js";

export const whole = (number) => Math.round(number).toLocaleString("en");

export function resultTable(scores, tintOf = () => "transparent") {
  const sum = scores.reduce((total, score) => total + score.total, 0);
  const rows = scores
    .toSorted((a, b) => b.total - a.total)
    .map((score) =>
      element(
        "tr",
        element("td", 1 + scores.filter(({ total }) => total > score.total).length),
        tinted(element("th.name", element("span.swatch"), String(score.name)), tintOf(score.name)),
        element("td.total", whole(score.total)),
        element("td", `${sum ? Math.round((100 * score.total) / sum) : 0}%`),
        Object.keys(SCORE_HEADINGS).map((key) => element("td", whole(score[key]))),
      ),
    );
  const headings = ["Score", "Share", ...Object.values(SCORE_HEADINGS)].map((text) => element("th", text));
  return element(
    "table.result",
    element("thead", element("tr", element("th"), element("th.name", "Robot"), headings)),
    element("tbody", rows),
  );
}
