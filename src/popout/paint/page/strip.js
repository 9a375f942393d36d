// The strip of files. Only the tiles near the view exist, since a folder may hold thousands.

import { $, make } from "./dom.js";
import { open } from "./session.js";
import { now, onChange } from "./state.js";
import { forgetThumbnail, showThumbnail } from "./thumbnails.js";

const PITCH = 92; // Pixels from one tile to the next.
const SPARE = 12; // Tiles on each side of the view.
const TAIL = 8; // Letters: the names in a folder mostly differ at their ends.

const tiles = new Map();
let files = [];
let shown = {};

function tile({ key, name }) {
  const letters = [...name];
  const parts = [letters.slice(0, -TAIL), letters.slice(-TAIL)].map((part) => make("span", {}, part.join("")));
  const button = make("button", { value: key }, make("canvas"), make("div", {}, ...parts));
  button.onclick = () => open(files.find((file) => file.key === key));
  showThumbnail(button);
  return button;
}

function draw() {
  const { scrollLeft, clientWidth, firstElementChild: row } = $("files");
  const first = Math.max(Math.floor(scrollLeft / PITCH) - SPARE, 0);
  const near = files.slice(first, Math.ceil((scrollLeft + clientWidth) / PITCH) + SPARE);
  for (const [key, button] of tiles) {
    if (near.some((file) => file.key === key)) continue;
    forgetThumbnail(button);
    button.remove();
    tiles.delete(key);
  }
  near.forEach((file, k) => {
    const { key, name, status, fault } = file;
    if (!tiles.has(key)) tiles.set(key, tile(file));
    const button = Object.assign(tiles.get(key), { title: fault || `${name}: ${status}`, ariaCurrent: key === now.file.key });
    button.dataset.status = status;
    button.style.left = `${(first + k) * PITCH}px`;
    if (row.children[k] !== button) row.insertBefore(button, row.children[k] ?? null);
  });
}

// Those whose name has the text, or whose status it is.
function filter() {
  const text = $("find").value.trim().toLowerCase();
  files = now.listing.files.filter(({ name, status }) => status === text || name.toLowerCase().includes(text));
  $("files").firstElementChild.style.width = `${files.length * PITCH}px`;
  $("files").dataset.empty = files.length ? "" : "No file has that name.";
}

function reveal() {
  const place = files.findIndex((file) => file.key === now.file.key);
  const { scrollLeft, clientWidth } = $("files");
  // With its neighbours, which come next.
  if (place >= 0) $("files").scrollLeft = Math.min(Math.max(scrollLeft, (place + 2) * PITCH - clientWidth), (place - 1) * PITCH);
}

onChange(() => {
  const { listing, file } = now;
  if (!file || !listing.is_folder || (listing === shown.listing && file === shown.file)) return;
  if (listing !== shown.listing) filter();
  if (file !== shown.file) reveal();
  shown = { listing, file };
  draw();
});

$("files").onscroll = draw;
addEventListener("resize", () => shown.file && draw());
$("find").oninput = () => {
  filter();
  $("files").scrollLeft = 0;
  reveal();
  draw();
};
$("find").onkeydown = ({ key }) => {
  if (key === "Enter") open(files[0]);
  if (key !== "Enter" && key !== "Escape") return;
  $("find").value = "";
  $("find").oninput();
  $("find").blur();
};
