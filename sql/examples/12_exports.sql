-- What was sent?
SELECT target, load_id, started_at, finished, new, updated, refuted, withdrawn, refused
FROM exports
ORDER BY number DESC, target
LIMIT 20;
