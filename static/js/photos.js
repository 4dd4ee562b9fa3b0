// The pages of photos, listings and sets: uploads what is dropped, and has the page show it as it arrives.

import { Refusal, counted, inTurn, isPicture, isZip, onFiles, post, sendAll } from "./files.js";
import * as outbox from "./outbox.js";

const MOST_INTERACTIVE = 4; // more go to the batch queue, so that nobody's one photo waits behind them

const [zone, sending, refused, paused] = ["drop", "sending", "refused", "paused"].map((id) => document.getElementById(id));
const [bar, status, promise] = ["progress", "output", ".promise"].map((selector) => sending.querySelector(selector));
const unfinished = new Map(); // each parcel, and the controller that cancels it
let stalled = []; // the parcels that wait for Retry

function queue(parcel) {
  unfinished.set(parcel, new AbortController());
  const { signal } = unfinished.get(parcel);
  inTurn(() => signal.aborted || upload(parcel, signal));
}

async function upload(parcel, signal) {
  async function send(file, onProgress, item) {
    if (!outbox.take(item)) return;
    try {
      await post(zone.dataset.url, { file, path: item.path, ...fieldsFor(item, parcel) }, onProgress, signal);
      htmx.trigger("#results", "arrived");
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      showRefusal(`${item.path}: ${error.message}`);
    }
    outbox.release(item);
  }
  sending.hidden = false;
  const unsent = await sendAll(parcel.items, send, bar, status, signal);
  sending.hidden = true;
  if (unsent.length && !signal.aborted) return stall(parcel, unsent);
  unfinished.delete(parcel);
  outbox.finish(parcel);
  await htmx.ajax("GET", location.href, { source: "#results" });
}

function fieldsFor(item, parcel) {
  const many = parcel.count > MOST_INTERACTIVE || isZip(item);
  return { batch: many ? `photos-${parcel.droppedAt}` : "", by_folder: zone.dataset.byFolder, set: parcel.set };
}

function showRefusal(textContent) {
  refused.querySelector("ul").append(Object.assign(document.createElement("li"), { textContent }));
  refused.hidden = false;
}

function stall(parcel, unsent) {
  parcel.items = unsent;
  stalled.push(parcel);
  const count = stalled.reduce((sum, { items }) => sum + items.length, 0);
  paused.querySelector("span").textContent = `${counted(count, "file")} did not arrive. ${unsent[0].error.message}`;
  paused.hidden = false;
}

function retry() {
  stalled.splice(0).forEach(queue);
  paused.hidden = true;
}

function cancel() {
  for (const [parcel, controller] of unfinished) {
    controller.abort();
    outbox.forget(parcel);
  }
  unfinished.clear();
  [stalled, paused.hidden] = [[], true];
}

function isWanted(item) {
  if (isZip(item)) return Boolean(zone.dataset.zips);
  // A file chosen by itself is sent whatever its name, as the server goes by content.
  return item.path.includes("/") ? isPicture(item) : !zone.dataset.byFolder;
}

// Shows which model each subfolder would be taken for, and waits for a yes or a no.
async function agreedTo(items) {
  const folders = new Set(items.flatMap(({ path }) => path.split("/").slice(1, -1).slice(0, 1)));
  const query = new URLSearchParams({ folders: [...folders].sort().join("/") });
  await htmx.ajax("GET", `${zone.dataset.preview}?${query}`, "#preview");
  const form = document.querySelector("#preview form");
  const { submitter } = await new Promise((resolve) => form.addEventListener("submit", resolve));
  form.hidden = true;
  return submitter.value === "upload";
}

onFiles(zone, async (items) => {
  const photos = items.filter(isWanted);
  document.getElementById("nothing").hidden = photos.length > 0;
  refused.querySelector("ul").replaceChildren();
  refused.hidden = true;
  if (!photos.length || (zone.dataset.preview && !(await agreedTo(photos)))) return;
  const parcel = outbox.newParcel(photos, { count: photos.length, set: zone.dataset.set });
  const kept = outbox.keep(parcel);
  promise.hidden = true;
  queue(parcel);
  promise.hidden = !(await kept);
});

zone.querySelector("[name=retry]").addEventListener("click", retry);
for (const button of zone.querySelectorAll("[name=cancel]")) button.addEventListener("click", cancel);
addEventListener("online", retry);
(await outbox.waiting()).forEach(queue);
