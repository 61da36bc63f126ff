-- name: last_spam_verdicts
-- A flagged host leaves a focused crawl, and stays spam until a later verdict or a label says otherwise.
SELECT host, coalesce(is_spam, true)
FROM previous.internal.host_spam FULL JOIN previous.internal.announced_spam USING (host)
ORDER BY 2, host;

-- name: last_with_topic
SELECT url FROM previous.internal.page_topics WHERE topic NOTNULL AND off_topic IS NOT true;

-- name: last_looked_on_topic
SELECT url FROM previous.internal.link_choices
WHERE on_topic AND NOT EXISTS (FROM previous.internal.page_topics WHERE topic NOTNULL);

-- name: write_link_choices
-- An address may have been both a link and a feed.
INSERT INTO internal.link_choices BY NAME
SELECT DISTINCT ON (url) * FROM choices ORDER BY url, on_topic, round, reason;

-- name: focus_totals
SELECT
    coalesce(max(round), 0) AS rounds,
    count(on_topic) FILTER (round > 0) AS pages,
    count(*) FILTER (on_topic AND round > 0) AS on_topic,
    count(*) - count(round) AS passed_over
FROM internal.link_choices;
