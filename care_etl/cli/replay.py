from typing import Any

import click

from care_etl.cli.options import home_option
from care_etl.cli.progress import progress_bar
from care_etl.cli.rejects import reason_option
from care_etl.cli.run import show_summary
from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.operations.rejects import replay_rejects
from care_etl.sources.settings import cli_options, with_flags


@click.command()
@home_option
@reason_option
@cli_options
def command(home: Home, reasons: tuple[str, ...], **flags: Any) -> None:
    """Load the rejected rows again, under today's settings and these flags."""
    with progress_bar("Loading notes") as progress:
        summary = replay_rejects(home, with_flags(home.settings.sources, **flags), reasons, progress)
    show_summary(home, summary)
    if 0 < summary.counts.rejected == summary.counts.read:
        raise CareEtlError("Every row was rejected again. Correct them at the source, or `care-etl rejects --discard`.")
