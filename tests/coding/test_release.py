import pytest

from care_etl.coding.code_set import Listing
from care_etl.coding.terminology import Terminology
from care_etl.resources import ModelFiles


@pytest.fixture(scope="module")
def release():
    """The shipped release with one code split and one deleted."""
    listings = Terminology(ModelFiles()).code_set.under()
    del listings["R06.6"]
    return listings | {
        "I42.0": Listing("Dilated cardiomyopathy", False),
        "I42.00": Listing("Dilated cardiomyopathy, unspecified", True),
        "I42.01": Listing("Familial dilated cardiomyopathy", True),
    }


def order_line(code, listing):
    return f"00001 {code.replace('.', ''):7} {listing.billable:d} {listing.title[:60]:60} {listing.title}\r\n"


def codes_line(code, listing):
    return f"{code.replace('.', ''):7} {listing.title}\r\n" * listing.billable


@pytest.mark.parametrize("line", [order_line, codes_line])
def test_a_newer_release_changes_codes_and_billability(site, coding_with, release, line):
    path = site.folder / "icd10cm.txt"
    path.write_text("".join(line(*row) for row in release.items()), "utf-8")
    assert "2 are new and 2 are no longer billable" in site.cli("import-icd10cm", path).output
    terminology = Terminology(site.home.model_files)
    assert terminology.is_billable("I42.01")
    assert (terminology.title("R06.6"), terminology.is_billable("R06.6")) == ("Hiccough", False)
    coding_with().check("{Dilated cardiomyopathy|dis =I42.00}, {hiccups|sym} and {asthma|dis =J45.909}.")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"I10     Essential (primary) hypertension\n", "not a whole release"),
        (b"", "not a whole release"),
        (b"PK\x03\x04\xff\xfe", "Line 1 of"),
        (b"I10     Hypertension\nAdd:    I4200 Secret\n", "Line 2 of"),
    ],
)
def test_a_wrong_file_changes_nothing(site, content, message):
    path = site.folder / "wrong.txt"
    path.write_bytes(content)
    output = site.cli("import-icd10cm", path, succeeds=False).output
    assert message in output
    assert "Secret" not in output
    assert not (site.root / "models").exists()
