-- Topics, learnt from a few labelled pages or from one sentence
SELECT
    topic,
    format('{:2} pages', pages),
    if(labels > 0, format('from {} labels', labels), format('from "{}"', description))
FROM topics
ORDER BY labels = 0, topic;

-- Clusters, which need no labels
SELECT name, format('{:2} pages', size), if(born_run > 1, 'new on night ' || born_run, '')
FROM clusters
ORDER BY cluster_id;

-- Spam hosts that nobody labelled, with the strongest reason
SELECT
    min(host) || if(count(*) > 1, format(' and {} more', count(*) - 1), ''),
    regexp_extract(arg_min(reasons, host), '[^:;,]+')
FROM host_spam
WHERE is_spam AND label IS NULL
GROUP BY regexp_extract(reasons, '[a-z]+ [a-z]+') -- the kind of reason
ORDER BY 1;

-- Pages that are not kept, and why
SELECT string_agg(format('{} {}', pages, replace(drop_reason, '_', '-')), ', ' ORDER BY pages DESC, drop_reason)
FROM (SELECT drop_reason, count(*) AS pages FROM results WHERE NOT keep GROUP BY ALL);

-- A PDF, read like any other page
SELECT parse_filename(url), format('"{}" by {}, in the topic {}', pages.title, author, topic)
FROM pages JOIN results USING (url)
WHERE media_type = 'application/pdf';

-- Pages that differ on the second night
SELECT string_agg(format('{} {}', pages, change), ', ' ORDER BY pages DESC, change)
FROM (SELECT change, count(*) AS pages FROM page_changes WHERE run_id = 2 GROUP BY ALL);

-- Changes that look like vandalism or a hijack
SELECT title, regexp_extract(reasons, '[^,;(]+(\(.*?\))?') -- the first reason, up to a comma
FROM suspect_changes JOIN results USING (url)
ORDER BY score DESC, url;
