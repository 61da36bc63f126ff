-- A row for every page that has a topic verdict or a relevance.
CREATE TABLE internal.page_topics (
    url VARCHAR NOT NULL,
    best_topic VARCHAR,
    topic VARCHAR,
    confidence DOUBLE,
    novelty DOUBLE,
    model VARCHAR,
    label VARCHAR,
    runner_up VARCHAR,
    runner_up_confidence DOUBLE,
    terms VARCHAR[],
    neighbours VARCHAR[],
    similarities FLOAT[],
    typicality DOUBLE,
    relevance DOUBLE,
    off_topic BOOLEAN,
    content_key UBIGINT, -- Changes when the page must be scored again
    trained_in INTEGER,
    -- The rest lets the review queue and the suggestions be made without reading the pages or the model.
    vector BLOB, -- Its latent vector, one signed byte for each dimension
    topic_doubt FLOAT, -- From 0 to 1: about which topic it has
    cut_doubt FLOAT, -- The same, about whether it has any
    topic_chance FLOAT, -- Of best_topic, given that it has a topic
    runner_up_chance FLOAT,
    closeness FLOAT, -- To its nearest training pages
    known_closeness FLOAT, -- To those of them that have a topic
    is_grouped BOOLEAN -- It was among the refused pages when suggestions were last made
);

CREATE TABLE internal.topic_confusion (label VARCHAR NOT NULL, predicted VARCHAR NOT NULL, pages INTEGER NOT NULL);

CREATE TABLE internal.topic_descriptions (topic VARCHAR NOT NULL, description VARCHAR NOT NULL);

CREATE TABLE internal.topic_summaries (topic VARCHAR NOT NULL, terms VARCHAR[], typical_pages VARCHAR[]);

CREATE TABLE internal.topic_suggestions (
    suggestion_id INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    url VARCHAR NOT NULL,
    rank INTEGER NOT NULL,
    size INTEGER NOT NULL
);

CREATE VIEW page_topics AS -- Each page's topic, and what decided it. Empty with no labels or descriptions.
SELECT
    url, -- The page
    best_topic, -- The likeliest of the known topics
    topic, -- The same, or NULL if the page has none of them. A person's label always wins
    confidence, -- The probability that best_topic is right, calibrated on labels; near 0 for a refused page
    novelty, -- From 0 to 1, higher when less like any known topic. Above 0.5 the page is refused
    model, -- The chosen candidate of model_metrics
    label, -- What a person labelled it; none for off-topic
    runner_up, -- The next likeliest topic
    runner_up_confidence, -- The probability of that one
    string_split(topic, '/') AS topic_path, -- The levels of the topic, broadest first
    terms, -- The terms that counted most for best_topic, strongest first
    neighbours -- The nearest labelled pages of that topic, then the nearest training pages
FROM internal.page_topics
WHERE EXISTS (FROM internal.page_topics WHERE label IS NOT NULL OR model IS NOT NULL);

CREATE VIEW topic_neighbours AS -- The neighbours in page_topics, one a row.
WITH pairs AS (
    SELECT url, generate_subscripts(neighbours, 1) AS rank, unnest(neighbours) AS other, unnest(similarities) AS cosine
    FROM internal.page_topics
)
SELECT
    pairs.url, -- The page
    rank, -- The place in its list, from 1
    other AS neighbour_url, -- The neighbour
    cosine AS similarity, -- The cosine of their latent vectors
    neighbour.topic AS neighbour_topic, -- The neighbour's topic
    neighbour.label IS NOT NULL AS labelled -- Whether a person labelled the neighbour
FROM pairs JOIN internal.page_topics AS neighbour ON neighbour.url = other;

CREATE VIEW topic_confusion AS -- How the chosen model classified labelled pages that it had not seen.
SELECT
    label, -- The label that a person gave
    predicted, -- What the model found likeliest
    pages -- How many pages
FROM internal.topic_confusion;

CREATE VIEW topics AS -- One row for each topic that has a page.
WITH counted AS (
    SELECT topic, count(*) AS pages, count(label) AS labels, avg(confidence) FILTER (label IS NULL) AS mean_confidence
    FROM internal.page_topics WHERE topic IS NOT NULL GROUP BY topic
), precisions AS (
    SELECT predicted AS topic, sum(pages * (label = predicted)::INTEGER) / sum(pages) AS share
    FROM internal.topic_confusion WHERE predicted IN (SELECT label FROM internal.topic_confusion) GROUP BY predicted
), recalls AS (
    SELECT label AS topic, sum(pages * (label = predicted)::INTEGER) / sum(pages) AS share
    FROM internal.topic_confusion GROUP BY label
)
SELECT
    topic, -- The topic, as its labels spell it
    pages, -- How many pages have it
    labels, -- How many of those a person labelled
    mean_confidence, -- The mean confidence of the others
    precisions.share AS "precision", -- Of the held-out pages given this topic, the share that had it
    recalls.share AS recall, -- Of the held-out pages that had it, the share found
    terms, -- The terms that most often decided for it
    typical_pages, -- Up to five of its most typical pages
    description -- From labels/descriptions.csv
FROM counted
LEFT JOIN precisions USING (topic)
LEFT JOIN recalls USING (topic)
LEFT JOIN internal.topic_summaries USING (topic)
LEFT JOIN internal.topic_descriptions USING (topic);

CREATE VIEW topic_descriptions AS -- The descriptions that the last run used, also of topics that have no page.
SELECT
    topic, -- The topic, as its labels spell it; none for off-topic
    description -- Empty if only its name describes it
FROM internal.topic_descriptions;

CREATE VIEW topic_tree AS -- Topics rolled up: a page of Science/Biology also counts for Science.
WITH paths AS (
    SELECT string_split(topic, '/') AS path, count(*) AS pages FROM internal.page_topics GROUP BY topic
), levels AS (
    SELECT path, pages, generate_subscripts(path, 1) AS depth FROM paths
)
SELECT
    array_to_string(path[:depth], '/') AS topic, -- A topic, or a level above one
    CASE WHEN depth > 1 THEN array_to_string(path[:depth - 1], '/') END AS parent, -- The level above; NULL at the top
    depth, -- 1 at the top
    sum(pages)::BIGINT AS pages -- The pages at this level and below
FROM levels
GROUP BY ALL;

CREATE VIEW topic_suggestions AS -- Dense groups among the pages that have no topic, one row a page.
SELECT
    suggestion_id, -- The group; 1 is the largest
    name, -- The words that distinguish it
    url, -- One of its pages
    rank, -- 1 for its most typical page
    size -- How many pages it has
FROM internal.topic_suggestions;
