"""What one export did. It holds no identifier, so it may be printed, logged and passed between tasks."""

from typing import Literal

from msgspec import Struct

Action = Literal["new", "updated", "refuted", "withdrawn"]


class ExportSummary(Struct):
    target: str
    load_id: int
    number: int
    """Counts the target's exports from 1. An export of nothing takes no number."""
    started_at: str
    """In ISO 8601, with a zone."""
    user: str
    identified: bool
    full: bool = False
    destination: str | None = None
    """The folder that was written, or the server's URL."""
    finished: bool = False
    new: int = 0
    updated: int = 0
    refuted: int = 0
    withdrawn: int = 0
    refused: int = 0
    uncoded: int = 0
    """Problems of the changed patients that were left out, as they have no code and the target takes no text."""

    @property
    def sent(self) -> int:
        return self.new + self.updated + self.refuted + self.withdrawn

    def count(self, action: Action) -> None:
        setattr(self, action, getattr(self, action) + 1)
