-- What is this patient's list, and which sentences support each item?
WITH patient AS (
    SELECT min(patient_key) AS patient_key FROM notes  -- put the patient's key here
)
SELECT name, code, certainty, clinical_status, note_date, role, sentence
FROM problems
JOIN problem_evidence USING (patient_key, problem_key)
WHERE patient_key = (FROM patient) AND listed AND NOT copied_forward
ORDER BY name, note_date, mention_key;
