"""A manifest lists the files of one load's whole state."""

from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct, field

from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.store.files import atomically
from care_etl.store.schema import Table

FORMAT = 1

Files = dict[str, list[str]]
"""File names by table. The by-patient tables share names: files of one name hold the same patients."""


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


class _Versioned(Struct):
    format: int = FORMAT


class Manifest(_Versioned):
    load_id: int = 0
    key_fingerprint: str | None = None
    files: Files = {}
    watermarks: dict[str, str] = {}
    committed_at: datetime = field(default_factory=now)


def folder_of(home: Home, table: Table) -> Path:
    return (home.vault if table.in_vault else home.warehouse) / "data" / table.name


def path_of(home: Home, table: Table, name: str) -> Path:
    return folder_of(home, table) / name


def manifest_path(home: Home, load_id: int) -> Path:
    return home.vault / "manifests" / f"{load_id}.json"


def pending_catalog(home: Home, load_id: int) -> Path:
    """It is written before the load's manifest and renamed after it, so while it exists the load is not committed."""
    return home.warehouse / f".{load_id}.pending"


def retained_loads(home: Home) -> list[int]:
    """The committed loads whose files are still kept, oldest first. Load 0 is the empty state before the first."""
    stored = sorted(int(path.stem) for path in manifest_path(home, 0).parent.glob("[0-9]*.json"))
    return [load_id for load_id in stored if not pending_catalog(home, load_id).exists()]


def read_manifest(home: Home, load_id: int) -> Manifest:
    path = manifest_path(home, load_id)
    try:
        content = path.read_bytes()
        if (found := msgspec.json.decode(content, type=_Versioned).format) > FORMAT:
            raise CareEtlError(f"{home.root} has format {found}, from a newer release. Upgrade care-etl.")
        return msgspec.json.decode(content, type=Manifest)
    except msgspec.DecodeError:
        raise CareEtlError(f"{path} is damaged. Restore the home from a copy.") from None


def write_manifest(home: Home, manifest: Manifest) -> None:
    with atomically(manifest_path(home, manifest.load_id)) as draft:
        draft.write_bytes(msgspec.json.encode(manifest))
