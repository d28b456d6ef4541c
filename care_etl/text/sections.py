"""Finds a note's sections from the headings in `models/sections.tsv`."""

import re
from typing import NamedTuple

from care_etl.resources import ModelFiles
from care_etl.text.tokens import Gap

NO_SECTION = "none"
UNKNOWN_SECTION = "other"
_SUBHEADING = "subheading"
# Written on one line ("FH: nil"), these must not colour the paragraphs that follow.
_ENDS_WITH_PARAGRAPH = frozenset({"family_history", "allergies", "chief_complaint"})
_HEADING = re.compile(r"[#*= ]{0,6}([A-Za-z][A-Za-z /&,'().-]{0,58}?)[*= \t]{0,6}(:|[-–] |\r|\n|$)")
_NOT_LETTERS = re.compile(r"[^a-z]+")


class Heading(NamedTuple):
    section: str
    end: int
    stands_alone: bool


def _key(heading: str) -> str:
    return _NOT_LETTERS.sub("", heading.lower().replace(" and ", ""))


class SectionNames:
    def __init__(self, files: ModelFiles) -> None:
        rows = files.rows("sections.tsv", "section", "headings")
        self._sections = {_key(heading): section for section, headings in rows for heading in headings.split("|")}

    def heading_at(self, text: str, start: int, gap: int) -> Heading | None:
        """The heading that opens the sentence at `start`, if one does."""
        if not (match := _HEADING.match(text, start)):
            return None
        name, has_colon = match[1], match[2] == ":"
        stands_alone = not text[match.end(1) : match.end() + 8].replace("\r", "\n").partition("\n")[0].strip(" \t:*=")
        section = self._sections.get(_key(name))
        if section is None and has_colon and gap >= Gap.LINE and name.isupper():
            section = self._by_last_words(name)
        if section is None:
            opens_block = gap >= Gap.PARAGRAPH and name.isupper() and has_colon
            return Heading(UNKNOWN_SECTION, start, stands_alone) if opens_block else None
        if section == _SUBHEADING or not (has_colon or (gap >= Gap.LINE and not name.endswith("."))):
            return None
        return Heading(section, match.end(), stands_alone)

    def _by_last_words(self, name: str) -> str | None:
        """An unlisted heading such as "TREATMENT RECOMMENDATIONS" is of the kind that it ends in."""
        words = _NOT_LETTERS.split(name.lower())
        endings = ("".join(words[first:]) for first in range(1, len(words)))
        return next(
            (self._sections[ending] for ending in endings if len(ending) > 3 and ending in self._sections), None
        )

    @staticmethod
    def continues(heading: Heading, gap: int) -> bool:
        return gap < Gap.PARAGRAPH or heading.stands_alone or heading.section not in _ENDS_WITH_PARAGRAPH
