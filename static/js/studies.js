// The recall slider shows its value, and takes over from the verifier's own thresholds.

document.getElementById("recall")?.addEventListener("input", ({ target }) => {
  target.form.querySelector("output").value = target.value;
  if (target.form.own) target.form.own.checked = false;
});
