"""Finds the identifiers of a note, first by itself and then in the light of its chart."""

from collections.abc import Sequence
from functools import lru_cache
from typing import cast

from care_etl.deidentify.chart_identifiers import ChartIdentifiers
from care_etl.deidentify.keep import is_medicine
from care_etl.deidentify.patterns import find_patterns
from care_etl.deidentify.site_terms import SiteTerms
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

_THRESHOLD = 0.2  # a missed name costs more than a lost word


class IdentifierFinder:
    def __init__(self, files: ModelFiles, lexicon: Lexicon, section_names: SectionNames) -> None:
        self._lexicon, self._section_names = lexicon, section_names
        self._encoder = Encoder(files.weights("identifiers.onnx"), lexicon)
        self.tagger = Tagger(LinearLayer.load(files.weights("identifiers.npz")), _THRESHOLD)
        self.vocabulary = Vocabulary(files, lexicon)
        self._site_terms = SiteTerms(files, self.vocabulary)
        self.in_column = lru_cache(maxsize=10_000)(self.in_note)
        """For values that repeat from note to note."""

    def context(self, text: str) -> TokenContext:
        return TokenContext(Document(text, self._section_names), self._lexicon, self._encoder)

    def in_note(self, text: str) -> list[Identifier]:
        """Depends on nothing but `text`, so the vault keeps the result."""
        tagged = self.tagger(self.context(text))
        hits = (Identifier(span.start, span.end, cast(IdentifierClass, span.label)) for span in tagged)
        likely = [hit for hit in hits if not is_medicine(text, hit, self.vocabulary)]
        return tidied(text, [*find_patterns(text, self.vocabulary), *likely], self.vocabulary)

    def in_chart(
        self, notes: Sequence[tuple[str, list[Identifier]]], known: Sequence[NoteRow | PatientRow]
    ) -> list[list[Identifier]]:
        """For each text and what `in_note` found in it, all that must go: in order, not overlapping."""
        identifiers = self.of_chart(notes, known)
        return [identifiers.find(text, found) for text, found in notes]

    def of_chart(
        self, notes: Sequence[tuple[str, list[Identifier]]], known: Sequence[NoteRow | PatientRow]
    ) -> ChartIdentifiers:
        identifiers = ChartIdentifiers(known, self.vocabulary, self._site_terms)
        for text, found in notes:
            identifiers.learn(text, found)
        return identifiers
