"""Identifiers whose form or label leaves no doubt. They go whatever the tagger thinks.

Every repetition is bounded and a pattern is tried only near its trigger, so the cost is linear in the text's length.
"""

import re
from collections.abc import Callable, Iterator
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from care_etl.deidentify.vocabulary import Vocabulary
from care_etl.records import Identifier, IdentifierClass

MONTH_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
DAY, _MONTH, _YEAR = r"(?:3[01]|[12]\d|0?[1-9])", r"(?:1[0-2]|0?[1-9])", r"(?:19|20)\d\d"
ORDINAL = r"(?:st|nd|rd|th)"
_SLASH, _DASH, _SPACE = r"(?:[ ]?/\s{0,2}+)", r"(?:[-–]\s{0,2}+)", r"\s{1,3}+"
_NUMBER_START, _NUMBER_END = r"(?<!\d)(?<!\d[./])", r"(?!\d|[./]\d)"
_OLD = r"(?:9\d|1[01]\d)(?:\.\d\d?|[ ]1/2)?+"
ISO_TIME = r"T\d\d(?::\d\d){0,2}(?:\.\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?"
OLD_IN_WORDS = r"""(?:ninety(?:[\s-]{1,2}(?:one|two|three|four|five|six|seven|eight|nine))?
    | (?:one|a)[\s-]hundred(?:[\s-](?:and[\s-])?(?:one|two|three|four|five|six|seven|eight|nine|ten))?)\b"""
_YEARS_OLD = r"[\s-]{0,2}(?:(?:years?|yrs?|y)[\s.-]{0,2}(?:old|of\sage)|y[/.]?o[mf]?\b|(?:th|st|nd|rd)\sbirthday)"
_NOT_YEARS = r"(?![\s-]{0,2}(?:%|days?\b|d\b|weeks?\b|wks?\b|months?\b|mos?\b|hours?\b|hrs?\b|min))"
_LABEL_END = r"(?:\s{0,2}(?:number|num|no|nbr|id)\b)?[\s.:#=-]{0,6}+(?:is\s)?"
_WORD_AFTER = re.compile(r"[ ]?([A-Za-z]{1,10})\b(?![:.]\w|:)")


class _Rule(NamedTuple):
    label: IdentifierClass
    trigger: re.Pattern[str]
    pattern: re.Pattern[str]
    """The identifier is its group `it`, or else all of it."""
    reach: int
    confirm: Callable[[re.Match[str], Vocabulary], bool] | None


def _rule(
    label: IdentifierClass,
    trigger: str,
    reach: int,
    pattern: str,
    confirm: Callable[[re.Match[str], Vocabulary], bool] | None = None,
) -> _Rule:
    """The trigger is sought in the text's outline: lower case, every digit a 0. `re` skips to a literal quickly."""
    return _Rule(label, re.compile(trigger), re.compile(pattern, re.VERBOSE | re.IGNORECASE), reach, confirm)


def has_unit(text: str, end: int, vocabulary: Vocabulary) -> bool:
    following = _WORD_AFTER.match(text, end)
    return bool(following and following[1].lower() in vocabulary.units)


def _is_no_quantity(match: re.Match[str], vocabulary: Vocabulary) -> bool:
    return not has_unit(match.string, match.end(), vocabulary)


def _has_digits(least: int) -> Callable[[re.Match[str], Vocabulary], bool]:
    return lambda match, words: sum(map(str.isdigit, match["it"])) >= least and _is_no_quantity(match, words)


def _is_address(match: re.Match[str], vocabulary: Vocabulary) -> bool:
    state = match["state"]
    is_code = state.lower() in vocabulary.state_codes and (state.isupper() or match["town"] is not None)
    return (is_code or state.lower() in vocabulary.states) and _is_no_quantity(match, vocabulary)


def _is_international(match: re.Match[str], vocabulary: Vocabulary) -> bool:
    return _has_digits(9)(match, vocabulary) and not _DECIMAL.search(match[0])


def _is_numeric_date(match: re.Match[str], vocabulary: Vocabulary) -> bool:
    """Not a titration (5/10/20 mg), ventilator settings (PSV 10/5/40) or serial values."""
    before = match.string[max(match.start() - 16, 0) : match.start()]
    is_clear = len(match["year"] or "0000") == 4
    return is_clear or (_is_no_quantity(match, vocabulary) and not _SERIES.search(before))


_SERIES = re.compile(r"\b(?:psv?|bipap|cpap|simv|vent|settings|apgars?|trop\w{0,6}|sve|cervix|ce)\b\D*$", re.IGNORECASE)
_DECIMAL = re.compile(r"\d\.\d(?!\d)|^\+\d\.\d\d ")

