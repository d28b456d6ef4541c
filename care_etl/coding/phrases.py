"""Finds the names that a phrase could stand for. Nothing here depends on the note, so it is worked out once."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from care_etl.coding.index import PADDING, UNKNOWN, WIDTH, NameIndex, Rows, WordIds, padded
from care_etl.coding.words import PREPOSITIONS, SIDES, Words, spellings
from care_etl.learning.lexicon import Floats

CLOSEST = 14
_MOST_EXTENSIONS = 300
_COVER_BY_BROADER_WORD = 0.6
_COVER_BEFORE_FIT = 1.5
_FORM_WIDTH = 6


@dataclass(frozen=True, slots=True)
class Phrase:
    words: WordIds
    """Without its side, padded to `WIDTH`."""
    said: Rows
    implied: Rows
    head: int
    corrected: bool
    pool: Rows
    """The `CLOSEST` names, best first, then longer ones that the note might complete."""
    cover: Floats
    """How much of the phrase each name in the pool holds."""
    merit: Floats
    """Each name's rank score, but for how much of the name is in the text."""
    sure: bool
    """The best name is the phrase, nearly word for word."""


def best(scores: Floats, count: int) -> Rows:
    """Ties go to the earlier place, on any machine."""
    if len(scores) <= 4 * count:
        return np.argsort(-scores, kind="stable")[:count]
    good = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return good[np.argsort(-scores[good], kind="stable")[:count]]


class Phrases:
    def __init__(self, index: NameIndex, words: Words) -> None:
        self._index, self._words = index, words
        self.read = lru_cache(maxsize=20_000)(self._read)
        self.meanings = lru_cache(maxsize=100_000)(self._meanings)
        self._form = lru_cache(maxsize=100_000)(self._read_form)
        self._cover, self._matched, self._scratch = np.zeros((3, len(index.names)), np.float32)

    def _meanings(self, stem: str) -> tuple[int, ...]:
        """The word's id, then those of the broader words that it implies."""
        broader = self._words.broader
        wholes = [word for whole in broader.get(stem, ()) for word in (whole, *broader.get(whole, ()))]
        return tuple(map(self._index.word_id, dict.fromkeys([stem, *wholes])))

    def evidence(self, stems: list[str]) -> list[int]:
        return [word for stem in stems for word in self.meanings(stem)]

    def _read_form(self, form: str) -> bytes:
        return padded([self.evidence(self._words.stems(form))])[0, :_FORM_WIDTH].tobytes()

    def evidence_of_forms(self, forms: list[str]) -> WordIds:
        """A row for each form."""
        return np.frombuffer(b"".join(map(self._form, forms)), np.uint16).reshape(-1, _FORM_WIDTH)

    def _read(self, text: str) -> Phrase | None:
        index, spelled = self._index, spellings(text)
        stems = self._words.stems_of(spelled)
        meanings = {stem: self.meanings(stem) for stem in stems}
        typos = {stem: index.corrected(stem) for stem, ids in meanings.items() if ids == (UNKNOWN,)}
        meanings |= {stem: (word,) for stem, word in typos.items()}
        content = [ids for stem, ids in meanings.items() if stem not in SIDES][:WIDTH]
        pool, cover, fit = self._search(content, [meanings[side][0] for side in sorted(SIDES & meanings.keys())])
        if not len(pool):
            return None
        merit = _COVER_BEFORE_FIT * cover + index.trust[pool]
        closest = best(merit + fit, CLOSEST)
        extensible = (cover >= 0.5 * cover.max()) & (fit < 0.99)
        extensible[closest] = False
        longer = np.flatnonzero(extensible)
        kept = np.concatenate([closest, longer[best(merit[longer] + fit[longer] / 2, _MOST_EXTENSIONS)]])
        cut = next((place for place, word in enumerate(spelled) if place and word in PREPOSITIONS), len(spelled))
        heads = [stem for stem in self._words.stems_of(spelled[:cut]) if stem in meanings and stem not in SIDES]
        return Phrase(
            words=padded([[ids[0] for ids in content]])[0],
            said=np.array([ids[0] for ids in meanings.values()], np.intp),
            implied=np.array([word for ids in content for word in ids[1:]], np.intp),
            head=meanings[heads[-1]][0] if heads else PADDING,
            corrected=any(word != UNKNOWN for word in typos.values()),
            pool=pool[kept],
            cover=cover[kept],
            merit=merit[kept],
            sure=bool(cover[closest[0]] * fit[closest[0]] > 0.6),
        )

    def _search(self, content: list[tuple[int, ...]], sides: list[int]) -> tuple[Rows, Floats, Floats]:
        """The names that share a word with the phrase, how much of the phrase each holds, and how much of each it holds."""
        index, cover, matched, seen = self._index, self._cover, self._matched, self._scratch
        found, total = [np.empty(0, np.intp)], 0.0
        for turn, ids in enumerate(content, 1):
            weight = index.word_weights[ids[0]]
            total += weight
            for word in ids:
                names = index.names_with(word)
                before = seen[names]
                matched[names] += index.word_weights[word]
                cover[names[before != turn]] += weight if word == ids[0] else weight * _COVER_BY_BROADER_WORD
                seen[names] = turn
                found.append(names[before == 0])
        pool = np.concatenate(found)
        for side in sides:
            names = index.names_with(side)
            matched[names[seen[names] > 0]] += index.word_weights[side]
        result = pool, cover[pool] / total, np.minimum(matched[pool] / index.name_weights[pool], 1)
        cover[pool] = matched[pool] = seen[pool] = 0
        return result
