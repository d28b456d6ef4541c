import click

from care_etl.cli.options import home_option
from care_etl.errors import CareEtlError
from care_etl.home import Home
from care_etl.problems.display import as_json, as_text, as_xml
from care_etl.problems.frames import patient_frames
from care_etl.store.catalog import open_catalog
from care_etl.store.duck import Connection
from care_etl.store.keys import Keys

_WRITERS = {"text": as_text, "json": as_json, "xml": as_xml}
_MOST_PATIENTS = 100


@click.command()
@click.argument("patient_keys", metavar="[PATIENT_KEY]...", nargs=-1)
@click.option("--patient-id", "patient_ids", multiple=True, help="The site's own id. It needs the vault's key.")
@click.option("--all", "unlisted", is_flag=True, help="Also passing symptoms, and problems that were ruled out.")
@click.option("--format", "style", type=click.Choice(list(_WRITERS)), default="text", show_default=True)
@home_option
def command(
    patient_keys: tuple[str, ...], patient_ids: tuple[str, ...], unlisted: bool, style: str, home: Home
) -> None:
    """Print patients' problem lists, each problem with its treatments, causes, proof and evidence.

    The start of a key is enough. With no patient named, it prints every patient of a small warehouse.
    """
    with open_catalog(home) as con:
        named = [*patient_keys, *(Keys.of(home).patient(patient_id) for patient_id in patient_ids)]
        patients = dict.fromkeys(_one_patient(con, start) for start in named) if named else _everyone(con)
        frames = [frame for key in patients for frame in patient_frames(con, key) if unlisted or frame.listed]
    click.echo(_WRITERS[style](frames) or "No problems are listed. --all shows the unlisted ones too.")


def _starting_with(con: Connection, start: str) -> list[str]:
    query = "SELECT DISTINCT patient_key FROM notes WHERE starts_with(patient_key, ?) ORDER BY 1 LIMIT ?"
    return [key for (key,) in con.execute(query, [start, _MOST_PATIENTS + 1]).fetchall()]


def _one_patient(con: Connection, start: str) -> str:
    if len(found := _starting_with(con, start)) > 1:
        raise CareEtlError("Several patients' keys start like that. Give more of the key.")
    if not found:
        raise CareEtlError(
            "No such patient has notes. Give a patient_key from the warehouse, or the site's id with --patient-id; "
            "after a merge, the surviving patient's."
        )
    return found[0]


def _everyone(con: Connection) -> list[str]:
    if len(found := _starting_with(con, "")) > _MOST_PATIENTS:
        raise CareEtlError(
            f"The warehouse has over {_MOST_PATIENTS} patients. Name some, or query problems and problem_frames."
        )
    return found
