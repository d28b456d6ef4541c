"""Writes an export as a folder of files, which appears whole and only once the ledger has it."""

import os
import shutil
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import BinaryIO

import msgspec

from care_etl.export import bundles
from care_etl.export.changes import Change
from care_etl.export.conditions import Parcel
from care_etl.export.ledger import Ledger
from care_etl.export.mappings import Json
from care_etl.export.settings import Target
from care_etl.export.summary import ExportSummary
from care_etl.export.worklist import WORKLIST, WORKLIST_HEADER, worklist_line
from care_etl.home import Home
from care_etl.store.files import make_folder, sync

MANIFEST = "manifest.json"
_UNFINISHED = ".unfinished"


def target_folder(home: Home, name: str, *, identified: bool) -> Path:
    return (home.vault / "exports" if identified else home.exports) / name


def recover(root: Path, ledger: Ledger) -> None:
    """Finish what a crash left: a folder that the ledger has committed is put in place, and any other removed."""
    for draft in root.glob(f"{_UNFINISHED}-*"):
        if (name := draft.name.removeprefix(f"{_UNFINISHED}-")) == ledger.fact("last folder"):
            draft.rename(root / name)
            sync(root)
        else:
            shutil.rmtree(draft)


def write_folder(root: Path, changes: Iterable[Change], target: Target, ledger: Ledger, summary: ExportSummary) -> None:
    """The caller commits the ledger and then calls `recover`."""
    # A receiver may have moved an earlier folder away, so its name is never used again.
    taken = {Path(earlier.destination or "").name for earlier in ledger.history()}
    names = (f"{summary.load_id}-{n}" if n > 1 else str(summary.load_id) for n in count(1))
    name = next(name for name in names if name not in taken and not (root / name).exists())
    draft = root / f"{_UNFINISHED}-{name}"
    make_folder(draft)
    with ExitStack() as stack:
        files = _Files(draft, target, stack)
        for change in changes:
            files.add(change)
            ledger.record(change.entry)
            summary.count(change.action)
        files.finish(summary)
    for path in (*draft.iterdir(), draft, root):
        sync(path)
    ledger.set_fact("last folder", name)
    summary.destination = str(root / name)


def bulk_outputs(counts: Mapping[str, int]) -> list[dict[str, object]]:
    """The URLs are relative to the manifest, so that the folder can be moved."""
    return [{"type": kind, "url": f"{kind}.ndjson", "count": lines} for kind, lines in sorted(counts.items()) if lines]


class _Files:
    def __init__(self, folder: Path, target: Target, stack: ExitStack) -> None:
        self._folder, self._target, self._stack = folder, target, stack
        self._streams: dict[str, BinaryIO] = {}
        self._lines = Counter[str]()
        self._patient, self._stubs = "", set[str]()
        self._unbundled, self._bundle_numbers = list[tuple[Parcel, list[Json]]](), count(1)

    def add(self, change: Change) -> None:
        parcel, formats = change.parcel, self._target.file_formats
        if change.entry.patient_key != self._patient:
            self._patient, self._stubs = change.entry.patient_key, set()
        new_stubs = [stub for stub in parcel.stubs if bundles.address(stub) not in self._stubs]
        self._stubs.update(map(bundles.address, new_stubs))
        if "ndjson" in formats:
            for resource in (*new_stubs, parcel.condition, parcel.provenance):
                self._stream(f"{resource['resourceType']}.ndjson").write(msgspec.json.encode(resource) + b"\n")
                self._lines[resource["resourceType"]] += 1
        if "bundles" in formats:
            self._unbundled.append((parcel, new_stubs))
            if len(self._unbundled) == bundles.parcels_in_a_bundle(self._target):
                self._write_bundles()
        if "worklist" in formats:
            self._stream(WORKLIST, WORKLIST_HEADER).write(worklist_line(change))

    def finish(self, summary: ExportSummary) -> None:
        if self._unbundled:
            self._write_bundles()
        if self._lines:
            manifest = {
                "transactionTime": summary.started_at,
                "request": f"urn:care-etl:export:{summary.target}:{summary.number}",
                "requiresAccessToken": False,
                "output": bulk_outputs(self._lines),
                "error": [],
            }
            self._stream(MANIFEST).write(msgspec.json.encode(manifest))

    def _write_bundles(self) -> None:
        parcels = [parcel for parcel, _ in self._unbundled]
        stubs = {bundles.address(stub): stub for parcel in parcels for stub in parcel.stubs}
        references = {key: bundles.search(stub) for key, stub in stubs.items()}
        unsent = (stub for _, new_stubs in self._unbundled for stub in new_stubs)
        bodies = [
            bundles.stub_bundle(some, references)
            for some in bundles.batched(unsent, bundles.stubs_in_a_bundle(self._target))
        ]
        for body in (*bodies, bundles.condition_bundle(parcels, references, self._target)):
            with self._create(f"bundle-{next(self._bundle_numbers):04}.json") as file:
                file.write(body)
        self._unbundled = []

    def _stream(self, name: str, header: bytes = b"") -> BinaryIO:
        if name not in self._streams:
            self._streams[name] = self._stack.enter_context(self._create(name))
            self._streams[name].write(header)
        return self._streams[name]

    def _create(self, name: str) -> BinaryIO:
        mode = 0o600 if self._target.identified else 0o640
        return open(self._folder / name, "xb", opener=lambda path, flags: os.open(path, flags, mode))
