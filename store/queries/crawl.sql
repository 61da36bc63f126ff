-- name: last_tracked
FROM previous.internal.tracked;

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

-- name: seed_destinations
SELECT DISTINCT final_url FROM internal.fetches WHERE hop = 0 AND linked_from ISNULL ORDER BY ALL;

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
