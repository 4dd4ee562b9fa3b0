// Uploads a folder whose subfolders are labels.

import { inTurn, isPicture, onFiles, post, sendAll } from "./files.js";

const [zone, sending, refused] = ["drop", "sending", "refused"].map((id) => document.getElementById(id));

async function upload(items) {
  const paths = new Map(items.map(({ file, path }) => [file, path]));
  const send = (file, onProgress) => post(zone.dataset.url, { file, path: paths.get(file) }, onProgress);
  sending.hidden = false;
  const failures = await sendAll(items, send, ...sending.children);
  sending.hidden = true;
  complain(failures.map(({ path, error }) => `${path}: ${error.message}`));
  await htmx.ajax("GET", location.href, { target: "#sets", select: "#sets", swap: "outerHTML" });
}

function complain(lines) {
  const item = (textContent) => Object.assign(document.createElement("li"), { textContent });
  refused.querySelector("ul").replaceChildren(...lines.map(item));
  refused.hidden = lines.length === 0;
}

onFiles(zone, (items) => {
  const photos = items.filter(isPicture);
  complain(photos.length ? [] : ["There are no pictures in that."]);
  if (photos.length) inTurn(() => upload(photos));
});
