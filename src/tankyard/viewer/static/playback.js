// One reel on show: its stage, canvas, transport and keys.

import { byId, clamp, element, fitted, setText } from "viewer/dom.js";
import { Player, SPEEDS } from "viewer/player.js";
import { Timeline, timeLabel } from "viewer/timeline.js";
import { View } from "viewer/view.js";

export class Playback {
  #shown = null;

  constructor(reel, Stage, settings) {
    this.reel = reel;
    this.player = new Player(reel, settings);
    byId("panel").replaceChildren();
    byId("overlay").replaceChildren();
    this.stage = reel.stage = new Stage({
      header: reel.header,
      names: settings.names,
      reel,
      player: this.player,
      panel: byId("panel"),
      overlay: byId("overlay"),
      kept: settings.kept,
      tell: (topic, value) => reel.link.tell(topic, value),
      redraw: () => {
        this.timeline?.invalidate();
        this.player.redraw();
      },
    });
    this.view = new View(this.stage.field);
    this.timeline = new Timeline(byId("timeline"), byId("rounds"), this.player, this.stage);
    this.#wireTransport();
    this.#wireField();
    this.keys = [...this.#transportKeys(), ...(this.stage.keys ?? [])];
    const rows = this.keys.flatMap(({ label, does }) => [element("dt", element("kbd", label)), element("dd", does)]);
    byId("help")
      .querySelector("dl")
      .replaceChildren(...rows);
  }

  animate(seconds) {
    const { player, stage, view } = this;
    player.advance(seconds);
    if (!player.stale || !this.reel.length) return;
    player.stale = false;
    const moment = player.moment;
    this.#showTransport();
    this.timeline.draw();
    if (!moment) return; // while a seek loads, the last picture stays up
    const { context, width, height } = fitted(byId("field"));
    view.fit(width, height);
    context.save();
    view.useField(context);
    stage.draw(context, view, moment);
    context.restore();
    stage.updatePanel?.(moment);
    this.#shown = moment;
    Object.assign(byId("field").dataset, { round: moment.round.number, tick: moment.tick });
  }

  /** All that `goTo` needs to show the same again, as plain data. */
  get place() {
    const { round, tick, playing, speed, live } = this.player;
    return {
      round: round.number,
      tick,
      playing,
      speed: SPEEDS.indexOf(speed),
      live,
      zoom: this.view.zoom,
      centre: this.view.centre,
    };
  }

  goTo({ round, tick, playing, speed, live, zoom, centre }) {
    const { player, reel } = this;
    Object.assign(this.view, { zoom, centre });
    this.#setSpeed(speed);
    if (!reel.rounds[round - 1]) return;
    player.pauseAt(tick, reel.rounds[round - 1]);
    if (live) player.seek(player.end);
    if (playing && !player.atEnd) player.toggle();
  }

  showTitle() {
    const node = byId("title");
    const { fontWeight, fontSize, fontFamily } = getComputedStyle(node);
    node.title = this.reel.header.title ?? "";
    setText(node, this.stage.title?.(node.clientWidth, `${fontWeight} ${fontSize} ${fontFamily}`) ?? node.title);
  }

  /** Returns whether the key was used. */
  key(event) {
    if (this.stage.key?.(event)) return true;
    if (event.type !== "keydown" || !this.reel.length) return false;
    const binding = this.keys.find(({ keys }) =>
      keys.includes(event.key.length > 1 ? event.key : event.key.toLowerCase()),
    );
    binding?.act(event);
    return binding !== undefined;
  }

  #transportKeys() {
    const { player } = this;
    const sign = (event, ...forward) => (forward.includes(event.key) ? 1 : -1);
    return [
      { keys: [" ", "k"], label: "Space", does: "Play or pause", act: ({ repeat }) => repeat || player.toggle() },
      {
        keys: ["ArrowLeft", "ArrowRight"],
        label: "← →",
        does: "One tick back or on; ten with Shift",
        act: (event) => player.step(sign(event, "ArrowRight") * (event.shiftKey ? 10 : 1)),
      },
      {
        keys: ["-", "_", "+", "=", "ArrowUp", "ArrowDown"],
        label: "− +",
        does: "Slower, faster (also ↓ ↑)",
        act: (event) => this.#setSpeed(SPEEDS.indexOf(player.speed) + sign(event, "+", "=", "ArrowUp")),
      },
      {
        keys: ["[", "]", "PageUp", "PageDown"],
        label: "[ ]",
        does: "Previous or next round (also Page Up, Page Down)",
        act: (event) => player.pickRound(player.round.number + sign(event, "]", "PageDown")),
      },
      {
        keys: [..."0123456789"],
        label: "0 … 9",
        does: "Scrub to that tenth of the round",
        act: ({ key }) =>
          player.seekTick(player.round.first + Math.round(((player.round.last - player.round.first) * key) / 10)),
      },
      { keys: ["Home"], label: "Home", does: "The start of the round", act: () => player.seek(player.round.offset) },
      { keys: ["End"], label: "End", does: "The newest tick", act: () => player.seek(player.end) },
      {
        keys: ["z"],
        label: "Z",
        does: "The whole field (the wheel zooms, dragging pans)",
        act: () => this.#resetView(),
      },
      { keys: ["i"], label: "I", does: "Show or hide the side panel", act: () => byId("toggle-panel").click() },
      { keys: ["f"], label: "F", does: "Full screen", act: () => byId("fullscreen").click() },
      { keys: ["?"], label: "?", does: "This list", act: () => byId("show-help").click() },
    ];
  }

