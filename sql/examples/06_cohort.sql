-- Who has type 2 diabetes and hypertension, each on two independent dates, but not chronic kidney disease?
WITH wanted AS (
    SELECT problem_key, left(code, 3) AS category FROM active_problems WHERE left(code, 3) IN ('E11', 'I10')
), established AS (
    SELECT patient_key, category
    FROM problem_evidence
    JOIN wanted USING (problem_key)
    WHERE role IN ('affirms', 'recalls') AND NOT copied_forward
    GROUP BY patient_key, category
    HAVING count(DISTINCT note_date) >= 2
), excluded AS (
    SELECT patient_key FROM problems WHERE code LIKE 'N18%' AND certainty = 'present' AND listed
)
SELECT patient_key
FROM established
ANTI JOIN excluded USING (patient_key)
GROUP BY patient_key
HAVING count(*) = 2
ORDER BY patient_key;
