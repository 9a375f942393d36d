// The status line, and the banners over the picture.

import { $, counted } from "./dom.js";
import { discardHeld, held, unsent } from "./outbox.js";
import { Unreachable } from "./server.js";
import { openFirstReadable } from "./session.js";
import { now, onChange, update } from "./state.js";

const NOTICE = 9000; // Milliseconds.
let fading;

function show(element, text) {
  element.hidden = !text;
  if (element.textContent !== (text ?? "")) element.textContent = text ?? "";
}

function showWaiting() {
  const entries = held();
  const { name, key, command } = entries[0] ?? now.file;
  const obstacle = entries[0]?.obstacle ?? (now.scene || now.unreachable instanceof Unreachable ? now.unreachable : null);
  const [text, code, goOn, discard] = $("waiting").children;
  $("waiting").hidden = !obstacle;
  if (!obstacle) return;
  const { files } = now.listing;
  const isServed = files.some((file) => file.key === key);
  const needsServer = obstacle instanceof Unreachable || !isServed;
  const cause = obstacle instanceof Unreachable || isServed ? obstacle.message : `popout now runs without ${name}`;
  const kept = entries.length ? ` Keep this tab open: ${counted(entries.length, "change")} to ${name} will be saved as soon as that is possible.` : "";
  show(text, `${cause}.${kept}${needsServer ? " To go on, run:" : " "}`);
  show(code, needsServer ? command : "");
  show(goOn, files.some((file) => file.key === now.file.key) ? "" : "Open what it has now");
  discard.hidden = !entries.length;
}

onChange(() => {
  if (!now.file) return;
  const { painting, waits, step } = now;
  const isSaving = unsent.length > held().length;
  const doing = (waits.size && now.task) || step || [...waits.values()].findLast(Boolean) || (isSaving && "Working…");
  document.body.dataset.busy = Boolean(doing || waits.size);
  const isStale = painting?.error && painting.summary;
  $("status").textContent = $("status").title = doing || (isStale ? "What is shown is from before this problem." : (painting?.summary ?? ""));
  $("saved").textContent = unsent.length ? "Not saved yet" : painting?.can_undo ? "Saved" : "";
  $("saved").title = now.scene ? `Kept in ${now.scene.hints}` : "";
  const fault = !now.scene && !(now.unreachable instanceof Unreachable) ? now.unreachable?.message : null;
  show($("error"), now.error ?? fault ?? painting?.error);
  if (now.notice !== $("notice").textContent) {
    clearTimeout(fading);
    if (now.notice) fading = setTimeout(() => update({ notice: null }), NOTICE + 40 * now.notice.length);
  }
  show($("notice"), now.notice);
  showWaiting();
});

$("go-on").onclick = openFirstReadable;
$("discard").onclick = () => confirm("Discard the changes that are not saved?") && discardHeld();
