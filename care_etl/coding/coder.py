"""Gives each of a patient's problems its ICD-10-CM code, or none where a code would be a guess."""

from care_etl.coding.index import INDEX_FILE, NameIndex
from care_etl.coding.mentions import Mention
from care_etl.coding.ranker import RANKER_FILE, Ranker
from care_etl.coding.sides import NoteSides, attached_side
from care_etl.coding.terminology import Terminology
from care_etl.coding.triage import Triager
from care_etl.coding.variants import Variants
from care_etl.learning.reading import Reading
from care_etl.resources import ModelFiles

LEAST_CONFIDENCE = 0.35


class Coder:
    def __init__(self, files: ModelFiles) -> None:
        self._terminology = Terminology(files)
        self._index = NameIndex.load(files.weights(INDEX_FILE))
        self._ranker = Ranker.load(files.weights(RANKER_FILE))
        self._triage = Triager(files, self._terminology, self._index)
        self._variants, self._sides = Variants(self._terminology), NoteSides(self._terminology.words)
        self._overrides = dict(files.rows("code_overrides.tsv", "code", "replacement"))

    def __call__(self, reading: Reading) -> None:
        for concept in reading.concepts:
            concept.code = concept.code_confidence = None
        by_site, by_abbreviation, queries = self._triage(reading)
        answers = [(mention, code, 1.0) for mention, code in by_site]
        chances = self._ranker.abbreviation_chances.tolist()
        answers += [(mention, code, chances[supported]) for mention, (code, supported) in by_abbreviation if code]
        if queries:
            places, confidences = self._ranker.choose(self._triage.candidates(reading, queries), self._index)
            for query, place, confidence in zip(queries, places.tolist(), confidences.tolist(), strict=True):
                answers.append((query.mention, self._index.code_names[place], confidence))
        for mention, code, confidence in answers:
            if confidence >= LEAST_CONFIDENCE and (final := self._finish(code, mention, reading.document.text)):
                mention.concept.code, mention.concept.code_confidence = final, round(confidence, 3)

    def _finish(self, code: str, mention: Mention, note: str) -> str | None:
        """Brings the code up to the release in use, gives it its side, and applies the site's overrides."""
        if not (current := self._variants.billable(code)):
            return None
        by_side = self._variants.by_side(current)
        if len(by_side) > 1 and current == by_side[None]:
            side = attached_side(mention) or self._sides.of(f"{mention.text} {self._terminology.title(current)}", note)
            current = by_side.get(side, current)
        return self._overrides.get(current, current) or None
