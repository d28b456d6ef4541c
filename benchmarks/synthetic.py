"""Builds a large, real home cheaply: python -m benchmarks.synthetic NOTES.csv.gz HOME [--notes 100000]

The models read a few hundred of the notes. Those patients are then copied under new ids and keys, vault and all,
so the copies can be amended, reviewed, exported and purged like any other. Repeated text compresses better than
a site's would, which flatters a scan of `text` and nothing else.
"""

import csv
import gzip
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import count
from pathlib import Path

import click
import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from care_etl.chart import MintedKey
from care_etl.home import Home
from care_etl.load.intake import note_columns
from care_etl.load.plan import Intake
from care_etl.load.runner import complete, load_rows, started
from care_etl.sources.rows import NoteRow
from care_etl.store.files import atomically
from care_etl.store.keys import Keys
from care_etl.store.manifest import path_of
from care_etl.store.parquet import new_segment, to_arrow, write_rows
from care_etl.store.schema import SEGMENT, Table
from care_etl.store.snapshot import ALL_TABLES, open_snapshot
from care_etl.store.vault_tables import CHARTS, RAW_NOTES

ORIGINALS = 500
_KEY_LENGTH = 32  # a mention's key is its note's key and a suffix


def read_notes(path: Path) -> list[NoteRow]:
    """Whole patients come together."""
    with gzip.open(path, "rt", encoding="utf-8", newline="") as lines:
        notes = [NoteRow(**row | {"note_date": date.fromisoformat(row["note_date"])}) for row in csv.DictReader(lines)]
    return sorted(notes, key=lambda note: note.patient_id or "")


def build_home(home: Home, originals: list[NoteRow], notes: int) -> None:
    """`notes` is rounded to whole copies of `originals`."""
    load_rows(home, lambda work: originals)
    keys, tables = Keys.of(home), [table for table in ALL_TABLES if table.by_patient]
    ids = _IdsByShift(keys)
    with started(home) as (work, base):
        with open_snapshot(home, base) as con:
            rows = {table: con.sql(f"FROM {table.name}").to_arrow_table() for table in tables}
        for number in range(1, round(notes / len(originals))):
            copy, segment = _Copy(number, originals, keys, ids), new_segment()
            for table in tables:
                copied = copy.of(table, rows[table])
                with atomically(path_of(home, table, f"{segment}.parquet")) as draft:
                    write_rows(draft, table, copied.append_column(SEGMENT.name, pa.repeat(segment, len(copied))))
                base.files[table.name].append(f"{segment}.parquet")
        complete(work, base, Intake("compact"))


class _IdsByShift:
    """A copy takes an id with its original's date shift, so that the shifted dates in its text stay right."""

    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._unused: Iterator[str] = (f"S{number:07}" for number in count())
        self._spare: dict[timedelta, list[str]] = defaultdict(list)

    def like(self, patient_id: str) -> str:
        wanted = self._shift(patient_id)
        while not self._spare[wanted]:
            candidate = next(self._unused)
            self._spare[self._shift(candidate)].append(candidate)
        return self._spare[wanted].pop()

    def _shift(self, patient_id: str) -> timedelta:
        return self._keys.date_shift(self._keys.patient(patient_id))


class _Copy:
    def __init__(self, number: int, originals: list[NoteRow], keys: Keys, ids: _IdsByShift) -> None:
        self._number, self._keys = number, keys
        self._ids = {old: ids.like(old) for old in dict.fromkeys(note.patient_id or "" for note in originals)}
        self._new_keys = {keys.patient(old): keys.patient(new) for old, new in self._ids.items()}
        for note in originals:
            self._new_keys[keys.note(note.source, note.note_id)] = keys.note(note.source, f"{note.note_id}.{number}")

    def of(self, table: Table, rows: pa.Table) -> pa.Table:
        if table in (RAW_NOTES, CHARTS):
            edit = self._note if table is RAW_NOTES else self._chart
            rows = to_arrow(table.columns, [row | edit(row) for row in rows.to_pylist()])
        for place, name in enumerate(rows.column_names):
            if name.endswith("_key"):
                rows = rows.set_column(place, name, self._key_column(rows[name].combine_chunks()))
        return rows

    def _key(self, old: str) -> str:
        if old not in self._new_keys:
            self._new_keys[old] = self._keys.derive("copy", str(self._number), old)
        return self._new_keys[old]

    def _key_column(self, column: pa.Array) -> pa.Array:
        stems = pc.utf8_slice_codeunits(column, 0, _KEY_LENGTH).dictionary_encode()
        new = pa.array(map(self._key, stems.dictionary.to_pylist()), pa.string()).take(stems.indices)
        return pc.binary_join_element_wise(new, pc.utf8_slice_codeunits(column, _KEY_LENGTH), "")

    def _note(self, row: dict[str, str]) -> dict[str, object]:
        note = msgspec.json.decode(row["row"], type=NoteRow)
        note.note_id, note.patient_id = f"{note.note_id}.{self._number}", self._ids[note.patient_id or ""]
        columns = note_columns(note)
        return columns | {"digest": self._keys.derive("row", str(columns["row"]))}

    def _chart(self, row: dict[str, str]) -> dict[str, object]:
        minted = msgspec.json.decode(row["problem_keys"], type=list[MintedKey])
        for entry in minted:
            entry.key = self._key(entry.key)
        return {"patient_id": self._ids[row["patient_id"]], "problem_keys": msgspec.json.encode(minted).decode()}


@click.command(help=__doc__)
@click.argument("source", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--notes", default=100_000, show_default=True)
def main(source: Path, folder: Path, notes: int) -> None:
    if Home.at(folder).vault.exists():
        raise click.UsageError(f"{folder} is already a home.")
    build_home(Home.at(folder), read_notes(source)[: min(notes, ORIGINALS)], notes)


if __name__ == "__main__":
    main()
