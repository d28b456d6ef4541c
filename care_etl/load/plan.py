"""A load between its start and its commit. Its folder is in the vault, and any worker can pick it up by name."""

import secrets
import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct, field

from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.store.files import atomically
from care_etl.store.manifest import now
from care_etl.store.schema import Table

STAGES = ("deidentify", "categories", "assertions", "relations", "problems")
_Saved = TypeVar("_Saved")


class Counts(Struct):
    """What became of each row."""

    loaded: int = 0
    unchanged: int = 0
    superseded: int = 0
    deleted: int = 0
    excluded: int = 0
    rejected: int = 0

    @property
    def read(self) -> int:
        return sum(msgspec.structs.astuple(self))

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*map(sum, zip(msgspec.structs.astuple(self), msgspec.structs.astuple(other), strict=True)))


class Intake(Struct):
    """What a load was given, before it is compared with the vault."""

    kind: str = "run"
    started_at: datetime = field(default_factory=now)
    counts: Counts = field(default_factory=Counts)
    reject_messages: list[str] = []
    """The first few; they are safe to show."""
    watermarks: dict[str, str] = {}
    """An empty value removes one."""
    patients: list[str] = []
    """The keys of patients to rebuild even if no row touches them."""
    redo: str = "false"
    """An SQL condition on `raw_notes`: those patients' notes that the models must read again."""
    is_whole_input: bool = True
    """False for a chunk of a backfill or a reprocess, which may well hold one bad row and no other."""
    purged: list[str] = []
    retired_reasons: list[str] = []
    """Held rejects with these reasons are dropped, unless this load rejects them again."""


class Plan(Struct):
    intake: Intake
    base: int
    """The load that this one builds on."""
    version: str
    counts: Counts
    shard_sizes: list[int]
    """Characters of text in each shard."""
    additions: list[str]
    """The tables, not kept by patient, that the plan has new rows for."""


class ShardResult(Struct):
    name: str
    """Of its file in each of `tables`."""
    tables: list[str]
    patients: int
    failures: list[str]
    """A message for each new note that a stage could not process."""


@dataclass(frozen=True)
class Work:
    home: Home
    name: str

    @classmethod
    def start(cls, home: Home) -> "Work":
        work = cls(home, f"{now():%Y%m%dT%H%M%S}-{secrets.token_hex(4)}")
        work.folder.mkdir(0o700)
        return work

    @property
    def folder(self) -> Path:
        return self.home.work / self.name

    @property
    def shards(self) -> Path:
        """Everything that depends on the plan."""
        return self.folder / "shards"

    @property
    def detached(self) -> Path:
        """Marks a load that lives on in other processes, without the home's lock."""
        return self.folder / "detached"

    @property
    def carried(self) -> Path:
        """Rows of `charts` that a rollback brings along from the present."""
        return self.folder / "carried.parquet"

    @property
    def plan(self) -> Plan:
        return self.restore("plan", Plan)

    @property
    def results(self) -> list[ShardResult]:
        return [self.restore(f"{shard}.{STAGES[-1]}", ShardResult) for shard in range(len(self.plan.shard_sizes))]

    def staged(self, name: str) -> Path:
        return self.folder / f"{name}.parquet"

    def output(self, table: Table, name: str = "plan.parquet") -> Path:
        """Nothing leaves the work folder before the commit."""
        return self.shards / f"{table.name}.{name}"

    def outputs(self, table: Table) -> list[Path]:
        return [self.output(table, result.name) for result in self.results if table.name in result.tables]

    def restore(self, name: str, kind: type[_Saved]) -> _Saved:
        if not self.folder.exists():
            raise CareEtlError(
                f"Load {self.name} is no longer under way: it was published, or removed by a purge or for being idle. "
                "Start a new run; that is always safe."
            )
        return msgspec.msgpack.decode((self.shards / name).read_bytes(), type=kind)

    def save(self, name: str, value: object) -> None:
        with atomically(self.shards / name, parents=False) as draft:  # a purged folder must stay gone
            draft.write_bytes(msgspec.msgpack.encode(value))

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
