"""One export of one target, from the lock on its ledger to the line in the log."""

import getpass
import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

import msgspec

from care_etl.errors import CareEtlError
from care_etl.export import problems
from care_etl.export.changes import Change, Changes
from care_etl.export.conditions import Conditions
from care_etl.export.folders import recover, target_folder, write_folder
from care_etl.export.ledger import Ledger, open_ledger
from care_etl.export.log import audit, publish_log
from care_etl.export.mappings import Mappings, mapping_files
from care_etl.export.pending import mark_pending, mark_seen
from care_etl.export.settings import Target
from care_etl.export.summary import ExportSummary
from care_etl.home import Home
from care_etl.resources import content_hash
from care_etl.store.catalog import current_manifest
from care_etl.store.keys import Keys
from care_etl.store.manifest import Manifest
from care_etl.store.schema import STALE
from care_etl.store.snapshot import open_snapshot
from care_etl.store.vault_tables import CHARTS


def export(home: Home, name: str, target: Target, *, full: bool, dry_run: bool) -> ExportSummary:
    with open_ledger(home, name) as ledger:
        # Read under the lock, so that an export that waited cannot follow a newer one with older rows.
        manifest, keys = current_manifest(home), Keys.of(home)
        if manifest.key_fingerprint != keys.fingerprint:
            raise CareEtlError("The warehouse was made with another key. Set CARE_ETL_KEY to that key, or unset it.")
        root = target_folder(home, name, identified=target.identified)
        recover(root, ledger)
        _bind(ledger, target, full=full)
        started = datetime.now(UTC).isoformat(timespec="seconds")
        number = ledger.next_number()
        summary = ExportSummary(name, manifest.load_id, number, started, _user(), target.identified, full)
        recipe, state = _recipe(home, target), _state(manifest)
        if not full and (ledger.fact("recipe"), ledger.fact("state")) == (recipe, state) and not ledger.pending("", 1):
            return msgspec.structs.replace(summary, finished=True)

        conditions = Conditions(target, keys, Mappings(home), years_only=home.settings.deidentify.dates == "year")
        with open_snapshot(home, manifest, *problems.TABLES) as con:
            if full:
                ledger.doubt_everything()
            mark_pending(con, home, manifest, ledger, everyone=full or ledger.fact("recipe") != recipe)
            changes = Changes(target, ledger, conditions, summary).find(con)
            if dry_run:
                for change in changes:
                    summary.count(change.action)
                return summary
            ledger.set_fact("recipe", recipe)
            ledger.set_fact("state", "")
            ledger.commit()
            mark_seen(con, ledger)
            ledger.set_fact("state", state)
            audit(home, summary)
            try:
                _deliver(changes, root, target, ledger, summary)
            finally:
                ledger.rollback()
                recover(root, ledger)
                audit(home, summary)
                publish_log(home, name, ledger.history())
    return summary


def _deliver(changes: Iterator[Change], root: Path, target: Target, ledger: Ledger, summary: ExportSummary) -> None:
    refusals = None
    if first := next(changes, None):
        if target.server:
            # Imported here: nothing that can use the network is loaded unless a server is configured.
            from care_etl.export.delivery import Delivery

            refusals = Delivery(target, target.server, ledger, summary).send(chain([first], changes))
        else:
            write_folder(root, chain([first], changes), target, ledger, summary)
    summary.finished = True
    if first:
        ledger.log(summary)
    ledger.clear_pending()
    ledger.add_pending(refusals.patient_keys if refusals else ())
    ledger.commit()
    if refusals:
        raise CareEtlError(
            f"The server accepted {summary.sent:,} Conditions and refused {summary.refused:,}: {refusals}"
        )


def _bind(ledger: Ledger, target: Target, *, full: bool) -> None:
    """A ledger describes one receiver, under one identity."""
    receiver = target.server.url.rstrip("/") if target.server else "files"
    if ledger.has_entries():
        if ledger.fact("identity") != target.identity:
            raise CareEtlError(
                f"It has been sent {ledger.fact('identity')} Conditions, which must not be mixed with "
                f"{target.identity} ones. Set identity back, and add a target with another name."
            )
        if ledger.fact("receiver") != receiver:
            if not full:
                raise CareEtlError(
                    f"Its destination was {ledger.fact('receiver')}. "
                    "Set that back, or export once with --full to fill the new one."
                )
            ledger.drop_withdrawn()  # they would tell the new receiver of patients who are none of its business
    ledger.set_fact("identity", target.identity)
    ledger.set_fact("receiver", receiver)


def _recipe(home: Home, target: Target) -> str:
    """A hash of everything, other than the problems, that decides what is sent."""
    files = [
        *mapping_files(home),
        *home.model_files.all("code_set.npz", "codes_*"),
        *sorted(Path(__file__).parent.glob("*.py")),
    ]
    return _hash(content_hash(files), target, home.settings.deidentify.dates)


def _state(manifest: Manifest) -> str:
    return _hash(manifest.files.get(CHARTS.name), manifest.files.get(STALE.name))


def _hash(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
