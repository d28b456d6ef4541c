"""Takes one shard of whole patients through the stages, and writes it as a segment of every table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from care_etl.chart import Analysis, Chart, MintedKey, Note
from care_etl.corrections.log import attach_corrections
from care_etl.deidentify.render import Renderer
from care_etl.home import Home
from care_etl.load.intake import note_columns, without_content
from care_etl.load.plan import STAGES, ShardResult, Work
from care_etl.load.rejects import PROCESSING_FAILED, reject_row
from care_etl.models import load_models
from care_etl.publish.rows import warehouse_rows
from care_etl.sources.rows import NoteRow, PatientRow, Reject
from care_etl.stages import Stages
from care_etl.store.files import atomically
from care_etl.store.keys import Keys
from care_etl.store.parquet import new_segment, to_arrow, write_rows
from care_etl.store.schema import SEGMENT, Table, TableRow
from care_etl.store.vault_tables import CHARTS, RAW_NOTES, REJECTS


def process_shard(work: Work, shard: int, stages: Sequence[str] = STAGES) -> None:
    """Run consecutive `stages`. It is safe to repeat: a stage reads what the one before it saved."""
    home, version, keys = work.home, work.restore("version", str), Keys.of(work.home)
    if (position := STAGES.index(stages[0])) == 0:
        charts = _read_charts(work, shard, keys)
        attach_corrections(home, charts)
    else:
        charts = work.restore(f"{shard}.{STAGES[position - 1]}", list[Chart])
    models = load_models(home.model_files, version)
    steps = Stages(models, version)
    rows: list[TableRow] = []
    for chart in charts:
        for stage in stages:
            if not chart.readable_notes:
                break
            if stage == STAGES[-1]:
                renderer = Renderer(chart, keys, home.settings.deidentify, models.identifiers)
                rows += warehouse_rows(chart, renderer, keys, models.files)
            else:
                steps[stage](chart)
        steps.hand_over(chart)
    if stages[-1] != STAGES[-1]:
        work.save(f"{shard}.{stages[-1]}", charts)
        return
    states = {row["note_key"]: row["state"] for row in _shard_rows(work, "notes", shard, ["note_key", "state"])}
    rows += (row for chart in charts for row in _vault_rows(chart, states, home, keys))
    failures = [_failure(note).message for chart in charts for note in chart.notes if note.failure and note.is_new]
    work.save(f"{shard}.{STAGES[-1]}", ShardResult(*_write_segment(work, rows), len(charts), failures))


def _shard_rows(work: Work, name: str, shard: int, columns: list[str] | None = None) -> Iterator[dict[str, Any]]:
    for path in sorted((work.shards / name / f"shard={shard}").glob("*.parquet")):
        yield from pq.ParquetFile(path).read(columns, use_threads=False).to_pylist()


def _read_charts(work: Work, shard: int, keys: Keys) -> list[Chart]:
    """In one order, however the rows arrived."""
    decode, charts = msgspec.json.decode, dict[str, Chart]()
    for row in _shard_rows(work, "charts", shard):
        chart = charts.setdefault(row["patient_key"], Chart(row["patient_key"], None))
        if row["patient_id"] and keys.patient(row["patient_id"]) == chart.key:
            chart.patient_id = row["patient_id"]
        chart.known += decode(row["known"], type=list[PatientRow])
        chart.problem_keys += decode(row["problem_keys"], type=list[MintedKey])
    for row in _shard_rows(work, "notes", shard):
        given, is_current = decode(row["row"], type=NoteRow), row["state"] == "published"
        kept = without_content(given, work.home.settings.load.exclude_note_types) if row["is_withheld"] else given
        analysis = decode(row["analysis"], type=Analysis) if row["analysis"] and is_current else None
        charts[row["patient_key"]].notes.append(
            Note(row["note_key"], row["digest"], kept, is_current, row["is_new"], analysis)
        )
    for chart in charts.values():
        chart.notes.sort(key=lambda note: note.key)
        chart.known.sort(key=msgspec.json.encode)
        chart.problem_keys.sort(key=lambda minted: (minted.minted_at, minted.key))
    return sorted(charts.values(), key=lambda chart: chart.key)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _failure(note: Note) -> Reject:
    message = f"Note {note.key}: it could not be processed ({note.failure}) and is not published. Report this fault."
    return Reject(reason=PROCESSING_FAILED, message=message, origin=note.row.source, raw=_json(note.row))


def _vault_rows(chart: Chart, states: dict[str, str], home: Home, keys: Keys) -> Iterator[TableRow]:
    yield CHARTS, {
        "patient_key": chart.key,
        "patient_id": chart.patient_id,
        "known": _json(chart.known),
        "problem_keys": _json(chart.problem_keys),
    }  # fmt: skip
    for note in chart.notes:
        yield RAW_NOTES, {
            **note_columns(note.row),
            "note_key": note.key,
            "patient_key": chart.key,
            "state": "failed" if note.failure else states[note.key],
            "digest": note.digest,
            "analysis": note.analysis and _json(note.analysis),
            "version": note.analysis and note.analysis.version,
        }  # fmt: skip
        if note.failure:
            yield REJECTS, reject_row(_failure(note), keys, home.settings.sources)


def _write_segment(work: Work, rows: list[TableRow]) -> tuple[str, list[str]]:
    """Returns the files' name and their tables."""
    tables, rows_of = dict[str, Table](), defaultdict(list)
    for table, row in rows:
        tables[table.name] = table
        rows_of[table.name].append(row)
    segment = new_segment()
    name = f"{segment}.parquet"
    for table in tables.values():
        typed = to_arrow(table.columns, rows_of[table.name])
        if table.by_patient:
            typed = typed.append_column(SEGMENT.name, pa.repeat(segment, len(typed)))
        with atomically(work.output(table, name), parents=False) as draft:
            write_rows(draft, table, typed)
    return name, list(tables)
