// The strip of rounds, and the current round's timeline, on which the stage draws its chart.

import { clamp, FONT, fitted, rem } from "viewer/dom.js";

const INSET = 8;

export class Timeline {
  #hover = null;
  #heldSpan = null; // while scrubbing, so that a growing round does not slide under the pointer
  #chart = document.createElement("canvas");
  #chartKey = "";
  #roundsSeen = 0;

  constructor(canvas, strip, player, stage) {
    Object.assign(this, { canvas, strip, player, stage });
    const scrub = (event) => player.seekTick(Math.round(this.#tickAt(event.offsetX)));
    let wasPlaying = false;
    canvas.onpointerdown = (event) => {
      if (!player.reel.length) return;
      canvas.setPointerCapture(event.pointerId);
      wasPlaying = player.playing;
      this.#heldSpan = this.#span;
      player.pause();
      scrub(event);
    };
    canvas.onpointermove = (event) => {
      this.#hover = event.offsetX;
      if (this.#heldSpan) scrub(event);
      player.redraw();
    };
    canvas.onlostpointercapture = () => {
      this.#heldSpan = null;
      if (wasPlaying && !player.atEnd) player.toggle();
    };
    canvas.onpointerleave = () => {
      this.#hover = null;
      player.redraw();
    };
    strip.onclick = (event) =>
      player.pickRound(1 + Math.floor((event.offsetX / strip.clientWidth) * player.roundCount));
  }

  /** How many ticks the width stands for. A growing round gets room ahead of it. */
  get #span() {
    const { round, reel } = this.player;
    const ticks = Math.max(1, round.last - round.first);
    const growing = reel.growing && round === reel.rounds.at(-1);
    return this.#heldSpan ?? (growing ? Math.max(20 * reel.header.ticks_per_second, ticks * 1.04) : ticks);
  }

  #tickAt(left) {
    return this.player.round.first + ((left - INSET) / (this.canvas.clientWidth - 2 * INSET)) * this.#span;
  }

  /** Have the stage draw its chart again, as when its selection changes. */
  invalidate() {
    this.#chartKey = "";
  }

  draw() {
    this.#drawStrip();
    const { context, width, height } = fitted(this.canvas);
    if (!width) return;
    const { round, tick, position } = this.player;
    const span = this.#span;
    const x = (at) => INSET + ((at - round.first) / span) * (width - 2 * INSET);
    const digests = round.chunks.map((chunk) => chunk.digest).filter(Boolean);
    const key = [round.number, round.last, span, digests.length, this.canvas.width, this.canvas.height].join();
    if (key !== this.#chartKey) {
      this.#chartKey = key;
      Object.assign(this.#chart, { width: this.canvas.width, height: this.canvas.height });
      const chart = this.#chart.getContext("2d");
      chart.scale(devicePixelRatio, devicePixelRatio);
      chart.fillStyle = "#ffffff08";
      chart.fillRect(x(round.first), 0, x(round.last) - x(round.first), height);
      this.stage.drawTimeline?.(chart, { width, height, x, round, digests });
    }
    context.drawImage(this.#chart, 0, 0, width, height);

    const head = Math.min(x(tick + (position % 1)), x(round.last));
    context.fillStyle = "#0b0f1666";
    context.fillRect(head, 0, width - head, height);
    if (this.#hover !== null) {
      const hovered = clamp(Math.round(this.#tickAt(this.#hover)), round.first, round.last);
      const left = x(hovered);
      context.fillStyle = "#ffffff50";
      context.fillRect(left - 0.5, 0, 1, height);
      const flip = left > width - 8 * rem();
      Object.assign(context, {
        font: `${0.8 * rem()}px ${FONT}`,
        textAlign: flip ? "right" : "left",
        fillStyle: "#e8edf5",
      });
      context.fillText(timeLabel(this.stage, hovered), left + (flip ? -8 : 8), 1.1 * rem());
    }
    context.fillStyle = "#ffb638";
    context.fillRect(head - 1, 0, 2, height);
    context.fill(new Path2D(`M${head - 6} 0h12l-6 7z`));
    Object.assign(this.canvas, { ariaValueMin: round.first, ariaValueMax: round.last, ariaValueNow: tick });
  }

  #drawStrip() {
    const { context, width, height } = fitted(this.strip);
    const { roundCount, round: current, reel } = this.player;
    const each = width / roundCount;
    const gap = each > 6 ? 2 : 0;
    // A round's colour would give away its winner, so it shows only once the playhead has been past it.
    this.#roundsSeen = Math.max(this.#roundsSeen, this.player.atEnd ? roundCount : current.number - 1);
    for (let index = 0; index < roundCount && width; index += Math.max(1, Math.floor(1 / each))) {
      const seen = index < this.#roundsSeen;
      context.fillStyle = (seen && this.stage.roundColour?.(index + 1)) || (reel.rounds[index] ? "#39445a" : "#1e2634");
      context.fillRect(index * each, height * 0.3, Math.max(1, each - gap), height * 0.4);
    }
    context.fillStyle = "#e8edf5";
    context.fillRect((current.number - 1) * each, height * 0.8, Math.max(2, each - gap), 2);
  }
}

export const timeLabel = (stage, tick) => stage.timeLabel?.(tick) ?? `Tick ${tick}`;
