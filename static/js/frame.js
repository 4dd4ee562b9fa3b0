// A frame's page: the picture with its mask and curves, and for curators the editor.

import { FrameEditor } from "./frame-editor.js";
import { MaskLayer } from "./mask.js";
import { PanZoom } from "./panzoom.js";
import { Pinhole, fetchScene } from "./scene.js";

const root = document.getElementById("frame");
const [picture, canvas, curves, note] = ["img", "canvas", ".curves", ".note"].map((selector) => root.querySelector(selector));
const [layers, tools] = ["form.controls", "form.tools"].map((selector) => root.querySelector(selector)?.elements);
const panZoom = new PanZoom(root);
const numbers = (text) => text?.split(" ").map(Number);

function curvesPath(view) {
  const camera = new Pinhole(view, panZoom.size);
  const pixelAt = (start) => camera.project(view.refined.subarray(start, start + 3)).map((value) => value.toFixed(1));
  return Array.from({ length: view.refined.length / 6 }, (_, i) => `M${pixelAt(6 * i)} ${pixelAt(6 * i + 3)}`).join("");
}

let curvesDrawn;

function showLayers() {
  canvas.style.opacity = layers.mask.checked ? layers.opacity.value : 0;
  root.classList.toggle("with-curves", Boolean(layers.curves?.checked));
  if (!layers.curves?.checked) return;
  curvesDrawn ??= fetchScene(root.dataset.scene)
    .then(({ views }) => curves.setAttribute("d", curvesPath(views[root.dataset.view])))
    .catch(() => (note.value = "The curves did not load. Reload the page to try again."));
}

/** Each tool shows the layer that it works on. */
function showLayerOf(tool) {
  if (tool === "pan") return;
  layers.mask.checked = tool !== "lasso";
  if (layers.curves) layers.curves.checked = tool === "lasso";
  showLayers();
}

/** The tools stay as they are from frame to frame, and the zoom stays while the frame does. */
function keepSettings() {
  const inputs = [...root.querySelectorAll("input")];
  const keyOf = ({ name, type, value }) => (type === "radio" ? value : name);
  const fieldOf = ({ type }) => (type === "range" ? "value" : "checked");
  const kept = JSON.parse(sessionStorage.getItem("frame")) ?? { inputs: {} };
  for (const input of inputs) if (!input.disabled && kept.inputs[keyOf(input)] !== undefined) input[fieldOf(input)] = kept.inputs[keyOf(input)];
  if (tools && !tools.tool.value) tools.tool.value = "pan";
  if (kept.page === location.pathname) panZoom.look = kept.look;
  addEventListener("pagehide", () => {
    const now = Object.fromEntries(inputs.map((input) => [keyOf(input), input[fieldOf(input)]]));
    sessionStorage.setItem("frame", JSON.stringify({ inputs: now, page: location.pathname, look: panZoom.look }));
  });
}

function pointOutLassos() {
  for (const row of document.querySelectorAll("li[data-lasso]")) {
    const shape = root.querySelector(`polygon[data-lasso="${row.dataset.lasso}"]`);
    const point = () => shape?.classList.toggle("pointed", row.matches(":hover, :focus-within"));
    for (const type of ["pointerenter", "pointerleave", "focusin", "focusout"]) row.addEventListener(type, point);
  }
}

async function start() {
  await picture.decode().catch(() => Promise.reject(new Error("This frame cannot be read as a picture. Exclude it.")));
  [canvas.width, canvas.height] = [picture.naturalWidth, picture.naturalHeight];
  panZoom.size = numbers(root.dataset.size) ?? [canvas.width, canvas.height];
  if (root.dataset.box) panZoom.home = numbers(root.dataset.box).map((side, i) => side / panZoom.size[i % 2]);
  panZoom.fit();
  keepSettings();
  panZoom.update();
  showLayers();
  root.addEventListener("input", ({ target }) => (target.name === "tool" ? showLayerOf(target.value) : showLayers()));
  root.addEventListener("pointerup", ({ target }) => target.type === "range" && target.blur()); // or it would swallow the keys
  pointOutLassos();
  const mask = new MaskLayer(canvas, root.dataset.mask, panZoom.size);
  await mask.load();
  mask.redraw([]);
  if (tools) new FrameEditor(root, panZoom, mask);
  root.dataset.drawn = "";
}

start().catch((error) => {
  note.value = error.message;
  note.dataset.tone = "bad";
});
