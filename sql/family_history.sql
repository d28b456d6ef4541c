CREATE VIEW family_history AS
WITH others AS (
    FROM mentions
    WHERE assertion = 'someone_else' AND category IN ('disease', 'symptom')
        AND NOT regexp_matches(coalesce(relative, ''), 'wife|husband|spouse|partner|friend|mate\b|worker|colleague|contact', 'i')
), in_context AS (
    SELECT
        others.*,
        note_date,
        substr(notes.text, sentence_start + 1, sentence_end - sentence_start) AS sentence,
        -- "No cancer, but mother had gout" denies only the cancer.
        regexp_replace(lower(left(sentence, start_char - sentence_start)), '(?s).*(;|\b(but|except|other than)\b)', '')
            AS before,
        lower(substr(sentence, end_char - sentence_start + 1)) AS after
    FROM others JOIN notes USING (note_key)
)
SELECT mention_key, note_key, patient_key, note_date, relative, text AS condition, icd_terms.code, sentence
FROM in_context
LEFT JOIN icd_terms ON term = lower(text)
WHERE (relative IS NOT NULL OR section = 'family_history' OR regexp_matches(sentence, '\bfam(il|\b)|\bfm?hx?\b', 'i'))
    -- The assertion someone_else also covers "no family history of cancer".
    AND NOT regexp_matches(before, '\b(no|not|none|never|nil|neither|without|negative|neg|denie[sd])\b|n''t\b')
    AND NOT regexp_matches(after, '^\s*[:?-]\s*(no|none|nil|negative|neg|denie[sd])\b');

COMMENT ON VIEW family_history IS 'One row for each mention of a relative''s problem. Denials, spouses and friends are left out.';
COMMENT ON COLUMN family_history.mention_key IS 'The row of mentions.';
COMMENT ON COLUMN family_history.note_key IS 'The note that says so.';
COMMENT ON COLUMN family_history.patient_key IS 'The pseudonym of the patient, not of the relative.';
COMMENT ON COLUMN family_history.note_date IS 'The note''s shifted date.';
COMMENT ON COLUMN family_history.relative IS 'Such as mother; null if the note does not say.';
COMMENT ON COLUMN family_history.condition IS 'The note''s words.';
COMMENT ON COLUMN family_history.code IS 'The condition''s own ICD-10-CM code, not a Z code; null unless icd_terms has these very words.';
COMMENT ON COLUMN family_history.sentence IS 'The de-identified sentence that holds the mention.';
