import sqlite3
import threading
from contextlib import closing

from care_etl.operations.backfill import backfill
from care_etl.store.catalog import current_manifest
from care_etl.store.snapshot import exclusively
from tests.homes import ASTHMA, GOUT, HYPERTENSION, TEXTS, load, note


def test_it_commits_in_chunks_and_a_repeat_goes_on_after_them(site):
    path = site.write(*[{"text": ASTHMA}] * 4, {"text": GOUT, "note_date": "soon"})
    next(backfill(site.home, [str(path)], site.home.settings.sources, chunk_notes=2))
    assert site.column(TEXTS) == [ASTHMA] * 2
    assert "backfill is unfinished" in site.cli("status").output
    site.cli("backfill", path, "--chunk-notes", 2)
    assert site.column("SELECT [read, loaded] FROM loads ORDER BY load_id") == [[2, 2], [2, 2], [1, 0]]
    assert current_manifest(site.home).watermarks == {}


def test_a_repeat_reads_an_input_that_has_changed(site):
    path = site.write(*[{"text": ASTHMA}] * 2)
    next(backfill(site.home, [str(path)], site.home.settings.sources, chunk_notes=1))
    path.write_text(path.read_text().replace(ASTHMA, GOUT))
    site.cli("backfill", path, "--chunk-notes", 1)
    assert site.column(TEXTS) == [GOUT] * 2


def test_a_waiting_load_goes_before_the_next_chunk(site, caplog):
    chunks = backfill(site.home, [str(site.write(*[{"text": ASTHMA}] * 2))], site.home.settings.sources, chunk_notes=1)
    nightly = threading.Thread(target=load, args=(site, note("tonight", GOUT)))
    with exclusively(site.home):
        next(chunks)
        nightly.start()
        while "Waiting for another load" not in caplog.text and nightly.is_alive():
            nightly.join(0.05)
    next(chunks)
    nightly.join()
    assert site.column("SELECT kind FROM loads ORDER BY load_id") == ["backfill", "run", "backfill"]


def test_a_limited_backfill_counts_the_rest_as_excluded_and_leaves_the_watermark_alone(site):
    with closing(sqlite3.connect(site.folder / "ehr.db")) as database:
        database.executescript(f"""
            CREATE TABLE notes (note_id, patient_id, text, note_date, note_type);
            INSERT INTO notes VALUES
                (1, 'p1', '{ASTHMA}', '2023-06-01', 'Clinic'), (2, 'p1', '{GOUT}', '2022-06-01', 'Clinic'),
                (3, 'p1', '{GOUT}', '2023-06-01', 'Letter'), (4, 'p2', '{GOUT}', '2023-06-01', 'Clinic'),
                (5, 'p1', '{HYPERTENSION}', NULL, 'Clinic')""")
    site.configure(f"""
        [sources.named.ehr]
        url = "sqlite:///{site.folder}/ehr.db"
        query = "SELECT * FROM notes"
        watermark = "note_id"
    """)
    limits = ["--since", "2023-01-01", "--note-type", "clinic", "--patient", "p1"]
    assert "1 loaded, 0 unchanged, 0 superseded, 0 deleted, 4 excluded" in site.cli("backfill", "ehr", *limits).output
    assert (site.column(TEXTS), current_manifest(site.home).watermarks) == ([ASTHMA], {})
    site.cli("backfill", "ehr")
    assert "Source ehr:    read up to 5" in site.cli("status").output
