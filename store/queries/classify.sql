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
SELECT url, title, page_topics.* EXCLUDE (url), cluster_id, role, similarity
FROM internal.page_clusters LEFT JOIN internal.page_topics USING (url) JOIN internal.texts USING (url)
WHERE url IN (SELECT url FROM wanted);

-- name: cluster_names
SELECT cluster_id, name, size FROM internal.clusters;

-- name: descriptions_used
SELECT topic, description FROM internal.topic_descriptions;
