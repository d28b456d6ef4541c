-- Who has heart failure now, by code?
SELECT patient_key, name, code
FROM active_problems
WHERE code LIKE 'I50%'
ORDER BY patient_key, code;
