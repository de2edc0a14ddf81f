// Building the page. Strings only ever become text nodes, so nothing that a robot says can become markup.

export const byId = (id) => document.getElementById(id);

/** `element("td.number", {title: "…"}, "text", child)`; the properties are optional. */
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(made, children.shift());
  made.append(...children.flat().filter((child) => child !== null && child !== undefined && child !== false));
  return made;
}

/** Change text only if it differs, which keeps the reader's selection and spares a layout. */
export function setText(node, text) {
  if (node.textContent !== String(text)) node.textContent = text;
}

/** A name as children that wrap at its underscores and slashes, sooner than inside a word. */
export const wrappable = (name) =>
  String(name)
    .split(/(?<=[_/])/)
    .flatMap((part) => [part, element("wbr")]);

export function tinted(node, colour) {
  node.style.setProperty("--tint", colour);
  return node;
}

/** Match a canvas to its size on screen, clear it, and return its context in CSS pixels. */
export function fitted(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return { context, width, height };
}

export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** The size of ordinary text in CSS pixels. It grows with the window, for projectors. */
export const rem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);

export const FONT = 'Inter, system-ui, -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif';
