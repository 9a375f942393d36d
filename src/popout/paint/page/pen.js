// Mouse, pen and touch: one pointer uses the tool, and two fingers pan and zoom.

import { distance, elementAt } from "./elements.js";
import { stage } from "./stage.js";
import { GROUND, colourOf, now, onChange } from "./state.js";
import { BRUSHES, begin, brushRadius, extend, finish } from "./tools.js";

const [MIDDLE, RIGHT, ERASER] = [1, 2, 5]; // Buttons. A pen's barrel is the right one.
const MOST_NAMED = 100000;
const { canvas } = stage;
const pointers = new Map(); // Those that are down, with their kinds and last places.
const at = (event) => [event.offsetX, event.offsetY];
let isPanning = false;

export function setPanning(is) {
  isPanning = is;
  hover();
}

export function abandon() {
  stage.live = null;
  hover();
}

function hover(place = stage.cursor?.at) {
  const isReady = place && stage.bounds && now.scene;
  const hasBrush = isReady && !isPanning && BRUSHES.includes(now.tool);
  const point = isReady && !now.plane && now.places?.length < 2 * MOST_NAMED ? elementAt(stage, stage.toScene(place), 8) : null;
  stage.cursor = place && {
    at: place,
    radius: hasBrush && brushRadius(now.tool),
    colour: now.tool === "erase" ? "#fff" : colourOf(stage.live?.label ?? now.label),
    name: point !== null && (now.scene.names?.[point] ?? `row ${point + 1}`),
  };
  canvas.style.cursor = isPanning ? "grab" : "";
  stage.draw(true);
}

canvas.oncontextmenu = (event) => event.preventDefault();
canvas.onpointerleave = () => hover(null);

canvas.onwheel = (event) => {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  if (stage.bounds) stage.zoomAt(at(event), Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.0015)));
};

canvas.onpointerdown = (event) => {
  if (!stage.bounds || !now.painting) return;
  const kinds = [...pointers.values()].map((each) => each.kind);
  const isTouch = event.pointerType === "touch";
  // A hand that rests on the screen is no finger while a pen draws.
  if (isTouch && kinds.some((kind) => kind !== "touch")) return;
  if (!isTouch) pointers.clear();
  document.activeElement.blur();
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, { kind: event.pointerType, last: at(event) });
  now.isDragging = true;
  stage.live = null;
  if (pointers.size === 1 && !isPanning && event.button !== MIDDLE) {
    if (event.button === RIGHT) begin(now.tool === "prefer" ? "prefer" : "mark", GROUND, at(event));
    else begin(event.button === ERASER ? "erase" : now.tool, now.label, at(event));
  }
  hover(at(event));
};

canvas.onpointermove = (event) => {
  const own = pointers.get(event.pointerId);
  if (own && stage.live) extend(at(event));
  else if (own) {
    const other = [...pointers.values()].find((each) => each !== own)?.last;
    const middle = other?.map((value, k) => (value + own.last[k]) / 2);
    if (other) stage.zoomAt(middle, distance(at(event), other) / (distance(own.last, other) || 1));
    stage.pan(...at(event).map((value, k) => (value - own.last[k]) / pointers.size));
  }
  if (own) own.last = at(event);
  if (own || !pointers.size) hover(at(event));
};

canvas.onpointerup = canvas.onpointercancel = (event) => {
  if (!pointers.delete(event.pointerId)) return;
  const { live } = stage;
  now.isDragging = pointers.size > 0;
  stage.live = null;
  if (live && now.painting && event.type === "pointerup") finish(live, at(event));
  hover(event.pointerType === "touch" ? null : at(event));
};

onChange(() => stage.cursor && hover());
