-- Which suspected diagnoses were later confirmed, ruled out or never followed up?
SELECT outcome, patient_key, name, suspected_on, decided_on, last_note_on
FROM suspicions
ORDER BY outcome, suspected_on, patient_key;
