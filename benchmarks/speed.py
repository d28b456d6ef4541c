"""Times `care-etl run` beside Presidio then medspaCy: python -m benchmarks.speed NOTES.csv.gz --peers PYTHON

Ours is the whole command on a new home: start-up, the warehouse, the report and the export, with every process added.
The peers read a random sample, and their time leaves out start-up and the loading of their models.
"""

import csv
import os
import random
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.deidentify import peer
from benchmarks.extraction import medspacy, peers_option
from benchmarks.synthetic import read_notes
from care_etl.cli.options import EXISTING_FILE
from care_etl.records import Identifier, LabelledNote
from care_etl.sources.rows import NoteRow

_COLUMNS = ("note_id", "patient_id", "note_date", "note_type", "text")


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float
    """Of the largest process."""


def count_words(notes: list[NoteRow]) -> int:
    return sum(len(note.text.split()) for note in notes)


def write_notes(path: Path, notes: list[NoteRow]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([_COLUMNS, *([getattr(note, name) for name in _COLUMNS] for note in notes)])
    return path


def time_python(*arguments: object) -> Cost:
    command = [sys.executable, *map(str, arguments)]
    quiet, started = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)], time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ, file_actions=quiet), 0)
    if status:
        raise click.ClickException(f"{' '.join(command)} failed.")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1024)


def time_run(source: Path, home: Path, settings: str) -> Cost:
    home.mkdir()
    (home / "care-etl.toml").write_text(settings)
    return time_python("-m", "care_etl", "run", source, "--home", home)


def _redacted(text: str, identifiers: list[Identifier]) -> str:
    """Presidio's spans may overlap."""
    kept, position = [], 0
    for found in sorted(identifiers, key=lambda found: found.start):
        if found.start >= position:
            kept += [text[position : found.start], "[ID]"]
        position = max(position, found.end)
    return "".join(kept) + text[position:]


def time_peers(python: str, notes: list[NoteRow]) -> dict[str, float]:
    """CPU seconds."""
    found, presidio = peer(python, "presidio", [LabelledNote(note.note_id, note.text) for note in notes])
    extraction = medspacy(python, [_redacted(note.text, spans) for note, spans in zip(notes, found, strict=True)])
    return {"Presidio": presidio, "medspaCy": extraction.seconds, "the two chained": presidio + extraction.seconds}


@click.command(help=__doc__)
@click.argument("source", type=EXISTING_FILE)
@peers_option
@click.option("--sample", default=200, show_default=True, help="Notes for the peers.")
@click.option("--notes", "limit", type=int, help="Give care-etl only this many notes.")
@click.option("--workers", multiple=True, default=[2], show_default=True, help="Repeat it to compare.")
def main(source: Path, peers: str, sample: int, limit: int | None, workers: tuple[int, ...]) -> None:
    notes = read_notes(source)[:limit]
    # Ours first: a child's peak memory starts from its parent's, and this one grows with medspaCy's dictionary.
    with tempfile.TemporaryDirectory() as folder:
        given = write_notes(Path(folder, "notes.csv"), notes) if limit else source
        costs = {count: time_run(given, Path(folder, str(count)), f"[load]\nworkers = {count}") for count in workers}
    sampled = random.Random(0).sample(notes, min(sample, len(notes)))
    theirs, their_words, words = time_peers(peers, sampled), count_words(sampled), count_words(notes)
    chain = their_words / theirs["the two chained"]

    def show(name: str, words: int, seconds: float, rest: str = "|") -> None:
        speed = words / seconds
        print(f"| {name} | {words:,} | {seconds:.1f} | {speed:,.0f} | {speed / chain:.1f} | {rest} |")

    print("| tool | words | CPU s | words per CPU second | times the chain | wall s | largest process, MB |")
    print("|---" * 7 + "|")
    for name, seconds in theirs.items():
        show(name, their_words, seconds)
    for count, (cpu, wall, peak) in costs.items():
        show(f"care-etl run, workers = {count}", words, cpu, f"{wall:.1f} | {peak:,.0f}")


if __name__ == "__main__":
    main()
