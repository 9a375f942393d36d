// This tab's copy of what the server last said, and how the tab looks at it.

export const GROUND = 2;

export const now = {
  // From the server.
  listing: null,
  file: null,
  scene: null,
  painting: null,
  step: null,
  task: "",
  // This tab's own.
  tool: "mark",
  label: 1,
  choices: 0, // How often a class was chosen by hand.
  size: 6,
  view: "result",
  plane: null,
  slice: 0,
  axes: [],
  places: null, // Of points: x and y in turn.
  isDragging: false,
  unreachable: null, // Why the open file cannot be followed.
  error: null,
  notice: null,
  waits: new Map(), // What the tab is waiting for, in words.
};

export const tab = (sessionStorage.tab ??= crypto.randomUUID());

const listeners = [];
export const onChange = (listener) => listeners.push(listener);

export function update(changes = {}) {
  Object.assign(now, changes);
  for (const listener of listeners) listener();
}

export async function waitingFor(words, work) {
  const ticket = {};
  now.waits.set(ticket, words);
  update();
  try {
    return await work();
  } finally {
    now.waits.delete(ticket);
    update();
  }
}

export const colourOf = (label) => now.painting?.classes.find((each) => each.label === label)?.colour ?? "#fff";

// A table's groups have no figure and ground.
export const hasSides = () => now.scene?.shape.length !== 1 || now.painting?.verb !== "groups";

export const usesObjectModel = () => now.painting?.guide === "sam2" && now.painting.verb !== "objects";
