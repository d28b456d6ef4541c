"""Tracks how far a query has been read."""

import hashlib
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from care_etl.errors import CareEtlError
from care_etl.sources.settings import NamedSource

_LOOK_BACK_HOURS = 24
_ZONES_AHEAD_OF_UTC = timedelta(hours=14)


class Progress:
    """A watermark holds only for the query that made it: a changed query may select older rows, so it starts over."""

    def __init__(self, source: NamedSource, stored: str | None, label: str) -> None:
        self._source = source
        self._label = label
        query = " ".join(f"{source.watermark} {source.query}".split())
        self._suffix = f" of query {hashlib.sha256(query.encode()).hexdigest()[:8]}"
        self._highest: int | datetime | None = None
        if stored and stored.endswith(self._suffix):
            self.see(stored.removesuffix(self._suffix))
        self.since = self._look_back()

    @property
    def value(self) -> str | None:
        return None if self._highest is None else f"{self._highest}{self._suffix}"

    def see(self, cell: object) -> None:
        if cell is None:
            return
        mark = self._mark(cell)
        if isinstance(mark, datetime) and _utc(mark) > datetime.now(UTC) + _ZONES_AHEAD_OF_UTC:
            return  # one mistyped year would hide every later row
        if self._highest is None or _rank(mark) > _rank(self._highest):
            self._highest = mark

    def _mark(self, cell: object) -> int | datetime:
        if isinstance(cell, int | float | Decimal) or (isinstance(cell, str) and cell.isdecimal()):
            return int(cell)
        try:
            return datetime.fromisoformat(cell.isoformat() if isinstance(cell, date) else str(cell))
        except ValueError:
            raise CareEtlError(
                f"{self._label}: its watermark is not a time or a number. Cast it in the query."
            ) from None

    def _look_back(self) -> int | datetime | None:
        distance = self._source.look_back
        if isinstance(self._highest, datetime):
            return self._highest - timedelta(hours=_LOOK_BACK_HOURS if distance is None else distance)
        return None if self._highest is None else self._highest - (distance or 0)


def _utc(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _rank(mark: int | datetime) -> float:
    return _utc(mark).timestamp() if isinstance(mark, datetime) else mark
