"""A site's own lists: staff and facilities to remove, and terms to keep."""

from collections.abc import Iterator

from care_etl.deidentify.names import Names
from care_etl.deidentify.spans import NAMES
from care_etl.deidentify.vocabulary import Vocabulary
from care_etl.deidentify.words import Phrases, Words
from care_etl.errors import CareEtlError
from care_etl.records import IDENTIFIER_CLASSES, Identifier, IdentifierClass
from care_etl.resources import ModelFiles

_FILE = "identifier_terms.tsv"


class SiteTerms:
    def __init__(self, files: ModelFiles, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._kept, self._removed, self._people = Phrases[None](), Phrases[IdentifierClass](), Names(vocabulary)
        for number, (term, kind) in enumerate(files.rows(_FILE, "term", "kind"), 1):
            folded = Words(term).folded
            if kind == "keep":
                self._kept.add(folded, None)
            elif kind not in IDENTIFIER_CLASSES:
                kinds = ", ".join(IDENTIFIER_CLASSES)
                raise CareEtlError(f"Row {number} of models/{_FILE} has an unknown kind. Use keep, or one of: {kinds}.")
            elif kind in NAMES:
                self._people.add_listed(folded, kind)
            else:
                self._removed.add(folded, kind)

    def find(self, words: Words) -> Iterator[Identifier]:
        yield from self._people.find(words)
        for positions, label in self._removed.find(words):
            yield words.identifier(positions, label)

    def without_kept(self, words: Words, identifiers: list[Identifier]) -> list[Identifier]:
        """A term to keep that follows a title, or is only a part of a longer name, still goes."""
        kept = {
            position
            for positions, _ in self._kept.find(words)
            if words[positions.start - 1] not in self._vocabulary.titles
            for position in positions
        }
        return [span for span in identifiers if not kept.issuperset(words.touched_by(span))] if kept else identifiers
