"""Builds the coder's index from the known names and from the mentions of labelled notes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from care_etl.coding.code_set import CODE
from care_etl.coding.index import FIRST_WORD, PADDING, SHORTEST_TYPO, UNKNOWN, WIDTH, NameIndex, WordIds, slips
from care_etl.coding.terminology import Terminology
from care_etl.coding.variants import Variants
from care_etl.coding.words import SIDES, spellings
from care_etl.learning.lexicon import hash_text
from training.codes_names import SOURCES, essential, known_names
from training.data import unlabelled_texts

Bag = tuple[str, ...]
_CHAPTER_GROUPS = ("AB", "CD", "O", "P", "Q", "R", "ST", "VWXYZ")
_TRUST = {"term": 0.3, "nlm": 0.12, "title": 0.08, "index": 0.05, "inclusion": 0.05}
_LEAST_USES = 3
"""A word that real reports use this often is no typing slip."""


def padded(rows: Iterable[list[int]]) -> WordIds:
    return np.array([(row + [PADDING] * WIDTH)[:WIDTH] for row in rows], np.uint16)


class Usage(NamedTuple):
    """One note's use of a phrase for a code."""

    bag: Bag
    code: str
    is_disease: bool


class IndexBuilder:
    """Reads the terminologies once, so that each fold of the notes costs little."""

    def __init__(self, terminology: Terminology, phrases: Iterable[tuple[str, str]]) -> None:
        self._terminology, self._variants = terminology, Variants(terminology)
        self.plain_code = cache(self._plain_code)
        self._title = cache(self._title_bag)
        sources: defaultdict[tuple[Bag, str], set[str]] = defaultdict(set)
        for text, given, source in known_names(terminology):
            # Circumstances and external causes are not problems, but for the few that the terms name.
            code = self.plain_code(given) if given < "V" or source in ("term", "nlm") else None
            if code and 0 < len(bag := self.bag(text, code)) <= WIDTH:
                sources[bag, code].add(source)
        self._categories_with: defaultdict[str, set[str]] = defaultdict(set)
        for bag, code in sources:
            for word in bag:
                self._categories_with[word].add(code[:3])
        for text, given in phrases:
            if (code := self.plain_code(given)) and (bag := self.bag(text, code)):
                sources.setdefault((bag, code), set())
        self._entries = sorted(sources, key=lambda entry: entry[::-1])
        self._row_of = {entry: row for row, entry in enumerate(self._entries)}
        self._codes = sorted({code for _, code in sources})
        place_of = {code: place for place, code in enumerate(self._codes)}
        self._name_codes = np.array([place_of[code] for _, code in self._entries], np.uint16)
        self._sources = np.array([[source in sources[entry] for source in SOURCES] for entry in self._entries])
        self._read_vocabulary()
        self._names = padded(sorted(map(self._ids.__getitem__, bag)) for bag, _ in self._entries)
        self._titles = padded([self._ids[word] for word in self._title(code)] for code in self._codes)
        self._code_facts = np.array([self._facts(code) for code in self._codes])

    def _plain_code(self, given: str) -> str | None:
        """The billable code, with its side unspecified, that stands for a source's code."""
        code = given.rstrip("-.")
        billable = self._variants.billable(code) if CODE.fullmatch(code) else None
        return self._variants.plain(billable) if billable else None

    def _title_bag(self, code: str) -> Bag:
        stems = self._terminology.words.stems(essential(self._terminology.title(code) or ""))
        sided = len(self._variants.by_side(code)) > 1
        return tuple(word for word in dict.fromkeys(stems) if not (sided and word in SIDES))

    def bag(self, text: str, code: str) -> Bag:
        """A side stays only where it is part of the problem's name, as in "left bundle branch block"."""
        stems = set(self._terminology.words.stems(text))
        return tuple(sorted(stems if SIDES.intersection(self._title(code)) else stems - SIDES))

    def _read_vocabulary(self) -> None:
        spelled = Counter(word for text in unlabelled_texts("mtsamples") for word in spellings(text))
        uses: Counter[str] = Counter()
        for word, count in spelled.items():
            uses.update(dict.fromkeys(self._terminology.words.stems_of([word]), count))
        self._ordinary = {word for word, count in uses.items() if count >= _LEAST_USES}
        named = {word for bag, _ in self._entries for word in bag} | {w for c in self._codes for w in self._title(c)}
        self._vocabulary = sorted(named | self._ordinary, key=lambda word: (-uses[word], word))
        self._ids = {word: place for place, word in enumerate(self._vocabulary, FIRST_WORD)}
        meant = {word for row in np.flatnonzero(self._sources[:, :2].any(axis=1)) for word in self._entries[row][0]}
        long_words = [word for word in reversed(self._vocabulary) if word in meant and len(word) >= SHORTEST_TYPO]
        self._slips = np.array(sorted({slip: self._ids[word] for word in long_words for slip in slips(word)}.items()))

    def _facts(self, code: str) -> list[bool]:
        title = (self._terminology.title(code) or "").lower()
        sided = len(self._variants.by_side(code)) > 1
        hedges = [word in title for word in ("unspecified", "other", "without", " with ", "classified elsewhere")]
        return [sided, len(code) == 3, *hedges, *(code[0] in group for group in _CHAPTER_GROUPS)]

    def _word_weights(self, usages: list[Usage]) -> np.ndarray:
        """Rare across categories, and seldom passed over when a mention is coded ("severe" often is)."""
        said, kept = np.zeros((2, len(self._vocabulary)))
        for bag, code in {usage[:2] for usage in usages}:
            for word in bag:
                said[self._ids[word] - FIRST_WORD] += 1
                kept[self._ids[word] - FIRST_WORD] += code[:3] in self._categories_with.get(word, ())
        spread = np.array([len(self._categories_with.get(word, ())) for word in self._vocabulary])
        rarity = np.log(2000 / (spread + 3)) / 6
        weights = np.zeros(FIRST_WORD + len(spread), np.float32)
        weights[FIRST_WORD:] = rarity * (0.15 + 0.85 * (kept + np.where(spread > 0, 1.6, 0.4)) / (said + 2))
        weights[PADDING], weights[UNKNOWN] = 0, 1
        return weights

    def build(self, usages: list[Usage]) -> NameIndex:
        """With the names and counts of these usages alone."""
        rows = np.array([self._row_of[usage.bag, usage.code] for usage in usages])
        uses = np.bincount(rows, minlength=len(self._entries))
        kept = np.flatnonzero((uses > 0) | self._sources.any(axis=1))
        names, sources, codes = self._names[kept], self._sources[kept], self._name_codes[kept]
        _, bags = np.unique(names.view(f"V{2 * WIDTH}").ravel(), return_inverse=True)
        _, categories = np.unique([code[:3] for code in self._codes], return_inverse=True)
        _, bag_categories = np.unique(bags * len(self._codes) + categories[codes], return_inverse=True)
        code_uses = np.bincount(self._name_codes[rows], minlength=len(self._codes))
        as_disease = np.bincount(self._name_codes[rows], [usage.is_disease for usage in usages], len(self._codes))
        in_terms = np.bincount(codes, sources[:, 0], len(self._codes)) > 0
        uses = uses[kept]
        bag_uses = np.bincount(bags, uses)[bags]
        trust = (sources * [_TRUST.get(source, 0) for source in SOURCES]).max(axis=1)
        trust += 0.25 * uses / (bag_uses + 1) + 0.1 * (in_terms | (code_uses > 0))[codes]
        known = sources.any(axis=1)
        known_in_category = np.bincount(bag_categories, known)[bag_categories] > 0
        name_traits = [
            trust,
            known | (~known_in_category & (uses > 1) & (2 * uses > bag_uses)),
            sources,
            np.log1p(uses),
            np.log1p(bag_uses),
            uses / (bag_uses + 0.5),
            np.bincount(bag_categories, uses)[bag_categories] / (bag_uses + 0.5),
        ]
        code_traits = [
            np.log1p(code_uses),
            np.log1p(np.bincount(categories, code_uses))[categories],
            (as_disease + 0.5) / (code_uses + 1),
            in_terms,
            np.log1p(np.bincount(codes, minlength=len(self._codes))),
            self._code_facts,
        ]
        # A word that only the left-out notes have must be as unknown as it would be in a new note.
        in_use = {word for usage in usages for word in usage.bag} | self._ordinary | self._categories_with.keys()
        return NameIndex(
            word_hashes=np.array([hash_text(word) * (word in in_use) for word in self._vocabulary], np.uint32),
            word_weights=self._word_weights(usages),
            slip_hashes=self._slips[:, 0].astype(np.uint32),
            slip_words=self._slips[:, 1].astype(np.uint16),
            names=names,
            name_codes=codes,
            name_traits=np.column_stack(name_traits).astype(np.float32),
            codes=np.array(self._codes, "S8"),
            titles=self._titles,
            code_traits=np.column_stack(code_traits).astype(np.float32),
        )
