-- The search index, and the macros that read it. docs/search.md has the method.
-- So that every client from DuckDB 1.0 on can run them, the macros have no lambda and no if(). They also have no WITH
-- and no window function, on which 1.4 fails.
-- In each FROM, the part with the argument comes first. Otherwise `search(title)` would mean a title of the index.

-- A page keeps its number until it is indexed again. `vector` is NULL for a page with no common word.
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

-- A segment is `pages` pages that were indexed together, numbered from `segment` on. `size` is about its postings.
CREATE TABLE internal.search_segments (segment INTEGER NOT NULL, pages INTEGER NOT NULL, size BIGINT NOT NULL);

-- Each segment is in the order of its stems. A posting has 16 bits for the page's place in the segment. Then 8 say what
-- the word's uses in its title, headings and incoming anchors are worth, in eighths of one use in the main text, and
-- the last 8 count the uses in the main text. Compression would save a third, and take five times as long.
-- Postings may name stale pages, which search_pages no longer has. `word_pages` counts the others. In the first row
-- of a stem and language, `stem_pages` counts those with any form of the word, and in the rest it is 0.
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

-- A word of `min_length` letters or more may have `replacement` in its stem in place of `ending`.
CREATE TABLE internal.search_endings (
    language VARCHAR NOT NULL, ending VARCHAR NOT NULL, replacement VARCHAR NOT NULL, min_length INTEGER NOT NULL
);

-- As in features/text/tokens.py: what lies between words, and the scripts that are read in pairs of characters.
-- Korean is read so too, because its particles are joined to the word.
CREATE MACRO internal.search_separators() AS '(?:[^\pL\pN\pM]|[\x{FE00}-\x{FE0F}\x{10000}-\x{1FFFF}])+';
CREATE MACRO internal.search_unspaced() AS
'[\x{0E00}-\x{0EFF}\x{1000}-\x{109F}\x{1780}-\x{17FF}\x{3040}-\x{30FF}\x{3400}-\x{9FFF}\x{AC00}-\x{D7A3}\x{F900}-\x{FAFF}\x{20000}-\x{2FFFF}]';

