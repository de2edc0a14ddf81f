// What the selected robot, or every robot, has printed up to the tick on screen, and its errors.

import { element, FONT, rem, tinted } from "viewer/dom.js";

const ENTRIES = 300; // at first, and more with each click
const EARLIER_CHUNKS = 40; // of earlier rounds, loaded for each such number of entries

export class Console {
  #lines = element("div.console", { role: "log" });
  #more = element("button.more", { hidden: true }, "Earlier lines are left out. Show more");
  #hint = element("p.facts", "Click a tank to see its state, orders and events.");
  #pages = 1;
  #shown = {};
  #earlier = { key: null };

  constructor(stage, panel) {
    this.stage = stage;
    const font = `${0.8 * rem()}px ${FONT}`;
    this.names = stage.names.fitted(stage.header.robots.map(({ name }) => ({ name, width: 9 * rem(), font })));
    this.#more.onclick = () => {
      this.#pages *= 2;
      stage.player.pause();
    };
    const heading = element("header", element("h3", "Console"), this.#more);
    panel.append(element("section.printed", heading, this.#lines, this.#hint));
  }

  update({ round, tick }) {
    const { selected, player } = this.stage;
    this.#hint.hidden = selected !== null;
    if (player.playing) this.#pages = 1;
    const most = ENTRIES * this.#pages;
    const wanted = ({ robot }) => selected === null || robot === selected;
    let entries = [];
    for (let at = round.chunks.length - 1; at >= 0 && entries.length <= most; at--) {
      const { meta, digest } = round.chunks[at];
      if (!meta.printers || !digest || meta.start > tick) continue;
      entries = digest.printed.filter((entry) => entry.tick <= tick && wanted(entry)).concat(entries);
    }
    const earlier = entries.length > most ? { entries: [] } : this.#beforeRound(round, wanted, most);
    entries = earlier.entries.concat(entries);
    this.#more.hidden = entries.length <= most && !earlier.cut;
    entries = entries.slice(-most);

    const end = [selected, round.number, entries.at(-1)?.tick, entries.at(-1)?.round].join();
    if (end === this.#shown.end && entries.length === this.#shown.count) return;
    const lines = this.#lines;
    const fromEnd = end === this.#shown.end && this.#pages > 1 ? lines.scrollHeight - lines.scrollTop : 0;
    this.#shown = { end, count: entries.length };
    lines.replaceChildren();
    for (const entry of entries) lines.append(...this.#line(entry, round));
    lines.scrollTop = lines.scrollHeight - fromEnd;
  }

  #line({ round: earlier, tick, robot, text, isError }, round) {
    const { stage } = this;
    const onclick = () => stage.player.pauseAt(tick, earlier ? stage.reel.rounds[earlier - 1] : round);
    const who = element("b", `${this.names[robot]} `);
    return [
      element("span.when", { title: "Go to this tick", onclick }, earlier ? `R${earlier} ${tick}` : tick),
      element(
        isError ? "span.text.error" : "span.text",
        stage.selected === null && tinted(who, stage.tint(robot)),
        text.replace(/\n$/, ""),
      ),
    ];
  }

  /** The last of what was printed in earlier rounds, and whether there is more. It loads in the background. */
  #beforeRound(round, wanted, most) {
    const key = [round.number, this.stage.selected, most].join();
    if (key !== this.#earlier.key) {
      this.#earlier = { key, entries: [], cut: false };
      this.#loadEarlier(round, wanted, most, this.#earlier);
    }
    return this.#earlier;
  }

  async #loadEarlier(round, wanted, most, earlier) {
    const { reel, player } = this.stage;
    const chunks = reel.rounds
      .slice(0, round.number - 1)
      .flatMap(({ chunks }) => chunks)
      .filter(({ meta }) => meta.printers?.some((robot) => wanted({ robot })));
    const searched = chunks.slice(-EARLIER_CHUNKS * this.#pages).reverse();
    earlier.cut = searched.length < chunks.length;
    // The field comes first, and a playhead that is passing through needs none of this.
    await new Promise((resume) => setTimeout(resume, 150));
    for (const chunk of searched) {
      if (earlier !== this.#earlier || earlier.entries.length > most) return;
      const printed = (await reel.framesOf(chunk)).flatMap((frame) => frame.printed).filter(wanted);
      earlier.entries = printed.map((entry) => ({ ...entry, round: chunk.meta.round })).concat(earlier.entries);
      player.redraw();
    }
  }
}
