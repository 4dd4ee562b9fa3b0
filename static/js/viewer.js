// The 3D view of a build, and its controls.

import * as THREE from "../vendor/three/three.min.js";
import { LookThrough } from "./look-through.js";
import { fetchScene } from "./scene.js";
import { Car, azimuthOf, frustumEnds, groundEnds, hullMesh, lines, rimEnds } from "./viewer-parts.js";

const FIELD_OF_VIEW_DEG = 24;
const FIRST_EYE = [1.42, 1.3, 0.5]; // a three-quarter view from about a person's height
const CURVE_WIDTH = 0.0015; // of the canvas, so that a phone shows the same drawing
const HULL_SETBACK = 0.13; // sills and arches lie this far behind the hull, along a glancing ray
const PICK_PX = 24; // about half a fingertip
const CLICK_PX = 5; // a pointer that moves further is orbiting
const TONES = {
  // `first` and `second` are those of the legend in editors.css
  light: { curve: "#20234a", raw: "#c2410c", hull: "#d9dbe8", guide: "#b9bccb", accent: "#4f56d9", first: "#1663e0", second: "#e2590b", shared: "#b4b7c6" },
  dark: { curve: "#dfe2ff", raw: "#fdba74", hull: "#4a4e60", guide: "#4d5162", accent: "#9aa0ff", first: "#4db5ff", second: "#ff9838", shared: "#4d5162" },
  photo: { curve: "#1fe8c4", raw: "#ffd23f", hull: "#9aa0ff", guide: "#b9bccb", accent: "#f02fe0", first: "#4db5ff", second: "#ff9838", shared: "#f4f4f8" },
};

const root = document.getElementById("viewer");
const [canvas, hint, form] = ["canvas", ".hint", "form.controls"].map((selector) => root.querySelector(selector));
const inputs = form.elements;
const darkScheme = matchMedia("(prefers-color-scheme: dark)");

class Viewer {
  hovered = null; // the camera under the pointer

  constructor(renderer, model, other) {
    this.renderer = renderer;
    this.views = model.views;
    this.cars = [model, other].filter(Boolean).map((each) => new Car(each));
    if (other) [this.cars[0].rival, this.cars[1].rival] = [this.cars[1], this.cars[0]];
    this.frustums = model.views.map((view) => lines(frustumEnds(view)));
    this.hull = Object.assign(hullMesh(model.hull), { renderOrder: -1 });
    this.rims = lines(model.rims.flatMap(rimEnds), 3);
    this.ground = lines(groundEnds());
    this.lamp = new THREE.DirectionalLight("white", 1.5);
    const sky = new THREE.HemisphereLight("white", "#777777", 1.8);
    sky.position.set(0, 0, 1);
    this.scene = new THREE.Scene().add(this.hull, this.rims, this.ground, this.lamp, sky, ...this.frustums, ...this.cars.map((car) => car.group));

    this.camera = new THREE.PerspectiveCamera(FIELD_OF_VIEW_DEG, 1, 0.05, 200);
    this.camera.up.set(0, 0, 1);
    this.camera.position.set(...FIRST_EYE);
    this.controls = Object.assign(new THREE.OrbitControls(this.camera, canvas), { minDistance: 0.7, maxDistance: 60 });
    this.controls.target.set(0, 0, 0.36 * this.hull.geometry.boundingBox.max.z);
    this.controls.update();
    this.controls.addEventListener("change", () => this.redraw());
    this.through = new LookThrough(root, model.views, (failure) => this.redraw(failure));
  }

