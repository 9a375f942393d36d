// Drawing an image with its result, and the paint on any scene.

import { placeOf } from "./elements.js";
import { unsent } from "./outbox.js";
import { dotRadius } from "./plot.js";
import { colourOf, now } from "./state.js";

export const SHAPE_COLOURS = { box: "#fff", attend: "#ffe14d", merge: "#8fe3ff", "must-link": "#fff", "cannot-link": "#ff5c6c" };
const sheet = document.createElement("canvas");

const chequers = new OffscreenCanvas(16, 16).getContext("2d");
for (const [x, y] of [[0, 0], [0, 8], [8, 0], [8, 8]]) {
  chequers.fillStyle = x === y ? "#8b8f96" : "#b4b8be";
  chequers.fillRect(x, y, 8, 8);
}

export function drawPictures(context, stage) {
  const { plane, view } = now;
  const layer = !stage.isHidden && stage.layer;
  const [[x0, y0], [x1, y1]] = [stage.bounds, stage.bounds.slice(2)].map(stage.toScreen);
  if (stage.backdrop) {
    context.fillStyle = context.createPattern(chequers.canvas, "repeat");
    context.fillRect(Math.min(x0, x1) + 1, Math.min(y0, y1) + 1, Math.abs(x1 - x0) - 2, Math.abs(y1 - y0) - 2);
  }
  context.save();
  context.imageSmoothingEnabled = stage.zoom < 3;
  context.transform(...[...stage.across, ...stage.down].map((step) => step * stage.zoom), x0, y0);
  for (const picture of [!(layer && view === "cutout") && stage.backdrop, layer]) {
    if (picture) context.drawImage(picture, 0, 0, plane.width, plane.height);
  }
  context.restore();
  // A scan's sides: the body's left and right, or back and front, then its lower and upper end.
  const [x, y, halfWidth, halfHeight] = [x0 + x1, y0 + y1, Math.abs(x1 - x0) + 20, Math.abs(y1 - y0) + 20].map((twice) => twice / 2);
  const sides = [[x - halfWidth, y], [x + halfWidth, y], [x, y + halfHeight], [x, y - halfHeight]];
  Object.assign(context, { fillStyle: "#9aa1ad", textAlign: "center", textBaseline: "middle" });
  [...plane.ends].forEach((letter, k) => context.fillText(letter, ...sides[k]));
}

export function drawPaint(context, stage) {
  const { strokes, shapes, dabs, links, tags, clashing } = now.painting;
  const pending = unsent.filter((entry) => entry.key === now.file.key && entry.given.stroke?.points).map((entry) => entry.given.stroke);
  const isHere = (stroke) => !now.plane || (stroke.axis === now.plane.axis && stroke.slice === now.slice);
  for (const tool of ["prefer", "mark"]) drawStrokes(context, stage, [...strokes, ...pending].filter(isHere), tool);
  for (const { tool, label, elements } of dabs) {
    context.globalAlpha = tool === "mark" ? 1 : 0.4;
    ring(context, stage, elements, dotRadius(stage) + 2.5, colourOf(label), 1.5);
  }
  context.globalAlpha = 1;
  for (const shape of [...shapes, ...pending]) {
    if (now.plane ? shape.axis === now.plane.axis : `${now.axes}` === "0,1") drawShape(context, stage, shape);
  }
  for (const { tool, elements } of links) drawLink(context, stage, tool, elements.map(placeOf));
  for (const { id, label, points } of now.plane ? tags.filter(isHere) : []) {
    const [x, y] = stage.toScreen(points[0]);
    write(context, id, [x + 7, y + 17], colourOf(label), "bold 15px system-ui, sans-serif");
  }
  ring(context, stage, clashing, 13, "#ff3b4e", 3);
}

