-- Which drugs are said to have caused what, apart from allergies?
SELECT treatment, effect, count(DISTINCT patient_key) AS patients
FROM treatment_effects
WHERE NOT allergy
GROUP BY treatment, effect
ORDER BY patients DESC, treatment, effect;
