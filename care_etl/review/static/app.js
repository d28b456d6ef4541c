// Shows the page that the address names, and hands it the keyboard.

import { empty, fill, pressButtonFor } from "./dom.js";
import { modelsPage } from "./models.js";
import { notePage } from "./note.js";
import { patientPage } from "./patient.js";
import { patientsPage } from "./patients.js";
import { queuePage } from "./queue.js";
import { session, showError } from "./server.js";

const ROUTES = [
  [/^\/patients\/(\w+)\/notes\/(\w+)(?:\/(\d+))?$/, notePage],
  [/^\/patients\/(\w+)(?:\/problems\/(\w+))?$/, patientPage],
  [/^\/queue$/, queuePage],
  [/^\/models$/, modelsPage],
  [/^/, patientsPage],
];
const main = document.querySelector("main");

/** A page is its `element`, and any of `shown()`, `refresh()`, `resized()` and `onKey(event)`. */
let page = {};

async function open() {
  const address = location.hash;
  const [pattern, build] = ROUTES.find(([pattern]) => pattern.test(address.slice(1)));
  const built = await build(...pattern.exec(address.slice(1)).slice(1)).catch((error) => ({
    element: empty("This page cannot be shown", error.message),
  }));
  if (location.hash !== address) return;
  page = built;
  const section = build === queuePage || build === modelsPage ? address : "#/patients";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === section ? "page" : null;
  fill(main, page.element);
  scrollTo(0, 0);
  page.shown?.();
}

addEventListener("hashchange", open);
addEventListener("published", () => page.refresh?.());
addEventListener("resize", () => page.resized?.());
addEventListener("unhandledrejection", (event) => showError(event.reason));
addEventListener("keydown", (event) => {
  const isUndo = (event.ctrlKey || event.metaKey) && event.key === "z";
  const isBrowsers = (event.ctrlKey || event.metaKey || event.altKey) && !isUndo;
  const isControls =
    event.target.closest("input, dialog") || (event.key === "Enter" && event.target.closest("a, button, summary"));
  if (!isBrowsers && !isControls && (page.onKey?.(event) || (!event.repeat && pressButtonFor(event))))
    event.preventDefault();
});

document.querySelector("#reviewer").textContent = session.vault ? session.reviewer : "Read-only";
await open();
