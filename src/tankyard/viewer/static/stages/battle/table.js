// A battle's result as a ranked table, with Robocode's columns.

import { element, tinted, wrappable } from "viewer/dom.js";
import { whole } from "viewer/figures.js";
import { SCORE_HEADINGS } from "viewer/game.js";

export function resultTable(scores, tintOf = () => "transparent", faulty = new Set()) {
  const sum = scores.reduce((total, score) => total + score.total, 0);
  const rows = scores
    .toSorted((a, b) => b.total - a.total)
    .map((score) =>
      element(
        "tr",
        element("td", 1 + scores.filter(({ total }) => total > score.total).length),
        tinted(
          element(
            "th.name",
            element("span.swatch"),
            wrappable(score.name),
            faulty.has(score.name) && element("span.error", "errors"),
          ),
          tintOf(score.name),
        ),
        element("td.total", whole(score.total)),
        element("td", `${sum ? whole((score.total / sum) * 100) : 0}%`),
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
