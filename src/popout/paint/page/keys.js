// Shortcuts. A control that was reached by Tab keeps its own keys; one that was clicked does not.

import { chooseClass } from "./classes.js";
import { showSlice } from "./controls.js";
import { $, all } from "./dom.js";
import { turn } from "./folder.js";
import { abandon, setPanning } from "./pen.js";
import { stage } from "./stage.js";
import { GROUND, now, update } from "./state.js";

const TOOLS = { b: "mark", s: "prefer", e: "erase", x: "box", a: "attend", p: "pick", j: "merge", k: "split", m: "must-link", c: "cannot-link" };
const BUTTONS = { n: "new-thing", t: "teach", d: "accept", 0: "fit" };
const KEYS = {
  f: () => chooseClass(1),
  g: () => chooseClass(GROUND),
  v: (event) => cycleView(event.shiftKey ? -1 : 1),
  "/": () => $("find").focus(),
  "[": () => resize(-2),
  "]": () => resize(2),
  arrowleft: () => turn(-1),
  arrowright: () => turn(1),
  arrowup: () => showSlice(now.slice + 1),
  arrowdown: () => showSlice(now.slice - 1),
};

function cycleView(step) {
  const views = all("#view option:not([hidden])").map((option) => option.value);
  update({ view: views.at((views.indexOf(now.view) + step) % views.length) });
}

function resize(steps) {
  $("size").stepUp(steps);
  $("size").oninput();
}

function hideResult(isHidden) {
  stage.isHidden = isHidden;
  stage.draw();
}

const press = (button) => button.checkVisibility() && button.click();

onkeydown = (event) => {
  const key = event.key.toLowerCase();
  const { target } = event;
  if (target.matches("input:not([type]), [type=number]")) return key === "enter" && target.type === "number" ? target.blur() : undefined;
  if (target.matches("input, select") && key.startsWith("arrow")) return;
  if (target.matches("button, input, select") && key === " ") return;
  if (key === "escape") return abandon();
  if (key === " ") setPanning(true);
  else if (key === "h" && !event.ctrlKey && !event.metaKey) hideResult(true);
  else if (now.isDragging || event.altKey) return;
  else if (event.ctrlKey || event.metaKey) {
    if (!["z", "y"].includes(key)) return;
    $(key === "z" && !event.shiftKey ? "undo" : "redo").click();
  } else if (key in KEYS) KEYS[key](event);
  else if (key in BUTTONS) event.repeat || press($(BUTTONS[key]));
  else if (key in TOOLS) press(document.querySelector(`[data-tool=${TOOLS[key]}]`));
  else if (/^[1-9]$/.test(key)) chooseClass(+key);
  else return;
  event.preventDefault();
};

onkeyup = ({ key }) => {
  if (key === " ") setPanning(false);
  if (key.toLowerCase() === "h") hideResult(false);
};
onblur = () => (setPanning(false), hideResult(false));

// At once, since a browser may pass on the next key before it runs a timer.
addEventListener("click", ({ target, detail }) => detail && target.closest("button, [type=checkbox], [type=range]")?.blur());
addEventListener("pointerup", ({ target }) => target.matches?.("[type=range]") && target.blur());
addEventListener("change", ({ target }) => target.matches("[type=color]") && target.blur());
addEventListener("pointerdown", ({ target }) => {
  if (target.matches?.("select")) target.addEventListener("change", () => target.blur(), { once: true });
});
