CREATE TABLE internal.page_topics (
    url VARCHAR NOT NULL,
    topic VARCHAR,
    relevance DOUBLE,
    off_topic BOOLEAN
);
