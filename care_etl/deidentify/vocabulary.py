"""What the rules know of a single word: its role around names, and whether it is more than a name."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from care_etl.learning.lexicon import Lexicon
from care_etl.resources import ModelFiles

_MEDICAL_TRAITS = ("disease", "symptom", "drug", "lab", "procedure", "anatomy", "medical_name")


class Usage(NamedTuple):
    is_name: bool
    """Many people are called this."""
    is_first_name: bool
    """More as a first name than as a surname."""
    is_ordinary: bool
    """It is in use as something other than a name: brown, will, cellulitis, Lasix."""
    is_medical: bool
    """That other use is a medical one."""
    is_abbreviation: bool
    """It may be one unless it is written as a name is: AKI and Aki."""
    is_everywhere: bool
    """It is among the commonest words of clinical text: may, will, an."""


def _words_by_role(files: ModelFiles, name: str) -> dict[str, list[str]]:
    roles: dict[str, list[str]] = defaultdict(list)
    for role, words in files.rows(name, "role", "words"):
        roles[role] += words.split()
    return roles


class Vocabulary:
    """Every word given to it is folded."""

    def __init__(self, files: ModelFiles, lexicon: Lexicon) -> None:
        listed = _words_by_role(files, "identifier_words.tsv")
        roles = {role: {word.lower() for word in words} for role, words in listed.items()}
        self.surrogates = _words_by_role(files, "surrogates.tsv")
        self.titles, self.relatives = roles["title"], roles["relative"]
        self.speech, self.verbs = roles["speech"], roles["verb"]
        self.particles, self.credentials = roles["particle"], roles["credential"]
        self.eponyms, self.eponym_heads, self._owned = roles["eponym"], roles["eponym_head"], roles["owned_head"]
        self.units, self.measures, self.negations = roles["unit"], roles["measure"], roles["negation"]
        self.state_codes, self.states = roles["state_code"], roles["state"]
        self.note_types = roles["note_type"]
        self._lexicon = lexicon
        self.usage = lru_cache(maxsize=100_000)(self._usage)

    def is_eponym(self, name: str, following: str, is_possessive: bool) -> bool:
        """Wilson's disease and a Jones fracture are terms, but Tobiah's fracture and Wilson's test are their own."""
        if following not in self.eponym_heads and following not in self._owned:
            return False
        if name in self.eponyms:
            return True
        if self.usage(name).is_first_name or (is_possessive and following in self._owned):
            return False
        traits = self._lexicon.traits_of(name)
        return any(traits[trait] for trait in (*_MEDICAL_TRAITS, "clinical"))

    def _usage(self, word: str) -> Usage:
        traits = self._lexicon.traits_of(word)
        is_name = max(traits["surname"], traits["first_name"]) > 0.5
        is_proper = traits["capitalised"] > 0.63
        is_english = traits["common"] > (0.43 if is_name else 0.3) and not is_proper
        in_terminology = max(traits[trait] for trait in _MEDICAL_TRAITS) > 0
        is_listed_name = max(traits["surname"], traits["first_name"], traits["city"]) > 0.25
        # Brands are capitalised and in no terminology, but are commoner in notes than in other text.
        is_jargon = (traits["clinical"] > 0.43 and not is_proper) or (
            not is_listed_name and (in_terminology or traits["clinical"] > 0)
        )
        is_medical = (is_english and in_terminology and traits["clinical"] > 0.43) or (is_jargon and not is_english)
        return Usage(
            is_name=is_name,
            is_first_name=traits["first_name"] > traits["surname"],
            is_ordinary=is_english or is_jargon or word in self.eponyms or len(word) < 3,
            is_medical=is_medical or word in self.eponyms,
            is_abbreviation=len(word) <= 4 and traits["clinical"] > 0 and not (is_proper or is_english),
            is_everywhere=traits["common"] > 0.9 and traits["clinical"] > 0.75,
        )
