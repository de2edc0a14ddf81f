// The workspace's dialogs: files, history, and a change made in two places.

import { byId, element } from "./dom.js";
import { get, post, Refused, working } from "./server.js";

export function wireFiles({ base, saver, mostBytes }) {
  byId("show-files").onclick = () => {
    byId("files").showModal();
    saver.sync().catch(() => {}); // so that a download has her last keys
  };
  const input = byId("upload");
  input?.addEventListener("change", () =>
    working(input.parentNode, async () => {
      const chosen = [...input.files];
      input.value = "";
      const uploads = await Promise.all(
        chosen.map(async (file) => ({ file: file.name, text: await textOf(file, mostBytes) })),
      );
      await saver.sync();
      let answer;
      for (const upload of uploads) answer = await post(`${base}/upload`, upload);
      if (answer) location.assign(answer.go);
    }),
  );
}

async function textOf(file, mostBytes) {
  if (!/\.(py|txt)$/i.test(file.name))
    throw new Refused(`${file.name} is not a .py file. If it is a zip, unpack it first.`);
  if (file.size > mostBytes)
    throw new Refused(`${file.name} is too large: a file can be ${mostBytes / 1000} KB at most.`);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
  } catch {
    throw new Refused(`${file.name} is not UTF-8 text. Save it again with the encoding UTF-8.`);
  }
}

export function wireHistory({ base, file, saver }) {
  const list = byId("versions");
  const goBack = byId("go-back");
  const preview = async () => {
    const version = list.value;
    const { text } = version ? await get(`${base}/versions/${version}`, { file }) : {};
    if (list.value === version) byId("version-text").textContent = text ?? "There are no earlier versions yet.";
  };
  list.onchange = () => working(list, preview);
  byId("show-history").onclick = ({ target }) =>
    working(target, async () => {
      await saver.sync();
      const { versions } = await get(`${base}/versions`, { file });
      const when = (seconds) =>
        new Date(seconds * 1000).toLocaleString([], {
          day: "numeric",
          month: "short",
          hour: "numeric",
          minute: "2-digit",
        });
      list.replaceChildren(
        ...versions.map(({ id, occasion, saved_at: at }) => new Option(`${when(at)} · ${occasion}`, id)),
      );
      list.selectedIndex = 0;
      goBack?.toggleAttribute("disabled", !versions.length);
      await preview();
      byId("history").showModal();
    });
  goBack?.addEventListener("click", () =>
    working(goBack, async () => {
      saver.adopt(await post(`${base}/go-back`, { file, version: list.value }));
      byId("history").close();
    }),
  );
}

/** Resolves to "mine" or "theirs". */
export function chooseBetween(mine, theirs) {
  const show = (node, text, other) => {
    const common = new Set(other.split("\n"));
    node.replaceChildren(
      ...text.split("\n").flatMap((line) => [common.has(line) ? line : element("mark", line), "\n"]),
    );
  };
  show(byId("mine"), mine, theirs);
  show(byId("theirs"), theirs, mine);
  const dialog = byId("conflict");
  dialog.returnValue = "";
  dialog.showModal();
  byId("mine").focus(); // and not a button, which her next Space would press
  return new Promise((resolve) => {
    dialog.onclose = () => (dialog.returnValue ? resolve(dialog.returnValue) : dialog.showModal());
  });
}
