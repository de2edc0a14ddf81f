// The viewer, in a frame.

import { element } from "./dom.js";

/** Replace what `screen` holds with a battle. `own` is the tank to select, and `style` a sheet to add to the viewer's. */
export function showBattle(screen, url, { own = null, style = "" } = {}) {
  const speed = screen.querySelector("iframe")?.contentWindow.tankyard?.player.speed;
  const frame = element("iframe", { src: url, title: "The battle", allow: "fullscreen" });
  frame.style.visibility = "hidden";
  frame.onload = () => {
    const inside = frame.contentWindow;
    const sheet = new inside.CSSStyleSheet();
    sheet.replaceSync(style);
    inside.document.adoptedStyleSheets = [sheet];
    frame.style.visibility = "";
    const timer = setInterval(() => {
      const playback = frame.isConnected && inside.tankyard;
      if (playback || !frame.isConnected) clearInterval(timer);
      if (playback) playback.stage.select(own);
      if (playback && speed) playback.player.setSpeed(speed);
    }, 30);
  };
  screen.replaceChildren(frame);
  return frame;
}
