-- Who smokes, or did?
SELECT patient_key, status, noted_on
FROM smoking_status
WHERE status IN ('current', 'former')
ORDER BY patient_key;
