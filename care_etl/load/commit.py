"""Joins a load's segments to the state that it was planned on, and commits the result."""

from importlib.metadata import version

import msgspec
from msgspec import Struct

from care_etl.load.intake import MESSAGES_SHOWN, check_rejects
from care_etl.load.plan import Counts, ShardResult, Work, now
from care_etl.publish.tables import LOADS
from care_etl.store.catalog import commit, live_rows
from care_etl.store.duck import literal
from care_etl.store.keys import Keys
from care_etl.store.manifest import FORMAT, Manifest
from care_etl.store.parquet import to_arrow, write_table
from care_etl.store.schema import STALE
from care_etl.store.snapshot import open_snapshot
from care_etl.store.vault_tables import CHARTS


class LoadSummary(Struct):
    load_id: int
    counts: Counts
    patients: int
    seconds: float
    reject_messages: list[str]


def commit_load(work: Work, base: Manifest) -> LoadSummary:
    """The caller holds the home's lock, and `base` is both the current state and the plan's."""
    home, plan = work.home, work.plan
    results = [work.restore(f"{shard}.problems", ShardResult) for shard in range(len(plan.shard_sizes))]
    failures = [message for result in results for message in result.failures]
    counts, messages = plan.counts, (plan.intake.reject_messages + failures)[:MESSAGES_SHOWN]
    counts.loaded, counts.rejected = counts.loaded - len(failures), counts.rejected + len(failures)
    check_rejects(counts, messages, home.settings.load)

    files = {name: base.files.get(name, []) + plan.new_files.get(name, []) for name in (*base.files, *plan.new_files)}
    for result in results:
        for table, name in result.files.items():
            files.setdefault(table, []).append(name)
    if results and base.files.get(CHARTS.name):
        files[STALE.name] = _stale_files(work, base)

    finished = now()
    seconds = round((finished - plan.intake.started_at).total_seconds(), 2)
    summary = LoadSummary(base.load_id + 1, counts, sum(result.patients for result in results), seconds, messages)
    record = {
        **msgspec.structs.asdict(counts),
        "load_id": summary.load_id,
        "kind": plan.intake.kind,
        "started_at": plan.intake.started_at,
        "finished_at": finished,
        "seconds": seconds,
        "read": counts.read,
        "patients": summary.patients,
        "model_version": plan.version,
        "software_version": version("care-etl"),
    }
    files.setdefault(LOADS.name, []).append(write_table(home, LOADS, to_arrow(LOADS.columns, [record])))
    watermarks = base.watermarks | plan.intake.watermarks
    commit(home, Manifest(summary.load_id, FORMAT, Keys.of(home).fingerprint, files, watermarks))
    return summary


def _stale_files(work: Work, base: Manifest) -> list[str]:
    """The old list of stale rows, with the segments that held this load's patients until now."""
    touched = f"SELECT held_key FROM read_parquet({literal(work.shards / 'touched')}, hive_partitioning = false)"
    with open_snapshot(work.home, base, STALE) as con:
        replaced = (
            f"SELECT segment, patient_key FROM {live_rows(work.home, base, CHARTS)} WHERE patient_key IN ({touched})"
        )
        stale = con.sql(f"FROM stale UNION ALL {replaced}").to_arrow_table()
    return [write_table(work.home, STALE, stale)] if len(stale) else []
