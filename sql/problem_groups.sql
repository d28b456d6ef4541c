CREATE VIEW problem_groups AS
SELECT
    problem_key,
    patient_key,
    name,
    code,
    left(code, 3) AS category,
    chapter,
    icd_chapters.title AS chapter_title,
    ccsr
FROM active_problems
LEFT JOIN icd_codes USING (code)
LEFT JOIN icd_chapters ON left(code, 3) BETWEEN first_category AND last_category;

COMMENT ON VIEW problem_groups IS 'One row for each active problem, with the groups of its code. Uncoded and unmapped problems are kept.';
COMMENT ON COLUMN problem_groups.problem_key IS 'The row of active_problems.';
COMMENT ON COLUMN problem_groups.patient_key IS 'The patient''s pseudonym.';
COMMENT ON COLUMN problem_groups.name IS 'The problem''s name.';
COMMENT ON COLUMN problem_groups.code IS 'Its ICD-10-CM code; null, like every column after it, if it has none.';
COMMENT ON COLUMN problem_groups.category IS 'The code''s first three characters, such as I50.';
COMMENT ON COLUMN problem_groups.chapter IS 'The chapter''s range, such as I00-I99.';
COMMENT ON COLUMN problem_groups.chapter_title IS 'Such as Diseases of the circulatory system.';
COMMENT ON COLUMN problem_groups.ccsr IS 'The code''s first CCSR category, such as CIR019; null if the mapping lacks the code.';
