// The key to the view. In that of the result, a thing or a group can be picked.

import { $, fill, make } from "./dom.js";
import { SHAPE_COLOURS } from "./ink.js";
import { edit } from "./outbox.js";
import { GROUND, now, onChange } from "./state.js";

const RAMPS = {
  confidence: ["unsure", "sure", "Paint where it is unsure."],
  vector: ["one side", "the other", "A way in which the scene divides without any paint: an eigenvector of its graph. The first are the strongest."],
};
const SHAPES = { box: "box", attend: "attention", merge: "line: merged", "must-link": "line: together", "cannot-link": "dashes: apart" };
const MANY_COLOURS = "conic-gradient(#ff7a1a, #3cc85a, #2ea0ff, #f046aa, #ff7a1a)";
const CHEQUERS = "repeating-conic-gradient(#8b8f96 0 25%, #d4d8de 0 50%)";

function row({ id, name, colour, size }) {
  const swatch = make("i");
  swatch.style.background = colour ?? MANY_COLOURS;
  const parts = [swatch, make("span", {}, name), make("small", {}, size?.toLocaleString("en") ?? "")];
  if (!id) return make("div", { className: "row" }, ...parts);
  return make("button", { className: "row", value: id, title: "Paint with this", onclick: () => edit("pick", { id }) }, ...parts);
}

function ramp(kind) {
  const [least, most, meaning] = RAMPS[kind];
  const bar = make("div", { className: "ramp" });
  bar.style.background = `linear-gradient(to right, ${now.listing.ramps[kind]})`;
  return [bar, make("div", { className: "ends" }, make("span", {}, least), make("span", {}, most)), make("p", {}, meaning)];
}

function entries({ key, verb, shapes, links }) {
  if (now.view === "cutout") return [{ name: "transparent", colour: CHEQUERS }];
  const ground = now.plane ? { name: "ground, dimmed", colour: "#15171a" } : { name: "ground", colour: "#787d87" };
  const drawn = new Set([...shapes, ...links].map((each) => each.tool));
  return [...key, ...(verb === "groups" ? [] : [ground]), ...[...drawn].map((tool) => ({ name: SHAPES[tool], colour: SHAPE_COLOURS[tool] }))];
}

onChange(() => {
  const { painting, view } = now;
  if (!painting) return fill($("key"), null, () => []);
  const kind = view.replace(/\d$/, "");
  fill($("key"), kind in RAMPS ? kind : entries(painting), (content) => (kind in RAMPS ? ramp(kind) : content.map(row)));
  const isChosen = ({ id, label }) => (painting.verb === "groups" ? label === now.label : id === painting.picked);
  const chosen = painting.key.find(isChosen);
  for (const button of $("key").querySelectorAll("button")) button.ariaPressed = +button.value === chosen?.id;

  const isObject = painting.verb === "objects";
  $("picked-name").textContent = `${isObject ? "Object" : "Thing"} ${painting.picked}`;
  const kinds = painting.classes.filter((each) => each.label !== GROUND);
  fill($("picked-class"), kinds, () => kinds.map(({ name, label }) => new Option(name, label)));
  $("picked-class").value = painting.picked_label;
  $("new-thing").firstChild.textContent = painting.wants_new ? "Now paint the new thing" : "Another thing";
  $("new-thing").ariaPressed = painting.wants_new;
});

const picked = () => ({ id: now.painting.picked, serial: now.painting.serial });
$("picked-class").onchange = () => edit("classify", { ...picked(), label: +$("picked-class").value });
$("remove").onclick = () => edit("remove", picked());
$("new-thing").onclick = () => {
  if (now.label === GROUND) now.label = now.painting.classes.find((each) => each.label !== GROUND).label;
  edit("start_thing");
};
