// Zooms and pans a frame by mouse, touch and buttons, and hands other drags to a tool.

const [MIN_ZOOM, MAX_ZOOM] = [0.9, 24]; // 1 shows the whole frame
const BUTTON_STEP = 1.5;
const ZOOM_PER_WHEEL_PX = 0.002;
const WHEEL_LINE_PX = 32;
const MIDDLE_BUTTON = 1;

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export const svgElement = (tag, attributes) => setAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);

/**
 * `root` holds a `.sheet`, which is laid where the frame is, under a `.glass`: an SVG in the frame's
 * pixels. A `tool` has `start`, `move`, `end` and `cancel`. With none, a drag pans.
 */
export class PanZoom extends EventTarget {
  tool = null;
  size = [1, 1];
  home = [0, 0, 1, 1]; // the box to fit, in shares of the frame
  look = { x: 0.5, y: 0.5, zoom: 1 }; // the centre is in shares too, so it suits the next frame
  #pointers = new Map();
  #working = null; // the tool that has the present drag
  #spaceHeld = false;

  constructor(root) {
    super();
    [this.sheet, this.glass] = [".sheet", ".glass"].map((selector) => root.querySelector(selector));
    const on = (type, listener) => this.glass.addEventListener(type, listener.bind(this), { passive: false });
    on("pointerdown", this.#press);
    on("pointermove", this.#drag);
    on("pointerup", this.#release);
    on("pointercancel", this.#release);
    on("wheel", this.#scroll);
    on("contextmenu", (event) => this.tool && event.preventDefault());
    for (const type of ["keydown", "keyup"]) document.addEventListener(type, (event) => this.#key(event));
    addEventListener("blur", () => this.#holdSpace(false));
    const buttons = { in: () => this.zoomBy(BUTTON_STEP), out: () => this.zoomBy(1 / BUTTON_STEP), fit: () => this.fit() };
    for (const button of root.querySelectorAll("[data-zoom]")) button.onclick = buttons[button.dataset.zoom];
    new ResizeObserver(() => this.update()).observe(this.glass.parentElement);
  }

  /** Screen pixels to one of the frame's. */
  get scale() {
    const { width, height } = this.#bounds;
    return this.look.zoom * Math.min(width / this.size[0], height / this.size[1]);
  }

  /** The part of the frame's plane that is on show. */
  get box() {
    const [width, height] = [this.#bounds.width / this.scale, this.#bounds.height / this.scale];
    return new DOMRect(this.look.x * this.size[0] - width / 2, this.look.y * this.size[1] - height / 2, width, height);
  }

  get #bounds() {
    return this.glass.parentElement.getBoundingClientRect();
  }

  pixelOf({ clientX, clientY }) {
    const { box, scale } = this;
    return [box.x + (clientX - this.#bounds.x) / scale, box.y + (clientY - this.#bounds.y) / scale];
  }

  fit() {
    const [left, top, right, bottom] = this.home;
    this.look = { x: (left + right) / 2, y: (top + bottom) / 2, zoom: 1 };
    this.zoomBy(Math.min(this.box.width / this.size[0] / (right - left), this.box.height / this.size[1] / (bottom - top)));
  }

  /** Zoom, and bring the pixel under the pointer `from` to the pointer `to`. */
  zoomBy(factor, from, to = from) {
    const held = from && this.pixelOf(from);
    this.look.zoom = clamp(this.look.zoom * factor, MIN_ZOOM, MAX_ZOOM);
    if (held) {
      const [x, y] = this.pixelOf(to);
      this.look.x = clamp(this.look.x + (held[0] - x) / this.size[0], 0, 1);
      this.look.y = clamp(this.look.y + (held[1] - y) / this.size[1], 0, 1);
    }
    this.update();
  }

  update() {
    const { box, scale } = this;
    this.glass.setAttribute("viewBox", [box.x, box.y, box.width, box.height].join(" "));
    const [width, height] = scaledSides(this.size, scale);
    Object.assign(this.sheet.style, { width, height, translate: scaledSides([-box.x, -box.y], scale).join(" ") });
    this.dispatchEvent(new Event("change"));
  }

  cancel() {
    this.#working?.cancel();
    this.#working = null;
  }

  #press(event) {
    this.glass.setPointerCapture(event.pointerId);
    this.glass.focus({ preventScroll: true }); // takes the keys back from a slider
    if (event.button === MIDDLE_BUTTON) event.preventDefault();
    this.#pointers.set(event.pointerId, event);
    if (this.#pointers.size > 1) return this.cancel(); // the first finger began a pinch, not a stroke
    this.#working = this.#spaceHeld || event.button === MIDDLE_BUTTON ? null : this.tool;
    this.#working?.start(this.pixelOf(event), event);
  }

  #drag(event) {
    if (!this.#pointers.has(event.pointerId)) return;
    if (this.#working) return this.#working.move(this.pixelOf(event));
    const before = grip([...this.#pointers.values()]);
    const after = grip([...this.#pointers.set(event.pointerId, event).values()]);
    this.zoomBy(after.spread / before.spread, before, after);
  }

  #release(event) {
    this.#pointers.delete(event.pointerId);
    if (event.type === "pointercancel") return this.cancel();
    this.#working?.end();
    this.#working = null;
  }

  #scroll(event) {
    event.preventDefault();
    this.zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? WHEEL_LINE_PX : 1) * ZOOM_PER_WHEEL_PX), event);
  }

  #key(event) {
    if (event.key === "Escape" && this.#working) {
      this.#pointers.clear();
      this.cancel();
    }
    if (event.key !== " ") return;
    this.#holdSpace(event.type === "keydown" && this.glass.matches(":hover"));
    if (this.#spaceHeld) event.preventDefault();
  }

  #holdSpace(held) {
    this.#spaceHeld = held;
    this.glass.classList.toggle("panning", held);
    if (held) this.glass.focus({ preventScroll: true });
  }
}

const scaledSides = (sides, scale) => sides.map((side) => `${side * scale}px`);

/** Where one or two fingers are, and how far apart. */
function grip([one, other = one]) {
  const spread = Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
  return { clientX: (one.clientX + other.clientX) / 2, clientY: (one.clientY + other.clientY) / 2, spread };
}
