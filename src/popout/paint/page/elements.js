// Between the scene's elements, which are pixels, points or nodes, and their places in the plane.

import { now } from "./state.js";

export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

// Null for a row with a gap, or a voxel of another slice.
export function placeOf(element) {
  const { scene, plane, places, slice } = now;
  if (!plane) return Number.isNaN(places[2 * element]) ? null : [places[2 * element], places[2 * element + 1]];
  const indices = scene.shape.map((side, k) => Math.floor(element / scene.shape.slice(k + 1).reduce((a, b) => a * b, 1)) % side);
  if (indices.length === 3 && indices.splice(plane.axis, 1)[0] !== slice) return null;
  return indices.reverse();
}

// The pixel at a place, or the nearest point within `reach` on the screen; or null.
export function elementAt(stage, place, reach = 40) {
  const { scene, plane, slice } = now;
  if (plane) {
    const [x, y] = place.map(Math.round);
    if (x < 0 || y < 0 || x >= plane.width || y >= plane.height) return null;
    const indices = scene.shape.length === 3 ? [y, x].toSpliced(plane.axis, 0, slice) : [y, x];
    return indices.reduce((flat, index, k) => flat * scene.shape[k] + index);
  }
  const at = stage.toScreen(place);
  let [nearest, least] = [null, reach];
  eachPoint(stage, 1, (element, x, y) => {
    const away = Math.hypot(x - at[0], y - at[1]);
    if (away < least) [nearest, least] = [element, away];
  });
  return nearest;
}

// The points within `radius` of a path on the screen.
export function pointsNear(stage, path, radius) {
  const [left, top, right, bottom] = [-1, 1].flatMap((sign) => [0, 1].map((k) => sign * (Math.max(...path.map((at) => sign * at[k])) + radius)));
  const found = [];
  eachPoint(stage, 1, (element, x, y) => {
    if (x >= left && x <= right && y >= top && y <= bottom && distanceToPath([x, y], path) <= radius) found.push(element);
  });
  return found;
}

// Visits every `step`th point that has a place, with its x and y on the screen.
export function eachPoint({ offset, zoom, down }, step, visit) {
  const { places } = now;
  for (let element = 0; 2 * element < places.length; element += step) {
    const x = offset[0] + zoom * places[2 * element];
    if (!Number.isNaN(x)) visit(element, x, offset[1] + zoom * down[1] * places[2 * element + 1]);
  }
}

export function distanceToPath(point, path) {
  return path.reduce((least, start, k) => {
    const [dx, dy] = (path[k + 1] ?? start).map((end, axis) => end - start[axis]);
    const along = Math.min(Math.max(((point[0] - start[0]) * dx + (point[1] - start[1]) * dy) / (dx * dx + dy * dy || 1), 0), 1);
    return Math.min(least, distance(point, [start[0] + along * dx, start[1] + along * dy]));
  }, Infinity);
}
