"""The lists and terminologies that the published systems look words up in."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from care_etl.coding.arrays import Arrays
from care_etl.deidentify.vocabulary import Vocabulary
from care_etl.learning.lexicon import Lexicon
from care_etl.learning.token_features import TokenContext
from care_etl.resources import ModelFiles
from care_etl.text.tokens import words_of

UMLS_FILE, OPEN_TERMS_FILE = "umls.npz", "ontology.npz"
# A UMLS term of several kinds takes the one that comes first.
TERM_KINDS = ("symptom", "disease", "treatment", "test", "substance", "practitioner", "result", "anatomy")
LONGEST_TERM = 6  # tokens
_SHORTEST_TERM = 3  # letters; shorter words are too ambiguous for any but our own lists

Phrase = tuple[str, ...]


def term_key(words: Sequence[str]) -> int:
    """The same for any order of the words, with or without marks and plurals, as in the UMLS's normalised strings."""
    normal = " ".join(sorted(word.removesuffix("s") for word in words if word.isalnum() and word != "s"))
    return int.from_bytes(blake2b(normal.encode(), digest_size=8).digest())


@dataclass(frozen=True)
class TermTable(Arrays):
    keys: NDArray[np.uint64]
    """Sorted."""
    kinds: NDArray[np.uint8]
    """Positions in `TERM_KINDS`."""

    def kind_of(self, key: np.uint64) -> str | None:
        row = self.keys.searchsorted(key)
        return TERM_KINDS[self.kinds[row]] if row < len(self.keys) and self.keys[row] == key else None


class Knowledge:
    def __init__(self, files: ModelFiles, lexicon: Lexicon) -> None:
        self._files = files
        self.vocabulary = Vocabulary(files, lexicon)
        self.lists: dict[str, set[Phrase]] = defaultdict(set)
        for name, phrases in files.rows("system_lists.tsv", "list", "phrases"):
            self.lists[name].update(filter(None, map(words_of, phrases.split("|"))))
        self.kind_of = lru_cache(maxsize=200_000)(self._kind_of)

    def listed(self, name: str, words: list[str]) -> Iterator[range]:
        """Where the phrases of one list occur; at each place, the longest."""
        phrases = self.lists[name]
        openers, longest = {phrase[0] for phrase in phrases}, max(map(len, phrases), default=0)
        for first in (first for first, word in enumerate(words) if word in openers):
            stops = range(min(first + longest, len(words)), first, -1)
            if stop := next((stop for stop in stops if tuple(words[first:stop]) in phrases), None):
                yield range(first, stop)

    @cached_property
    def _tables(self) -> list[TermTable]:
        """The site's UMLS comes first."""
        return [TermTable.load(path) for path in (*self._files.all(UMLS_FILE), self._files.weights(OPEN_TERMS_FILE))]

    def _kind_of(self, phrase: Phrase) -> str | None:
        """One of `TERM_KINDS`, if the phrase is a term."""
        if listed := next((kind for kind in TERM_KINDS if phrase in self.lists[kind]), None):
            return listed
        has_loose_end = any(not word.isalnum() or (word,) in self.lists["stop"] for word in (phrase[0], phrase[-1]))
        if has_loose_end or sum(map(str.isalpha, "".join(phrase))) < _SHORTEST_TERM:
            return None
        key = np.uint64(term_key(phrase))
        return next(filter(None, (table.kind_of(key) for table in self._tables)), None)


_knowledge = lru_cache(maxsize=4)(Knowledge)


def knowledge_for(context: TokenContext) -> Knowledge:
    return _knowledge(context.files, context.lexicon)
