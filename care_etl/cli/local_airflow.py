import signal
from contextlib import suppress
from pathlib import Path

import click

from care_etl.cli.options import home_option
from care_etl.home import Home
from care_etl.scheduler.local import LocalAirflow


@click.command()
@home_option
@click.option("--port", default=8080, show_default=True, type=click.IntRange(1, 65535))
@click.option(
    "--folder",
    default="care-etl-airflow",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="For Airflow's own database and logs.",
)
def command(home: Home, port: int, folder: Path) -> None:
    """Start an Airflow on loopback with the DAGs switched on, to try them. Ctrl-C stops it."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    click.echo("Starting Airflow...")
    with suppress(KeyboardInterrupt), LocalAirflow(folder, port) as airflow:
        airflow.environment["CARE_ETL_HOME"] = str(home.root)
        airflow.start()
        click.echo(
            f"Airflow is at {airflow.url}. Trigger care_etl_load there to load notes into {home.root}.\n"
            f"The user is admin, and its password is in {airflow.folder}/simple_auth_manager_passwords.json.generated."
        )
        airflow.wait_until(lambda: False)
