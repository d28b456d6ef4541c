// One problem after another, the least certain first.

import { badge, button, counted, empty, fill, h, shortKey } from "./dom.js";
import { noteRow } from "./patient.js";
import { codeOf, problemDetail, sendVerdict, verdictButtons } from "./problems.js";
import { request, save } from "./server.js";

const UPCOMING = 12;

export async function queuePage() {
  const element = h(".page");
  const handled = new Set(); // they leave the page at once, while the server catches up
  const decided = [];
  let queue, firstKey;
  const waiting = () => queue.problems.filter((item) => !handled.has(item.problem_key));

  function advance(item) {
    handled.add(item.problem_key);
    element.querySelector(".actions").remove(); // a second key press must not reach the same problem
    return render();
  }

  function undo() {
    const problem = decided.pop();
    firstKey = problem.problem_key;
    sendVerdict(problem, "undo").then(() => handled.delete(problem.problem_key));
  }

  function bringForward(item) {
    firstKey = item.problem_key;
    return render();
  }

  function bringBack() {
    save(() => request("queue/skip", { problem_key: null })).then(() => handled.clear());
  }

  async function current(item) {
    const patient = await request(`patients/${item.patient_key}`);
    const problem = patient.problems.find(({ problem_key }) => problem_key === item.problem_key);
    if (!problem) return empty("This problem has just changed", "Reload the page to go on.");
    function onVerdict() {
      decided.push(problem);
      advance(item);
    }
    function skip() {
      save(() => request("queue/skip", { problem_key: item.problem_key }));
      advance(item);
    }
    const patientLink = h(
      "a",
      { href: `#/patients/${item.patient_key}/problems/${item.problem_key}` },
      `Patient ${shortKey(item.patient_key)}`,
    );
    return problemDetail(problem, patient, [
      verdictButtons(problem, onVerdict),
      button("Skip", "S", skip),
      patientLink,
    ]);
  }

  const upcoming = (item) =>
    h(
      "button.row.upcoming",
      { type: "button", onclick: () => bringForward(item) },
      h("span", item.name, item.reopened && badge("reopened", "warn")),
      codeOf(item),
      h("meter", { value: item.certainty, title: `Certainty ${item.certainty.toFixed(2)}` }),
    );

  const first = () => waiting().find((item) => item.problem_key === firstKey) ?? waiting()[0];

  async function render() {
    const item = first();
    const detail = item
      ? await current(item)
      : empty("Nothing is waiting", "Every listed problem has a verdict or was skipped.");
    if (item !== first()) return;
    const rest = waiting().filter((other) => other !== item);
    const count = queue.waiting - queue.problems.length + waiting().length;
    const section = (title, rows) => rows.length > 0 && [h("h3", title), h(".card", rows)];
    fill(
      element,
      h(
        ".heading",
        h("div", h("h1", "Queue"), h("p.quiet", `${counted(count, "problem")} waiting, the least certain first`)),
        h(
          "div.buttons",
          decided.length > 0 && button(`Undo “${decided.at(-1).name}”`, "Z", undo),
          queue.skipped > 0 && button(`Bring back ${queue.skipped} skipped`, null, bringBack),
        ),
      ),
      h(
        ".columns",
        detail,
        h(
          "aside",
          section(
            "Notes that changed after their review",
            queue.notes.map((note) => noteRow(note, note.patient_key)),
          ),
          section("Next", rest.slice(0, UPCOMING).map(upcoming)),
        ),
      ),
    );
  }

  async function refresh() {
    const shown = queue && first();
    queue = await request("queue");
    // What the reviewer is reading stays put, unless an undone verdict has come back.
    if (!waiting().some((item) => item.problem_key === firstKey)) firstKey = shown?.problem_key;
    await render();
  }

  await refresh();
  return { element, refresh };
}
