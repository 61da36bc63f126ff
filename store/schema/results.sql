-- The last three are lists joined by character 31: DuckDB 1.0 cannot read a list column that holds no element.
CREATE TABLE internal.changes (
    run_id INTEGER NOT NULL,
    url VARCHAR NOT NULL,
    change VARCHAR NOT NULL,
    inserted_text VARCHAR,
    removed_text VARCHAR,
    new_hidden_links VARCHAR,
    new_scripts VARCHAR,
    new_destinations VARCHAR
);

CREATE TABLE internal.past_texts (url VARCHAR NOT NULL, version INTEGER NOT NULL, title VARCHAR, text VARCHAR);

-- A row lasts while nothing in it changes. last_run is NULL for the present one.
CREATE TABLE internal.history (
    url VARCHAR NOT NULL,
    first_run INTEGER NOT NULL,
    last_run INTEGER,
    version INTEGER NOT NULL,
    topic VARCHAR,
    cluster_id BIGINT,
    drop_reason VARCHAR
);

CREATE VIEW page_changes AS -- What happened to pages, in every run.
SELECT
    run_id, -- The run that saw it
    url, -- The page
    change, -- new, changed, gone or out_of_reach
    score AS vandalism_score, -- From 0 to 1, for a changed page
    inserted_text, -- The lines that a changed page gained
    removed_text, -- The lines that a changed page lost
    CASE WHEN new_hidden_links = '' THEN [] ELSE string_split(new_hidden_links, chr(31)) END
        AS new_hidden_links, -- Addresses that a changed page now has hidden links to
    CASE WHEN new_scripts = '' THEN [] ELSE string_split(new_scripts, chr(31)) END
        AS new_scripts, -- Scripts that a changed page gained: an address, or the start of the code
    CASE WHEN new_destinations = '' THEN [] ELSE string_split(new_destinations, chr(31)) END
        AS new_destinations -- Addresses on other sites to which an old link, a redirect, a frame, a handler or a form now leads
FROM internal.changes LEFT JOIN internal.change_scores USING (run_id, url);

CREATE VIEW results AS -- One row a page, with every verdict on it.
WITH latest_scores AS (
    FROM internal.change_scores
    WHERE run_id = (SELECT max(run_id) FROM internal.runs WHERE source <> 'stored' AND status = 'completed'
        AND trial <= (SELECT arg_max(trial, run_id) FROM internal.runs))
), hijack_targets AS (
    SELECT DISTINCT target.url, true AS is_hijack
    FROM internal.tracked AS victim
    JOIN internal.fetches AS redirect ON (redirect.url, redirect.final_url) = (victim.url, victim.hijacked_to)
    JOIN internal.tracked AS target ON target.url = victim.hijacked_to AND target.first_seen > victim.last_changed
    ANTI JOIN internal.seeds ON seeds.url = target.url
)
SELECT
    url, -- The page
    pages.host, -- Its host name
    texts.title, -- Its title
    topics.topic, -- Its topic; NULL if it has none of the known ones
    page_clusters.cluster_id, -- Its cluster; NULL if unclassified
    clusters.name AS cluster_name, -- That cluster's name
    topics.relevance, -- How similar it is to the seeds, from 0 to 1
    spam.score AS spam_score, -- How likely it is to be spam, from 0 to 1
    latest_scores.score AS vandalism_score, -- How much its change in the latest crawl looks like vandalism
    CASE
        WHEN tracked.quality <> 'ok' THEN tracked.quality
        WHEN spam.is_spam THEN 'spam'
        WHEN is_hijack AND topics.label IS NULL THEN 'hijack'
        WHEN pages.noindex THEN 'noindex'
        WHEN pages.duplicate_of IS NOT NULL THEN 'duplicate'
        WHEN topics.off_topic THEN 'off_topic'
    END AS drop_reason, -- Why it is not kept: its quality, spam, hijack, noindex, duplicate or off_topic
    drop_reason IS NULL AS keep -- Whether it belongs in a directory or data set
FROM internal.pages
JOIN internal.tracked USING (url)
JOIN internal.texts USING (url)
LEFT JOIN internal.page_topics AS topics USING (url)
LEFT JOIN internal.page_spam AS spam USING (url)
LEFT JOIN latest_scores USING (url)
LEFT JOIN hijack_targets USING (url)
LEFT JOIN internal.page_clusters USING (url)
LEFT JOIN internal.clusters ON clusters.cluster_id = page_clusters.cluster_id;

CREATE VIEW page_history AS -- Each page's text and verdicts, over spans of runs. See also pages_at and moved.
WITH all_texts AS (
    SELECT url, version, title, text FROM internal.past_texts
    UNION ALL
    SELECT url, version, title, text FROM internal.texts JOIN internal.tracked USING (url)
)
SELECT
    url, -- The page
    first_run, -- The first run of the span
    coalesce(last_run, (SELECT max(run_id) FROM internal.runs)) AS last_run, -- The last run of the span
    version, -- Counts the page's contents, from 1
    title, -- Its title then
    text, -- Its text then; NULL once past the retention
    topic, -- Its topic then
    cluster_id, -- Its cluster then
    drop_reason -- Why it was not kept then
FROM internal.history LEFT JOIN all_texts USING (url, version);

CREATE MACRO pages_at(run) AS TABLE
SELECT url, version, title, text, topic, cluster_id, drop_reason
FROM page_history
WHERE run BETWEEN first_run AND last_run;

CREATE MACRO pages_on(night) AS TABLE
SELECT url, version, title, text, topic, cluster_id, drop_reason
FROM page_history
WHERE (
    SELECT max(run_id) FROM internal.runs
    WHERE status = 'completed' AND NOT trial AND started_at::DATE <= night::DATE
) BETWEEN first_run AND last_run;

CREATE MACRO moved(earlier, later) AS TABLE
WITH spans AS (
    SELECT
        *,
        (earlier BETWEEN first_run AND coalesce(last_run, earlier)) IS TRUE AS has_earlier,
        (later BETWEEN first_run AND coalesce(last_run, later)) IS TRUE AS has_later
    FROM internal.history
    WHERE has_earlier <> has_later -- Most spans have both runs, and need no join.
)
SELECT
    url,
    CASE WHEN was.version IS NULL THEN 'entered' WHEN became.version IS NULL THEN 'left' ELSE 'stayed' END AS presence,
    was.version <> became.version AS text_changed,
    was.topic AS old_topic,
    became.topic AS new_topic,
    was.cluster_id AS old_cluster_id,
    became.cluster_id AS new_cluster_id,
    was.drop_reason AS old_drop_reason,
    became.drop_reason AS new_drop_reason
FROM (FROM spans WHERE has_earlier) AS was
FULL JOIN (FROM spans WHERE has_later) AS became USING (url)
WHERE (was.version, was.topic, was.cluster_id, was.drop_reason)
    IS DISTINCT FROM (became.version, became.topic, became.cluster_id, became.drop_reason);
