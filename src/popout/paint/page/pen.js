// Pointer input: strokes, panning and zooming.

const BRUSHES = ["mark", "prefer", "erase"];
const GROUND = 2;
const CLICK = 5; // A drag of fewer screen pixels is a click.
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export class Pen {
  tool = "mark";
  label = 1;
  size = 6;
  panning = false;

  constructor(stage, onStroke) {
    this.stage = stage;
    const { canvas } = stage;
    const at = (event) => [event.offsetX, event.offsetY];
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onwheel = (event) => {
      event.preventDefault();
      if (stage.bounds) stage.zoomAt(at(event), Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.0015)));
    };
    canvas.onpointerdown = (event) => {
      if (!stage.bounds || this.origin) return;
      document.activeElement.blur();
      canvas.setPointerCapture(event.pointerId);
      this.origin = this.last = at(event);
      if (!this.panning && event.button !== 1) this.#begin(event.button === 2 ? GROUND : this.label);
      this.hover(at(event));
    };
    canvas.onpointermove = (event) => {
      if (stage.live) this.#extend(at(event));
      else if (this.origin) {
        stage.pan(event.offsetX - this.last[0], event.offsetY - this.last[1]);
        this.last = at(event);
      }
      this.hover(at(event));
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      const stroke = stage.live && this.#finish(stage.live, distance(this.origin, at(event)) < CLICK);
      stage.live = this.origin = null;
      if (stroke) onStroke(stroke);
      stage.draw();
    };
    canvas.onpointerleave = () => this.hover(null);
  }

  hover(at = this.stage.cursor?.at) {
    const { stage } = this;
    const colour = this.tool === "erase" ? "#fff" : stage.colour(stage.live?.label ?? this.label);
    stage.cursor = at && !this.panning && BRUSHES.includes(this.tool) ? { at, radius: this.#radius(), colour } : null;
    stage.canvas.style.cursor = this.panning ? "grab" : "";
    stage.draw();
  }

  #radius = () => this.size * (this.tool === "mark" && !this.stage.points ? 1 : 3);

  #place = (at) => this.stage.toScene(at).map((value) => (this.stage.points ? value : +value.toFixed(2)));

  #nearest(at) {
    const { points } = this.stage;
    const place = this.stage.toScene(at);
    return points.reduce((best, point, i) => (distance(point, place) < distance(points[best], place) ? i : best), 0);
  }

  #begin(label) {
    const { stage, tool, origin } = this;
    stage.live = { tool, label, slice: stage.slice, radius: this.#radius() / stage.zoom, points: [this.#place(origin)] };
    if (!BRUSHES.includes(tool)) this.#extend(origin);
  }

  #extend(at) {
    const { live, zoom } = this.stage;
    if (live.tool === "box") live.points[1] = this.#place(at);
    else if (live.tool === "attend") live.radius = Math.max(distance(this.origin, at), 1) / zoom;
    else if (live.tool.endsWith("-link")) live.elements = [this.origin, at].map((end) => this.#nearest(end));
    else if (distance(this.last, at) >= 2) live.points.push(this.#place((this.last = at)));
  }

  #finish(stroke, isClick) {
    if (stroke.tool.endsWith("-link")) return stroke.elements[0] === stroke.elements[1] ? null : { ...stroke, points: [] };
    if (BRUSHES.includes(stroke.tool) || !isClick) return stroke;
    const standing = this.stage.strokes.findLast((earlier) => earlier.tool === stroke.tool)?.points.length;
    return standing ? { ...stroke, points: [] } : null;
  }
}
