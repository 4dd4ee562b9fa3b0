// What every page has: keyboard shortcuts, confirmations, and forms that send themselves.
// It is not a module, as those run late: nothing may be deleted before the confirmation is in place.

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox], [type=radio]), select, textarea");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const target = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!target) return;
  event.preventDefault();
  target.focus();
  target.click();
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("change", (event) => {
  if (event.target.matches("[data-submit]")) event.target.form.requestSubmit();
});

// On a slow line a page shows before its scripts are in. What is typed or chosen meanwhile waits for them.
for (const type of ["input", "change"]) {
  const waiting = new Set();
  const hold = (event) => {
    event.stopPropagation();
    waiting.add(event.target);
  };
  addEventListener(type, hold, { capture: true });
  addEventListener("DOMContentLoaded", () => {
    removeEventListener(type, hold, { capture: true });
    for (const control of waiting) control.dispatchEvent(new Event(type, { bubbles: true }));
  });
}
