CREATE TABLE internal.seeds (given VARCHAR NOT NULL, url VARCHAR, label VARCHAR, place VARCHAR);

CREATE TABLE internal.fetches (
    url VARCHAR NOT NULL,
    hop INTEGER,
    outcome VARCHAR NOT NULL,
    http_status INTEGER,
    final_url VARCHAR,
    detail VARCHAR,
    linked_from VARCHAR,
    alias BOOLEAN NOT NULL
);

-- Every page that was ever stored: the fields of `TrackedPage` and `PageSnapshot` in crawler/.
CREATE TABLE internal.tracked (
    url VARCHAR NOT NULL,
    state VARCHAR NOT NULL,
    version INTEGER NOT NULL,
    first_seen TIMESTAMPTZ NOT NULL,
    last_changed TIMESTAMPTZ NOT NULL,
    last_tried TIMESTAMPTZ NOT NULL,
    failing_since TIMESTAMPTZ,
    missing_nights INTEGER NOT NULL,
    dead_nights INTEGER NOT NULL,
    record_id BIGINT,
    body_id BIGINT,
    parser_id BIGINT,
    content_type VARCHAR,
    etag VARCHAR,
    last_modified VARCHAR,
    noindex BOOLEAN,
    quality VARCHAR,
    fetched_at TIMESTAMPTZ,
    last_counted TIMESTAMPTZ,
    held_since TIMESTAMPTZ,
    hijacked_to VARCHAR,
    record_before_vandalism BIGINT,
    media_type VARCHAR,
    noai BOOLEAN,
    tdm_reservation BOOLEAN,
    canonical_url VARCHAR,
    source_body_id BIGINT,
    render_gain INTEGER,
    render_faults INTEGER
);

-- The fields of `RenderCheck` in crawler/rendering/planner.py.
CREATE TABLE internal.render_checks (url VARCHAR NOT NULL, hint INTEGER NOT NULL, adds BOOLEAN NOT NULL, due_at TIMESTAMPTZ NOT NULL);

-- The fields of `OriginFiles` in crawler/opt_outs.py.
CREATE TABLE internal.origins (origin VARCHAR NOT NULL, robots_txt VARCHAR, tdmrep VARCHAR, tdmrep_asked_on DATE);

-- Addresses that are no page, each with the page that it is an alias of. A label of the address counts for the page.
CREATE TABLE internal.aliases (url VARCHAR NOT NULL, page VARCHAR NOT NULL);

CREATE TABLE internal.pages (
    url VARCHAR NOT NULL,
    host VARCHAR NOT NULL,
    site VARCHAR NOT NULL,
    hop INTEGER,
    language VARCHAR,
    noindex BOOLEAN NOT NULL,
    duplicate_of VARCHAR,
    author VARCHAR,
    published_on DATE,
    canonical_url VARCHAR,
    licence VARCHAR,
    ai_opt_out_by VARCHAR
);

-- The main text is stored as the numbers of its lines in `text`, and put together when it is read.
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

CREATE VIEW fetches AS -- Every address that the latest crawl tried or skipped, or that the archive held.
SELECT
    url, -- The address. A seed or archive record also has a row as it was given, without any secret
    hop, -- Links from the nearest seed; NULL for an archive
    outcome, -- What happened to it: ok, not_modified, redirect, or the cause (see the crawler's manual)
    http_status, -- The status of the last response; NULL if there was none
    final_url, -- Where it leads once normalised and redirected
    detail, -- The cause in words
    linked_from, -- The address through which the shortest path reaches it
    alias -- This row only repeats another under the spelling that was given
FROM internal.fetches;

CREATE VIEW pages AS -- The pages and documents within reach. During an outage a page shows its last good copy.
SELECT
    url, -- The final, normalised address
    host, -- Its host name
    site, -- Its registrable domain
    hop, -- Links from the nearest seed; NULL for an archive
    title, -- The title
    text, -- All visible text, one block a line
    main_text, -- The lines of `text` that are the page's content, without menus, comments and the site's template
    markdown, -- The main text under its headline, with headings, lists, links, tables and code, as Markdown
    language, -- An ISO 639 code; NULL if unknown
    quality, -- ok, empty, redirect, challenge, cookie_wall, login, script_shell, parked, not_found or unavailable
    duplicate_of, -- The page that this one repeats, exactly or nearly
    pages.noindex, -- The page asks not to be indexed
    media_type, -- What the body is: text/html or application/pdf
    source_body_id IS NOT NULL AS rendered, -- The text is what a browser showed after running the scripts
    author, -- Who wrote it, with "; " between several names; NULL if it does not say
    published_on, -- The day of its publication; NULL if it does not say
    pages.canonical_url, -- The address that it names as its original; NULL if it names none
    licence, -- The address or name of the licence that it declares; NULL if it declares none
    ai_opt_out_by IS NOT NULL AS ai_opt_out, -- The page or its site refuses use for AI, or text and data mining
    ai_opt_out_by, -- How it says so: noai tag, noai header, TDM tag, TDM header, tdmrep.json or robots.txt
    fetched_at, -- When this copy was last fetched or confirmed
    first_seen, -- When the page was first stored
    last_changed, -- When its content last changed
    failing_since -- When the present outage began; NULL if there is none
FROM internal.pages JOIN internal.tracked USING (url) JOIN internal.texts USING (url);

CREATE VIEW links AS -- One row for each page and each address that it links to, fetched or not.
SELECT
    source.url AS source_url, -- The page that links
    target.url AS target_url, -- Where the link leads, after known redirects
    anchor, -- The link's text
    nofollow, -- Marked nofollow, sponsored or ugc
    hidden -- A visitor cannot see the link
FROM internal.links
JOIN internal.urls AS source ON source.url_id = source_id
JOIN internal.urls AS target ON target.url_id = target_id;
