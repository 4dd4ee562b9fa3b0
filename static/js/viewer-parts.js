// What the 3D view is made of, in the car frame: x forward, y left, z up, and a length of 1.

import * as THREE from "../vendor/three/three.min.js";
import { splitByDifference } from "./differences.js";

const FRUSTUM_DEPTH = 0.22;
const RIM_SEGMENTS = 48;
const FACING_STEPS = 1.5; // a view fades out over this many of the table's steps
const ALL_VIEWS_OPACITY = 0.4;
const RIVAL_VIEWS = 3; // a curve that the three nearest views lack is not just missed by one

export function lines(ends, linewidth = 1) {
  const geometry = new THREE.LineSegmentsGeometry().setPositions(ends);
  return new THREE.LineSegments2(geometry, new THREE.LineMaterial({ linewidth, transparent: true, depthWrite: false }));
}

export function hullMesh({ vertices, faces }) {
  const geometry = new THREE.BufferGeometry();
  geometry.setAttribute("position", new THREE.BufferAttribute(vertices, 3));
  geometry.setIndex(new THREE.BufferAttribute(faces, 1));
  geometry.computeVertexNormals();
  geometry.computeBoundingBox();
  return new THREE.Mesh(geometry, new THREE.MeshLambertMaterial({ transparent: true }));
}

/** The segments of a closed curve, given its point at an angle. */
function ring(pointAt, segments) {
  const angle = (step) => (2 * Math.PI * step) / segments;
  return Array.from({ length: segments }, (_, step) => [pointAt(angle(step)), pointAt(angle(step + 1))]).flat(2);
}

/** A rim is the circle through its top and bottom that runs along the car. */
export function rimEnds([top, bottom]) {
  const centre = top.map((value, axis) => (value + bottom[axis]) / 2);
  const up = top.map((value, axis) => value - centre[axis]);
  const ahead = [Math.hypot(...up), 0, 0];
  return ring((angle) => centre.map((value, axis) => value + up[axis] * Math.cos(angle) + ahead[axis] * Math.sin(angle)), RIM_SEGMENTS);
}

export function frustumEnds({ centre, corners }) {
  const far = corners.map((ray) => ray.map((value, axis) => centre[axis] + FRUSTUM_DEPTH * value));
  return far.flatMap((corner, i) => [centre, corner, corner, far[(i + 1) % far.length]]).flat();
}

/** A circle on the ground, with an arrow at the car's front. */
export function groundEnds() {
  const arrow = [0.64, 0.035, 0, 0.68, 0, 0, 0.68, 0, 0, 0.64, -0.035, 0];
  return [...ring((angle) => [0.6 * Math.cos(angle), 0.6 * Math.sin(angle), 0], 4 * RIM_SEGMENTS), ...arrow];
}

export const azimuthOf = ([x, y]) => Math.atan2(y, x);

/** One model's curves. Each view has its own, so showing those that face the eye leaves the far side out. */
export class Car {
  group = new THREE.Group();
  rival = null; // the car that is laid over this one
  #made = new Map();

  constructor({ views }) {
    this.views = views;
  }

  /** The views, each with its angle from an azimuth, the nearest first. */
  around(azimuth) {
    const angles = this.views.map((view, index) => ({ view, index, away: Math.acos(Math.cos(azimuthOf(view.centre) - azimuth)) }));
    return angles.sort((a, b) => a.away - b.away);
  }

  /** `colours` has one for the curves that are this car's `own`, and perhaps one for the `shared`. */
  show({ mode, azimuth, kind, colours, linewidth }) {
    for (const line of this.group.children) line.visible = false;
    const around = this.around(azimuth);
    const reach = (FACING_STEPS * 2 * Math.PI) / around.length;
    around.forEach(({ view, index, away }, rank) => {
      const facing = Math.max(1 - (away - around[0].away) / reach, 0) ** 2;
      const opacity = { facing, one: Number(rank === 0), all: ALL_VIEWS_OPACITY }[mode];
      if (!opacity) return;
      for (const [part, line] of Object.entries(this.#linesOf(view, `${kind} ${index}`, kind))) {
        line.visible = Boolean(colours[part]) && line.geometry.instanceCount > 0;
        line.renderOrder = Number(part === "own");
        line.material.setValues({ opacity, linewidth, color: colours[part] ?? "black" });
      }
    });
  }

  #linesOf(view, key, kind) {
    if (!this.#made.has(key)) {
      const rivals = this.rival?.around(azimuthOf(view.centre)).slice(0, RIVAL_VIEWS);
      const parts = rivals ? splitByDifference(view[kind], rivals.map((each) => each.view[kind]), view.centre) : { own: view[kind] };
      const made = Object.entries(parts).map(([part, ends]) => [part, lines(ends)]);
      this.group.add(...made.map(([, line]) => line));
      this.#made.set(key, Object.fromEntries(made));
    }
    return this.#made.get(key);
  }
}
