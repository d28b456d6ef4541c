"""Finds the names that a phrase could stand for. Nothing here depends on the note, so it is worked out once."""

import struct
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from care_etl.coding.index import PADDING, UNKNOWN, WIDTH, NameIndex, Rows, WordIds
from care_etl.coding.words import PREPOSITIONS, SIDES, Words, spellings
from care_etl.learning.lexicon import Floats

CLOSEST = 10
_MOST_NAMES = 200
_COVER_BY_BROADER_WORDS = 0.6
_COVER_BEFORE_FIT = 1.5
_FORM_WIDTH = 6
_FORM = struct.Struct(f"{_FORM_WIDTH}H")
_BLANK = (PADDING,) * WIDTH


@dataclass(frozen=True, slots=True)
class Phrase:
    words: tuple[int, ...]
    """Without its side, padded to `WIDTH`."""
    evidence: Rows
    said: int
    """How much of `evidence` is the phrase's own words. The rest are the broader words that they imply."""
    head: int
    kind: int
    """The head, or the broader word for it."""
    traits: tuple[float, ...]
    pool: Rows
    """The `CLOSEST` names, best first, then longer ones that the note might complete."""
    pool_words: WordIds
    pool_weights: Floats
    """Each word's share of its name, and in the last row the name's whole weight."""
    cover: Floats
    """How much of the phrase each name holds."""
    merit: Floats
    """Each name's rank score, but for how much of the name is in the text."""


def _best(scores: Floats, count: int) -> Rows:
    """Ties go to the earlier place, on any machine."""
    if len(scores) <= 2 * count:
        return (-scores).argsort(kind="stable")[:count]
    (good,) = (scores >= np.partition(scores, -count)[-count]).nonzero()
    best: Rows = good[(-scores[good]).argsort(kind="stable")[:count]]
    return best


class Phrases:
    def __init__(self, index: NameIndex, words: Words) -> None:
        self._index, self._words = index, words
        self.read = lru_cache(maxsize=10_000)(self._read)
        self._meanings = lru_cache(maxsize=100_000)(self._read_stem)
        self._form = lru_cache(maxsize=100_000)(self._read_form)
        self._tally = np.zeros(len(index.names), np.complex64)

    def _read_stem(self, stem: str) -> tuple[int, ...]:
        """The word's id, then those of the broader words that it implies."""
        return tuple(map(self._index.word_id, (stem, *self._words.broader.get(stem, ()))))

    def evidence(self, text: str) -> list[int]:
        return [word for stem in self._words.stems(text) for word in self._meanings(stem)]

    def _read_form(self, form: str) -> bytes:
        return _FORM.pack(*(*self.evidence(form), *_BLANK)[:_FORM_WIDTH])

    def evidence_of_forms(self, forms: list[str]) -> Rows:
        """A row for each form."""
        packed = b"".join(map(self._form, map(str.lower, forms)))
        return np.frombuffer(packed, np.uint16).reshape(-1, _FORM_WIDTH).astype(np.intp)

    def _read(self, text: str) -> Phrase | None:
        index, spelled = self._index, spellings(text)
        meanings = {stem: self._meanings(stem) for stem in self._words.stems_of(spelled)}
        typos = {stem: (index.corrected(stem),) for stem, ids in meanings.items() if ids == (UNKNOWN,)}
        meanings |= typos
        content = [ids for stem, ids in meanings.items() if stem not in SIDES][:WIDTH]
        words = [ids[0] for ids in content]
        if all(word == UNKNOWN or word in index.empty_words for word in words) and UNKNOWN in words:
            return None
        pool, cover, fit = self._search(content, [meanings[side][0] for side in sorted(SIDES & meanings.keys())])
        if not len(pool):
            return None
        merit = _COVER_BEFORE_FIT * cover + index.trust.take(pool)
        closest = _best(merit + fit, CLOSEST)
        extensible = (cover >= 0.5 * cover.max()) & (fit < 0.99)
        extensible[closest] = False
        (longer,) = extensible.nonzero()
        if len(longer) > _MOST_NAMES:
            longer = longer[_best(merit[longer] + fit[longer] / 2, _MOST_NAMES)]
        kept = np.concatenate([closest, longer])
        pool = pool[kept]
        pool_words, size = index.names.take(pool, axis=0).T.copy(), index.name_weights.take(pool)
        cut = next((place for place, word in enumerate(spelled) if place and word in PREPOSITIONS), len(spelled))
        heads = [stem for stem in self._words.stems_of(spelled[:cut]) if stem in meanings and stem not in SIDES]
        head = meanings[heads[-1]] if heads else content[-1]
        said = [ids[0] for ids in meanings.values()]
        return Phrase(
            words=(*words, *_BLANK)[:WIDTH],
            evidence=np.array(said + [word for ids in content for word in ids[1:]], np.intp),
            said=len(said),
            head=head[0],
            kind=next((word for word in head if word in index.kinds), head[0]),
            traits=(len(words) / WIDTH, UNKNOWN in words, bool(typos), sum(index.word_weights[words].tolist()) ** 0.5),
            pool=pool,
            pool_words=pool_words,
            pool_weights=np.concatenate([index.word_weights.take(pool_words) / size, size[None]]),
            cover=cover[kept],
            merit=merit[kept],
        )

    def _search(self, content: list[tuple[int, ...]], sides: list[int]) -> tuple[Rows, Floats, Floats]:
        """The names that share a word with the phrase, how much of it each holds, and how much of each it holds."""
        index, tally, weight = self._index, self._tally, self._index.word_weights.item
        # One complex sum counts both: the phrase's weight as its real part, and the name's as its imaginary part.
        credits = {
            word: complex(weight(own) * _COVER_BY_BROADER_WORDS / len(broader) ** 0.5, weight(word))
            for own, *broader in content
            for word in broader
        } | {own: complex(weight(own), weight(own)) for own, *_ in content}
        found = [np.empty(0, np.intp)]
        for word, credit in credits.items():
            before = tally.take(names := index.names_with(word))
            tally[names] = before + credit
            found.append(names[before.real == 0])
        for side in sides:
            names = index.names_with(side)
            tally[names[tally.take(names).real > 0]] += 1j * weight(side)
        sums = tally.take(pool := np.concatenate(found))
        tally[pool] = 0
        cover = sums.real / (sum(weight(own) for own, *_ in content) or 1)
        return pool, np.minimum(cover, 1), np.minimum(sums.imag / index.name_weights.take(pool), 1)
