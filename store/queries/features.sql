-- name: drop_stale_texts
DELETE FROM internal.texts WHERE url NOT IN (FROM kept);

-- name: page_versions
SELECT
    url NOT IN (SELECT url FROM previous.internal.pages)
        OR url IN (SELECT url FROM internal.changes WHERE run_id = $run_id AND change = 'changed') AS is_fresh,
    version
FROM internal.pages JOIN internal.tracked USING (url)
ORDER BY url;
