-- name: has_index
FROM duckdb_tables() WHERE table_name = 'search_pages';

-- name: by_words
FROM search($words);

-- name: by_example
FROM similar_to($like);

-- name: by_words_and_example
FROM similar_to($like) SEMI JOIN search($words) USING (url);

-- name: example
SELECT url FROM internal.search_pages WHERE url = $url
UNION ALL SELECT final_url FROM fetches WHERE url = $url AND final_url IN (SELECT url FROM internal.search_pages);

-- name: details
SELECT url, topic, cluster_name, drop_reason FROM results WHERE url IN (SELECT unnest($urls::VARCHAR[]));

-- name: text_rows
SELECT rowid AS row FROM internal.texts WHERE url IN (SELECT unnest($urls::VARCHAR[]));

-- name: text
-- One row at a time is ten times faster: for a list of rows, DuckDB reads all the texts around them.
SELECT url, left(main_text, 100000) AS text FROM internal.texts WHERE rowid = $row;

-- name: spellings
-- How each of the texts spells the query's words. A pair of an unspaced script is looked for as it is.
WITH snippet_texts AS (
    SELECT unnest($urls::VARCHAR[]) AS url, unnest($texts::VARCHAR[]) AS text
), forms AS (
    SELECT word, min(asked) AS asked FROM internal.search_forms($words) WHERE NOT is_minor GROUP BY word
), tokens AS (
    SELECT DISTINCT url, unnest(string_split(
        regexp_replace(text, internal.search_separators() || '|' || internal.search_unspaced() || '+', ' ', 'g'), ' '
    )) AS spelling
    FROM snippet_texts
)
SELECT url, spelling, asked, false AS is_pair
FROM (FROM tokens SELECT *, internal.search_letters(spelling) AS letters)
JOIN forms ON word = internal.search_unaccented(letters)
UNION ALL
SELECT url, word, asked, true FROM snippet_texts, forms WHERE regexp_matches(word, internal.search_unspaced());
