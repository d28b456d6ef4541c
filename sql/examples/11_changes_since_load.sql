-- What has changed since load 1?
SELECT from_load, patient_key, change, name, code, certainty, clinical_status
FROM problem_history
WHERE from_load > 1
ORDER BY from_load, patient_key, code;
