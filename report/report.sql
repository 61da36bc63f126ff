-- The report shows each query beside its rows, so they use the public views alone and take no parameters.
-- The names in braces are filled in by document.py and charts.py.

-- name: copy_views
-- Not shown. Many queries read these two views, and their joins are done once for all. Together they would need
-- more memory than a large crawl has.
CREATE TEMP TABLE IF NOT EXISTS pages AS SELECT COLUMNS('^(url|hop|title|quality|failing_since|rendered)$') FROM pages;
CREATE TEMP TABLE IF NOT EXISTS results AS FROM results;

-- name: last_crawl
SELECT max(run_id) FROM runs
    WHERE status = 'completed' AND source <> 'stored' AND trial <= (SELECT arg_max(trial, run_id) FROM runs);

-- name: runs
SELECT run_id, status, started_at, ceil(epoch(finished_at - started_at))::BIGINT AS seconds, source, trial, pages, message
FROM runs
ORDER BY run_id DESC;

-- name: notes
SELECT stage, kind, text FROM run_notes ORDER BY position;

-- name: totals
SELECT
    count(*) AS pages,
    count(*) FILTER (keep) AS kept,
    count(DISTINCT host) AS hosts,
    count(DISTINCT topic) AS topics,
    count(cluster_id) AS clustered,
    count(DISTINCT cluster_id) AS clusters,
    (SELECT count(*) FROM review_queue) AS to_review
FROM results;

-- name: change_counts
SELECT change, count(*) AS pages
FROM page_changes
WHERE run_id = ({last_crawl})
GROUP BY change;

-- name: changes
SELECT
    title, url, change, topic, page_changes.vandalism_score,
    left(inserted_text, 20000) AS inserted_text, left(removed_text, 20000) AS removed_text, -- Less than that is shown.
    concat_ws('; ',
        'hidden link to ' || nullif(array_to_string(new_hidden_links, ', '), ''),
        'new script ' || nullif(array_to_string(new_scripts, ', '), ''),
        'now leads to ' || nullif(array_to_string(new_destinations, ', '), '')
    ) AS unseen_by_readers
FROM page_changes LEFT JOIN results USING (url)
WHERE run_id = ({last_crawl})
ORDER BY
    row_number() OVER (PARTITION BY change ORDER BY page_changes.vandalism_score DESC, url) > 200, -- Some of each kind first.
    page_changes.vandalism_score DESC NULLS LAST, change, url;

-- name: moved
SELECT
    title,
    url,
    coalesce('dropped: ' || replace(old_drop_reason, '_', '-'), old_topic, 'no topic') AS was,
    coalesce('dropped: ' || replace(new_drop_reason, '_', '-'), new_topic, 'no topic') AS became
FROM moved(
    (SELECT max(run_id, 2)[2] FROM runs WHERE status = 'completed' AND trial <= (SELECT arg_max(trial, run_id) FROM runs)),
    (SELECT max(run_id) FROM runs WHERE status = 'completed')
) JOIN pages USING (url)
WHERE presence = 'stayed' AND was <> became
ORDER BY new_drop_reason NULLS FIRST, was, became, url;

-- name: moves
SELECT was, became, count(*) AS pages FROM ({moved}) GROUP BY ALL ORDER BY pages DESC, was, became;

-- name: hops
SELECT hop, count(*) AS pages FROM pages WHERE hop IS NOT NULL GROUP BY hop ORDER BY hop;

-- name: causes
SELECT if(outcome = 'http_error', 'HTTP ' || http_status, outcome) AS cause, count(*) AS addresses
FROM fetches
WHERE outcome NOT IN ('ok', 'not_modified', 'redirect', 'link_list') AND NOT alias
GROUP BY cause
ORDER BY addresses DESC, cause;

-- name: verdicts
SELECT coalesce(drop_reason, 'kept') AS verdict, count(*) AS pages
FROM results
GROUP BY drop_reason
ORDER BY drop_reason IS NOT NULL, pages DESC, verdict;

-- name: seeds
SELECT
    seed.url,
    CASE
        WHEN last.outcome IN ('ok', 'not_modified') AND coalesce(quality, 'ok') NOT IN ('parked', 'not_found')
            AND pages.url IS NOT NULL AND failing_since IS NULL THEN if(seed.url = seed.final_url, NULL, 'moved')
        WHEN last.outcome SIMILAR TO 'max_.*|not_html|(scanned|locked)_document|robots_denied|private_address|denied_.*|out_of_scope|forgotten' THEN 'skipped'
        ELSE 'dead'
    END AS state,
    nullif(seed.final_url, seed.url) AS final_url,
    CASE
        WHEN last.outcome = 'http_error' THEN 'HTTP ' || last.http_status
        WHEN last.outcome NOT IN ('ok', 'not_modified') THEN last.outcome
        WHEN quality <> 'ok' THEN quality
        WHEN state = 'dead' THEN 'unavailable'
    END AS cause,
    failing_since
