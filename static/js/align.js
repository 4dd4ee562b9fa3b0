// The page on which a curator lays a model's curves over a photo.

import { PointPairs } from "./point-pairs.js";
import { between, cameraOf, changed, nearestView, pathOf, poseInBox, poseOf, wrapped } from "./pose.js";
import { watchGestures } from "./pose-gestures.js";
import { unpackScene } from "./scene.js";

const POLL_MS = 120;
const GLIDE_MS = 600;
const PAUSE_MS = 400; // changes any closer together are one step, for stepping back
const GOOD_FIT = 0.16; // the true model in the true pose seldom fits worse
const DRAG_ADVICE = "Lay the curves roughly over the car, then refine.";

const form = document.getElementById("aligner");
const [stage, curves, status, sliders, pairing] = ["#stage", ".curves", "#status", "#sliders", "#pairing"].map((selector) => form.querySelector(selector));
const controls = form.elements;
const start = JSON.parse(document.getElementById("start").textContent);
const carViewBox = stage.getAttribute("viewBox");
const pairs = new PointPairs(form, send, say);

const earlier = [];
let pose = start.camera ? poseOf(start.camera) : poseInBox(start.box, start.size);
let views = [];
let changedAt = -Infinity;
let nextFrame = null;
let refining = null; // the refinement that is awaited. Any change by hand drops it

const byPairs = () => controls.tool.value === "pairs";
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

function say(words, tone = "") {
  status.textContent = words;
  status.className = `small ${tone}`;
}

/** The reply's body, as `read` takes it; or nothing, with the reason on the page. */
async function ask(url, options, read = "json") {
  const reply = await fetch(url, options).catch(() => null);
  if (reply?.ok && !reply.headers.get("Content-Type").includes("html")) return reply[read]();
  say(reply?.status === 400 ? await reply.text() : "That did not get through. Try again, or reload the page.", "bad");
}

function send(action, fields) {
  const body = new URLSearchParams({ csrfmiddlewaretoken: controls.csrfmiddlewaretoken.value, model: controls.model.value, ...fields });
  return ask(form.dataset[action], { method: "POST", body });
}

function draw() {
  nextFrame = null;
  if (views.length) curves.setAttribute("d", pathOf(views[nearestView(views, pose)].refined, pose));
  const shown = { ...pose, azimuth: wrapped(pose.azimuth - 180) + 180, size: Math.log2(pose.scale / start.size[0]) };
  for (const slider of sliders.querySelectorAll("input")) slider.value = shown[slider.id];
}

/** The form holds the pose at once, so that saving never catches it on its way. */
function setPose(next, saved = next) {
  pose = next;
  controls.camera.value = JSON.stringify(cameraOf(saved));
  controls.back.disabled = !earlier.length;
  nextFrame ??= requestAnimationFrame(draw);
}

/** Saving while a refinement is on its way would keep the rough pose. */
function holdSaving(held) {
  for (const button of form.querySelectorAll(".save")) button.disabled = held;
}

function setByHand(next) {
  refining = null;
  holdSaving(false);
  curves.classList.remove("refined");
  say(byPairs() ? pairs.advice : DRAG_ADVICE);
  setPose(next);
}

function change(numbersOf) {
  if (performance.now() - changedAt > PAUSE_MS) earlier.push(pose);
  changedAt = performance.now();
  setByHand(changed(pose, numbersOf(pose)));
}

async function glide(to, last, wanted) {
  const [from, began] = [pose, performance.now()];
  let share = Number(matchMedia("(prefers-reduced-motion: reduce)").matches);
  while (share < 1 && wanted()) {
    setPose(between(from, to, 1 - (1 - share) ** 3), last);
    await new Promise(requestAnimationFrame);
    share = (performance.now() - began) / GLIDE_MS;
  }
  if (wanted()) setPose(to, last);
}

async function outcomeOf(url, wanted) {
  while (wanted()) {
    const reply = await ask(url);
    if (reply?.error && wanted()) say(reply.error, "bad");
    if (!reply || reply.error || reply.result) return reply?.result;
    await pause(POLL_MS);
  }
}

async function refine() {
  const mine = (refining = {});
  const wanted = () => refining === mine;
  const fromPairs = byPairs();
  say("Refining…");
  holdSaving(true);
  const asked = await send("refine", fromPairs ? {} : { camera: controls.camera.value });
  const result = asked && (await outcomeOf(asked.url, wanted));
  if (!wanted()) return;
  holdSaving(false);
  if (!result) return;
  earlier.push(pose);
  curves.classList.add("refined");
  const [rough, snapped] = result.cameras.map(poseOf);
  for (const step of fromPairs ? [rough, snapped] : [snapped]) await glide(step, snapped, wanted);
  if (!wanted()) return;
  if (result.fit >= GOOD_FIT) say(`Refined, with a good fit (${result.fit.toFixed(2)}). Save it, or adjust it and refine again.`, "good");
  else say(`Refined, but the fit is poor (${result.fit.toFixed(2)}). Move it closer, or try point pairs or another model.`, "warn");
}

function showTool() {
  [sliders.hidden, pairing.hidden] = [byPairs(), !byPairs()];
  if (!views.length) return;
  say(DRAG_ADVICE);
  pairs.show(byPairs(), nearestView(views, pose));
}

/** The pose stays, as all models share the car frame. */
async function loadModel() {
  const chosen = controls.model.value;
  [refining, controls.refine.disabled] = [null, true];
  holdSaving(false);
  const model = await ask(`${form.dataset.model}?model=${chosen}`);
  const scene = model && (await ask(model.scene, {}, "arrayBuffer"));
  if (!scene || chosen !== controls.model.value) return;
  ({ views } = unpackScene(scene));
  pairs.load(model);
  controls.refine.disabled = false;
  showTool();
  draw();
}

watchGestures(stage, () => controls.tool.value, change);
sliders.addEventListener("input", ({ target: { id, valueAsNumber: value } }) =>
  change(() => (id === "size" ? { scale: start.size[0] * 2 ** value } : { [id]: value })),
);
for (const tool of controls.tool) {
  tool.addEventListener("change", showTool);
  tool.addEventListener("keyup", ({ key }) => key === tool.dataset.key && stage.focus()); // so that arrows move the car
}
controls.model.addEventListener("change", loadModel);
controls.refine.addEventListener("click", refine);
controls.back.addEventListener("click", () => setByHand(earlier.pop()));
controls.restart.addEventListener("click", () => change(() => poseInBox(start.box, start.size)));
controls.whole.addEventListener("change", () => {
  stage.setAttribute("viewBox", controls.whole.checked ? `0 0 ${start.size.join(" ")}` : carViewBox);
  pairs.draw();
});
setPose(pose);
loadModel();
