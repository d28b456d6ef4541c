// A note in three layers, with the patient's problem list beside it.

import { drawArrows } from "./arrows.js";
import { badge, button, counted, day, empty, fill, h, moment, noteTitle, shortKey } from "./dom.js";
import { labelPalette, relationPalette } from "./palette.js";
import { badges, codeOf, frame, grouped } from "./problems.js";
import { request, saveEdit, session } from "./server.js";
import { overlaps, Sheet } from "./sheet.js";

const LAYERS = { identifiers: ["Identifiers", "Q"], concepts: ["Concepts", "W"], relations: ["Relations", "E"] };
const STEPS = { SetIdentifier: "Identifier", SetConcept: "Concept", SetRelation: "Relation", CheckNote: "Checked" };
const HISTORY_SHOWN = 8;
const same = (first, second) => first?.start === second?.start && first?.end === second?.end;

class NotePage {
  layer = "concepts";
  chosen = null; // a stretch of the text
  pair = []; // the stretches of a relation that is being drawn
  sheet = new Sheet();
  parts = { heading: h(".heading"), notice: h("div"), palette: h(".palette"), side: h("aside") };
  paper = h(".card.paper", this.parts.notice, this.sheet.element);
  element = h(
    ".page.note",
    this.parts.heading,
    h(".columns", h("div", this.paper, this.parts.palette), this.parts.side),
  );

  constructor(patientKey, noteKey) {
    Object.assign(this, { patientKey, noteKey, path: `patients/${patientKey}/notes/${noteKey}` });
    this.paper.addEventListener("mouseup", (event) => this.#onMouse(event));
  }

  get spans() {
    return this.layer === "identifiers" ? this.view.identifiers : this.view.concepts;
  }

  /** Of overlapping calls the last wins, so that a slow answer never brings back an older state or layer. */
  async loadView(layer = this.wanted ?? this.layer) {
    this.wanted = layer;
    const loading = (this.loading = request(layer === "identifiers" ? `${this.path}/raw` : this.path));
    const view = await loading;
    if (loading !== this.loading) return;
    if (view.text !== this.view?.text || layer !== this.layer) this.pair = [];
    if (view.text !== this.view?.text) this.chosen = null;
    Object.assign(this, { view, layer });
  }

  async loadPatient() {
    this.patient = await request(`patients/${this.patientKey}`);
  }

  async refresh() {
    const before = JSON.stringify(this.view);
    // The raw layer is not fetched again: a load does not change it, and every opening is logged.
    await Promise.all([this.loadPatient(), this.wanted !== "identifiers" && this.loadView()]);
    if (JSON.stringify(this.view) !== before) this.render();
    else this.#renderSide();
  }

  send = (edit) => {
    const { layer, view } = this;
    if (edit.edit === "concept" && edit.label) this.#anticipate(edit);
    saveEdit(async () => {
      try {
        await request(this.path, { ...edit, layer, shown: view.shown });
      } finally {
        await this.loadView();
        this.render();
      }
    });
  };

  /** Draws a label before the server has it, so that the next key, such as its assertion, finds its button. */
  #anticipate({ start, end, label }) {
    const { concepts } = this.view;
    if (concepts.some((held) => same(held, { start, end }) && held.label === label)) return;
    const others = concepts.filter((held) => !overlaps(held, { start, end }));
    this.view.concepts = [...others, { start, end, label }].sort((first, second) => first.start - second.start);
    this.view.relations = []; // they point at places in the old list
    this.render();
  }

  shown = () => this.render(true);
  resized = () => this.render();

  render(reveal = false) {
    const { layer, view, sheet } = this;
    const captionOf = { identifiers: (span) => span.label, relations: () => "" }[layer];
    sheet.element.dataset.layer = layer;
    sheet.show(view.text, this.spans, captionOf);
    if (layer === "relations") {
      drawArrows(sheet, view.relations, ({ head, tail }) =>
        this.#choose(null, [view.concepts[head], view.concepts[tail]]),
      );
    }
    const setAside = view.history.filter((made) => made.is_set_aside).length;
    fill(
      this.parts.notice,
      layer === "identifiers" && h("p.notice", "This is the raw note. Opening it has been logged."),
      view.review === "reopened" &&
        h(
          "p.notice",
          `The text has changed since its review, so ${counted(setAside, "correction")} cannot be placed. Marked identifiers stay hidden.`,
        ),
      !view.text.trim() && empty("This note has no text", "There is nothing to label."),
    );
    this.#renderHeading();
    this.#renderSide();
    this.#choose(this.chosen, this.pair, reveal);
  }

