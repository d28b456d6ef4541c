"""Writes the small home that every later release must open: python -m tests.store.stored_home

Run it once for each home format, when that format is released, and never again for that format.
"""

import contextlib
import tarfile
import tempfile
from pathlib import Path

from care_etl.corrections.log import CorrectionLog
from care_etl.corrections.records import SetIdentifier, text_hash
from care_etl.store.keys import Keys
from care_etl.store.manifest import FORMAT
from tests.conftest import Site

FOLDER = Path(__file__).resolve().parent / "homes"
CORRECTED = "Zebra has asthma."
FIRST = (
    {"note_id": "1", "patient_id": "p1", "note_date": "2024-05-01", "text": "Has hypertension."},
    {"note_id": "2", "patient_id": "p2", "text": CORRECTED},
    {"note_id": "3", "patient_id": "p3", "text": "Has eczema."},
    {"note_id": "4", "patient_id": "purged", "text": "Has psoriasis."},
    {"note_id": "5", "patient_id": "p1", "text": "Has anemia.", "status": "sealed"},
)
SECOND = (
    {"note_id": "3", "patient_id": "p3", "status": "deleted", "text": ""},
    {"note_id": "6", "patient_id": "p4", "merged_into": "p1", "text": "Has gout."},
)
_REBUILT = ("warehouse.duckdb", "catalogs", "built-for", "reference")  # they hold paths, or come with the release


def _portable(member):
    if Path(member.name).name in _REBUILT or member.name.endswith(".lock"):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        site = Site(Path())
        site.configure("[load]\nretention_days = 36500\n")
        site.load(*FIRST)
        keys, step = Keys.of(site.home), SetIdentifier(text_hash(CORRECTED), 0, 5, "hospital", "Zebra")
        CorrectionLog(site.home).add(keys.note("default", "2"), keys.patient("p2"), "reviewer", step)
        site.cli("purge", "purged")
        site.load(*SECOND)
        FOLDER.mkdir(exist_ok=True)
        with tarfile.open(FOLDER / f"format-{FORMAT}.tar.gz", "w:gz") as archive:
            archive.add(site.root, filter=_portable)


if __name__ == "__main__":
    main()
