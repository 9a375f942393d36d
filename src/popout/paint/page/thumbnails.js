// Reading a folder's files while nothing is being solved: first the thumbnails in view, then the
// others, to find the broken ones. One request at a time, so that no stroke is kept waiting.

import { bitmap, json } from "./server.js";
import { list, url } from "./session.js";
import { now, onChange } from "./state.js";

const inView = new Set();
let isReading = false;
let surveyed = null; // The server's run.

const watcher = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) isIntersecting && target.isConnected ? inView.add(target) : inView.delete(target);
  readOn();
});

// The tile's value is its file's key, and its first child a canvas.
export const showThumbnail = (tile) => watcher.observe(tile);

export function forgetThumbnail(tile) {
  inView.delete(tile);
  watcher.unobserve(tile);
}

async function fetchThumbnail(tile) {
  forgetThumbnail(tile);
  const picture = await bitmap(url("/thumbnail", tile.value));
  Object.assign(tile.firstChild, { width: picture.width, height: picture.height }).getContext("2d").drawImage(picture, 0, 0);
}

async function survey() {
  const { run } = now.listing;
  if ((await json("/survey", {}, {})).left) return;
  surveyed = run;
  await list();
}

async function readOn() {
  if (isReading || now.step || now.isDragging || !now.listing?.is_folder) return;
  const [tile] = inView;
  if (!tile && (surveyed === now.listing.run || now.waits.size || now.unreachable)) return;
  isReading = true;
  try {
    await (tile ? fetchThumbnail(tile) : survey());
  } catch {
    await list().catch(() => {}); // It tells what is wrong with a file.
    if (!tile) return; // The next change tries again.
  } finally {
    isReading = false;
  }
  readOn();
}

onChange(readOn);
