CREATE TABLE internal.page_spam (url VARCHAR NOT NULL, score DOUBLE, is_spam BOOLEAN NOT NULL);
