// Fetching what the stage draws, whenever the state asks for something else.

import { $ } from "./dom.js";
import { unsent } from "./outbox.js";
import { NotNow, bitmap, bytes } from "./server.js";
import { url } from "./session.js";
import { stage } from "./stage.js";
import { now, onChange, update, waitingFor } from "./state.js";

const WORDS = { cutout: "Softening the cut-out's edges…", vector: "Working out the patterns…" };

// Keeps one request going, and then makes the latest that was wanted meanwhile.
class Fetcher {
  constructor(take) {
    this.take = take;
  }

  // What was fetched is dropped at once if its `kind` changes.
  want(kind, version, words, fetch) {
    const request = JSON.stringify([kind, version]);
    if (request === this.request) return;
    if (`${kind}` !== this.kind) {
      this.isFetching = false;
      this.take(null);
    }
    Object.assign(this, { request, kind: `${kind}`, next: kind && { request, kind: `${kind}`, words, fetch } });
    if (!this.isFetching) this.#fetch();
  }

  #fetch() {
    if (!this.next) return;
    const { kind, request, words, fetch } = this.next;
    Object.assign(this, { next: null, isFetching: true });
    waitingFor(words, async () => {
      try {
        const found = await fetch();
        if (kind === this.kind) await this.take(found);
      } catch (error) {
        // Once the server is back, the next state asks again.
        if (request === this.request) error instanceof NotNow ? (this.request = null) : (now.error = error.message);
        if (error instanceof NotNow) now.unreachable = error;
      }
      if (kind !== this.kind) return;
      this.isFetching = false;
      this.#fetch();
    });
  }
}

const backdrop = new Fetcher((picture) => ((stage.backdrop = picture), stage.draw()));
const layer = new Fetcher((picture) => (picture ? stage.show(picture) : ((stage.layer = null), stage.draw())));
const places = new Fetcher((found) => ((now.places = found && new Float64Array(found)), stage.fit()));
let drawn = {};

// Saved paint looks like the pending stroke that it replaces, so it can wait for the result.
function redraw() {
  const { scene, plane, slice, view, painting } = now;
  const wanted = { scene, plane, slice, view, painting, lastEdit: unsent.at(-1) ?? drawn.lastEdit, pending: unsent.length };
  const differs = (...names) => names.some((name) => wanted[name] !== drawn[name]);
  if (differs("scene", "plane")) stage.fit();
  else if (differs("slice", "view", "lastEdit")) stage.draw();
  else if (differs("painting", "pending")) stage.drawSoon();
  drawn = wanted;
}

onChange(() => {
  const { scene, painting, plane, slice, view, axes } = now;
  redraw();
  if (now.unreachable && scene) return;
  const file = scene && [now.file.key, scene.version];
  const where = plane ? { axis: plane.axis, slice } : {};
  const contrast = { ...where, low: $("low").value, high: $("high").value };
  backdrop.want(file && plane && [file, plane.axis], contrast, "", () => bitmap(url("/backdrop"), contrast));
  const query = axes.map((column) => ["axes", column]);
  places.want(file && !plane ? [file, axes] : null, null, "Laying out…", () => bytes(url("/places"), query));

  const isVector = view.startsWith("vector");
  const picked = painting?.verb === "objects" || painting?.key.length > 1 ? painting.picked : 0;
  const request = () => [url(`/view/${view}`), { ...where, picked }];
  layer.want(
    file && (isVector || painting?.picture) ? [file, view, plane?.axis] : null,
    [where, isVector ? [painting?.guide, Boolean(now.step)] : [painting?.picture, picked]],
    WORDS[isVector ? "vector" : view] ?? "",
    plane ? () => bitmap(...request()) : async () => new Uint8Array(await bytes(...request())),
  );
});

for (const id of ["low", "high"]) $(id).oninput = () => update();
$("auto-contrast").onclick = () => {
  [$("low").value, $("high").value] = [0, 1];
  update();
};
