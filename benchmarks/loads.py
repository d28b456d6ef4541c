"""What a load costs as the warehouse grows: python -m benchmarks.loads NOTES.csv.gz [growth|nights|patient]...

Times are CPU seconds of one process whose models are already in memory.
"""

import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from pathlib import Path

import click
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from benchmarks.synthetic import ORIGINALS, build_home, read_notes
from care_etl.home import Home
from care_etl.load.runner import load_rows
from care_etl.sources.rows import NoteRow
from care_etl.store.catalog import current_manifest, open_catalog
from care_etl.store.snapshot import open_snapshot

QUERIES = (
    "SELECT name, count(*) FROM active_problems GROUP BY ALL",
    "SELECT count(DISTINCT patient_key) FROM mentions JOIN notes USING (note_key, patient_key) WHERE code LIKE 'I%'",
    "SELECT sentence FROM problem_evidence JOIN problems USING (problem_key) WHERE code = 'I10'",
)
_SHORT_NOTE = 300  # characters, where the count of notes or loads is what is measured


def seconds(action: Callable[..., object], *arguments: object) -> float:
    started = time.process_time()
    action(*arguments)
    return time.process_time() - started


def load(home: Home, notes: Sequence[NoteRow]) -> None:
    load_rows(home, lambda work: notes)


def new_home(folder: Path) -> Home:
    folder.mkdir(exist_ok=True)
    (folder / "care-etl.toml").write_text("[load]\nworkers = 1\n")
    return Home.at(folder)


def growth(notes: list[NoteRow], folder: Path, large: Path | None) -> None:
    """The same 1,000 notes: into nothing, for new patients, and each for another patient who has notes already."""
    home, added = new_home(folder / "large"), [replace(note, source="added") for note in notes[ORIGINALS:][:1000]]
    if large:
        shutil.copytree(large, home.root, dirs_exist_ok=True, copy_function=_link_data)
    else:
        build_home(home, notes[:ORIGINALS], 100_000)
    with open_snapshot(home, current_manifest(home)) as con:
        [(held,)] = con.sql("SELECT count(*) FROM notes").fetchall()
        known = [given for (given,) in con.sql("SELECT patient_id FROM charts ORDER BY hash(patient_key)").fetchall()]
    load(home, [replace(notes[0], source="first")])
    spread = [replace(note, source="spread", patient_id=given) for note, given in zip(added, known, strict=False)]
    cases = {"an empty home": (new_home(folder / "empty"), added), "new patients": (home, added)}
    for name, case in (cases | {"1,000 known patients": (home, spread)}).items():
        print(f"{len(added):,} notes, against {held:,} held, to {name}: {seconds(load, *case):.1f} s", flush=True)


def _link_data(source: str, target: str) -> object:
    return os.link(source, target) if source.endswith(".parquet") else shutil.copy(source, target)


def nights(notes: list[NoteRow], folder: Path) -> None:
    """Patients come back on later nights, so there are replaced rows too."""
    short = [replace(note, text=note.text[:_SHORT_NOTE]) for note in sorted(notes, key=lambda note: note.note_id)]
    nightly, at_once = new_home(folder / "nightly"), new_home(folder / "at-once")
    load(at_once, short[: 365 * 5])
    times = [seconds(load, nightly, short[5 * night : 5 * night + 5]) for night in range(365)]
    first, last = statistics.mean(times[:30]), statistics.mean(times[-30:])
    print(f"A load of 5 notes: {first:.2f} s in the first month, {last:.2f} s in the last, {max(times):.2f} s at most")
    for name, home in (("365 loads", nightly), ("one load", at_once)):
        took = statistics.median(seconds(_query, home) for _ in range(21))
        files = len(current_manifest(home).files["notes"])
        print(f"Opening and three queries after {name} ({files} files to a table): {1000 * took:.0f} ms", flush=True)


def _query(home: Home) -> None:
    with open_catalog(home) as con:
        for query in QUERIES:
            con.sql(query).fetchall()


def patient(notes: list[NoteRow], folder: Path) -> None:
    def visit(number: int) -> NoteRow:
        turn, place = divmod(number, len(notes))
        text = notes[place].text[turn * _SHORT_NOTE :][:_SHORT_NOTE] or "Forms signed."
        return NoteRow(note_id=str(number), patient_id="1", text=text, note_date=date(2010, 1, 1) + timedelta(number))

    load(new_home(folder / "warm"), [visit(0)])
    for count in (500, 5000):
        home = new_home(folder / str(count))
        whole, one_more = seconds(load, home, list(map(visit, range(count)))), seconds(load, home, [visit(count)])
        print(f"A patient with {count:,} notes: {whole:.1f} s, and {one_more:.1f} s to add one", flush=True)


@click.command(help=__doc__)
@click.argument("source", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(["growth", "nights", "patient"]))
@click.option("--large", type=click.Path(exists=True, path_type=Path), help="A home from benchmarks.synthetic to copy.")
def main(source: Path, parts: tuple[str, ...], large: Path | None) -> None:
    notes = read_notes(source)
    measures = {"growth": lambda *given: growth(*given, large), "nights": nights, "patient": patient}
    for part in parts or measures:
        with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):  # as in a command
            measures[part](notes, Path(folder))


if __name__ == "__main__":
    main()
