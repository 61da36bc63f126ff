-- name: last_tracked
FROM previous.internal.tracked;

-- name: last_copies
SELECT url, record_id, body_id, parser_id FROM previous.internal.tracked;

-- name: tracked_columns
FROM internal.tracked LIMIT 0;

-- name: tracked_origins
SELECT DISTINCT url[:7 + instr(url[9:], '/')] FROM internal.tracked ORDER BY ALL;

-- name: page_entries
-- The fields of `PageEntry` in features/page_entry.py.
SELECT
    present.url NOTNULL AS is_present, url, record_id, hop, quality, noindex AS forbidden_by_header, first_seen, media_type,
    canonical_url AS canonical_by_header, noai AS noai_by_header, tdm_reservation AS tdm_by_header
FROM internal.tracked LEFT JOIN present USING (url)
ORDER BY url;

-- name: aliases
SELECT url, page FROM internal.aliases;

-- name: origins_with_opt_outs
FROM internal.origins WHERE robots_txt NOTNULL OR tdmrep NOTNULL;

-- name: held_copies
SELECT url, held_since = $now AS is_new FROM internal.tracked WHERE held_since NOTNULL AND hijacked_to ISNULL ORDER BY url;

-- name: write_fetches
INSERT INTO internal.fetches BY NAME
FROM (
    FROM answered
    UNION ALL BY NAME
    SELECT *, url AS final_url, false AS alias FROM skipped ANTI JOIN answered USING (url)
)
ORDER BY url;

-- name: last_aliases
SELECT url, page FROM previous.internal.aliases;

-- name: last_origins
FROM previous.internal.origins;

-- name: last_render_checks
FROM previous.internal.render_checks;

-- name: last_hops
SELECT url, hop FROM previous.internal.pages;

-- name: last_linked_from
SELECT url, linked_from FROM previous.internal.fetches WHERE linked_from NOTNULL;

-- name: last_seeds
SELECT given, label, place FROM previous.internal.seeds;

-- name: last_seed_urls
SELECT url FROM previous.internal.seeds WHERE url NOTNULL;

-- name: last_crawl_met_deadline
SELECT url FROM previous.internal.fetches WHERE outcome = 'max_hours' LIMIT 1;

-- name: last_texts_and_links
SELECT url, title, text, main_text, links FROM previous.internal.texts SEMI JOIN missing USING (url)
LEFT JOIN (
    SELECT source.url, list({'url': target.url, 'anchor': anchor, 'hidden': hidden}) AS links
    FROM previous.internal.links
    JOIN previous.internal.urls AS source ON source.url_id = source_id
    JOIN previous.internal.urls AS target ON target.url_id = target_id
    GROUP BY ALL
) USING (url);

-- name: seed_labels
SELECT given, url, label, place FROM internal.seeds WHERE label <> '';

-- name: redirects
SELECT url, final_url FROM internal.fetches WHERE outcome = 'redirect' AND NOT alias;

-- name: outcome_counts
SELECT outcome, if(outcome = 'http_error', http_status, NULL) AS status, count(*) AS n
FROM internal.fetches WHERE NOT alias GROUP BY ALL ORDER BY n DESC, outcome, status;

-- name: fetches_with_outcome
SELECT url, detail FROM internal.fetches WHERE outcome = $outcome AND NOT alias ORDER BY hop, url;

-- name: gone_seeds
SELECT url FROM events
WHERE change = 'gone' AND url IN (SELECT final_url FROM internal.fetches WHERE hop = 0 AND linked_from ISNULL)
ORDER BY url;

-- name: seeds_not_crawled
SELECT url FROM internal.seeds WHERE url NOTNULL
EXCEPT SELECT url FROM internal.fetches WHERE hop = 0 AND NOT alias ORDER BY url;

-- name: seeds_removed
SELECT url FROM internal.fetches WHERE hop = 0 AND NOT alias AND linked_from ISNULL AND outcome <> 'link_list'
EXCEPT SELECT url FROM internal.seeds ORDER BY url;

-- name: last_listed
-- What each sitemap, feed or robots.txt led to. A list that failed has another outcome, but is still no page.
WITH sources AS (
    SELECT url FROM previous.internal.fetches ANTI JOIN previous.internal.pages USING (url)
    WHERE url IN (SELECT linked_from FROM previous.internal.fetches)
)
SELECT
    linked_from AS source,
    url AS target,
    (outcome = 'link_list' OR url IN (FROM sources))
        AND final_url NOT IN (SELECT url FROM previous.internal.pages) AS is_list
FROM previous.internal.fetches
WHERE linked_from IN (FROM sources) AND NOT alias
ORDER BY ALL;
