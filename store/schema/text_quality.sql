-- No lambdas: their syntax differs between the versions of DuckDB that read this file.
CREATE VIEW text_quality AS -- Measures of each page's main text, to filter a dataset on. A share is NULL if there is no text.
WITH parts AS (
    SELECT
        url,
        main_text AS body,
        regexp_extract_all(main_text, '\S(?:[^\n]*\S)?') AS all_lines,
        regexp_extract_all(main_text, '[\p{Han}\p{Hiragana}\p{Katakana}]|[^\s\p{Han}\p{Hiragana}\p{Katakana}]+') AS all_words
    FROM pages
), counts AS (
    SELECT
        *,
        nullif(len(all_lines), 0) AS n_lines,
        nullif(len(all_words), 0) AS n_words,
        length(list_aggregate(all_words, 'string_agg', '')) AS n_characters
    FROM parts
)
SELECT
    url, -- The page
    len(all_words) AS words, -- Pieces between spaces. Each Chinese or Japanese character is one
    len(all_lines) AS lines, -- Lines that are not empty. A line is a paragraph, heading, list item or table row
    n_words / n_lines AS words_per_line, -- Low for menus and lists
    n_characters / n_words AS mean_word_length, -- In characters
    len(regexp_extract_all(body, '#|…|\.\.\.')) / n_words AS symbols_per_word, -- Hash signs and ellipses for each word
    len(regexp_extract_all(body, '[\p{Han}\p{Hiragana}\p{Katakana}]|\pL[^\s\p{Han}\p{Hiragana}\p{Katakana}]*')) / n_words
        AS alphabetic_word_share, -- Of words that hold a letter
    length(regexp_replace(body, '\PN+', '', 'g')) / n_characters AS digit_share, -- Of characters, spaces apart, that are digits
    length(regexp_replace(body, '\P{Lu}+', '', 'g')) / n_characters AS uppercase_share, -- Of those characters that are capitals
    1 - list_unique(all_lines) / n_lines AS repeated_line_share, -- Of lines that repeat an earlier line
    1 - length(list_aggregate(list_distinct(all_lines), 'string_agg', '')) / length(list_aggregate(all_lines, 'string_agg', ''))
        AS repeated_character_share, -- Of characters that are in those lines
    list_unique(all_words) / n_words AS unique_word_share, -- Different words for each word
    len(regexp_extract_all(body, '(?m)^[ \t]*\S[^\n]{0,29}$')) / n_lines AS short_line_share, -- Of lines with at most 30 characters
    len(regexp_extract_all(body, '(?m)[.!?。！？؟।۔]["''”’»)」]*[ \t]*$')) / n_lines
        AS punctuated_line_share, -- Of lines that end as a sentence does
    len(regexp_extract_all(body, '(?m)^[ \t]*[-*•‣◦▪●]')) / n_lines AS bullet_line_share, -- Of lines that start with a written bullet
    len(regexp_extract_all(body, '(?m)(?:…|\.\.\.)[ \t]*$')) / n_lines AS ellipsis_line_share -- Of lines that end in an ellipsis
FROM counts;
