-- features/link_updates.py keeps these tables up to date. The view `links` is in pages.sql.

-- The pages, and the addresses that they link to.
CREATE TABLE internal.urls (url_id BIGINT NOT NULL, url VARCHAR NOT NULL);

CREATE TABLE internal.links (
    source_id BIGINT NOT NULL,
    target_id BIGINT NOT NULL,
    anchor VARCHAR,
    nofollow BOOLEAN NOT NULL,
    hidden BOOLEAN NOT NULL
);

-- A row for each page whose links are in `links`. `LinkCounts` in features/link_table.py describes the columns.
CREATE TABLE internal.link_counts (
    source_id BIGINT NOT NULL,
    page_id BIGINT, -- NULL while its links are being deleted
    links INTEGER NOT NULL,
    followed INTEGER NOT NULL,
    to_other_hosts INTEGER NOT NULL,
    hidden_sites INTEGER NOT NULL,
    targets_key UBIGINT NOT NULL,
    links_key UBIGINT NOT NULL
);

-- The redirects that the targets in `links` have followed.
CREATE TABLE internal.link_redirects (url VARCHAR NOT NULL, final_url VARCHAR NOT NULL);

-- The last results of `LinkTable.incoming_anchor_keys`. `basis` changes when they may.
CREATE TABLE internal.anchor_keys (followed_only BOOLEAN NOT NULL, basis BIGINT NOT NULL, keys BIGINT[] NOT NULL);