-- Lower-case words with one space between them. Letters with two ways of writing get one. DuckDB has no NFKC.
CREATE MACRO internal.search_letters(phrase) AS
trim(regexp_replace(
    -- translate() is slow, and these ranges hold none of its letters.
    nfc_normalize(CASE WHEN regexp_full_match(strip_accents(phrase), '[ -~\x{400}-\x{4FF}\x{2010}-\x{2027}\x{3000}-\x{9FFF}]*')
    THEN lower(phrase) ELSE translate(
        replace(replace(replace(replace(replace(replace(replace(replace(replace(replace(lower(phrase),
            'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe'), 'þ', 'th'), 'ĳ', 'ij'),
            'ﬀ', 'ff'), 'ﬁ', 'fi'), 'ﬂ', 'fl'), 'ﬃ', 'ffi'), 'ﬄ', 'ffl'),
        'ａｂｃｄｅｆｇｈｉｊｋｌｍｎｏｐｑｒｓｔｕｖｗｘｙｚ０１２３４５６７８９⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉ıøłđðħſςµیک'
            || 'ｦｧｨｩｪｫｬｭｮｯｰｱｲｳｴｵｶｷｸｹｺｻｼｽｾｿﾀﾁﾂﾃﾄﾅﾆﾇﾈﾉﾊﾋﾌﾍﾎﾏﾐﾑﾒﾓﾔﾕﾖﾗﾘﾙﾚﾛﾜﾝﾞﾟ'
            || chr(173) || chr(1600), -- The soft hyphen and the Arabic tatweel are left out.
        'abcdefghijklmnopqrstuvwxyz012345678901234567890123456789iolddhsσμيك'
            || 'ヲァィゥェォャュョッーアイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワン'
            || chr(12441) || chr(12442)
    ) END),
    internal.search_separators(), ' ', 'g'
));

-- In the scripts of South and South-East Asia, and in kana, marks are vowels and sounds rather than accents.
CREATE MACRO internal.search_unaccented(letters) AS
CASE WHEN regexp_matches(letters, '[\x{0900}-\x{109F}\x{1780}-\x{17FF}\x{3040}-\x{30FF}]') THEN letters
ELSE strip_accents(letters) END;

-- A run ABC of an unspaced script becomes "<A AB BC C>".
CREATE MACRO internal.search_pairs(letters) AS
regexp_replace(
    regexp_replace(letters, internal.search_unspaced() || '+', ' <\0> ', 'g'), internal.search_unspaced(), '\0 \0', 'g'
);

-- The different words of a query. A function word is minor, unless the query has no other kind.
CREATE MACRO internal.search_query(phrase) AS TABLE
SELECT asked, is_listed AND NOT are_all_listed AS is_minor
FROM (
    SELECT unnest(list({asked: asked, is_listed: word NOTNULL}), recursive := true),
        bool_and(word NOTNULL) AS are_all_listed
    FROM (
        SELECT DISTINCT internal.search_unaccented(token) AS asked
        FROM (
            SELECT unnest(string_split(regexp_replace(internal.search_pairs(letters), '<. | .>|>', ' ', 'g'), ' '))
                AS token -- The first and last character of a run go, unless it has only one.
            FROM (SELECT internal.search_letters(typed) AS letters FROM (SELECT phrase::VARCHAR AS typed))
        )
        WHERE length(token) <= 100
    )
    LEFT JOIN internal.search_function_words ON word = asked
    WHERE asked <> ''
);

-- The postings of every form of the query's words. In each language, a word has the stem that it has on that
-- language's pages. If it is on none, it has every stem that one of the language's endings leaves.
CREATE MACRO internal.search_forms(phrase) AS TABLE
SELECT asked, is_minor, word, stem_pages, segment, postings
FROM (
    -- With few rows here, DuckDB skips the parts of the index that have none of the stems.
    SELECT asked, is_minor, coalesce(known_stem, guessed_stem) AS stem, list(language) AS languages
    FROM (
        SELECT asked, is_minor, language, known_stems[list_position(known_languages, language)] AS known_stem,
            left(asked, length(asked) - length(ending)) || replacement AS guessed_stem
        FROM (
            SELECT *, right(asked, size) AS ending
            FROM (
                SELECT asked, is_minor, list(stem) AS known_stems, list(language) AS known_languages,
                    unnest(range(length(asked))) AS size
                FROM internal.search_query(phrase) LEFT JOIN internal.search_postings ON word = asked AND word_pages > 0
                GROUP BY asked, is_minor
            )
        ) JOIN internal.search_endings USING (ending)
        -- Snowball counts syllables, and a first vowel is one.
        WHERE length(asked) + contains('aeiou', left(asked, 1))::INTEGER >= min_length
    )
    GROUP BY 1, 2, 3
) JOIN internal.search_postings USING (stem)
WHERE list_contains(languages, language);

-- BM25F with k1 = 2 and b = 0.75, for the 64 rarest words. A minor word adds a little, but finds no page by itself.
CREATE MACRO internal.search_matches(phrase) AS TABLE
SELECT page, sum(worth * uses / (uses + 2)) AS bm25
FROM (
    SELECT page, bool_and(is_minor) AS is_minor, max(worth * weight) AS worth,
        sum(share * ((posting & 255) / (0.25 + 0.75 * (word_total / mean_total)) + ((posting >> 8) & 255) / 8)) AS uses
    FROM (
        SELECT hash(asked) AS number, is_minor, idf * CASE WHEN is_minor THEN 0.2 ELSE 1 END AS worth, mean_total,
            CASE WHEN form.word = asked THEN 1 ELSE 0.8 END::FLOAT AS share,
            form.segment AS segment, unnest(form.postings) AS posting
        FROM (
            SELECT asked, is_minor, mean_total, ln((all_pages + 1) / (least(found, all_pages) + 0.5)) AS idf,
                unnest(forms) AS form
            FROM (
                SELECT asked, is_minor, sum(stem_pages) AS found,
                    list({word: word, segment: segment, postings: postings}) AS forms
                FROM internal.search_forms(phrase) GROUP BY asked, is_minor HAVING found > 0
                ORDER BY is_minor, found, asked LIMIT 64
            ), (SELECT count(*) AS all_pages, greatest(avg(word_total), 1) AS mean_total FROM internal.search_pages)
        )
    )
    JOIN internal.search_pages ON page = segment + (posting >> 16)::INTEGER
    GROUP BY page, number
)
GROUP BY page HAVING NOT bool_and(is_minor);

-- The mean latent vector of the best matches, in which the very best count most.
CREATE MACRO internal.search_subject(phrase) AS TABLE
SELECT list(total ORDER BY axis)::FLOAT[128] AS subject
FROM (
    SELECT axis, sum(share * component) / sum(share) AS total
    FROM (
        SELECT unnest(range(128)) AS axis, unnest(vector::TINYINT[]) AS component, pow(bm25, 6) AS share
        FROM (SELECT page, bm25 FROM internal.search_matches(phrase) ORDER BY bm25::FLOAT DESC, page LIMIT 20)
        JOIN internal.search_pages USING (page)
        WHERE vector IS NOT NULL
    )
    GROUP BY axis
);

CREATE MACRO internal.search_cosine(one, other) AS
coalesce(nullif(array_cosine_similarity(one::FLOAT[128], other::FLOAT[128]), 'nan'), 0)::DOUBLE;

-- The subject counts for more in a long query: a short one is often the name of one page.
CREATE MACRO search(phrase) AS TABLE
SELECT url, title, round(title_match + relevance / (relevance + 2), 8) AS score
FROM (
    SELECT
        url,
        title,
        bm25 * exp(subject_weight * (internal.search_cosine(vector, subject) - 1)) AS relevance,
        CASE
            WHEN is_spam THEN 0
            WHEN title_words = letters THEN 2 + (lower(title) = lower(trim(typed)))::INTEGER
            WHEN short_title_words = letters THEN 1
            ELSE 0
        END AS title_match
    FROM internal.search_subject(phrase), (
        SELECT typed, internal.search_unaccented(accented) AS letters,
            least(pow(len(string_split(accented, ' ')), 2) / 16, 2.5) AS subject_weight
        FROM (SELECT typed, internal.search_letters(typed) AS accented FROM (SELECT phrase::VARCHAR AS typed))
    ), internal.search_matches(phrase) JOIN internal.search_pages USING (page)
)
ORDER BY score DESC, url;

CREATE MACRO similar_to(address) AS TABLE
SELECT url, title, round(least(cosine, cosine * weight), 6) AS score
FROM (
    SELECT url, title, weight, internal.search_cosine(vector, example) AS cosine
    FROM (
        SELECT page AS example_page, vector AS example
        FROM (
            SELECT asked, final_url
            FROM (SELECT address::VARCHAR AS asked) LEFT JOIN internal.fetches ON fetches.url = asked
        ) JOIN internal.search_pages ON url IN (asked, final_url)
        ORDER BY url = asked DESC, url LIMIT 1
    ), internal.search_pages
    WHERE page <> example_page AND example IS NOT NULL
)
ORDER BY score DESC, url;
