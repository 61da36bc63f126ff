-- name: indexed_pages
SELECT url, fingerprint FROM previous.internal.search_pages ORDER BY page;

-- name: last_postings
SELECT concat_ws(' ', stem, language, word) AS key, pages, counts, emphasis FROM previous.internal.search_postings;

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

-- name: last_vectors
SELECT vector FROM previous.internal.search_pages ORDER BY page;

-- name: write_search_endings
-- The crawl's own words add the long chains of endings that languages such as Turkish have.
INSERT INTO internal.search_endings
WITH shipped AS (
    SELECT language, parts[1] AS ending, parts[2] AS replacement, length(ending) + parts[3]::INTEGER AS min_length
    FROM (SELECT language, string_split(unnest(string_split(rules, ' ')), ',') AS parts FROM ending_rules)
)
SELECT language, ending, replacement, min(min_length) FROM (
    FROM shipped
    UNION ALL
    SELECT language, substr(word, length(stem) + 1) AS ending, '', median(length(word))::INTEGER
    FROM internal.search_postings WHERE word <> stem AND starts_with(word, stem)
    GROUP BY language, ending HAVING count(*) >= 2
        AND (language, ending) NOT IN (SELECT (language, ending) FROM shipped WHERE replacement = '')
)
GROUP BY ALL ORDER BY ALL;
