"""The export step, as the CLI and the DAGs call it. Importing this module loads no heavy library."""

from care_etl.errors import CareEtlError, describe_safely
from care_etl.export.settings import DEFAULT_TARGET, Target
from care_etl.export.summary import ExportSummary
from care_etl.home import Home


def targets(home: Home) -> dict[str, Target]:
    found = {DEFAULT_TARGET: Target()} | home.settings.targets
    if found[DEFAULT_TARGET].identified:
        raise CareEtlError(f"The target {DEFAULT_TARGET} cannot be identified. Give that target a name of its own.")
    return found


def target_names(home: Home) -> list[str]:
    """The targets that are exported after every load."""
    return [name for name, target in targets(home).items() if target.is_automatic]


def export_target(home: Home, name: str, *, full: bool = False, dry_run: bool = False) -> ExportSummary:
    """Send the target what changed since its last export. It is safe to repeat, above all after a failure."""
    from care_etl.export.exporter import export
    from care_etl.store.snapshot import published_manifest

    published_manifest(home)  # a mistyped home must not be given a ledger
    if name not in (known := targets(home)):
        raise CareEtlError(f"There is no target {name}. The targets are: {', '.join(known)}.")
    try:
        return export(home, name, known[name], full=full, dry_run=dry_run)
    except Exception as error:
        raise CareEtlError(
            f"The export to {name} is not complete. {describe_safely(error).rstrip('.')}. "
            f"The warehouse is as it was loaded, and `care-etl export {name}` sends what is left."
        ) from None
