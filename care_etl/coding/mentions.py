"""A problem's mention with the words that are attached to it in its sentence."""

import re
from dataclasses import dataclass

from care_etl.categories.metastases import phrase_to_code
from care_etl.learning.reading import Reading
from care_etl.records import PROBLEM_CATEGORIES, Concept
from care_etl.text.document import Sentence

_TOKENS_BEFORE, _TOKENS_AFTER, _SENTENCE_REACH = 4, 9, 80
_LONGEST = 200
_CLAUSE_BREAK = re.compile(r"[,;]|\b(?:but|no|not|without|denies)\b", re.IGNORECASE)


@dataclass(slots=True)
class Mention:
    concept: Concept
    text: str
    """With an abbreviation written out, once that is known."""
    before: str
    after: str
    sentence: Sentence
    tokens: tuple[int, int]

    @property
    def sentence_tokens(self) -> slice:
        """Only the near part of a sentence that runs on for pages."""
        first, stop = self.tokens
        return slice(max(self.sentence.first, first - _SENTENCE_REACH), min(self.sentence.stop, stop + _SENTENCE_REACH))


def mentions_of(reading: Reading) -> list[Mention]:
    """The attached words stop at a clause's edge and at the next problem."""
    document, text = reading.document, reading.document.text
    places = [place for place, concept in enumerate(reading.concepts) if concept.label in PROBLEM_CATEGORIES]
    places.sort(key=lambda place: reading.ranges[place])
    edges = [(0, 0), *(reading.ranges[place] for place in places), (len(document.tokens), 0)]
    mentions = []
    for order, place in enumerate(places):
        concept, sentence, (first, stop) = reading.concepts[place], reading.sentences[place], reading.ranges[place]
        if concept.is_patients_problem:
            start, end = document.offsets(
                min(max(first - _TOKENS_BEFORE, sentence.first, edges[order][1]), first),
                max(min(stop + _TOKENS_AFTER, sentence.stop, edges[order + 2][0]), stop),
            )
            before = _CLAUSE_BREAK.split(text[start : concept.start])[-1]
            after = _CLAUSE_BREAK.split(text[concept.end : end].lstrip(", "))[0]
            phrase = phrase_to_code(text, concept, " ".join(text[concept.start : concept.end][:_LONGEST].split()))
            mentions.append(Mention(concept, phrase, before, after, sentence, (first, stop)))
    return mentions
