// A patient's problem list, with the chosen problem's sentences beside it.

import { badge, button, counted, day, empty, fill, h, noteTitle, shortKey } from "./dom.js";
import { badges, codeOf, frame, grouped, problemDetail, sendVerdict, verdictButtons } from "./problems.js";
import { request } from "./server.js";

export const noteRow = (note, patientKey) =>
  h(
    "a.row.note-link",
    { href: `#/patients/${patientKey}/notes/${note.note_key}` },
    h("span.quiet", day(note.note_date)),
    h("span", noteTitle(note)),
    note.review && badge(note.review, note.review === "reopened" ? "warn" : "good"),
  );

export async function patientPage(patientKey, chosenKey) {
  let patient = await request(`patients/${patientKey}`);
  const element = h(".page");
  const unfolded = new Set();
  const inOrder = () => grouped(patient.problems).flatMap(([, problems]) => problems);
  const chosen = () => patient.problems.find((problem) => problem.problem_key === chosenKey) ?? inOrder()[0];

  function choose(problem) {
    chosenKey = problem.problem_key;
    history.replaceState(null, "", `#/patients/${patientKey}/problems/${chosenKey}`);
    render();
    element.querySelector(".problem[aria-current]").scrollIntoView({ block: "nearest" });
  }

  const row = (problem) =>
    h(
      "button.row.problem",
      { type: "button", "aria-current": problem === chosen(), onclick: () => choose(problem) },
      h("span.name", problem.name, badges(problem)),
      codeOf(problem),
      h("span.quiet", day(problem.last_noted)),
      frame(problem),
    );

  function group([title, problems]) {
    const open = problems[0].listed || unfolded.has(title) || problems.includes(chosen());
    const ontoggle = ({ target }) => (target.open ? unfolded.add(title) : unfolded.delete(title));
    const summary = h("summary", title, h("span.count", String(problems.length)));
    return h("details", { open, ontoggle, "data-group": title }, summary, h(".card", problems.map(row)));
  }

  function render() {
    const { notes, problems } = patient;
    const problem = chosen();
    chosenKey = problem?.problem_key;
    const dates = notes.map((note) => note.note_date).filter(Boolean);
    const span = [...new Set([dates.at(-1), dates[0]])].map(day).join(" to ");
    const undo = problem?.review && button("Undo", "Z", () => sendVerdict(problem, "undo"));
    fill(
      element,
      h(
        ".heading",
        h(
          "div",
          h("h1", "Patient ", h("span.key", shortKey(patientKey))),
          h("p.quiet", `${counted(notes.length, "note")} · ${span}`, dates.length > 0 && " (shifted)"),
        ),
      ),
      h(
        ".columns",
        h(
          "div",
          problems.length
            ? grouped(problems).map(group)
            : empty("No problems found", "If the notes name one, open a note and label it."),
          h(
            "details",
            { open: true },
            h("summary", "Notes", h("span.count", String(notes.length))),
            h(
              ".card",
              notes.map((note) => noteRow(note, patientKey)),
            ),
          ),
        ),
        h("aside", problem && problemDetail(problem, patient, [verdictButtons(problem), undo])),
      ),
    );
  }

  render();
  return {
    element,
    async refresh() {
      patient = await request(`patients/${patientKey}`);
      render();
    },
    onKey({ key }) {
      const step = { j: 1, k: -1 }[key];
      const next = step && inOrder()[inOrder().indexOf(chosen()) + step];
      if (next) choose(next);
      return Boolean(step);
    },
  };
}
