"""Plants identifiers wherever they can enter, and then searches everything outside the vault for them."""

import csv
import json
import os
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

PLANTED = {
    "patient_id": "PZQ5518230",
    "note_id": "NZQ7730419",
    "encounter_id": "EZQ9021775",
    "given": "Ysolde",
    "family": "Vantrebbe",
    "doctor": "Quillfeather",
    "mrn": "6093771420",
    "phone": "303-555-0164",
    "email": "yv.ninety@example.org",
    "street": "Marrowgate",
    "birth_date": "1961-07-23",
    "date": "03/17/2024",
    "file_name": "Thistlewaite",
    "broken_row": "Brackenridge",
    "bad_date": "Okonkwell",
    "broken_json": "Pemberthy",
}
TEXT = """Mrs. {given} {family}, MRN {mrn}, of 41 {street} Road, was seen by Dr. {doctor} on {date}
(visit {encounter_id}). Has hypertension. {family} has asthma, per {doctor}.
Call {phone} or write to {email}. Born {birth_date}."""


@pytest.fixture
def inputs(tmp_path):
    folder = tmp_path / "inputs"
    folder.mkdir()
    note = {name: PLANTED[name] for name in ("note_id", "patient_id", "encounter_id", "mrn", "phone", "birth_date")} | {
        "patient_name": "{given} {family}".format(**PLANTED),
        "note_type": "Letter from {doctor} re {family}".format(**PLANTED),
        "note_date": "2024-03-17",
        "text": TEXT.format(**PLANTED),
    }
    with (folder / "{file_name}.csv".format(**PLANTED)).open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerows([note, note.values(), (note | {"note_id": "2", "note_date": PLANTED["bad_date"]}).values()])
        writer.writerow([*(note | {"note_id": "3"}).values(), PLANTED["broken_row"], "too many cells"])
    (folder / "{file_name}.txt".format(**PLANTED)).write_text("Has gout.")
    good = json.dumps({"note_id": "4", "patient_id": "p2", "text": "Has anemia."})
    (folder / "{file_name}.jsonl".format(**PLANTED)).write_text(f'{good}\n{{"text": "{PLANTED["broken_json"]}\n')
    return folder


@pytest.fixture
def temporary(tmp_path):
    folder = tmp_path / "temporary"
    folder.mkdir()
    return folder


def contents(path):
    """Compressed formats are read as well as searched as bytes."""
    found = [str(path), path.read_bytes().decode("latin-1")]
    if path.suffix == ".parquet":
        found += [str(pq.read_table(path).to_pylist()), str(pq.read_metadata(path).to_dict())]
    return "\n".join(found)


def leaks(printed, *folders):
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file() and "vault" not in path.parts]
    places = {"printed": printed} | {str(path): contents(path) for path in files}
    return [
        (name, place) for place, text in places.items() for name in PLANTED if PLANTED[name].lower() in text.lower()
    ]


def assert_loaded_and_kept_in_the_vault(site):
    assert site.column("SELECT count(*) FROM notes") == [3]
    assert "hypertension" in "".join(path.read_text() for path in site.home.exports.rglob("Condition.ndjson")).lower()
    held = "".join(contents(path) for path in site.home.vault.rglob("*.parquet"))
    assert [name for name, value in PLANTED.items() if value not in held] == []


def test_the_cli_leaks_nothing(site, inputs, temporary):
    printed = ""
    for arguments in (["run", inputs], ["deidentify", inputs, "--out", temporary / "clean"]):
        command = [sys.executable, "-m", "care_etl", *arguments, "--home", site.root]
        done = subprocess.run(
            command, cwd=temporary, env=os.environ | {"TMPDIR": str(temporary)}, capture_output=True, text=True
        )
        printed += done.stdout + done.stderr
    assert "left out 3 rows" in printed
    assert_loaded_and_kept_in_the_vault(site)
    assert leaks(printed, site.root, temporary) == []


def test_the_dag_leaks_nothing(site, inputs, temporary, airflow):
    printed = airflow.load(site.root, inputs, TMPDIR=str(temporary))
    assert_loaded_and_kept_in_the_vault(site)
    assert leaks(printed, site.root, temporary, airflow.folder) == []
