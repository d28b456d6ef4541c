-- When was type 2 diabetes first and last noted?
SELECT patient_key, min(first_noted) AS first_noted, max(last_noted) AS last_noted
FROM problems
WHERE code LIKE 'E11%' AND certainty = 'present' AND listed
GROUP BY patient_key
ORDER BY patient_key;
