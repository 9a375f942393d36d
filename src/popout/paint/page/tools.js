// What a drag or a click means with each tool. Places are in the scene.

import { distance, distanceToPath, elementAt, placeOf, pointsNear } from "./elements.js";
import { edit } from "./outbox.js";
import { stage } from "./stage.js";
import { now, update, usesObjectModel } from "./state.js";

export const BRUSHES = ["mark", "prefer", "erase"];
// How each is drawn while it is dragged.
const LINKS = { merge: "merge", split: "cannot-link", "must-link": "must-link", "cannot-link": "cannot-link" };
const CLICK = 5; // A drag of fewer screen pixels is a click.
const DOT = 0.008; // Of the picture's side: the object model takes nothing wider for a click.

export function brushRadius(tool) {
  const radius = now.size * (tool === "mark" && now.plane ? 1 : 2.5);
  const isPrompt = tool === "mark" && usesObjectModel();
  return isPrompt ? Math.min(radius, DOT * Math.max(...now.scene.shape) * stage.zoom) : radius;
}

const placeAt = (at) => stage.toScene(at).map((value) => (now.plane ? +value.toFixed(2) : value));

export function begin(tool, label, at) {
  const where = now.plane ? { axis: now.plane.axis, slice: now.slice } : {};
  const points = tool === "box" || tool in LINKS ? [placeAt(at), placeAt(at)] : [placeAt(at)];
  stage.live = { tool, label, radius: brushRadius(tool) / stage.zoom, points, ...where, ...(tool in LINKS && { link: LINKS[tool] }) };
  extend(at);
}

export function extend(at) {
  const { live } = stage;
  const away = (point) => distance(stage.toScreen(point), at);
  if (live.tool === "attend") live.radius = Math.max(away(live.points[0]), 1) / stage.zoom;
  else if (live.tool === "box" || live.link) live.points[1] = placeAt(at);
  else if (live.tool !== "pick" && away(live.points.at(-1)) >= 2) live.points.push(placeAt(at));
}

export function finish(stroke, at) {
  const { tool, points } = stroke;
  const isClick = distance(stage.toScreen(points[0]), at) < CLICK;
  if (BRUSHES.includes(tool)) return brush(stroke);
  if (tool === "box" || tool === "attend") {
    return isClick ? edit("remove_shape", { tool, point: points[0], axis: stroke.axis ?? 0 }) : edit("draw", { stroke });
  }
  const elements = points.map((point) => elementAt(stage, point));
  if (elements.includes(null)) update({ notice: now.plane ? "That was outside the picture." : `There is no ${now.scene.noun} there.` });
  else if (tool === "pick") edit("pick", { element: elements[0] });
  else if (isClick || elements[0] === elements[1]) update({ notice: "Drag from one place to another." });
  else if (tool.endsWith("-link")) edit("link", { tool, elements });
  else edit(tool, { elements });
}

// On points, a stroke is the points that it covered, whichever way they are plotted later.
function brush(stroke) {
  const { tool, label } = stroke;
  const [path, radius] = [stroke.points.map(stage.toScreen), stroke.radius * stage.zoom];
  const drawn = now.plane ? stroke : { tool, label, elements: pointsNear(stage, path, radius) };
  if (tool === "erase") edit("draw", { stroke: drawn, links: crossedLinks(path, radius) });
  else if (drawn.elements?.length === 0) update({ notice: `There is no ${now.scene.noun} under that stroke.` });
  else edit("draw", { stroke: drawn });
}

function crossedLinks(path, radius) {
  // Places along the path, no further apart than the eraser is wide.
  const dense = path.flatMap((start, k) => {
    const end = path[k + 1] ?? start;
    const count = Math.ceil(distance(start, end) / radius) || 1;
    return Array.from({ length: count }, (_, step) => start.map((value, axis) => value + ((end[axis] - value) * step) / count));
  });
  const isCrossed = (ends) => ends.every(Boolean) && dense.some((at) => distanceToPath(at, ends.map(stage.toScreen)) <= radius);
  return now.painting.links.map((link) => link.elements).filter((elements) => isCrossed(elements.map(placeOf)));
}
