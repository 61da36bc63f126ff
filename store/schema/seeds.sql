CREATE TABLE internal.seed_suggestions (
    url VARCHAR NOT NULL, host VARCHAR NOT NULL, topic VARCHAR, score DOUBLE NOT NULL, reason VARCHAR NOT NULL
);

CREATE VIEW seed_suggestions AS -- Pages and hosts that would, as seeds, bring most on-topic pages within reach.
SELECT
    url, -- A page of the crawl, or the most promising address on a host that has not been crawled
    host, -- Its host name
    topic, -- The commonest topic of the pages that link to what it would add; NULL if none has a topic
    score, -- From 0 to 1: how much it would add to the suggestions above it, relative to the first
    reason -- What it leads to, in words
FROM internal.seed_suggestions
ORDER BY score DESC, url;
