from pathlib import Path

import click

from care_etl.cli.options import home_option
from care_etl.home import Home


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@home_option
def command(folder: Path, home: Home) -> None:
    """Use your own UMLS release. FOLDER holds MRCONSO.RRF and MRSTY.RRF, plain or gzipped."""
    from care_etl.systems.umls import import_umls

    imported = import_umls(folder, home)
    click.echo(
        f"Imported {imported.terms:,} terms into {home.root / 'models'}, "
        f"and SNOMED CT concepts for {imported.codes:,} ICD-10-CM codes into {home.root / 'fhir_mappings'}."
    )
