"""Realistic stand-ins for identifiers. Within one patient's notes the same identifier always gets the same one."""

import random
import re
import string
from collections.abc import Callable, Sequence

from care_etl.deidentify.spans import NAMES
from care_etl.deidentify.vocabulary import Vocabulary
from care_etl.deidentify.words import Words, in_case_of
from care_etl.learning.lexicon import fold
from care_etl.records import IdentifierClass

_NAME_WORD = re.compile(r"(?:[^\W\d_]['’](?=\w\w))?(?:[^\W_]|[\u0300-\u036f])+")
_CHARACTER = re.compile(r"[^\W_]")
_IP_ADDRESS = re.compile(r"[\d.]+|[\da-fA-F:]+")
_FICTIONAL_EXCHANGE = "55501"


class Surrogates:
    def __init__(self, derive: Callable[[str], str], real_words: set[str], vocabulary: Vocabulary) -> None:
        """`derive` is keyed by the site's secret and the patient. No stand-in is one of the `real_words`."""
        self._derive, self._real_words, self._vocabulary = derive, real_words, vocabulary

    def __call__(self, spelling: str, label: IdentifierClass) -> str:
        if label in NAMES:
            return _NAME_WORD.sub(lambda word: self._name(word[0]), spelling)
        folded = Words(spelling).folded
        chance = random.Random(self._derive("".join(folded)))
        if label == "contact":
            return self._contact(spelling, chance)
        if label in ("id", "phone") or all(map(str.isdecimal, folded)):
            return _scrambled(spelling, chance, is_phone=label == "phone")
        town = self._pick("town", chance)
        if label == "hospital":
            return in_case_of(spelling, f"{town} {self._pick('facility', chance)}")
        if folded[0].isdecimal():
            return in_case_of(spelling, f"{chance.randint(10, 999)} {town} {self._pick('street', chance)}")
        if spelling.lower() in self._vocabulary.state_codes:
            return in_case_of(spelling, chance.choice(sorted(self._vocabulary.state_codes - {spelling.lower()})))
        return in_case_of(spelling, town)

    def _name(self, spelling: str) -> str:
        word = fold(spelling)
        chance = random.Random(self._derive(word))
        if len(word) == 1 or (len(word) <= 3 and spelling.isupper() and not self._vocabulary.usage(word).is_name):
            return _scrambled(spelling, chance, is_phone=False)
        role = "first_name" if self._vocabulary.usage(word).is_first_name else "surname"
        return in_case_of(spelling, self._pick(role, chance))

    def _contact(self, spelling: str, chance: random.Random) -> str:
        """Only addresses that are reserved for examples."""
        if _IP_ADDRESS.fullmatch(spelling):
            return f"192.0.2.{chance.randint(1, 254)}"
        name = self._pick("surname", chance).lower()
        return f"{name}@example.org" if "@" in spelling else f"https://example.org/{name}"

    def _pick(self, role: str, chance: random.Random) -> str:
        words = self._vocabulary.surrogates[role]
        first = chance.randrange(len(words))
        return next((word for word in words[first:] + words[:first] if word.lower() not in self._real_words), "Doe")


def _scrambled(spelling: str, chance: random.Random, *, is_phone: bool) -> str:
    """Other letters and digits in the same layout."""
    old = _CHARACTER.findall(spelling)
    new = [_other(character, chance) for character in old]
    if is_phone and len(old) >= 7:
        new[-7:-2] = _FICTIONAL_EXCHANGE
    characters = iter(new)
    return _CHARACTER.sub(lambda _: next(characters), spelling)


def _other(character: str, chance: random.Random) -> str:
    alphabet: Sequence[str] = string.digits if character.isdigit() else string.ascii_lowercase
    return in_case_of(character, chance.choice(alphabet))
