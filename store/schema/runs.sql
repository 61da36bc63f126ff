-- `code` names the code and libraries that wrote the file.
CREATE TABLE internal.format (version INTEGER NOT NULL, code VARCHAR);

CREATE TABLE internal.runs (
    run_id INTEGER NOT NULL,
    status VARCHAR NOT NULL,
    started_at TIMESTAMPTZ NOT NULL,
    finished_at TIMESTAMPTZ,
    source VARCHAR,
    trial BOOLEAN,
    pages INTEGER,
    downloaded_bytes BIGINT,
    message VARCHAR
);

CREATE TABLE internal.notes (position INTEGER, stage VARCHAR, kind VARCHAR, text VARCHAR);

-- As JSON: `inputs`, the copy of .state/inputs.json without secrets, and `reach`, the settings of the last crawl.
CREATE TABLE internal.remembered (name VARCHAR NOT NULL, value VARCHAR NOT NULL);

CREATE TABLE internal.models (name VARCHAR NOT NULL, file VARCHAR NOT NULL, libraries VARCHAR);

CREATE TABLE internal.model_metrics (
    run_id INTEGER NOT NULL,
    task VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    metric VARCHAR NOT NULL,
    value DOUBLE,
    chosen BOOLEAN NOT NULL
);

CREATE TABLE internal.review_queue (kind VARCHAR NOT NULL, item VARCHAR NOT NULL, reason VARCHAR, priority DOUBLE);

CREATE VIEW format_version AS -- The format of this file. Later versions of crawl-classify migrate it.
SELECT
    version -- It increases with each new format
FROM internal.format;

CREATE VIEW runs AS -- One row a run. A failed run shows here once a later one has published.
SELECT
    run_id, -- Rises with each run
    status, -- completed or failed
    started_at, -- When it began
    finished_at, -- When it ended
    source, -- Where its pages came from: crawl, warc or stored
    trial, -- Its flags made it differ from the nights, so later nights keep only this row of it
    pages, -- How many pages it published
    downloaded_bytes, -- The size of the bodies that it downloaded
    message -- Why it failed
FROM internal.runs;

CREATE VIEW run_notes AS -- The summary of the latest run, line by line.
SELECT
    position, -- The order of the lines
    stage, -- The stage that wrote it
    kind, -- note, skipped (with the reason) or attention (goes into the alert digest)
    text -- The line
FROM internal.notes;

CREATE VIEW model_metrics AS -- Validation metrics of each candidate model, for every run.
SELECT
    run_id, -- The run
    task, -- topics, clusters, spam or vandalism
    model, -- The candidate
    metric, -- What was measured
    value, -- The value
    chosen -- Whether this candidate was used
FROM internal.model_metrics;

CREATE VIEW review_queue AS -- What a person's label would help most.
SELECT
    kind, -- What is asked
    item, -- The page, host or edit
    reason, -- Why it is asked
    priority -- From 0 to 1; higher comes first
FROM internal.review_queue
ORDER BY priority DESC, kind, item;
