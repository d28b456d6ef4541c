// Retrains from the corrections, shows the figures, and rolls back.

import { badge, button, counted, empty, fill, h, moment } from "./dom.js";
import { request, showError, whenEditsPublished } from "./server.js";

const NOTES = {
  "this site's": ["Your corrected notes", "It learned from these, so they show fit, not accuracy on new notes."],
  guard: ["Guard notes", "Model-written notes that it never learns from. A fall here is forgetting."],
};

function figureRow({ name, cases, before, after }) {
  const change = after - before;
  const tone = change > 0 ? "good" : "bad";
  const cells = [cases.toLocaleString("en"), before.toFixed(3), after.toFixed(3)].map((value) => h("td", value));
  const shown = Math.abs(change) >= 0.0005 && badge(`${change > 0 ? "+" : "−"}${Math.abs(change).toFixed(3)}`, tone);
  return h("tr", h("th", name), cells, h("td", shown));
}

function modelCard(title, state, card) {
  const table = ([notes, figures]) =>
    h(
      "div",
      h("h3", NOTES[notes][0]),
      h("p.quiet", NOTES[notes][1]),
      h(
        "table",
        h(
          "tr",
          ["", "Cases", "Before", "After", ""].map((name) => h("th", name)),
        ),
        figures.map(figureRow),
      ),
    );
  return h(
    ".card.detail.model",
    h("h2", title, state),
    h("p.quiet", `${card.trained_by}, ${moment(card.trained_at)} · ${counted(card.notes, "note")} · ${card.seconds} s`),
    card.refusals.map((reason) => h("p.notice", reason)),
    h(".figures", Object.entries(Object.groupBy(card.figures, (figure) => figure.notes)).map(table)),
  );
}

export async function modelsPage() {
  const element = h(".page");

  async function run(event, path) {
    for (const other of element.querySelectorAll("button")) other.disabled = true;
    event.target.textContent = "Working…";
    await whenEditsPublished();
    const answer = await request(path, {}).catch(showError);
    await render(answer?.refusals?.length ? answer : null);
  }

  async function render(refused) {
    const { corrected_notes, in_use, models } = await request("models");
    const state = (number) => {
      if (number === in_use) return badge("in use", "good");
      return number > (in_use ?? 0) ? badge("made for other weights: retrain", "warn") : badge("earlier");
    };
    const model = in_use ? `Site model ${in_use}` : "The shipped model";
    fill(
      element,
      h(
        ".heading",
        h(
          "div",
          h("h1", "Retrain"),
          h("p.quiet", `${model} is in use · ${counted(corrected_notes, "corrected note")}`),
        ),
        h(
          ".buttons",
          in_use && button("Roll back", null, (event) => run(event, "models/rollback")),
          button("Retrain", null, (event) => run(event, "models/retrain"), {
            class: "primary",
            disabled: !corrected_notes,
          }),
        ),
      ),
      in_use && h("p.quiet", "New notes are read with it. To read the loaded ones again, run “care-etl reprocess”."),
      refused && modelCard("New model", badge("refused", "bad"), refused),
      models.map(({ number, card }) => modelCard(`Site model ${number}`, state(number), card)),
      !refused &&
        !models.length &&
        empty(
          "No retrained model yet",
          "Correct some notes, then retrain. It takes under a minute, and can be rolled back.",
        ),
    );
  }

  await render();
  return { element };
}
