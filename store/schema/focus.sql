CREATE TABLE internal.link_choices (
    url VARCHAR NOT NULL,
    round INTEGER,
    score FLOAT,
    topic VARCHAR,
    reason VARCHAR NOT NULL,
    on_topic BOOLEAN
);

CREATE VIEW link_choices AS -- Each address that the latest crawl took or passed over, if it was focused.
SELECT
    url, -- The address
    round NOTNULL AS taken, -- It was requested
    round, -- The round that took it; 0 for the seeds and for what earlier nights found
    score, -- From 0 to 1: how promising it was when it was taken, or else at the end of the crawl
    topic, -- The topic of the most relevant page that links to it; NULL without labels
    reason, -- Why it was taken or passed over
    on_topic -- The page that it gave looked on topic to the crawl. results.keep is the final verdict
FROM internal.link_choices;

CREATE VIEW crawl_rounds AS -- The yield of each round of the latest crawl, if it was focused.
SELECT
    round, -- 0 for the seeds and for what earlier nights found
    count(*) AS addresses, -- The addresses that it tried, with redirects, failures, sitemaps and feeds
    count(on_topic) AS pages, -- The pages that they gave
    count(*) FILTER (on_topic) AS on_topic, -- Those that looked on topic to the crawl
    avg(score) AS mean_score -- The mean score of its links
FROM internal.link_choices
WHERE round NOTNULL
GROUP BY round
ORDER BY round;
