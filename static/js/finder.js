// Keeps the search and filters of the list of models in the address, for reloads and Back.

const finder = document.getElementById("finder");

finder.addEventListener("htmx:afterRequest", () => {
  const asked = [...new FormData(finder)].filter(([, value]) => value);
  history.replaceState(null, "", `?${new URLSearchParams(asked)}`);
});
