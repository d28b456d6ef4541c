import subprocess
import sys

import pytest

from care_etl.coding.terminology import Terminology
from care_etl.coding.variants import Variants
from care_etl.resources import ModelFiles


@pytest.fixture(scope="module")
def terminology():
    return Terminology(ModelFiles())


def test_titles_and_chapters_are_official(terminology):
    assert terminology.title("I10") == "Essential (primary) hypertension"
    assert terminology.chapter("I1A.0") == "Diseases of the circulatory system"
    assert terminology.chapter("D50.9").startswith("Diseases of the blood")
    assert terminology.chapter("D49.9") == "Neoplasms"


@pytest.mark.parametrize("code", ["I10.99", "", "hypertension", "Ï10", "S72.002AX"])
def test_an_unknown_code_has_nothing(terminology, code):
    assert (terminology.title(code), terminology.chapter(code), terminology.is_billable(code)) == (None, None, False)


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("I10", "Hypertension"),
        ("R50.9", "Fever"),
        ("J18.9", "Pneumonia"),
        ("M25.561", "Pain in right knee"),
        ("R68.89", "Other general symptoms and signs"),
        ("T14.8XXA", "Other injury of unspecified body region, initial encounter"),
    ],
)
def test_a_name_is_true_of_all_that_its_code_holds(terminology, code, name):
    assert terminology.name(code) == name


def test_headers_and_withdrawn_codes_are_not_billable(terminology):
    assert [terminology.is_billable(code) for code in ("E11.9", "E11", "I42.0", "S23.420A")] == [True] + [False] * 3


def test_search_finds_billable_codes_by_word_term_or_prefix(terminology):
    assert terminology.search("htn", 1)[0].code == "I10"
    assert "M25.562" in [match.code for match in terminology.search("left knee pai", 5)]
    assert [match.code for match in terminology.search("n183", 9)][:3] == ["N18.30", "N18.31", "N18.32"]
    assert terminology.search(" ", 5) == terminology.search("zorvatinitis", 5) == []


def test_every_shipped_term_has_a_code_at_the_lowest_level(terminology):
    assert [term.code for term in terminology.terms if not terminology.code_set.get(term.code).billable] == []


@pytest.mark.parametrize(
    ("header", "code"),
    [
        ("R05", "R05.9"),
        ("M54.5", "M54.50"),
        ("E11", "E11.9"),
        ("G40", "G40.909"),
        ("S72", "S72.90XA"),
        ("S52.50", "S52.509A"),
    ],
)
def test_a_header_gives_way_to_its_plainest_code(terminology, header, code):
    assert Variants(terminology).billable(header) == code


def test_the_terminology_needs_no_spacy():
    script = "import sys, care_etl.coding.terminology; sys.exit('spacy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
