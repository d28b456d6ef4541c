"""Replaces spans of a text and keeps the map between the two texts' offsets."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from care_etl.records import Concept, Identifier, Span


class OffsetMap:
    """An offset inside a replaced span moves outwards, so a mapped span covers all that it touched."""

    def __init__(self, old: list[tuple[int, int]], new: list[tuple[int, int]]) -> None:
        self._old, self._new = old, new
        self._starts = [start for start, _ in old]

    def inverse(self) -> "OffsetMap":
        return OffsetMap(self._new, self._old)

    def span(self, start: int, end: int) -> tuple[int, int]:
        if (i := bisect_right(self._starts, start) - 1) >= 0:
            start = self._new[i][0] if start < self._old[i][1] else start - self._old[i][1] + self._new[i][1]
        if (i := bisect_left(self._starts, end) - 1) >= 0:
            end = self._new[i][1] + max(end - self._old[i][1], 0)
        return start, end

    def concepts(self, concepts: Iterable[Concept]) -> list[Concept]:
        moved = []
        for concept in concepts:
            start, end = self.span(concept.start, concept.end)
            moved.append(
                replace(concept, start=start, end=end, sentence=concept.sentence and self.span(*concept.sentence))
            )
        return moved


def substitute(text: str, spans: Sequence[Span], replacements: Iterable[str]) -> tuple[str, OffsetMap]:
    """`spans` are in order and do not overlap."""
    pieces, new, position, length = [], [], 0, 0
    for span, replacement in zip(spans, replacements, strict=True):
        length += span.start - position
        new.append((length, length + len(replacement)))
        length += len(replacement)
        pieces += [text[position : span.start], replacement]
        position = span.end
    return "".join(pieces) + text[position:], OffsetMap([(span.start, span.end) for span in spans], new)


def tag(identifier: Identifier) -> str:
    return f"[{identifier.label.upper()}]"


def with_tags(text: str, identifiers: Sequence[Identifier]) -> tuple[str, OffsetMap]:
    """The text that every stage after de-identification reads."""
    return substitute(text, identifiers, map(tag, identifiers))
