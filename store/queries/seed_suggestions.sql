-- name: on_topic_chances
-- With no labels, the seeds stand for the subject.
SELECT url, topic, coalesce(confidence, if(off_topic, 0, relevance), 0)::FLOAT AS chance FROM internal.page_topics;

-- name: seed_urls
SELECT url FROM internal.seeds WHERE url IS NOT NULL;

-- name: tried_addresses
-- All but those that only a limit or the crawl's scope kept out, which a new seed may change.
SELECT url, hash(url) AS key FROM internal.fetches
WHERE outcome NOT IN ('max_pages', 'max_pages_per_host', 'max_hours', 'passed_over', 'out_of_scope', 'not_in_archive');
