"""Reduces a phrase to stems, so that "haemorrhage, renal" and "kidney bleeding" are the same words."""

import re
from collections import defaultdict
from functools import lru_cache

from care_etl.learning.lexicon import fold
from care_etl.resources import ModelFiles


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


SIDES = _set_of("left right bilateral")
PREPOSITIONS = _set_of("of in on at to with from over along around into within for by due during after")
_FILLERS = PREPOSITIONS | _set_of(
    "the an and or his her their its my is are was were be been has have had that this these as some very "
    "other specified unspecified nos elsewhere classified side sided"
)
_PREFIXES = _set_of("pre post peri intra sub supra hemi hyper neo")
_DENIALS = _set_of("non no not without")
# Their stems would be other problems: a burn, a tear, a cyst, a scab.
_WHOLE = SIDES | _set_of(
    "burning tearing cystic aids lower shingles hives piles spotting wasting crusting tender organism scabies rabies "
    "sores tetanus tetany pcos ohss hlhs"
)
_WORD = re.compile(r"[a-z]\d{1,2}(?![\da-z])|[a-z]+|\d+|[↑↓]|(?<=[a-z ])#(?! ?\d)|^#(?=[a-z])")
_NOISE = re.compile(r"['’]s\b|\[[a-z]+\]")
_BRITISH = re.compile(r"[ao](?=e[a-z]{2})|(?<=[a-z]{2}o)u(?=r(?:al|ed)?s?$)|(?<=rrh)o(?=ea)|(?<=pn)o(?=ea)")
_PLURAL = re.compile(r"(?<=[a-z]{2}[^siu])s$")
_ENDING = re.compile(
    r"(?<=[a-z]{4})(?:iness|ness|ations?|ating|ated|ately|ate|ment|ically|ical|ally|ency|ence|ent|ancy|ance|ant|ing|ion"
    r"|ive|ity|ous|ary|ied|ed|ly|ie|ia|ic|al|ar|is|um|us|ae|[aeiy])$"
)
_OSIS = re.compile(r"(?<=[a-z]{3}o)tic$")
_DOUBLED = re.compile(r"([a-z])\1$")


def singular(word: str) -> str:
    """With American spelling."""
    return word if word in _WHOLE else _PLURAL.sub("", _BRITISH.sub("", word))


def stem(word: str) -> str:
    if len(word) <= 3 or (word := singular(word)) in _WHOLE:
        return word
    return _DOUBLED.sub(r"\1", _ENDING.sub("", _OSIS.sub("s", word)))


def spellings(text: str) -> list[str]:
    return _WORD.findall(_NOISE.sub("", fold(text)))


class Words:
    """Applies `code_words.tsv`: words that are the same, and words that are a kind or a part of another."""

    def __init__(self, files: ModelFiles) -> None:
        rows = list(files.rows("code_words.tsv", "word", "same", "narrower"))
        self._same = {
            " ".join(map(singular, spellings(other))): tuple(map(stem, spellings(word)))
            for word, same, _ in rows
            for other in filter(None, same.split("|"))
        }
        self._pair_starts = {pair.split()[0] for pair in self._same if " " in pair}
        self._read = lru_cache(maxsize=200_000)(self._read_word)
        broader: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for word, _, narrower in rows:
            for part in self.stems(narrower):
                broader[part].update(dict.fromkeys(self.stems(word)))
        self.broader: dict[str, tuple[str, ...]] = {}
        """Up to two steps: a patella is part of a knee, which is part of a lower limb."""
        for part, wholes in broader.items():
            further = [word for whole in wholes for word in broader.get(whole, ()) if word != part]
            self.broader[part] = tuple(dict.fromkeys([*wholes, *further]))

    def _read_word(self, word: str) -> tuple[str, tuple[str, ...]]:
        single = singular(word)
        return single, () if word in _FILLERS else self._same.get(single, (stem(word),))

    def stems(self, text: str) -> list[str]:
        return self.stems_of(spellings(text))

    def stems_of(self, words: list[str]) -> list[str]:
        """A denied word ("non-healing", "without aura") is a word of its own."""
        stems: list[str] = []
        previous, since = "", 0
        for word in words:
            single, meaning = self._read(word)
            if previous in _DENIALS:
                stems[since:] = self._read("non" + word)[1]
            elif previous in _PREFIXES and word not in _FILLERS:
                stems[since:] = self._read(previous + word)[1]
            elif previous in self._pair_starts and (pair := self._same.get(f"{previous} {single}")):
                stems[since:] = pair
                single = ""
            else:
                since = len(stems)
                stems += meaning
            previous = single
        return stems
