import lxml.html
import pytest

from care_etl.analytics.report import write_report
from care_etl.errors import CareEtlError
from care_etl.sources.rows import Reject


def section(page, heading):
    [found] = page.xpath(f"//section[h2='{heading}']")
    return [[cell.text_content().strip() for cell in row] for row in found.xpath("table/tr")]


def test_a_report_sets_a_load_beside_earlier_ones_with_no_words_of_a_note(clinic):
    gout = "Has {gout|dis =M10.9} and {Vasquale syndrome|dis}. No {fever|sym absent} or {cough|sym absent}."
    clinic.load(clinic.note("ann1", gout), clinic.note("bob1", "Has {asthma|dis =J45.909}."))
    clinic.load(clinic.note("cy1", gout), Reject(reason="<b>", message="Bad.", origin="feed", raw="Vasquale"))
    path = write_report(clinic.home, 2)
    page = lxml.html.parse(path).getroot()
    assert [(row[0], *row[-2:]) for row in section(page, "Volume")] == [("2", "2", "1"), ("1", "2", "2")]
    assert [row[-2:] for row in section(page, "Rejects")] == [["1", "50.0%"], ["0", "0.0%"]]
    assert section(page, "Top problems") == [["M10", "Gout", "", "1", "100.0%", "50.0%"]]
    assert [row[-2:] for row in section(page, "Assertion mix")] == [["50.0%", "4"], ["60.0%", "5"]]
    assert "vasquale" not in path.read_text().lower()
    assert page.xpath("//script | //b | //*[@src or @href]") == []
    assert path.stat().st_mode & 0o007 == 0
    with pytest.raises(CareEtlError, match="no load 3"):
        write_report(clinic.home, 3)


def test_run_writes_one_even_when_nothing_is_loaded(site):
    output = site.load({"note_id": "n1", "status": "deleted", "text": ""}).output
    assert str(report := site.root / "reports" / "load-1.html") in output
    assert "touched no patient" in report.read_text()
