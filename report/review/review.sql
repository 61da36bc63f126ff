-- Each stage ranks its own items, so the kinds take turns and none crowds out another.
-- name: queue
SELECT kind, item, reason, coalesce(nullif(pages.title, ''), edit_scores.title, item) AS title, page_topics.label
FROM review_queue
LEFT JOIN pages ON pages.url = item
LEFT JOIN page_topics ON page_topics.url = item
LEFT JOIN edit_scores ON kind = 'edit' AND item = wiki || ' ' || edit_id
ORDER BY row_number() OVER (PARTITION BY kind ORDER BY priority DESC, item), priority DESC, kind
LIMIT 2000;

-- Groups that one key makes a topic: the proposals, and the clusters that no topic covers and nobody refused.
-- A proposal goes by its name, since each run numbers them anew.
-- name: groups
WITH proposals AS (
    SELECT suggestion_id AS id, any_value(name) AS title, any_value(size) AS size FROM topic_suggestions GROUP BY ALL
), refused AS (
    SELECT cluster_id FROM page_clusters JOIN page_topics USING (url)
    WHERE label = 'none' AND cluster_id IS NOT NULL
    GROUP BY ALL
    HAVING count(*) >= 5
), uncovered AS (
    SELECT cluster_id AS id, any_value(cluster_name) AS title, count(*) AS size
    FROM results
    WHERE keep AND cluster_id IS NOT NULL AND cluster_id NOT IN (FROM refused)
    GROUP BY ALL
    HAVING count(topic) < count(*) / 4
)
SELECT 'proposal' AS kind, title AS item, title, size FROM proposals
UNION ALL
SELECT 'cluster', id::VARCHAR, title, size FROM uncovered WHERE NOT EXISTS (FROM proposals)
ORDER BY size DESC, kind, item
LIMIT 30;

-- name: group_pages
WITH members AS (
    SELECT url, name, size, rank FROM topic_suggestions WHERE $kind = 'proposal' AND name = $id
    UNION ALL
    SELECT url, name, size, row_number() OVER (ORDER BY similarity DESC, url)
    FROM page_clusters JOIN clusters USING (cluster_id)
    WHERE $kind = 'cluster' AND cluster_id::VARCHAR = $id
)
SELECT url, title, name, size, label
FROM members JOIN results USING (url) LEFT JOIN page_topics USING (url)
WHERE coalesce(drop_reason, 'off_topic') = 'off_topic'
ORDER BY label IS NOT NULL, rank
LIMIT 400;

-- name: seeds
SELECT 'seed' AS kind, url AS item, reason, coalesce(nullif(title, ''), if(is_page, url, seed.host)) AS title,
    coalesce(is_page, false) AS is_page
FROM seed_suggestions AS seed LEFT JOIN (SELECT url, title, true AS is_page FROM pages) USING (url)
ORDER BY score DESC, url;

-- name: linking_pages
SELECT url, title FROM links JOIN results ON url = source_url WHERE target_url = $url ORDER BY keep DESC, url LIMIT 10;

-- name: cluster_topics
SELECT url, topic FROM results WHERE cluster_id::VARCHAR = $id;

-- name: pages
SELECT url, title, topic, label FROM pages LEFT JOIN page_topics USING (url) WHERE url IN (SELECT unnest($urls::JSON::VARCHAR[]));

-- name: newly_labelled
WITH members AS (
    SELECT 'proposal' AS kind, name AS item, url FROM topic_suggestions
    UNION ALL
    SELECT 'cluster', cluster_id::VARCHAR, url FROM page_clusters
)
SELECT kind, item, list(url) AS urls
FROM members LEFT JOIN page_topics USING (url)
WHERE url IN (SELECT unnest($labelled::JSON::VARCHAR[])) AND label IS NULL
GROUP BY ALL;

-- name: redirects
SELECT url, final_url FROM fetches WHERE outcome = 'redirect' AND NOT alias AND url NOT IN (SELECT url FROM pages);

-- name: topics
SELECT topic, pages FROM topics ORDER BY pages DESC, topic;

-- name: text
SELECT title, left(coalesce(nullif(main_text, ''), text), 6000) AS text FROM pages WHERE url = $url;

-- name: latest_changes
SELECT url, max(run_id) AS run_id
FROM page_changes
WHERE change = 'changed' AND url IN (SELECT item FROM review_queue WHERE kind = 'change')
GROUP BY url;

-- name: edit
SELECT * FROM edit_scores WHERE wiki = $wiki AND edit_id = $edit_id;

-- name: edit_by_address
SELECT wiki || ' ' || edit_id AS item FROM edit_scores WHERE diff_url = $url;
