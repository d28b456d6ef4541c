CREATE VIEW omop_note AS
SELECT
    ('0x' || left(note_key, 15))::BIGINT AS note_id,
    ('0x' || left(patient_key, 15))::BIGINT AS person_id,
    note_date,
    NULL::TIMESTAMP AS note_datetime,
    0 AS note_type_concept_id,
    0 AS note_class_concept_id,
    left(note_type, 250) AS note_title,
    text AS note_text,
    0 AS encoding_concept_id,
    0 AS language_concept_id,
    NULL::BIGINT AS provider_id,
    ('0x' || left(encounter_key, 15))::BIGINT AS visit_occurrence_id,
    NULL::BIGINT AS visit_detail_id,
    left(note_type, 50) AS note_source_value,
    NULL::BIGINT AS note_event_id,
    NULL::INTEGER AS note_event_field_concept_id
FROM notes
WHERE note_date IS NOT NULL;

COMMENT ON VIEW omop_note IS 'One row for each dated note, as NOTE of OMOP 5.4, which requires a date.';
COMMENT ON COLUMN omop_note.note_id IS 'The first 15 hexadecimal digits of note_key, as a 64-bit integer.';
COMMENT ON COLUMN omop_note.person_id IS 'The same of patient_key.';
COMMENT ON COLUMN omop_note.note_date IS 'The shifted date.';
COMMENT ON COLUMN omop_note.note_datetime IS 'Null: times are not published.';
COMMENT ON COLUMN omop_note.note_type_concept_id IS '0: the note''s provenance needs the site''s vocabulary.';
COMMENT ON COLUMN omop_note.note_class_concept_id IS '0: map note_source_value with the site''s vocabulary.';
COMMENT ON COLUMN omop_note.note_title IS 'The de-identified note type, cut to 250 characters.';
COMMENT ON COLUMN omop_note.note_text IS 'The de-identified text.';
COMMENT ON COLUMN omop_note.encoding_concept_id IS '0; the text is UTF-8.';
COMMENT ON COLUMN omop_note.language_concept_id IS '0; the models read English.';
COMMENT ON COLUMN omop_note.provider_id IS 'Null: authors are not published.';
COMMENT ON COLUMN omop_note.visit_occurrence_id IS 'The first 15 hexadecimal digits of encounter_key; null without one.';
COMMENT ON COLUMN omop_note.visit_detail_id IS 'Null: no input gives it.';
COMMENT ON COLUMN omop_note.note_source_value IS 'The de-identified note type, cut to 50 characters.';
COMMENT ON COLUMN omop_note.note_event_id IS 'Null: notes are not linked to other records.';
COMMENT ON COLUMN omop_note.note_event_field_concept_id IS 'Null, like note_event_id.';
