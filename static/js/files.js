// Takes files from a drop or a file chooser, and sends them one a request.

const AT_ONCE = 3; // leaves the browser connections for the page's own requests
const RETRY_DELAYS_MS = [500, 2000, 5000]; // rides out a restart of the server
const PICTURE = /\.(jpe?g?|jfif|mpo|png|webp|avif|hei[cf]|hif|tiff?|bmp|gif)$/i;
const JUNK = /(^|\/)(\.|__MACOSX\/|@eaDir\/|Thumbs\.db$|desktop\.ini$)/i;

export const isPicture = ({ path }) => PICTURE.test(path);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Call `take` with a list of {file, path} whenever files are dropped on the page or chosen. */
export function onFiles(zone, take) {
  const offer = (found) => take(found.filter(({ path }) => !JUNK.test(path)));
  zone.addEventListener("change", ({ target }) => {
    offer([...target.files].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
    target.value = "";
  });
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("over"));
  document.addEventListener("drop", async (event) => {
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (!items.length) return;
    event.preventDefault();
    zone.classList.remove("over");
    offer((await Promise.all(items.map(filesInItem))).flat());
  });
}

function filesInItem(item) {
  const entry = item.webkitGetAsEntry(); // none for a picture dragged from another page
  return entry ? filesIn(entry) : { file: item.getAsFile(), path: item.getAsFile().name };
}

async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ file, path: entry.fullPath.slice(1) }];
  }
  const reader = entry.createReader();
  const found = [];
  for (;;) {
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) return found;
    found.push(...(await Promise.all(some.map(filesIn))).flat());
  }
}

/** The server said no, and would say so again. */
export class Refusal extends Error {}

/** POST the fields and return the reply's text. `onProgress` gets the share that has been sent. */
export async function post(url, fields = {}, onProgress = () => {}) {
  for (const delay of RETRY_DELAYS_MS) {
    try {
      return await postOnce(url, fields, onProgress);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      await new Promise((resolve) => setTimeout(resolve, delay));
    }
  }
  return postOnce(url, fields, onProgress);
}

function postOnce(url, fields, onProgress) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest(); // fetch does not report an upload's progress
    request.open("POST", url);
    request.setRequestHeader("X-CSRFToken", document.querySelector("[name=csrfmiddlewaretoken]").value);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => reject(new Error("The server did not answer."));
    request.onload = () => {
      const error = failureOf(request, url);
      return error ? reject(error) : resolve(request.responseText);
    };
    request.send(body);
  });
}

function failureOf({ status, responseText, responseURL }, url) {
  if (status === 403 || new URL(responseURL).pathname !== url) return new Refusal("Sign in again as a curator.");
  if (status === 400) return new Refusal(responseText);
  if (status === 413) return new Refusal("The file is larger than the server takes.");
  return status < 300 ? null : new Error(`The server failed with status ${status}.`);
}

/** Send each file with `send(file, onProgress)`. Returns those that failed, each with its `error`. */
export async function sendAll(items, send, bar, status) {
  const [waiting, failed, bytesSent] = [[...items], [], new Map()];
  let finished = 0;
  const count = () => (status.value = `Sent ${finished - failed.length} of ${counted(items.length, "file")}`);
  const advance = (file, share) => {
    bar.value += share * file.size - (bytesSent.get(file) ?? 0);
    bytesSent.set(file, share * file.size);
  };
  async function lane() {
    for (let item; (item = waiting.shift()); ) {
      const { file } = item;
      await send(file, (share) => advance(file, share)).catch((error) => failed.push({ ...item, error }));
      finished += 1;
      count();
    }
  }
  Object.assign(bar, { max: items.reduce((sum, { file }) => sum + file.size, 1), value: 0 });
  count();
  addEventListener("beforeunload", warnOfLoss);
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
  removeEventListener("beforeunload", warnOfLoss);
  return failed;
}

function warnOfLoss(event) {
  event.preventDefault();
}

let last = Promise.resolve();

/** Run uploads one after another, in the order asked for. */
export function inTurn(upload) {
  last = last.then(upload, upload);
}