  redraw(failure) {
    this.failure = failure ?? this.failure;
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.draw();
    });
  }

  draw() {
    const looking = this.through.index !== null;
    const tones = TONES[looking ? "photo" : darkScheme.matches ? "dark" : "light"];
    const camera = looking ? this.through.aimed() : this.orbiting();
    const eye = azimuthOf(camera.position.toArray());
    if (!inputs.through.checked && inputs.views.value !== "one") inputs.view.value = this.cars[0].around(eye)[0].index;
    const chosen = this.through.index ?? inputs.view.valueAsNumber;
    this.showCurves(tones, inputs.views.value === "one" ? azimuthOf(this.views[chosen].centre) : eye);
    this.showHull(tones, camera.position, looking);
    this.showGuides(tones, chosen, looking);
    this.renderer.setDrawingBufferSize(canvas.clientWidth, canvas.clientHeight, Math.min(devicePixelRatio, 2));
    this.renderer.render(this.scene, camera);
    hint.value = this.failure ?? `${this.views[this.hovered ?? chosen].name} · ${this.advice(looking)}`;
    root.classList.toggle("looking", looking);
    root.classList.toggle("picking", this.hovered !== null);
    root.dataset.drawn = "";
  }

  advice(looking) {
    if (looking) return inputs.lasso?.checked ? "Drag round the curves to erase" : "Drag to pan, scroll to zoom, Esc to leave";
    return inputs.cameras.checked ? "Click a camera to look through it" : "Drag to orbit, scroll to zoom";
  }

  orbiting() {
    this.camera.aspect = canvas.clientWidth / canvas.clientHeight;
    this.camera.zoom = Math.min(this.camera.aspect / 1.6, 1);
    this.camera.updateProjectionMatrix();
    return this.camera;
  }

  showCurves(tones, azimuth) {
    const kind = inputs.raw.checked ? "raw" : "refined";
    const linewidth = Math.max(canvas.clientWidth * CURVE_WIDTH, 0.8);
    const owns = this.cars.length > 1 ? [tones.first, tones.second] : [inputs.raw.checked ? tones.raw : tones.curve];
    this.cars.forEach((car, place) => {
      const shared = place === 0 && !inputs.differences?.checked ? tones.shared : null; // once is enough
      car.show({ mode: inputs.views.value, azimuth, kind, linewidth, colours: { own: owns[place], shared } });
    });
  }

  /** Even unseen, the hull hides what is behind it. Scaled about the eye, it recedes but looks the same. */
  showHull(tones, eye, looking) {
    const growth = HULL_SETBACK / eye.length();
    this.hull.scale.setScalar(1 + growth);
    this.hull.position.copy(eye).multiplyScalar(-growth);
    this.hull.visible = inputs.hull.checked || inputs.views.value !== "one";
    this.hull.material.setValues({ colorWrite: inputs.hull.checked, color: tones.hull, opacity: looking ? 0.55 : 1 });
    this.lamp.position.copy(eye).setZ(eye.z + eye.length());
  }

  showGuides(tones, chosen, looking) {
    this.frustums.forEach((frustum, index) => {
      frustum.visible = inputs.cameras.checked && !looking;
      const marked = index === (this.hovered ?? chosen);
      frustum.material.setValues({ color: marked ? tones.accent : tones.guide, linewidth: marked ? 2.2 : 1.2 });
    });
    this.rims.visible = inputs.rims.checked;
    this.rims.material.color.set(tones.accent);
    this.ground.material.color.set(tones.guide);
  }

  /** Look through a view's camera, or else move the eye to its side of the car. */
  turnTo(index) {
    inputs.view.value = index;
    const url = Object.assign(new URL(location), { hash: inputs.through.checked ? `through=${encodeURIComponent(this.views[index].name)}` : "" });
    clearTimeout(this.noting); // browsers limit how often the address may change
    this.noting = setTimeout(() => history.replaceState(null, "", url), 100);
    if (inputs.through.checked) return this.through.show(index);
    this.through.leave();
    const { position } = this.camera;
    const distance = position.length();
    if (inputs.cameras.checked) position.applyAxisAngle(this.camera.up, azimuthOf(this.views[index].centre) - azimuthOf(position.toArray()));
    else position.set(...this.views[index].centre).setLength(distance);
    this.controls.update();
  }

  /** Step back far enough to take in the ring of cameras, or return to the car. */
  frameCameras(shown) {
    const radius = Math.hypot(...this.views[0].centre);
    this.camera.position.set(...FIRST_EYE);
    if (shown) this.camera.position.setZ(1).setLength(4.2 * radius);
    this.controls.update();
  }

  /** The index of the camera that is drawn under a pointer, or null. */
  cameraAt({ offsetX, offsetY }) {
    if (!inputs.cameras.checked) return null;
    const gaps = this.frustums.map(({ geometry }) => {
      const { x, y, z } = geometry.boundingSphere.center.clone().project(this.camera);
      return z > 1 ? Infinity : Math.hypot(((1 + x) / 2) * canvas.clientWidth - offsetX, ((1 - y) / 2) * canvas.clientHeight - offsetY);
    });
    const least = Math.min(...gaps);
    return least < PICK_PX ? gaps.indexOf(least) : null;
  }
}

