// The 3D view from one of the turntable's cameras, with that camera's frame behind the curves.

import * as THREE from "../vendor/three/three.min.js";
import { post } from "./files.js";
import { lassoShape, lassoTool } from "./lasso.js";
import { PanZoom } from "./panzoom.js";
import { Pinhole } from "./scene.js";

const [NEAR, FAR] = [0.05, 200];

export class LookThrough {
  index = null; // of the view whose picture is on show
  camera = new THREE.PerspectiveCamera();
  #wanted = null;

  /** `changed` is called for a redraw, with a message if something failed. */
  constructor(root, views, changed) {
    Object.assign(this, { root, views, changed, frames: JSON.parse(root.querySelector("#viewer-frames").textContent) });
    this.panZoom = new PanZoom(root);
    const shares = this.frames.map(({ box, size }) => box.map((side, i) => side / size[i % 2]));
    this.panZoom.home = [Math.min, Math.min, Math.max, Math.max].map((most, i) => most(...shares.map((box) => box[i])));
    this.panZoom.addEventListener("change", () => changed());
    this.lasso = lassoTool(this.panZoom, (region, shape) => this.erase(region, shape));
  }

  /** The camera moves only once its picture is ready, so the two never disagree. */
  async show(index) {
    if (this.#wanted === index) return;
    this.#wanted = index;
    const frame = this.frames[index];
    const picture = Object.assign(new Image(), { src: frame.picture, alt: "" });
    const failure = await picture.decode().catch(() => "This frame's picture did not load.");
    if (this.#wanted !== index) return;
    this.panZoom.cancel();
    this.panZoom.sheet.replaceChildren(picture);
    this.panZoom.glass.replaceChildren(...frame.lassos.map(lassoShape));
    this.panZoom.size = frame.size;
    this.root.querySelector(".frame-link").href = frame.page;
    this.index === null ? this.panZoom.fit() : this.panZoom.update();
    this.index = index;
    this.changed(failure);
    for (const step of [-1, 1]) new Image().src = this.frames.at((index + step) % this.frames.length).picture;
  }

  leave() {
    this.index = this.#wanted = null;
  }

  arm(armed) {
    this.panZoom.tool = armed ? this.lasso : null;
    this.root.dataset.tool = armed ? "lasso" : "pan";
  }

  /** The frame's camera, with its field of view cut to the part of the frame that is on show. */
  aimed() {
    const { camera } = this;
    const pinhole = new Pinhole(this.views[this.index], this.frames[this.index].size);
    camera.position.set(...pinhole.centre);
    camera.up.set(...pinhole.down).negate().normalize();
    camera.lookAt(new THREE.Vector3(...pinhole.forward).normalize().add(camera.position));
    camera.updateMatrixWorld();
    const onNearPlane = (x, y) => {
      const ray = new THREE.Vector3(...pinhole.rayThrough(x, y)).transformDirection(camera.matrixWorldInverse);
      return ray.multiplyScalar(-NEAR / ray.z);
    };
    const { left, top, right, bottom } = this.panZoom.box;
    const [first, last] = [onNearPlane(left, top), onNearPlane(right, bottom)];
    camera.projectionMatrix.makePerspective(first.x, last.x, first.y, last.y, NEAR, FAR);
    return camera;
  }

  async erase(region, shape) {
    try {
      await post(this.frames[this.index].save, { regions: JSON.stringify([region]) });
      location.reload();
    } catch (error) {
      shape.remove();
      this.changed(`The lasso was not saved. ${error.message}`);
    }
  }
}