  #setSpeed(index) {
    this.player.setSpeed(SPEEDS[clamp(index, 0, SPEEDS.length - 1)]);
  }

  #resetView() {
    this.view.reset();
    this.player.redraw();
  }

  #wireTransport() {
    const { player } = this;
    byId("play").onclick = () => player.toggle();
    byId("step-back").onclick = () => player.step(-1);
    byId("step-forward").onclick = () => player.step(1);
    byId("round").onchange = ({ target }) => player.pickRound(target.valueAsNumber);
    byId("round").onkeydown = ({ key, target }) => {
      if (key === "Enter" || key === "Escape") target.blur();
    };
    byId("round").onblur = () => player.redraw();
    byId("speed").max = SPEEDS.length - 1;
    byId("speed").oninput = ({ target }) => this.#setSpeed(target.valueAsNumber);
    byId("live").onclick = () => {
      player.seek(player.end);
      if (!player.playing) player.toggle();
    };
  }

  #wireField() {
    const canvas = byId("field");
    const toStage = (event) =>
      this.#shown &&
      this.stage.pointer?.(event, ...this.view.toField(event.offsetX, event.offsetY), this.#shown, this.view);
    let dragged = 0;
    canvas.onpointerdown = (event) => {
      dragged = 0;
      canvas.setPointerCapture(event.pointerId);
      toStage(event);
    };
    canvas.onpointermove = (event) => {
      if (toStage(event) || !event.buttons) return;
      dragged += Math.hypot(event.movementX, event.movementY);
      this.view.pan(event.movementX, event.movementY);
      this.player.redraw();
    };
    canvas.onpointerup = canvas.onpointercancel = canvas.onpointerenter = canvas.onpointerleave = toStage;
    canvas.onclick = (event) => dragged < 5 && toStage(event);
    canvas.oncontextmenu = (event) => !toStage(event);
    canvas.onwheel = (event) => {
      // Inside a notebook, the plain wheel belongs to the notebook.
      if (window !== window.top && !event.ctrlKey) return;
      event.preventDefault();
      if (!toStage(event))
        this.view.zoomAt(event.offsetX, event.offsetY, Math.exp(-clamp(event.deltaY, -60, 60) / 300));
      this.player.redraw();
    };
  }

  #showTransport() {
    const { player, reel } = this;
    byId("play").classList.toggle("playing", player.playing);
    byId("play").ariaLabel = player.playing ? "Pause" : "Play";
    setText(byId("time"), timeLabel(this.stage, player.tick));
    byId("round-picker").classList.toggle("single", player.roundCount === 1);
    byId("round").max = player.roundCount;
    if (document.activeElement !== byId("round")) byId("round").value = player.round.number;
    setText(byId("round-count"), `of ${player.roundCount}`);
    byId("speed").value = SPEEDS.indexOf(player.speed);
    setText(byId("speed-name"), player.speed === Infinity ? "Flat out" : `${player.speed}×`);
    byId("live").hidden = !reel.growing;
    byId("live").classList.toggle("on", player.live);
  }
}
