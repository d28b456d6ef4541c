"""Lists each wrong prediction with the words around it. The list holds raw text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from care_etl.evaluation.evaluate import Prediction
from care_etl.records import PROBLEM_CATEGORIES, Concept, Identifier, LabelledNote, Span

_CONTEXT = 60  # characters on each side


class Mistake(NamedTuple):
    note: str | int
    task: str
    kind: str
    """missed, spurious, boundary or label"""
    gold: str | None
    predicted: str | None
    start: int
    end: int
    context: str


def mistakes(prediction: Prediction) -> Iterator[Mistake]:
    gold, found, given = prediction
    yield from _of_spans(gold, "identifiers", gold.phi, found.phi)
    yield from _of_spans(gold, "categories", gold.concepts, found.concepts)
    for truth, guess in zip(gold.concepts, given.concepts, strict=True):
        if truth.label in PROBLEM_CATEGORIES and truth.assertion not in (None, guess.assertion):
            yield _mistake(gold, "assertions", truth.assertion, guess.assertion, truth)
    truths, guesses = ({(r.head, r.tail): r.label for r in n.relations if not r.rule_derived} for n in (gold, given))
    for pair in sorted(truths.keys() | guesses.keys()):
        if truths.get(pair) != guesses.get(pair):
            ends = (gold.concepts[end] for end in sorted(pair))
            yield _mistake(gold, "relations", truths.get(pair), guesses.get(pair), *ends)


def _of_spans(
    note: LabelledNote, task: str, truths: Sequence[Identifier | Concept], guesses: Sequence[Identifier | Concept]
) -> Iterator[Mistake]:
    for truth in truths:
        guess = _overlapping(truth, guesses)
        if not guess or (guess.start, guess.end, guess.label) != (truth.start, truth.end, truth.label):
            yield _mistake(note, task, truth.label, guess.label if guess else None, truth)
    yield from (_mistake(note, task, None, guess.label, guess) for guess in guesses if not _overlapping(guess, truths))


def _overlapping(span: Span, others: Sequence[Identifier | Concept]) -> Identifier | Concept | None:
    return next((other for other in others if other.start < span.end and span.start < other.end), None)


def _mistake(note: LabelledNote, task: str, gold: str | None, predicted: str | None, *spans: Span) -> Mistake:
    kind = "spurious" if not gold else "missed" if not predicted else "boundary" if gold == predicted else "label"
    context, position = "", max(spans[0].start - _CONTEXT, 0)
    for span in spans:
        context += f"{note.text[position : span.start]}«{note.text[span.start : span.end]}»"
        position = span.end
    context += note.text[position : position + _CONTEXT]
    return Mistake(note.id, task, kind, gold, predicted, spans[0].start, spans[-1].end, " ".join(context.split()))
