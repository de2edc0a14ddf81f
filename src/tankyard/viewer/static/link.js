// Where messages come from: the server's socket, or the page itself when it was exported.

import { byId } from "viewer/dom.js";

export class Link {
  #socket = null;
  #fetches = [];

  constructor(onMessage, onClose) {
    const carried = JSON.parse(byId("messages").textContent);
    byId("messages").remove();
    this.served = carried === null;
    // Messages are handled strictly in turn, though one may have to wait for its stage to be imported.
    let turn = Promise.resolve();
    const receive = (message) => (turn = turn.then(() => onMessage(message)).catch(reportError));
    if (!this.served) {
      carried.forEach(receive);
      return;
    }
    this.#socket = new WebSocket(`ws://${location.host}/socket${location.search}`);
    this.#socket.onclose = onClose;
    this.#socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (message.type === "data") this.#fetches.shift()(message.blocks);
      else receive(message);
    };
  }

  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  /** Say something to whoever listens to this topic on the server. */
  tell(topic, value) {
    this.send({ type: "tell", topic, value });
  }

  /** Blocks with their data, by number. The server answers every fetch, in order. */
  fetch(reel, blocks) {
    this.send({ type: "fetch", reel, blocks });
    return new Promise((resolve) => this.#fetches.push(resolve));
  }
}
