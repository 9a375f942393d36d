// A folder's progress, and moving through its files.

import { $ } from "./dom.js";
import { edit, sent } from "./outbox.js";
import { list, open } from "./session.js";
import { now, onChange, update, waitingFor } from "./state.js";

const written = (count) => count.toLocaleString("en");
const place = () => now.listing.files.findIndex((file) => file.key === now.file.key);

export const turn = (step) => open(now.listing.files[place() + step]);

export async function openNextUntouched() {
  await list();
  const { files } = now.listing;
  const next = [...files.slice(place() + 1), ...files.slice(0, place())].find((file) => file.status === "untouched");
  await (next ? open(next) : update({ notice: "No other file is untouched. Export has the whole folder." }));
}

let shown = {};
onChange(() => {
  const { listing, file } = now;
  if (!file) return;
  if (listing === shown.listing && file === shown.file) return;
  const { files } = listing;
  $("name").textContent = listing.is_folder && place() >= 0 ? `${file.name} (${written(place() + 1)} of ${written(files.length)})` : file.name;
  document.title = `${file.name} · popout paint`;
  $("previous").disabled = place() <= 0;
  $("next").disabled = place() === files.length - 1;
  const count = (status) => files.filter((each) => each.status === status).length;
  $("progress").textContent = `${written(count("done"))} of ${written(files.length)} done${count("broken") ? `\n${written(count("broken"))} broken` : ""}`;
  shown = { listing, file };
});

$("previous").onclick = () => turn(-1);
$("next").onclick = () => turn(1);
$("accept").onclick = () => {
  if (!now.scene && !now.unreachable) return; // It is still opening, so nobody has seen it.
  edit("accept");
  // A second press before the next file shows would pass over that one.
  $("accept").disabled = true;
  waitingFor("", () => sent().then(openNextUntouched).catch(() => {}).finally(() => ($("accept").disabled = false)));
};
