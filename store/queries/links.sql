-- name: linking_page_ids
SELECT coalesce(page_id, 0) FROM internal.link_counts;

-- name: changed_redirects
-- Where the links to an address used to end, if they now end elsewhere.
SELECT coalesce(old.final_url, url) FROM internal.link_redirects AS old FULL JOIN redirects USING (url)
WHERE old.final_url IS DISTINCT FROM redirects.final_url;

-- name: mark_stale_links
-- A link to the page itself is not stored, so a page that is among `old_ends` may have had one too.
UPDATE internal.link_counts SET page_id = NULL
WHERE page_id IN (FROM old_pages) OR source_id IN (FROM old_ends)
    OR source_id IN (SELECT source_id FROM internal.links WHERE target_id IN (FROM old_ends));

-- name: find_stale_links
CREATE OR REPLACE TEMP TABLE stale_links AS SELECT source_id AS id FROM internal.link_counts WHERE page_id IS NULL;

CREATE OR REPLACE TEMP TABLE stale_urls AS
WITH mentioned AS MATERIALIZED (
    SELECT target_id AS id FROM internal.links WHERE source_id IN (FROM stale_links) UNION FROM stale_links
)
FROM mentioned
EXCEPT SELECT id FROM corpus_ids WHERE id IN (FROM mentioned)
EXCEPT SELECT DISTINCT target_id FROM internal.links
SEMI JOIN mentioned ON mentioned.id = target_id ANTI JOIN stale_links ON stale_links.id = source_id;

-- name: last_rowid
SELECT coalesce(max(rowid), 0) FROM internal.{table};

-- name: drop_stale_rows
DELETE FROM internal.{table} WHERE rowid BETWEEN $first AND $last AND {column} IN (FROM stale_{table});

-- name: drop_stale_counts
DELETE FROM internal.link_counts WHERE page_id IS NULL;
DROP TABLE stale_links;
DROP TABLE stale_urls;

-- name: add_links
INSERT INTO internal.links BY NAME FROM new_links;

INSERT INTO internal.urls BY NAME
FROM new_urls ANTI JOIN (SELECT url_id FROM internal.urls SEMI JOIN new_urls USING (url_id)) USING (url_id);

-- The hash of several values ends with an XOR, so without the outer hash two like changes would cancel out.
INSERT INTO internal.link_counts BY NAME
SELECT new_counts.*, coalesce(targets, 0) AS targets_key, coalesce(everything, 0) AS links_key
FROM new_counts LEFT JOIN (
    SELECT
        source_id,
        bit_xor(hash(target_id)) AS targets,
        bit_xor(hash(hash(target_id, anchor, nofollow, hidden))) AS everything
    FROM new_links GROUP BY source_id
) USING (source_id);

-- name: stored_link_counts
SELECT link_counts.* FROM wanted JOIN internal.link_counts ON source_id = id ORDER BY page;

-- name: in_degrees
SELECT page, count(*) FROM internal.links JOIN wanted ON id = target_id GROUP BY page;

-- name: links_between_pages
SELECT (source.page::BIGINT << 32) | (target.page::BIGINT << 1) | nofollow::BIGINT
FROM internal.links JOIN wanted AS source ON source.id = source_id JOIN wanted AS target ON target.id = target_id;

-- name: outgoing_anchors
SELECT DISTINCT page, anchor FROM internal.links JOIN wanted ON id = source_id WHERE NOT hidden ORDER BY ALL;

-- name: incoming_anchors
SELECT DISTINCT page, anchor
FROM internal.links JOIN wanted ON wanted.id = target_id ANTI JOIN left_out ON left_out.id = source_id
WHERE NOT hidden AND NOT (nofollow AND $followed_only)
ORDER BY ALL;

-- name: sorted_anchors
FROM {table} WHERE page BETWEEN $first AND $last AND page IN (SELECT page FROM wanted) ORDER BY ALL;

-- name: incoming_anchor_keys
SELECT page, bit_xor(DISTINCT hash(hash(anchor)))
FROM internal.links JOIN wanted ON wanted.id = target_id ANTI JOIN left_out ON left_out.id = source_id
WHERE NOT hidden AND NOT (nofollow AND $followed_only)
GROUP BY page;

-- name: stored_anchor_keys
SELECT unnest(keys) FROM internal.anchor_keys WHERE basis = $basis AND followed_only = $followed_only;

-- name: store_anchor_keys
DELETE FROM internal.anchor_keys WHERE followed_only = $followed_only;
INSERT INTO internal.anchor_keys SELECT $followed_only, $basis, keys FROM found;

-- name: outside_in_degrees
WITH outward AS MATERIALIZED (
    SELECT page, target_id
    FROM internal.links JOIN wanted ON wanted.id = source_id ANTI JOIN corpus_ids ON corpus_ids.id = target_id
), degrees AS (
    SELECT target_id, count(*) AS degree
    FROM internal.links SEMI JOIN outward USING (target_id) ANTI JOIN left_out ON id = source_id
    GROUP BY target_id
)
SELECT page, sum(degree)::BIGINT FROM outward JOIN degrees USING (target_id) GROUP BY page;

-- name: best_outside_addresses
-- Weights are whole numbers, since a sum of floats would depend on the order of the rows.
WITH scored AS MATERIALIZED (
    SELECT target_id AS url_id, ((sum(weight) / $scale / (count(*) + 1)) ** 2)::FLOAT AS worth
    FROM internal.links JOIN weights ON weights.id = source_id ANTI JOIN corpus_ids ON corpus_ids.id = target_id
    WHERE NOT hidden
    GROUP BY target_id HAVING worth > 0
)
SELECT url, worth FROM scored JOIN internal.urls USING (url_id)
WHERE worth >= (SELECT min(worth) FROM (SELECT worth FROM scored ORDER BY worth DESC LIMIT $most))
ORDER BY worth DESC, url
LIMIT $most;

-- name: visible_links_to
SELECT page, place FROM internal.links JOIN targets ON targets.id = target_id JOIN wanted ON wanted.id = source_id
WHERE NOT hidden;
