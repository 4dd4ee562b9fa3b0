// The "Add a model" page: sorts what is dropped into sequences, and uploads each.

import { counted, inTurn, isPicture, onFiles, post, sendAll } from "./files.js";
import * as outbox from "./outbox.js";

const PACKED = /\.(zip|mp4|m4v|mov|mkv|webm|avi)$/i;

const [zone, drafts, buildAll] = ["drop", "drafts", "build-all"].map((id) => document.getElementById(id));
const previewed = []; // the ids of the uploads whose frames the curator has asked to see

/** Each zip or video is a sequence, and so are the pictures of each folder. */
function sequencesIn(items) {
  const packed = items
    .filter(({ path }) => PACKED.test(path))
    .map((item) => ({ name: item.file.name.replace(PACKED, ""), items: [item] }));
  const folders = Map.groupBy(items.filter(isPicture), ({ path }) => path.split("/").slice(0, -1).join("/"));
  const loose = [...folders].map(([folder, items]) => ({ name: folder.split("/").at(-1), items }));
  return [...loose, ...packed].sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
}

/** One row of the page. Its parcel also holds what was typed, and how far the upload has come. */
class Draft {
  cancelling = new AbortController();

  constructor(parcel) {
    this.parcel = parcel;
    this.row = document.getElementById("draft").content.firstElementChild.cloneNode(true);
    [this.form, this.fieldset, this.bar, this.status, this.problem] = ["form", "fieldset", "progress", "output", ".error"].map(
      (selector) => this.row.querySelector(selector),
    );
    for (const [name, value] of Object.entries(parcel.fields)) this.form.elements[name].value = value;
    this.status.value = summary(parcel.items);
    this.form.addEventListener("input", () => this.note({ fields: Object.fromEntries(new FormData(this.form)) }));
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.queue(event.submitter?.name === "preview");
    });
    this.form.elements.remove.addEventListener("click", () => this.discard());
    drafts.append(this.row);
    showBuildAll();
    if (parcel.asked) this.queue(parcel.asked.preview);
  }

  note(changes) {
    if (this.row.isConnected) outbox.update(Object.assign(this.parcel, changes));
  }

  queue(preview) {
    this.note({ asked: { preview } });
    this.setBusy(true);
    inTurn(() => this.send(preview).catch((error) => this.fail(error)));
  }

  async send(preview) {
    const { parcel, cancelling: { signal } } = this;
    const upload = JSON.parse(await post(zone.dataset.url, { ...parcel.fields, preview, token: parcel.id }, undefined, signal));
    this.note({ discard: upload.discard });
    if (!upload.complete) await this.sendMissing(upload);
    const row = await post(upload.commit, {}, undefined, signal);
    await outbox.forget(parcel);
    if (preview) previewed.push(parcel.id);
    document.getElementById(`upload-${parcel.id}`)?.remove();
    this.remove();
    htmx.swap("#uploads", row, { swapStyle: "afterbegin" });
  }

  async sendMissing({ add_part, arrived }) {
    const { signal } = this.cancelling;
    const missing = this.parcel.items.filter(({ file }) => !arrived.includes(file.name));
    const send = (file, onProgress) => post(add_part, { file }, onProgress, signal);
    const unsent = await sendAll(missing, send, this.bar, this.status, signal);
    const [first] = unsent;
    if (first) throw new Error(`${counted(unsent.length, "file")} did not arrive. ${first.file.name}: ${first.error.message}`);
  }

  fail(error) {
    this.setBusy(false);
    Object.assign(this.problem, { textContent: error.message, hidden: false });
    this.form.elements[this.parcel.asked.preview ? "preview" : "build"].textContent = "Retry";
  }

  setBusy(busy) {
    [this.fieldset.disabled, this.bar.hidden, this.problem.hidden] = [busy, !busy, true];
    const { build, preview, remove } = this.form.elements;
    [build.textContent, preview.textContent, remove.textContent] = ["Build", "Preview frames", busy ? "Cancel" : "Remove"];
  }

  async discard() {
    this.cancelling.abort();
    await outbox.forget(this.parcel);
    this.remove();
    // If this does not get through, the server frees the files in time by itself.
    if (this.parcel.discard) inTurn(() => post(this.parcel.discard).catch(() => {}));
  }

  remove() {
    this.row.remove();
    showBuildAll();
  }
}

function summary(items) {
  const megabytes = items.reduce((sum, { file }) => sum + file.size, 0) / 1e6;
  return `${items.length > 1 ? counted(items.length, "picture") : items[0].file.name} · ${megabytes.toFixed(1)} MB`;
}

function showBuildAll() {
  buildAll.hidden = drafts.children.length < 2;
}

onFiles(zone, (items) => {
  const sequences = sequencesIn(items);
  document.getElementById("nothing").hidden = sequences.length > 0;
  sequences.forEach(({ name, items }, place) => {
    const parcel = outbox.newParcel(items, { fields: { name }, droppedAt: Date.now() + place });
    outbox.keep(parcel);
    new Draft(parcel);
  });
  drafts.querySelector("[name=name]:enabled")?.focus();
});

buildAll.querySelector("button").addEventListener("click", () => {
  for (const fieldset of drafts.querySelectorAll("fieldset:enabled")) fieldset.form.requestSubmit();
});

// With nothing else to do on this page, unpacked frames open by themselves.
document.addEventListener("htmx:afterSettle", () => {
  const link = previewed.length === 1 && document.querySelector(`#upload-${previewed[0]} .arrange`);
  if (!link || drafts.children.length) return;
  previewed.pop();
  link.click();
});

for (const parcel of await outbox.waiting()) new Draft(parcel);
