-- What are the commonest problems, as a share of patients?
WITH counted AS (
    SELECT left(code, 3) AS code, count(DISTINCT patient_key) AS patients
    FROM active_problems
    WHERE code IS NOT NULL
    GROUP BY 1
)
SELECT code, title, patients, round(patients / (SELECT count(DISTINCT patient_key) FROM notes), 3) AS share
FROM counted
LEFT JOIN icd_codes USING (code)
ORDER BY patients DESC, code
LIMIT 20;
