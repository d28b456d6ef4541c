"""Merges small files and drops stale rows, so that many small loads read as quickly as one large one."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from care_etl.home import Home
from care_etl.store.duck import Connection
from care_etl.store.manifest import Files, Manifest, path_of
from care_etl.store.parquet import new_file_name, write_query
from care_etl.store.schema import STALE, Table
from care_etl.store.snapshot import ALL_TABLES, open_session
from care_etl.store.vault_tables import CHARTS, RAW_NOTES
from care_etl.store.views import has_rows, live_rows, rows_in, stored_rows

# A size is characters of note text for the by-patient tables, and bytes for the others.
FULL_SIZE = 100_000_000
_SMALL_FILES_ALLOWED = 6
_STALE_SHARE_ALLOWED = 0.3

_SIZES = """
WITH held AS (
    SELECT filename, segment, patient_key, size + 100 AS size FROM {notes}
    UNION ALL SELECT filename, segment, patient_key, 100 FROM {charts}
)
SELECT filename, sum(size), coalesce(sum(size) FILTER (stale.segment IS NULL), 0)
FROM held LEFT JOIN {stale} AS stale USING (segment, patient_key)
GROUP BY filename
"""


def compacted(home: Home, manifest: Manifest, *, budget: float = math.inf, thorough: bool = False) -> Files:
    """The same rows in fewer files. It stops once it has rewritten `budget` characters; later loads do the rest."""
    files = dict(manifest.files)
    with open_session(home) as con:
        stored, live = _sizes(con, home, manifest)
        stale_share = 0 if thorough else _STALE_SHARE_ALLOWED
        wasteful = {name for name in live if stored[name] - live[name] > stale_share * stored[name]}
        for group in _groups(live, wasteful, thorough):
            name = new_file_name()
            for table in (table for table in ALL_TABLES if table.by_patient):
                _merge(con, home, files, table, group, name if any(map(live.get, group)) else None)
            if (budget := budget - sum(live[name] for name in group)) < 0:
                break
        if files != manifest.files and files.get(STALE.name):
            files[STALE.name] = _still_stale(con, home, replace(manifest, files=files))
        for table in (table for table in ALL_TABLES if not table.by_patient):
            sizes = {name: path_of(home, table, name).stat().st_size for name in files.get(table.name, ())}
            for group in _groups(sizes, set(), thorough):
                _merge(con, home, files, table, group, new_file_name())
    return files


def _sizes(con: Connection, home: Home, manifest: Manifest) -> tuple[dict[str, int], dict[str, int]]:
    """What each set of by-patient files holds, with and without its stale rows."""

    def rows(table: Table) -> str:
        paths = [path_of(home, table, name) for name in manifest.files.get(table.name, ())]
        return rows_in(paths, table.stored_columns, with_file_name=True)

    stored = dict.fromkeys(manifest.files.get(CHARTS.name, ()), 0)
    live = stored.copy()
    query = _SIZES.format(notes=rows(RAW_NOTES), charts=rows(CHARTS), stale=stored_rows(home, manifest, STALE))
    for path, stored_size, live_size in con.sql(query).fetchall():
        stored[Path(path).name] += stored_size
        live[Path(path).name] += live_size
    return stored, live


def _groups(sizes: Mapping[str, int], wasteful: set[str], thorough: bool) -> Iterator[list[str]]:
    """The files to rewrite, in their own order, so that a load's shards keep their ranges of patients."""
    small = sorted((name for name in sizes if sizes[name] < FULL_SIZE / 2), key=sizes.__getitem__)
    chosen, total = set(wasteful), 0
    if thorough or len(small) > _SMALL_FILES_ALLOWED:
        # A file joins only others of like size, so a row is rewritten a few times in all, not once a night.
        for count, name in enumerate(small):
            if not thorough and count >= max(2, len(small) - _SMALL_FILES_ALLOWED) and sizes[name] > 2 * total:
                break
            chosen.add(name)
            total += sizes[name]
    groups: list[list[str]] = []
    for name in filter(chosen.__contains__, sizes):
        if not groups or total + sizes[name] > FULL_SIZE:
            groups.append([])
            total = 0
        groups[-1].append(name)
        total += sizes[name]
    return (group for group in groups if len(group) > 1 or group[0] in wasteful)


def _merge(con: Connection, home: Home, files: Files, table: Table, group: list[str], name: str | None) -> None:
    """With no `name`, the group holds no live row and is only dropped."""
    held = files.get(table.name, [])
    if merged := [old for old in held if old in group]:
        files[table.name] = [old for old in held if old not in group]
        if name:
            rows = live_rows(home, Manifest(files=files | {table.name: merged}), table)
            order = f" ORDER BY {', '.join(dict.fromkeys(('patient_key', *table.key)))}" if table.by_patient else ""
            files[table.name].append(write_query(con, home, table, rows + order, name))


def _still_stale(con: Connection, home: Home, manifest: Manifest) -> list[str]:
    stale, charts = stored_rows(home, manifest, STALE), stored_rows(home, manifest, CHARTS)
    con.execute(f"CREATE TABLE still_stale AS FROM {stale} SEMI JOIN {charts} USING (segment, patient_key)")
    return [write_query(con, home, STALE, "still_stale")] if has_rows(con, "still_stale") else []
