"""A note's words with each concept standing as its category, as the thesis's classifiers read them."""

from collections.abc import Iterator
from itertools import islice

from care_etl.learning.reading import Reading
from care_etl.systems.parsing import Parse, parse


class Masked:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.words = list(reading.document.words)
        self._continuing: set[int] = set()
        for concept, (first, stop) in zip(reading.concepts, reading.ranges, strict=True):
            self.words[first:stop] = [concept.label.upper()] * (stop - first)
            self._continuing.update(range(first + 1, stop))

    @property
    def parse(self) -> Parse:
        return parse(self.reading.document)

    def tokens(self, concept: int) -> range:
        return range(*self.reading.ranges[concept])

    def before(self, concept: int) -> range:
        """The rest of its sentence, nearest first."""
        return range(self.reading.ranges[concept][0] - 1, self.reading.sentences[concept].first - 1, -1)

    def after(self, concept: int) -> range:
        return range(self.reading.ranges[concept][1], self.reading.sentences[concept].stop)

    def among(self, tokens: range) -> Iterator[str]:
        """A concept counts as one word."""
        return (self.words[token] for token in tokens if token not in self._continuing)

    def trigrams(self, concept: int) -> Iterator[str]:
        for side, tokens in (("left", self.before(concept)), ("right", self.after(concept))):
            words = list(islice(self.among(tokens), 3))
            yield f"{side} {words}"
            yield from (f"{side} {distance} {word}" for distance, word in enumerate(words))

    def bigrams(self, tokens: range) -> set[str]:
        return set(self.parse.bigrams(tokens, self.words))
