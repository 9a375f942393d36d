// The long tasks: exporting and teaching.

import { $, all, make } from "./dom.js";
import { openNextUntouched } from "./folder.js";
import { edit, held, sent } from "./outbox.js";
import { Unreachable, ask, json } from "./server.js";
import { look, url } from "./session.js";
import { now, onChange, update, waitingFor } from "./state.js";

let isRunning = false;

async function run(words, task) {
  if (isRunning) return;
  isRunning = true;
  update({ error: null, notice: null });
  await waitingFor(words, async () => {
    await sent();
    try {
      if (held().length) throw new Error("Some changes are not saved yet, so this has to wait.");
      await task();
    } catch (error) {
      now.error = error instanceof Unreachable ? "popout stopped before that was finished." : error.message;
    }
    isRunning = false;
  });
}

async function download(path, query) {
  const { content, headers } = await ask(path, query, {});
  const said = JSON.parse(decodeURIComponent(headers.get("Popout-Export")));
  const link = make("a", { download: said.name, href: URL.createObjectURL(content) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  now.notice = said.notice || null;
  if (said.has_names) await download(path.replace(/labels$/, "names"));
}

for (const button of all("#exports button")) {
  button.onclick = () => {
    const { export: one, exportAll } = button.dataset;
    const path = one ? url(`/export/${one}`) : `/export/${exportAll}`;
    $("exports").hidePopover();
    run("Exporting…", () => download(path, { only_done: $("only-done").checked }));
  };
}

$("teach").onclick = () => {
  const [path, { key }] = [url("/teach"), now.file];
  run("Teaching…", async () => {
    const { notice } = await json(path, {}, {});
    await look();
    if (now.listing.is_folder && key === now.file.key) await openNextUntouched();
    now.notice = [notice, now.notice].join(" ");
  });
};
$("stop").onclick = () => json("/stop", {}, {}).catch(() => {});
$("forget").onclick = () => run("", async () => update(await json(url("/forget"), {}, {})));
$("use-lesson").onchange = () => edit("use_lesson", { is_used: $("use-lesson").checked });

onChange(() => {
  $("stop").hidden = !(isRunning && now.task);
  $("export").disabled = $("teach").disabled = isRunning;
  $("teach").firstChild.textContent = now.listing?.is_folder ? "Teach and carry on" : "Learn from this paint";
  $("use-lesson").checked = now.painting?.is_taught;
});
