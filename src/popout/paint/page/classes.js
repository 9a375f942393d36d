// The list of classes: choosing, adding, renaming, recolouring and removing.

import { $, fill, make } from "./dom.js";
import { edit } from "./outbox.js";
import { GROUND, hasSides, now, onChange, update } from "./state.js";

let renaming = null;
let revealed = null; // The chosen class that the list last scrolled to.

export function chooseClass(label) {
  if (now.painting?.classes.some((each) => each.label === label)) update({ label, choices: now.choices + 1, tool: ["prefer", "box"].includes(now.tool) ? now.tool : "mark" });
}

function rename(label) {
  renaming = label;
  update();
  $("classes").querySelector("input:not([type])")?.select();
}

function nameField({ label, name }) {
  const field = make("input", { value: name, maxLength: 60, ariaLabel: "New name" });
  field.onkeydown = ({ key }) => {
    if (key === "Escape") field.value = name;
    if (key === "Escape" || key === "Enter") field.blur();
  };
  field.onblur = () => {
    if (renaming !== label) return;
    renaming = null;
    if (field.value.trim() && field.value !== name) edit("rename_class", { label, name: field.value });
    else update();
  };
  return field;
}

function row(own) {
  const { label, name, colour } = own;
  const swatch = make("input", { type: "color", value: colour, title: "Change its colour", ariaLabel: `Colour of ${name}` });
  swatch.onchange = () => edit("recolour_class", { label, colour: swatch.value });
  if (renaming === label) return make("div", { className: "class" }, swatch, nameField(own));
  const shortcut = (hasSides() ? "FG3456789" : "123456789")[label - 1];
  const choose = make("button", { className: "row", value: label, title: name }, make("span", {}, name), shortcut ? make("kbd", {}, shortcut) : "");
  choose.onclick = () => chooseClass(label);
  choose.ondblclick = () => rename(label);
  const small = (sign, verb, onclick) => make("button", { className: "small", title: verb, ariaLabel: `${verb} ${name}`, onclick }, sign);
  const remove = small("×", "Remove", () => edit("remove_class", { label }));
  remove.style.visibility = label === GROUND ? "hidden" : "";
  return make("div", { className: "class" }, swatch, choose, small("✎", "Rename", () => rename(label)), remove);
}

onChange(() => {
  if (!now.painting) return;
  const isPainting = now.tool === "mark" || now.tool === "prefer";
  const listed = now.painting.classes.filter((each) => each.is_listed || (isPainting && each.label === now.label));
  // A new list would cut off a name that is being typed.
  if (renaming && document.activeElement.matches("#classes input:not([type])")) return;
  fill($("classes"), [listed, renaming, hasSides()], () => listed.map(row));
  for (const button of $("classes").querySelectorAll(".row")) button.ariaPressed = +button.value === now.label;
  const chosen = $("classes").querySelector("[aria-pressed=true]");
  if (chosen && chosen.value !== revealed) $("classes").scrollTop += chosen.getBoundingClientRect().top - $("classes").getBoundingClientRect().top - 56;
  revealed = chosen?.value;
});

$("new-class").onsubmit = (event) => {
  event.preventDefault();
  const field = event.target.elements.title;
  if (field.value.trim()) edit("add_class", { name: field.value });
  field.value = "";
  field.blur();
};
