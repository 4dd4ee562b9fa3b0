// Keeps dropped files in the browser until the server has them, so that a reload loses nothing.
//
// A parcel is what was dropped in one go: {id, page, items, ...}, with items of {file, path, key}.

const { owner } = document.getElementById("drop").dataset; // so nobody sends another's files
const NAME = `carsite-uploads-${owner}`;

const database = new Promise((resolve, reject) => {
  const request = indexedDB.open(NAME);
  request.onupgradeneeded = () => {
    request.result.createObjectStore("parcels", { keyPath: "id" });
    request.result.createObjectStore("items", { keyPath: "key" });
  };
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

/** Resolves to the results of the requests that `act` returns, or to null if the browser refuses. */
async function transact(act) {
  try {
    const transaction = (await database).transaction(["parcels", "items"], "readwrite", { durability: "relaxed" });
    const requests = act(transaction.objectStore("parcels"), transaction.objectStore("items"));
    await new Promise((resolve, reject) => Object.assign(transaction, { oncomplete: resolve, onabort: reject }));
    return requests.map((request) => request.result);
  } catch {
    return null; // a full disk or a private window: the files still go up, from this page alone
  }
}

const itemsOf = (id) => IDBKeyRange.bound([id, 0], [id, Infinity]);
const label = ({ items, ...rest }) => rest;

export function newParcel(found, details) {
  const digits = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0"));
  const id = digits.join("");
  const items = found.map((item, index) => ({ ...item, key: [id, index] }));
  return { id, page: location.pathname, droppedAt: Date.now(), items, ...details };
}

const unsaved = new Set();
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

/** Resolves to whether the parcel would now outlive a reload. Until it would, leaving warns. */
export async function keep(parcel) {
  unsaved.add(parcel.id);
  const saved = await transact((parcels, items) => [parcels.put(label(parcel)), ...parcel.items.map((item) => items.put(item))]);
  if (saved) unsaved.delete(parcel.id);
  return saved !== null;
}

export const update = (parcel) => transact((parcels) => [parcels.put(label(parcel))]);
export const release = ({ key }) => transact((_, items) => [items.delete(key)]);

/** This tab has done its part. What another tab took and did not send stays. */
export const finish = ({ id }) => unsaved.delete(id);

export function forget({ id }) {
  unsaved.delete(id);
  return transact((parcels, items) => [parcels.delete(id), items.delete(itemsOf(id))]);
}

/** The parcels that were dropped on this page and are not all sent, the oldest first. */
export async function waiting() {
  const [labels, items] = (await transact((parcels, items) => [parcels.getAll(), items.getAll()])) ?? [[], []];
  const byParcel = Map.groupBy(items, ({ key }) => key[0]);
  const parcels = labels.map((parcel) => ({ ...parcel, items: byParcel.get(parcel.id) ?? [] }));
  parcels.filter(({ items }) => !items.length).forEach(forget);
  const here = parcels.filter(({ page, items }) => page === location.pathname && items.length);
  return here.sort((a, b) => a.droppedAt - b.droppedAt);
}

const otherTabs = new BroadcastChannel(NAME);
const takenElsewhere = new Set();
otherTabs.onmessage = ({ data }) => takenElsewhere.add(data);

/** Whether this tab should send the item. A second tab resumes the same parcels, and shares the work. */
export function take({ key }) {
  if (takenElsewhere.delete(`${key}`)) return false;
  otherTabs.postMessage(`${key}`);
  return true;
}
