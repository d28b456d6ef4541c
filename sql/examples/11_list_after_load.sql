-- What did the list say after load 1?
SELECT patient_key, name, code
FROM problem_history
WHERE active AND from_load <= 1 AND (until_load IS NULL OR until_load > 1)
ORDER BY patient_key, code;
