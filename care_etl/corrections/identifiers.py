"""Lays reviewers' rulings over the identifiers that the models found."""

import re
from collections.abc import Iterator

from care_etl.chart import Chart, Note
from care_etl.corrections.records import CheckNote, SetIdentifier, text_hash
from care_etl.records import Identifier, IdentifierClass

_SHORTEST_TO_SPREAD = 3  # characters; "92" or "JS" may well mean something else in another note
_ALPHANUMERIC = re.compile(r"[^\W_](?:.*[^\W_])?", re.DOTALL)


def corrected_identifiers(chart: Chart, note: Note, identifiers: list[Identifier]) -> list[Identifier]:
    """In order and not overlapping, like `identifiers`."""
    if not chart.corrections:
        return identifiers
    text = note.row.text
    for repeat in _marked_elsewhere(chart, note):
        identifiers = _cover(text, identifiers, repeat)
    seen = text_hash(text)
    for step in (correction.step for correction in chart.corrections.get(note.key, ())):
        if isinstance(step, SetIdentifier) and step.text_hash == seen:
            identifiers = _paint(text, identifiers, step.start, step.end, step.label)
        elif isinstance(step, CheckNote) and step.text_hash == seen:
            # What a later model or a newly known name adds is still removed: a leak costs more than a lost word.
            for checked in step.identifiers:
                identifiers = _cover(text, identifiers, checked)
    return identifiers


def _marked_elsewhere(chart: Chart, note: Note) -> Iterator[Identifier]:
    """Every place where the note repeats words that a reviewer has marked in this chart."""
    for subject, corrections in chart.corrections.items():
        steps = (correction.step for correction in corrections)
        latest = {(step.text_hash, step.start, step.end): step for step in steps if isinstance(step, SetIdentifier)}
        for step in latest.values():
            if step.label and (subject == note.key or len(step.words) >= _SHORTEST_TO_SPREAD):
                spellings = dict.fromkeys([step.words, step.words.upper(), step.words.title()])
                phrases = "|".join(r"\s+".join(map(re.escape, spelling.split())) for spelling in spellings)
                for match in re.finditer(rf"(?<![^\W_])(?:{phrases})(?![^\W_])", note.row.text):
                    yield Identifier(*match.span(), step.label)


def _cover(text: str, identifiers: list[Identifier], wanted: Identifier) -> list[Identifier]:
    if any(held.start <= wanted.start and wanted.end <= held.end for held in identifiers):
        return identifiers
    return _paint(text, identifiers, wanted.start, wanted.end, wanted.label)


def _paint(
    text: str, identifiers: list[Identifier], start: int, end: int, label: IdentifierClass | None
) -> list[Identifier]:
    """The part of an identifier that lies outside the span stays one, so a ruling never uncovers more than it names."""
    painted = [Identifier(start, end, label)] if label else []
    for held in identifiers:
        if held.end <= start or end <= held.start:
            painted.append(held)
            continue
        rests = (_ALPHANUMERIC.search(text, *side) for side in ((held.start, start), (end, held.end)))
        painted += [Identifier(*rest.span(), held.label) for rest in rests if rest]
    return sorted(painted, key=lambda identifier: identifier.start)
