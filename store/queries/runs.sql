-- name: last_run_id
SELECT coalesce(max(run_id), 0) FROM previous.internal.runs;

-- name: last_crawl_id
SELECT coalesce(max(run_id), 0) FROM previous.internal.runs WHERE source <> 'stored' AND NOT trial;

-- name: runs_since
FROM runs WHERE started_at >= $since AND NOT trial AND (source = 'stored') = $no_crawl;

-- name: recorded_run_ids
SELECT run_id FROM internal.runs;

-- name: finish_run
UPDATE internal.runs SET finished_at = $now WHERE run_id = $run_id;

-- name: pages_by_drop_reason
SELECT drop_reason, count(*) AS pages FROM results GROUP BY ALL ORDER BY pages DESC, drop_reason;

-- name: last_alerts
-- Extra stages run every time, so what was said of them last time is out of date.
SELECT stage, kind, text FROM previous.internal.notes WHERE kind = 'attention' AND stage <> 'extra' ORDER BY position;

-- name: remember
DELETE FROM internal.remembered WHERE name = $name;
INSERT INTO internal.remembered VALUES ($name, $value);

-- name: remembered
SELECT value FROM internal.remembered WHERE name = $name;

-- name: format_version
FROM format_version;

-- name: last_night_source_and_trial
SELECT arg_max(source, run_id) FILTER (NOT trial AND source <> 'stored'), arg_max(trial, run_id) FROM runs;

-- name: model_files
SELECT file FROM internal.models;

-- name: stored_copies
SELECT url, record_id, body_id, source_body_id, record_before_vandalism FROM internal.tracked WHERE record_id IS NOT NULL;

-- name: tables_and_views
SELECT if(table_type = 'VIEW', 'VIEW', 'TABLE'), if(table_schema = 'main', '', 'internal.') || table_name
FROM information_schema.tables WHERE table_catalog = current_database() AND table_schema IN ('main', 'internal');

-- name: schemas_of_extra_stages
SELECT schema_name FROM duckdb_schemas() WHERE database_name = current_database() AND schema_name NOT IN ('main', 'internal');

-- name: last_unused_share
SELECT free_blocks / greatest(total_blocks, 1) FROM pragma_database_size() WHERE database_name = 'previous';
