// The page's entry: hands the server's messages to the playback and the lobby.

import { byId, setText } from "viewer/dom.js";
import { Link } from "viewer/link.js";
import { Lobby } from "viewer/lobby.js";
import { Names } from "viewer/names.js";
import { keepPlace, keptPlace } from "viewer/place.js";
import { Playback } from "viewer/playback.js";
import { Reel } from "viewer/reel.js";

let playback = null;
let lobby = null;
/** The round in which the last battle was left paused: a restart goes back to it. */
let inspected = 1;
/** What a stage wants to keep through a reload or the lobby's next battle, such as the selection. */
const kept = {};
/** Where the reader was before a reload, until that has been gone back to. */
let before = keptPlace();
let resumed = false;
const link = new Link(receive, disconnected);

async function receive(message) {
  if (message.type === "reel") await show(message);
  else if (message.type === "blocks") addBlocks(message);
  else if (message.topic === "restart") restarted(message.value);
  else if (message.topic === "place") pauseAt(message.value);
  else if (message.topic === "lobby") (lobby ??= new Lobby(link, lobbyMoved)).update(message.value);
  else playback?.stage.topic?.(message.topic, message.value);
  arrange();
}

async function show({ id, header, short_names: shortNames, autoplay }) {
  const { default: Stage } = await import(`viewer/stages/${header.stage}.js`);
  inspected = playback?.player.held ? playback.player.round.number : 1;
  const reel = new Reel(id, header, link);
  if (before?.reel === identity(reel)) Object.assign(kept, before.kept);
  else before = null;
  reel.onError = (text) => playback.reel === reel && notify(text);
  try {
    const speed = playback?.player.speed ?? 1;
    playback = new Playback(reel, Stage, { playing: autoplay, speed, kept, names: new Names(shortNames) });
  } catch (error) {
    notify(`This replay is damaged: ${error.message}. Record it again.`);
    throw error;
  }
  window.tankyard = playback; // for the browser's console
  playback.showTitle();
  document.title = [header.title, "tankyard"].filter(Boolean).join(" · ");
}

function addBlocks({ blocks, growing }) {
  const { reel, player } = playback;
  const first = reel.length === 0;
  reel.add(blocks, growing);
  if (first && !growing) player.seek(0);
  const hasFailed = reel.records.some(({ type }) => type === "error");
  if (first && !growing && !reel.complete && !hasFailed)
    notify("This recording was cut short. It plays up to the cut.");
  if (before && reel.length) {
    playback.goTo(before.place);
    byId("playback").classList.toggle("wide", before.wide);
    [before, resumed] = [null, true];
  }
}

const identity = ({ id, header }) => JSON.stringify([id, header.title, header.seed]);

/** The lobby says why it began a battle again, or nothing for a new one. */
function restarted(why) {
  notify(why);
  if (why && inspected > 1) playback.player.pickRound(inspected);
}

function pauseAt({ round, tick }) {
  if (!resumed) playback.player.pauseAt(tick, playback.reel.rounds[round - 1]);
}

function notify(text) {
  setText(byId("notice"), text);
  byId("notice").title = text;
}

function disconnected() {
  notify("tankyard has stopped. Run the command again for a new page.");
  playback?.reel.add([], false);
}

function lobbyMoved() {
  if (lobby.open && playback?.reel.length) playback.player.pause();
  arrange();
  if (document.querySelector(".last-result:not([hidden])")) byId("lobby").scrollTop = 0;
}

/** Show the lobby, the playback, or that there is nothing yet. */
function arrange() {
  const inLobby = lobby?.open ?? false;
  const ready = playback?.reel.length > 0;
  byId("lobby").hidden = !inLobby;
  byId("playback").hidden = inLobby || !ready;
  byId("waiting").hidden = inLobby || ready;
  byId("to-lobby").hidden = !lobby || (inLobby && !ready);
  byId("again").hidden = !lobby || inLobby;
  setText(byId("to-lobby"), inLobby ? "Back to the battle" : "Lobby");
  document.body.classList.toggle("in-lobby", inLobby);
}

function onKey(event) {
  const typing = event.target.matches("input:not([type=range], [type=checkbox]), select, textarea");
  const pressing =
    event.target.matches("button:focus-visible, input:focus-visible") && [" ", "Enter"].includes(event.key);
  const sliding = event.target.matches("[type=range]:focus-visible") && event.key.startsWith("Arrow");
  const shortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (typing || pressing || sliding || shortcut || byId("help").open) return;
  if (!lobby?.open && playback?.key(event)) event.preventDefault();
  else if (!event.repeat)
    document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}" i]:not([hidden])`)?.click();
}

addEventListener("keydown", onKey);
// Wherever the focus has gone meanwhile, a robot must hear that its key is up.
addEventListener("keyup", (event) => playback?.key(event) && event.preventDefault());
keepPlace(() => {
  if (!playback?.reel.length) return before;
  return { reel: identity(playback.reel), place: playback.place, kept, wide: byId("playback").matches(".wide") };
});
// A control that was clicked gives the keys back, so that Space goes on meaning play and pause.
addEventListener("click", ({ detail }) => {
  if (detail && document.activeElement.matches("button, [type=range], [type=checkbox]")) document.activeElement.blur();
});
byId("to-lobby").onclick = () => lobby.toggle();
byId("again").onclick = () => link.tell("again", {});
byId("toggle-panel").onclick = () => byId("playback").classList.toggle("wide");
byId("fullscreen").onclick = () =>
  document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
byId("show-help").onclick = () => byId("help").showModal();
byId("help").onclick = () => byId("help").close();
new ResizeObserver(() => playback?.player.redraw()).observe(byId("screen"));
new ResizeObserver(() => playback?.showTitle()).observe(byId("title"));

let lastTime = performance.now();
requestAnimationFrame(function animate(now) {
  requestAnimationFrame(animate);
  playback?.animate(Math.max(0, now - lastTime) / 1000);
  lastTime = now;
});
