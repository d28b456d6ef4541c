-- Who has a family history of breast cancer, without having had it?
SELECT DISTINCT patient_key, relative, condition
FROM family_history
WHERE code LIKE 'C50%'
    AND patient_key NOT IN (
        SELECT patient_key FROM problems WHERE code LIKE 'C50%' AND certainty = 'present' AND listed
    )
ORDER BY ALL;
