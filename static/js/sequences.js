// The "Add a model" page: sorts what is dropped into sequences, and uploads each.

import { counted, inTurn, isPicture, onFiles, post, sendAll } from "./files.js";

const PACKED = /\.(zip|mp4|m4v|mov|mkv|webm|avi)$/i;

const [zone, drafts, buildAll] = ["drop", "drafts", "build-all"].map((id) => document.getElementById(id));

/** Each zip or video is a sequence, and so are the pictures of each folder. */
function sequencesIn(items) {
  const packed = items
    .filter(({ path }) => PACKED.test(path))
    .map((item) => ({ name: item.file.name.replace(PACKED, ""), items: [item] }));
  const folders = Map.groupBy(items.filter(isPicture), ({ path }) => path.split("/").slice(0, -1).join("/"));
  const loose = [...folders].map(([folder, items]) => ({ name: folder.split("/").at(-1), items }));
  return [...loose, ...packed].sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
}

function addDraft({ name, items }) {
  const row = document.getElementById("draft").content.firstElementChild.cloneNode(true);
  const [form, fieldset, bar, status, problem] = ["form", "fieldset", "progress", "output", ".error"].map(
    (selector) => row.querySelector(selector),
  );
  const megabytes = items.reduce((sum, { file }) => sum + file.size, 0) / 1e6;
  form.elements.name.value = name;
  status.value = `${items.length > 1 ? counted(items.length, "picture") : items[0].file.name} · ${megabytes.toFixed(1)} MB`;
  let upload; // survives a failure, so that a retry sends only what is missing

  async function send(fields) {
    const key = JSON.stringify(fields);
    if (upload?.key !== key) upload = { ...JSON.parse(await post(zone.dataset.url, fields)), key, unsent: items };
    const sendFile = (file, onProgress) => post(upload.add_part, { file }, onProgress);
    upload.unsent = await sendAll(upload.unsent, sendFile, bar, status);
    const [failure] = upload.unsent;
    if (failure) throw new Error(`${counted(upload.unsent.length, "file")} did not arrive. ${failure.file.name}: ${failure.error.message}`);
    htmx.swap("#uploads", await post(upload.commit), { swapStyle: "afterbegin" });
    remove(row);
  }

  function fail(error) {
    Object.assign(problem, { textContent: error.message, hidden: false });
    form.querySelector(".primary").textContent = "Retry";
    [fieldset.disabled, bar.hidden] = [false, true];
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(form));
    [fieldset.disabled, bar.hidden, problem.hidden] = [true, false, true];
    inTurn(() => send(fields).catch(fail));
  });
  form.elements.remove.addEventListener("click", () => remove(row));
  drafts.append(row);
}

function remove(row) {
  row.remove();
  buildAll.hidden = drafts.children.length < 2;
}

onFiles(zone, (items) => {
  const sequences = sequencesIn(items);
  document.getElementById("nothing").hidden = sequences.length > 0;
  sequences.forEach(addDraft);
  buildAll.hidden = drafts.children.length < 2;
  drafts.querySelector("[name=name]:enabled")?.focus();
});

buildAll.querySelector("button").addEventListener("click", () => {
  for (const fieldset of drafts.querySelectorAll("fieldset:enabled")) fieldset.form.requestSubmit();
});
