// Finding and making elements. Users' text only ever goes in as text.

export const $ = (id) => document.getElementById(id);
export const all = (selector) => [...document.querySelectorAll(selector)];

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const shown = new WeakMap();

// Builds an element's children again only when `content` has changed, so that focus stays.
export function fill(element, content, build) {
  const text = JSON.stringify(content);
  if (shown.get(element) !== text) element.replaceChildren(...build(content));
  shown.set(element, text);
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
