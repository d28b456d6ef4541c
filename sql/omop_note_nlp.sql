CREATE VIEW omop_note_nlp AS
WITH versions AS (
    SELECT model_version, min(finished_at) AS first_used FROM loads GROUP BY model_version
), found AS (
    SELECT
        mentions.*,
        notes.text AS note_text,
        model_version,
        first_used,
        greatest(sentence_start, least(start_char - 100, sentence_end - 250)) AS snippet_start
    FROM mentions
    JOIN notes USING (note_key)
    JOIN versions USING (model_version)
    WHERE note_date IS NOT NULL
)
SELECT
    ('0x' || left(md5(mention_key), 15))::BIGINT AS note_nlp_id,
    ('0x' || left(note_key, 15))::BIGINT AS note_id,
    0 AS section_concept_id,
    substr(note_text, snippet_start + 1, least(sentence_end - snippet_start, 250)) AS snippet,
    start_char::VARCHAR AS "offset",
    left(text, 250) AS lexical_variant,
    0 AS note_nlp_concept_id,
    0 AS note_nlp_source_concept_id,
    'care-etl ' || model_version AS nlp_system,
    first_used::DATE AS nlp_date,
    first_used AS nlp_datetime,
    CASE WHEN coalesce(assertion, 'present') = 'present' AND NOT allergy THEN 'Y' ELSE 'N' END AS term_exists,
    CASE WHEN past THEN 'past' END AS term_temporal,
    concat_ws(
        ';', 'category=' || category, 'assertion=' || assertion, 'icd10cm=' || code, 'section=' || section,
        'relative=' || relative, CASE WHEN allergy THEN 'allergy=true' END
    ) AS term_modifiers
FROM found;

COMMENT ON VIEW omop_note_nlp IS 'One row for each mention in a dated note, as NOTE_NLP of OMOP 5.4.';
COMMENT ON COLUMN omop_note_nlp.note_nlp_id IS 'A 64-bit hash of mention_key.';
COMMENT ON COLUMN omop_note_nlp.note_id IS 'The row of omop_note.';
COMMENT ON COLUMN omop_note_nlp.section_concept_id IS '0; term_modifiers names the section.';
COMMENT ON COLUMN omop_note_nlp.snippet IS 'The sentence, or 250 characters of it around the mention.';
COMMENT ON COLUMN omop_note_nlp."offset" IS 'Where the mention starts in note_text, in characters from 0.';
COMMENT ON COLUMN omop_note_nlp.lexical_variant IS 'The words of the mention, cut to 250 characters.';
COMMENT ON COLUMN omop_note_nlp.note_nlp_concept_id IS '0: a standard concept needs the site''s vocabulary.';
COMMENT ON COLUMN omop_note_nlp.note_nlp_source_concept_id IS '0; term_modifiers gives the ICD-10-CM code to look up.';
COMMENT ON COLUMN omop_note_nlp.nlp_system IS 'care-etl and the version of the models that read the note.';
COMMENT ON COLUMN omop_note_nlp.nlp_date IS 'The day of the first load with that version; the note was read then or later.';
COMMENT ON COLUMN omop_note_nlp.nlp_datetime IS 'The time of that load, in UTC.';
COMMENT ON COLUMN omop_note_nlp.term_exists IS 'N if it is absent, uncertain, hypothetical, someone else''s or an allergen; otherwise Y.';
COMMENT ON COLUMN omop_note_nlp.term_temporal IS 'past if the sentence says that it is over; otherwise null.';
COMMENT ON COLUMN omop_note_nlp.term_modifiers IS 'Those of category, assertion, icd10cm, section, relative and allergy that apply, as name=value;name=value.';
