"""Reads an abbreviation by its long form in the note, or by the words around it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from care_etl.coding.mentions import Mention
from care_etl.coding.terminology import Terminology
from care_etl.coding.words import PREPOSITIONS, spellings
from care_etl.resources import ModelFiles, read_tsv
from care_etl.text.document import Document
from care_etl.text.tokens import words_of

USUAL = "*"
_SHORT_FORM = re.compile(r"[A-Za-z]{2,6}")
_MINOR_WORDS = PREPOSITIONS | {"the", "and"}
# One context word elsewhere in the note does not outweigh the usual meaning; one in the sentence does.
_IN_NOTE, _USUAL_MEANING, _IN_SENTENCE = 2, 3, 4


class Sense(NamedTuple):
    code: str
    usual: bool
    context: tuple[frozenset[str], ...]


class Choice(NamedTuple):
    code: str | None
    supported: bool
    """The note has one of the meaning's context words."""


def long_form(mention: Mention, others: Sequence[Mention]) -> Mention | None:
    """The nearest mention that has this one as its initials, or that it follows in brackets."""
    if not _SHORT_FORM.fullmatch(mention.text):
        return None
    short, found = mention.text.lower(), []
    for other in others:
        if len(other.text) > len(short) + 2 and other.text[0].lower() == short[0]:
            words = spellings(other.text)
            initials = "".join(word[0] for word in words), "".join(w[0] for w in words if w not in _MINOR_WORDS)
            bracketed = other.tokens[1] + 1 == mention.tokens[0] and mention.before.strip() == "("
            if short in initials or (bracketed and mention.text.isupper()):
                found.append(other)
    return min(found, key=lambda other: abs(other.concept.start - mention.concept.start), default=None)


class Abbreviations:
    """The short forms of `abbreviations.tsv`, which have several meanings. The last `*` of a short form holds."""

    def __init__(self, files: ModelFiles, terminology: Terminology) -> None:
        self._senses: dict[str, list[Sense]] = {}
        self._words_in = lru_cache(maxsize=1)(lambda document: set(document.words))
        for path in files.all("abbreviations.tsv"):
            for short, code, context in read_tsv(path, "abbreviation", "code", "context"):
                usual = USUAL in (cues := context.split("|"))
                words = tuple(filter(None, (frozenset(words_of(cue)) for cue in cues if cue != USUAL)))
                earlier = [sense._replace(usual=sense.usual and not usual) for sense in self._senses.get(short, [])]
                self._senses[short] = [*earlier, Sense(terminology.checked(code, path), usual, words)]

    def senses(self, word: str) -> list[Sense]:
        """Case counts ("PsA" is not "PSA"), except in a word typed with no capitals at all."""
        return self._senses.get(word) or (self._senses.get(word.upper(), []) if word.islower() else [])

    def choose(self, word: str, mention: Mention, document: Document) -> Choice:
        note = self._words_in(document)
        sentence = set(document.words[mention.sentence_tokens])
        scored: dict[str, tuple[int, bool]] = {}
        for sense in self.senses(word):
            support = sum(_IN_SENTENCE if cue <= sentence else _IN_NOTE for cue in sense.context if cue <= note)
            score = support + _USUAL_MEANING * sense.usual, support > 0
            scored[sense.code] = max(score, scored.get(sense.code, score))
        code = max(scored, key=scored.__getitem__)
        top, supported = scored.pop(code)
        return Choice(code if top > max((rival for rival, _ in scored.values()), default=0) else None, supported)
