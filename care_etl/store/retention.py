"""Removes old loads after their grace period, and every file that no retained load lists."""

import fcntl
from datetime import timedelta
from itertools import pairwise

from care_etl.home import Home
from care_etl.store.catalog import catalog_links, drop_uncommitted
from care_etl.store.files import DRAFTS
from care_etl.store.manifest import folder_of, manifest_path, now, read_manifest, retained_loads
from care_etl.store.snapshot import STORED_TABLES


def remove_expired(home: Home) -> None:
    """The caller holds the home's lock, so a file that no manifest lists is not being written."""
    manifests = [read_manifest(home, load_id) for load_id in retained_loads(home)]
    drop_uncommitted(home, manifests[-1].load_id + 1 if manifests else 1)
    oldest, kept = now() - timedelta(days=home.settings.load.retention_days), manifests[-1:]
    for manifest, successor in pairwise(manifests):
        if successor.committed_at > oldest or _has_open_session(home, manifest.load_id):
            kept.append(manifest)
        else:
            (catalog_links(home) / str(manifest.load_id)).unlink(missing_ok=True)
            manifest_path(home, manifest.load_id).unlink()
    for table in STORED_TABLES:
        listed = {name for manifest in kept for name in manifest.files.get(table.name, ())}
        for path in folder_of(home, table).glob("*"):
            if path.name not in listed:
                path.unlink()
    for folder in (home.warehouse, manifest_path(home, 0).parent):
        for path in folder.glob(DRAFTS):
            path.unlink()


def _has_open_session(home: Home, load_id: int) -> bool:
    """DuckDB holds a lock on a database file for as long as it has it open."""
    link = catalog_links(home) / str(load_id)
    if not link.exists():
        return False
    with link.open("r+b") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return True
    return False
