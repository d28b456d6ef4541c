"""Finds exclusions that match nothing: a slip in one would publish what the site meant to keep out."""

from care_etl.home import Home
from care_etl.store.keys import Keys
from care_etl.store.snapshot import open_snapshot, published_manifest
from care_etl.store.vault_tables import MERGES, PURGED, RAW_NOTES

_HELD_PATIENTS = """
SELECT DISTINCT patient_key
FROM (SELECT patient_key FROM raw_notes UNION ALL SELECT merged_key FROM merges UNION ALL FROM purged)
WHERE patient_key IN ?
"""


def idle_exclusions(home: Home) -> list[str]:
    """A sentence for each setting. Entries go by their place, since a patient's id is an identifier."""
    settings = home.settings.load
    if not settings.exclude_patients and not settings.exclude_note_types:
        return []
    patients = list(map(Keys.of(home).patient, settings.exclude_patients))
    with open_snapshot(home, published_manifest(home), RAW_NOTES, MERGES, PURGED) as con:
        rows = con.execute(_HELD_PATIENTS, [patients or [""]]).fetchall()
        rows += con.sql("SELECT DISTINCT lower(note_type) FROM raw_notes").fetchall()
    held = {value for (value,) in rows}
    wanted = {
        "exclude_patients": patients,
        "exclude_note_types": [name.strip().lower() for name in settings.exclude_note_types],
    }
    return [
        f"No note matches entry {places} of {setting}. An entry must be the whole value, spelt as the source spells it."
        for setting, values in wanted.items()
        if (places := ", ".join(str(place) for place, value in enumerate(values, 1) if value not in held))
    ]
