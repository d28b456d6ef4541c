"""Sorts a note's problems by what will decide their code: a site's term, an abbreviation's context, or the ranker."""

from typing import NamedTuple

from care_etl.coding.abbreviations import Abbreviations, Choice, long_form
from care_etl.coding.candidates import CandidateFinder, Query
from care_etl.coding.index import NameIndex
from care_etl.coding.mentions import Mention, mentions_of
from care_etl.coding.terminology import Terminology
from care_etl.coding.words import SIDES, spellings
from care_etl.learning.reading import Reading
from care_etl.resources import ModelFiles

_LONG_FORM_REACH = 200
"""In mentions."""


class Triage(NamedTuple):
    by_site: list[tuple[Mention, str]]
    by_abbreviation: list[tuple[Mention, Choice]]
    by_ranker: list[Query]


class Triager:
    def __init__(self, files: ModelFiles, terminology: Terminology, index: NameIndex) -> None:
        self._terminology, self._abbreviations = terminology, Abbreviations(files, terminology)
        self.candidates = CandidateFinder(index, terminology.words)
        self._places = {code: place for place, code in enumerate(index.code_names)}
        self._terms = {phrase.lower(): term.code for term in terminology.terms for phrase in term.phrases}
        self._names = {term.code: term.name for term in reversed(terminology.terms)}
        self._site_terms = {
            self._key(phrase): term.code for term in terminology.terms if term.from_site for phrase in term.phrases
        }

    def _key(self, text: str) -> frozenset[str]:
        return frozenset(self._terminology.words.stems(text) or spellings(text))

    def __call__(self, reading: Reading) -> Triage:
        triage, mentions = Triage([], [], []), mentions_of(reading)
        for place, mention in enumerate(mentions):
            *modifiers, last = mention.text.split() or [""]
            is_term = mention.text.lower() in self._terms
            ambiguous = bool(self._abbreviations.senses(last)) and not (is_term and (modifiers or last.islower()))
            if ambiguous or not is_term:
                near = mentions[max(place - _LONG_FORM_REACH, 0) : place + _LONG_FORM_REACH]
                if self._site_code(mention) is None and (written_out := long_form(mention, near)):
                    mention.text, ambiguous = written_out.text, False
            if (code := self._site_code(mention)) is not None:
                triage.by_site.append((mention, code))
                continue
            if ambiguous:
                choice = self._abbreviations.choose(last, mention, reading.document)
                if not modifiers:
                    triage.by_abbreviation.append((mention, choice))
                    continue
                if choice.code:
                    name = self._names.get(choice.code) or self._terminology.name(choice.code)
                    mention.text = " ".join([*modifiers, name])
            if phrase := self.candidates.phrases.read(text := mention.text.lower()):
                triage.by_ranker.append(Query(mention, phrase, self._places.get(self._terms.get(text, ""), -1)))
        return triage

    def _site_code(self, mention: Mention) -> str | None:
        """Empty where the site wants the term left uncoded."""
        if not self._site_terms:
            return None
        key = self._key(mention.text)
        return self._site_terms.get(key, self._site_terms.get(key - SIDES))
