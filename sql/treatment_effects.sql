CREATE VIEW treatment_effects AS
WITH blamed AS (
    FROM problem_links WHERE slot = 'cause' AND other_problem_key IS NULL
), allergens AS (
    SELECT mention_key FROM mentions WHERE allergy OR section = 'allergies'
)
SELECT
    problem_key,
    blamed.patient_key,
    mention_key,
    note_date,
    lower(blamed.name) AS treatment,
    problems.name AS effect,
    code,
    certainty,
    allergens.mention_key IS NOT NULL OR regexp_matches(problems.name, 'allerg|anaphyla', 'i') AS allergy
FROM blamed
JOIN problems USING (problem_key)
LEFT JOIN allergens USING (mention_key)
WHERE certainty != 'refuted' AND review IS DISTINCT FROM 'rejected';

COMMENT ON VIEW treatment_effects IS 'One row for each problem and mention of a drug or other treatment that is said to have caused it. Risks and warnings are left out.';
COMMENT ON COLUMN treatment_effects.problem_key IS 'The problem that was caused.';
COMMENT ON COLUMN treatment_effects.patient_key IS 'The patient''s pseudonym.';
COMMENT ON COLUMN treatment_effects.mention_key IS 'The mention of the treatment.';
COMMENT ON COLUMN treatment_effects.note_date IS 'The shifted date of the note that says so.';
COMMENT ON COLUMN treatment_effects.treatment IS 'The note''s words in lower case; a brand and its generic name stay apart.';
COMMENT ON COLUMN treatment_effects.effect IS 'The problem''s name.';
COMMENT ON COLUMN treatment_effects.code IS 'The problem''s ICD-10-CM code, if it has one.';
COMMENT ON COLUMN treatment_effects.certainty IS 'Whether the problem is present or uncertain.';
COMMENT ON COLUMN treatment_effects.allergy IS 'The note gives it as an allergy.';
