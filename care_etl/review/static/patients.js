// The list of patients, with a search.

import { button, counted, day, empty, fill, h, shortKey } from "./dom.js";
import { request, session } from "./server.js";

const PROBLEMS_SHOWN = 6;

function patientRow({ patient_key, notes, last_note, problems }) {
  const more = problems.length - PROBLEMS_SHOWN;
  return h(
    "a.row.patient",
    { href: `#/patients/${patient_key}` },
    h("span.key", shortKey(patient_key)),
    problems.length
      ? h("span", problems.slice(0, PROBLEMS_SHOWN).join(" · "), more > 0 && h("span.quiet", ` and ${more} more`))
      : h("span.quiet", "No active problems"),
    h("span.quiet", counted(notes, "note")),
    h("span.quiet", day(last_note)),
  );
}

export async function patientsPage() {
  const hint = session.vault ? "Problem, code, key or patient id" : "Problem, code or key";
  const search = h("input", {
    type: "search",
    placeholder: hint,
    "aria-label": hint,
    autocomplete: "off",
    maxlength: 200,
  });
  const results = h("div");
  let shown = [];

  async function load(skip) {
    const words = search.value;
    const { patients, has_more } = await request("patients", { words, skip });
    if (words !== search.value) return;
    shown = [...shown.slice(0, skip), ...patients];
    const nothing = words
      ? empty("No patient matches", "Try the start of a code, part of a problem’s name, or a whole patient id.")
      : empty("No notes yet", "Load some with “care-etl run”, then come back.");
    fill(
      results,
      shown.length ? h(".card", shown.map(patientRow)) : nothing,
      has_more &&
        h(
          "p",
          button("Show more", null, () => load(shown.length)),
        ),
    );
  }

  let typing;
  search.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(load, 200, 0);
  });
  await load(0);
  const heading = h("div", h("h1", "Patients"), h("p.quiet", "Latest note first. Each patient’s dates are shifted."));
  return { element: h(".page", h(".heading", heading, search), results) };
}
