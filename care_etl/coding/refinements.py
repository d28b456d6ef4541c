"""Details of a code that the note states outright, and that need no model."""

import re
from collections.abc import Iterable

from care_etl.coding.mentions import Mention
from care_etl.coding.terminology import Terminology
from care_etl.coding.words import SIDES

# Without a point or brackets, "B12" and "T10" are a vitamin and a vertebra.
_WRITTEN_CODE = re.compile(r"\b[A-Z]\d[\dA-Z]\.[\dA-Z]{1,4}\b|(?<=[(\[])[A-Z]\d\d(?=[)\]])")
_REACH = 60
_TYPE_1, _TYPE_2 = "E10", "E11"
_NAMES_TYPE_2 = re.compile(r"2|ii|two|niddm|adult|non.?insulin", re.IGNORECASE)


def written_code(mention: Mention, note: str, terminology: Terminology, guess: str | None) -> str | None:
    """A code on the mention's line, as an EHR prints one, if it has the guess's category or the mention's words."""
    start, end = mention.concept.start, mention.concept.end
    after = note[end : end + _REACH].partition("\n")[0]
    before = note[max(start - _REACH, 0) : start].rpartition("\n")[2]
    nearest = [(found.start(), found[0]) for found in _WRITTEN_CODE.finditer(after)]
    nearest += [(len(before) - found.end(), found[0]) for found in _WRITTEN_CODE.finditer(before)]
    for _, code in sorted(nearest)[:2]:
        if title := terminology.title(code):
            said = set(terminology.words.stems(mention.text)) - SIDES
            if code[:3] == (guess or "")[:3] or 2 * len(said.intersection(terminology.words.stems(title))) > len(said):
                return code
    return None


def has_type_1_diabetes(coded: Iterable[tuple[Mention, str]]) -> bool:
    """Diabetes is type 2 by default, but not in a note that names type 1 and never type 2."""
    diabetes = [(mention.text, code[:3]) for mention, code in coded if code.startswith((_TYPE_1, _TYPE_2))]
    return any(kind == _TYPE_1 for _, kind in diabetes) and not any(
        kind == _TYPE_2 and _NAMES_TYPE_2.search(text) for text, kind in diabetes
    )


def as_type_1(code: str, terminology: Terminology) -> str:
    twin = code.replace(_TYPE_2, _TYPE_1)
    return twin if code.startswith(_TYPE_2) and terminology.title(twin) else code
