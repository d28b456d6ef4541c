"""Takes saved corrections to the warehouse, and a marked identifier out of everything published before."""

from care_etl.corrections.log import CorrectionLog
from care_etl.export.forget import forget_text
from care_etl.home import Home
from care_etl.load.runner import load_rows
from care_etl.operations.superseded import erase_superseded_rows
from care_etl.store.catalog import current_manifest


def publish_corrections(home: Home) -> None:
    """It is safe to repeat, and finishes what a crash cut short."""
    log = CorrectionLog(home)
    due = log.erasures_due()  # read first, so that the load below covers all of these
    if pending := log.unpublished(current_manifest(home).watermarks):
        load_rows(home, kind="review", patients={correction.patient_key for correction in pending})
    if due:
        patients = {correction.patient_key for correction in due}
        erase_superseded_rows(home, patients)
        forget_text(home, patients)
        log.mark_erased(due[-1].number)
