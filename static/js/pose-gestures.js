// Turns the mouse, fingers and keys into changes of a pose.

import { wrapped } from "./pose.js";

const DEGREES_A_LENGTH = 120; // of orbit, for a drag as long as the car
const WHEEL_NOTCH = 100; // its usual deltaY
const STEP = { length: 0.01, scale: 1.02, roll: 0.5, nearness: 0.04 };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const DRAGS = {
  move: ({ x, y }, across, down) => ({ x: x + across, y: y + down }),
  orbit: ({ azimuth, elevation, scale }, across, down) => ({
    azimuth: azimuth - (DEGREES_A_LENGTH * across) / scale,
    elevation: elevation + (DEGREES_A_LENGTH * down) / scale / 2, // heights vary far less
  }),
};
const KEYS = {
  "+": ({ scale }) => ({ scale: scale * STEP.scale }),
  "=": ({ scale }) => ({ scale: scale * STEP.scale }),
  "-": ({ scale }) => ({ scale: scale / STEP.scale }),
  "]": ({ roll }) => ({ roll: roll + STEP.roll }),
  "[": ({ roll }) => ({ roll: roll - STEP.roll }),
  ".": ({ nearness }) => ({ nearness: nearness + STEP.nearness }),
  ",": ({ nearness }) => ({ nearness: nearness - STEP.nearness }),
};

/** Where an event falls in an SVG's picture, with pixel centres at whole numbers. */
export function pixelOf(svg, { clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
  return [x - 0.5, y - 0.5];
}

/** One finger goes from `from` to `to` while another rests on `pivot`. The car stays under both. */
function pinched(pose, pivot, from, to) {
  const polar = ([x, y]) => [Math.max(Math.hypot(x - pivot[0], y - pivot[1]), 1), Math.atan2(y - pivot[1], x - pivot[0])];
  const [before, after, middle] = [from, to, [pose.x, pose.y]].map(polar);
  const [growth, turn] = [after[0] / before[0], after[1] - before[1]];
  const [x, y] = [Math.cos, Math.sin].map((part, axis) => pivot[axis] + growth * middle[0] * part(middle[1] + turn));
  return { x, y, scale: pose.scale * growth, roll: wrapped(pose.roll + (turn * 180) / Math.PI) };
}

/** `tool()` is "move", "orbit" or another. `change` takes a function from the pose to its new numbers. */
export function watchGestures(stage, tool, change) {
  const pointers = new Map();
  const drags = () => tool() in DRAGS;
  const dragOf = ({ shiftKey, buttons }) => DRAGS[(tool() === "orbit") === (shiftKey || buttons === 2) ? "move" : "orbit"];

  stage.addEventListener("contextmenu", (event) => drags() && event.preventDefault());
  stage.addEventListener("pointerdown", (event) => {
    if (!drags()) return;
    stage.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pixelOf(stage, event));
  });
  for (const end of ["pointerup", "pointercancel"]) stage.addEventListener(end, ({ pointerId }) => pointers.delete(pointerId));
  stage.addEventListener("pointermove", (event) => {
    const [from, to] = [pointers.get(event.pointerId), pixelOf(stage, event)];
    if (!from) return;
    pointers.set(event.pointerId, to);
    const pivot = [...pointers.values()].find((pixel) => pixel !== to);
    change((pose) => (pivot ? pinched(pose, pivot, from, to) : dragOf(event)(pose, to[0] - from[0], to[1] - from[1])));
  });
  stage.addEventListener("wheel", (event) => {
    if (!drags()) return;
    event.preventDefault();
    change(({ scale }) => ({ scale: scale * STEP.scale ** (-event.deltaY / WHEEL_NOTCH) }));
  }, { passive: false });

  document.addEventListener("keydown", (event) => {
    const arrow = ARROWS[event.key];
    const taken = event.target.matches(arrow ? "select, [type=range], [type=radio]" : "select");
    if (!drags() || taken || event.ctrlKey || event.metaKey || event.altKey || !(arrow || event.key in KEYS)) return;
    event.preventDefault();
    change(KEYS[event.key] ?? ((pose) => dragOf(event)(pose, ...arrow.map((way) => way * STEP.length * pose.scale))));
  });
}