_ID_LABEL = r"""(?:mrn|ssn|npi|dea|csn|mbi|nhs|acct|accession|vin|udi|s/n|medicare|medicaid|passport
    | social\ssecurity|medical\srecord)(?![a-z])
    | (?:mr|ss|account|acc|record|chart|unit|hospital|member|subscriber|policy|group|claim|case|licen[cs]e|serial
       | patient|insurance|encounter|specimen|id)(?=\s{0,2}(?:\#|number|no[.:]|id\b))"""
_ZIP = r"\d{5}(?:-\d{4})?(?![\w/]|[.,]\d)"

# Where two rules find the same span, the earlier one gives its class.
_RULES = (
    _rule("contact", "@", 1, r"(?<![\w.+%-])[\w.+%'-]{1,64}+@(?:[\w-]{1,63}+\.){1,6}[a-z]{2,24}"),
    _rule("contact", r"://|www\.", 1, r"""\b(?:(?:https?|ftp)://|www\.)[^\s<>"|]{0,2000}[^\s<>"|.,;:!?)\]']"""),
    _rule("contact", r"\.(?:com|org|net|edu|gov)\b", 1,
          r"(?<![\w.@-])(?:[\w-]{1,63}+\.){1,5}(?-i:com|org|net|edu|gov)\b(?:/[\w/.?=&%-]{0,200}\w)?"),
    _rule("contact", r"\.0{1,3}\.0{1,3}\.0", 1,
          r"(?<![\d.])(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.|(?!\.?\d))){4}(?<=\d)"),
    _rule("contact", r":[0a-f]{0,4}:[0a-f]", 1, r"""(?<![\w:])(?:(?:[0-9a-f]{1,4}:){5,7}[0-9a-f]{1,4}
          | [0-9a-f]{4}:(?:[0-9a-f]{1,4}:){0,5}(?::[0-9a-f]{1,4}){1,6})(?![\w:])"""),
    _rule("id", r"-[0x*]{2}-0000", 1, r"(?<![\d-])(?:\d{3}|[x*]{3})-(?:\d\d|[x*]{2})-\d{4}(?!\d)"),
    _rule("id", r"000(?:0|[ .-]0|[a-z])", 26, rf"""\b(?=[acdeghilmnprsuv])(?:{_ID_LABEL}){_LABEL_END}
          (?P<it>(?=[a-z-]{{0,8}}\d)[a-z\d]{{1,32}}+(?:[-.][a-z\d]{{1,16}}+){{0,6}}
          (?:(?<![a-z\d]{{5}})[ ]\d{{2,4}}+(?![\w/:-]|[ ]y)){{0,3}})(?!/\d)""", _has_digits(4)),
    _rule("phone", r"000[-.\s]{1,2}0000", 16, rf"""(?=[\d(+]){_NUMBER_START}(?:\+?1[-. ]?)?
          (?:\(\d{{3}}\)\s?|\d{{3}}[-./ –]\n?)\d{{3}}(?:[-.–]\n?|\s)\d{{4}}(?!\d)
          (?:,?[ ]?(?:x|ext\.?|extension)[ ]?\d{{1,5}}\b)?""", _is_no_quantity),
    _rule("phone", r"\+0", 30, r"""(?<![\w+])
          (?P<it>\+[1-9]\d{0,14}+(?:[ .-]?\(\d{1,4}\))?(?:[ .-]?\d{1,10}+){0,6})(?!/)""", _is_international),
    _rule("phone", r"00\)? 000", 12, r"""(?<![\w.:/-])(?P<it>(?:\(0[1-9]\d{0,3}\)[ ]?|0[1-9](?:\d|\d{3})?[ ])
          \d{3,6}+(?:[ -]\d{3,4}+)?)(?![\d/])""", _has_digits(10)),
    _rule("phone", r"phone|tel\b|fax|mobile|pager|beeper|callback", 32,
          rf"""\b(?:(?:tele)?phone|tel|fax|mobile|pager|beeper|callback){_LABEL_END}
          (?P<it>\(?\d{{1,15}}+(?:\)?[ .-]?\d{{2,8}}+){{0,5}})(?![/:]\d)""", _has_digits(5)),
    _rule("date", r"0 ?[/.-]\s{0,2}00? ?[/.-]\s{0,2}0", 4, rf"""(?=\d){_NUMBER_START}(?:
            {_YEAR}(?:-{_MONTH}-|/{_MONTH}/|\.{_MONTH}\.){DAY}(?:{ISO_TIME})?
          | (?:{_MONTH}(?:{_SLASH}{DAY}{_SLASH}|{_DASH}{DAY}{_DASH}|\.{DAY}\.(?=\d{{4}}))
            | {DAY}(?:{_SLASH}{_MONTH}{_SLASH}|{_DASH}{_MONTH}{_DASH}|\.{_MONTH}\.(?=\d{{4}})))
            (?P<year>{_YEAR}|\d\d)
          ){_NUMBER_END}""", _is_numeric_date),
    _rule("date", r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:[a-z]{0,6}+[\s.,/-]{0,4}+(?:of\s+)?0)", 12,
          rf"""{_NUMBER_START}(?:
            {DAY}(?:{ORDINAL}?(?:{_SPACE}of)?[\s./-]{{0,3}}+{MONTH_NAME}[\s.,/-]{{0,4}}+{_YEAR}
              | (?P<mark>[/-]?){MONTH_NAME}(?P=mark)\d\d)
          | {_YEAR}[ /-]{MONTH_NAME}[ /-]{DAY}
          | (?<![a-z]){MONTH_NAME}(?:[\s./-]{{0,3}}+{DAY}{ORDINAL}?(?:[\s,/-]{{1,4}}+{_YEAR}|,?[ ]['’]\d\d)
              | \.?{_SPACE}{DAY}{ORDINAL}\b
              | (?<!mar)(?<!dec)[.,]?(?:{_SPACE}of)?{_SPACE}{_YEAR})
          | \b(?:january|february|april|june|july|august|september|october|november|december)[ ]{DAY}\b
          )(?!\d)""", _is_no_quantity),
    _rule("date", r"0(?:st|nd|rd|th)\s", 16,
          rf"{_NUMBER_START}{DAY}{ORDINAL}(?:{_SPACE}of)?{_SPACE}(?!may\s[a-z]){MONTH_NAME}"),
    _rule("age", r"00(?:\.00?| 0/0)?[\s-]{0,2}(?:y|(?:th|st|nd|rd)\sb)", 12, rf"{_NUMBER_START}{_OLD}(?={_YEARS_OLD})"),
    _rule("age", r"age[\sd:=]{1,4}(?:of |is )?(?:00|ninety|one)", 20,
          rf"\baged?[\s:=]{{1,3}}(?:of[ ]|is[ ])?(?P<it>{_OLD}{_NUMBER_END}|{OLD_IN_WORDS}){_NOT_YEARS}"),
    _rule("age", "ninety", 24, rf"\b{OLD_IN_WORDS}(?={_YEARS_OLD})"),
    _rule("age", "hundred", 24, rf"\b{OLD_IN_WORDS}(?={_YEARS_OLD})"),
    _rule("location", "zip", 16, rf"\bzip(?:[ ]?code)?[.:]?\s{{0,3}}+(?P<it>{_ZIP})"),
    _rule("location", r"00000(?<=\s00000)(?!0)", 32,
          rf"\b(?P<town>[^\W\d_]{{3,20}}+,[ ]?)?(?P<state>[a-z]{{2,14}}+)[.,]?\s{{1,3}}+{_ZIP}", _is_address),
)  # fmt: skip

