// The page's state, and the controls that change it.

import { Pen } from "./pen.js";
import { Unreachable, bitmap, download, json } from "./server.js";
import { Stage } from "./stage.js";

const $ = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

const { names, colours } = await json("/inputs");
export const stage = new Stage($("stage"), colours);
const pen = new Pen(stage, (stroke) => edit({ stroke }));
const unsent = []; // Edits that the server has yet to save, oldest first.
const latest = { open: 0, solve: 0, layer: 0, backdrop: 0 }; // A reply counts only if none newer was asked for.
let number, input;

const url = (rest) => `/inputs/${number}${rest}`;

function showError(error) {
  $("error").hidden = !error;
  $("error").textContent = error ? error.message[0].toUpperCase() + error.message.slice(1) : "";
}

function setStatus(text, busy) {
  $("status").textContent = text;
  document.body.dataset.busy = busy;
}

async function open(wanted) {
  if (wanted < 0 || wanted >= names.length) return;
  const ticket = ++latest.open;
  for (const kind of ["solve", "layer", "backdrop"]) latest[kind]++;
  number = $("file").selectedIndex = wanted;
  history.replaceState(null, "", `#${number + 1}`);
  document.title = `${names[number]} · popout paint`;
  $("previous").disabled = number === 0;
  $("next").disabled = number === names.length - 1;
  stage.open((input = null));
  showError(null);
  setStatus("Opening…", true);
  try {
    while (unsent.length) await pause(20);
    const described = await json(url(""));
    if (ticket !== latest.open) return;
    input = described;
    const { shape } = input.painting;
    const kinds = { points: shape.length === 1, image: shape.length > 1, flat: shape.length === 2, volume: shape.length === 3 };
    for (const [kind, is] of Object.entries(kinds)) document.body.classList.toggle(`is-${kind}`, is);
    $("slice").max = kinds.volume ? shape[0] - 1 : 0;
    $("slice").value = stage.slice = kinds.volume ? (input.painting.strokes.at(-1)?.slice ?? shape[0] >> 1) : 0;
    if (!kinds.points && pen.tool.endsWith("-link")) pen.tool = "mark";
    stage.open(input);
    refresh();
    await Promise.all([showBackdrop(), solve()]);
  } catch (error) {
    if (ticket !== latest.open) return;
    showError(error);
    setStatus("", false);
  }
}

// Brings the controls and the strokes in line with the painting.
function refresh() {
  if (!input) return;
  const { strokes, undone, classes, verb, k, features } = input.painting;
  const pending = unsent.filter((entry) => entry.number === number && entry.change.stroke);
  stage.strokes = [...strokes, ...pending.map((entry) => entry.change.stroke)];
  pen.label = Math.min(pen.label, classes.length);
  $("undo").disabled = !stage.strokes.length;
  $("redo").disabled = !undone.length;
  $("verb").value = verb;
  $("features").value = features;
  $("slice-number").value = stage.slice;
  if (document.activeElement !== $("k")) $("k").value = k ?? "";
  $("saved").textContent = unsent.length ? "Saving…" : `Strokes are kept in ${input.hints}`;
  document.body.classList.toggle("is-groups", verb === "groups");
  for (const button of all("[data-tool]")) button.ariaPressed = button.dataset.tool === pen.tool;
  if ($("classes").dataset.names !== JSON.stringify(classes)) {
    $("classes").dataset.names = JSON.stringify(classes);
    $("classes").replaceChildren(...classes.map(classButton));
  }
  all("#classes button").forEach((button, place) => (button.ariaPressed = place + 1 === pen.label));
  pen.hover();
}

function classButton(name, place) {
  const [button, swatch, text, key] = ["button", "i", "span", "kbd"].map((tag) => document.createElement(tag));
  swatch.style.background = stage.colour(place + 1);
  text.textContent = name;
  key.textContent = "FG3456789"[place] ?? "";
  button.append(swatch, text, ...(key.textContent ? [key] : []));
  button.onclick = () => chooseClass(place + 1);
  return button;
}

function chooseClass(label) {
  if (!input || label > input.painting.classes.length) return;
  pen.label = label;
  if (pen.tool !== "prefer") pen.tool = "mark";
  if (label > 2 && input.painting.verb !== "groups") edit({ settings: { verb: "groups" } });
  refresh();
}

async function edit(change) {
  if (!input) return;
  latest.solve++;
  unsent.push({ number, change });
  setStatus("Solving…", true);
  if (change.stroke) refresh();
  if (unsent.length > 1) return;
  let refusal;
  while (unsent.length) {
    const entry = unsent[0];
    try {
      const painting = await json(`/inputs/${entry.number}/edit`, entry.change);
      if (entry.number === number && input) input.painting = painting;
    } catch (error) {
      if (error instanceof Unreachable) {
        const again = `popout paint --port ${location.port}`;
        showError(new Error(`${error.message} Keep this page open: your last strokes are saved once ${again} runs again on the same input.`));
        await pause(1000);
        continue;
      }
      refusal = new Error(`That change was not saved: ${error.message}`);
    }
    unsent.shift();
  }
  refresh();
  if (input) await solve();
  if (refusal) showError(refusal);
}

