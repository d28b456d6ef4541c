// Builds elements. Strings become text nodes and never markup; the server's policy forbids innerHTML as well.

export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
      else if (value != null && value !== false) element.setAttribute(name, String(value));
    }
  }
  return fill(element, children);
}

/** Replaces an element's children. Nested lists are flattened, and empty values left out. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);
export const empty = (title, hint) => h(".empty", h("h2", title), h("p", hint));
export const spaced = (name) => name.replaceAll("_", " ");
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const shortKey = (key) => key.slice(0, 8);
export const noteTitle = (note) => note.note_type || "Note";

export const day = (iso) =>
  iso ? new Date(iso).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" }) : "undated";
export const moment = (iso) => new Date(iso).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** A button that `key` also presses; see `pressButtonFor`. */
export const button = (label, key, onclick, attributes = {}) =>
  h("button", { type: "button", "data-key": key?.toLowerCase(), onclick, ...attributes }, label, key && h("kbd", key));

export function pressButtonFor(event) {
  const key = { backspace: "del", delete: "del", escape: "esc" }[event.key.toLowerCase()] ?? event.key.toLowerCase();
  const target = [...document.querySelectorAll("main [data-key]:enabled")].find((found) => found.dataset.key === key);
  target?.click();
  return Boolean(target);
}
