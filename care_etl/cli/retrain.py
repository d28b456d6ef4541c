import getpass
from pathlib import Path

import click
import msgspec

from care_etl.cli.options import home_option
from care_etl.cli.output import counted, print_rows
from care_etl.errors import CareEtlError
from care_etl.home import Home

_NEXT = "Notes that are already loaded keep their results until `care-etl reprocess`."


@click.command()
@click.argument("labelled", metavar="[LABELLED]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@home_option
@click.option("--rollback", is_flag=True, help="Remove the retrained model in use, and go back to the one before it.")
def command(labelled: tuple[Path, ...], home: Home, rollback: bool) -> None:
    """Teach the models this site's corrections, and any LABELLED notes (JSON Lines, brat or i2b2).

    A model that lowers identifier recall, or forgets, is refused.
    """
    from care_etl.retrain.runner import retrain, roll_back

    if rollback:
        if labelled:
            raise click.UsageError("--rollback takes no labelled notes.")
        click.echo(f"Site model {roll_back(home)} is removed. {_in_use(home)} {_NEXT}")
        return
    card = retrain(home, getpass.getuser(), labelled)
    print_rows(("notes", "figure", "cases", "before", "after"), map(msgspec.structs.astuple, card.figures))
    if card.refusals:
        raise CareEtlError(
            f"The new model is refused. {' '.join(card.refusals)} {_in_use(home)} "
            "Look for wrong or missing labels in the notes that it learned from."
        )
    click.echo(f"\nLearned from {counted(card.notes, 'note')} in {card.seconds:.0f} s. {_in_use(home)} {_NEXT}")


def _in_use(home: Home) -> str:
    number = home.site_models.in_use()
    return f"Site model {number} is in use." if number else "The shipped model is in use."
