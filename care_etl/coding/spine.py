"""Puts a problem of the spine in its region. A bare "herniated disc" is lumbar only by default."""

import re

from care_etl.coding.mentions import Mention

# Cervical, thoracic and lumbar; then any code for no region in particular.
_FAMILIES = (
    ("M50.20", "M51.24", "M51.26"),
    ("M50.30", "M51.34", "M51.369"),
    ("M50.10", "M51.14", "M51.16"),
    ("M50.00", "M51.04", "M51.06"),
    ("M47.812", "M47.814", "M47.816", "M47.819", "M47.9"),
    ("M48.02", "M48.04", "M48.061", "M48.00"),
    ("M54.12", "M54.14", "M54.16", "M54.10"),
)
_FAMILY_OF = {code: family for family in _FAMILIES for code in family[2:]}
_SPINAL = r"\s+(?:spin|dis[ck]|spondyl|radicul|myelop|vertebr|fusion|lamin)"
# Far from the mention, "cervical" may be the cervix and "T2" a kind of image.
_NAMED_ANYWHERE = (
    rf"\bC[2-7]\s?[-/]\s?[CT]?[1-7]\b|\bc-spine|cervical{_SPINAL}",
    rf"\bT(?:[2-9]|1[0-2])\s?-\s?T?(?:[3-9]|1[0-2])\b|\bt-spine|thoracic{_SPINAL}",
    r"\bL[1-5]\b|\bl-spine|lumb[ao]|low(?:er)? back|sciatic",
)
_NAMED_BESIDE = (r"\bC[2-7]\b|cervical|\bneck", r"thoracic", r"\bback\b")
_ANYWHERE = [re.compile(names, re.IGNORECASE) for names in _NAMED_ANYWHERE]
_BESIDE = [re.compile("|".join(names), re.IGNORECASE) for names in zip(_NAMED_ANYWHERE, _NAMED_BESIDE, strict=True)]
_REACH = 4000  # characters, which keeps the cost of a huge note linear


def in_its_region(code: str, mention: Mention, note: str) -> str:
    """The nearest text that names a region decides, unless it names several."""
    if (family := _FAMILY_OF.get(code)) is None:
        return code
    start = mention.concept.start
    scopes = (
        (_BESIDE, mention.text),
        (_BESIDE, f"{mention.before} ; {mention.after}"),
        (_ANYWHERE, note[max(start - _REACH, 0) : start + _REACH]),
    )
    for regions, text in scopes:
        if named := [regional for regional, region in zip(family, regions, strict=False) if region.search(text)]:
            return named[0] if len(named) == 1 else code
    return code
