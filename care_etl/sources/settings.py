"""The `[sources]` table of the settings file, and the flags that override it."""

import io
from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar, get_args

import click
from msgspec import Meta, Struct, structs

from care_etl.errors import CareEtlError
from care_etl.sources.columns import COLUMNS
from care_etl.sources.rows import Status

DateOrder = Literal["mdy", "dmy"]
Limit = Annotated[int, Meta(gt=0)]
Command = TypeVar("Command", bound=Callable[..., Any])


class Reading(Struct, kw_only=True, forbid_unknown_fields=True):
    """How to read an input. A named source overrides what it sets and inherits the rest."""

    source: str | None = None
    """The feed's name, for rows with no `source` of their own."""
    columns: dict[str, str] = {}
    """Our name for a column, and the input's. An empty name ignores the column."""
    statuses: dict[str, Status] = {}
    date_order: DateOrder | None = None
    encoding: str | None = None
    """For files with no byte-order mark. UTF-8 if not set."""
    line_separator: str | None = None
    """What joins the numbered lines of one note. Nothing if not set."""
    path_pattern: str | None = None
    """What the path of a text file says about its note, such as `{patient_id}/{note_date}_*`."""

    def __post_init__(self) -> None:
        if not self.columns.keys() <= set(COLUMNS):
            unknown = ", ".join(sorted(self.columns.keys() - set(COLUMNS)))
            raise CareEtlError(
                f"Cannot map a column to {unknown}. Write OURS=YOURS, with one of: {', '.join(COLUMNS)}."
            )
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError:
            raise CareEtlError(f"There is no encoding {self.encoding}. Try windows-1252 or utf-16.") from None


class NamedSource(Reading, kw_only=True):
    """Files or a database query that `care-etl run NAME` loads."""

    path: str | None = None
    url: str | None = None
    url_env: str | None = None
    """The environment variable that holds the URL."""
    connection: str | None = None
    """The id of an Airflow connection."""
    password_env: str | None = None
    query: str | None = None
    watermark: str | None = None
    """The query's column that grows whenever a row changes: a time or a whole number."""
    look_back: Annotated[int, Meta(ge=0)] | None = None
    """How far before the watermark to start, in hours (24 if not set) or, for a number, in its units (0)."""
    id_check: bool = False
    max_missing_share: Annotated[float, Meta(ge=0, le=1)] = 0.2
    """An id check that would delete more of the source's notes than this fails instead."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum(place is not None for place in (self.path, self.url, self.url_env, self.connection)) != 1:
            raise CareEtlError("A named source needs exactly one of path, url, url_env and connection.")
        if self.path is None and not self.query:
            raise CareEtlError("A named source that is a database needs a query.")
        if self.path is not None and (self.query or self.watermark or self.id_check):
            raise CareEtlError("A named source with a path cannot have a query, a watermark or an id check.")


class SourceSettings(Reading, kw_only=True):
    max_note_chars: Limit = 1_000_000
    max_row_chars: Limit = 16_000_000
    """The most that is held in memory for one row, markup and attachments included."""
    max_expansion: Limit = 250
    """How many times its own size a compressed file may unpack to."""
    named: dict[str, NamedSource] = {}

    def of_named(self, name: str) -> "SourceSettings":
        named = self.named[name]
        return _overridden(self, {**structs.asdict(named), "source": named.source or name})


AnyReading = TypeVar("AnyReading", bound=Reading)


def _overridden(reading: AnyReading, values: dict[str, Any]) -> AnyReading:
    changes = {
        name: getattr(reading, name) | value if isinstance(value, dict) else value
        for name in Reading.__struct_fields__
        if (value := values.get(name)) is not None
    }
    return type(reading)(**structs.asdict(reading) | changes)


_OPTIONS = (
    click.option("--column", multiple=True, metavar="OURS=YOURS", help="Map a column, such as text=NOTE_BODY."),
    click.option(
        "--source", metavar="NAME", help="The feed that these files belong to. Note ids are unique in a feed."
    ),
    click.option("--date-order", type=click.Choice(get_args(DateOrder)), help="How to read a date like 01/02/2024."),
    click.option("--encoding", metavar="NAME", help="Such as windows-1252.  [default: UTF-8, or by byte-order mark]"),
    click.option("--path-pattern", metavar="PATTERN", help="What a text file's path means, such as '{patient_id}/*'."),
)


def cli_options(command: Command) -> Command:
    """Add the flags that `with_flags` takes."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def with_flags(settings: SourceSettings, **flags: Any) -> SourceSettings:
    pairs = [mapping.partition("=") for mapping in flags.get("column") or ()]
    if not all(equals for _, equals, _ in pairs):
        raise CareEtlError("Write --column as OURS=YOURS, such as --column text=NOTE_BODY.")
    flags["columns"] = {ours.strip(): theirs for ours, _, theirs in pairs}
    # A named source keeps its feed: under another name all of its notes would load a second time.
    named = {name: _overridden(source, flags | {"source": None}) for name, source in settings.named.items()}
    return structs.replace(_overridden(settings, flags), named=named)
