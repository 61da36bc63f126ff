-- name: models_in_use
-- A stored model may be left from an earlier run, whose labels have since been removed.
SELECT EXISTS (FROM internal.page_topics WHERE model NOTNULL) AS topics, EXISTS (FROM internal.clusters) AS clusters;

-- name: usual_languages
SELECT host, first(language ORDER BY pages DESC, language)
FROM (
    SELECT host, language, count(*) AS pages FROM internal.pages WHERE language NOTNULL
    GROUP BY GROUPING SETS ((host, language), (language))
)
GROUP BY host;

-- name: same_pages
-- For each given page, the page of the results with the same body, and the same address unless it has none.
SELECT position, first(tracked.url ORDER BY duplicate_of NOTNULL, tracked.url)
FROM given
JOIN internal.tracked USING (body_id)
JOIN internal.pages ON pages.url = tracked.url
WHERE given.url IS NULL OR given.url = tracked.url
GROUP BY position;

-- name: published_verdicts
SELECT url, title, drop_reason, page_topics.* EXCLUDE (url), page_clusters.cluster_id, role, similarity
FROM results LEFT JOIN internal.page_topics USING (url) LEFT JOIN internal.page_clusters USING (url)
WHERE url IN (SELECT url FROM wanted);

-- name: published_spam_hosts
SELECT host FROM host_spam WHERE is_spam;

-- name: cluster_names
SELECT cluster_id, name, size FROM internal.clusters;

-- name: descriptions_used
SELECT topic, description FROM internal.topic_descriptions;
