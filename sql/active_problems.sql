CREATE VIEW active_problems AS
SELECT *
FROM problems
WHERE listed AND certainty = 'present' AND clinical_status = 'active';

COMMENT ON VIEW active_problems IS 'One row for each listed problem that the patient has now.';
