// The playhead. At the newest frame of a growing reel the server's clock sets the pace; anywhere else the page does,
// and the server waits.

import { clamp } from "viewer/dom.js";

export const SPEEDS = [0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32, Infinity];
const FLAT_OUT_REPLAY_SPEED = 200;

export class Player {
  /** Frames from the start of the reel; fractional while playing. */
  position = 0;
  /** Whether the playhead rides the newest frame. */
  following = true;
  /** A round that has not been played yet, and to which the server is hurrying. */
  awaitedRound = null;
  /** Set when something other than the playhead calls for a new picture. */
  stale = true;

  #told = { speed: 0, until_round: null };
  #stepsOwed = 0;
  #ranOut = false;
  #loading = false; // the playhead waits for its frame, or at speed it would outrun every picture

  constructor(reel, { playing, speed }) {
    Object.assign(this, { reel, playing, speed });
    reel.onChange = () => this.#arrived();
  }

  get end() {
    return Math.max(0, this.reel.length - 1);
  }

  get round() {
    return this.reel.roundAt(this.position);
  }

  get tick() {
    return this.round.first + Math.floor(this.position) - this.round.offset;
  }

  get roundCount() {
    return this.reel.growing
      ? Math.max(this.reel.header.rounds ?? 1, this.reel.rounds.length)
      : this.reel.rounds.length;
  }

  /** Whether what is on screen is happening now. */
  get live() {
    return this.reel.growing && this.following && this.playing;
  }

  /** Whether someone has paused on a frame, as against play having come to the end. */
  get held() {
    return this.reel.length > 0 && !this.playing && !this.#ranOut;
  }

  get atEnd() {
    return !this.reel.growing && this.position >= this.end;
  }

  /** What a stage is asked to show, or null while it is loading. */
  get moment() {
    if (!this.reel.length) return null;
    const { reel, round, tick } = this;
    const ahead = this.playing ? 60 * Math.min(this.speed, 8) : 1;
    reel.want(round, tick - (reel.stage.lookBack ?? 0), tick + ahead);
    const frame = reel.frame(round, tick);
    this.#loading = frame === undefined;
    if (this.#loading) return null;
    const next = reel.frame(round, tick + 1);
    const fraction = next === undefined ? 0 : this.position % 1;
    return { round, tick, fraction, frame, next: next ?? frame, frameAt: (other) => reel.frame(round, other) };
  }

  redraw() {
    this.stale = true;
  }

  toggle() {
    if (this.playing) return this.pause();
    if (this.atEnd) this.seek(0);
    this.playing = true;
    this.#changed();
  }

  pause() {
    this.playing = false;
    this.seek(Math.floor(this.position));
  }

  setSpeed(speed) {
    this.speed = speed;
    this.#changed();
  }

  seek(position) {
    this.position = clamp(position, 0, this.end);
    this.following = this.reel.growing && this.position >= this.end;
    this.awaitedRound = null;
    this.#ranOut = false;
    this.#stepsOwed = 0;
    this.#changed();
  }

  seekTick(tick, round = this.round) {
    this.seek(round.offset + clamp(tick, round.first, round.last) - round.first);
  }

  pauseAt(tick, round) {
    this.pause();
    this.seekTick(tick, round);
  }

  step(ticks) {
    const goal = Math.floor(this.position) + this.#stepsOwed + ticks;
    const asked = this.#stepsOwed;
    this.playing = false;
    this.seek(goal);
    if (!this.reel.growing) return;
    this.#stepsOwed = Math.max(0, goal - this.end);
    for (let step = asked; step < this.#stepsOwed; step++) this.reel.link.send({ type: "step" });
  }

  pickRound(number) {
    number = clamp(Math.round(number) || 1, 1, this.roundCount);
    const round = this.reel.rounds[number - 1];
    if (round) return this.seek(round.offset);
    this.awaitedRound = number;
    this.#changed();
  }

  /** Move on by so many real seconds. */
  advance(seconds) {
    if (!this.playing || !this.reel.length || this.awaitedRound || this.#loading) return;
    const rate = this.reel.header.ticks_per_second * (this.speed === Infinity ? FLAT_OUT_REPLAY_SPEED : this.speed);
    // Staying a little behind the newest frame leaves always a next one to glide toward.
    const lag = 1 + rate * 0.03;
    const behind = this.end - this.position;
    const before = this.position;
    if (this.reel.growing && behind <= lag) this.following = true;
    if (this.reel.growing && this.following) {
      if (this.speed === Infinity || behind > lag + 4 + rate / 2) this.position = this.end;
      else this.position += rate * seconds * clamp(1 + (0.3 * (behind - lag)) / lag, 0.5, 2);
    } else {
      this.position += rate * Math.min(seconds, 0.25);
    }
    this.position = Math.min(this.position, this.end);
    this.#ranOut = this.atEnd;
    if (this.#ranOut) this.playing = false;
    if (this.position !== before || !this.playing) this.stale = true;
    this.#tellPace();
  }

  #arrived() {
    const steps = Math.min(this.#stepsOwed, this.end - this.position);
    this.position += steps;
    this.#stepsOwed -= steps;
    if (this.awaitedRound) {
      if (this.reel.rounds[this.awaitedRound - 1]) this.pickRound(this.awaitedRound);
      else if (!this.reel.growing) this.seek(this.end);
      else this.position = this.end;
    }
    this.#changed();
  }

  #changed() {
    this.stale = true;
    this.#tellPace();
  }

  #tellPace() {
    const speed = this.awaitedRound ? Infinity : this.live && this.reel.length ? this.speed : 0;
    const pace = { type: "pace", speed: speed === Infinity ? null : speed, until_round: this.awaitedRound };
    if (pace.speed !== this.#told.speed || pace.until_round !== this.#told.until_round) this.reel.link.send(pace);
    this.#told = pace;
  }
}
