"""Pairs each test with the number and unit that its sentence gives it."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from care_etl.analytics.tables import MEASUREMENTS
from care_etl.publish.notes import PublishedNote
from care_etl.records import Concept
from care_etl.store.schema import TableRow

_REACH = 40  # characters between a test and its number, and of context before the test
_LONGEST_RESULT = 80
_NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+)"
_LESS, _MORE = "<=?|≤|less than|under|below", ">=?|≥|greater than|more than|over|above"
_QUANTITY = re.compile(
    rf"(?:(?:about|approximately|around) |~)?(?:(?P<less>{_LESS})|(?P<more>{_MORE}))? ?(?P<value>-?{_NUMBER})"
    rf"(?:%? ?(?:-|–|to) ?(?P<upper_value>{_NUMBER})| ?/ ?(?P<second_value>{_NUMBER}))?"
    r" ?(?P<unit>[%°/a-zµμ][%°/a-zµμ0-9.^]*(?: [a-z]+){0,2})?",
    re.IGNORECASE,
)
# The tagger may leave a bound, or a percent sign, outside the result.
_BOUND_BEFORE = re.compile(rf"(?:(?<![a-z])(?=[a-z])|(?=[<>≤≥]))(?:{_LESS}|{_MORE})\s*\Z", re.IGNORECASE)
_AIM_BEFORE = re.compile(r"\b(?:if|unless|until|goal|target|keep|maintain|hold for|call for)\b[^,;]*\Z", re.IGNORECASE)
_FROM = re.compile(r"\bfrom\s*\Z", re.IGNORECASE)
_TO = re.compile(r"\s*(?:-|–|to)\s*", re.IGNORECASE)
_ONWARD = re.compile(r"\bto\b|->|→", re.IGNORECASE)
_LIST_JOINT = re.compile(r"\s*(?:[,/&]|,?\s*and)\s*", re.IGNORECASE)
_DIGIT = re.compile(r"\d")


def measurement_rows(note: PublishedNote, patient_key: str) -> Iterator[TableRow]:
    for number, test in enumerate(note.concepts):
        if test.label == "test" and (result := _result(note.text, note.concepts, number)):
            yield MEASUREMENTS, {
                "mention_key": note.mention_key(number),
                "note_key": note.key,
                "patient_key": patient_key,
                "note_date": note.date,
                "test": note.text[test.start : test.end],
                "result": result,
                **_quantity(result),
            }  # fmt: skip


def _result(text: str, concepts: Sequence[Concept], number: int) -> str | None:
    test = concepts[number]
    results = takewhile(
        lambda c: c.label == "result" and c.sentence == test.sentence, concepts[number + 1 : number + 4]
    )
    numbers = [result for result in results if _DIGIT.search(text, result.start, result.end)]
    if not numbers or numbers[0].start - test.end > _REACH:
        return None
    first, second = numbers[0], numbers[1] if len(numbers) > 1 else None
    context_start = max(test.start - _REACH, test.sentence[0] if test.sentence else 0)
    if _AIM_BEFORE.search(text, context_start, first.start) or (second and _ends_a_list(text, concepts, number)):
        return None
    if _FROM.search(text, test.end, first.start):  # "rose from 25% to 55%"
        if onward := _ONWARD.search(text, first.start, first.end):
            return text[onward.end() : first.end + text.startswith("%", first.end)].strip() or None
        return text[second.start : second.end] if second and _ONWARD.search(text, first.end, second.start) else None
    bound = _BOUND_BEFORE.search(text, test.end, first.start)
    last = second if second and _TO.fullmatch(text, first.end, second.start) else first
    return text[(bound.start() if bound else first.start) : last.end + text.startswith("%", last.end)]


def _ends_a_list(text: str, concepts: Sequence[Concept], number: int) -> bool:
    """In "BUN and creatinine are 20 and 1.1" the nearest number is another test's."""
    before = concepts[number - 1]
    return (
        number > 0 and before.label == "test" and bool(_LIST_JOINT.fullmatch(text, before.end, concepts[number].start))
    )


def _quantity(result: str) -> dict[str, object]:
    if len(result) > _LONGEST_RESULT or not (match := _QUANTITY.fullmatch(" ".join(result.split()))):
        return {}
    numbers = {name: match[name] for name in ("value", "upper_value", "second_value")}
    bound = match["less"] or match["more"]
    return {
        **{name: float(written.replace(",", "")) for name, written in numbers.items() if written},
        "comparator": bound and ("<" if match["less"] else ">") + ("=" if bound[-1] in "=≤≥" else ""),
        "unit": match["unit"],
    }
