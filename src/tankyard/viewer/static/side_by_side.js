// One playhead for the players in several frames. Each frame's controls move them all.

const FLAT_OUT_SPEED = 200;

export function keepInStep(frames, place, isServed) {
  // The server stops when this closes.
  if (isServed) window.socket = new WebSocket(`ws://${location.host}/socket${location.search}`);
  const [round, tick] = place ?? [1, 0];
  const shared = { round, tick, playing: !place, speed: 1 };
  const lastSet = new Map();
  let lastTime = performance.now();
  requestAnimationFrame(function animate(now) {
    requestAnimationFrame(animate);
    const seconds = Math.min(Math.max(0, now - lastTime) / 1000, 0.25);
    lastTime = now;
    const players = frames.map(({ contentWindow }) => contentWindow.tankyard?.player);
    if (!players.every((player) => player?.reel.length)) return;
    if (!lastSet.size) takeOver(frames, players);
    for (const player of players) if (lastSet.has(player)) follow(shared, player, lastSet.get(player));
    if (shared.playing && players.every((player) => player.moment)) advance(shared, players, seconds);
    for (const player of players) lastSet.set(player, lead(shared, player));
  });
}

function takeOver(frames, players) {
  for (const player of players) player.advance = () => {};
  for (const { contentDocument } of frames) contentDocument.getElementById("playback").classList.add("stacked");
  frames[0].contentWindow.focus();
}

/** Take up whatever the reader has changed in this player. */
function follow(shared, player, before) {
  if (player.playing !== before.playing) shared.playing = player.playing;
  if (player.speed !== before.speed) shared.speed = player.speed;
  const isMerePause = before.playing && !player.playing && player.position === Math.floor(before.position);
  if (isMerePause) shared.tick = Math.floor(shared.tick);
  else if (player.position !== before.position)
    Object.assign(shared, { round: player.round.number, tick: player.tick });
}

/** A round lasts as long as the longest of them. */
function advance(shared, players, seconds) {
  const rate = players[0].reel.header.ticks_per_second * (shared.speed === Infinity ? FLAT_OUT_SPEED : shared.speed);
  const last = Math.max(...players.map(({ reel }) => reel.rounds[shared.round - 1]?.last ?? 0));
  shared.tick += rate * seconds;
  if (shared.tick <= last) return;
  if (players.some(({ reel }) => reel.rounds[shared.round]))
    Object.assign(shared, { round: shared.round + 1, tick: 0 });
  else Object.assign(shared, { tick: last, playing: false });
}

function lead(shared, player) {
  const round = player.reel.rounds[shared.round - 1];
  const position = round ? round.offset + Math.max(0, Math.min(shared.tick, round.last) - round.first) : player.end;
  const state = { position, playing: shared.playing, speed: shared.speed };
  if (Object.entries(state).some(([name, value]) => player[name] !== value)) Object.assign(player, state).redraw();
  return state;
}
