-- name: last_content_keys
SELECT url, content_key FROM previous.internal.page_topics WHERE trained_in = $run_id;

-- name: write_page_topics
-- A page that has not changed keeps its verdict until the model is trained again.
INSERT INTO internal.page_topics BY NAME
SELECT *, $trained_in AS trained_in FROM scored;

INSERT INTO internal.page_topics BY NAME
FROM previous.internal.page_topics SEMI JOIN internal.pages USING (url) ANTI JOIN scored USING (url);

INSERT INTO internal.topic_summaries BY NAME
WITH members AS (
    SELECT url, topic, terms, typicality FROM internal.page_topics WHERE topic IS NOT NULL
), votes AS (
    SELECT topic, term, count(*) AS pages
    FROM (SELECT topic, unnest(terms) AS term FROM members)
    WHERE NOT contains(term, ': ')
    GROUP BY ALL
), commonest AS (
    SELECT topic, list(term ORDER BY pages DESC, term)[:10] AS terms FROM votes GROUP BY topic
), typical AS (
    SELECT topic, list(url ORDER BY typicality DESC, url)[:5] AS typical_pages FROM members GROUP BY topic
)
FROM typical LEFT JOIN commonest USING (topic);

-- name: topic_sizes
SELECT topic, count(*) AS pages FROM internal.page_topics GROUP BY ALL ORDER BY 2 DESC, 1;

-- name: off_topic_urls
SELECT url FROM internal.page_topics WHERE off_topic;

-- name: suggested_topics
SELECT name FROM internal.topic_suggestions GROUP BY suggestion_id, name ORDER BY suggestion_id;

-- name: crawl_verdicts
SELECT url, if(on_topic, 1, -1) FROM internal.link_choices WHERE on_topic IS NOT NULL;
