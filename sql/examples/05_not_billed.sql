-- Who has type 2 diabetes in notes but not in my billing file?
WITH billed AS (
    SELECT patient_key FROM 'billing-keyed.parquet' WHERE upper(icd10) LIKE 'E11%'
)
SELECT patient_key, name, code, last_noted
FROM active_problems
ANTI JOIN billed USING (patient_key)
WHERE code LIKE 'E11%'
ORDER BY patient_key, code;
