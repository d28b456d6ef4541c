"""Sources through the whole command."""

import base64
import json

NOTES = "SELECT text FROM notes ORDER BY text"


def test_postgres_amendments_and_hard_deletes_reach_the_warehouse(site, postgres):
    site.configure("""
        [sources.named.ehr]
        url_env = "NOTES_URL"
        query = "SELECT * FROM notes"
        watermark = "updated_at"
        id_check = true""")
    postgres.execute("""
        CREATE TABLE notes (note_id int, patient_id text, text text, updated_at timestamp);
        INSERT INTO notes VALUES (1, 'p1', 'Has asthma.', '2024-01-01'), (2, 'p1', 'Has gout.', '2024-01-01'),
            (3, 'p2', 'Has eczema.', '2024-01-01'), (4, 'p2', 'Has anemia.', '2024-02-01')""")
    site.cli("run", "ehr")
    postgres.execute("""
        DELETE FROM notes WHERE note_id = 1;
        UPDATE notes SET text = 'Has hypertension.', updated_at = '2024-03-01' WHERE note_id = 2;
        UPDATE notes SET text = 'Behind the watermark.' WHERE note_id = 3""")
    site.cli("run", "ehr")
    assert site.column(NOTES) == ["Has anemia.", "Has eczema.", "Has hypertension."]


def test_flags_mend_a_file_that_fails_without_them(site):
    path = site.folder / "export.csv"
    path.write_bytes("Note ID;Patient ID;Note Date;BODY\r\n1;7;01/02/2024;Has a 2° burn.\r\n".encode("cp1252"))
    assert "--column text=" in site.cli("run", path, succeeds=False).output
    flags = ["--column", "text=BODY", "--encoding", "windows-1252"]
    assert "--date-order" in site.cli("run", path, *flags, succeeds=False).output
    site.cli("run", path, *flags, "--date-order", "dmy")
    assert site.column(NOTES) == ["Has a 2° burn."]


def test_leading_zeros_keep_two_patients_apart(site):
    site.load({"patient_id": "00731", "text": "Has eczema."}, {"patient_id": "731", "text": "Has gout."})
    assert site.column("SELECT count(DISTINCT patient_key) FROM notes") == [2]


def test_control_characters_leave_offsets_right(site):
    site.load({"text": "Alert.\0 Has a headache.\v Resting.\x1a"})
    pairs = site.query(
        "SELECT m.text, n.text[start_char + 1 : end_char] AS found FROM mentions m JOIN notes n USING (note_key)"
    )
    assert pairs and all(pair["text"] == pair["found"] for pair in pairs)


def test_a_fhir_export_with_a_replaced_and_a_broken_document(site):
    def document(note_id, text, **elements):
        content = [{"attachment": {"data": base64.b64encode(text.encode()).decode() or "!"}}]
        fixed = {"resourceType": "DocumentReference", "subject": {"reference": "Patient/p1"}}
        return json.dumps(fixed | {"id": note_id, "content": content} | elements)

    replaces = [{"code": "replaces", "target": {"reference": "DocumentReference/n1"}}]
    lines = [
        document("n1", "Has appendicitis.", status="superseded"),
        document("n2", "Appendicitis was ruled out.", status="current", relatesTo=replaces),
        document("n3", ""),
    ]
    (site.folder / "export.ndjson").write_text("\n".join(lines))
    assert "broken base64" in site.cli("run", site.folder / "export.ndjson").output
    assert site.column(NOTES) == ["Appendicitis was ruled out."]