// The stroke that is being drawn, the brush's outline, and the name of the point under it.
export function drawLive(context, stage) {
  const { live, cursor } = stage;
  if (live?.link) drawLink(context, stage, live.link, live.points);
  else if (live?.tool in SHAPE_COLOURS) drawShape(context, stage, live);
  else if (live) {
    context.globalAlpha = live.tool === "mark" && now.plane ? 0.8 : 0.35;
    brush(context, stage, live, live.tool === "erase" ? "#fff" : colourOf(live.label));
    context.globalAlpha = 1;
  }
  if (cursor?.radius) {
    context.beginPath();
    context.arc(...cursor.at, cursor.radius, 0, 7);
    outlined(context, cursor.colour, 1.5);
  }
  if (cursor?.name) {
    const left = Math.min(cursor.at[0] + 14, stage.size[0] - context.measureText(cursor.name).width - 4);
    write(context, cursor.name, [left, Math.max(cursor.at[1] - 12, 14)], "#fff", context.font);
  }
}

function write(context, text, place, fillStyle, font) {
  Object.assign(context, { font, fillStyle, strokeStyle: "#000", lineWidth: 3, textAlign: "left", textBaseline: "alphabetic" });
  context.strokeText(text, ...place);
  context.fillText(text, ...place);
}

// On a sheet of their own, so that the eraser takes them and not the picture.
function drawStrokes(context, stage, strokes, tool) {
  if (!strokes.some((stroke) => stroke.tool === tool)) return;
  const ink = stage.cleared(sheet);
  for (const stroke of strokes.filter((each) => [tool, "erase"].includes(each.tool))) {
    ink.globalCompositeOperation = stroke.tool === "erase" ? "destination-out" : "source-over";
    // A dark rim sets a mark off from a thing of its own colour.
    if (stroke.tool !== "prefer") brush(ink, stage, { ...stroke, radius: stroke.radius + 1 / stage.zoom }, "#000");
    brush(ink, stage, stroke, colourOf(stroke.label));
  }
  context.globalAlpha = tool === "mark" ? 0.85 : 0.35;
  context.drawImage(sheet, 0, 0, ...stage.size);
  context.globalAlpha = 1;
}

function brush(context, stage, { points, radius }, colour) {
  Object.assign(context, { strokeStyle: colour, lineWidth: 2 * radius * stage.zoom });
  trace(context, stage, points);
  context.stroke();
}

function drawShape(context, stage, { tool, points, radius }) {
  if (tool === "box") {
    const [[x0, y0], [x1, y1]] = points;
    trace(context, stage, [[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]]);
  } else if (tool === "attend") {
    context.beginPath();
    const [wide, tall] = [1, now.plane ? 1 : Math.abs(stage.down[1])].map((step) => step * radius * stage.zoom);
    context.ellipse(...stage.toScreen(points[0]), wide, tall, 0, 0, 7);
  } else return;
  outlined(context, SHAPE_COLOURS[tool], 1.5);
}

function drawLink(context, stage, tool, ends) {
  if (!ends.every(Boolean)) return;
  context.setLineDash(tool === "cannot-link" ? [3, 7] : []);
  trace(context, stage, ends);
  outlined(context, SHAPE_COLOURS[tool], 2);
  context.setLineDash([]);
}

function ring(context, stage, elements, radius, colour, width) {
  context.beginPath();
  for (const [x, y] of elements.map(placeOf).filter(Boolean).map(stage.toScreen)) {
    context.moveTo(x + radius, y);
    context.arc(x, y, radius, 0, 7);
  }
  outlined(context, colour, width);
}

function trace(context, stage, points) {
  const [x, y] = stage.toScreen(points[0]);
  context.beginPath();
  context.moveTo(x + 0.01, y); // A path of no length would draw no dot.
  for (const point of points) context.lineTo(...stage.toScreen(point));
}

function outlined(context, colour, width) {
  for (const [strokeStyle, extra] of [["#000a", 2], [colour, 0]]) {
    Object.assign(context, { strokeStyle, lineWidth: width + extra });
    context.stroke();
  }
}
