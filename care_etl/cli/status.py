import click
import msgspec

from care_etl.cli.options import home_option
from care_etl.cli.output import counted, print_rows
from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.load.plan import Counts
from care_etl.operations.status import Status, read_status

_NEXT_STEPS = {
    "purge": "A purge is unfinished. If it is not running, `care-etl purge`, with no id, finishes it.",
    "backfill": "A backfill is unfinished. If it is not running, repeat its command.",
    "scheduled load": "A scheduled load has started and is not yet published.",
}


@click.command()
@home_option
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--max-age", type=click.FloatRange(0), metavar="HOURS", help="Fail if the last run is older than this.")
def command(home: Home, style: str, max_age: float | None) -> None:
    """Show how fresh the warehouse is, what it holds, what was rejected, and which versions made it."""
    status = read_status(home)
    if style == "json":
        click.echo(msgspec.json.format(msgspec.json.encode(status)))
    else:
        _print(status)
    if max_age is not None and (status.hours_since_run is None or status.hours_since_run > max_age):
        raise CareEtlError(f"No inputs have been loaded in the last {max_age:g} hours.")


def _print(status: Status) -> None:
    last_run = status.last_run_at and f"{status.last_run_at:%Y-%m-%d %H:%M} UTC, {status.hours_since_run:.1f} hours ago"
    outdated = f"; {status.outdated_notes:,} outdated (`care-etl reprocess`)" if status.outdated_notes else ""
    lines = {
        "Last run": last_run or "never",
        "Published": f"{counted(status.notes, 'note')} of {counted(status.patients, 'patient')}",
        "Problems": f"{status.active_problems:,} active",
        "Not published": _listed(status.unpublished_notes),
        "Rejects": _listed(status.rejects) + (" (`care-etl rejects`)" if status.rejects else ""),
        "Purged ids": f"{status.purged_ids:,}",
        "Models": f"version {status.model_version}{outdated}",
        "Home": f"format {status.home_format}, at load {status.load_id}",
        "Rollback": f"as far as load {status.retained_loads[0]}",
        **{f"Source {name}": f"read up to {value}" for name, value in status.watermarks.items()},
    }
    for label, value in lines.items():
        click.echo(f"{label + ':':<14} {value}")
    for name in status.unfinished:
        click.echo(_NEXT_STEPS[name])
    click.echo()
    columns = ("read", *Counts.__struct_fields__, "seconds")
    rows = [
        (load["load_id"], load["kind"], f"{load['finished_at']:%Y-%m-%d %H:%M}", *map(load.get, columns))
        for load in status.recent_loads
    ]
    print_rows(("load", "kind", "finished", *columns), rows)


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items()) or "none"
