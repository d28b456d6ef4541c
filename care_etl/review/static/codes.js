// The dialog in which a reviewer finds an ICD-10-CM code.

import { fill, h } from "./dom.js";
import { request } from "./server.js";

/** Resolves to the code, to null for "no code" where that is offered, or to undefined if the reviewer backs out. */
export function chooseCode(words, { mayClear = false } = {}) {
  const search = h("input", { type: "search", "aria-label": "Code or words", autocomplete: "off", maxlength: 200 });
  const results = h(".matches");
  const choice = (value, ...label) => h("button.row", { type: "button", onclick: () => dialog.close(value) }, label);
  const dialog = h("dialog", h("h2", "Choose a code"), search, results, mayClear && choice("none", "Leave it uncoded"));

  async function find() {
    const asked = search.value;
    const matches = await request("codes", { words: asked });
    if (asked !== search.value) return;
    const rows = matches.map(([code, title]) => choice(code, h("span.code", code), title));
    fill(results, rows.length ? rows : h("p.quiet", "No billable code matches. Try fewer words."));
  }

  let finding;
  search.addEventListener("input", () => (finding = find()));
  dialog.addEventListener("keydown", async (event) => {
    const stops = [search, ...dialog.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step || event.key === "Escape" || (event.key === "Enter" && event.target === search)) event.preventDefault();
    if (step) stops[stops.indexOf(event.target) + step]?.focus();
    if (event.key === "Escape") dialog.close();
    if (event.key === "Enter" && event.target === search) finding.then(() => results.querySelector("button")?.click());
  });
  document.body.append(dialog);
  dialog.showModal();
  search.value = words.slice(0, 200);
  search.select();
  finding = find();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "none" ? null : dialog.returnValue || undefined);
    }),
  );
}
