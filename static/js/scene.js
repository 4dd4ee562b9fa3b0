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
