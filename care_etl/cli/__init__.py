"""The `care-etl` command. Each subcommand is the `command` of a module here, imported only when it is used."""

import sys
from importlib import import_module

import click

from care_etl.errors import CareEtlError, describe_safely
from care_etl.process import prepare_process

# name: (module, one line of help)
_COMMANDS = {
    "run": ("run", "Load, process, publish and export notes."),
    "query": ("query", "Print the result of an SQL query on the warehouse."),
    "problems": ("problems", "Print patients' problem lists."),
    "export": ("export", "Send targets the FHIR Conditions that changed."),
    "deidentify": ("deidentify", "De-identify notes: files in, files out."),
    "snapshot": ("snapshot", "Write the warehouse as one self-contained DuckDB file."),
    "pseudonymize": ("pseudonymize", "Give a table of your own the patient keys and date shifts."),
    "status": ("status", "Show freshness, counts, rejects and versions."),
    "rejects": ("rejects", "List or discard the rows that could not be loaded."),
    "replay": ("replay", "Load the rejected rows again."),
    "backfill": ("backfill", "Load a long history in resumable chunks."),
    "reprocess": ("reprocess", "Redo the notes whose model or rule version is old."),
    "rollback": ("rollback", "Return to an earlier load."),
    "purge": ("purge", "Remove patients from every file, for good."),
    "compact": ("compact", "Merge small files and remove expired ones."),
    "install-dags": ("install_dags", "Copy the DAG files into an Airflow deployment."),
    "airflow": ("local_airflow", "Start a local Airflow with the DAGs, on loopback."),
    "annotate": ("annotate", "Label the notes of a JSON Lines file."),
    "evaluate": ("evaluate", "Measure the models on labelled notes."),
    "train": ("train", "Train a published system on labelled notes."),
    "review": ("review", "Read and correct problem lists and notes in the browser."),
    "retrain": ("retrain", "Teach the models this site's corrections."),
    "export-corrections": ("export_corrections", "Write the corrected notes as labelled JSON Lines."),
    "import-icd10cm": ("icd10cm", "Use a newer release of ICD-10-CM."),
    "import-umls": ("umls", "Use your own UMLS release."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{_COMMANDS[cmd_name][0]}").command if cmd_name in _COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except CareEtlError as error:
            raise click.ClickException(str(error)) from None
        except Exception as error:
            # A traceback could quote a note.
            raise click.ClickException(
                f"Stopped by {describe_safely(error)}. No load is left half published."
            ) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="care-etl")
def cli() -> None:
    """Turn clinical notes into a de-identified warehouse of coded problem lists and FHIR Conditions."""


def main() -> None:
    prepare_process()
    sys.exit(cli(prog_name="care-etl"))
