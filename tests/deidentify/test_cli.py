import csv
import json
import re
from datetime import date, datetime
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from care_etl.deidentify.finder import IdentifierFinder

CASES = [json.loads(line) for line in Path(__file__).with_name("reported_cases.jsonl").read_text().splitlines()]
NOTE = {"text": "Mrs. Ottoline Brandvold was seen on 03/14/2024 for gout.", "note_date": "2024-03-14"}


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def reported(make_site):
    """Each reported case's text, from a load and from `deidentify`."""
    site = make_site()
    notes = site.write(*({"note_id": n, "patient_id": f"p{n}", "text": case["input"]} for n, case in enumerate(CASES)))
    out, crosswalk = site.folder / "out.jsonl", site.folder / "crosswalk.csv"
    site.cli("run", notes)
    site.cli("deidentify", notes, "--out", out, "--crosswalk", crosswalk)
    loaded = {row["note_key"]: row["text"] for row in site.query("FROM notes")}
    alone = {row["note_key"]: row["text"] for row in read_lines(out)}
    rows = csv.DictReader(crosswalk.read_text().splitlines())
    return {CASES[int(row["note_id"])]["kind"]: (loaded[row["note_key"]], alone[row["note_key"]]) for row in rows}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_reported_case(reported, case):
    loaded, alone = reported[case["kind"]]
    assert loaded == alone
    assert [value for value in case["must_remove"] if value in loaded] == []
    assert [value for value in case["must_keep"] if value not in loaded] == []


def test_reported_spans_have_their_own_classes(reported):
    text, _ = reported["Nearly every identifier is reported under one catch-all class"]
    assert text == "Mr. [PATIENT], [LOCATION], phone [PHONE], has sciatica."


def test_reported_interval_holds_across_the_years_end(reported):
    text, _ = reported["Keeping the year while shifting dates breaks intervals"]
    admitted, discharged = (datetime.strptime(day, "%m/%d/%Y") for day in re.findall(r"[\d/]{10}", text))
    assert (discharged - admitted).days == 6


def test_dates_in_text_agree_with_the_column(site):
    site.load(NOTE)
    [note] = site.query("FROM notes")
    assert note["note_date"] != NOTE["note_date"]
    assert f"{date.fromisoformat(note['note_date']):%m/%d/%Y}" in note["text"]


def test_year_mode_reaches_the_column(site):
    site.configure('[deidentify]\ndates = "year"')
    site.load(NOTE)
    assert site.query("SELECT note_date, text FROM notes") == [
        {"note_date": "2024-01-01", "text": "Mrs. [PATIENT] was seen on 2024 for gout."}
    ]


def test_a_name_learnt_later_leaves_earlier_notes_and_note_types(site):
    site.load({"text": "Has gout. Uses a zelvane splint.", "note_type": "zelvane progress note"})
    site.load({"text": "Mr. Anselm Zelvane has gout.", "note_type": "Progress Note"})
    notes = site.query("SELECT note_type, text FROM notes")
    assert "zelvane" not in json.dumps(notes).lower()
    assert "Progress Note" in [note["note_type"] for note in notes]


def test_every_output_format_holds_the_same_note(site):
    notes = site.write(NOTE)
    for name in ("out.jsonl", "out.csv", "out.parquet", "out"):
        site.cli("deidentify", notes, "--out", site.folder / name)
    [note] = read_lines(site.folder / "out.jsonl")
    assert note["text"].startswith("Mrs. [PATIENT] was seen")
    assert next(csv.DictReader((site.folder / "out.csv").read_text().splitlines()))["text"] == note["text"]
    assert pq.read_table(site.folder / "out.parquet")["text"].to_pylist() == [note["text"]]
    assert (site.folder / "out" / note["patient_key"] / f"{note['note_key']}.txt").read_text() == note["text"]
    assert not site.home.catalog.exists()
    assert list(site.home.work.iterdir()) == []


def test_an_input_is_never_overwritten(site):
    notes = site.write(NOTE)
    assert "overwrite an input" in site.cli("deidentify", notes, "--out", notes, succeeds=False).output
    assert "Brandvold" in notes.read_text()


def test_a_note_that_cannot_be_deidentified_is_left_out(site, monkeypatch):
    with_rules = IdentifierFinder.with_rules

    def failing(self, text, hits):
        if "Brandvold" in text:
            raise ValueError(text)
        return with_rules(self, text, hits)

    monkeypatch.setattr(IdentifierFinder, "with_rules", failing)
    notes, out = site.write(NOTE, {"text": "Has gout."}), site.folder / "out.jsonl"
    output = site.cli("deidentify", notes, "--out", out, succeeds=False).output + site.cli("run", notes).output
    assert "left out 1 row." in output
    assert "Brandvold" not in output
    assert [note["text"] for note in read_lines(out)] == site.column("SELECT text FROM notes") == ["Has gout."]
