"""Finds the identifiers of a note, first by itself and then in the light of its chart."""

from collections.abc import Sequence
from functools import lru_cache
from typing import cast

from care_etl.deidentify.chart_identifiers import ChartIdentifiers
from care_etl.deidentify.keep import is_medicine, is_note_type
from care_etl.deidentify.listed_terms import ListedTerms
from care_etl.deidentify.patterns import find_patterns
from care_etl.deidentify.spans import tidied
from care_etl.deidentify.vocabulary import Vocabulary
from care_etl.learning.encoder import Encoder
from care_etl.learning.lexicon import Lexicon
from care_etl.learning.linear import LinearLayer
from care_etl.learning.tagger import Tagger
from care_etl.learning.token_features import TokenContext
from care_etl.records import Identifier, IdentifierClass
from care_etl.resources import ModelFiles
from care_etl.sources.rows import NoteRow, PatientRow
from care_etl.text.document import Document
from care_etl.text.sections import SectionNames

_THRESHOLD = 0.1  # a missed name costs more than a lost word


class IdentifierFinder:
    def __init__(self, files: ModelFiles, lexicon: Lexicon, section_names: SectionNames) -> None:
        self._files, self._lexicon, self._section_names = files, lexicon, section_names
        self._encoder = Encoder(files, "identifiers", lexicon)
        self.tagger = Tagger(LinearLayer.load(files.weights("identifiers.npz")), _THRESHOLD)
        self.vocabulary = Vocabulary(files, lexicon)
        self._listed = ListedTerms(files, self.vocabulary)
        self.in_column = lru_cache(maxsize=10_000)(self._in_column)
        """For values that repeat from note to note."""

    def context(self, text: str) -> TokenContext:
        return TokenContext(Document(text, self._section_names), self._lexicon, self._encoder, self._files)

    def in_note(self, text: str) -> list[Identifier]:
        """Depends on nothing but `text`, so the vault keeps the result."""
        tagged = self.tagger(self.context(text))
        return self.with_rules(text, [Identifier(t.start, t.end, cast(IdentifierClass, t.label)) for t in tagged])

    def with_rules(self, text: str, hits: list[Identifier]) -> list[Identifier]:
        """A tagger's hits, less those that are medicine, and with all that the patterns find."""
        vocabulary = self.vocabulary
        sure = list(find_patterns(text, vocabulary))
        is_sure = {(span.start, span.end) for span in sure}
        return [
            span
            for span in tidied(text, [*sure, *hits], vocabulary)
            if (span.start, span.end) in is_sure
            or not (is_medicine(text, span, vocabulary) or self._listed.keeps(text, span))
        ]

    def _in_column(self, value: str) -> list[Identifier]:
        return [hit for hit in self.in_note(value) if not is_note_type(value, hit, self.vocabulary)]

    def in_chart(
        self, notes: Sequence[tuple[str, list[Identifier]]], known: Sequence[NoteRow | PatientRow]
    ) -> list[list[Identifier]]:
        """For each text and what `in_note` found in it, all that must go: in order, not overlapping."""
        identifiers = self.of_chart(notes, known)
        return [identifiers.find(text, found) for text, found in notes]

    def of_chart(
        self, notes: Sequence[tuple[str, list[Identifier]]], known: Sequence[NoteRow | PatientRow]
    ) -> ChartIdentifiers:
        identifiers = ChartIdentifiers(known, self.vocabulary, self._listed)
        for text, found in notes:
            identifiers.learn(text, found)
        return identifiers
