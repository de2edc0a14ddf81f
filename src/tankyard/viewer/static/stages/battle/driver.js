// Keys and the mouse, passed on to robots that handle them.

const MOUSE_KINDS = {
  pointermove: "mouse_moved",
  pointerenter: "mouse_entered",
  pointerleave: "mouse_exited",
  click: "mouse_clicked",
  wheel: "mouse_wheel_moved",
};
/** Each of a robot's buttons (left, middle, right), to its bit in an event's `buttons`. */
const BUTTONS = new Map([
  [1, 1],
  [2, 4],
  [3, 2],
]);

export class Driver {
  #keys = new Map(); // each physical key that robots think is down, to the name that they were given for it
  #buttons = 0; // likewise
  #pointer = { x: 0, y: 0 };
  #taken = new Set(); // keys whose press went to robots, so that their repeats are never the viewer's
  #controls = new Set(["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"]); // and all that has been driven with

  constructor(stage) {
    this.stage = stage;
    this.robots = [...stage.header.robots.keys()].filter((index) => stage.header.robots[index].takes_input);
    window.onblur = window.onpagehide = () => this.releaseAll();
  }

  /** Whether someone has the controls, even if the tank is dead until the next round. */
  get seated() {
    return this.stage.player.live && this.robots.length > 0;
  }

  get driving() {
    return this.seated && this.robots.some((index) => this.stage.frame?.tanks[index].alive);
  }

  /** Returns whether the key is kept from the viewer. */
  key({ type, key, code, repeat }) {
    if (type === "keyup") {
      this.#releaseKey(code);
      return this.#taken.delete(code);
    }
    if (!repeat) this.#taken.delete(code);
    if (key === "Escape" && this.seated) {
      this.releaseAll();
      this.stage.player.pause();
      this.#taken.add(code);
      return true;
    }
    const isControl = this.driving ? !/^(F\d+|Tab)$/.test(key) : this.seated && this.#controls.has(code);
    if (!isControl) return this.#taken.has(code);
    this.#controls.add(code);
    this.#taken.add(code);
    if (!this.#keys.has(code)) {
      this.#keys.set(code, key);
      this.#tell({ kind: "key_pressed", key });
    }
    if (key.length === 1) this.#tell({ kind: "key_typed", key });
    return true;
  }

  /** Returns whether the event is kept from the viewer. */
  pointer(event, x, y) {
    const { seated, driving } = this;
    const wasHeld = this.#buttons > 0;
    this.#pointer = { x, y };
    // A second button comes as a move, so the buttons are compared and the event's type is not relied on.
    if (/^pointer(down|move|up|cancel)$/.test(event.type))
      this.#setButtons(seated ? event.buttons & 7 : event.buttons & this.#buttons);
    const kind = event.type === "pointermove" && event.buttons ? "mouse_dragged" : MOUSE_KINDS[event.type];
    const button = event.type === "click" ? event.button + 1 : 0;
    if (seated && kind) this.#tell({ kind, x, y, button, wheel: Math.sign(event.deltaY ?? 0) });
    return driving || (wasHeld && event.type === "pointermove");
  }

  releaseAll() {
    for (const code of [...this.#keys.keys()]) this.#releaseKey(code);
    this.#setButtons(0);
  }

  #releaseKey(code) {
    if (this.#keys.has(code)) this.#tell({ kind: "key_released", key: this.#keys.get(code) });
    this.#keys.delete(code);
  }

  #setButtons(down) {
    for (const [button, bit] of BUTTONS) {
      if ((down ^ this.#buttons) & bit)
        this.#tell({ kind: down & bit ? "mouse_pressed" : "mouse_released", ...this.#pointer, button });
    }
    this.#buttons = down;
  }

  #tell(input) {
    this.stage.tell("input", input);
  }
}
