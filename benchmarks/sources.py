"""CPU time and peak memory of reading: `python benchmarks/sources.py`. Each case runs in a process of its own."""

import gzip
import json
import multiprocessing
import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from care_etl.errors import CareEtlError
from care_etl.sources.read import read_inputs
from care_etl.sources.rows import SourceState
from care_etl.sources.settings import SourceSettings

HEADER = b"note_id,patient_id,text\n"
NOTE = b"Seen today for cough. No fever. " * 100


def notes(count: int) -> Iterable[bytes]:
    yield HEADER
    yield from (b"%d,p,%s\n" % (number, NOTE) for number in range(count))


def clarity_lines(count: int) -> Iterable[bytes]:
    yield b"NOTE_ID,PAT_ID,LINE,NOTE_TEXT\n"
    yield from (b"%d,p,%d,%s\n" % (number, line, NOTE[:1600]) for line in (2, 1) for number in range(count))


def one_note(text: str) -> Iterable[bytes]:
    return [json.dumps({"note_id": 1, "patient_id": 1, "text": text}).encode()]


CASES: dict[str, Callable[[], Iterable[bytes]]] = {
    "10,000 notes.csv": lambda: notes(10_000),
    "100,000 notes.csv": lambda: notes(100_000),
    "100,000 Clarity notes.csv": lambda: clarity_lines(100_000),
    "10 GB gzip bomb.csv.gz": lambda: [gzip.compress(HEADER), gzip.compress(b"\n" * 10**7) * 1000],
    "quote left open before 320 MB.csv": lambda: (row.replace(b"text\n", b'text\n0,p,"') for row in notes(100_000)),
    "200 MB note.jsonl": lambda: [b'{"text": "', *[b"a" * 10**6] * 200, b'"}'],
    "HTML, 100 kB.jsonl": lambda: one_note("<p>" + "<b><a x" * 14_000),
    "HTML, 1 MB.jsonl": lambda: one_note("<p>" + "<b><a x" * 140_000),
    "RTF, 100 kB.jsonl": lambda: one_note(r"{\rtf1 " + r'{\field{\*\fldinst{HYPERLINK "}}}\f1 a' * 2_600 + "}"),
    "RTF, 1 MB.jsonl": lambda: one_note(r"{\rtf1 " + r'{\field{\*\fldinst{HYPERLINK "}}}\f1 a' * 26_000 + "}"),
}


def measure(path: Path) -> str:
    started = time.process_time()
    try:
        rows = read_inputs([str(path)], SourceSettings(), SourceState({}, lambda _: (), path.parent))
        outcome = str(dict(Counter(getattr(row, "reason", "notes") for row in rows)))
    except CareEtlError:
        outcome = "refused"
    peak_kb = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return f"{path.name:36} {time.process_time() - started:6.2f} s {int(peak_kb) / 1000:5.0f} MB  {outcome}"


if __name__ == "__main__":
    for name, content in CASES.items():
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        ):
            with Path(folder, name).open("wb") as file:
                file.writelines(content())
            print(pool.submit(measure, Path(folder, name)).result())
