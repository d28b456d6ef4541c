"""Lays reviewers' rulings over a note's concepts and relations. It needs no model, and changes no stored result."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from care_etl.chart import Analysis, Chart, Note
from care_etl.corrections.records import CheckNote, Decide, SetConcept, SetRelation, Step, text_hash
from care_etl.deidentify.offsets import with_tags
from care_etl.records import RELATIONS_BY_PAIR, Concept, Relation


class _Labels:
    """Concepts under numbers that stay put while others come and go."""

    def __init__(self, concepts: Iterable[Concept], relations: Iterable[Relation]) -> None:
        self._concepts = dict(enumerate(concepts))
        self._relations = {(link.head, link.tail): link for link in relations}
        self._next = len(self._concepts)

    def _touching(self, start: int, end: int) -> list[int]:
        return [number for number, held in self._concepts.items() if held.start < end and start < held.end]

    def clear(self, start: int, end: int) -> None:
        for number in self._touching(start, end):
            del self._concepts[number]

    def put(self, concept: Concept) -> int:
        """It inherits the relations of the first concept that it replaces."""
        number = next(iter(self._touching(concept.start, concept.end)), self._next)
        self.clear(concept.start, concept.end)
        self._concepts[number], self._next = concept, self._next + 1
        return number

    def relate(self, head: Concept, tail: Concept, step: SetRelation) -> None:
        if step.label:
            ends = self._find_or_put(head), self._find_or_put(tail)
            self._relations[ends] = Relation(*ends, step.label, 1.0)
            return
        for first in self._touching(head.start, head.end):
            for second in self._touching(tail.start, tail.end):
                self._relations.pop((first, second), None)

    def _find_or_put(self, concept: Concept) -> int:
        alike = [n for n in self._touching(concept.start, concept.end) if self._concepts[n].label == concept.label]
        return alike[0] if alike else self.put(concept)

    def in_order(self) -> tuple[list[Concept], list[Relation]]:
        numbers = sorted(self._concepts, key=lambda number: self._concepts[number].start)
        place = {number: position for position, number in enumerate(numbers)}
        relations = [
            replace(link, head=place[link.head], tail=place[link.tail])
            for link in self._relations.values()
            if link.head in place and link.tail in place and self._is_possible(link)
        ]
        return [self._concepts[number] for number in numbers], relations

    def _is_possible(self, link: Relation) -> bool:
        pair = self._concepts[link.head].label, self._concepts[link.tail].label
        return link.label in RELATIONS_BY_PAIR.get(pair, ())


def corrected_analysis(chart: Chart, note: Note, analysis: Analysis) -> Analysis:
    if not chart.corrections:
        return analysis
    seen = text_hash(note.row.text)
    steps = [*_judged_mentions(chart, note, seen), *(made.step for made in chart.corrections.get(note.key, ()))]
    _, to_tagged = with_tags(note.row.text, analysis.identifiers)
    labels = _Labels(analysis.concepts or [], analysis.relations)
    for step in steps:
        if not isinstance(step, SetConcept | SetRelation | CheckNote) or step.text_hash != seen:
            continue
        if isinstance(step, CheckNote):
            labels = _Labels(to_tagged.concepts(step.concepts), step.relations)
        elif isinstance(step, SetRelation):
            head, tail = to_tagged.concepts([step.head, step.tail])
            labels.relate(head, tail, step)
        elif step.concept:
            labels.put(*to_tagged.concepts([step.concept]))
        else:
            labels.clear(*to_tagged.span(step.start, step.end))
    concepts, relations = labels.in_order()
    return replace(analysis, concepts=concepts, relations=relations)


def _judged_mentions(chart: Chart, note: Note, seen: str) -> Iterator[Step]:
    """A verdict holds its problem's mentions still, or a new model could drop the problem or bring it back renamed."""
    for *_, latest in chart.corrections.values():
        if isinstance(latest.step, Decide) and (evidence := latest.step.evidence.get(note.key)):
            for mention in evidence.mentions if evidence.text_hash == seen else ():
                yield SetConcept(seen, mention.start, mention.end, mention)
