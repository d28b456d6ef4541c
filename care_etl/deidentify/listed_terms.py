"""The listed terms: medicine to keep, holidays, and a site's own staff and facilities."""

from collections.abc import Iterator

from care_etl.deidentify.names import Names
from care_etl.deidentify.spans import NAMES
from care_etl.deidentify.vocabulary import Vocabulary
from care_etl.deidentify.words import Phrases, Words
from care_etl.errors import CareEtlError
from care_etl.records import IDENTIFIER_CLASSES, Identifier, IdentifierClass, Span
from care_etl.resources import ModelFiles

_FILE = "identifier_terms.tsv"
_CONTEXT = 60


class ListedTerms:
    def __init__(self, files: ModelFiles, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._kept, self._removed, self._people = Phrases[None](), Phrases[IdentifierClass](), Names(vocabulary)
        self._kept_words: set[str] = set()
        for kind, terms in files.rows(_FILE, "kind", "term"):
            for term in terms.split("|"):
                self._add(kind.lower(), Words(term).folded)

    def _add(self, kind: str, folded: list[str]) -> None:
        if kind == "keep":
            self._kept.add(folded, None)
            self._kept_words.update(folded)
        elif kind not in IDENTIFIER_CLASSES:
            kinds = ", ".join(IDENTIFIER_CLASSES)
            raise CareEtlError(f"A row of models/{_FILE} has an unknown kind. Use keep, or one of: {kinds}.")
        elif kind in NAMES:
            self._people.add_listed(folded, kind)
        else:
            self._removed.add(folded, kind)

    def find(self, words: Words, settled: set[int]) -> Iterator[Identifier]:
        yield from self._people.find(words, settled)
        for positions, label in self._removed.find(words):
            yield words.identifier(positions, label)

    def keeps(self, text: str, span: Identifier) -> bool:
        """A term to keep still goes after a title, or as a part of a longer name."""
        if not self._kept_words.issuperset(Words(text[span.start : span.end]).folded):
            return False
        low = max(span.start - _CONTEXT, 0)
        words = Words(text[low : span.end + _CONTEXT])
        kept = {
            position
            for positions, _ in self._kept.find(words)
            if words[positions.start - 1] not in self._vocabulary.titles
            for position in positions
        }
        return kept.issuperset(words.touched_by(Span(span.start - low, span.end - low)))
