"""Loads a long history in chunks, each a load of its own, so that it can be stopped and others can load meanwhile."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec import Struct

from care_etl.home import Home
from care_etl.load.commit import LoadSummary
from care_etl.load.plan import Counts, Intake
from care_etl.load.runner import complete, started
from care_etl.operations.selection import CHUNK_NOTES, EVERYTHING, Selection
from care_etl.sources.read import read_inputs
from care_etl.sources.rows import NoteRow, PatientRow, Reject, Row, SourceState, Watermark
from care_etl.sources.settings import SourceSettings
from care_etl.store.keys import Keys
from care_etl.store.snapshot import exclusively

BOOKMARK = "(backfill) "
"""Starts the name of an unfinished backfill's watermark, which lists the chunks that are in."""

_CHUNK_CHARACTERS = 50_000_000  # a chunk is read into memory while other loads have the lock


class _Chunk(Struct):
    rows: list[Row] = []
    left_out: int = 0
    characters: int = 0
    digest: str = ""
    """Of its rows and all before them. The last chunk has none."""


def backfill(
    home: Home,
    inputs: Sequence[str],
    sources: SourceSettings,
    selection: Selection = EVERYTHING,
    chunk_notes: int = CHUNK_NOTES,
) -> Iterator[LoadSummary]:
    """Yields each chunk's load. A repeat reads past the chunks that are in, as far as the input is still the same."""
    with exclusively(home) as base:
        limits = [sorted(selection.note_types), sorted(selection.patient_ids), selection.since, selection.until]
        bookmark = BOOKMARK + Keys.of(home).derive("backfill", *inputs, str(limits))[:8]
        done = base.watermarks.get(bookmark, "").split()
    # It reads a database from the start, and leaves the check for hard deletes to the nightly load.
    state = SourceState(watermarks={}, known_note_ids=lambda source: (), spill=home.work)
    digests: list[str] = []
    for chunk in _chunks(read_inputs(inputs, sources, state), selection, chunk_notes):
        digests.append(chunk.digest)
        if chunk.digest in done:
            continue
        watermarks = {bookmark: " ".join(digests) if chunk.digest else ""}
        intake = Intake("backfill", counts=Counts(excluded=chunk.left_out), watermarks=watermarks)
        intake.is_whole_input = digests == [""]
        with started(home) as (work, base):
            summary = complete(work, base, intake, chunk.rows)
        yield summary


def _chunks(rows: Iterable[Row], selection: Selection, size: int) -> Iterator[_Chunk]:
    chunk, digest = _Chunk(), hashlib.sha256()
    for row in rows:
        if isinstance(row, Watermark):
            # After a part of a source, the nightly load must not take the rest as read.
            chunk.rows += [row] if selection.is_everything else []
        elif isinstance(row, NoteRow | PatientRow) and not selection.admits(row):
            chunk.left_out += 1
        else:
            if len(chunk.rows) >= size or chunk.characters >= _CHUNK_CHARACTERS:
                chunk.digest = digest.hexdigest()[:12]
                yield chunk
                chunk = _Chunk()
            content = msgspec.msgpack.encode(row.raw if isinstance(row, Reject) else row)
            digest.update(content)
            chunk.rows.append(row)
            chunk.characters += len(content)
    yield chunk