  #renderHeading() {
    const { review, history } = this.view;
    const note = this.patient.notes.find((note) => note.note_key === this.noteKey) ?? {};
    const tab = ([layer, [title, key]]) =>
      button(title, key, () => this.loadView(layer).then(() => this.render()), {
        "aria-pressed": layer === this.layer,
        disabled: layer === "identifiers" && !session.vault,
        title:
          layer === "identifiers" &&
          (session.vault ? "Opens the raw note, which is logged" : "Needs access to the vault"),
      });
    fill(
      this.parts.heading,
      h(
        "div",
        h("h1", noteTitle(note), review && badge(review, review === "reopened" ? "warn" : "good")),
        h(
          "p.quiet",
          h("a", { href: `#/patients/${this.patientKey}` }, `Patient ${shortKey(this.patientKey)}`),
          ` · ${day(note.note_date)}`,
        ),
      ),
      h(".tabs", Object.entries(LAYERS).map(tab)),
      session.vault &&
        h(
          ".buttons",
          button("Undo", "Z", () => this.send({ edit: "undo" }), { disabled: history.at(-1)?.is_set_aside !== false }),
          button("Mark as checked", "X", () => this.send({ edit: "check" }), {
            title: "Every label is right: keep them all",
          }),
        ),
    );
  }

  #renderSide() {
    const row = (problem) => {
      const here = problem.evidence.find((evidence) => evidence.note_key === this.noteKey);
      const content = [h("span.name", problem.name, badges(problem)), codeOf(problem), here && frame(problem)];
      return here
        ? h(
            "button.row.problem",
            { type: "button", onclick: () => this.goToMention(here.mention_key.split("-")[1]) },
            content,
          )
        : h(
            "a.row.problem.elsewhere",
            { href: `#/patients/${this.patientKey}/problems/${problem.problem_key}`, title: "From other notes" },
            content,
          );
    };
    const isHere = (problem) => problem.evidence.some((evidence) => evidence.note_key === this.noteKey);
    const groups = grouped(this.patient.problems.filter((problem) => problem.listed || isHere(problem)));
    const group = ([title, problems]) =>
      h(
        "details",
        { open: true, "data-group": title },
        h("summary", title, h("span.count", String(problems.length))),
        h(".card", problems.map(row)),
      );
    const made = ({ step, reviewer, at }) => h("p.quiet", `${STEPS[step]} · ${reviewer} · ${moment(at)}`);
    const history = this.view.history.slice(-HISTORY_SHOWN).toReversed();
    fill(
      this.parts.side,
      groups.length ? groups.map(group) : empty("No problems found", "Label a disease, and it appears here."),
      history.length > 0 && [h("h3", "Latest corrections"), history.map(made)],
    );
  }

  async goToMention(number) {
    if (this.layer === "identifiers") await this.loadView("concepts").then(() => this.render());
    this.#choose(this.view.concepts[number] ?? null, [], true);
  }

  #choose(chosen, pair = this.pair, reveal = false) {
    const { layer, sheet, spans } = this;
    const heldAt = (stretch) => spans.find((span) => same(span, stretch));
    Object.assign(this, { chosen, pair: pair.map(heldAt).filter(Boolean) });
    sheet.highlight([...this.pair, chosen].filter(Boolean), { reveal });
    const selection = {
      chosen,
      held: heldAt(chosen),
      touchesLabel: chosen && spans.some((span) => overlaps(span, chosen)),
      words: chosen && sheet.slice(chosen),
    };
    fill(
      this.parts.palette,
      layer === "relations"
        ? relationPalette(this.view, this.pair, sheet.slice, this.send)
        : labelPalette(layer, selection, this.send),
    );
  }

  #addToPair(span) {
    this.#choose(span, this.pair.length === 1 && !same(span, this.pair[0]) ? [this.pair[0], span] : [span]);
  }

  #onMouse({ target, button }) {
    if (button !== 0 || target.closest("svg")) return;
    const clicked = this.spans[target.dataset.number];
    if (this.layer !== "relations") this.#choose(this.sheet.selectedWords() ?? clicked ?? this.sheet.clickedWord());
    else if (clicked) this.#addToPair(clicked);
    else this.#choose(null, []);
    getSelection().removeAllRanges();
  }

  onKey({ key, shiftKey }) {
    const { chosen, spans, sheet } = this;
    const after = (items) => items.find((item) => item.start >= (chosen?.end ?? 0));
    const before = (items) => items.findLast((item) => item.end <= (chosen?.start ?? Infinity));
    const steps = this.layer === "relations" ? spans : sheet.words;
    const extended = (word) => word && { start: chosen.start, end: word.end };
    const isExtending = shiftKey && chosen && this.layer !== "relations";
    const moves = {
      j: () => after(spans),
      k: () => before(spans),
      ArrowRight: () => (isExtending ? extended(after(steps)) : after(steps)),
      ArrowLeft: () =>
        isExtending
          ? extended(steps.findLast((word) => word.start >= chosen.start && word.end < chosen.end))
          : before(steps),
    };
    if (moves[key]) this.#choose(moves[key]() ?? chosen, this.pair, true);
    else if (key === "Escape") this.#choose(null, []);
    else if (key === "Enter" && this.layer === "relations" && chosen) this.#addToPair(chosen);
    else return false;
    return true;
  }
}

export async function notePage(patientKey, noteKey, mention) {
  const page = new NotePage(patientKey, noteKey);
  await Promise.all([page.loadView(), page.loadPatient()]);
  page.chosen = page.view.concepts[mention] ?? null;
  return page;
}
