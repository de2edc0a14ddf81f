// Asking the server, and telling the reader what it said.

import { byId } from "./dom.js";

export const account = document.body.dataset.account;

export class Refused extends Error {
  /** `status` is 0 if the server could not be reached. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function request(url, options = {}) {
  let response;
  try {
    response = await fetch(url, { ...options, headers: { "X-Tankyard-Account": account } });
    if (response.ok)
      return await (response.headers.get("content-type").includes("json") ? response.json() : response.text());
  } catch {
    throw new Refused("The server cannot be reached. Check your connection, and try again.", 0);
  }
  const { problem } = await response.json().catch(() => ({}));
  throw new Refused(problem ?? `The server could not do that (error ${response.status}). Try again.`, response.status);
}

export const get = (url, query) => request(query ? `${url}?${new URLSearchParams(query)}` : url);

export const post = (url, values = {}, options = {}) =>
  request(url, { method: "POST", body: JSON.stringify(values, wellFormed), ...options });

/** Half an emoji is not text that can be stored. */
const wellFormed = (_, value) => (typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value);

let toastTimer;

export function toast(...content) {
  const node = byId("toast");
  (document.querySelector("dialog[open]") ?? document.body).append(node);
  node.replaceChildren(...content);
  node.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (node.hidden = true), 8000);
}

/** Show that a button is at work, and any refusal. */
export async function working(button, work) {
  button.classList.add("busy");
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    toast(error.message);
  } finally {
    button.classList.remove("busy");
  }
}
