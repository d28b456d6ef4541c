-- Who has something in the CCSR category of I50.9 now?
SELECT patient_key, name, code, ccsr
FROM problem_groups
WHERE ccsr = (SELECT ccsr FROM icd_codes WHERE code = 'I50.9')
ORDER BY patient_key, code;
