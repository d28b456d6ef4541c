"""A load between its start and its commit. Its folder is in the vault, and any worker can pick it up by name."""

import secrets
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct, field

from care_etl.home import Home
from care_etl.store.files import atomically

STAGES = ("deidentify", "categories", "assertions", "relations", "problems")
_Saved = TypeVar("_Saved")


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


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


class Intake(Struct):
    """What reading the inputs gave, before it is compared with the vault."""

    kind: str = "run"
    started_at: datetime = field(default_factory=now)
    counts: Counts = field(default_factory=Counts)
    reject_messages: list[str] = []
    """The first few; they are safe to show."""
    watermarks: dict[str, str] = {}


class Plan(Struct):
    intake: Intake
    base: int
    """The load that this one builds on."""
    version: str
    counts: Counts
    shard_sizes: list[int]
    """Characters of text in each shard."""
    new_files: dict[str, list[str]]
    """Files to add to the tables that are not kept by patient."""
    reprocess: bool = False
    """Read again the notes whose version is old."""


class ShardResult(Struct):
    files: dict[str, str]
    patients: int
    failures: list[str]
    """A message for each new note that a stage could not process."""


@dataclass(frozen=True)
class Work:
    home: Home
    name: str

    @classmethod
    def start(cls, home: Home) -> "Work":
        home.create()
        work = cls(home, f"{now():%Y%m%dT%H%M%S}-{secrets.token_hex(4)}")
        work.folder.mkdir()
        return work

    @property
    def folder(self) -> Path:
        return self.home.work / self.name

    @property
    def shards(self) -> Path:
        """Everything that depends on the plan."""
        return self.folder / "shards"

    @property
    def plan(self) -> Plan:
        return self.restore("plan", Plan)

    def restore(self, name: str, kind: type[_Saved]) -> _Saved:
        return msgspec.msgpack.decode((self.shards / name).read_bytes(), type=kind)

    def save(self, name: str, value: object) -> None:
        with atomically(self.shards / name) as draft:
            draft.write_bytes(msgspec.msgpack.encode(value))

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
