-- Which treatments are given for hypertension, with what outcome?
SELECT
    lower(name) AS treatment,
    coalesce(outcome, 'not stated') AS outcome,
    count(DISTINCT patient_key) AS patients
FROM problem_frames
WHERE slot = 'treatment'
    AND outcome IS DISTINCT FROM 'stopped'  -- withheld because of the problem, not given for it
    AND problem_key IN (SELECT problem_key FROM problems WHERE code = 'I10' AND listed)
GROUP BY 1, 2
ORDER BY patients DESC, 1, 2;
