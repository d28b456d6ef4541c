"""Reads what each disease or symptom in a note says about the patient's problem."""

import re
from dataclasses import dataclass
from typing import Literal

from care_etl.problems.meanings import Meaning, Meanings
from care_etl.problems.rules import Cues, LooseName
from care_etl.publish.notes import PublishedNote
from care_etl.records import PROBLEM_CATEGORIES, Concept

Role = Literal["affirms", "suspects", "recalls", "ends", "refutes"]

ADMISSION, NARRATIVE, ASSESSMENT, DISCHARGE = 0, 1, 4, 5
_RANKS = {
    "admission_diagnosis": ADMISSION, "indication": ADMISSION, "chief_complaint": ADMISSION, "hospital_course": 2,
    "plan": 3, "assessment": ASSESSMENT, "diagnosis": ASSESSMENT, "discharge_diagnosis": DISCHARGE,
}  # fmt: skip
_PAST_LISTS = frozenset({"past_history", "surgical_history"})
_STANDING_LISTS = frozenset({"problem_list", "medications"})
_NEAR, _FAR = 40, 200  # characters; they keep the cost of a page-long sentence in proportion
_SURE_CODE = 0.8
_REFERS_BACK = re.compile(r"\b(?:the|this|that|these|his|her|their|my)\s+$")
_PLACE_AFTER = re.compile(r"\s+(?:in|of|on|over|at|to|around)\s+(?:(?:the|his|her|their|my)\s+)?(left\b|right\b)?")


@dataclass(eq=False, slots=True)
class Mention:
    note: PublishedNote
    note_order: int
    number: int
    concept: Concept
    meanings: list[Meaning]
    """One, except for a denied abbreviation."""
    copied: bool
    rank: int
    """Within a note, the higher rank has the last word."""
    loose_rule: LooseName | None
    role: Role = "affirms"
    is_past: bool = False
    in_remission: bool = False

    @property
    def meaning(self) -> Meaning:
        return self.meanings[0]

    @property
    def is_denial(self) -> bool:
        return self.concept.assertion == "absent"

    @property
    def is_over(self) -> bool:
        return self.is_past or self.role == "ends"

    @property
    def confidence(self) -> float | None:
        """The chance that the category, the assertion and the code are all right."""
        concept = self.concept
        return None if concept.confidence is None else concept.confidence * (concept.code_confidence or 1)

    @property
    def words(self) -> str:
        return self.note.text[self.concept.start : self.concept.end]

    def sentence(self, reach: int) -> str:
        """As far as `reach` characters to either side."""
        start, end = self.concept.sentence or (self.concept.start, self.concept.end)
        return self.note.text[max(start, self.concept.start - reach) : min(end, self.concept.end + reach)]

    @property
    def surroundings(self) -> str:
        return self.sentence(_FAR).lower()


def read_mentions(note: PublishedNote, order: int, copied: set[tuple[int, int]], meanings: Meanings) -> list[Mention]:
    """A relative's problems and hypothetical ones are left out: they say nothing about the list."""
    mentions, text, cues = [], note.text, meanings.cues
    for number, concept in enumerate(note.concepts):
        if concept.label not in PROBLEM_CATEGORIES or concept.assertion not in ("present", "uncertain", "absent"):
            continue
        start, end, is_symptom = concept.start, concept.end, concept.label == "symptom"
        before = text[max(start - _NEAR, (concept.sentence or (0, 0))[0]) : start].lower()
        after = text[end : end + _NEAR].lower()
        place = _PLACE_AFTER.match(after)
        side = (place and place[1]) or ""
        if concept.assertion == "absent":
            found = meanings.denied(text[start:end], is_symptom, side)
        else:
            found = [meanings.of(concept.code, text[start:end], is_symptom, side)]
        loose_rule = found[0].loose_rule
        if not loose_rule and not place and (rule := meanings.rule_for_words(found[0])):
            is_guess = (concept.code_confidence or 1) < _SURE_CODE
            loose_rule = rule if is_guess or _REFERS_BACK.search(before) else None
        rank = _RANKS.get(concept.section or "", NARRATIVE)
        mention = Mention(note, order, number, concept, found, concept.sentence in copied, rank, loose_rule)
        if concept.assertion == "present":
            _read_statement(mention, before, after, cues)
        elif concept.assertion == "uncertain":
            mention.role = "suspects"
        else:
            mention.role = "refutes"
            if cues.partial_denial_before.search(before) and not cues.no_longer_before.search(before):
                continue
        mentions.append(mention)
    return mentions


def _read_statement(mention: Mention, before: str, after: str, cues: Cues) -> None:
    concept, meaning = mention.concept, mention.meaning
    if cues.over_after.match(after) or (concept.past and cues.no_longer_before.search(before)):
        mention.role = "ends"
        return
    is_disease = concept.label == "disease"
    is_history = concept.section in _PAST_LISTS or bool(
        is_disease and cues.history_before.search(before) and not cues.recent_before.search(before)
    )
    is_former = (
        cues.former.match(mention.words.lower()) or cues.former_before.search(before) or cues.former_after.match(after)
    )
    is_past = concept.past or bool(is_disease and is_former)
    if is_past and not is_history and meaning.course.days and not cues.long_ago.search(mention.surroundings):
        mention.role = "ends" if concept.past else "recalls"
    elif is_history or is_past or concept.section in _STANDING_LISTS:
        mention.role = "recalls"
    if mention.role != "recalls" or meaning.course.is_lifelong:
        return
    if meaning.is_cancer and not is_past:
        is_past = is_history and bool(cues.treated_after.match(after)) and not cues.relapse.search(mention.surroundings)
    is_spent = is_history and is_disease and meaning.course.days is not None and not before.endswith("known ")
    mention.is_past = is_past or is_spent
