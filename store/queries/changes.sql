-- name: count_new_versions
UPDATE internal.tracked SET
    version = next_version, last_changed = $now, record_before_vandalism = if(is_vandalised, record_before_vandalism, NULL)
FROM changed WHERE changed.url = tracked.url;

-- name: add_events
-- Returns how many rows of each kind the run has.
INSERT INTO internal.changes BY NAME
SELECT $run_id AS run_id, url, change
FROM events ANTI JOIN (SELECT url FROM internal.changes WHERE run_id = $run_id) USING (url)
ORDER BY url;

SELECT change, count(*) FROM internal.changes WHERE run_id = $run_id GROUP BY change;
