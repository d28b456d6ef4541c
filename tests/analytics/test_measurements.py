import pytest

from care_etl.analytics.measurements import measurement_rows
from care_etl.evaluation.inline import parse_note
from care_etl.publish.notes import PublishedNote

PARTS = ("comparator", "value", "upper_value", "second_value", "unit")


def measured(marked):
    labelled = parse_note(marked)
    for concept in labelled.concepts:
        start = labelled.text.rfind("\n", 0, concept.start) + 1
        concept.sentence = (start, f"{labelled.text}\n".index("\n", start))
    note = PublishedNote("n", None, None, None, None, labelled.text, labelled.concepts, [], "test")
    return [row for _, row in measurement_rows(note, "p")]


@pytest.mark.parametrize(
    ("result", "parts"),
    [
        ("35%", (None, 35, None, None, "%")),
        ("40 to 45%", (None, 40, 45, None, "%")),
        ("40%-45%", (None, 40, 45, None, "%")),
        ("120/80 mm Hg", (None, 120, None, 80, "mm Hg")),
        ("195,000", (None, 195000, None, None, None)),
        ("4.3mg/dL", (None, 4.3, None, None, "mg/dL")),
        ("less than 0.01", ("<", 0.01, None, None, None)),
        (">=60", (">=", 60, None, None, None)),
        ("-2.5", (None, -2.5, None, None, None)),
        ("4+3", (None,) * 5),
        ("7 pounds 12 ounces", (None,) * 5),
        ("5,3", (None,) * 5),
    ],
)
def test_a_result_is_read_as_a_quantity_or_kept_as_text(result, parts):
    [row] = measured(f"{{Level|test}} was {{{result}|res}}.")
    assert (row["result"], tuple(map(row.get, PARTS))) == (result, parts)


@pytest.mark.parametrize(
    ("marked", "pairs"),
    [
        ("{Sodium|test} {135|res}, {potassium|test} {4.1|res}", [("Sodium", "135"), ("potassium", "4.1")]),
        ("{WBC|test} was {normal|res} at {7.2|res}", [("WBC", "7.2")]),
        ("{EF|test} rose from {25%|res} to {55%|res}", [("EF", "55%")]),
        ("{EF|test} fell from {55% to 30%|res}", [("EF", "30%")]),
        ("{EF|test} is {55%|res}, up from {25%|res}", [("EF", "55%")]),
        ("{EF|test} of {40|res} to {45%|res}", [("EF", "40 to 45%")]),
        ("{EF|test} is over {35|res}%", [("EF", "over 35%")]),
        ("{Echo|test} shows an {EF|test} of {30%|res}", [("EF", "30%")]),
        ("{EF|test} is down from {55%|res}", []),
        ("{BUN|test} and {creatinine|test} are {20|res} and {1.1|res}", []),
        ("Needs a device if {EF|test} is {<35%|res}", []),
        ("{BP|test} goal {<130/80|res}", []),
        ("{CBC|test} for {fever|sym} to {102|res}", []),
        ("{CBC|test} is pending\n{98.6|res}", []),
        ("{CBC|test} is {normal|res}", []),
    ],
)
def test_a_test_takes_only_its_own_number(marked, pairs):
    assert [(row["test"], row["result"]) for row in measured(marked)] == pairs
