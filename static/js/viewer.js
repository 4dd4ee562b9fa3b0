// The 3D view of a build, in the car frame: x forward, y left, z up, and a length of 1.

import * as THREE from "../vendor/three/three.min.js";
import { unpackScene } from "./scene.js";

const FIELD_OF_VIEW_DEG = 24;
const FIRST_EYE = [1.42, 1.3, 0.5]; // a three-quarter view from about a person's height
const CURVE_WIDTH = 0.0015; // of the canvas, so that a phone shows the same drawing
const FACING_STEPS = 1.5; // a view fades out over this many of the table's steps
const HULL_SETBACK = 0.13; // sills and arches lie this far behind the hull, along a glancing ray
const FRUSTUM_DEPTH = 0.22;
const RIM_SEGMENTS = 48;
const TONES = {
  light: { curve: "#20234a", raw: "#c2410c", hull: "#d9dbe8", guide: "#b9bccb", accent: "#4f56d9" },
  dark: { curve: "#dfe2ff", raw: "#fdba74", hull: "#4a4e60", guide: "#4d5162", accent: "#9aa0ff" },
};

const root = document.getElementById("viewer");
const [canvas, hint, form] = ["canvas", ".hint", "form"].map((selector) => root.querySelector(selector));
const darkScheme = matchMedia("(prefers-color-scheme: dark)");

function lines(ends, linewidth = 1) {
  const geometry = new THREE.LineSegmentsGeometry().setPositions(ends);
  return new THREE.LineSegments2(geometry, new THREE.LineMaterial({ linewidth, transparent: true, depthWrite: false }));
}

function hullMesh({ vertices, faces }) {
  const geometry = new THREE.BufferGeometry();
  geometry.setAttribute("position", new THREE.BufferAttribute(vertices, 3));
  geometry.setIndex(new THREE.BufferAttribute(faces, 1));
  geometry.computeVertexNormals();
  geometry.computeBoundingBox();
  return new THREE.Mesh(geometry, new THREE.MeshLambertMaterial());
}

/** The segments of a closed curve, given its point at an angle. */
function ring(pointAt, segments) {
  const angle = (step) => (2 * Math.PI * step) / segments;
  return Array.from({ length: segments }, (_, step) => [pointAt(angle(step)), pointAt(angle(step + 1))]).flat(2);
}

/** A rim is the circle through its top and bottom that runs along the car. */
function rimEnds([top, bottom]) {
  const centre = top.map((value, axis) => (value + bottom[axis]) / 2);
  const up = top.map((value, axis) => value - centre[axis]);
  const ahead = [Math.hypot(...up), 0, 0];
  return ring((angle) => centre.map((value, axis) => value + up[axis] * Math.cos(angle) + ahead[axis] * Math.sin(angle)), RIM_SEGMENTS);
}

function frustumEnds({ centre, corners }) {
  const far = corners.map((ray) => ray.map((value, axis) => centre[axis] + FRUSTUM_DEPTH * value));
  return far.flatMap((corner, i) => [centre, corner, corner, far[(i + 1) % far.length]]).flat();
}

/** A circle on the ground, with an arrow at the car's front. */
function groundEnds() {
  const arrow = [0.64, 0.035, 0, 0.68, 0, 0, 0.68, 0, 0, 0.64, -0.035, 0];
  return [...ring((angle) => [0.6 * Math.cos(angle), 0.6 * Math.sin(angle), 0], 4 * RIM_SEGMENTS), ...arrow];
}

const azimuthOf = ([x, y]) => Math.atan2(y, x);
const angleBetween = (a, b) => Math.acos(Math.cos(a - b));

