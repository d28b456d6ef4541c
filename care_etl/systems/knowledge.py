"""The lists and terminologies that the published systems look words up in."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from care_etl.deidentify.vocabulary import Vocabulary
from care_etl.learning.lexicon import Lexicon
from care_etl.learning.token_features import TokenContext
from care_etl.records import CATEGORIES
from care_etl.resources import ModelFiles
from care_etl.text.tokens import words_of

UMLS_FILE = "umls.npz"
TERM_KINDS = (*CATEGORIES, "anatomy")
LONGEST_TERM = 6  # tokens
_KINDS_OF_TRAITS = {
    "drug": "treatment", "disease": "disease", "symptom": "symptom", "lab": "test", "procedure": "treatment",
    "anatomy": "anatomy",
}  # fmt: skip
_LEAST_TRAIT = 0.3  # one drug's name, or three terms of another kind

Phrase = tuple[str, ...]


def term_key(words: Sequence[str]) -> int:
    """The same for any order of the words, with or without marks and plurals, as in the UMLS's normalised strings."""
    normal = " ".join(sorted(word.removesuffix("s") for word in words if word.isalnum() and word != "s"))
    return int.from_bytes(blake2b(normal.encode(), digest_size=8).digest())


class Knowledge:
    def __init__(self, files: ModelFiles, lexicon: Lexicon) -> None:
        self._files, self._lexicon = files, lexicon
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
    def _open_terms(self) -> dict[int, str]:
        kinds = {
            term_key(words_of(term)): "symptom" if code.startswith("R") else "disease"
            for code, terms in self._files.rows("terms/*.tsv", "code", "terms")
            for term in terms.split("|")
        }
        listed = ("practitioner", "substance", "test", "result")
        return kinds | {term_key(phrase): kind for kind in listed for phrase in self.lists[kind]}

    @cached_property
    def _umls(self) -> tuple[NDArray[np.uint64], NDArray[np.uint8]] | None:
        if not self._files.all(UMLS_FILE):
            return None
        with np.load(self._files.weights(UMLS_FILE)) as arrays:
            return arrays["keys"], arrays["kinds"]

    def _kind_of(self, phrase: Phrase) -> str | None:
        """One of `TERM_KINDS`: from the site's UMLS, then our terms, then the terminologies behind the lexicon."""
        if any(not edge.isalpha() or (edge,) in self.lists["stop"] for edge in (phrase[0], phrase[-1])):
            return None
        key = term_key(phrase)
        if self._umls:
            keys, kinds = self._umls
            if (row := keys.searchsorted(np.uint64(key))) < len(keys) and int(keys[row]) == key:
                return TERM_KINDS[int(kinds[row])]
        if len(phrase) == 1 and len(phrase[0]) < 3 and phrase not in self.lists["practitioner"]:
            return None
        return self._open_terms.get(key) or (self._kind_of_word(phrase[0]) if len(phrase) == 1 else None)

    def _kind_of_word(self, word: str) -> str | None:
        traits = self._lexicon.traits_of(word)
        best = max(_KINDS_OF_TRAITS, key=traits.__getitem__)
        is_term = traits[best] >= _LEAST_TRAIT and not self.vocabulary.usage(word).is_everywhere
        return _KINDS_OF_TRAITS[best] if is_term else None


_knowledge = lru_cache(maxsize=4)(Knowledge)


def knowledge_for(context: TokenContext) -> Knowledge:
    return _knowledge(context.files, context.lexicon)
