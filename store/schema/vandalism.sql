CREATE TABLE internal.change_scores (run_id INTEGER NOT NULL, url VARCHAR NOT NULL, score DOUBLE);
