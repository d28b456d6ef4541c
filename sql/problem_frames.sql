CREATE VIEW problem_frames AS
WITH links AS (
    SELECT
        *,
        (coalesce(note_date, DATE '0001-01-01'), length(mention_key), mention_key) AS recency,
        CASE relation WHEN 'improves' THEN 'improved' WHEN 'fails' THEN 'failed' WHEN 'stopped_for' THEN 'stopped' END
            AS outcome
    FROM problem_links
)
SELECT
    problem_key,
    patient_key,
    slot,
    arg_max(name, recency) AS name,
    arg_max(outcome, recency) AS outcome,
    arg_max(dosage, recency) AS dosage,
    other_problem_key,
    bool_and(rule_derived) AS rule_derived,
    max(note_date) AS last_noted
FROM links
GROUP BY patient_key, problem_key, slot, other_problem_key, lower(links.name);

COMMENT ON VIEW problem_frames IS 'One row for each problem and its treatment, cause, associated problem or proof.';
COMMENT ON COLUMN problem_frames.problem_key IS 'The problem whose frame this row belongs to.';
COMMENT ON COLUMN problem_frames.patient_key IS 'The patient''s pseudonym.';
COMMENT ON COLUMN problem_frames.slot IS 'treatment, cause, associated or proof.';
COMMENT ON COLUMN problem_frames.name IS 'The words of the treatment or test, or the other problem''s name.';
COMMENT ON COLUMN problem_frames.outcome IS 'A treatment''s latest stated outcome: improved, failed, or stopped because of the problem.';
COMMENT ON COLUMN problem_frames.dosage IS 'A treatment''s latest stated dosage.';
COMMENT ON COLUMN problem_frames.other_problem_key IS 'The other problem, where the row names one.';
COMMENT ON COLUMN problem_frames.rule_derived IS 'No sentence states the link: it comes from a plan''s headings.';
COMMENT ON COLUMN problem_frames.last_noted IS 'The shifted date of the last note that makes the link.';
