// Drawing points and nodes, with their edges, names and axes.

import { eachPoint, placeOf } from "./elements.js";
import { now } from "./state.js";

export const MARGINS = [72, 10, 10, 44]; // Left, top, right and bottom, around the axes.
const MOST_DRAWN = 50000;
const MOST_NAMED = 60;

export function boundsOf(places) {
  const bounds = [Infinity, Infinity, -Infinity, -Infinity];
  places.forEach((value, k) => {
    if (value < bounds[k % 2]) bounds[k % 2] = value;
    if (value > bounds[2 + (k % 2)]) bounds[2 + (k % 2)] = value;
  });
  return bounds.map((value, k) => value + (bounds[k % 2] === bounds[2 + (k % 2)] ? (k < 2 ? -1 : 1) : 0));
}

export const dotRadius = (stage) => Math.min(Math.max((130 / Math.sqrt(now.places.length)) * Math.sqrt(stage.zoom / stage.fitted), 1), 5);

export function drawPoints(context, stage) {
  const { edges, names, shape } = now.scene;
  const radius = dotRadius(stage);
  const colours = !stage.isHidden && stage.layer;
  context.beginPath();
  for (const [first, second] of edges) {
    context.moveTo(...stage.toScreen(placeOf(first)));
    context.lineTo(...stage.toScreen(placeOf(second)));
  }
  context.strokeStyle = edges.length > 1500 ? "#ffffff14" : "#ffffff2a";
  context.stroke();
  eachPoint(stage, Math.ceil(shape[0] / MOST_DRAWN), (element, x, y) => {
    context.fillStyle = colours ? `rgb(${colours.subarray(4 * element, 4 * element + 3)})` : "#969ba5";
    context.beginPath();
    context.arc(x, y, radius, 0, 7);
    context.fill();
  });
  context.fillStyle = "#c8ccd4";
  context.textAlign = "center";
  if (names && shape[0] <= MOST_NAMED) eachPoint(stage, 1, (element, x, y) => context.fillText(names[element].slice(0, 20), x, y - 9));
}

export function drawAxes(context, stage) {
  const [width, height] = stage.size;
  const [left, top, right, bottom] = [MARGINS[0], MARGINS[1], width - MARGINS[2], height - MARGINS[3]];
  const [low, high] = [stage.toScene([left, bottom]), stage.toScene([right, top])];
  const columns = new Map(now.scene.columns);
  const [across, up = "row"] = now.axes.map((column) => columns.get(column));
  context.clearRect(0, 0, left, height);
  context.clearRect(0, bottom, width, height);
  Object.assign(context, { fillStyle: "#9aa1ad", strokeStyle: "#565c68", lineWidth: 1, textAlign: "center", textBaseline: "middle" });
  context.strokeRect(left, -1, width, bottom + 1);
  for (const [value, text] of ticks(low[0], high[0], (right - left) / 110)) {
    const [x] = stage.toScreen([value, 0]);
    context.fillRect(x, bottom, 1, 4);
    context.fillText(text, x, bottom + 13);
  }
  context.textAlign = "right";
  for (const [value, text] of ticks(low[1], high[1], (bottom - top) / 70)) {
    const [, y] = stage.toScreen([0, value]);
    context.fillRect(left - 4, y, 4, 1);
    context.fillText(text, left - 7, y, left - 24);
  }
  Object.assign(context, { fillStyle: "#e7e9ed", textAlign: "center" });
  context.fillText(across, (left + right) / 2, height - 12);
  context.rotate(-Math.PI / 2);
  context.fillText(up, -(top + bottom) / 2, 10);
}

// About `count` round values, each with its text.
function ticks(low, high, count) {
  const rough = (high - low) / Math.max(count, 2);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= 0.8 * rough);
  const first = Math.ceil(low / step);
  const notation = step >= 1e7 || step < 1e-5 ? "scientific" : "standard";
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, k) => {
    const value = (first + k) * step + 0;
    return [value, value.toLocaleString("en", { notation, maximumSignificantDigits: 12, useGrouping: "min2" })];
  });
}
