CREATE VIEW data_health AS
WITH runs AS (
    -- A compaction or a review makes nothing fresher.
    SELECT max(finished_at) AS last_run_at, max(finished_at) FILTER (loaded > 0) AS last_new_note_at
    FROM loads
    WHERE kind IN ('run', 'backfill')
), held AS (
    SELECT
        count(*) AS notes,
        count(DISTINCT patient_key) AS patients,
        count(*) FILTER (note_date IS NULL) AS undated_notes,
        count(*) FILTER (model_version != (SELECT arg_max(model_version, load_id) FROM loads)) AS outdated_notes
    FROM notes
), listed AS (
    SELECT count(*) AS active_problems, avg((code IS NULL)::INTEGER) AS uncoded_share FROM active_problems
)
SELECT
    (SELECT max(load_id) FROM loads) AS load_id,
    last_run_at,
    round((epoch_ms(now()) - epoch_ms(last_run_at)) / 3.6e6, 1) AS hours_since_run,
    last_new_note_at,
    held.*,
    (SELECT count(*) FROM rejected_rows) AS rejected_rows,
    listed.*
FROM runs, held, listed;

COMMENT ON VIEW data_health IS 'One row for the whole warehouse.';
COMMENT ON COLUMN data_health.load_id IS 'The load that this session sees.';
COMMENT ON COLUMN data_health.last_run_at IS 'When inputs were last read, in UTC.';
COMMENT ON COLUMN data_health.hours_since_run IS 'Hours from then until now.';
COMMENT ON COLUMN data_health.last_new_note_at IS 'When a run last found a new or amended note, in UTC. If it lags, a feed may have stopped.';
COMMENT ON COLUMN data_health.notes IS 'Current notes.';
COMMENT ON COLUMN data_health.patients IS 'Patients with a current note.';
COMMENT ON COLUMN data_health.undated_notes IS 'Notes with no date, which decide a problem''s status only where no dated note does.';
COMMENT ON COLUMN data_health.outdated_notes IS 'Notes read by other models or rules than the latest load''s; care-etl reprocess redoes them.';
COMMENT ON COLUMN data_health.rejected_rows IS 'Input rows that could not be loaded and are not yet made good.';
COMMENT ON COLUMN data_health.active_problems IS 'Rows of active_problems.';
COMMENT ON COLUMN data_health.uncoded_share IS 'The share of those with no code, from 0 to 1. A query by code misses them.';
