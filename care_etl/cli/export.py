from collections.abc import Iterable

import click

from care_etl.cli.options import home_option
from care_etl.errors import CareEtlError
from care_etl.export.run import export_target, target_names
from care_etl.export.summary import ExportSummary
from care_etl.home import Home


@click.command()
@click.argument("names", metavar="[TARGET]...", nargs=-1)
@home_option
@click.option("--full", is_flag=True, help="Send everything again, changed or not.")
@click.option("--dry-run", is_flag=True, help="Count what would be sent; write and send nothing.")
def command(names: tuple[str, ...], home: Home, full: bool, dry_run: bool) -> None:
    """Send each TARGET the Conditions that changed since its last export.

    With no TARGET, those that `care-etl run` exports. An identified target must be named.
    """
    export_all(home, names or target_names(home), full=full, dry_run=dry_run)


def export_all(home: Home, names: Iterable[str], *, full: bool = False, dry_run: bool = False) -> None:
    """One target's failure does not hold up the others."""
    failures = []
    for name in names:
        try:
            click.echo(_describe(export_target(home, name, full=full, dry_run=dry_run), dry_run=dry_run))
        except CareEtlError as error:
            failures.append(str(error))
    if failures:
        raise CareEtlError("\n".join(failures))


def _describe(summary: ExportSummary, *, dry_run: bool) -> str:
    counts = ", ".join(
        f"{getattr(summary, action):,} {action}" for action in ("new", "updated", "refuted", "withdrawn")
    )
    conditions = f"{summary.sent:,} {'identified ' * summary.identified}Condition{'s' * (summary.sent != 1)} ({counts})"
    if not summary.sent:
        line = f"Target {summary.target} has nothing new."
    elif dry_run:
        line = f"Target {summary.target} would get {conditions}."
    else:
        line = f"Target {summary.target} got {conditions} in {summary.destination}."
    if summary.uncoded:
        line += f" Problems left out for want of a code: {summary.uncoded:,} (text = true sends them)."
    return line
