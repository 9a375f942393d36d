// Edits that the server has yet to save. Each names its own file and has an id, so it can be sent
// again, even after a reload, until a server that has that file takes it.

import { Alarm, NotNow, json } from "./server.js";
import { receive, url } from "./session.js";
import { stage } from "./stage.js";
import { GROUND, now, tab, update } from "./state.js";

export const unsent = JSON.parse(sessionStorage.unsent ?? "[]").map((entry) => ({ ...entry, obstacle: null }));
const alarm = new Alarm();

export function edit(action, given = {}) {
  if (!now.scene) return;
  const { key, name, command } = now.file;
  unsent.push({ id: crypto.randomUUID(), key, name, command, version: now.scene.version, action, given, tool: now.tool, choices: now.choices });
  alarm.wake();
  changed({ error: null, notice: null });
}

export const held = () => unsent.filter((entry) => unsent.find((first) => first.key === entry.key).obstacle);

export function discardHeld() {
  held().forEach(drop);
  changed();
}

// Until all is saved that can be.
export async function sent() {
  while (unsent.length > held().length) await new Promise((done) => setTimeout(done, 20));
}

export async function deliver() {
  for (;;) {
    const stuck = new Set();
    for (let entry; (entry = unsent.find((each) => !stuck.has(each.key))); ) {
      if (!(await send(entry))) stuck.add(entry.key);
    }
    await alarm.sleep(700);
  }
}

async function send(entry) {
  const { id, key, version, action, given } = entry;
  try {
    const reply = await json(url(`/edit/${action}`, key), { id, tab, version }, given);
    const isHere = key === now.file.key;
    if (reply.label) paintWith(reply.label, entry);
    drop(entry);
    receive(key, reply);
    changed(isHere && reply.notice ? { notice: reply.notice } : {});
  } catch (error) {
    if (error instanceof NotNow) {
      entry.obstacle = error;
      changed();
      return false;
    }
    drop(entry);
    changed({ error: error.message });
  }
  return true;
}

// An edit chooses its class as of when it was made: for the paint since, and not over a later choice.
function paintWith(label, { key, tool, choices }) {
  const strokes = unsent.filter((each) => each.key === key && each.choices === choices).map((each) => each.given.stroke);
  if (key === now.file.key && choices === now.choices) {
    now.label = label;
    if (now.tool === tool && tool !== "prefer") now.tool = "mark";
    strokes.push(stage.live);
  }
  for (const stroke of strokes) if (stroke && stroke.label !== GROUND) stroke.label = label;
}

function drop(entry) {
  if (unsent.includes(entry)) unsent.splice(unsent.indexOf(entry), 1);
}

function changed(changes) {
  update(changes);
  try {
    sessionStorage.unsent = JSON.stringify(unsent);
  } catch {
    delete sessionStorage.unsent; // Too much to keep over a reload, of which the page warns.
  }
}

addEventListener("beforeunload", (event) => void (unsent.length && event.preventDefault()));
