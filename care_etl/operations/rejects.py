"""Lists, replays and discards the rows that could not be loaded."""

from collections.abc import Collection, Iterator

from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.load.commit import LoadSummary
from care_etl.load.plan import Intake
from care_etl.load.runner import Progress, complete, started, unwatched
from care_etl.sources.read import replay
from care_etl.sources.rows import Reject
from care_etl.sources.settings import SourceSettings
from care_etl.store.catalog import current_manifest, no_warehouse
from care_etl.store.manifest import Manifest
from care_etl.store.snapshot import open_snapshot
from care_etl.store.vault_tables import REJECTS

REJECT_COLUMNS = ("rejected_at", "reason", "message")
"""These quote nothing from a row."""

_WITH_REASON = "FROM rejects WHERE len($reasons) = 0 OR list_contains($reasons, reason)"


def held_rejects(home: Home, reasons: Collection[str] = (), *, raw: bool = False) -> Iterator[tuple[object, ...]]:
    """Oldest first. With `raw`, each ends with where the row came from and the row itself, identifiers and all."""
    columns = ", ".join((*REJECT_COLUMNS, "origin", "raw") if raw else REJECT_COLUMNS)
    with open_snapshot(home, _state(home), REJECTS) as con:
        result = con.execute(f"SELECT {columns} {_WITH_REASON} ORDER BY rejected_at", {"reasons": list(reasons)})
        while batch := result.fetchmany(256):
            yield from batch


def replay_rejects(
    home: Home, sources: SourceSettings, reasons: Collection[str] = (), progress: Progress = unwatched
) -> LoadSummary:
    """Reads them again under today's settings. Those that still fail stay, with their present reason."""
    _state(home)
    with started(home) as (work, base):
        rejects = (
            Reject(reason=str(reason), message=str(message), origin=str(origin), raw=str(raw))
            for _, reason, message, origin, raw in held_rejects(home, reasons, raw=True)
        )
        intake = Intake("replay", retired_reasons=_held_reasons(home, base, reasons))
        return complete(work, base, intake, (replay(reject, sources) for reject in rejects), progress)


def discard_rejects(home: Home, reasons: Collection[str] = ()) -> LoadSummary:
    _state(home)
    with started(home) as (work, base):
        held = _held_reasons(home, base, reasons)
        if not held or set(reasons) - set(held):
            raise CareEtlError("No reject has that reason, so none was discarded. `care-etl rejects` lists them.")
        return complete(work, base, Intake("discard", retired_reasons=held))


def _state(home: Home) -> Manifest:
    """A first load that failed has left rejects, though no warehouse."""
    if not (state := current_manifest(home)).files:
        raise no_warehouse(home)
    return state


def _held_reasons(home: Home, state: Manifest, reasons: Collection[str]) -> list[str]:
    with open_snapshot(home, state, REJECTS) as con:
        rows = con.execute(f"SELECT DISTINCT reason {_WITH_REASON}", {"reasons": list(reasons)}).fetchall()
    return [reason for (reason,) in rows]
