CREATE VIEW smoking_status AS
WITH substances AS (
    SELECT note_key, patient_key, start_char, end_char, lower(text) AS words, assertion, past
    FROM mentions
    WHERE assertion IN ('present', 'absent') AND (category = 'substance' OR code LIKE 'F17.%' OR code = 'Z72.0')
), not_smoked_tobacco AS (
    FROM substances WHERE regexp_matches(words, 'marijuana|cannabis|weed|\bpot\b|crack|cocaine|meth|chew|smokeless|second|passive|e-cig|vap')
), tobacco AS (
    -- "Smokes marijuana" may be two mentions.
    FROM substances
    ANTI JOIN not_smoked_tobacco AS other
        ON other.note_key = substances.note_key AND other.start_char BETWEEN substances.start_char AND substances.end_char + 1
    WHERE regexp_matches(words, 'smok|tobacco|cig|nicotine|\btob\b|\bppd\b|pack.year')
), by_note AS (
    -- "Quit smoking" or "does not smoke" outweighs the "two packs of cigarettes" beside it.
    SELECT
        patient_key,
        note_key,
        CASE
            WHEN bool_and(assertion = 'absent') THEN 'denies'
            WHEN bool_or(past OR assertion = 'absent') THEN 'former'
            ELSE 'current'
        END AS said
    FROM tobacco
    GROUP BY patient_key, note_key
), by_patient AS (
    SELECT
        by_note.patient_key,
        max({'on': coalesce(note_date, DATE '0001-01-01'), 'smokes': said = 'current', 'note': note_key}) AS latest,
        max(note_date) AS noted_on,
        bool_or(said != 'denies') AS ever
    FROM by_note JOIN notes USING (note_key)
    GROUP BY by_note.patient_key
)
SELECT
    patient_key,
    CASE WHEN latest.smokes THEN 'current' WHEN ever THEN 'former' ELSE 'denies' END AS status,
    noted_on,
    latest.note AS note_key
FROM by_patient;

COMMENT ON VIEW smoking_status IS 'One row for each patient whose notes speak of their smoking tobacco.';
COMMENT ON COLUMN smoking_status.patient_key IS 'The patient''s pseudonym.';
COMMENT ON COLUMN smoking_status.status IS 'current (the latest note says so), former (any note says that they did) or denies (which need not mean never).';
COMMENT ON COLUMN smoking_status.noted_on IS 'The shifted date of the latest note that speaks of it.';
COMMENT ON COLUMN smoking_status.note_key IS 'That note.';
