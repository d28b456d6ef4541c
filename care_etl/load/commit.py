"""Joins a load's files to the state that it was planned on, and commits the result."""

import shutil
from importlib.metadata import version
from pathlib import Path

import msgspec
from msgspec import Struct

from care_etl.analytics.history import history_files
from care_etl.home import Home
from care_etl.load.plan import Counts, Plan, Work
from care_etl.load.rejects import MESSAGES_SHOWN, check_rejects, rejected_rows, rejects_after
from care_etl.publish.rejected import REJECTED_ROWS
from care_etl.publish.tables import LOADS
from care_etl.store.catalog import commit
from care_etl.store.compaction import compacted
from care_etl.store.files import atomically
from care_etl.store.keys import Keys
from care_etl.store.manifest import Files, Manifest, now, path_of
from care_etl.store.parquet import new_file_name, to_arrow, write_table
from care_etl.store.retention import remove_expired
from care_etl.store.schema import Table
from care_etl.store.snapshot import STORED_TABLES
from care_etl.store.vault_tables import REJECTS


class LoadSummary(Struct):
    load_id: int
    counts: Counts
    patients: int
    seconds: float
    reject_messages: list[str]


def commit_load(work: Work, base: Manifest) -> LoadSummary:
    """The caller holds the home's lock, and `base` is the plan's state, under the current load's number."""
    home, plan, results = work.home, work.plan, work.results
    failures = [message for result in results for message in result.failures]
    counts = plan.counts + Counts(loaded=-len(failures), rejected=len(failures))
    messages = (plan.intake.reject_messages + failures)[:MESSAGES_SHOWN]
    check_rejects(work, plan.intake, counts, messages, processed=True)

    files = _with_new_files(work, base) | {REJECTS.name: rejects_after(work, base)}
    files |= history_files(home, files, plan.intake.patients)
    if plan.intake.kind == "compact":
        files = compacted(home, Manifest(files=files), thorough=True)
    else:
        files = compacted(home, Manifest(files=files), budget=2 * sum(plan.shard_sizes))
    files[REJECTED_ROWS.name] = rejected_rows(work, files)

    seconds = round((now() - plan.intake.started_at).total_seconds(), 2)
    summary = LoadSummary(base.load_id + 1, counts, sum(result.patients for result in results), seconds, messages)
    files[LOADS.name] = [*files.get(LOADS.name, ()), _write_record(home, plan, summary)]
    watermarks = {source: value for source, value in (base.watermarks | plan.intake.watermarks).items() if value}
    fingerprint = Keys.of(home).fingerprint
    commit(home, Manifest(load_id=summary.load_id, key_fingerprint=fingerprint, files=files, watermarks=watermarks))
    remove_expired(home)
    return summary


def _with_new_files(work: Work, base: Manifest) -> Files:
    files, additions, results = dict(base.files), work.plan.additions, work.results
    for table in (table for table in STORED_TABLES if table is not REJECTS):
        new = {result.name: work.output(table, result.name) for result in results if table.name in result.tables}
        new |= {new_file_name(): work.output(table)} if table.name in additions else {}
        for name, path in new.items():
            _copy(work.home, table, name, path)
        files[table.name] = [*files.get(table.name, ()), *new]
    return files


def _copy(home: Home, table: Table, name: str, source: Path) -> None:
    """Not moved: the commit may be retried, and the vault may be on a volume of its own."""
    with atomically(path_of(home, table, name)) as draft:
        shutil.copyfile(source, draft)


def _write_record(home: Home, plan: Plan, summary: LoadSummary) -> str:
    record = {
        **msgspec.structs.asdict(summary.counts),
        "load_id": summary.load_id,
        "kind": plan.intake.kind,
        "started_at": plan.intake.started_at,
        "finished_at": now(),
        "seconds": summary.seconds,
        "read": summary.counts.read,
        "patients": summary.patients,
        "model_version": plan.version,
        "software_version": version("care-etl"),
    }
    return write_table(home, LOADS, to_arrow(LOADS.columns, [record]))
