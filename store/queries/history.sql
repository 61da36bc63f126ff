-- name: first_kept_run
SELECT coalesce(max(run_id), 0) FROM previous.internal.runs
WHERE status = 'completed' AND NOT trial AND started_at < $cutoff;

-- name: extend_history
-- A span goes on while nothing in it changes. Returns how many texts `add_past_texts` has to add.
CREATE TEMP TABLE tonight_spans AS
SELECT url, version, topic, cluster_id, drop_reason FROM results JOIN internal.tracked USING (url);

INSERT INTO internal.history BY NAME
SELECT
    earlier.* REPLACE (
        CASE WHEN earlier.last_run IS NULL AND still.url IS NULL THEN $run_id - 1 ELSE earlier.last_run END AS last_run
    )
FROM previous.internal.history AS earlier
LEFT JOIN tonight_spans AS still
    ON (earlier.url, earlier.version) = (still.url, still.version)
    AND earlier.topic IS NOT DISTINCT FROM still.topic
    AND earlier.cluster_id IS NOT DISTINCT FROM still.cluster_id
    AND earlier.drop_reason IS NOT DISTINCT FROM still.drop_reason
UNION ALL BY NAME
SELECT *, $run_id AS first_run
FROM tonight_spans ANTI JOIN (
    FROM previous.internal.history WHERE last_run IS NULL
) AS open_spans
    ON (open_spans.url, open_spans.version) = (tonight_spans.url, tonight_spans.version)
    AND open_spans.topic IS NOT DISTINCT FROM tonight_spans.topic
    AND open_spans.cluster_id IS NOT DISTINCT FROM tonight_spans.cluster_id
    AND open_spans.drop_reason IS NOT DISTINCT FROM tonight_spans.drop_reason
ORDER BY first_run, url;

-- A text is kept once: in `texts` while it is the page's, and in `past_texts` afterwards.
CREATE TEMP TABLE wanted AS
SELECT url, version FROM internal.history WHERE last_run >= $first_kept_run
EXCEPT
SELECT url, version FROM tonight_spans;

DELETE FROM internal.past_texts AS kept
WHERE NOT EXISTS (FROM wanted WHERE wanted.url = kept.url AND wanted.version = kept.version);

CREATE OR REPLACE TEMP TABLE missing_texts AS FROM wanted ANTI JOIN internal.past_texts USING (url, version);

DROP TABLE wanted;
DROP TABLE tonight_spans;

UPDATE internal.changes SET inserted_text = NULL, removed_text = NULL
WHERE run_id < $first_kept_run AND inserted_text IS NOT NULL;

SELECT count(*) FROM missing_texts;

-- name: add_past_texts
-- The table starts with the last run's rows or with none. Either way, what it lacks is in the last results.
INSERT INTO internal.past_texts
SELECT url, version, title, text FROM previous.internal.past_texts SEMI JOIN missing_texts USING (url, version)
UNION ALL
SELECT url, version, title, text
FROM previous.internal.texts
JOIN (SELECT url, version FROM previous.internal.tracked SEMI JOIN missing_texts USING (url, version)) USING (url);

-- name: drop_absent_copies
UPDATE internal.tracked SET record_id = NULL, body_id = NULL, source_body_id = NULL
WHERE state <> 'live' AND record_id IS NOT NULL AND coalesce(failing_since, last_tried) < $cutoff
    AND url NOT IN (SELECT unnest($labelled::VARCHAR[]));

-- name: rename_pages
-- Gives the pages of `renamed` their new address in the last results, so that each has one history.
UPDATE internal.tracked SET url = new_url FROM renamed WHERE url = old_url;
UPDATE internal.pages SET url = new_url FROM renamed WHERE url = old_url;
UPDATE internal.texts SET url = new_url FROM renamed WHERE url = old_url;
UPDATE internal.past_texts SET url = new_url FROM renamed WHERE url = old_url;
UPDATE internal.history SET url = new_url FROM renamed WHERE url = old_url;
UPDATE internal.changes SET url = new_url FROM renamed WHERE url = old_url;
UPDATE internal.change_scores SET url = new_url FROM renamed WHERE url = old_url;
UPDATE internal.page_clusters SET url = new_url FROM renamed WHERE url = old_url;
UPDATE internal.urls SET url = new_url FROM renamed WHERE url = old_url;
