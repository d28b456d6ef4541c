-- What are the commonest terms with no code?
SELECT lower(name) AS term, count(DISTINCT patient_key) AS patients
FROM problems
WHERE code IS NULL AND listed
GROUP BY term
ORDER BY patients DESC, term
LIMIT 20;
