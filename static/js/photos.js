// The photos and listings pages: uploads what is dropped, and has the page show it as it arrives.

import { Refusal, inTurn, isPicture, onFiles, post, sendAll } from "./files.js";

const MOST_INTERACTIVE = 4; // more go to the batch queue, so that nobody's one photo waits behind them

const [zone, sending, refused] = ["drop", "sending", "refused"].map((id) => document.getElementById(id));
let failures = [];

async function upload(items) {
  const batch = items.length > MOST_INTERACTIVE ? `photos-${Date.now()}` : "";
  const paths = new Map(items.map(({ file, path }) => [file, path]));
  async function send(file, onProgress) {
    await post(zone.dataset.url, { file, batch, path: paths.get(file), by_folder: zone.dataset.byFolder }, onProgress);
    htmx.trigger("#results", "arrived");
  }
  sending.hidden = false;
  showFailures([...failures, ...(await sendAll(items, send, ...sending.children))]);
  sending.hidden = true;
  await htmx.ajax("GET", location.href, { source: "#results" });
}

const mayPass = ({ error }) => !(error instanceof Refusal);

function showFailures(list) {
  failures = list;
  const line = ({ path, error }) => Object.assign(document.createElement("li"), { textContent: `${path}: ${error.message}` });
  refused.querySelector("ul").replaceChildren(...list.map(line));
  refused.querySelector("button").hidden = !list.some(mayPass);
  refused.hidden = list.length === 0;
}

onFiles(zone, (items) => {
  // A file chosen by itself is sent whatever its name, as the server goes by content.
  const photos = items.filter((item) => (item.path.includes("/") ? isPicture(item) : !zone.dataset.byFolder));
  document.getElementById("nothing").hidden = photos.length > 0;
  showFailures(failures.filter(mayPass));
  if (photos.length) inTurn(() => upload(photos));
});

refused.querySelector("button").addEventListener("click", () => {
  const again = failures.filter(mayPass);
  showFailures(failures.filter((failure) => !mayPass(failure)));
  inTurn(() => upload(again));
});
