// The bar under a note. It is the key to the colours, and holds every change that fits the selection.

import { chooseCode } from "./codes.js";
import { button, h, spaced } from "./dom.js";
import { session } from "./server.js";

const LABELS = {
  identifiers: ["patient", "doctor", "hospital", "location", "date", "age", "id", "phone", "contact"],
  concepts: ["disease", "symptom", "treatment", "dosage", "test", "result", "substance", "practitioner"],
};
const PROBLEM_OUTCOMES = { present: "P", absent: "A", uncertain: "U", hypothetical: "H", someone_else: "S", past: "O" };
const OUTCOMES = {
  disease: PROBLEM_OUTCOMES,
  symptom: PROBLEM_OUTCOMES,
  substance: PROBLEM_OUTCOMES,
  treatment: { given: "G", allergy: "A" },
};

const quoted = (words) => h("span.chosen", words.length > 48 ? `${words.slice(0, 48)}…` : words);
const hint = (text) => h("span.quiet", text);

function outcomeOf(concept) {
  if (concept.label === "treatment") return concept.allergy ? "allergy" : "given";
  return concept.past ? "past" : concept.assertion;
}

function conceptButtons(concept, words, send) {
  const change = (fields) =>
    send({ edit: "concept", start: concept.start, end: concept.end, label: concept.label, ...fields });
  async function recode() {
    const code = await chooseCode(words, { mayClear: true });
    if (code !== undefined) change({ code });
  }
  const isCoded =
    ["disease", "symptom"].includes(concept.label) && ["present", "uncertain"].includes(concept.assertion);
  return [
    Object.entries(OUTCOMES[concept.label] ?? {}).map(([outcome, key]) =>
      button(spaced(outcome), key, () => change({ outcome }), { "aria-pressed": outcome === outcomeOf(concept) }),
    ),
    isCoded && button(concept.code ?? "no code", "C", recode),
  ];
}

/** `chosen` is the selected stretch of text, and `held` the label that has exactly that span, if one has. */
export function labelPalette(layer, { chosen, held, touchesLabel, words }, send) {
  const set = (label) =>
    send({ edit: layer === "concepts" ? "concept" : "identifier", start: chosen.start, end: chosen.end, label });
  const labels = LABELS[layer].map((label, place) =>
    button(label, session.vault ? String(place + 1) : null, () => set(label), {
      "data-label": label,
      "aria-pressed": label === held?.label,
      disabled: !chosen || !session.vault,
    }),
  );
  if (!session.vault) return h(".buttons", labels);
  const details = chosen
    ? [
        quoted(words),
        held && layer === "concepts" && conceptButtons(held, words, send),
        touchesLabel && button("Remove", "Del", () => set(null)),
      ]
    : hint("Select words or click a label. By keyboard: ← → move, Shift extends, J and K go from label to label.");
  return [h(".buttons", details), h(".buttons", labels)];
}

/** `pair` holds the concepts chosen so far. An arrow may run either way between two, so both ways are offered. */
export function relationPalette({ concepts, relations }, pair, wordsOf, send) {
  if (!session.vault) return hint("An arrow runs from a treatment, test, cause or sign to its problem.");
  if (pair.length < 2) {
    const next = "Now click the other concept, or reach it with J and K and press Enter.";
    const first = "Click two concepts to relate them, or an arrow’s name to change it. By keyboard: J, K and Enter.";
    return h(".buttons", pair.length ? [quoted(wordsOf(pair[0])), hint(next)] : hint(first));
  }
  let keys = 0;
  const ways = [pair, pair.toReversed()].map(([head, tail]) => {
    const held = relations.find((relation) => concepts[relation.head] === head && concepts[relation.tail] === tail);
    const set = (label) =>
      send({ edit: "relation", head: [head.start, head.end], tail: [tail.start, tail.end], label });
    const kinds = session.relations[`${head.label} ${tail.label}`];
    const choices = kinds?.map((kind) =>
      button(spaced(kind), String(++keys), () => set(kind), { "aria-pressed": kind === held?.label }),
    );
    return (
      kinds &&
      h(
        ".buttons",
        quoted(wordsOf(head)),
        choices,
        quoted(wordsOf(tail)),
        held && button("Remove", "Del", () => set(null)),
      )
    );
  });
  return keys ? ways : h(".buttons", hint(`No relation joins a ${pair[0].label} and a ${pair[1].label}.`));
}