_OUTLINE = bytes.maketrans(b"123456789" + ascii_uppercase.encode(), b"0" * 9 + ascii_lowercase.encode())
_TO_SPACE = re.compile(r"\S{0,2000}+")
_LONGEST_LEAD = 64


def find_patterns(text: str, vocabulary: Vocabulary) -> Iterator[Identifier]:
    outline = text.replace("–", "-").replace("\xa0", " ").encode("ascii", "replace").translate(_OUTLINE).decode()
    for rule in _RULES:
        group = "it" if "it" in rule.pattern.groupindex else 0
        for start, end in _stretches(outline, rule):
            for match in rule.pattern.finditer(text, start, end):
                if rule.confirm is None or rule.confirm(match, vocabulary):
                    yield Identifier(*match.span(group), rule.label)


def _stretches(outline: str, rule: _Rule) -> Iterator[tuple[int, int]]:
    """The text within reach of the rule's triggers, out to white space, in pieces that do not overlap."""
    start = end = 0
    for trigger in rule.trigger.finditer(outline):
        if (low := max(trigger.start() - rule.reach, 0)) > end + _LONGEST_LEAD:
            if end:
                yield start, end
            start = max(outline.rfind(" ", low - _LONGEST_LEAD, low + 1), low - _LONGEST_LEAD)
        if (high := trigger.end() + rule.reach) > end:
            rest = _TO_SPACE.match(outline, high)
            end = rest.end() if rest else high
    if end:
        yield start, end
