import shutil
from pathlib import Path

import click

from care_etl.resources import shipped


@click.command()
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path | None) -> None:
    """Copy the DAG files into FOLDER, by default the dags_folder of Airflow's configuration.

    Repeat it after an upgrade. It replaces the earlier copies, so set schedules in airflow.cfg, not in them.
    """
    if folder is None:
        from airflow.configuration import conf

        folder = Path(conf.get_mandatory_value("core", "dags_folder")).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    for path in sorted(shipped("dags").glob("*.py")):
        shutil.copyfile(path, copy := folder / path.name)
        copy.chmod(0o644)  # Airflow may run as another user, and these hold nothing of a site's
        click.echo(f"Wrote {copy}")
    click.echo("\nSet CARE_ETL_HOME on the workers, then:\n  airflow dags unpause --treat-dag-id-as-regex ^care_etl_")
