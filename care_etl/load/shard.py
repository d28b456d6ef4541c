"""Takes one shard of whole patients through the stages, and writes it as a segment of every table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import pyarrow.parquet as pq

from care_etl.chart import Analysis, Chart, MintedKey, Note
from care_etl.corrections.log import attach_corrections
from care_etl.deidentify.render import Renderer
from care_etl.load.intake import reject_row
from care_etl.load.plan import STAGES, ShardResult, Work
from care_etl.models import load_models
from care_etl.publish.rows import warehouse_rows
from care_etl.sources.rows import NoteRow, PatientRow, Reject
from care_etl.stages import Stages
from care_etl.store.keys import Keys
from care_etl.store.parquet import new_segment, to_arrow, write_table
from care_etl.store.schema import Table, TableRow
from care_etl.store.vault_tables import CHARTS, RAW_NOTES, REJECTS


def process_shard(work: Work, shard: int, stages: Sequence[str] = STAGES) -> None:
    """Run consecutive `stages`. It is safe to repeat: a stage reads what the one before it saved."""
    home, plan, keys = work.home, work.plan, Keys.of(work.home)
    if (position := STAGES.index(stages[0])) == 0:
        charts = read_charts(work, shard, keys, plan.version if plan.reprocess else None)
        attach_corrections(home, charts)
    else:
        charts = work.restore(f"{shard}.{STAGES[position - 1]}", list[Chart])
    models = load_models(home.model_files, plan.version)
    steps = Stages(models, plan.version)
    rows: dict[Table, list[dict[str, object]]] = defaultdict(list)
    for chart in charts:
        for stage in stages:
            if stage != "problems":
                steps[stage](chart)
                continue
            renderer = Renderer(chart, keys, home.settings.deidentify, models.identifiers)
            for table, row in (*warehouse_rows(chart, renderer, keys, models.files), *_vault_rows(chart, keys)):
                rows[table].append(row)
    if stages[-1] != "problems":
        work.save(f"{shard}.{stages[-1]}", charts)
        return
    segment = new_segment()
    files = {table.name: write_table(home, table, to_arrow(table.columns, rows[table]), segment) for table in rows}
    failures = [_failure(note).message for chart in charts for note in chart.notes if note.failure and note.is_new]
    work.save(f"{shard}.problems", ShardResult(files, len(charts), failures))


def _shard_rows(work: Work, name: str, shard: int) -> Iterator[dict[str, Any]]:
    for path in sorted((work.shards / name / f"shard={shard}").glob("*.parquet")):
        yield from pq.ParquetFile(path).read(use_threads=False).to_pylist()


def read_charts(work: Work, shard: int, keys: Keys, required_version: str | None) -> list[Chart]:
    decode, charts = msgspec.json.decode, dict[str, Chart]()
    for row in _shard_rows(work, "charts", shard):
        chart = charts.setdefault(row["patient_key"], Chart(row["patient_key"], None))
        if row["patient_id"] and keys.patient(row["patient_id"]) == chart.key:
            chart.patient_id = row["patient_id"]
        chart.known += decode(row["known"], type=list[PatientRow])
        chart.problem_keys += decode(row["problem_keys"], type=list[MintedKey])
    for row in _shard_rows(work, "notes", shard):
        note = Note(row["note_key"], row["digest"], decode(row["row"], type=NoteRow), row["is_current"], row["is_new"])
        if row["analysis"] and note.is_current:
            analysis = decode(row["analysis"], type=Analysis)
            note.analysis = analysis if required_version in (None, analysis.version) else None
        charts[row["patient_key"]].notes.append(note)
    for chart in charts.values():
        chart.notes.sort(key=lambda note: note.key)
        chart.known.sort(key=msgspec.json.encode)
        chart.problem_keys.sort(key=lambda minted: (minted.minted_at, minted.key))
    return sorted(charts.values(), key=lambda chart: chart.key)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _failure(note: Note) -> Reject:
    message = f"Note {note.key} could not be processed ({note.failure}) and is not published. Report this fault."
    return Reject(reason="processing_failed", message=message, origin=note.row.source, raw=_json(note.row))


def _vault_rows(chart: Chart, keys: Keys) -> Iterator[TableRow]:
    yield CHARTS, {
        "patient_key": chart.key,
        "patient_id": chart.patient_id,
        "known": _json(chart.known),
        "problem_keys": _json(chart.problem_keys),
    }  # fmt: skip
    for note in chart.notes:
        yield RAW_NOTES, {
            "note_key": note.key,
            "patient_key": chart.key,
            "source": note.row.source,
            "note_id": note.row.note_id,
            "updated_at": note.row.updated_at,
            "deleted": note.row.status == "deleted",
            "digest": note.digest,
            "size": len(note.row.text),
            "row": _json(note.row),
            "analysis": note.analysis and _json(note.analysis),
            "version": note.analysis and note.analysis.version,
        }  # fmt: skip
        if note.failure:
            yield REJECTS, reject_row(_failure(note), keys)
