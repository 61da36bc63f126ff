-- name: drop_stale_texts
DELETE FROM internal.texts WHERE url NOT IN (FROM kept);