FROM fetches AS seed
JOIN fetches AS last ON last.url = coalesce(seed.final_url, seed.url)
LEFT JOIN pages ON pages.url = seed.final_url
WHERE (seed.hop = 0 AND seed.linked_from IS NULL OR seed.outcome = 'invalid_url' AND seed.hop IS NULL)
    AND NOT seed.alias AND seed.outcome <> 'link_list' AND state IS NOT NULL
ORDER BY state, seed.url;

-- name: rounds
SELECT round, addresses, pages, on_topic, on_topic / nullif(pages, 0) AS share_on_topic FROM crawl_rounds ORDER BY round;

-- name: yield
SELECT
    round,
    sum(pages) OVER so_far AS pages_so_far,
    on_topic / pages AS share,
    sum(on_topic) OVER so_far / pages_so_far AS share_so_far,
    pages,
    on_topic
FROM crawl_rounds
WHERE round > 0 AND pages > 0
WINDOW so_far AS (ORDER BY round)
ORDER BY round;

-- name: host_limits
SELECT host, state, delay_s, detail, last_requested
FROM host_limits
ORDER BY state = 'recovering', state, delay_s DESC, host;

-- name: rendered
SELECT results.title, url, topic, coalesce(drop_reason, 'kept') AS verdict
FROM results JOIN pages USING (url)
WHERE rendered
ORDER BY url;

-- name: failing
SELECT
    title,
    url,
    CASE
        WHEN outcome = 'http_error' THEN 'HTTP ' || http_status
        WHEN outcome IN ('ok', 'not_modified') THEN 'unavailable'
        ELSE outcome
    END AS cause,
    failing_since
FROM pages LEFT JOIN fetches USING (url)
WHERE failing_since IS NOT NULL
ORDER BY failing_since, url;

-- name: pages
SELECT results.title, url, hop, topic, cluster_name AS cluster, relevance, coalesce(drop_reason, 'kept') AS verdict
FROM results JOIN pages USING (url)
ORDER BY hop, keep DESC, url;

-- name: hosts
SELECT host, count(*) AS pages, count(*) FILTER (keep) AS kept, avg(relevance) AS relevance
FROM results
GROUP BY host
ORDER BY pages DESC, host;

-- name: unfetched
SELECT url, hop, if(outcome = 'http_error', 'HTTP ' || http_status, outcome) AS cause, nullif(detail, cause) AS detail, linked_from
FROM fetches
WHERE outcome NOT IN ('ok', 'not_modified', 'redirect', 'link_list') AND NOT alias
ORDER BY
    row_number() OVER (PARTITION BY outcome, http_status ORDER BY hop, url) > 100, -- Some of each cause first.
    outcome SIMILAR TO 'denied_.*|out_of_scope|not_html|max_pages.*|passed_over', hop, outcome, url;

-- name: topics
WITH tested AS (SELECT count(DISTINCT label) > 1 AS is_measured FROM topic_confusion) -- On one label, any model is right.
SELECT
    topic, pages, labels, if(is_measured, "precision", NULL) AS "precision", if(is_measured, recall, NULL) AS recall,
    array_to_string(terms[:8], ', ') AS terms
FROM topics, tested
ORDER BY pages DESC, topic;

-- name: descriptions
SELECT topic, coalesce(pages, 0) AS pages, topic_descriptions.description
FROM topic_descriptions LEFT JOIN topics USING (topic)
WHERE topic <> 'none'
ORDER BY pages, topic;

-- name: typical
SELECT typical.topic, title, url
FROM (SELECT topic, pages, unnest(typical_pages) AS url, generate_subscripts(typical_pages, 1) AS rank FROM topics) AS typical
JOIN results USING (url)
ORDER BY pages DESC, typical.topic, rank;

-- name: confusion
SELECT if(label = 'none', 'off-topic', label) AS label, if(predicted = 'none', 'off-topic', predicted) AS predicted, pages
FROM topic_confusion
ORDER BY ALL;

-- name: mistakes
SELECT label AS your_label, predicted AS taken_for, pages
FROM ({confusion})
WHERE label <> predicted
ORDER BY pages DESC, label, predicted;

