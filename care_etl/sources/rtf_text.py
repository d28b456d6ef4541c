"""The text that a reader of an RTF note sees, less what is struck out."""

import re
from collections.abc import Iterator

from striprtf.striprtf import rtf_to_text

from care_etl.sources.records import RowFault

_TOKEN = re.compile(r"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'[0-9a-fA-F]{2}|\\.?|[{}]|[^\\{}]+", re.DOTALL)
_UNSEEN = frozenset(("v", "strike", "striked", "deleted"))
# These groups hold no text, and striprtf reads the first two with patterns that backtrack.
_SKIPPED_GROUPS = frozenset(("fonttbl", "fldinst", "pict", "object"))
_STILL_COUNT_UNSEEN = frozenset(("par", "line", "cell", "row", "uc"))


def rtf_text(rtf: str) -> str:
    try:
        text: str = rtf_to_text("".join(_seen_tokens(rtf)), errors="replace")  # type: ignore[no-untyped-call]
    except (ValueError, TypeError, OverflowError):
        raise RowFault("bad_rtf", "its RTF is cut short or damaged. Export the whole note again.") from None
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip()  # RTF counts in UTF-16 units


def _seen_tokens(rtf: str) -> Iterator[str]:
    """striprtf would keep a struck-out diagnosis, so hidden, struck and deleted runs are taken out first."""
    groups: list[frozenset[str]] = [frozenset()]  # for each open group: the words that hide its text
    position = 0
    while token := _TOKEN.match(rtf, position):
        position = token.end()
        word, number = token.groups()
        if token[0] == "{":
            groups.append(groups[-1])
        elif token[0] == "}":
            groups.pop()
            if len(groups) == 1:
                yield "}"
                return
        elif word == "bin":
            position += max(0, int(number or 0))
            continue
        elif word in _UNSEEN | _SKIPPED_GROUPS or word == "plain":
            groups[-1] = _hiding_after(groups[-1], word, number)
            continue
        elif groups[-1] and (word not in _STILL_COUNT_UNSEEN or groups[-1] & _SKIPPED_GROUPS):
            continue
        yield f"\\{word}{number or ''} " if word else token[0]
    raise ValueError


def _hiding_after(hiding: frozenset[str], word: str, number: str | None) -> frozenset[str]:
    if word == "plain":
        return hiding - _UNSEEN
    return hiding - {word} if number == "0" else hiding | {word}
