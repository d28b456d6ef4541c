CREATE VIEW measurements AS
WITH numbered AS NOT MATERIALIZED (
    SELECT *, split_part(mention_key, '-', 2)::INTEGER AS place FROM mentions
), candidates AS (
    -- The two mentions after a test: "white count was normal at 7.2" has a word between it and its number.
    SELECT
        test.mention_key, test.note_key, test.patient_key, test.text AS test,
        result.place - test.place AS step, result.text, regexp_matches(result.text, '\d') AS is_number,
        result.start_char, result.end_char
    FROM numbered AS test
    JOIN numbered AS result ON result.note_key = test.note_key AND result.sentence_start = test.sentence_start
    WHERE test.category = 'test' AND result.category = 'result'
        AND step IN (1, 2) AND result.start_char - test.end_char <= 40
), paired AS (
    SELECT
        mention_key, note_key, patient_key, test,
        arg_min(text, step) FILTER (is_number) AS result,
        -- "From 25% to 55%" and "55%, up from 25%" look alike here, so neither gives a value.
        count(*) FILTER (is_number) = 2 AND max(start_char) - min(end_char) <= 12 AS ambiguous
    FROM candidates
    GROUP BY mention_key, note_key, patient_key, test
    HAVING min(step) = 1 AND bool_or(is_number)
), parsed AS (
    SELECT
        *,
        regexp_extract(
            CASE WHEN NOT ambiguous THEN regexp_replace(result, '(\d),(\d\d\d)\b', '\1\2', 'g') END,
            '(?i)^(?:(?:about|approximately|around) |~)?'
                || '(?:(<=?|≤|less than|under|below)|(>=?|≥|greater than|more than|over|above))?\s*(-?\d*\.?\d+)'
                || '(?:\s*%?\s*(?:-|–|to)\s*(\d*\.?\d+)|\s*/\s*(\d*\.?\d+))?'
                || '\s*([%°/a-zµ][%°/a-zµ0-9.^]*(?: [a-z]+){0,2})?$',
            ['less', 'more', 'value', 'upper', 'second', 'unit']
        ) AS part
    FROM paired
)
SELECT
    mention_key,
    note_key,
    parsed.patient_key,
    note_date,
    test,
    result,
    CASE WHEN part.less != '' THEN '<' WHEN part.more != '' THEN '>' END
        || CASE WHEN regexp_matches(result, '=|≤|≥') THEN '=' ELSE '' END AS comparator,
    TRY_CAST(part.value AS DOUBLE) AS value,
    TRY_CAST(part.upper AS DOUBLE) AS upper_value,
    TRY_CAST(part.second AS DOUBLE) AS second_value,
    nullif(part.unit, '') AS unit
FROM parsed JOIN notes USING (note_key);

COMMENT ON VIEW measurements IS 'One row for each mention of a test that is followed, in its sentence, by a result with a number.';
COMMENT ON COLUMN measurements.mention_key IS 'The test''s row of mentions.';
COMMENT ON COLUMN measurements.note_key IS 'The note that reports it.';
COMMENT ON COLUMN measurements.patient_key IS 'The patient''s pseudonym.';
COMMENT ON COLUMN measurements.note_date IS 'The note''s shifted date. The test itself may be older.';
COMMENT ON COLUMN measurements.test IS 'The note''s words, such as EF or ejection fraction.';
COMMENT ON COLUMN measurements.result IS 'The result as it is written.';
COMMENT ON COLUMN measurements.comparator IS '<, <=, > or >= where the value is only a bound.';
COMMENT ON COLUMN measurements.value IS 'The number, or a range''s lower end; null if the result is not a plain quantity or two numbers compete.';
COMMENT ON COLUMN measurements.upper_value IS 'A range''s upper end: 45 in 40-45%.';
COMMENT ON COLUMN measurements.second_value IS 'The number after a stroke: 80 in 120/80.';
COMMENT ON COLUMN measurements.unit IS 'As it is written, and never converted; null if none is.';
