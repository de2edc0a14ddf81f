// Completing the robot's calls, and the same list as the Help tab.

import { element } from "./dom.js";

const call = ({ name, parameters }) => (parameters ? `${name}(${parameters.join(", ")})` : name);
const definition = ({ name, parameters }) => `${name}(${["self", ...parameters].join(", ")}):`;

/** The handler that a row is in. */
function handlerAround(session, row) {
  for (let at = row; at >= 0; at--) {
    const found = session.getLine(at).match(/^\s*def (\w+)/);
    if (found) return found[1];
  }
}

function membersOf(owner, reference, session, row) {
  const text = session.getValue();
  if (owner === "event") return reference.events[handlerAround(session, row)] ?? reference.events.on_scanned_robot;
  if (owner !== "self") return ["graphics", "rules"].includes(owner) ? reference[owner] : [];
  const isAdvanced = !/class \w+\(Robot\)/.test(text);
  const names = [...text.matchAll(/self\.(\w+) *=(?!=)|def (?!on_|run\b|_)(\w+)\(self/g)].map(
    (found) => found[1] ?? found[2],
  );
  const own = [...new Set(names)].map((name) => ({ name, parameters: null, doc: "" }));
  return [...reference.self.filter(({ advanced }) => isAdvanced || !advanced), ...own];
}

export function completer(reference) {
  return {
    triggerCharacters: ["."],
    getCompletions(_editor, session, { row, column }, _prefix, done) {
      const before = session.getLine(row).slice(0, column);
      const isProse = /comment|string/.test(session.getTokenAt(row, column)?.type ?? "");
      if (isProse) return done(null, []);
      const offer = (member, place, caption, snippet) => ({
        caption,
        snippet,
        docText: member.doc,
        score: 1000 - place - (member.name.endsWith("_radians") ? 500 : 0),
      });
      if (/^\s+def +on\w*$/.test(before)) {
        const offers = reference.handlers.map((each, at) => offer(each, at, each.name, `${definition(each)}\n\t`));
        return done(null, offers);
      }
      const owner = before.match(/(\w+)\.\w*$/)?.[1];
      const hasBrackets = /^\w*\(/.test(session.getLine(row).slice(column));
      const offers = membersOf(owner, reference, session, row).map((each, at) => {
        const blanks = each.parameters?.map((name, number) => `\${${number + 1}:${name}}`).join(", ");
        return offer(each, at, call(each), each.parameters && !hasBrackets ? `${each.name}(${blanks})` : each.name);
      });
      done(null, offers);
    },
  };
}

export function fillHelp(list, search, reference) {
  const fields = (name) =>
    reference.events[name]?.map((field) => `event.${field.name}`).filter((text) => !text.endsWith("_radians"));
  const own = (wanted) => reference.self.filter(wanted).map((each) => [`self.${call(each)}`, each.doc]);
  const sections = {
    "What your robot can do": own((each) => each.parameters && !each.advanced),
    "What it knows": own((each) => !each.parameters && !each.advanced),
    Events: reference.handlers.map((each) => [
      `def ${definition(each)}`,
      `${each.doc} ${fields(each.name)?.join(", ") ?? ""}`,
    ]),
    "Only in an AdvancedRobot": own((each) => each.advanced),
    "Drawing, in on_paint": reference.graphics.map((each) => [`graphics.${call(each)}`, each.doc]),
    "After: from tankyard import rules": reference.rules.map((each) => [`rules.${call(each)}`, each.doc]),
  };
  search.oninput = () => {
    const wanted = search.value.trim().toLowerCase();
    const isWanted = ([code, doc]) =>
      `${code} ${doc}`.toLowerCase().includes(wanted) && (wanted.includes("rad") || !code.includes("_radians"));
    const parts = Object.entries(sections).flatMap(([title, entries]) => {
      const rows = entries
        .filter(isWanted)
        .flatMap(([code, doc]) => [element("dt", element("code", code)), element("dd", doc)]);
      return rows.length ? [element("h2", title), element("dl", rows)] : [];
    });
    list.replaceChildren(...(parts.length ? parts : [element("p.dim", "Nothing has that word in it.")]));
  };
  search.oninput();
}
