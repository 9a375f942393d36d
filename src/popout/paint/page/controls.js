// The choices of what to find, the tools and the display; and which controls apply.

import { $, all, fill } from "./dom.js";
import { edit, unsent } from "./outbox.js";
import { stage } from "./stage.js";
import { hasSides, now, onChange, update, usesObjectModel } from "./state.js";

const LAYOUT = -1;
const HELP = {
  mark: {
    figure: "Paint on the thing, and right-drag on what is not part of it.",
    objects: "Paint on an object that was missed. Right-click on one that is wrong; others of its look may go too. To add to one, pick it and paint outwards from it.",
    groups: "Paint with a class. Pick a group first to add to it.",
    model: "Click in the middle of the thing. Click on what is missing, and right-click on what is too much.",
  },
  box: {
    figure: "Drag around a thing. Each further box is another thing. Click inside a box to remove it.",
    objects: "Drag around where to look. Click inside a box to remove it.",
    groups: "Drag a box; what is outside is ground. Click inside it to remove it.",
  },
  erase: "Drag over paint or a link to take it away.",
  pick: "Click on something that was found, to paint with it or to name it.",
  merge: "Drag from one to another to make them one.",
  split: "Drag from the middle of one part to the middle of the other.",
  "must-link": "Drag between two that belong together. The rest follows.",
  "cannot-link": "Drag between two that do not belong together. The rest follows.",
  prefer: "A light touch, which the data may overrule.",
  attend: "Drag outwards from where to look. Click inside the circle to remove it.",
};

// An element shows if all the conditions in its `data-if` hold.
function conditions() {
  const { listing, scene, painting, axes } = now;
  const rank = scene?.shape.length;
  const verb = painting?.verb;
  const hasModel = painting?.is_taught || usesObjectModel();
  return {
    folder: listing?.is_folder,
    image: rank > 1,
    points: rank === 1,
    flat: rank === 2,
    pictorial: rank !== 1, // Its folder may hold pictures, even if this file is a volume or broken.
    volume: rank === 3,
    columns: scene?.columns?.length,
    axes: axes.length,
    laidOut: rank === 1 && !axes.length,
    planar: rank > 1 || `${axes}` === "0,1",
    groups: verb === "groups",
    sided: hasSides(),
    countable: !hasModel,
    guidable: verb !== "objects",
    attentive: verb !== "objects" && !hasModel,
    picked: painting?.picked && (verb === "objects" || painting.key.length > 1 || painting.classes.length > 2),
    startable: verb === "figure",
    lesson: painting?.has_lesson || painting?.is_taught,
    proposing: painting?.has_lesson,
  };
}

function showOptions(select, options, value) {
  fill(select, options, () => options.map(([own, name]) => new Option(name, own)));
  select.value = value;
}

onChange(() => {
  const holds = conditions();
  for (const element of all("[data-if]")) element.hidden = !element.dataset.if.split(" ").every((name) => holds[name]);
  const { scene, painting, plane, axes } = now;
  const isWaiting = unsent.some((entry) => entry.key === now.file?.key);
  $("undo").disabled = !painting?.can_undo && !isWaiting;
  $("redo").disabled = !painting?.can_redo && !isWaiting;
  $("sides").inert = !painting;
  if (!painting) return;
  if (document.querySelector(`[data-tool=${now.tool}]`).hidden) now.tool = "mark";
  for (const [name, value] of Object.entries({ verb: painting.verb, guide: painting.guide, tool: now.tool })) {
    for (const button of all(`[data-${name}]`)) button.ariaPressed = button.dataset[name] === value;
  }
  for (const button of all("[data-verb]")) button.hidden = !scene.verbs.includes(button.dataset.verb);
  if (document.activeElement !== $("k")) $("k").value = painting.k ?? "";
  const help = HELP[now.tool];
  $("tool-help").textContent = (usesObjectModel() && help.model) || (help[painting.verb] ?? help);
  $("brush-name").textContent = usesObjectModel() ? "Click" : "Brush";
  $("view").value = now.view;
  if (plane) {
    showOptions($("plane"), scene.planes.map((each) => [each.axis, each.name]), plane.axis);
    $("slice").max = plane.slices - 1;
    $("slice").value = $("slice-number").value = now.slice;
  } else {
    showOptions($("across"), [[LAYOUT, "Layout"], ...scene.columns], axes[0] ?? LAYOUT);
    showOptions($("up"), scene.columns, axes[1]);
  }
});

export function showSlice(slice) {
  if (now.plane && !now.isDragging) update({ slice: Math.min(Math.max(slice, 0), now.plane.slices - 1) });
}

// The new plane goes through the last stroke, if that is on the slice in view.
$("plane").onchange = () => {
  const plane = now.scene.planes.find((each) => each.axis === +$("plane").value);
  const last = now.painting.strokes.findLast((stroke) => stroke.axis === now.plane.axis && stroke.slice === now.slice);
  const place = last?.points[last.points.length >> 1].toReversed().toSpliced(last.axis, 0, last.slice);
  now.plane = plane;
  showSlice(place ? Math.round(place[plane.axis]) : plane.slices >> 1);
};

$("across").onchange = $("up").onchange = () => {
  const across = +$("across").value;
  const up = $("up").value ? +$("up").value : now.scene.columns.find(([column]) => column !== across)?.[0];
  update({ axes: across === LAYOUT ? [] : [across, up].filter((column) => column !== undefined) });
};

// A double click counts once here: by its second half, "Remove it" would mean the next thing.
$("right").addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.stopPropagation(), true);

$("slice").oninput = () => showSlice(+$("slice").value);
$("size").oninput = () => update({ size: +$("size").value });
$("view").onchange = () => update({ view: $("view").value, error: null });
$("k").onchange = () => edit("count", { k: $("k").value ? +$("k").value : null });
$("undo").onclick = () => edit("undo");
$("redo").onclick = () => edit("redo");
$("fit").onclick = () => stage.fit();
for (const button of all("[data-verb]")) button.onclick = () => edit("find", { verb: button.dataset.verb });
for (const button of all("[data-tool]")) button.onclick = () => update({ tool: button.dataset.tool });
for (const button of all("[data-guide]")) {
  button.onclick = () => {
    if (button.dataset.guide === "sam2" && now.tool !== "box") now.tool = "mark";
    edit("go_by", { guide: button.dataset.guide });
  };
}
