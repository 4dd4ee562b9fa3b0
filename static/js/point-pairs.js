// Point pairs: a click on the photo, and a click on the same point of the car in a turntable frame.

import { pixelOf } from "./pose-gestures.js";

const SVG = "http://www.w3.org/2000/svg";
const PIN_RADIUS_PX = 3.5;

function element(name, attributes, ...children) {
  const made = document.createElementNS(SVG, name);
  for (const [attribute, value] of Object.entries(attributes)) made.setAttribute(attribute, value);
  made.append(...children);
  return made;
}

/** Each mark is a pixel and its number. A pin keeps its size on the screen, whatever the picture's. */
function drawPins(svg, marks, waiting) {
  const size = 1 / (svg.getScreenCTM()?.a || 1);
  const pin = ([x, y], text, kind = "") =>
    element("g", { class: kind, transform: `translate(${x + 0.5} ${y + 0.5}) scale(${size})` }, element("circle", { r: PIN_RADIUS_PX }), element("text", { x: 6, y: -6 }, text));
  svg.querySelector(".pins").replaceChildren(...marks.map((mark) => pin(...mark)), ...(waiting ? [pin(waiting, "?", "waiting")] : []));
}

export class PointPairs {
  frames = [];
  pairs = [];
  clicked = {};
  active = false;

  /** `send(action, fields)` asks the server, and gives nothing if that failed. */
  constructor(form, send, say) {
    [this.photo, this.picture, this.list] = ["#stage", "#frame", "#pairs"].map((selector) => form.querySelector(selector));
    Object.assign(this, { send, say, slider: form.elements.view, fewest: Number(form.dataset.minPairs) });
    this.photo.addEventListener("click", (event) => this.click("photo", pixelOf(this.photo, event)));
    this.picture.addEventListener("click", (event) => this.click("frame", pixelOf(this.picture, event)));
    this.slider.addEventListener("input", () => this.turnTo(this.slider.valueAsNumber));
    new ResizeObserver(() => this.draw()).observe(this.photo);
  }

  get frame() {
    return this.frames[this.slider.valueAsNumber];
  }

  get advice() {
    if (this.clicked.photo) return "Now click the same point in the frame.";
    if (this.clicked.frame) return "Now click the same point in the photo.";
    if (this.pairs.length >= this.fewest) return "Refine now, or add more pairs.";
    return `Choose a frame like the photo. Click a corner of a lamp or window, or a hub, in both. It takes ${this.fewest} pairs or more, far apart.`;
  }

  load({ frames, pairs }) {
    Object.assign(this, { frames, pairs, clicked: {} });
    this.slider.max = frames.length - 1;
  }

  /** It opens on the last pair's frame, or else on the view of that index. */
  show(active, view) {
    this.active = active;
    const latest = this.frames.findIndex(({ id }) => id === this.pairs.at(-1)?.frame);
    if (active) this.turnTo(latest < 0 ? view : latest);
    else this.draw();
  }

  turnTo(index) {
    this.slider.value = index;
    const { url, size: [width, height], viewBox } = this.frame;
    this.picture.setAttribute("viewBox", viewBox);
    for (const [name, value] of Object.entries({ href: url, width, height })) this.picture.querySelector("image").setAttribute(name, value);
    delete this.clicked.frame;
    this.draw();
  }

  click(side, pixel) {
    if (!this.active) return;
    this.clicked[side] = pixel;
    const { photo, frame } = this.clicked;
    if (!photo || !frame) return this.draw();
    this.clicked = {};
    this.update("addPair", { frame: this.frame.id, photo_x: photo[0], photo_y: photo[1], frame_x: frame[0], frame_y: frame[1] });
  }

  async update(action, fields) {
    this.draw();
    const reply = await this.send(action, fields);
    if (!reply) return;
    this.pairs = reply.pairs;
    this.draw();
  }

  draw() {
    const numbered = this.active ? this.pairs.map((pair, index) => ({ ...pair, number: index + 1 })) : [];
    const here = numbered.filter(({ frame }) => frame === this.frame.id);
    drawPins(this.photo, numbered.map((pair) => [pair.in_photo, pair.number]), this.active && this.clicked.photo);
    drawPins(this.picture, here.map((pair) => [pair.in_frame, pair.number]), this.clicked.frame);
    this.list.replaceChildren(...numbered.map((pair) => this.remover(pair)));
    if (this.active) this.say(this.advice);
  }

  remover({ id, number }) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: `${number} ×`, ariaLabel: `Remove pair ${number}` });
    button.addEventListener("click", () => this.update("removePair", { pair: id }));
    return button;
  }
}
