// Which of a view's curves another model lacks. They are compared as that view sees them,
// because a curve's place in its own picture is far surer than its depth.

import { cross, dot, scaled } from "./scene.js";

const CELL = 0.004; // car lengths; curves in neighbouring cells agree, so 2 to 3 cm apart
const CELLS = 512; // a side of the grid, which spans two car lengths
const DIRECTIONS = 8; // one bit each; neighbouring ones agree
const VOTERS = 4; // segments on each side that share a verdict, so that noise does not speckle

const bit = (direction) => 1 << (direction + DIRECTIONS) % DIRECTIONS;

/** Maps a point, at `start` in an array, to the grid. */
function gridSeenFrom(eye) {
  const distance = Math.hypot(...eye);
  const [back, right] = [eye, cross([0, 0, 1], eye)].map((axis) => scaled(axis, 1 / Math.hypot(...axis)));
  const up = cross(back, right);
  return (ends, start) => {
    const point = ends.subarray(start, start + 3);
    const cells = distance / (distance - dot(point, back)) / CELL;
    return [CELLS / 2 + cells * dot(point, right), CELLS / 2 + cells * dot(point, up)];
  };
}

/** Call `visit(segment, cell, direction)` for the cells along each segment. */
function walk(ends, toGrid, visit) {
  for (let segment = 0; 6 * segment < ends.length; segment++) {
    const [[x, y], [toX, toY]] = [toGrid(ends, 6 * segment), toGrid(ends, 6 * segment + 3)];
    const direction = Math.round((Math.atan2(toY - y, toX - x) / Math.PI + 1) * DIRECTIONS) % DIRECTIONS;
    const steps = Math.ceil(Math.hypot(toX - x, toY - y));
    for (let step = 0.5; step < steps; step++) {
      visit(segment, Math.floor(y + ((toY - y) * step) / steps) * CELLS + Math.floor(x + ((toX - x) * step) / steps), direction);
    }
  }
}

/** Split segment `ends` into those that no array of `rivals` has, and the rest. */
export function splitByDifference(ends, rivals, eye) {
  const [toGrid, grid] = [gridSeenFrom(eye), new Uint8Array(CELLS * CELLS)];
  const mark = (_, cell, direction) => {
    const near = bit(direction - 1) | bit(direction) | bit(direction + 1);
    for (const row of [-CELLS, 0, CELLS]) for (const column of [-1, 0, 1]) grid[cell + row + column] |= near;
  };
  for (const rival of rivals) walk(rival, toGrid, mark);
  const matched = new Uint8Array(ends.length / 6);
  walk(ends, toGrid, (segment, cell, direction) => (matched[segment] |= (grid[cell] >> direction) & 1));
  const parts = { own: [], shared: [] };
  matched.forEach((_, segment) => {
    const votes = matched.subarray(Math.max(segment - VOTERS, 0), segment + VOTERS + 1);
    const agreed = 2 * votes.reduce((sum, vote) => sum + vote) > votes.length;
    parts[agreed ? "shared" : "own"].push(...ends.subarray(6 * segment, 6 * segment + 6));
  });
  return parts;
}
