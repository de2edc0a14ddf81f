// Autosave. What the server has not acknowledged is also kept in the browser, and sent when it next can be.

import { element } from "./dom.js";
import { account, get, post, Refused } from "./server.js";

const PAUSE_MS = 600; // after the last key
const LONGEST_WAIT_MS = 3000; // while she keeps typing
const RETRY_MS = 2000;
const ANSWER_MS = 10_000;
const DRAFTS = `tankyard draft ${account} `;

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null; // it is turned off, or full
  }
}

const randomId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

const send = (base, draft) => post(`${base}/save`, draft, { signal: AbortSignal.timeout(ANSWER_MS) });

/** Send what closed tabs left unsent. Returns what she must be told of any that could not take its file's place. */
export async function sendLeftDrafts(base) {
  const notes = [];
  const keys = withStorage((storage) => Object.keys(storage).filter((key) => key.startsWith(DRAFTS))) ?? [];
  for (const key of keys) {
    const stored = localStorage.getItem(key);
    const draft = JSON.parse(stored);
    const forget = () => localStorage.getItem(key) === stored && localStorage.removeItem(key);
    try {
      if (draft && !(await send(base, draft)).taken)
        notes.push(
          element("p.note", `You had unsaved work in ${draft.file}, which has changed since. It is in History.`),
        );
      forget();
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      const href = URL.createObjectURL(new Blob([draft.text]));
      const link = element("a", { href, download: draft.file, onclick: forget }, "Download it");
      notes.push(element("p.note", `Your last work in ${draft.file} is not saved. ${error.message} `, link));
    }
  }
  return notes;
}

export class Saver {
  #draftKey = DRAFTS + randomId();
  #tab = null;
  #sequence = 0;
  #saved = null; // the text and revision that the server is known to have had
  #isUnsure = false; // a save went unanswered, so the server may have that in its place
  #timer = null;
  #dirtySince = null;
  #queue = Promise.resolve();

  /** `page` has `text()`, `setText(text)`, `showStatus(text, refusal)` and `choose(mine, theirs)`. */
  constructor(base, file, page) {
    Object.assign(this, { base, file, page });
  }

  get isDirty() {
    return this.#saved !== null && (this.#isUnsure || this.page.text() !== this.#saved.text);
  }

  /** Show the file as the server has it. */
  adopt({ text, revision }) {
    this.#saved = { text, revision };
    this.#isUnsure = false;
    this.#tab = randomId(); // this text does not follow from our earlier saves
    if (text !== this.page.text()) this.page.setText(text);
    this.#settle();
  }

  changed() {
    if (!this.isDirty) return this.#settle();
    this.#keepDraft();
    this.#dirtySince ??= Date.now();
    if (!this.#isUnsure) this.page.showStatus("Saving…");
    this.#later(Math.min(PAUSE_MS, this.#dirtySince + LONGEST_WAIT_MS - Date.now()));
  }

  /** Resolves when the editor and the server agree: her changes are saved, or else the server's are shown. */
  sync() {
    const turn = this.#queue.then(() => (this.isDirty ? this.#save() : this.#refresh()));
    this.#queue = turn.catch(() => {});
    return turn;
  }

  /** The page is closing, and will hear no answer. */
  leave() {
    if (this.isDirty) post(`${this.base}/save`, this.#keepDraft(), { keepalive: true }).catch(() => {});
  }

  #later(milliseconds) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.isDirty && this.sync().catch(() => {}), milliseconds);
  }

  #keepDraft() {
    const { file, page } = this;
    const draft = { file, text: page.text(), base: this.#saved.revision, tab: this.#tab, sequence: ++this.#sequence };
    withStorage((storage) => storage.setItem(this.#draftKey, JSON.stringify(draft)));
    return draft;
  }

  #settle() {
    this.#dirtySince = null;
    withStorage((storage) => storage.removeItem(this.#draftKey));
    this.page.showStatus("Saved");
  }

  async #refresh() {
    const file = await get(`${this.base}/file`, { file: this.file });
    if (!this.isDirty && file.revision !== this.#saved?.revision) this.adopt(file);
  }

  async #save() {
    const draft = this.#keepDraft();
    this.#dirtySince = null;
    let answer;
    try {
      answer = await send(this.base, draft);
    } catch (error) {
      this.#isUnsure = true;
      this.page.showStatus("Not saved", error);
      if (![400, 413].includes(error.status)) this.#later(RETRY_MS); // those two need a change from her
      throw error;
    }
    this.#isUnsure = false;
    if (answer.taken) {
      this.#saved = { text: draft.text, revision: answer.revision };
      return this.changed();
    }
    // The history has what was refused, but must also have any keys that were pressed since.
    if (this.page.text() !== draft.text) return this.#save();
    if ((await this.page.choose(draft.text, answer.text)) === "theirs") return this.adopt(answer);
    this.#saved = answer;
    return this.#save();
  }
}
