-- Rows are only ever added. A new score or a revert is a new row, and an edit's latest row counts.
CREATE TABLE IF NOT EXISTS edits (
    position INTEGER PRIMARY KEY, -- Rises; see EditStore._next_position
    wiki TEXT NOT NULL,
    edit_id TEXT NOT NULL,
    title TEXT,
    editor TEXT,
    anonymous INTEGER,
    comment TEXT,
    timestamp INTEGER, -- Microseconds since 1970
    diff_url TEXT,
    reverted INTEGER,
    score REAL,
    decision TEXT NOT NULL,
    reasons TEXT NOT NULL,
    inserted_text TEXT,
    removed_text TEXT,
    watched INTEGER NOT NULL -- It came from the wiki's API, not from a file
);
CREATE INDEX IF NOT EXISTS edits_by_id ON edits (edit_id, wiki, position);

CREATE VIEW IF NOT EXISTS latest AS
SELECT * FROM edits
WHERE position = (SELECT max(position) FROM edits AS same WHERE (same.edit_id, same.wiki) = (edits.edit_id, edits.wiki));

-- What it takes to learn from an edit once somebody labels it. Pruned by age.
CREATE TABLE IF NOT EXISTS contents (
    wiki TEXT NOT NULL,
    edit_id TEXT NOT NULL,
    position INTEGER NOT NULL,
    old_size INTEGER,
    old_characters INTEGER,
    new_characters INTEGER,
    restores INTEGER,
    record BLOB, -- float32
    in_revision BLOB, -- float32
    old_text TEXT,
    new_text TEXT,
    PRIMARY KEY (edit_id, wiki)
);

-- The revisions that a watcher has lately seen, from which it finds reverts again after a restart.
CREATE TABLE IF NOT EXISTS trail (
    wiki TEXT NOT NULL,
    title TEXT NOT NULL,
    edit_id TEXT NOT NULL,
    editor TEXT,
    time_s REAL NOT NULL,
    digest TEXT
);

CREATE TABLE IF NOT EXISTS cursors (wiki TEXT PRIMARY KEY, resume_at TEXT NOT NULL);

-- Vandalism that has yet to be announced through a channel: `print` or `alert`.
CREATE TABLE IF NOT EXISTS outbox (wiki TEXT, channel TEXT, edit_id TEXT, PRIMARY KEY (wiki, channel, edit_id));
