"""A manifest lists the files of one load's whole state."""

from pathlib import Path

import msgspec
from msgspec import Struct

from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.store.files import atomically
from care_etl.store.schema import Table

FORMAT = 1


class Manifest(Struct):
    load_id: int = 0
    format: int = 1
    key_fingerprint: str | None = None
    files: dict[str, list[str]] = {}
    """File names by table."""
    watermarks: dict[str, str] = {}


def path_of(home: Home, table: Table, name: str) -> Path:
    return (home.vault if table.in_vault else home.warehouse) / "data" / table.name / name


def manifest_path(home: Home, load_id: int) -> Path:
    return home.vault / "manifests" / f"{load_id}.json"


def read_manifest(home: Home, load_id: int) -> Manifest:
    manifest = msgspec.json.decode(manifest_path(home, load_id).read_bytes(), type=Manifest)
    if manifest.format > FORMAT:
        raise CareEtlError(f"{home.root} has format {manifest.format}, from a newer release. Upgrade care-etl.")
    return manifest


def write_manifest(home: Home, manifest: Manifest) -> None:
    with atomically(manifest_path(home, manifest.load_id)) as draft:
        draft.write_bytes(msgspec.json.encode(manifest))
