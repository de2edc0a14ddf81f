// Fitting names into the room that there is. The server sends them at several lengths, distinct within each.

const ruler = document.createElement("canvas").getContext("2d");

function widthOf(text, font) {
  ruler.font = font;
  return ruler.measureText(text).width / 0.96; // the page's digits are all of one width, and the ruler's are not
}

export class Names {
  /** `forms` has, longest first, lists of [name, its short form]. */
  constructor(forms) {
    this.forms = [[], ...forms].map((pairs) => new Map(pairs));
  }

  /** The longest forms in which each name fits its room: `places` are {name, width, font}, in CSS pixels. */
  fitted(places) {
    const fits = (form) => places.every(({ name, width, font }) => widthOf(form.get(name) ?? name, font) <= width);
    const form = this.forms.find(fits) ?? this.forms.at(-1);
    return places.map(({ name }) => form.get(name) ?? name);
  }

  /** Names in one line, in the longest forms with which that fits; or else nothing. */
  joined(names, between, width, font) {
    const lines = this.forms.map((form) => names.map((name) => form.get(name) ?? name).join(between));
    return lines.find((line) => widthOf(line, font) <= width) ?? "";
  }

  /** Keep these nodes, each {name, node}, showing their names. Each has what its parent's other children leave. */
  keepFitted(labels) {
    for (const { name, node } of labels) Object.assign(node, { title: name, textContent: name });
    const observer = new ResizeObserver(() => {
      if (!labels[0].node.isConnected) return observer.disconnect();
      const places = labels.map(({ name, node }) => {
        const { fontWeight, fontSize, fontFamily } = getComputedStyle(node);
        const beside = node.parentNode.lastChild.getBoundingClientRect().right - node.getBoundingClientRect().right;
        return { name, width: node.parentNode.clientWidth - beside, font: `${fontWeight} ${fontSize} ${fontFamily}` };
      });
      for (const [index, text] of this.fitted(places).entries()) labels[index].node.textContent = text;
    });
    for (const { node } of labels) observer.observe(node.parentNode);
  }
}
