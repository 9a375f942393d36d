// The strip of files, and moving through them.

import { $, fill, make } from "./dom.js";
import { edit, sent } from "./outbox.js";
import { list, open } from "./session.js";
import { now, onChange, update, waitingFor } from "./state.js";
import { showThumbnail } from "./thumbnails.js";

const TAIL = 8; // Letters: the names in a folder mostly differ at their ends.

const place = () => now.listing.files.findIndex((file) => file.key === now.file.key);

export const turn = (step) => open(now.listing.files[place() + step]);

export async function openNextUntouched() {
  await list();
  const { files } = now.listing;
  const next = [...files.slice(place() + 1), ...files.slice(0, place())].find((file) => file.status === "untouched");
  await (next ? open(next) : update({ notice: "No other file is untouched. Export has the whole folder." }));
}

function tile([key, name]) {
  const letters = [...name];
  const parts = [letters.slice(0, -TAIL), letters.slice(-TAIL)].map((part) => make("span", {}, part.join("")));
  const button = make("button", { value: key }, make("canvas"), make("div", {}, ...parts));
  button.onclick = () => open(now.listing.files.find((file) => file.key === key));
  showThumbnail(button);
  return button;
}

let shown = {};
onChange(() => {
  const { listing, file } = now;
  if (!file) return;
  if (listing === shown.listing && file === shown.file) return;
  const { files } = listing;
  $("name").textContent = listing.is_folder && place() >= 0 ? `${file.name} (${place() + 1} of ${files.length})` : file.name;
  document.title = `${file.name} · popout paint`;
  $("previous").disabled = place() <= 0;
  $("next").disabled = place() === files.length - 1;
  fill($("files"), listing.is_folder ? files.map(({ key, name }) => [key, name]) : [], (all) => all.map(tile));
  [...$("files").children].forEach((button, k) => {
    const { key, name, status, fault } = files[k];
    Object.assign(button, { title: fault || `${name}: ${status}`, ariaCurrent: key === file.key }).dataset.status = status;
    if (key === file.key && file !== shown.file) button.scrollIntoView({ inline: "nearest", block: "nearest" });
  });
  const count = (status) => files.filter((each) => each.status === status).length;
  $("progress").textContent = `${count("done")} of ${files.length} done${count("broken") ? `\n${count("broken")} broken` : ""}`;
  shown = { listing, file };
});

$("previous").onclick = () => turn(-1);
$("next").onclick = () => turn(1);
$("accept").onclick = () => {
  edit("accept");
  // A second press before the next file shows would pass over that one.
  $("accept").disabled = true;
  waitingFor("", () => sent().then(openNextUntouched).catch(() => {}).finally(() => ($("accept").disabled = false)));
};
