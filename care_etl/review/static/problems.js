// A problem as a row of a list, and in full with its sentences and the reviewer's verdict.

import { chooseCode } from "./codes.js";
import { badge, button, day, h, moment, noteTitle, spaced } from "./dom.js";
import { request, save, session, whenEditsPublished } from "./server.js";

const SLOTS = { treatments: "Treatment", causes: "Cause", associated_problems: "With", proof: "Tests" };
const LINKS_SHOWN = 4;
const VERDICT_TONES = { accepted: "good", recoded: "good", rejected: "bad" };
const ROLES = { suspects: "suspected", recalls: "as history", ends: "over", refutes: "ruled out" };

function groupOf(problem) {
  if (problem.review === "rejected") return "Rejected";
  if (!problem.listed) return "Not listed";
  if (problem.clinical_status !== "active") return "Past";
  return problem.certainty === "present" ? "Active" : "Possible";
}

/** [title, problems] for each group that has any, in the order in which a clinician wants them. */
export function grouped(problems) {
  const groups = Object.groupBy(problems, groupOf);
  return ["Active", "Possible", "Past", "Not listed", "Rejected"]
    .filter((title) => groups[title])
    .map((title) => [title, groups[title]]);
}

export const codeOf = (problem) => h("span.code", problem.code ?? "no code");

export const badges = (problem) => [
  problem.certainty === "refuted" && badge("ruled out"),
  problem.doubt === "rule_out" && badge("to rule out"),
  problem.certainty !== "refuted" && problem.clinical_status !== "active" && badge(problem.clinical_status),
  problem.review && badge(problem.review, VERDICT_TONES[problem.review]),
  problem.reopened && badge("reopened", "warn"),
];

function link({ name, dosage, outcome }) {
  const isPlain = !outcome || outcome === "treats" || outcome === "given";
  return [name, dosage, !isPlain && `(${spaced(outcome)})`].filter(Boolean).join(" ");
}

export function frame(problem, most = LINKS_SHOWN) {
  const slots = Object.entries(SLOTS).filter(([slot]) => problem[slot].length);
  const describe = (links) => links.slice(0, most).map(link).join(", ") + (links.length > most ? ", …" : "");
  return (
    slots.length > 0 &&
    h(
      "dl.frame",
      slots.map(([slot, title]) => [h("dt", title), h("dd", describe(problem[slot]))]),
    )
  );
}

function sentence(evidence, patientKey, notes) {
  const letters = [...evidence.sentence];
  const part = (start, end) => letters.slice(start, end).join("");
  const [noteKey, mention] = evidence.mention_key.split("-");
  const note = notes.find((note) => note.note_key === noteKey) ?? {};
  return h(
    "a.evidence",
    { href: `#/patients/${patientKey}/notes/${noteKey}/${mention}` },
    h(
      "p.quiet",
      `${day(evidence.note_date)} · ${noteTitle(note)} `,
      ROLES[evidence.role] && badge(ROLES[evidence.role]),
      evidence.copied_forward && badge("copied forward"),
    ),
    h("blockquote", part(0, evidence.start), h("mark", part(evidence.start, evidence.end)), part(evidence.end)),
  );
}

export function sendVerdict(problem, verdict, code) {
  // A verdict names mentions by their place in the published notes, so edits to those must land first.
  const earlier = whenEditsPublished();
  const path = `patients/${problem.patient_key}/problems/${problem.problem_key}`;
  return save(() => earlier.then(() => request(path, { verdict, code })));
}

/** `onVerdict` is called as soon as the reviewer has decided, before the verdict is saved. */
export function verdictButtons(problem, onVerdict = () => {}) {
  function give(verdict, code) {
    sendVerdict(problem, verdict, code);
    onVerdict(verdict);
  }
  async function recode() {
    const code = await chooseCode(problem.name);
    if (code) give("recoded", code);
  }
  return [
    button("Accept", "A", () => give("accepted"), { class: "primary" }),
    button("Reject", "R", () => give("rejected")),
    button("Recode", "C", recode),
  ];
}

export function problemDetail(problem, { notes, signatures }, buttons) {
  const signed = problem.review && signatures[problem.problem_key];
  const { first_noted, last_noted, confidence } = problem;
  const dates = first_noted === last_noted ? day(last_noted) : `${day(first_noted)} to ${day(last_noted)}`;
  return h(
    ".card.detail",
    h("h2", problem.name, codeOf(problem), badges(problem)),
    h(
      "p.quiet",
      [problem.kind, problem.certainty, dates, confidence && `confidence ${confidence.toFixed(2)}`]
        .filter(Boolean)
        .join(" · "),
    ),
    signed && h("p.quiet", `${problem.review} by ${signed.reviewer}, ${moment(signed.at)}`),
    problem.reopened && h("p.notice", "Its notes have changed since the last verdict. Please look again."),
    session.vault && h(".actions", buttons),
    frame(problem, Infinity),
    h("h3", "In the notes"),
    problem.evidence.toReversed().map((evidence) => sentence(evidence, problem.patient_key, notes)),
  );
}
