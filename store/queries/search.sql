-- name: search_fingerprints
-- A page is indexed again when its fingerprint changes.
SELECT hash(language, text_key, anchor_key) AS fingerprint FROM page_keys ORDER BY row;

-- name: update_indexed_pages
-- Returns each indexed page's place in tonight's corpus, or NULL if it has changed or gone.
UPDATE internal.search_pages AS old SET weight = new.weight, is_spam = new.is_spam
FROM current_pages AS new
WHERE old.fingerprint = new.fingerprint AND (old.weight <> new.weight OR old.is_spam <> new.is_spam);
SELECT page, row FROM internal.search_pages LEFT JOIN current_pages USING (fingerprint);

-- name: next_search_segment
SELECT coalesce(max(segment + pages), 0) FROM internal.search_segments;

-- name: search_segments
FROM internal.search_segments ORDER BY segment;

-- name: drop_search_segments
DELETE FROM internal.search_pages USING dropped WHERE page >= segment AND page < segment + pages;
DELETE FROM internal.search_postings WHERE segment IN (SELECT segment FROM dropped);
DELETE FROM internal.search_segments WHERE segment IN (SELECT segment FROM dropped);

-- name: drop_search_pages
DELETE FROM internal.search_pages WHERE page IN (SELECT page FROM stale);

-- name: segment_postings
SELECT rowid AS id, stem_pages, postings FROM internal.search_postings WHERE segment = $segment;

-- name: lower_page_counts
UPDATE internal.search_postings AS old
SET word_pages = old.word_pages - lost.word_pages, stem_pages = old.stem_pages - lost.stem_pages
FROM lost WHERE old.segment = $segment AND old.rowid = lost.id;

-- name: index_words
-- The words under which each of `tokens` is indexed, and their stems: a token of an unspaced script has several.
SELECT number, internal.search_unaccented(part) AS word,
    if(part = letters AND stem_letters <> '', internal.search_unaccented(stem_letters), word) AS stem
FROM (
    SELECT *, unnest(string_split(regexp_replace(internal.search_pairs(letters), '[<>]', '', 'g'), ' ')) AS part
    FROM (
        SELECT number, internal.search_letters(token) AS letters,
            replace(internal.search_letters(stem), ' ', '') AS stem_letters
        FROM tokens
    )
)
WHERE word <> '';

-- name: write_search_pages
-- A short title is the part before a separator: "Bread" of "Bread - Wikipedia".
INSERT INTO internal.search_pages BY NAME
SELECT * EXCLUDE (letters, short_letters), internal.search_unaccented(letters) AS title_words,
    internal.search_unaccented(short_letters) AS short_title_words
FROM (
    SELECT * EXCLUDE (short_title), internal.search_letters(title) AS letters,
        internal.search_letters(short_title) AS short_letters
    FROM (SELECT *, nullif(regexp_extract(title, '^(.+?)(?: [-–—·•»] | :: |\||｜)', 1), '') AS short_title FROM new_pages)
)
ORDER BY page;

-- name: write_search_function_words
-- Those of the crawl's languages, but not "die" if more English pages than German ones have it.
DELETE FROM internal.search_function_words;
INSERT INTO internal.search_function_words
SELECT word
FROM (SELECT word, list(language) AS languages FROM listed GROUP BY word)
LEFT JOIN internal.search_postings USING (word)
GROUP BY word HAVING coalesce(sum(if(language IN languages, word_pages, -word_pages)), 0) >= 0
ORDER BY word;

-- name: write_search_endings
-- The crawl's own words add the long chains of endings that languages such as Turkish have.
DELETE FROM internal.search_endings;
INSERT INTO internal.search_endings
WITH shipped AS (
    SELECT language, parts[1] AS ending, parts[2] AS replacement, length(ending) + parts[3]::INTEGER AS min_length
    FROM (SELECT language, string_split(unnest(string_split(rules, ' ')), ',') AS parts FROM ending_rules)
)
SELECT language, ending, replacement, min(min_length) FROM (
    FROM shipped
    UNION ALL
    SELECT language, substr(word, length(stem) + 1) AS ending, '', median(length(word))::INTEGER
    FROM (
        SELECT DISTINCT language, word, stem FROM internal.search_postings
        WHERE word_pages > 0 AND word <> stem AND starts_with(word, stem)
    )
    GROUP BY language, ending HAVING count(*) >= 2
        AND (language, ending) NOT IN (SELECT (language, ending) FROM shipped WHERE replacement = '')
)
GROUP BY ALL ORDER BY ALL;
