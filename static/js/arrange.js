// Reorders and drops a sequence's frames. The form sends them in the order of the page.

const PLAY_STEP_MS = 160; // slow enough that one frame out of place shows as a jump
const SCROLL_EDGE_PX = 48; // a frame that is dragged this near the window's edge scrolls the page
const SCROLL_STEP_PX = 16;

const [form, list, undo, play, build] = ["arrangement", "frames", "undo", "play", "build"].map((id) => document.getElementById(id));
const tiles = () => [...list.children];
const dropBox = (tile) => tile.querySelector("[name=dropped]");
const keptTiles = () => tiles().filter((tile) => !dropBox(tile).checked);
const snapshot = () => tiles().map((tile) => [tile, dropBox(tile).checked]);

const states = [snapshot()];
let shown = list.firstElementChild;
let playing;

function show(tile) {
  shown = tile;
  document.getElementById("shown").src = tile.querySelector("img").src;
  document.getElementById("shown-name").textContent = tile.dataset.name;
}

function showCount() {
  const [kept, { fewest, most }] = [keptTiles().length, form.dataset];
  const remark = kept < fewest ? ` A build needs ${fewest}.` : kept > most ? ` The build takes ${most} of them, evenly spread.` : "";
  document.getElementById("kept").value = `${kept} of ${list.children.length} frames kept.${remark}`;
  build.disabled = kept < fewest;
  undo.disabled = states.length < 2;
}

/** Make the page's state a step of Undo, if it differs from the last. */
function remember() {
  const [now, before] = [snapshot(), states.at(-1).flat()];
  if (now.flat().some((value, index) => value !== before[index])) states.push(now);
  showCount();
}

/** The tiles in between are the ones that move, so `tile` keeps the focus and the pointer. */
function move(tile, to) {
  const [all, from] = [tiles(), tiles().indexOf(tile)];
  if (to > from) tile.before(...all.slice(from + 1, to + 1));
  else tile.after(...all.slice(to, from));
  document.getElementById("moved").textContent = `${tile.dataset.name} is now number ${to + 1}.`;
}

function setOrder(order) {
  const focused = document.activeElement;
  list.append(...order);
  focused.focus();
}

function placeForKey(key, from) {
  const columns = getComputedStyle(list).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns, Home: -Infinity, End: Infinity }[key];
  return step ? Math.min(Math.max(from + step, 0), list.children.length - 1) : null;
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const tile = event.target.closest("#frames > li");
  if (!tile && !["ArrowLeft", "ArrowRight"].includes(event.key)) return;
  const to = tile ? placeForKey(event.key, tiles().indexOf(tile)) : tiles().indexOf(shown);
  if (to === null && !["x", "Delete", "Backspace"].includes(event.key)) return;
  event.preventDefault();
  if (to === null) dropBox(tile).click();
  else if (tile && event.shiftKey) move(tile, to);
  else tiles()[to].querySelector(".grip").focus();
  document.activeElement.closest("li").scrollIntoView({ block: "nearest" });
  remember();
});

list.addEventListener("pointerdown", (event) => {
  const tile = event.target.closest(".picture, .grip")?.closest("li");
  if (!tile || event.button) return;
  const dragging = new AbortController();
  const { signal } = dragging;
  event.preventDefault(); // or the press would take the focus away again
  tile.querySelector(".grip").focus({ preventScroll: true });
  document.addEventListener("pointermove", (moved) => drag(tile, moved), { signal });
  for (const end of ["pointerup", "pointercancel"]) document.addEventListener(end, () => dragging.abort(), { signal });
  signal.addEventListener("abort", () => {
    tile.classList.remove("lifted");
    remember();
  });
});

function drag(tile, { clientX, clientY }) {
  tile.classList.add("lifted");
  scrollBy(0, SCROLL_STEP_PX * ((clientY > innerHeight - SCROLL_EDGE_PX) - (clientY < SCROLL_EDGE_PX)));
  const under = document.elementFromPoint(clientX, clientY)?.closest("#frames > li");
  if (under && under !== tile) move(tile, tiles().indexOf(under));
}

list.addEventListener("focusin", ({ target }) => show(target.closest("li")));
list.addEventListener("change", remember);

undo.addEventListener("click", () => {
  states.pop();
  for (const [tile, dropped] of states.at(-1)) dropBox(tile).checked = dropped;
  setOrder(states.at(-1).map(([tile]) => tile));
  showCount();
});

document.getElementById("sort").addEventListener("click", () => {
  setOrder(tiles().sort((a, b) => a.dataset.name.localeCompare(b.dataset.name, "en", { numeric: true })));
  remember();
});

play.addEventListener("click", () => {
  const next = (kept = keptTiles()) => show(kept[(kept.indexOf(shown) + 1) % kept.length] ?? shown);
  playing = playing ? clearInterval(playing) : setInterval(next, PLAY_STEP_MS);
  play.ariaPressed = Boolean(playing);
});

form.addEventListener("submit", () => states.splice(1));
addEventListener("beforeunload", (event) => states.length > 1 && event.preventDefault());
showCount();
