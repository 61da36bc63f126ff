-- name: page
SELECT
    url, pages.title, pages.host, hop, language, quality, noindex, duplicate_of, keep, drop_reason, relevance, spam_score,
    vandalism_score, fetched_at, first_seen, last_changed, failing_since
FROM (FROM results WHERE url = $url) JOIN (FROM pages WHERE url = $url) AS pages USING (url);

-- name: metadata
-- Results of format 1 have none of these but the address.
SELECT COLUMNS('^(url|media_type|author|published_on|canonical_url|licence|ai_opt_out|ai_opt_out_by)$')
FROM pages WHERE url = $url;

-- name: fetch
SELECT url, hop, outcome, http_status, final_url, detail, linked_from FROM fetches WHERE url = $url;

-- name: fetches
SELECT url, hop, outcome, http_status, final_url, detail
FROM fetches
WHERE (url = $url OR final_url = $url) AND NOT alias
ORDER BY url <> $url, url
LIMIT 20;

-- name: choice
SELECT taken, round, round(score::DOUBLE, 3) AS score, topic, reason, on_topic FROM link_choices WHERE url = $url;

-- name: step
SELECT
    (SELECT title FROM pages WHERE url = $url) AS title,
    (SELECT any_value(anchor) FROM links WHERE source_url = $source AND target_url = $target) AS anchor;

-- name: link_counts
SELECT
    (SELECT count(*) FROM links WHERE target_url = $url AND source_url <> $url) AS incoming,
    (SELECT count(*) FROM links WHERE source_url = $url) AS outgoing;

-- name: linking_pages
SELECT source_url AS url, hop, anchor, count(*) OVER () AS total
FROM links JOIN pages ON url = source_url
WHERE target_url = $url
ORDER BY hop, source_url
LIMIT 5;

-- name: description
SELECT description FROM topic_descriptions WHERE topic = $topic;

-- name: topic
SELECT * EXCLUDE (url, neighbours, topic_path) FROM page_topics WHERE url = $url;

-- name: neighbours
SELECT neighbour_url AS url, title, round(similarity::DOUBLE, 3) AS similarity, neighbour_topic AS topic, labelled
FROM topic_neighbours LEFT JOIN pages ON pages.url = neighbour_url
WHERE topic_neighbours.url = $url
ORDER BY rank;

-- name: cluster
SELECT cluster_id, name, size, terms, role, similarity
FROM page_clusters LEFT JOIN clusters USING (cluster_id)
WHERE url = $url;

-- name: spam
SELECT * FROM host_spam WHERE host = $host;

-- name: changes
SELECT
    run_id, started_at, change, vandalism_score, reasons, inserted_text, removed_text, new_hidden_links, new_scripts
FROM page_changes JOIN runs USING (run_id) LEFT JOIN internal.change_scores USING (run_id, url)
WHERE url = $url
ORDER BY run_id;

-- name: verdicts
SELECT first_run, last_run, version, topic, cluster_id, drop_reason FROM page_history WHERE url = $url ORDER BY first_run;

-- name: skipped
SELECT stage, text FROM run_notes WHERE kind = 'skipped';

-- name: source
SELECT source, trial FROM runs WHERE status = 'completed' AND source <> 'stored' ORDER BY run_id DESC LIMIT 1;

-- name: similar_pages
SELECT url FROM pages
WHERE host IN ($host, 'www.' || $host, regexp_replace($host, '^www\.', ''))
    AND jaro_similarity(lower(url), lower($url)) > 0.88
ORDER BY levenshtein(lower(url), lower($url)), url
LIMIT 3;

-- name: host_pages
CREATE OR REPLACE TEMP TABLE host_pages AS
SELECT url, pages.title, hop, topic, cluster_id, cluster_name, relevance, keep, drop_reason, first_seen, failing_since
FROM results JOIN pages USING (url)
WHERE pages.host = $host;

-- name: host
SELECT
    count(*) AS pages, count(*) FILTER (keep) AS kept, count(failing_since) AS failing, avg(relevance) AS relevance,
    min(first_seen) AS first_seen, first(url ORDER BY hop, length(url), url) AS nearest_page
FROM host_pages;

-- name: host_drops
SELECT drop_reason, count(*) AS pages FROM host_pages WHERE NOT keep GROUP BY ALL ORDER BY pages DESC, drop_reason;

-- name: host_topics
SELECT topic, count(*) AS pages FROM host_pages GROUP BY ALL ORDER BY pages DESC, topic;

-- name: host_clusters
SELECT cluster_id, cluster_name AS name, count(*) AS pages FROM host_pages GROUP BY ALL ORDER BY pages DESC, cluster_id;

-- name: host_fetches
SELECT outcome, count(*) AS addresses, first(url ORDER BY hop, length(url), url) AS example
FROM fetches
WHERE contains(url, $host) AND regexp_extract(url, '://(\[.*?\]|[^/:]*)', 1) = $host AND NOT alias
GROUP BY ALL
ORDER BY addresses DESC, outcome;

-- name: host_changes
SELECT run_id, started_at, change, count(*) AS pages, max(vandalism_score) AS vandalism_score
FROM page_changes JOIN runs USING (run_id)
WHERE contains(url, $host) AND regexp_extract(url, '://(\[.*?\]|[^/:]*)', 1) = $host
GROUP BY ALL
ORDER BY run_id, change;

-- name: host_link
SELECT url FROM internal.urls
WHERE contains(url, $host) AND regexp_extract(url, '://(\[.*?\]|[^/:]*)', 1) = $host
ORDER BY length(url), url
LIMIT 1;

-- name: similar_hosts
SELECT DISTINCT host FROM pages WHERE ends_with(host, '.' || $host) OR ends_with($host, '.' || host) ORDER BY host LIMIT 5;
