-- name: stored_addresses
SELECT url FROM previous.internal.tracked
UNION SELECT url FROM previous.internal.fetches WHERE NOT alias AND outcome NOT IN ('forgotten', 'invalid_url');

-- name: stored_hosts
SELECT host FROM previous.internal.host_spam
UNION SELECT host FROM previous.internal.announced_spam
UNION SELECT host FROM previous.internal.spam_examples
UNION SELECT host FROM previous.internal.host_limits
UNION SELECT wiki FROM previous.internal.edits;

-- name: tracked_urls
SELECT url FROM internal.tracked;

-- name: erase
-- Takes the addresses of `erased` and the hosts of `erased_hosts` out of the last results.

-- A cluster's name is made of its pages' words. One that was mostly theirs ends here, and loses its name.
CREATE TEMP TABLE erased_clusters AS
SELECT cluster_id FROM internal.history WHERE cluster_id NOTNULL
GROUP BY cluster_id HAVING avg((url IN (SELECT url FROM erased))::INTEGER) >= 0.5;
UPDATE internal.cluster_sizes SET name = '(forgotten)' WHERE cluster_id IN (FROM erased_clusters);
UPDATE internal.cluster_events SET name = '(forgotten)' WHERE cluster_id IN (FROM erased_clusters);
UPDATE internal.cluster_events SET other_name = '(forgotten)' WHERE other_cluster_id IN (FROM erased_clusters);
DELETE FROM internal.clusters WHERE cluster_id IN (FROM erased_clusters);
DELETE FROM internal.page_clusters WHERE cluster_id IN (FROM erased_clusters) OR url IN (FROM erased);
DROP TABLE erased_clusters;

DELETE FROM internal.tracked WHERE url IN (FROM erased);
DELETE FROM internal.render_checks WHERE url IN (FROM erased);
DELETE FROM internal.pages WHERE url IN (FROM erased);
DELETE FROM internal.texts WHERE url IN (FROM erased);
DELETE FROM internal.past_texts WHERE url IN (FROM erased);
DELETE FROM internal.history WHERE url IN (FROM erased);
DELETE FROM internal.changes WHERE url IN (FROM erased);
DELETE FROM internal.change_scores WHERE url IN (FROM erased);
DELETE FROM internal.page_topics WHERE url IN (FROM erased);
DELETE FROM internal.link_choices WHERE url IN (FROM erased);
DELETE FROM internal.aliases WHERE url IN (FROM erased) OR page IN (FROM erased);
DELETE FROM internal.fetches WHERE url IN (FROM erased) OR (alias AND final_url IN (FROM erased));
-- What an erased page links to is part of its content.
DELETE FROM internal.fetches
WHERE linked_from IN (FROM erased) AND outcome <> 'redirect' AND url NOT IN (SELECT url FROM internal.tracked);
DELETE FROM internal.host_spam WHERE host IN (FROM erased_hosts);
DELETE FROM internal.spam_examples WHERE host IN (FROM erased_hosts);
DELETE FROM internal.announced_spam WHERE host IN (FROM erased_hosts);
DELETE FROM internal.host_limits WHERE host IN (FROM erased_hosts);
DELETE FROM internal.edits WHERE wiki IN (FROM erased_hosts);
-- An alert or an error may quote a page.
UPDATE internal.runs SET message = '(forgotten)' WHERE message NOTNULL;
DELETE FROM internal.notes WHERE EXISTS (FROM erased WHERE contains(text, url));
