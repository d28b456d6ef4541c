"""The rules beside the tagger. Its hits are given here, so that these cases hold for any weights."""

import pytest

from care_etl.evaluation.inline import parse_note


@pytest.fixture
def with_hits(finder, marked):
    def with_hits(case, *, given=True):
        note = parse_note(case)
        return marked(note.text, finder.with_rules(note.text, note.phi if given else []))

    return with_hits


@pytest.mark.parametrize(
    "case",
    [
        "Write to {ivo.b@example.org|contact} {nell+t@mail.example.co.uk|contact}.",
        "See {https://portal.example.org/p?id=77|contact}, {www.example.com|contact} or {my.example.net/a|contact}.",
        "From {10.44.2.118|contact} and {2001:db8:4f2::9a1|contact}.",
        "Call {(503) 555-0187|phone}, {1-800-555-0111|phone} or {412.555.0101 x 2260|phone}.",
        "Son {+44 20 7946 0831|phone}, aunt {+33 1 99 00 12 34|phone}, niece {+919876543210|phone}.",
        "Ring {01632 960123|phone} or {020 7946 0123|phone} or {(02) 5550 4418|phone}.",
        "Pager {41877|phone}, fax no. {555 0142|phone}",
        "Has {666-41-2290|id} and {XXX-XX-4471|id} on file. SSN: {666 41 2290|id}",
        "MRN {00482917|id} 54 yo, acct# {SSR-30918|id}, member ID: {W229104478|id}, NHS no {943 476 5919|id}",
        "{MRN00482917|id}",
        "{06/19/1957|date}, {19.06.1957|date}, {2020-08-02|date}, {6-19-57|date}, {08 / 21 / 1985|date}",
        "{09JAN25|date}; {06-Jun-2024|date}; {22nd May 2023|date}; {Aug. 6, 2024|date}; {JAN 12,1949|date}",
        "On {Feb 5th|date}, the {4th of July|date}, in {June of 2021|date} and on {October 29|date}.",
        "Seen {March\n4, 2021|date} and {12/29/\n2022|date}.",
        "{DOB03/03/1962|date} {3/4/21|date}No fever {3/5/21|date}Pneumonia",
        "A {92|age}-year-old, {101|age} y/o, aged {95|age}, {ninety-four|age} years old, {93yoF|age}",
        "Age {91.5|age}. A {94.7|age}-year-old, {92.25|age} years old, {93 1/2|age} y/o",
        "Signed {2024-03-14T10:22:00Z|date}, {2024-03-14T10:22:00.000+00:00|date}, {2024-03-14T10:22-05:00|date}.",
        "From {10 to 14 March 2024|date}; on {3, 5 and 7 March 2024|date}; {June 20 through 24|date}.",
        "Away {April 2nd, 3rd and 9th|date}. Raised on {June 20|date} to 25 mg. Seen {July 4|date} and 2 days later.",
        "Her {100th|age} birthday. Age: {90|age}",
        "{Dunmore, PA 18512|location}; {Texas 77520-1234|location}; zip {02139|location}",
    ],
)
def test_patterns_need_no_tagger(with_hits, case):
    assert with_hits(case, given=False) == case


@pytest.mark.parametrize(
    "text",
    [
        "Heparin 25000 units; platelets 98000. GIVE 5000 OR 10000 UNITS. WBC in 12000 range.",
        "Strength 5/5, pain 7/10, cough for 3/7, BP 120/80, 2/6 murmur.",
        "Taper 10/5/20 mg. PSV 10/5/40. Apgars 7/8/10. Cervix 4/10/20.",
        "An 89-year-old with sats 92%, age 90 days, HR 101, weight 95 kg.",
        "BRCA1 c.5266dupC, HLA-B27, t(9;22), CA 19-9, CA 125 of 35.",
        "I/O +1200 350 4500 mL. Reflexes +2 +2 +1. Sphere +1.25 -0.50 180.",
        "She may 2 days later resume. Dec 20 mg. MAR 2100 dose held. Ratio 1:10:100 at 10:30:15.",
        "Patient no longer takes 1000 mg. Case number 2. Group B strep.",
    ],
)
def test_patterns_leave_medicine(with_hits, text):
    assert with_hits(text) == text


@pytest.mark.parametrize(
    ("hits", "right"),
    [
        ("Ms. {Oyelaran|patient}-Voss came", "Ms. {Oyelaran-Voss|patient} came"),
        ("Mr. O'{Neil|patient}'s leg", "Mr. {O'Neil|patient}'s leg"),
        ("a Dr. {Lee|doctor}-approved plan", "a Dr. {Lee|doctor}-approved plan"),
        ("{Ann|patient} Q. {Voss|doctor} came", "{Ann Q. Voss|patient} came"),
        ("{VOSS,ANN|patient} R.", "{VOSS,ANN R|patient}."),
        ("by {jsmith|doctor}42 today", "by {jsmith42|doctor} today"),
        ("Jose\u0301 {Nun|patient}\u0303ez", "Jose\u0301 {Nun\u0303ez|patient}"),
        ("slide 24-{88120|id}-A1 sent", "slide {24-88120-A1|id} sent"),
        ("off {3/20|date}-24", "off {3/20-24|date}"),
        ("from {3/20|date} to {3/24|date}", "from {3/20|date} to {3/24|date}"),
        ("back {9|date}/12", "back {9/12|date}"),
        ("was one {hundred|age} and four.", "was {one hundred and four|age}."),
    ],
)
def test_no_fragment_is_left(with_hits, hits, right):
    assert with_hits(hits) == right


@pytest.mark.parametrize(
    "hits",
    [
        "pain {7/10|date}, {5/5|date} strength, MoCA {17/30|date}, titre {1/1000|date}, cough x {3/7|date}",
        "fell {2/7|date} ago, amoxicillin tds for {5/7|date}",
        "heparin {25000|id} units, platelets {98000|location}, a {54|age} year old",
        "has {Wilson|patient}'s disease and a {Foley|doctor} catheter",
        "takes {Eliquis|doctor}; {West Nile|location} ruled out; {St. John|hospital}'s wort",
    ],
)
def test_false_hits_on_medicine_are_dropped(with_hits, hits):
    assert with_hits(hits) == parse_note(hits).text


@pytest.mark.parametrize(
    "hits",
    [
        "pain since {7/10|date}, last dose {2/17|date}",
        "Mr. {Wilson|patient}'s disease is stable; {Tobiah|patient}'s fracture; {Jones|patient}'s catheter",
        "Dr. {Mohs|doctor} and {Ann Karnofsky|doctor}",
    ],
)
def test_true_hits_that_look_like_medicine_stay(with_hits, hits):
    assert with_hits(hits) == hits


@pytest.mark.parametrize(
    "note_type",
    ["Discharge Summary", "Chiropractic", "DS", "11506-3", "Urgent Care", "Disch Summ", "Anes Preproc", "Echo"],
)
def test_note_types_are_no_identifiers(finder, note_type):
    assert finder.in_column(note_type) == []


def test_a_name_is_found_at_any_depth_of_a_long_note(finder):
    text = ("The wound was cleaned and dressed. " * 150 + "Update given to Mr. Leofric Abernethy. ") * 9
    assert [text[span.start : span.end] for span in finder.in_note(text)] == ["Leofric Abernethy"] * 9
