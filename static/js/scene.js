// Reads what reconstruction/scene.py packs.

/** The car's hull, rims and views, with its length as 1. Curves come as pairs of segment ends. */
export function unpackScene(buffer) {
  const headerBytes = new DataView(buffer).getUint32(0, true);
  const { step, sizes, rims, views } = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, headerBytes)));
  let offset = 4 + headerBytes;
  function next(Kind) {
    const array = new Kind(buffer, offset, sizes.shift());
    offset += array.byteLength;
    return array;
  }
  const nextPoints = () => Float32Array.from(next(Int16Array), (value) => value * step);
  const nextCurves = () => segmentsOf(next(Uint16Array), nextPoints());
  return {
    hull: { vertices: nextPoints(), faces: next(Uint16Array) },
    views: views.map((view) => ({ ...view, refined: nextCurves(), raw: nextCurves() })),
    rims,
  };
}

function segmentsOf(lengths, points) {
  const ends = new Float32Array(2 * (points.length - 3 * lengths.length));
  let [point, filled] = [0, 0];
  for (const length of lengths) {
    for (let i = point; i < point + length - 1; i++, filled += 6) ends.set(points.subarray(3 * i, 3 * i + 6), filled);
    point += length;
  }
  return ends;
}

export async function fetchScene(url) {
  const reply = await fetch(url);
  if (!reply.ok) throw new Error(`The server failed with status ${reply.status}.`);
  return unpackScene(await reply.arrayBuffer());
}

export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
export const scaled = (a, factor) => a.map((value) => value * factor);
const minus = (a, b) => a.map((value, axis) => value - b[axis]);

/** A view's camera. Its pixels are the upload's, counted as SVG does: centres lie at halves. */
export class Pinhole {
  /** The rays through the frame's corners fix it: on the image plane, their tips make a rectangle. */
  constructor({ centre, corners: [first, right, last, below] }, [width, height]) {
    const [opposite, beside] = [cross(last, below), cross(right, last)];
    this.centre = centre;
    this.first = first;
    this.across = scaled(minus(scaled(right, dot(first, opposite) / dot(right, opposite)), first), 1 / width);
    this.down = scaled(minus(scaled(below, dot(first, beside) / dot(below, beside)), first), 1 / height);
    this.forward = cross(this.across, this.down);
    this.inverse = [cross(this.down, first), cross(first, this.across), this.forward];
  }

  rayThrough(x, y) {
    return this.first.map((value, axis) => value + (x - 0.5) * this.across[axis] + (y - 0.5) * this.down[axis]);
  }

  project(point) {
    const ray = minus(point, this.centre);
    const [x, y, depth] = this.inverse.map((row) => dot(row, ray));
    return [x / depth + 0.5, y / depth + 0.5];
  }
}
