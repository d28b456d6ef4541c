import tarfile

import pytest

from care_etl.store.manifest import FORMAT
from tests.homes import CODES, TEXTS, files_holding
from tests.store.stored_home import FIRST, FOLDER

PROBLEM_KEYS = "SELECT problem_key FROM active_problems ORDER BY 1"


@pytest.mark.parametrize("home_format", range(1, FORMAT + 1))
def test_a_home_of_every_released_format_opens_and_goes_on(site, home_format):
    with tarfile.open(FOLDER / f"format-{home_format}.tar.gz") as archive:
        archive.extractall(site.folder, filter="data")
    assert site.column(CODES) == ["I10", "J45", "M10"]
    assert "3 notes of 2 patients" in site.cli("status").output
    keys = site.column(PROBLEM_KEYS)

    site.cli("reprocess")
    assert site.column(PROBLEM_KEYS) == keys
    assert "[HOSPITAL] has asthma." in site.column(TEXTS)
    output = site.load(*FIRST[:2], *FIRST[3:]).output
    assert "0 loaded, 2 unchanged, 0 superseded, 0 deleted, 1 excluded, 1 rejected" in output

    site.configure("[load]\nretention_days = 36500\n[sources.statuses]\nsealed = 'final'")
    assert "1 loaded" in site.cli("replay").output
    site.cli("rollback", 1)
    site.cli("compact")
    assert site.column(TEXTS) == ["Has eczema.", "Has hypertension.", "[HOSPITAL] has asthma."]
    site.cli("purge", "p3")
    assert files_holding(site.root, "eczema") == []
