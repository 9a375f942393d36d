// The canvas: zoom and pan, and when to draw.

import { $ } from "./dom.js";
import { drawLive, drawPaint, drawPictures } from "./ink.js";
import { MARGINS, boundsOf, drawAxes, drawPoints } from "./plot.js";
import { now } from "./state.js";

const SOON = 200; // Milliseconds.

class Stage {
  canvas = $("stage");
  bounds = null;
  #base = document.createElement("canvas"); // All but what moves with the pointer.

  constructor() {
    new ResizeObserver(() => (this.isMoved ? this.draw() : this.fit())).observe(this.canvas);
  }

  get size() {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  // `across` and `down` are the screen's steps for a step in the scene's x and y, at a zoom of 1.
  fit() {
    const { plane, places, scene, axes } = now;
    this.isMoved = false;
    this.bounds = !scene ? null : plane ? [-0.5, -0.5, plane.width - 0.5, plane.height - 0.5] : places && boundsOf(places);
    if (this.bounds) {
      const [x0, y0, x1, y1] = this.bounds;
      const [left, top, right, bottom] = !plane && axes.length ? MARGINS.map((side) => side + 12) : [22, 22, 22, 22];
      const room = [Math.max(this.size[0] - left - right, 1), Math.max(this.size[1] - top - bottom, 1)];
      const ratio = (x1 - x0) / (y1 - y0);
      // Columns in unlike units each fill the window; others are to scale.
      const isStretched = axes.length && (scene.is_scaled || axes.length < 2 || ratio > 5 || ratio < 0.2);
      this.across = plane?.across ?? [1, 0];
      this.down = plane?.down ?? [0, isStretched ? (-ratio * room[1]) / room[0] : -1];
      [this.zoom, this.offset] = [1, [0, 0]];
      this.zoom = this.fitted = Math.min(...this.toScreen([x1 - x0, y1 - y0]).map((span, k) => room[k] / Math.abs(span)));
      this.offset = this.toScreen([(x0 + x1) / 2, (y0 + y1) / 2]).map((middle, k) => [left, top][k] + room[k] / 2 - middle);
    }
    return this.draw();
  }

  toScreen = ([x, y]) => this.offset.map((offset, k) => offset + this.zoom * (x * this.across[k] + y * this.down[k]));

  // The two steps are at right angles.
  toScene = ([x, y]) =>
    [this.across, this.down].map(([a, b]) => ((x - this.offset[0]) * a + (y - this.offset[1]) * b) / (a * a + b * b) / this.zoom);

  pan(dx, dy) {
    this.offset = [this.offset[0] + dx, this.offset[1] + dy];
    this.isMoved = true;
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
    return this.draw();
  }

  // Unless a result comes first: drawing takes time from the solve.
  drawSoon() {
    this.timer ??= setTimeout(() => this.draw(), SOON);
  }

  // At most once a frame; the promise resolves when the frame has been drawn.
  draw(isOnlyPointer = false) {
    this.isStale ||= !isOnlyPointer;
    if (!isOnlyPointer) this.timer = clearTimeout(this.timer);
    return (this.frame ??= new Promise((done) =>
      requestAnimationFrame(() => {
        this.frame = null;
        this.#paint();
        done();
      }),
    ));
  }

  cleared(canvas) {
    const size = this.size.map((side) => Math.max(Math.round(side * devicePixelRatio), 1));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    const context = canvas.getContext("2d");
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    context.lineCap = context.lineJoin = "round";
    context.font = "12px system-ui, sans-serif";
    return context;
  }

  #paint() {
    const context = this.cleared(this.canvas);
    if (!this.bounds || !now.painting || !(now.plane || now.places)) return;
    if (this.isStale) {
      const base = this.cleared(this.#base);
      (now.plane ? drawPictures : drawPoints)(base, this);
      if (!this.isHidden && now.view !== "cutout") drawPaint(base, this);
      if (!now.plane && now.axes.length) drawAxes(base, this);
      this.isStale = false;
    }
    context.drawImage(this.#base, 0, 0, ...this.size);
    drawLive(context, this);
  }
}

export const stage = new Stage();
