-- What could not be loaded?
SELECT reason, count(*) AS rows, min(rejected_at) AS since
FROM rejected_rows
GROUP BY reason
ORDER BY 2 DESC, reason;
