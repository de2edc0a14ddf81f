// Ace, set up for Python, and the errors that are marked in it.

import { byId, element } from "./dom.js";

const { ace } = window;

export class Editor {
  #markers = [];

  constructor(base, file) {
    Object.assign(this, { base, file });
    this.ace = ace.edit("editor", {
      mode: "ace/mode/python",
      theme: "ace/theme/one_dark",
      readOnly: true, // until the file has come
      useWorker: false,
      newLineMode: "unix",
      showPrintMargin: false,
      showFoldWidgets: false,
      navigateWithinSoftTabs: true,
      wrap: true,
      textInputAriaLabel: "Your robot's code",
    });
    this.ace.session.setOption("wrapMethod", "text"); // at spaces, and not inside self.x
    // Tab indents, so the keyboard needs another way out.
    this.ace.commands.addCommand({ name: "leave", bindKey: "Escape", readOnly: true, exec: () => byId("run").focus() });
    this.ace.on("change", () => this.#clearHighlights());
  }

  get text() {
    return this.ace.getValue();
  }

  /** The first text is where Undo stops. */
  setText(text, isFirst) {
    const cursor = this.ace.getCursorPosition();
    if (isFirst) this.ace.session.setValue(text);
    else this.ace.setValue(text, -1);
    this.ace.moveCursorToPosition(cursor);
  }

  complete(completer) {
    this.ace.setOptions({ enableBasicAutocompletion: [completer], enableLiveAutocompletion: [completer] });
  }

  /** Below the code, after any `heading`, and on their lines. */
  showProblems(problems, heading = null) {
    const { session } = this.ace;
    const here = problems.filter(({ file, line }) => file === this.file && line);
    this.#clearHighlights();
    session.setAnnotations(
      here.map(({ line, summary, is_warning: isWarning }) => ({
        row: line - 1,
        text: summary,
        type: isWarning ? "warning" : "error",
      })),
    );
    this.#markers = here.map(({ line, is_warning: isWarning }) =>
      session.addMarker(new ace.Range(line - 1, 0, line - 1, Infinity), isWarning ? "doubtful" : "faulty", "fullLine"),
    );
    byId("problems").replaceChildren(...[heading ?? []].flat(), ...problems.map((each) => this.#described(each)));
    byId("problems").hidden = !byId("problems").hasChildNodes();
    this.ace.resize(true);
    if (here.length) this.ace.scrollToLine(here[0].line - 1, true);
  }

  #described({ text, file, line, is_warning: isWarning }) {
    const goThere = () => {
      this.ace.gotoLine(line, Infinity);
      this.ace.focus();
    };
    const place =
      file === this.file
        ? element("button", { onclick: goThere }, `Go to line ${line}`)
        : file && element("a", { href: `${this.base}?${new URLSearchParams({ file })}` }, `Open ${file}`);
    return element(isWarning ? "div.note" : "div.problem", place, element("pre", text));
  }

  #clearHighlights() {
    for (const marker of this.#markers.splice(0)) this.ace.session.removeMarker(marker);
  }
}
