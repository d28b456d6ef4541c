"""The words of the names in one chart, and the places where such a word stands for the person."""

import re
from collections.abc import Iterator

from care_etl.deidentify.vocabulary import Vocabulary
from care_etl.deidentify.words import Typos, Words
from care_etl.records import Identifier, IdentifierClass

_BETWEEN_NAMES = re.compile(r"[ ]{0,2}[,^_-]?[ ]{0,2}|\.[ ]?|\r?\n|['’]")
_AFTER_TITLE = re.compile(r"\.?\s{0,2}")
_IN_SENTENCE = re.compile(r"[,;]?[ ]{1,2}[(\"“]?")
_APOSTROPHES = ("'", "’")
_SHORTEST_WITH_TYPO = 5


class Names:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._labels: dict[str, IdentifierClass] = {}
        self._alone: set[str] = set()
        """The words that may stand for the person with no other part of the name beside them."""
        self._known: set[str] = set()
        self._pairs: set[frozenset[str]] = set()
        self._typos = Typos()

    def add_known(self, parts: list[str]) -> None:
        parts = self._add(parts, "patient")
        self._known.update(parts)
        self._alone.update(part for part in parts if len(part) > 1 and part not in self._vocabulary.particles)
        for part in parts:
            if len(part) >= _SHORTEST_WITH_TYPO:
                self._typos.add(part)

    def add_listed(self, parts: list[str], label: IdentifierClass) -> None:
        """A staff list holds thousands of names, so one with another use needs a title or its other half."""
        parts = self._add(parts, label)
        self._alone.update(part for part in parts if not self._vocabulary.usage(part).is_ordinary)

    def add_found(self, parts: list[str], label: IdentifierClass, *, is_titled: bool) -> None:
        """A surname with another use is trusted only after a title or in a full name: the tagger may be wrong."""
        vocabulary = self._vocabulary
        parts = self._add(parts, label)
        usages = [vocabulary.usage(part) for part in parts]
        is_full_name = len(parts) > 1 and all(usage.is_name or not usage.is_ordinary for usage in usages)
        for part, usage in zip(parts, usages, strict=True):
            if usage.is_medical or (usage.is_everywhere and not usage.is_name):
                is_vouched_for = is_titled or is_full_name or usage.is_first_name
                is_trusted = usage.is_abbreviation or (usage.is_name and is_vouched_for)
            else:
                is_trusted = usage.is_name or not usage.is_ordinary or is_titled or len(parts) > 1
            if is_trusted and len(part) > 1 and part not in vocabulary.particles and part not in vocabulary.eponyms:
                self._alone.add(part)

    def _add(self, parts: list[str], label: IdentifierClass) -> list[str]:
        vocabulary = self._vocabulary
        if len(parts) > 1:
            parts = [part for part in parts if part not in vocabulary.titles] or parts
        parts = [part for part in parts[:8] if part.isalpha()]
        for part in parts:
            self._labels.setdefault(part, label)
        namelike = [part for part in parts if label == "patient" or part not in vocabulary.credentials]
        self._pairs.update(frozenset((a, b)) for a in namelike for b in namelike if a != b and max(len(a), len(b)) > 1)
        return parts

    def find(self, words: Words, settled: set[int]) -> Iterator[Identifier]:
        """The words at the `settled` positions go in any case."""
        typos = self._typos_in(words)
        for position in words.positions_in(self._labels) if self._labels else ():
            if position not in settled and self._is_person(words, position, typos):
                yield words.identifier(range(position, position + 1), self._labels[words[position]])
        for position in words.positions_in(typos) if typos else ():
            usage = self._vocabulary.usage(words[position])
            is_slip = not usage.is_ordinary and not self.is_eponym(words, position)
            if is_slip or (not words.spelling(position).islower() and self._has_partner(words, position, typos)):
                yield words.identifier(range(position, position + 1), "patient")

    def _typos_in(self, words: Words) -> dict[str, str]:
        if not self._typos:
            return {}
        meant_by = self._typos.meant_by
        return {word: meant for word in set(words.folded) if (meant := meant_by(word)) and word not in self._labels}

    def _is_person(self, words: Words, position: int, typos: dict[str, str]) -> bool:
        word, vocabulary = words[position], self._vocabulary
        if self._has_partner(words, position, typos):
            return True
        usage, spelling = vocabulary.usage(word), words.spelling(position)
        if word not in self._alone:
            return spelling.istitle() and len(word) > 2 and self._follows(words, position, vocabulary.titles)
        # "Dr will call" and "MS may flare" have a title's look.
        if self._follows(words, position, vocabulary.titles) and not (usage.is_everywhere and spelling.islower()):
            return True
        if self.is_eponym(words, position):
            return False
        is_abbreviation = usage.is_abbreviation and not spelling.istitle() and word not in self._known
        is_doubtful = (usage.is_ordinary and word not in vocabulary.eponyms) or is_abbreviation
        return not is_doubtful or self._reads_as_name(words, position)

    def _has_partner(self, words: Words, position: int, typos: dict[str, str]) -> bool:
        """Another word of the same name stands beside it, or beyond a middle initial."""
        word = typos.get(words[position], words[position])
        for step in (-1, 1):
            other = position + step
            if len(word) > 1 and len(words[other]) == 1 and words.spelling(other).isupper():
                beyond = other + step
                if frozenset((word, words[beyond])) in self._pairs and _are_joined(words, position, other, beyond):
                    return True
            partner = typos.get(words[other], words[other])
            if frozenset((word, partner)) in self._pairs and _are_joined(words, position, other):
                # In "a long walk" and "Long, a teacher", the a is no initial.
                initials = [at for at in (position, other) if len(words[at]) == 1]
                is_lower = any(words.spelling(at).islower() for at in (position, other))
                is_prose = words.gap_before(max(position, other)).startswith(".") and not initials
                if not (initials and is_lower) and not is_prose:
                    return True
        return False

    def _reads_as_name(self, words: Words, position: int) -> bool:
        """For a word with another use: "saw Brown today" and "May says so", but not "Brown sputum" or "may have"."""
        vocabulary, spelling = self._vocabulary, words.spelling(position)
        usage = vocabulary.usage(words[position])
        following = words[position + 1] if words.gap_before(position + 1) == " " else ""
        if spelling.istitle():
            if following in vocabulary.speech or words.gap_before(position + 1) in _APOSTROPHES:
                return True
            if following in vocabulary.verbs and (not usage.is_medical or words[position] in self._known):
                return True
            if self._follows(words, position, vocabulary.relatives) or _is_signature(words, position):
                return True
            return _IN_SENTENCE.fullmatch(words.gap_before(position)) is not None and not self._in_heading(
                words, position
            )
        if usage.is_everywhere or len(spelling) < 3:
            return False
        return following in vocabulary.speech or (
            not usage.is_medical and self._follows(words, position, vocabulary.relatives)
        )

    def _in_heading(self, words: Words, position: int) -> bool:
        """As in Kidney Stone and White Blood Cells."""
        return any(
            words.gap_before(max(other, position)) == " "
            and words.spelling(other).istitle()
            and (usage := self._vocabulary.usage(words[other])).is_medical
            and not (usage.is_everywhere and other < position)
            for other in (position - 1, position + 1)
        )

    def is_eponym(self, words: Words, position: int) -> bool:
        following = position + 1
        if words.gap_before(following) == "-" and words[following] not in self._labels:
            following += 1  # Stevens-Johnson syndrome
        is_possessive = words.gap_before(following)[:1] in _APOSTROPHES
        following += is_possessive and words[following] == "s"
        is_adjacent = words.gap_before(following).strip("'’") == " "
        return is_adjacent and self._vocabulary.is_eponym(words[position], words[following], is_possessive)

    @staticmethod
    def _follows(words: Words, position: int, cues: set[str]) -> bool:
        gap = words.gap_before(position)
        return words[position - 1] in cues and (gap == ", " or _AFTER_TITLE.fullmatch(gap) is not None)


def _are_joined(words: Words, *positions: int) -> bool:
    return all(_BETWEEN_NAMES.fullmatch(words.gap_before(at)) for at in sorted(positions)[1:])


def _is_signature(words: Words, position: int) -> bool:
    """Alone on its line, or the whole value of a Name field."""
    before, after = words.gap_before(position), words.gap_before(position + 1)
    return ("\n" in before or words[position - 1] in ("name", "patient", "pt")) and after.lstrip(" ,\r")[:1] == "\n"
