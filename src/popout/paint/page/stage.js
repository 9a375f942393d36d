// The canvas: zoom and pan, and drawing the scene, the result and the strokes.

export class Stage {
  strokes = [];
  slice = 0;

  constructor(canvas, colours) {
    this.canvas = canvas;
    this.colour = (label) => `rgb(${colours[label]})`;
    this.ink = document.createElement("canvas");
    new ResizeObserver(() => (this.moved ? this.draw() : this.fit())).observe(canvas);
  }

  open(input) {
    this.points = input?.points;
    this.backdrop = this.layer = this.dots = this.bounds = null;
    this.strokes = [];
    if (this.points) {
      const extreme = (pick, axis) => this.points.reduce((best, p) => pick(best, p[axis]), this.points[0][axis]);
      this.bounds = [Math.min, Math.max].flatMap((pick) => [extreme(pick, 0), extreme(pick, 1)]);
    } else if (input) {
      const [height, width] = input.painting.shape.slice(-2);
      this.bounds = [-0.5, -0.5, width - 0.5, height - 0.5];
    }
    this.aspect = this.points ? -1 : input?.aspect; // Points have y upwards.
    this.fit();
  }

  fit() {
    this.moved = false;
    if (this.bounds) {
      const [x0, y0, x1, y1] = this.bounds;
      const { clientWidth, clientHeight } = this.canvas;
      const zoom = Math.min((clientWidth - 48) / (x1 - x0), (clientHeight - 48) / Math.abs((y1 - y0) * this.aspect));
      this.zoom = this.fitted = Number.isFinite(zoom) && zoom > 0 ? zoom : 1;
      this.offset = [(clientWidth - (x0 + x1) * this.zoom) / 2, (clientHeight - (y0 + y1) * this.zoom * this.aspect) / 2];
    }
    this.draw();
  }

  toScreen = ([x, y]) => [this.offset[0] + x * this.zoom, this.offset[1] + y * this.zoom * this.aspect];
  toScene = ([x, y]) => [(x - this.offset[0]) / this.zoom, (y - this.offset[1]) / this.zoom / this.aspect];

  pan(dx, dy) {
    this.offset = [this.offset[0] + dx, this.offset[1] + dy];
    this.moved = true;
    this.draw();
  }

  zoomAt([x, y], factor) {
    const zoom = Math.min(Math.max(this.zoom * factor, this.fitted / 4), this.fitted * 400);
    const growth = zoom / this.zoom - 1;
    this.zoom = zoom;
    this.pan((this.offset[0] - x) * growth, (this.offset[1] - y) * growth);
  }

  show(layer) {
    this.layer = layer;
    if (this.points) {
      const context = new OffscreenCanvas(layer.width, layer.height).getContext("2d");
      context.drawImage(layer, 0, 0);
      this.dots = context.getImageData(0, 0, layer.width, layer.height).data;
    }
    return this.draw();
  }

  // At most once a frame; the promise resolves when the frame has been drawn.
  draw() {
    return (this.frame ??= new Promise((done) =>
      requestAnimationFrame(() => {
        this.frame = null;
        this.#paint();
        done();
      }),
    ));
  }

  #cleared(canvas) {
    const size = [this.canvas.clientWidth, this.canvas.clientHeight].map((n) => Math.round(n * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    const context = canvas.getContext("2d");
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    context.lineCap = context.lineJoin = "round";
    return context;
  }

  #paint() {
    const context = this.#cleared(this.canvas);
    if (!this.bounds) return;
    if (this.points) this.#drawPoints(context);
    else this.#drawPictures(context);
    if (!this.hidden) this.#drawStrokes(context);
    if (this.cursor) {
      context.beginPath();
      context.arc(...this.cursor.at, this.cursor.radius, 0, 7);
      outlined(context, this.cursor.colour, 1.5);
    }
  }

  #drawPictures(context) {
    const [left, top] = this.toScreen(this.bounds);
    const [right, bottom] = this.toScreen(this.bounds.slice(2));
    context.imageSmoothingEnabled = this.zoom < 3;
    for (const picture of [this.backdrop, !this.hidden && this.layer]) {
      if (picture) context.drawImage(picture, left, top, right - left, bottom - top);
    }
  }

  #drawPoints(context) {
    const radius = Math.min(Math.max((90 / Math.sqrt(this.points.length)) * Math.sqrt(this.zoom / this.fitted), 1), 5);
    const step = Math.ceil(this.points.length / 50000);
    for (let i = 0; i < this.points.length; i += step) {
      context.fillStyle = this.dots && !this.hidden ? `rgb(${this.dots.subarray(4 * i, 4 * i + 3)})` : "#969ba5";
      context.beginPath();
      context.arc(...this.toScreen(this.points[i]), radius, 0, 7);
      context.fill();
    }
  }

  #drawStrokes(context) {
    const strokes = this.live ? [...this.strokes, this.live] : this.strokes;
    const ink = this.#cleared(this.ink);
    for (const soft of [true, false]) {
      // Soft strokes lie under the marks, and the eraser takes both.
      if (soft && !strokes.some((stroke) => stroke.tool === "prefer")) continue;
      ink.clearRect(0, 0, this.canvas.clientWidth, this.canvas.clientHeight);
      for (const stroke of strokes) {
        if (stroke.slice !== this.slice || !["erase", soft ? "prefer" : "mark"].includes(stroke.tool)) continue;
        ink.globalCompositeOperation = stroke.tool === "erase" ? "destination-out" : "source-over";
        ink.strokeStyle = this.colour(stroke.label);
        ink.lineWidth = 2 * stroke.radius * this.zoom;
        this.#trace(ink, stroke.points);
        ink.stroke();
      }
      context.globalAlpha = (soft ? 0.35 : 0.8) * (this.points ? 0.5 : 1);
      context.drawImage(this.ink, 0, 0, this.canvas.clientWidth, this.canvas.clientHeight);
    }
    context.globalAlpha = 1;
    this.#drawShapes(context, strokes);
  }

  #drawShapes(context, strokes) {
    const [box, spot] = ["box", "attend"].map((tool) => strokes.findLast((stroke) => stroke.tool === tool));
    if (box?.points.length) {
      const [[x0, y0], [x1, y1]] = box.points;
      this.#trace(context, [[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]]);
      outlined(context, "#fff", 1.5);
    }
    if (spot?.points.length) {
      context.beginPath();
      context.arc(...this.toScreen(spot.points[0]), spot.radius * this.zoom, 0, 7);
      outlined(context, "#ffe14d", 1.5);
    }
    for (const link of strokes.filter((stroke) => stroke.tool.endsWith("-link") && this.points)) {
      context.setLineDash(link.tool === "must-link" ? [] : [3, 7]);
      this.#trace(context, link.elements.map((i) => this.points[i]));
      outlined(context, link.tool === "must-link" ? "#fff" : "#ff5c6c", 2);
    }
    context.setLineDash([]);
  }

  #trace(context, points) {
    const [x, y] = this.toScreen(points[0]);
    context.beginPath();
    context.moveTo(x + 0.01, y); // A path of no length would draw no dot.
    for (const point of points) context.lineTo(...this.toScreen(point));
  }
}

function outlined(context, colour, width) {
  for (const [style, extra] of [["#000a", 2], [colour, 0]]) {
    context.strokeStyle = style;
    context.lineWidth = width + extra;
    context.stroke();
  }
}
