CREATE TABLE internal.page_clusters (url VARCHAR NOT NULL, cluster_id BIGINT);

CREATE TABLE internal.clusters (cluster_id BIGINT NOT NULL, name VARCHAR);