class Viewer {
  constructor(renderer, model) {
    this.renderer = renderer;
    this.views = model.views.map((view) => ({
      ...view,
      azimuth: azimuthOf(view.centre),
      refined: lines(view.refined),
      raw: lines(view.raw),
      frustum: lines(frustumEnds(view), 1.2),
    }));
    this.hull = hullMesh(model.hull);
    this.rims = lines(model.rims.flatMap(rimEnds), 3);
    this.ground = lines(groundEnds());
    this.lamp = new THREE.DirectionalLight("white", 1.5);
    const sky = new THREE.HemisphereLight("white", "#777777", 1.8);
    sky.position.set(0, 0, 1);
    const perView = this.views.flatMap(({ refined, raw, frustum }) => [refined, raw, frustum]);
    this.scene = new THREE.Scene().add(this.hull, this.rims, this.ground, this.lamp, sky, ...perView);

    this.camera = new THREE.PerspectiveCamera(FIELD_OF_VIEW_DEG, 1, 0.05, 200);
    this.camera.up.set(0, 0, 1);
    this.camera.position.set(...FIRST_EYE);
    this.controls = Object.assign(new THREE.OrbitControls(this.camera, canvas), { minDistance: 0.7, maxDistance: 60 });
    this.controls.target.set(0, 0, 0.36 * this.hull.geometry.boundingBox.max.z);
    this.controls.update();
    this.controls.addEventListener("change", () => this.redraw());
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.draw();
    });
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = canvas;
    const tones = TONES[darkScheme.matches ? "dark" : "light"];
    this.renderer.setDrawingBufferSize(width, height, Math.min(devicePixelRatio, 2));
    this.camera.aspect = width / height;
    this.camera.zoom = Math.min(this.camera.aspect / 1.6, 1);
    this.camera.updateProjectionMatrix();
    this.showViews(tones);
    this.showHull(tones);
    this.rims.visible = form.elements.rims.checked;
    this.rims.material.color.set(tones.accent);
    this.ground.material.color.set(tones.guide);
    this.renderer.render(this.scene, this.camera);
    root.dataset.drawn = "";
  }

  /** Each view has its own curves, so showing those that face the eye leaves the far side out. */
  showViews(tones) {
    const { views: mode, view: slider, raw, cameras } = form.elements;
    const eye = azimuthOf(this.camera.position.toArray());
    const away = this.views.map(({ azimuth }) => angleBetween(azimuth, eye));
    const nearest = Math.min(...away);
    if (mode.value !== "one") slider.value = away.indexOf(nearest);
    const reach = (FACING_STEPS * 2 * Math.PI) / this.views.length;
    const opacityOf = {
      facing: (index) => Math.max(1 - (away[index] - nearest) / reach, 0) ** 2,
      one: (index) => Number(index === slider.valueAsNumber),
      all: () => 0.4,
    }[mode.value];
    this.views.forEach((view, index) => {
      const [shown, other] = raw.checked ? [view.raw, view.refined] : [view.refined, view.raw];
      shown.material.opacity = opacityOf(index);
      shown.material.linewidth = Math.max(canvas.clientWidth * CURVE_WIDTH, 0.8);
      shown.material.color.set(raw.checked ? tones.raw : tones.curve);
      [shown.visible, other.visible] = [shown.material.opacity > 0 && shown.geometry.instanceCount > 0, false];
      view.frustum.visible = cameras.checked;
      view.frustum.material.color.set(index === slider.valueAsNumber ? tones.accent : tones.guide);
    });
    hint.value = `${this.views[slider.valueAsNumber].name} · Drag to orbit, scroll to zoom`;
  }

  /** Even unseen, the hull hides what is behind it. Scaled about the eye, it recedes but looks the same. */
  showHull(tones) {
    const eye = this.camera.position;
    const growth = HULL_SETBACK / eye.length();
    this.hull.scale.setScalar(1 + growth);
    this.hull.position.copy(eye).multiplyScalar(-growth);
    this.hull.visible = form.elements.hull.checked || form.elements.views.value !== "one";
    this.hull.material.colorWrite = form.elements.hull.checked;
    this.hull.material.color.set(tones.hull);
    this.lamp.position.copy(eye).setZ(eye.z + eye.length());
  }

  /** Move the eye to a view's side of the car, at its present distance. */
  turnTo(index) {
    const { position } = this.camera;
    const distance = position.length();
    position.set(...this.views[index].centre).setLength(distance);
    this.controls.update();
  }

  /** Step back far enough to take in the ring of cameras, or return to the car. */
  frameCameras(shown) {
    const radius = Math.hypot(...this.views[0].centre);
    this.camera.position.set(...FIRST_EYE);
    if (shown) this.camera.position.setZ(1).setLength(4.2 * radius);
    this.controls.update();
  }
}

function showPictureInstead(message) {
  const fallback = root.querySelector(".fallback");
  if (message) fallback.querySelector("p").textContent = message;
  [fallback.hidden, canvas.hidden, form.hidden] = [false, true, true];
}

async function start() {
  const context = canvas.getContext("webgl2", { antialias: true });
  if (!context) return showPictureInstead();
  const reply = await fetch(root.dataset.scene).catch(() => null);
  if (!reply?.ok) return showPictureInstead("The 3D model did not load. Reload the page to try again.");
  const renderer = new THREE.WebGLRenderer({ canvas, context });
  renderer.setClearAlpha(0);
  const viewer = new Viewer(renderer, unpackScene(await reply.arrayBuffer()));
  form.elements.view.max = viewer.views.length - 1;
  form.addEventListener("input", ({ target }) => {
    if (target.name === "view") viewer.turnTo(target.valueAsNumber);
    if (target.name === "cameras") viewer.frameCameras(target.checked);
    viewer.redraw();
  });
  darkScheme.addEventListener("change", () => viewer.redraw());
  new ResizeObserver(() => viewer.redraw()).observe(canvas);
}

start();
