"""De-identification alone: the first steps of a load, with files in place of the warehouse."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import islice
from pathlib import Path

import msgspec
import pyarrow.parquet as pq
from msgspec import Struct

from care_etl.chart import Chart
from care_etl.cli.output import spreadsheet_safe
from care_etl.deidentify.render import Renderer
from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.load.plan import STAGES, Intake, Work
from care_etl.load.runner import Progress, plan_load, process_shards, started
from care_etl.models import load_models
from care_etl.publish.tables import NOTES
from care_etl.sources.read import read_inputs
from care_etl.sources.rows import Reject, Row, SourceState
from care_etl.sources.settings import SourceSettings
from care_etl.store.files import atomically
from care_etl.store.keys import Keys
from care_etl.store.manifest import Manifest
from care_etl.store.parquet import arrow_schema, to_arrow
from care_etl.store.vault_tables import MERGES, PURGED

_MESSAGES_KEPT = 5
_BATCH_ROWS = 1000


class CleanNote(Struct):
    note_key: str
    patient_key: str
    note_date: date | None
    note_type: str | None
    text: str


@dataclass
class Outcome:
    written: int = 0
    rejected: int = 0
    messages: list[str] = field(default_factory=list)

    def reject(self, message: str) -> None:
        self.rejected += 1
        self.messages = [*self.messages, message][:_MESSAGES_KEPT]


def deidentify_files(
    home: Home, inputs: Sequence[str], sources: SourceSettings, out: Path, crosswalk: Path | None, progress: Progress
) -> Outcome:
    """Raw text passes only through the vault's work folder. The warehouse is left as it is."""
    write, outcome = _writer_for(out), Outcome()
    with started(home) as (work, current):
        # Purges and merges hold here too; the notes that earlier loads read play no part.
        base = Manifest(files={table.name: current.files.get(table.name, []) for table in (MERGES, PURGED)})
        rows = read_inputs(inputs, sources, SourceState(watermarks={}, known_note_ids=lambda _: (), spill=work.folder))
        plan_load(work, base, Intake("deidentify"), _readable(rows, outcome))
        process_shards(work, progress, STAGES[:1])
        write(out, _clean_notes(work, outcome))
        if crosswalk:
            _write_crosswalk(crosswalk, work)
    return outcome


def _readable(rows: Iterable[Row], outcome: Outcome) -> Iterator[Row]:
    for row in rows:
        if isinstance(row, Reject):
            outcome.reject(row.message)
        else:
            yield row


def _charts(work: Work) -> Iterator[Chart]:
    for shard in range(len(work.plan.shard_sizes)):
        yield from work.restore(f"{shard}.{STAGES[0]}", list[Chart])


def _clean_notes(work: Work, outcome: Outcome) -> Iterator[CleanNote]:
    home, keys = work.home, Keys.of(work.home)
    models = load_models(home.model_files, work.plan.version)
    for chart in _charts(work):
        renderer = Renderer(chart, keys, home.settings.deidentify, models.identifiers)
        for note in chart.notes:
            row = note.row
            if note.failure:
                outcome.reject(f"Note {note.key}: it could not be de-identified ({note.failure}). Report this fault.")
            elif note.is_current and note.analysis:
                outcome.written += 1
                day, kind = renderer.column_date(row.note_date), renderer.column_text(row.note_type)
                yield CleanNote(note.key, chart.key, day, kind, renderer.text(row, note.analysis.identifiers))


def _writer_for(out: Path) -> Callable[[Path, Iterator[CleanNote]], None]:
    writers = {".csv": _write_csv, ".jsonl": _write_json_lines, ".parquet": _write_parquet, "": _write_folder}
    if (suffix := "" if out.is_dir() else out.suffix.lower()) not in writers:
        raise CareEtlError("--out must be a .csv, .jsonl or .parquet file, or a folder for one text file a note.")
    return writers[suffix]


def _write_rows(path: Path, mode: int, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with atomically(path, mode) as draft:
        draft.touch(mode)
        with draft.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(header)
            writer.writerows(map(spreadsheet_safe, row) for row in rows)


def _write_csv(path: Path, notes: Iterator[CleanNote]) -> None:
    _write_rows(path, 0o640, CleanNote.__struct_fields__, map(msgspec.structs.astuple, notes))


def _write_json_lines(path: Path, notes: Iterator[CleanNote]) -> None:
    with atomically(path) as draft, draft.open("wb") as file:
        file.writelines(msgspec.json.encode(note) + b"\n" for note in notes)


def _write_parquet(path: Path, notes: Iterator[CleanNote]) -> None:
    columns = [column for column in NOTES.columns if column.name in CleanNote.__struct_fields__]
    with atomically(path) as draft, pq.ParquetWriter(draft, arrow_schema(columns), write_statistics=False) as writer:
        while batch := [msgspec.structs.asdict(note) for note in islice(notes, _BATCH_ROWS)]:
            writer.write_table(to_arrow(columns, batch))


def _write_folder(folder: Path, notes: Iterator[CleanNote]) -> None:
    """Named by keys, because the input's file names may be identifiers."""
    for note in notes:
        with atomically(folder / note.patient_key / f"{note.note_key}.txt") as draft:
            draft.write_bytes(note.text.encode())


def _write_crosswalk(path: Path, work: Work) -> None:
    rows = (
        (note.key, chart.key, note.row.source, note.row.note_id, note.row.patient_id)
        for chart in _charts(work)
        for note in chart.readable_notes
    )
    _write_rows(path, 0o600, ("note_key", "patient_key", "source", "note_id", "patient_id"), rows)
