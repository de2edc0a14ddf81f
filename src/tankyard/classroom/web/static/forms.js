// Forms with `data-post` are sent as JSON, and those with `data-put` send their file.

import { element } from "./dom.js";
import { post, Refused, request } from "./server.js";

/** What must be done before a form takes the reader elsewhere. */
export const beforeSending = [];

function valuesOf(form) {
  const values = {};
  for (const { name, type, value, checked, dataset } of form.elements) {
    if (!name || (type === "radio" && !checked)) continue;
    if (type === "checkbox") values[name] = [...(values[name] ?? []), ...(checked ? [value] : [])];
    else if (type === "datetime-local") values[name] = new Date(value).getTime() / 1000;
    else values[name] = "fromFragment" in dataset ? location.hash.slice(1) : value;
  }
  return values;
}

function tell(form, kind, text) {
  const line = element(`p.${kind}.answer`, text);
  line.setAttribute("role", "alert");
  form.append(line);
  line.scrollIntoView({ block: "nearest" });
}

async function send(form) {
  const button = form.querySelector("button");
  if (button?.disabled) return;
  form.querySelector(".answer")?.remove();
  button?.toggleAttribute("disabled", true);
  try {
    for (const step of beforeSending) await step(form);
    const { go, notice } = await (form.dataset.put
      ? request(form.dataset.put, { method: "PUT", body: form.querySelector("[type=file]").files[0] })
      : post(form.dataset.post, valuesOf(form)));
    if (notice) tell(form, "notice", notice);
    else if (go) location.assign(go);
    else location.reload();
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    tell(form, "problem", error.message);
  } finally {
    button?.toggleAttribute("disabled", false);
  }
}

addEventListener("submit", (event) => {
  if (!event.target.matches("[data-post], [data-put]")) return;
  event.preventDefault();
  send(event.target);
});
addEventListener("change", ({ target }) => target.form?.matches("[data-on-change]") && send(target.form));
addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});
// After signing out, Back must not bring up the last student's page from the browser's memory.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
