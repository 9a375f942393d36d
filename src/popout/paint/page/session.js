// Opening a file, and following the server's state of it: other tabs' edits, and restarts.

import { Alarm, Unreachable, json } from "./server.js";
import { now, tab, update, waitingFor } from "./state.js";

const IDLE = 600; // Milliseconds between looks.
const alarm = new Alarm();
let seen = {}; // The server's run, and the last revision and listing that it sent.
let opening = 0;
let [listsAsked, listShown] = [0, 0];

export const url = (rest = "", key = now.file.key) => `/inputs/${key}${rest}`;

export async function start() {
  await list();
  const asked = now.listing.files.find((file) => `#${file.key}` === location.hash);
  asked ? open(asked) : openFirstReadable();
  document.onvisibilitychange = () => alarm.wake();
  follow();
}

export async function openFirstReadable() {
  for (const file of now.listing.files) {
    await open(file);
    if (now.file.key !== file.key || !now.unreachable || now.unreachable instanceof Unreachable) return;
  }
}

async function follow() {
  for (;;) {
    if (!document.hidden) await look();
    if (!now.step || now.unreachable || document.hidden) await alarm.sleep(IDLE);
  }
}

export async function list() {
  const ticket = ++listsAsked;
  const listing = await json("/inputs");
  if (ticket < listShown) return; // A later one has overtaken it.
  listShown = ticket;
  update({ listing });
}

export function open(file) {
  if (!file || now.isDragging) return;
  history.replaceState(null, "", `#${file.key}`);
  const { command } = now.listing;
  update({ file: { ...file, command }, scene: null, painting: null, step: null, error: null, notice: null, unreachable: null });
  return waitingFor("Opening…", describe);
}

async function describe() {
  const ticket = ++opening;
  try {
    const scene = await json(url());
    const state = await json(url("/state"), { tab });
    if (ticket !== opening) return;
    seen = { run: state.run, listing: seen.listing };
    const isSame = JSON.stringify(scene) === JSON.stringify(now.scene);
    if (!isSame) Object.assign(now, { scene }, outlook(scene, state.painting));
    receive(now.file.key, state);
  } catch (unreachable) {
    if (ticket !== opening) return;
    update({ unreachable });
    await list().catch(() => {});
  }
}

// How a newly opened scene is looked at: where it was last painted, or else in its middle.
function outlook(scene, painting) {
  const last = painting.strokes.at(-1);
  const plane = scene.planes?.find((each) => each.axis === last?.axis) ?? scene.planes?.[0] ?? null;
  const hasBrush = painting.classes.some((each) => each.is_listed);
  return {
    plane,
    slice: last?.slice ?? (plane?.slices ?? 0) >> 1,
    axes: scene.axes ?? [],
    tool: hasBrush ? now.tool : "pick",
    view: now.view === "cutout" && scene.shape.length !== 2 ? "result" : now.view,
  };
}

export async function look() {
  const { key } = now.file;
  if (!now.scene && !now.unreachable) return;
  try {
    // A file that cannot be opened is tried again, unless another is being opened by then.
    if (!now.scene) return await alarm.sleep(4 * IDLE).then(() => !now.scene && now.unreachable && describe());
    receive(key, await json(url("/state"), { tab, seen: seen.revision ?? 0 }));
  } catch (unreachable) {
    if (key !== now.file.key) return;
    update({ unreachable, step: null });
    await list().catch(() => {});
  }
}

export function receive(key, state) {
  if (key !== now.file.key || !now.scene) return;
  if (state.run !== seen.run || state.version !== now.scene.version) {
    seen.listing = null;
    return waitingFor("Opening…", describe);
  }
  if (state.revision < seen.revision) return;
  if (state.listing !== seen.listing) waitingFor("", list).catch(() => {});
  seen = state;
  const painting = state.painting ?? now.painting;
  const label = painting.classes.some((each) => each.label === now.label) ? now.label : painting.classes[0].label;
  update({ painting, label, step: state.step, task: state.task, unreachable: null });
  if (state.step) alarm.wake();
}
