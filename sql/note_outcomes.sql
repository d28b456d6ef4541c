CREATE VIEW note_outcomes AS
WITH found AS (
    SELECT note_key, count(*) AS mentions FROM mentions GROUP BY note_key
)
SELECT note_key, 'done' AS outcome, coalesce(found.mentions, 0) AS mentions, NULL::VARCHAR AS reason
FROM notes LEFT JOIN found USING (note_key)
UNION ALL
SELECT note_key, 'failed', NULL, arg_max(reason, rejected_at)
FROM rejected_rows
WHERE note_key IS NOT NULL
GROUP BY note_key;

COMMENT ON VIEW note_outcomes IS 'One row for each note and outcome. A published note whose amendment was rejected has both.';
COMMENT ON COLUMN note_outcomes.note_key IS 'The note''s pseudonym, the same for every version of it.';
COMMENT ON COLUMN note_outcomes.outcome IS 'done if the note is published, or failed if a version of it was rejected.';
COMMENT ON COLUMN note_outcomes.mentions IS 'How many concepts were found in it, which may be 0; null if it failed.';
COMMENT ON COLUMN note_outcomes.reason IS 'Why its latest rejected version failed.';
