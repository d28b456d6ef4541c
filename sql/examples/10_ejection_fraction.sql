-- Whose latest ejection fraction is under 40%?
WITH latest AS (
    SELECT *, coalesce(upper_value, value) * CASE WHEN value < 1 THEN 100 ELSE 1 END AS percent
    FROM measurements
    WHERE regexp_matches(test, 'ejection fraction|\b(lv ?)?ef\b', 'i')
    QUALIFY row_number() OVER (  -- of two in a note, the later one
        PARTITION BY patient_key ORDER BY note_date DESC NULLS LAST, length(mention_key) DESC, mention_key DESC
    ) = 1
)
SELECT patient_key, note_date, result
FROM latest
WHERE (percent < 40 AND coalesce(comparator, '') NOT LIKE '>%') OR (percent = 40 AND comparator = '<')
ORDER BY patient_key, result;
