CREATE VIEW suspicions AS
WITH suspected AS (
    SELECT problem_key, min(note_date) AS suspected_on, max(note_date) AS last_suspected_on
    FROM problem_evidence
    WHERE role = 'suspects' AND NOT copied_forward AND note_date IS NOT NULL
    GROUP BY problem_key
), statements AS (
    SELECT problem_key, mention_key, note_date, code
    FROM problem_evidence SEMI JOIN suspected USING (problem_key) JOIN problems USING (problem_key)
    WHERE role IN ('affirms', 'recalls') AND NOT copied_forward
), masses AS (
    -- The mass that a cancer began as is among its evidence, and does not state the cancer.
    SELECT mention_key
    FROM mentions
    WHERE mention_key IN (SELECT mention_key FROM statements WHERE code LIKE 'C%') AND coalesce(code, '') NOT LIKE 'C%'
), stated AS (
    SELECT problem_key, min(note_date) AS stated_on
    FROM statements ANTI JOIN masses USING (mention_key)
    GROUP BY problem_key
), charts AS (
    SELECT patient_key, max(note_date) AS last_note_on FROM notes GROUP BY patient_key
)
SELECT
    problem_key,
    patient_key,
    name,
    code,
    suspected_on,
    CASE
        WHEN certainty = 'refuted' THEN 'ruled_out'
        WHEN certainty = 'present' THEN 'confirmed'
        WHEN clinical_status = 'resolved' THEN 'resolved'
        WHEN last_suspected_on > suspected_on THEN 'still_suspected'
        ELSE 'not_followed_up'
    END AS outcome,
    CASE
        WHEN certainty = 'present' THEN coalesce(stated_on, status_noted)
        WHEN certainty = 'refuted' OR clinical_status = 'resolved' THEN status_noted
    END AS decided_on,
    last_note_on
FROM suspected
JOIN problems USING (problem_key)
JOIN charts USING (patient_key)
LEFT JOIN stated USING (problem_key)
WHERE kind = 'disease' AND review IS DISTINCT FROM 'rejected'
    -- A hedge about a disease that was already known is no suspicion.
    AND (stated_on IS NULL OR stated_on > suspected_on OR (stated_on = suspected_on AND certainty != 'present'));

COMMENT ON VIEW suspicions IS 'One row for each disease that a dated note suspected before any note stated it.';
COMMENT ON COLUMN suspicions.problem_key IS 'The row of problems.';
COMMENT ON COLUMN suspicions.patient_key IS 'The patient''s pseudonym.';
COMMENT ON COLUMN suspicions.name IS 'The problem''s name today.';
COMMENT ON COLUMN suspicions.code IS 'Its ICD-10-CM code, if it has one.';
COMMENT ON COLUMN suspicions.suspected_on IS 'The shifted date of the first note that suspects it.';
COMMENT ON COLUMN suspicions.outcome IS 'confirmed, ruled_out, resolved (while in doubt), still_suspected (on a later date too) or not_followed_up.';
COMMENT ON COLUMN suspicions.decided_on IS 'The shifted date of the note that confirmed, ruled out or ended it.';
COMMENT ON COLUMN suspicions.last_note_on IS 'The shifted date of the patient''s latest note. If it is suspected_on, they have not been seen since.';
