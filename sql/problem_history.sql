CREATE VIEW problem_history AS
WITH versions AS (
    SELECT *, lead(load_id) OVER (PARTITION BY patient_key, problem_key ORDER BY load_id) AS until_load
    FROM problem_changes
)
SELECT
    versions.problem_key,
    versions.patient_key,
    load_id AS from_load,
    until_load,
    change,
    CASE WHEN versions.code IS NOT DISTINCT FROM problems.code THEN coalesce(name, title) ELSE coalesce(title, name) END
        AS name,
    versions.kind,
    versions.code,
    versions.certainty,
    versions.clinical_status,
    versions.listed,
    change != 'removed' AND versions.listed AND versions.certainty = 'present' AND versions.clinical_status = 'active'
        AS active
FROM versions
LEFT JOIN problems ON problems.patient_key = versions.patient_key AND problems.problem_key = versions.problem_key
LEFT JOIN icd_codes ON icd_codes.code = versions.code;

COMMENT ON VIEW problem_history IS 'One row for each problem and run of loads in which its code and status stayed the same.';
COMMENT ON COLUMN problem_history.problem_key IS 'The problem; it is no longer in problems once it is removed.';
COMMENT ON COLUMN problem_history.patient_key IS 'The patient''s pseudonym at the time. A merge shows as a removal and an addition.';
COMMENT ON COLUMN problem_history.from_load IS 'The load that made the row true.';
COMMENT ON COLUMN problem_history.until_load IS 'The first load after which it no longer was; null if it still is.';
COMMENT ON COLUMN problem_history.change IS 'What from_load did: added, changed or removed. A removal repeats the last values.';
COMMENT ON COLUMN problem_history.name IS 'Today''s name, or the code''s title if it was since recoded or removed; null if it was uncoded and is gone.';
COMMENT ON COLUMN problem_history.kind IS 'disease or symptom.';
COMMENT ON COLUMN problem_history.code IS 'The ICD-10-CM code that it had then.';
COMMENT ON COLUMN problem_history.certainty IS 'present, uncertain or refuted.';
COMMENT ON COLUMN problem_history.clinical_status IS 'active, remission, inactive or resolved.';
COMMENT ON COLUMN problem_history.listed IS 'Whether it belonged on a problem list.';
COMMENT ON COLUMN problem_history.active IS 'Whether active_problems held it during these loads.';
