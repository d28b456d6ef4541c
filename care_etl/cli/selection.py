"""The options of the commands that work through a part of the notes in chunks."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from typing import Any

import click

from care_etl.operations.selection import CHUNK_NOTES, Selection

_DAY = click.DateTime(["%Y-%m-%d"])


def selection_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command `selection` and `chunk_notes`."""

    @click.option("--since", type=_DAY, help="Only notes of this clinical date or later.")
    @click.option("--until", type=_DAY, help="Only notes of this clinical date or earlier.")
    @click.option("--note-type", "types", multiple=True, metavar="TYPE", help="Only this type; may be repeated.")
    @click.option("--patient", "patients", multiple=True, metavar="ID", help="Only this patient; may be repeated.")
    @click.option(
        "--chunk-notes", type=click.IntRange(1), default=CHUNK_NOTES, show_default=True, help="Notes in each commit."
    )
    @wraps(command)
    def selected(
        since: datetime | None, until: datetime | None, types: tuple[str, ...], patients: tuple[str, ...], **rest: Any
    ) -> None:
        if since and until and since > until:
            raise click.UsageError("--since is after --until.")
        first, last = (moment.date() if moment else None for moment in (since, until))
        command(selection=Selection(first, last, frozenset(types), frozenset(patients)), **rest)

    return selected
