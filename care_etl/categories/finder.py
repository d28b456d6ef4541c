"""Finds the concepts of a de-identified note."""

from typing import cast

import numpy as np

from care_etl.categories.metastases import parted
from care_etl.categories.terms import KnownTerms
from care_etl.learning.encoder import Encoder
from care_etl.learning.lexicon import Lexicon
from care_etl.learning.linear import LinearLayer
from care_etl.learning.reading import Reading, pool
from care_etl.learning.tagger import Tagger
from care_etl.learning.token_features import TokenContext
from care_etl.records import Category, Concept
from care_etl.resources import ModelFiles
from care_etl.text.document import Document

_THRESHOLD = 0.5


class ConceptFinder:
    def __init__(self, files: ModelFiles, lexicon: Lexicon) -> None:
        self._files, self._lexicon = files, lexicon
        self._encoder = Encoder(files, "concepts", lexicon)
        self.tagger = Tagger(LinearLayer.load(files.weights("categories.npz")), _THRESHOLD)
        self._terms = KnownTerms(files)

    def context(self, document: Document) -> TokenContext:
        return TokenContext(document, self._lexicon, self._encoder, self._files)

    def __call__(self, document: Document, given: list[Concept] | None = None) -> Reading:
        """`given` concepts, which are in order, are kept in place of the tagger's."""
        context = self.context(document)
        concepts = self._find(context) if given is None else given
        reading = Reading(document, concepts, np.empty((0, 0), np.float16))
        if concepts:
            reading.vectors = pool(context.states, reading.ranges)
            for concept, sentence, (_, stop) in zip(concepts, reading.sentences, reading.ranges, strict=True):
                concept.section = sentence.section
                concept.sentence = document.offsets(sentence.first, max(sentence.stop, stop))
        return reading

    def _find(self, context: TokenContext) -> list[Concept]:
        tagged = [
            Concept(span.start, span.end, cast(Category, span.label), confidence=round(span.confidence, 3))
            for span in self.tagger(context)
        ]
        if "encoder" not in self.tagger.layer.groups:  # a published system is left as its paper describes it
            return tagged
        return list(parted(context.document.text, self._terms.correct(context.document, tagged)))