-- name: topic_counts
SELECT count(DISTINCT best_topic) AS topics, count(label) FILTER (label <> 'none') AS labels FROM page_topics;

-- name: seed_suggestions
SELECT coalesce(nullif(title, ''), seed.host) AS title, url, topic, score AS gain, reason
FROM seed_suggestions AS seed LEFT JOIN pages USING (url)
ORDER BY score DESC, url;

-- name: suggestions
SELECT suggestion_id, name, size, title, url
FROM topic_suggestions JOIN results USING (url)
WHERE rank <= 4
ORDER BY suggestion_id, rank;

-- name: metrics
SELECT task, model, chosen, metric, value
FROM model_metrics
WHERE run_id = (SELECT max(run_id) FROM runs WHERE status = 'completed') AND value IS NOT NULL;

-- name: candidates
SELECT
    model,
    if(bool_or(chosen), 'in use', NULL) AS status{figures}
FROM model_metrics
WHERE task = {task} AND run_id = (SELECT max(run_id) FROM runs WHERE status = 'completed')
GROUP BY model
HAVING max(value) > 0
ORDER BY status, model;

-- name: clusters
SELECT name, cluster_id, size, cohesion, title, url, array_to_string(terms[:8], ', ') AS terms
FROM clusters LEFT JOIN (SELECT url, title FROM pages) ON url = typical_pages[1]
ORDER BY size DESC, cluster_id;

-- name: cluster_labels
SELECT cluster_id, label, count(*) AS pages
FROM page_clusters JOIN page_topics USING (url)
WHERE cluster_id IS NOT NULL AND label <> 'none'
GROUP BY ALL;

-- name: map_clusters
SELECT cluster_id, name, size, theme_id, round(x, 4) AS x, round(y, 4) AS y, round(radius, 4) AS radius
FROM clusters
ORDER BY size DESC, cluster_id
LIMIT 1000;

-- name: map_pages
SELECT theme_id, round(x, 3) AS x, round(y, 3) AS y
FROM page_clusters
WHERE x IS NOT NULL
ORDER BY hash(url)
LIMIT 4000;

-- name: cluster_sizes
SELECT run_id, started_at, cluster_id, name, size
FROM cluster_sizes
WHERE cluster_id IN (SELECT cluster_id FROM clusters ORDER BY size DESC, cluster_id LIMIT 8)
    AND (NOT trial OR run_id = (SELECT max(run_id) FROM runs))
    AND run_id > (SELECT max(run_id) - 90 FROM runs)
ORDER BY run_id, size DESC, cluster_id;

-- name: cluster_events
SELECT name, event, run_id, pages, other_name
FROM cluster_events
WHERE run_id > (SELECT min(run_id) FROM cluster_events)
ORDER BY run_id DESC, pages DESC, cluster_id;

-- name: spam_hosts
SELECT
    host,
    CASE WHEN label = 'spam' THEN 'labelled' WHEN confirmed THEN 'spam' WHEN is_spam THEN 'suspected' ELSE 'kept' END AS verdict,
    score, pages, reasons
FROM host_spam
WHERE is_spam OR score >= 0.25
ORDER BY is_spam DESC, label IS NOT NULL, score DESC, host;

-- name: unconfirmed_spam
SELECT host FROM host_spam WHERE is_spam AND NOT confirmed;

-- name: formulas
SELECT name, formula FROM gp_formulas;

-- name: suspects
SELECT title, url, run_id, score, reasons, inserted_text, removed_text
FROM suspect_changes LEFT JOIN (SELECT url, title FROM pages) USING (url)
ORDER BY run_id DESC, score DESC, url;

-- name: older_suspects
SELECT url FROM suspect_changes WHERE run_id < ({last_crawl});

-- name: suspect_texts
SELECT run_id, title, url, score, reasons, page_changes.* EXCLUDE (run_id, url)
FROM (FROM suspect_changes ORDER BY run_id DESC, score DESC, url LIMIT 8)
JOIN page_changes USING (run_id, url)
LEFT JOIN (SELECT url, title FROM pages) USING (url)
ORDER BY run_id DESC, score DESC, url;

-- name: edits
SELECT
    coalesce(title, 'Edit ' || edit_id) AS title, diff_url AS url,
    decision, score, reverted, editor, timestamp, reasons, inserted_text, removed_text
FROM edit_scores
WHERE decision <> 'ok'
ORDER BY coalesce(reverted, false), timestamp::DATE DESC, score DESC, wiki, edit_id;

-- name: unreverted_edits
SELECT edit_id FROM edit_scores WHERE decision <> 'ok' AND NOT reverted;
