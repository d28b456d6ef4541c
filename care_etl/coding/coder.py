"""Gives each of a patient's problems its ICD-10-CM code."""

from care_etl.coding.terminology import Terminology
from care_etl.coding.words import SIDES
from care_etl.learning.reading import Reading
from care_etl.resources import ModelFiles


class Coder:
    def __init__(self, files: ModelFiles) -> None:
        terminology = Terminology(files)
        self._words = terminology.words
        self._codes = {self._key(phrase): term.code for term in terminology.terms for phrase in term.phrases}

    def _key(self, phrase: str) -> frozenset[str]:
        return frozenset(self._words.stems(phrase))

    def __call__(self, reading: Reading) -> None:
        for concept in reading.concepts:
            if concept.is_patients_problem:
                key = self._key(reading.document.text[concept.start : concept.end])
                concept.code = self._codes.get(key) or self._codes.get(key - SIDES)
                concept.code_confidence = 0.9 if concept.code else None
