"""Reads notes from the vault with their corrections applied, for the review pages, retraining and export."""

from collections.abc import Iterator

import msgspec

from care_etl.chart import Analysis, Chart, Note
from care_etl.corrections.concepts import corrected_analysis
from care_etl.corrections.identifiers import corrected_identifiers
from care_etl.corrections.log import CorrectionLog
from care_etl.corrections.records import NoteStep
from care_etl.corrections.verdicts import note_review
from care_etl.deidentify.offsets import with_tags
from care_etl.home import Home
from care_etl.records import LabelledNote
from care_etl.sources.rows import NoteRow
from care_etl.store.catalog import current_manifest
from care_etl.store.snapshot import open_snapshot
from care_etl.store.vault_tables import RAW_NOTES

NOTE_COLUMNS = "note_key, digest, row, analysis"


def vault_note(key: str, digest: str, row: str, analysis: str) -> Note:
    """From `NOTE_COLUMNS` of a published note's row in `raw_notes`."""
    decode = msgspec.json.decode
    return Note(key, digest, decode(row, type=NoteRow), True, analysis=decode(analysis, type=Analysis))


def labelled(chart: Chart, note: Note) -> LabelledNote:
    """At raw offsets. It reflects corrections that no load has published yet."""
    assert note.analysis
    analysis = corrected_analysis(chart, note, note.analysis)
    _, to_tagged = with_tags(note.row.text, analysis.identifiers)
    identifiers = corrected_identifiers(chart, note, analysis.identifiers)
    concepts = to_tagged.inverse().concepts(analysis.concepts or [])
    return LabelledNote(note.key, note.row.text, identifiers, concepts, analysis.relations)


def corrected_notes(home: Home) -> Iterator[LabelledNote]:
    """Every current note that a reviewer has corrected or checked, the latest first."""
    standing = CorrectionLog(home).standing()
    keys = [key for key, corrections in standing.items() if isinstance(corrections[-1].step, NoteStep)]
    if not keys:
        return
    with open_snapshot(home, current_manifest(home), RAW_NOTES) as con:
        query = f"SELECT {NOTE_COLUMNS} FROM raw_notes WHERE note_key IN (SELECT unnest(?)) AND analysis IS NOT NULL"
        rows = con.execute(query, [keys]).fetchall()
    for row in sorted(rows, key=lambda row: -standing[row[0]][-1].number):
        note = vault_note(*row)
        chart = Chart("", None, corrections={note.key: standing[note.key]})
        if note_review(chart, note) != "reopened":
            yield labelled(chart, note)
