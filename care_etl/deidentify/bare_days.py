"""Days that borrow the month of the date beside them. Left in, they would be true days beside a shifted one."""

import re

from care_etl.deidentify.patterns import DAY, MONTH_NAME, ORDINAL, has_unit
from care_etl.deidentify.vocabulary import Vocabulary

_DAY = rf"{DAY}{ORDINAL}?"
_LAST_JOINT = r"(?:[ ]?[-–&][ ]?|,?\s(?:to|through|thru|till|until|and|or)\s(?:the\s)?)"
_DAY_FIRST = re.compile(rf"{_DAY}[ ](?:of[ ])?{MONTH_NAME}", re.IGNORECASE)
_DAY_LAST = re.compile(rf"{MONTH_NAME}\.?\s{_DAY}|\d\d?/{DAY}", re.IGNORECASE)
_LEADING = re.compile(rf"(?<![\w/.:-])(?:{_DAY},[ ]){{0,8}}{_DAY}{_LAST_JOINT}\Z", re.IGNORECASE)
_TRAILING = re.compile(
    rf"""(?:,[ ]{_DAY}){{0,8}}{_LAST_JOINT}{_DAY}
    (?![\w%]|[/.:-]\d|\s(?:{MONTH_NAME}|(?:day|week|month|year|hour|time)s?\b|[ap]\.?m\b))""",
    re.IGNORECASE | re.VERBOSE,
)
_REACH = 60


def with_bare_days(text: str, start: int, end: int, vocabulary: Vocabulary) -> tuple[int, int]:
    """Makes "10 to 14 March" from "14 March", and "March 20 through 24" from "March 20"."""
    if _DAY_FIRST.match(text, start, end) and (days := _LEADING.search(text, max(start - _REACH, 0), start)):
        return days.start(), end
    if _DAY_LAST.fullmatch(text, start, end) and (days := _TRAILING.match(text, end)):
        return start, end if has_unit(text, days.end(), vocabulary) else days.end()
    return start, end
