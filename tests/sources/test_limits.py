import gzip
import io
import resource
import subprocess
import sys
import tracemalloc
import zipfile
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

HEADER = "note_id,patient_id,text\n"


@contextmanager
def memory_under(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 1e6
    finally:
        tracemalloc.stop()


def test_a_note_over_the_limit_is_rejected_and_one_at_it_loads(inbox):
    at, over = inbox.read(f"{HEADER}n1,p1,{'a' * 1_000_000}\nn2,p1,{'a' * 1_000_001}\n")
    assert (len(at.text), over.reason) == (1_000_000, "too_large")
    assert "max_note_chars" in over.message


@pytest.mark.parametrize("filler", [b"a", b"\n", b"1,2,3\n"])
def test_a_gzip_bomb_is_refused_before_any_row(inbox, filler):
    path = inbox.put("notes.csv.gz", gzip.compress(HEADER.encode()) + gzip.compress(filler * 2_000_000) * 2000)
    with memory_under(10):
        assert "max_expansion" in inbox.error(path)


def test_a_workbook_bomb_is_refused(inbox):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", b" " * 10_000_000)
    assert "max_expansion" in inbox.error(inbox.put("notes.xlsx", out.getvalue()))


def test_a_parquet_bomb_is_refused(inbox):
    path = inbox.folder / "notes.parquet"
    pq.write_table(pa.table({"note_id": [1], "patient_id": [1], "text": ["a" * 10_000_000]}), path, compression="zstd")
    assert "max_expansion" in inbox.error(path)


def test_a_runaway_quote_is_refused_without_holding_the_file(inbox):
    path = inbox.put("notes.csv", f'{HEADER}n0,p0,"Has gout.\n' + f"n1,p1,{'Well. ' * 100}\n" * 50_000)
    with memory_under(5):
        message = inbox.error(path, max_row_chars=200_000)
    assert "line 2" in message and "double quote" in message


@pytest.mark.parametrize(
    ("name", "start", "after"),
    [
        ("notes.jsonl", '{"text": "', '"}\n{"note_id": 1, "patient_id": 1, "text": "Well."}'),
        ("notes.hl7", "MSH|^~\\&|", "\rMSH|^~\\&|||||||ORU^R01\rPID|||1\rOBR|||1\rOBX||TX|||Well."),
    ],
)
def test_a_row_too_large_to_hold_is_skipped_over(inbox, name, start, after):
    path = inbox.put(name, start + "a" * 20_000_000 + after)
    with memory_under(10):
        reject, note = inbox.rows(path, max_row_chars=200_000)
    assert (reject.reason, note.text) == ("too_large", "Well.")


@pytest.mark.parametrize("header", ["note_id,patient_id,ignored,text", "note_id,patient_id,line,text"])
def test_memory_does_not_grow_with_the_file(inbox, header):
    path = inbox.put("notes.csv", header + "".join(f"\n{n},p1,1,{'Well. ' * 2000}" for n in range(1000)))
    with memory_under(3):
        assert sum(len(row.text) for row in inbox.stream(path)) == 12_000_000


@pytest.mark.parametrize(
    ("start", "filler", "complaint"),
    [
        (b"n1,p1,", b"a", "max_expansion"),
        (b'n1,p1,"', None, "double quote"),
    ],
    ids=["gzip bomb", "runaway quote"],
)
def test_the_command_refuses_more_than_it_may_hold(tmp_path, start, filler, complaint):
    cap = 1 << 30
    path = tmp_path / "notes.csv"
    if filler:
        path.write_bytes(gzip.compress(HEADER.encode() + start) + gzip.compress(filler * (cap // 256)) * 1024)
    else:
        with path.open("wb") as file:
            file.write(HEADER.encode() + start + b"Seen today.\n" * 2_000_000)
            file.truncate(4 * cap)  # sparse
    done = subprocess.run(
        [sys.executable, "-m", "care_etl", "run", path, "--home", tmp_path / "home"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and complaint in done.stderr
