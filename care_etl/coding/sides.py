"""Finds which side a problem is on, and only where the note says so."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from care_etl.coding.mentions import Mention
from care_etl.coding.terminology import Terminology
from care_etl.coding.variants import Variants

_SIDE = re.compile(
    r"""(?=[LlRrBbO])(?<![\w/])(?:
        (?P<left>   (?i:left|lt|l[lu][elq]|lif) | OS | (?<!\d\s)(?i:l)(?=\)?\s+[A-Za-z]) )
      | (?P<right>  (?i:right(?!\s+(?:now|away))|rt|r[lu][elq]|rml|rif) | OD | (?i:r)(?=\)?\s+[A-Za-z]) )
      | (?P<bilateral> (?i:bilateral|bilaterally|bilat|both|b/l|b[lu]e) | OU )
    )(?![\w/])""",
    re.VERBOSE,
)
_OTHER_MATTER = re.compile(r"(?<!left )(?<!right )\b(?:and|or|with|after|since|but|radiat\w+|than)\b", re.IGNORECASE)
_SIDED_PHRASE = re.compile(_SIDE.pattern + r"(?:[^\w.,;:\n]+\w+){0,3}", re.VERBOSE)
_PAIRED_PARTS = (
    "arm leg shoulder elbow forearm wrist hand finger thumb hip thigh knee calf ankle foot toe femur tibia fibula "
    "radius ulna humerus clavicle eye eyelid ear breast lung kidney ovary testis flank carotid"
)


def _sides_in(text: str) -> set[str]:
    return {match.lastgroup or "" for match in _SIDE.finditer(text)}


def _attached_side(mention: Mention) -> str | None:
    """As in "left knee pain" and "pain in the left knee". Right and left together are bilateral."""
    for text in (mention.text, _OTHER_MATTER.split(mention.before)[-1], _OTHER_MATTER.split(mention.after)[0]):
        if sides := _sides_in(text):
            return sides.pop() if len(sides) == 1 else "bilateral"
    return None


class Sides:
    def __init__(self, terminology: Terminology, variants: Variants) -> None:
        self._terminology, self._variants = terminology, variants
        parts = (*_PAIRED_PARTS.split(), "upper limb", "lower limb")
        self._paired = [set(terminology.words.stems(part)) for part in parts]
        self._parts_in = lru_cache(maxsize=10_000)(self._find_parts)
        self._sides_by_part = lru_cache(maxsize=1)(self._find_sides)

    def _find_parts(self, text: str, widened: bool) -> list[int]:
        """Widened, a meniscus is also a knee and a lower limb."""
        words = self._terminology.words
        stems = set(words.stems(text))
        stems.update([whole for stem in stems if widened for whole in words.broader.get(stem, ())])
        return [place for place, part in enumerate(self._paired) if part <= stems]

    def _find_sides(self, note: str) -> dict[int, set[str]]:
        sides: dict[int, set[str]] = {}
        for match in _SIDED_PHRASE.finditer(note):
            for part in self._parts_in(_OTHER_MATTER.split(match[0])[0], True):
                sides.setdefault(part, set()).update(_sides_in(match[0]))
        return sides

    def _of_part(self, mention: Mention, code: str, note: str) -> set[str]:
        """A symptom is where today's note looks. An old problem or a disease of no named part may be elsewhere."""
        if mention.concept.past or mention.sentence.section == "past_history":
            return set()
        title = self._terminology.title(code) if mention.concept.label == "symptom" else ""
        parts = self._parts_in(f"{mention.text}, {title}", False)
        return {side for part in parts for side in self._sides_by_part(note).get(part, ())}

    def apply(self, coded: Sequence[tuple[Mention, str]], note: str) -> Iterator[str]:
        """Each code with its mention's side, or else the only one that the note gives its problem or its part."""
        families = [self._variants.by_side(code) for _, code in coded]
        attached = [
            _attached_side(pair[0]) if len(family) > 1 else None for pair, family in zip(coded, families, strict=True)
        ]
        by_problem = defaultdict(set)
        for family, side in zip(families, attached, strict=True):
            if side:
                by_problem[family[None]].add(side)
        for (mention, code), family, side in zip(coded, families, attached, strict=True):
            if len(family) > 1 and not side:
                sides = by_problem.get(family[None]) or self._of_part(mention, code, note)
                side = min(sides) if len(sides) == 1 else None
            yield family.get(side, family[None])