function set(input, checked) {
  if (input && input.checked !== checked) input.click();
}

function lookThrough(index) {
  inputs.view.value = index;
  set(inputs.through, true);
}

function listenToControls(viewer) {
  const count = viewer.views.length;
  inputs.view.max = count - 1;
  form.addEventListener("input", ({ target }) => {
    viewer.failure = viewer.hovered = null;
    if (target === inputs.lasso && target.checked) inputs.through.checked = true;
    if (target === inputs.cameras) set(inputs.through, false);
    if (inputs.lasso && !inputs.through.checked) inputs.lasso.checked = false;
    viewer.through.arm(inputs.lasso?.checked);
    if ([inputs.view, inputs.through, inputs.lasso].includes(target)) viewer.turnTo(inputs.view.valueAsNumber);
    if (target === inputs.cameras) viewer.frameCameras(target.checked);
    viewer.redraw();
  });
  for (const button of form.querySelectorAll("[data-step]")) {
    button.onclick = () => {
      inputs.view.value = (inputs.view.valueAsNumber + Number(button.dataset.step) + count) % count;
      inputs.view.dispatchEvent(new Event("input", { bubbles: true }));
    };
  }
  inputs.view.addEventListener("pointerup", () => inputs.view.blur()); // or it would swallow the keys
  document.addEventListener("keydown", ({ key }) => key === "Escape" && set(inputs.lasso?.checked ? inputs.lasso : inputs.through, false));
}

function listenToCanvas(viewer) {
  let pressed;
  canvas.addEventListener("pointerdown", (event) => (pressed = event));
  canvas.addEventListener("click", (event) => {
    const index = viewer.cameraAt(event);
    if (index !== null && Math.hypot(event.x - pressed.x, event.y - pressed.y) < CLICK_PX) lookThrough(index);
  });
  canvas.addEventListener("pointermove", (event) => {
    const hovered = event.buttons ? null : viewer.cameraAt(event);
    if (hovered !== viewer.hovered) viewer.redraw();
    viewer.hovered = hovered;
  });
  darkScheme.addEventListener("change", () => viewer.redraw());
  new ResizeObserver(() => viewer.redraw()).observe(canvas);
}

function showPictureInstead(message) {
  const fallback = root.querySelector(".fallback");
  if (message) fallback.querySelector("p").textContent = message;
  [fallback.hidden, canvas.hidden, form.hidden] = [false, true, true];
}

async function start() {
  const context = canvas.getContext("webgl2", { antialias: true });
  if (!context) return showPictureInstead();
  const models = await Promise.all([root.dataset.scene, root.dataset.other].filter(Boolean).map(fetchScene)).catch(() => null);
  if (!models) return showPictureInstead("The 3D model did not load. Reload the page to try again.");
  const renderer = new THREE.WebGLRenderer({ canvas, context });
  renderer.setClearAlpha(0);
  const viewer = new Viewer(renderer, ...models);
  listenToControls(viewer);
  listenToCanvas(viewer);
  const named = new URLSearchParams(location.hash.slice(1)).get("through");
  const index = viewer.views.findIndex(({ name }) => name === named);
  if (index >= 0) lookThrough(index);
}

start();
