"""Corrects the tagger from the lists of problem terms: a long name stays whole, and a site's term is always found."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from care_etl.coding.terminology import Terminology
from care_etl.records import PROBLEM_CATEGORIES, Category, Concept
from care_etl.resources import ModelFiles
from care_etl.text.document import Document
from care_etl.text.tokens import Gap, words_of

_LONG_NAME = 4  # tokens; the tagger is the better judge of shorter ones


class _Term(NamedTuple):
    words: list[str]
    category: Category
    spelling: str | None
    """An abbreviation matches only as it is spelt."""


class KnownTerms:
    def __init__(self, files: ModelFiles) -> None:
        self._shipped: dict[str, list[_Term]] = defaultdict(list)
        self._sites: dict[str, list[_Term]] = defaultdict(list)
        self._acronyms: dict[str, Category] = {}
        lists = files.rows("system_lists.tsv", "list", "phrases")
        self._substances = {term for name, terms in lists if name == "substance" for term in terms.split("|")}
        for term in Terminology(files).terms:
            category: Category = "symptom" if term.code.startswith("R") else "disease"
            for phrase in term.phrases:
                is_abbreviation = sum(map(str.isupper, phrase)) > 1 and " " not in phrase
                if term.from_site and term.code and term.name:
                    words = list(words_of(phrase))
                    self._sites[words[0]].append(_Term(words, category, phrase if is_abbreviation else None))
                elif is_abbreviation and len(phrase) > 3:
                    self._acronyms[phrase] = category
                elif phrase.count(" ") + 1 >= _LONG_NAME:
                    words = list(words_of(phrase))
                    self._shipped[words[0]].append(_Term(words, category, None))
        for terms in (*self._shipped.values(), *self._sites.values()):
            terms.sort(key=lambda term: -len(term.words))

    def correct(self, document: Document, concepts: list[Concept]) -> list[Concept]:
        for concept in concepts:
            if concept.label == "result":
                concept.label = self._acronyms.get(document.text[concept.start : concept.end], concept.label)
            elif concept.label == "symptom" and document.text[concept.start : concept.end].lower() in self._substances:
                concept.label = "substance"
        problems = [concept for concept in concepts if concept.label in PROBLEM_CATEGORIES]
        for problem, first in zip(problems, document.token_ranges(problems)[0].tolist(), strict=True):
            for start, end, _ in _matches(document, self._shipped, first):
                _widen(concepts, Concept(start, end, problem.label, confidence=problem.confidence))
        if self._sites:
            for first in range(len(document.words)):
                for start, end, category in _matches(document, self._sites, first):
                    _widen(concepts, Concept(start, end, category, confidence=1))
        return concepts


def _matches(document: Document, terms: dict[str, list[_Term]], first: int) -> Iterator[tuple[int, int, Category]]:
    """The longest term that starts at this token, if there is one."""
    for term in terms.get(document.words[first], ()):
        stop = first + len(term.words)
        if document.words[first:stop] == term.words and (document.tokens.gaps[first + 1 : stop] < Gap.PARAGRAPH).all():
            start, end = document.offsets(first, stop)
            if term.spelling in (None, document.text[start:end]):
                yield start, end, term.category
                return


def _widen(concepts: list[Concept], term: Concept) -> None:
    """Put `term` in place of the concepts that it overlaps, unless it lies within a longer one, or is already found."""
    low = bisect_left(concepts, term.start + 1, key=lambda concept: concept.end)
    high = bisect_left(concepts, term.end, key=lambda concept: concept.start)
    for held in concepts[low:high]:
        is_longer = held.end - held.start > term.end - term.start
        if held.start <= term.start and term.end <= held.end and (is_longer or held.label in PROBLEM_CATEGORIES):
            return
    concepts[low:high] = [term]
