ALTER TABLE internal.format ADD COLUMN code VARCHAR;

ALTER TABLE internal.page_topics ADD COLUMN vector BLOB;
ALTER TABLE internal.page_topics ADD COLUMN topic_doubt FLOAT;
ALTER TABLE internal.page_topics ADD COLUMN cut_doubt FLOAT;
ALTER TABLE internal.page_topics ADD COLUMN topic_chance FLOAT;
ALTER TABLE internal.page_topics ADD COLUMN runner_up_chance FLOAT;
ALTER TABLE internal.page_topics ADD COLUMN closeness FLOAT;
ALTER TABLE internal.page_topics ADD COLUMN known_closeness FLOAT;
ALTER TABLE internal.page_topics ADD COLUMN is_grouped BOOLEAN;

ALTER TABLE internal.tracked ADD COLUMN last_counted TIMESTAMPTZ;
ALTER TABLE internal.tracked ADD COLUMN held_since TIMESTAMPTZ;
ALTER TABLE internal.tracked ADD COLUMN hijacked_to VARCHAR;
ALTER TABLE internal.tracked ADD COLUMN record_before_vandalism BIGINT;

-- Format 1 counted runs, of which a day may have had many.
UPDATE internal.tracked SET
    last_counted = last_tried,
    missing_nights = least(missing_nights, date_diff('day', failing_since, last_tried) + 1),
    dead_nights = least(dead_nights, date_diff('day', failing_since, last_tried) + 1)
WHERE missing_nights + dead_nights > 0;

CREATE TABLE internal.aliases (url VARCHAR NOT NULL, page VARCHAR NOT NULL);
INSERT INTO internal.aliases
SELECT url, final_url FROM internal.fetches
WHERE outcome = 'redirect' AND NOT alias AND url NOT IN (SELECT url FROM internal.tracked)
    AND final_url IN (SELECT url FROM internal.tracked WHERE quality = 'ok');

ALTER TABLE internal.changes ADD COLUMN new_destinations VARCHAR;
UPDATE internal.changes SET new_destinations = '' WHERE change = 'changed';

CREATE TABLE internal.remembered (name VARCHAR NOT NULL, value VARCHAR NOT NULL);

ALTER TABLE internal.tracked ADD COLUMN media_type VARCHAR;
ALTER TABLE internal.tracked ADD COLUMN noai BOOLEAN;
ALTER TABLE internal.tracked ADD COLUMN tdm_reservation BOOLEAN;
ALTER TABLE internal.tracked ADD COLUMN canonical_url VARCHAR;
ALTER TABLE internal.pages ADD COLUMN author VARCHAR;
ALTER TABLE internal.pages ADD COLUMN published_on DATE;
ALTER TABLE internal.pages ADD COLUMN canonical_url VARCHAR;
ALTER TABLE internal.pages ADD COLUMN licence VARCHAR;
ALTER TABLE internal.pages ADD COLUMN ai_opt_out_by VARCHAR;
UPDATE internal.tracked SET media_type = 'text/html', noai = false;
CREATE TABLE internal.origins (origin VARCHAR NOT NULL, robots_txt VARCHAR, tdmrep VARCHAR, tdmrep_asked_on DATE);

CREATE TABLE internal.host_limits (
    host VARCHAR NOT NULL, state VARCHAR NOT NULL, delay_s DOUBLE, detail VARCHAR, last_requested TIMESTAMPTZ NOT NULL
);

CREATE TABLE internal.link_choices (
    url VARCHAR NOT NULL, round INTEGER, score FLOAT, topic VARCHAR, reason VARCHAR NOT NULL, on_topic BOOLEAN
);
ALTER TABLE internal.tracked ADD COLUMN source_body_id BIGINT;
ALTER TABLE internal.tracked ADD COLUMN render_gain INTEGER;
ALTER TABLE internal.tracked ADD COLUMN render_faults INTEGER;
CREATE TABLE internal.render_checks (url VARCHAR NOT NULL, hint INTEGER NOT NULL, adds BOOLEAN NOT NULL, due_at TIMESTAMPTZ NOT NULL);

ALTER TABLE internal.texts RENAME TO old_texts;
CREATE TABLE internal.texts (
    url VARCHAR NOT NULL,
    title VARCHAR,
    text VARCHAR,
    main_lines INTEGER[],
    markdown VARCHAR,
    main_text VARCHAR AS (
        coalesce(list_aggregate(list_select(string_split(text, chr(10)), main_lines), 'string_agg', chr(10)), '')
    )
);
INSERT INTO internal.texts BY NAME
WITH lines AS (
    SELECT url, unnest(parts) AS line, generate_subscripts(parts, 1) AS number
    FROM (SELECT url, string_split(text, chr(10)) AS parts FROM internal.old_texts)
), main AS (
    SELECT url, unnest(string_split(main_text, chr(10))) AS line FROM internal.old_texts
)
SELECT url, title, text, main_lines FROM internal.old_texts LEFT JOIN (
    SELECT url, list_sort(list(number)) AS main_lines FROM lines SEMI JOIN main USING (url, line) GROUP BY url
) USING (url);
DROP TABLE internal.old_texts;

CREATE TABLE internal.seed_suggestions (
    url VARCHAR NOT NULL, host VARCHAR NOT NULL, topic VARCHAR, score DOUBLE NOT NULL, reason VARCHAR NOT NULL
);

CREATE TABLE internal.search_pages (
    page INTEGER NOT NULL,
    url VARCHAR NOT NULL,
    title VARCHAR,
    title_words VARCHAR,
    short_title_words VARCHAR,
    fingerprint UBIGINT NOT NULL,
    word_total INTEGER NOT NULL,
    weight FLOAT NOT NULL,
    is_spam BOOLEAN NOT NULL,
    vector TINYINT[128]
);
CREATE TABLE internal.search_segments (segment INTEGER NOT NULL, pages INTEGER NOT NULL, size BIGINT NOT NULL);
CREATE TABLE internal.search_postings (
    segment INTEGER NOT NULL,
    stem VARCHAR NOT NULL USING COMPRESSION uncompressed,
    language VARCHAR NOT NULL USING COMPRESSION dictionary,
    word VARCHAR NOT NULL USING COMPRESSION uncompressed,
    word_pages INTEGER NOT NULL,
    stem_pages INTEGER NOT NULL,
    postings UINTEGER[] NOT NULL USING COMPRESSION uncompressed
);
CREATE TABLE internal.search_function_words (word VARCHAR NOT NULL);
CREATE TABLE internal.search_endings (
    language VARCHAR NOT NULL, ending VARCHAR NOT NULL, replacement VARCHAR NOT NULL, min_length INTEGER NOT NULL
);

CREATE TABLE internal.topic_descriptions (topic VARCHAR NOT NULL, description VARCHAR NOT NULL);

CREATE TABLE internal.link_counts (
    source_id BIGINT NOT NULL,
    page_id BIGINT,
    links INTEGER NOT NULL,
    followed INTEGER NOT NULL,
    to_other_hosts INTEGER NOT NULL,
    hidden_sites INTEGER NOT NULL,
    targets_key UBIGINT NOT NULL,
    links_key UBIGINT NOT NULL
);
CREATE TABLE internal.link_redirects (url VARCHAR NOT NULL, final_url VARCHAR NOT NULL);
CREATE TABLE internal.anchor_keys (followed_only BOOLEAN NOT NULL, basis BIGINT NOT NULL, keys BIGINT[] NOT NULL);
