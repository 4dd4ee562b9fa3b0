// A pose as a person handles it, and the camera {K, R, t} that the server keeps.
//
// `azimuth`, `elevation` and `roll` are in degrees. The car's middle is at the pixel `x`, `y`, where
// one car length spans `scale` pixels. `nearness` is one over its distance. `centre` is the principal point.

const MIDDLE = [0, 0, 0.18]; // car lengths
const NEAREST_DEPTH = 0.05;
const RADIANS = Math.PI / 180;
const LIMITS = { elevation: [-20, 80], nearness: [0.02, 1.5], scale: [8, 1e5] };

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const turned = (angle) => [Math.cos(angle * RADIANS), Math.sin(angle * RADIANS)];

/** The camera's right, down and forward, in the car frame. */
function axesOf({ azimuth, elevation, roll }) {
  const [[cosA, sinA], [cosE, sinE], [cosR, sinR]] = [azimuth, elevation, roll].map(turned);
  const [right, down] = [[-sinA, cosA, 0], [sinE * cosA, sinE * sinA, -cosE]];
  const blend = (a, b) => right.map((value, axis) => a * value + b * down[axis]);
  return [blend(cosR, -sinR), blend(sinR, cosR), [-cosE * cosA, -cosE * sinA, -sinE]];
}

export function cameraOf(pose) {
  const { x, y, scale, nearness, centre } = pose;
  const [R, focal] = [axesOf(pose), scale / nearness];
  const middle = [(x - centre[0]) / scale, (y - centre[1]) / scale, 1 / nearness];
  const K = [[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1]];
  return { K, R, t: middle.map((value, axis) => value - dot(R[axis], MIDDLE)) };
}

export function poseOf({ K, R, t }) {
  const [azimuth, elevation] = [Math.atan2(-R[2][1], -R[2][0]) / RADIANS, Math.atan2(-R[2][2], Math.hypot(R[2][0], R[2][1])) / RADIANS];
  const [right, down] = axesOf({ azimuth, elevation, roll: 0 });
  const roll = Math.atan2(-dot(R[0], down), dot(R[0], right)) / RADIANS;
  const [across, below, depth] = t.map((value, axis) => value + dot(R[axis], MIDDLE));
  const [scale, centre] = [K[0][0] / depth, [K[0][2], K[1][2]]];
  return { azimuth, elevation, roll, x: centre[0] + scale * across, y: centre[1] + scale * below, scale, nearness: 1 / depth, centre };
}

/** A three-quarter view from a person's height, which fills a box. */
export function poseInBox([left, top, right, bottom], size) {
  const [x, y, centre] = [(left + right) / 2, (top + bottom) / 2, size.map((side) => (side - 1) / 2)];
  return { azimuth: 45, elevation: 8, roll: 0, x, y, scale: 0.85 * (right - left), nearness: 0.6, centre };
}

/** The pose with some numbers replaced, each kept within its limits. */
export function changed(pose, numbers) {
  const within = ([name, value]) => [name, name in LIMITS ? Math.min(Math.max(value, LIMITS[name][0]), LIMITS[name][1]) : value];
  return { ...pose, ...Object.fromEntries(Object.entries(numbers).map(within)) };
}

/** An angle in degrees, from -180 to 180. */
export const wrapped = (angle) => angle - 360 * Math.round(angle / 360);

export function between(from, to, share) {
  const gap = (name) => (["azimuth", "roll"].includes(name) ? wrapped(to[name] - from[name]) : to[name] - from[name]);
  const numbers = Object.keys(to).filter((name) => name !== "centre");
  return { ...to, ...Object.fromEntries(numbers.map((name) => [name, to[name] - (1 - share) * gap(name)])) };
}

/** The index of the view whose side of the car the camera stands on. */
export function nearestView(views, pose) {
  const { R, t } = cameraOf(pose);
  const [x, y] = [0, 1].map((axis) => -dot(R.map((row) => row[axis]), t));
  const facing = views.map(({ centre }) => (centre[0] * x + centre[1] * y) / Math.hypot(centre[0], centre[1]));
  return facing.indexOf(Math.max(...facing));
}

/** SVG path data for pairs of segment ends. SVG puts pixel centres at halves. */
export function pathOf(ends, pose) {
  const { K, R, t } = cameraOf(pose);
  function pixel(at) {
    const point = ends.subarray(at, at + 3);
    const zoom = K[0][0] / Math.max(dot(R[2], point) + t[2], NEAREST_DEPTH);
    return [0, 1].map((axis) => (K[axis][2] + 0.5 + zoom * (dot(R[axis], point) + t[axis])).toFixed(1)).join(" ");
  }
  let path = "";
  for (let at = 0; at < ends.length; at += 6) {
    const continues = [0, 1, 2].every((axis) => ends[at + axis] === ends[at + axis - 3]);
    path += `${continues ? "" : `M${pixel(at)}`} ${pixel(at + 3)}`;
  }
  return path;
}
