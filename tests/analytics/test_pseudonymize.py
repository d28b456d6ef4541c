import csv
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from care_etl.operations.purge import purge
from care_etl.sources.rows import PatientRow


@pytest.fixture(scope="module")
def clinic(make_clinic):
    clinic = make_clinic()
    clinic.site.configure('[load]\nexclude_patients = ["di"]')
    clinic.load(clinic.note("ann1", "Seen.", "2025-01-06"), PatientRow(patient_id="bob", merged_into="ann"))
    purge(clinic.home, ["cy"], allow_unknown=True)
    return clinic


@pytest.fixture
def convert(clinic, tmp_path):
    def convert(table, *flags, succeeds=True):
        if isinstance(table, str):
            (source := tmp_path / "in.csv").write_text(table)
        else:
            pq.write_table(table, source := tmp_path / "in.parquet")
        out = tmp_path / "out.csv"
        result = clinic.site.cli("pseudonymize", source, "--out", out, *flags, succeeds=succeeds)
        assert set(tmp_path.iterdir()) == ({source, out} if succeeds else {source})
        return list(csv.reader(out.read_text().splitlines())) if succeeds else result.output

    return convert


def test_keys_and_dates_match_the_warehouse_and_unnamed_columns_go(clinic, convert):
    table = "\ufeffMRN,name,day,code\n ann ,Ann Vasquale,2025-01-06,007\nbob,Bob Vasquale,2025-01-06 09:30,\n"
    [(key, day)] = [note.values() for note in clinic.site.query("SELECT patient_key, note_date FROM notes")]
    rows = convert(table, "--patient", "MRN", "--date", "day", "--keep", "code")
    assert rows == [["patient_key", "day", "code"], [key, day, "007"], [key, day, ""]]


def test_purged_and_excluded_patients_are_left_out(clinic, convert):
    assert convert("patient_id\ncy\ndi\n007\n") == [["patient_key"], [clinic.key("007")]]


def test_typed_columns_read_like_text(clinic, convert):
    table = pa.table({"patient_id": [731.0], "day": [datetime(2025, 1, 6, 23)]})
    assert convert(table, "--date", "day")[1] == [clinic.key("731"), clinic.shifted("731", "2025-01-06")]


def test_a_date_that_tells_an_age_over_89_is_blank_and_a_formula_is_text(convert):
    assert convert("patient_id,born,x\nann,1920-05-01,=1+1\n", "--date", "born", "--keep", "x")[1][1:] == ["", "'=1+1"]


def test_other_rows_settle_day_and_month(clinic, convert):
    rows = convert("patient_id,day\nann,01/02/2025\nann,25/02/2025\n", "--date", "day")
    assert rows[1][1] == clinic.shifted("ann", "2025-02-01")


def test_a_site_that_publishes_years_gets_years(make_clinic, tmp_path):
    (clinic := make_clinic()).site.configure('[deidentify]\ndates = "year"')
    clinic.load()
    (tmp_path / "in.csv").write_text("patient_id,day\nann,2025-06-07\n")
    clinic.site.cli("pseudonymize", tmp_path / "in.csv", "--out", tmp_path / "out.csv", "--date", "day")
    assert (tmp_path / "out.csv").read_text().split()[1].endswith(",2025-01-01")


@pytest.mark.parametrize(
    ("table", "advice"),
    [
        ("patient_id,day\nann,2025-01-06\nann,Vasquale\n", "row 2: its day is not a whole date"),
        ("patient_id,day\nVasquale,01/02/2025\n", "--date-order"),
        ("patient_id,day\n,2025-01-06\n", "row 1: it has no patient_id"),
        ("patient_id,day\n1.23E+15,2025-01-06\n", "rounded"),
        ("patient_id,day\nann,Vasquale,2025-01-06\n", "3 cells"),
        ('patient_id,day\nann,"Vasquale\n', "unclosed quote"),
        ("Vasquale,2025-01-06\n", "one column named patient_id"),
    ],
)
def test_a_bad_row_writes_nothing_and_is_not_quoted(convert, table, advice):
    message = convert(table, "--date", "day", succeeds=False)
    assert advice in message and "Vasquale" not in message


def test_the_raw_id_cannot_be_kept(convert):
    assert "Name each column once" in convert("patient_id\nann\n", "--keep", "patient_id", succeeds=False)


def test_another_key_is_refused(convert, monkeypatch):
    monkeypatch.setenv("CARE_ETL_KEY", "the key of some other warehouse")
    assert "not this warehouse's key" in convert("patient_id\nann\n", succeeds=False)
