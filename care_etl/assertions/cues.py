"""Finds the cues of `models/cues.tsv` that reach each concept."""

from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple

from care_etl.assertions.outcomes import OUTCOMES
from care_etl.errors import CareEtlError
from care_etl.learning.reading import Reading
from care_etl.resources import ModelFiles, read_tsv
from care_etl.text.document import Sentence
from care_etl.text.tokens import words_of

_TERMINATOR, _FALSE_CUE = "terminator", "false"
_PLACES = ("before", "after", "either")
_REACH_BACK = 8  # tokens; a cue before its concept runs over a list of any length
_MOST_CUES = 16  # on each side, which bounds the cost of a page with no full stop


class Rule(NamedTuple):
    words: tuple[str, ...]
    meaning: str
    """An outcome, a terminator, or a false cue, which only hides the cues inside it."""
    place: str
    """Where the cue stands: before its concept, after it, or either."""
    is_sites: bool


class Cue(NamedTuple):
    first: int
    stop: int
    rule: Rule


class Reach(NamedTuple):
    cue: Cue
    distance: int
    """Tokens between the cue and the concept."""
    is_cut_off: bool
    """A terminator, such as "but", stands between."""


class CueFinder:
    def __init__(self, files: ModelFiles) -> None:
        self._by_first_word: dict[str, list[Rule]] = defaultdict(list)
        for path in files.all("cues.tsv"):
            for meaning, place, cues in read_tsv(path, "meaning", "place", "cues"):
                if meaning not in (*OUTCOMES, _TERMINATOR, _FALSE_CUE) or place not in _PLACES:
                    raise CareEtlError(f"{path} has a row with an unknown meaning or place. See docs/extraction.md.")
                for words in filter(None, map(words_of, cues.split("|"))):
                    self._by_first_word[words[0]].append(Rule(words, meaning, place, path.parent in files.overlays))
        for rules in self._by_first_word.values():
            rules.sort(key=lambda rule: (-len(rule.words), not rule.is_sites))

    def in_sentence(self, words: list[str], sentence: Sentence) -> list[Cue]:
        """Longest first, so that "not ruled out" hides "ruled out". One phrase may have several rules."""
        cues: list[Cue] = []
        for first in range(sentence.first, sentence.stop):
            if words[first] not in self._by_first_word or (cues and first < cues[-1].stop):
                continue
            for rule in self._by_first_word[words[first]]:
                stop = first + len(rule.words)
                is_shorter = cues and cues[-1].stop > stop
                if not is_shorter and stop <= sentence.stop and tuple(words[first:stop]) == rule.words:
                    cues.append(Cue(first, stop, rule))
        return cues

    def reaching(self, reading: Reading, concepts: list[int]) -> list[dict[str, Reach]]:
        """For each of `concepts`, the nearest cue of each meaning."""
        sentences = {reading.sentences[concept] for concept in concepts}
        cues = {sentence: self.in_sentence(reading.document.words, sentence) for sentence in sentences}
        return [_nearest(cues[reading.sentences[concept]], *reading.ranges[concept]) for concept in concepts]


def _nearest(cues: list[Cue], first: int, stop: int) -> dict[str, Reach]:
    nearest: dict[str, Reach] = {}
    if not cues:
        return nearest
    cues = cues[max(bisect_left(cues, (first,)) - _MOST_CUES, 0) :][: 2 * _MOST_CUES]
    before = [(cue, first - cue.stop) for cue in reversed(cues) if cue.stop <= first]
    after = [(cue, cue.first - stop) for cue in cues if stop <= cue.first <= stop + _REACH_BACK]
    for side, place in ((before, "before"), (after, "after")):
        is_cut_off = False
        for cue, distance in side:
            meaning = cue.rule.meaning
            if meaning == _TERMINATOR:
                is_cut_off = True
            elif meaning != _FALSE_CUE and cue.rule.place in (place, "either"):
                rival = nearest.get(meaning)
                if rival is None or (is_cut_off, distance) < (rival.is_cut_off, rival.distance):
                    nearest[meaning] = Reach(cue, distance, is_cut_off)
    return nearest
