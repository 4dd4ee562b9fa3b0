// Selects photos in the grid. Once one is ticked, a click picks a tile, and a shift-click a run.

const form = document.getElementById("bulk");
const boxes = () => [...document.querySelectorAll("[form=bulk]")];
const ticked = () => boxes().filter((box) => box.checked);
let last = null;

function showCount() {
  const matching = document.getElementById("matching").textContent;
  form.elements.picked.value = form.elements.everything.checked ? matching : ticked().length;
}

function tickAll() {
  for (const box of boxes()) box.checked = true;
  showCount();
}

function pick(box, withRun) {
  const all = boxes();
  const ends = [all.indexOf(withRun && all.includes(last) ? last : box), all.indexOf(box)];
  for (const each of all.slice(Math.min(...ends), Math.max(...ends) + 1)) each.checked = box.checked;
  form.elements.everything.checked = false;
  last = box;
  showCount();
}

document.addEventListener("click", (event) => {
  if (event.target.id === "pick-all") return tickAll();
  const box = event.target.closest(".pick")?.querySelector("input");
  if (!box || (event.target !== box && !ticked().length)) return;
  if (event.target !== box) {
    event.preventDefault();
    box.checked = !box.checked;
  }
  pick(box, event.shiftKey);
});

// Enter would press the form's first button, which labels.
form.elements.set.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  form.requestSubmit(form.elements.move ?? form.elements.add);
});
form.elements.everything.addEventListener("change", tickAll);
document.addEventListener("htmx:afterSettle", showCount);
addEventListener("pageshow", showCount);