async function solve() {
  const ticket = ++latest.solve;
  const isCurrent = () => ticket === latest.solve;
  const watch = setInterval(async () => {
    const { step } = await json(url("/step")).catch(() => ({}));
    if (isCurrent() && step && document.body.dataset.busy === "true") setStatus(`Solving… ${step} (a first run also compiles)`, true);
  }, 2500);
  setStatus("Solving…", true);
  try {
    for (const coarse of input.large ? [true, false] : [false]) {
      const result = await json(url(`/solve?coarse=${coarse}`), {});
      if (!isCurrent()) return;
      if (result.superseded) return open(number); // Another page has edited these hints.
      await showLayer();
      if (!isCurrent()) return;
      showError(null);
      setStatus(coarse ? "A coarse answer; refining…" : summary(result), coarse);
    }
  } catch (error) {
    if (!isCurrent()) return;
    showError(error);
    setStatus("The result shown is from before this error.", false);
  } finally {
    clearInterval(watch);
  }
}

function summary({ count, share, notes }) {
  const { verb, strokes } = input.painting;
  const found = `${count || "No"} ${verb === "figure" ? "figure" : "group"}${count > 1 ? "s" : ""}`;
  const covering = verb === "figure" && count ? `, covering ${(100 * share).toFixed(1)}%` : "";
  return [found + covering, ...notes, ...(strokes.length ? [] : ["this is a first guess: paint to correct it"])].join(" · ");
}

async function showLayer() {
  const ticket = ++latest.layer;
  const layer = await bitmap(url(`/view/${$("view").value}?slice=${stage.slice}`));
  if (ticket === latest.layer) await stage.show(layer);
}

async function showBackdrop() {
  if (!input || input.points) return;
  const ticket = ++latest.backdrop;
  const backdrop = await bitmap(url(`/view/backdrop?slice=${stage.slice}&low=${$("low").value}&high=${$("high").value}`));
  if (ticket !== latest.backdrop) return;
  stage.backdrop = backdrop;
  stage.draw();
}

function showSlice() {
  stage.slice = +$("slice").value;
  refresh();
  Promise.all([showBackdrop(), stage.layer && showLayer()]).catch(showError);
}

function nudge(id, steps) {
  $(id).stepUp(steps);
  $(id).oninput();
}

function cycleView(step) {
  $("view").selectedIndex = ($("view").selectedIndex + step + $("view").length) % $("view").length;
  $("view").onchange();
}

$("file").append(...names.map((name) => new Option(name)));
document.body.classList.toggle("is-folder", names.length > 1);
$("file").onchange = () => open($("file").selectedIndex);
$("previous").onclick = () => open(number - 1);
$("next").onclick = () => open(number + 1);
$("undo").onclick = () => edit({ history: "undo" });
$("redo").onclick = () => edit({ history: "redo" });
$("fit").onclick = () => stage.fit();
$("size").oninput = () => ((pen.size = +$("size").value), pen.hover());
$("view").onchange = () => showLayer().catch(showError);
$("slice").oninput = showSlice;
$("low").oninput = $("high").oninput = () => input?.large || showBackdrop().catch(showError);
$("low").onchange = $("high").onchange = () => showBackdrop().catch(showError);
$("k").onchange = () => edit({ settings: { k: $("k").value ? +$("k").value : null } });
for (const name of ["verb", "features"]) $(name).onchange = () => edit({ settings: { [name]: $(name).value } });
for (const select of all("select")) select.addEventListener("change", () => select.blur());
for (const button of all("[data-tool]")) button.onclick = () => ((pen.tool = button.dataset.tool), refresh());
for (const button of all("[data-export]")) {
  button.onclick = async () => {
    const path = url(`/export/${button.dataset.export}`);
    button.disabled = true;
    while (unsent.length) await pause(20);
    await download(path).catch(showError);
    button.disabled = false;
  };
}
$("new-class").onsubmit = async (event) => {
  event.preventDefault();
  const field = event.target.elements.title;
  if (!input || !field.value.trim()) return;
  const classes = [...input.painting.classes, field.value.trim()];
  field.value = "";
  field.blur();
  await edit({ settings: { classes, verb: "groups" } });
  chooseClass(classes.length);
};

const TOOL_KEYS = { b: "mark", s: "prefer", e: "erase", x: "box", a: "attend", m: "must-link", c: "cannot-link" };
const KEYS = {
  f: () => chooseClass(1),
  g: () => chooseClass(2),
  v: (event) => cycleView(event.shiftKey ? -1 : 1),
  0: () => stage.fit(),
  "[": () => nudge("size", -2),
  "]": () => nudge("size", 2),
  arrowleft: () => open(number - 1),
  arrowright: () => open(number + 1),
  arrowup: () => nudge("slice", 1),
  arrowdown: () => nudge("slice", -1),
};

onkeydown = onkeyup = (event) => {
  const key = event.key.toLowerCase();
  const down = event.type === "keydown";
  if (event.target.matches("input:not([type=range])") || (event.target.matches("input, select") && key.startsWith("arrow"))) return;
  if (event.ctrlKey || event.metaKey) {
    if (!down || !["z", "y"].includes(key)) return;
    $(key === "z" && !event.shiftKey ? "undo" : "redo").click();
  } else if (key === " ") pen.panning = down;
  else if (key === "h") stage.hidden = down;
  else if (!down || event.altKey) return;
  else if (key in KEYS) KEYS[key](event);
  else if (/^[1-9]$/.test(key)) chooseClass(+key);
  else if (key in TOOL_KEYS) all(`[data-tool=${TOOL_KEYS[key]}]`).find((button) => button.offsetParent)?.click();
  else return;
  event.preventDefault();
  pen.hover();
};
onbeforeunload = (event) => void (unsent.length && event.preventDefault());

open(Math.min(Math.max(parseInt(location.hash.slice(1)) || 1, 1), names.length) - 1);
