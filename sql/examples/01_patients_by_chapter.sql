-- Who has a respiratory disease now, by ICD chapter?
SELECT patient_key, name, code
FROM problem_groups
WHERE chapter = 'J00-J99'
ORDER BY patient_key, code;
