-- name: page_topics_columns
FROM internal.page_topics LIMIT 0;

-- name: scored_keys
SELECT content_key FROM internal.page_topics WHERE trained_in = $trained_in;

-- name: drop_stale_topics
DELETE FROM internal.page_topics WHERE trained_in IS DISTINCT FROM $trained_in OR content_key IN (FROM stale);

-- name: summarise_topics
INSERT INTO internal.topic_summaries BY NAME
WITH members AS NOT MATERIALIZED (
    SELECT url, topic, terms, typicality FROM internal.page_topics WHERE topic IS NOT NULL
), votes AS (
    SELECT topic, term, count(*) AS pages
    FROM (SELECT topic, unnest(terms) AS term FROM members)
    WHERE NOT contains(term, ': ')
    GROUP BY ALL
), commonest AS (
    SELECT topic, min_by(term, (-pages, term), 10) AS terms FROM votes GROUP BY topic
), typical AS (
    SELECT topic, min_by(url, (coalesce(-typicality, 'inf'), url), 5) AS typical_pages FROM members GROUP BY topic
)
FROM typical LEFT JOIN commonest USING (topic);

-- name: keep_topic_queue
INSERT INTO internal.review_queue BY NAME FROM previous.internal.review_queue WHERE kind = 'topic';

-- name: scores_for_advice
-- In the order of the corpus.
SELECT
    vector, topic_doubt, cut_doubt, closeness, known_closeness, off_topic, label NOTNULL AS is_labelled,
    is_grouped IS true AS is_grouped
FROM internal.page_topics JOIN tonight_keys USING (content_key)
ORDER BY tonight_keys.row;

-- name: likeliest_topics
SELECT url, best_topic, topic_chance, runner_up, runner_up_chance
FROM internal.page_topics JOIN picked USING (content_key)
ORDER BY place;

-- name: mark_grouped
UPDATE internal.page_topics SET is_grouped = true WHERE off_topic AND is_grouped IS NOT true;

-- name: keep_topic_suggestions
-- Without the pages that have gone, have a topic now, or have no typicality, as duplicates and spam.
INSERT INTO internal.topic_suggestions BY NAME
WITH members AS (
    SELECT
        suggestion_id AS last_id, name, url,
        row_number() OVER (PARTITION BY suggestion_id ORDER BY rank) AS rank,
        count(*) OVER (PARTITION BY suggestion_id) AS size
    FROM previous.internal.topic_suggestions
    WHERE url IN (SELECT url FROM internal.page_topics WHERE off_topic AND typicality NOTNULL)
)
SELECT dense_rank() OVER (ORDER BY size DESC, last_id) AS suggestion_id, * EXCLUDE (last_id)
FROM members WHERE size >= $min_pages;

-- name: topic_sizes
SELECT topic, count(*) AS pages FROM internal.page_topics GROUP BY ALL ORDER BY 2 DESC, 1;

-- name: suggested_topics
SELECT name FROM internal.topic_suggestions GROUP BY suggestion_id, name ORDER BY suggestion_id;

-- name: crawl_verdicts
SELECT url, if(on_topic, 1, -1) FROM internal.link_choices WHERE on_topic IS NOT NULL;
