// Takes files from a drop or a file chooser, and sends them one a request.

const AT_ONCE = 3; // leaves the browser connections for the page's own requests
const RETRY_DELAYS_MS = [500, 2000, 5000]; // rides out a restart of the server
const PICTURE = /\.(jpe?g?|jfif|mpo|png|webp|avif|hei[cf]|hif|tiff?|bmp|gif)$/i;
const JUNK = /(^|\/)(\.|__MACOSX\/|@eaDir\/|Thumbs\.db$|desktop\.ini$)/i;

export const isPicture = ({ path }) => PICTURE.test(path);
export const isZip = ({ path }) => /\.zip$/i.test(path);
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

/** The server said no to this file, and would say so again. */
export class Refusal extends Error {}

/** No file would get through at present. */
class Outage extends Error {}

/** POST the fields and return the reply's text. `onProgress` gets the share that has been sent. */
export async function post(url, fields = {}, onProgress = () => {}, signal = undefined) {
  for (const delay of RETRY_DELAYS_MS) {
    try {
      return await postOnce(url, fields, onProgress, signal);
    } catch (error) {
      if (error instanceof Refusal || error.lasting || signal?.aborted) throw error;
      await checkReadable(fields.file);
      await new Promise((resolve) => setTimeout(resolve, delay));
    }
  }
  return postOnce(url, fields, onProgress, signal);
}

/** A request fails in the same way for a file that is gone as for a server that is. */
async function checkReadable(file) {
  await file?.slice(0, 1).arrayBuffer().catch(() => {
    throw new Refusal("The file has been moved or changed since it was chosen. Choose it again.");
  });
}

function postOnce(url, fields, onProgress, signal) {
  signal?.throwIfAborted();
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  const request = new XMLHttpRequest(); // fetch does not report an upload's progress
  const abort = () => request.abort();
  signal?.addEventListener("abort", abort);
  return new Promise((resolve, reject) => {
    request.open("POST", url);
    request.setRequestHeader("X-CSRFToken", document.querySelector("[name=csrfmiddlewaretoken]").value);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = request.onabort = () => reject(new Outage("The server did not answer."));
    request.onload = () => {
      const error = failureOf(request, url);
      return error ? reject(error) : resolve(request.responseText);
    };
    request.send(body);
  }).finally(() => signal?.removeEventListener("abort", abort));
}

function failureOf({ status, responseText, responseURL }, url) {
  const lasting = (reason) => Object.assign(new Outage(reason), { lasting: true });
  if (status === 403 || new URL(responseURL).pathname !== url) return lasting("Reload the page, and sign in as a curator.");
  if (status === 507) return lasting(responseText);
  if (status === 400) return new Refusal(responseText);
  if (status === 404) return lasting("The server no longer has this upload.");
  if (status === 413) return new Refusal("The file is larger than the server takes.");
  if (status < 300) return null;
  return new (status === 500 ? Error : Outage)(`The server failed with status ${status}.`);
}

/**
 * Send each file with `send(file, onProgress, item)`. Returns the items that failed, each with its
 * `error`. An outage fails all that are left at once.
 */
export async function sendAll(items, send, bar, status, signal) {
  const [waiting, failed] = [[...items], []];
  let sent = 0;
  const count = () => (status.value = `Sent ${sent.toLocaleString("en")} of ${counted(items.length, "file")}`);
  async function sendOne(item) {
    let reached = 0;
    const advance = (share) => {
      bar.value += (share - reached) * item.file.size;
      reached = share;
    };
    await send(item.file, advance, item);
    advance(1);
    sent += 1;
    count();
  }
  async function lane() {
    for (let item; (item = waiting.shift()); ) {
      await sendOne(item).catch((error) => {
        const rest = error instanceof Outage || signal.aborted ? waiting.splice(0) : [];
        for (const each of [item, ...rest]) failed.push({ ...each, error });
      });
    }
  }
  Object.assign(bar, { max: items.reduce((sum, { file }) => sum + file.size, 1), value: 0 });
  count();
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
  return failed;
}

let last = Promise.resolve();

/** Run uploads one after another, in the order asked for. */
export function inTurn(upload) {
  last = last.then(upload, upload);
}
