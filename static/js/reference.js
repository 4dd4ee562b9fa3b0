// Gives Swagger UI's controls the names and the keyboard access that it leaves out, and has
// it follow the page into the dark.

const reference = document.getElementById("swagger-ui");
const dark = matchMedia("(prefers-color-scheme: dark)");

dark.onchange = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.onchange();

new MutationObserver(() => {
  for (const text of reference.querySelectorAll("pre")) text.tabIndex = 0;
  for (const button of reference.querySelectorAll(".copy-to-clipboard button")) button.ariaLabel = "Copy";
  for (const field of reference.querySelectorAll("select, input, textarea")) {
    const row = field.closest("[data-param-name], [data-property-name]");
    field.ariaLabel ??= row?.dataset.paramName ?? row?.dataset.propertyName ?? "Value";
  }
}).observe(reference, { childList: true, subtree: true });
