"""Gives each of a patient's problems its ICD-10-CM code, or none where a code would be a guess."""

from collections.abc import Iterator
from typing import NamedTuple

from care_etl.coding.features import describe
from care_etl.coding.index import INDEX_FILE, NameIndex
from care_etl.coding.mentions import Mention
from care_etl.coding.ranker import RANKER_FILE, Ranker
from care_etl.coding.refinements import as_type_1, has_type_1_diabetes, written_code
from care_etl.coding.sides import Sides
from care_etl.coding.spine import in_its_region
from care_etl.coding.terminology import Terminology
from care_etl.coding.topics import TOPICS_FILE, Topics
from care_etl.coding.triage import Triage, Triager
from care_etl.coding.variants import Variants
from care_etl.learning.reading import Reading
from care_etl.resources import ModelFiles

LEAST_CONFIDENCE = 0.35


class Answer(NamedTuple):
    mention: Mention
    code: str
    confidence: float
    """The chance that the code's three-character category is right; 1 where a site or the note gives the code."""


class Coder:
    def __init__(self, files: ModelFiles) -> None:
        self._terminology = Terminology(files)
        self._index = NameIndex.load(files.weights(INDEX_FILE))
        self._topics = Topics.load(files.weights(TOPICS_FILE))
        self._ranker = Ranker.load(files.weights(RANKER_FILE))
        self._triage = Triager(files, self._terminology, self._index)
        self._variants = Variants(self._terminology)
        self._sides = Sides(self._terminology, self._variants)
        self._overrides = self._terminology.overrides

    def __call__(self, reading: Reading) -> None:
        """Sets `code` and `code_confidence` on every concept; both are `None` where it has no code."""
        for concept in reading.concepts:
            concept.code = concept.code_confidence = None
        for mention, code, confidence in self._answers(reading):
            current = self._variants.billable(code)
            if current and (final := self._overrides.get(current, current)):
                mention.concept.code, mention.concept.code_confidence = final, round(confidence, 3)

    def _answers(self, reading: Reading) -> list[Answer]:
        triage, note = self._triage(reading), reading.document.text
        settled, guessed = [], []
        for answer in self._guesses(triage, reading):
            if written := written_code(answer.mention, note, self._terminology, answer.code):
                settled.append(Answer(answer.mention, written, 1))
            elif answer.confidence >= LEAST_CONFIDENCE:
                guessed.append(answer._replace(code=in_its_region(answer.code, answer.mention, note)))
        by_site = [Answer(mention, code, 1) for mention, code in triage.by_site if code]
        if has_type_1_diabetes(answer[:2] for answer in guessed + settled + by_site):
            guessed = [answer._replace(code=as_type_1(answer.code, self._terminology)) for answer in guessed]
        for answer in by_site:
            has_side = answer.code != self._variants.by_side(answer.code)[None]
            (settled if has_side else guessed).append(answer)
        sided = self._sides.apply([answer[:2] for answer in guessed], note)
        return settled + [answer._replace(code=code) for answer, code in zip(guessed, sided, strict=True)]

    def _guesses(self, triage: Triage, reading: Reading) -> Iterator[Answer]:
        for mention, (code, supported) in triage.by_abbreviation:
            if code:
                yield Answer(mention, code, float(self._ranker.abbreviation_chances[int(supported)]))
        for candidates in self._triage.candidates(reading, triage.by_ranker):
            places, confidences = self._ranker.choose(describe(candidates, self._index, self._topics), self._index)
            for query, place, confidence in zip(candidates.queries, places.tolist(), confidences.tolist(), strict=True):
                yield Answer(query.mention, self._index.code_names[place], confidence)
