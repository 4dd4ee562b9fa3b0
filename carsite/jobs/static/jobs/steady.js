// A live part of a page holds still under a pressed button or selected text. Replacing it
// would lose the click or the selection.

let pressed = false;
for (const name of ["pointerdown", "pointerup", "pointercancel", "contextmenu"]) {
  document.addEventListener(name, () => (pressed = name === "pointerdown"));
}

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const selection = getSelection();
  const selected = !selection.isCollapsed && detail.target.contains(selection.anchorNode);
  const isPoll = detail.requestConfig.elt.matches("[hx-trigger^=every]");
  if (isPoll && (pressed || selected)) detail.shouldSwap = false;
});
