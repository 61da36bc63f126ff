"""What the clustering benchmarks share: a project's results, and the usual tools."""

import csv
import random
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from harness import query
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize

from crawl_classify.api import Project
from crawl_classify.flows.stages.clusters import training

DATA_SETS = {"wikispeedia": ("subtopic", 60), "cora": ("label", 7), "wiki-graph": ("label", 17), "german": ("label", 9)}
"""The column of labels.csv, and the k that k-means is given."""


class Pages(NamedTuple):
    urls: list[str]
    texts: list[str]
    links: sparse.csr_array


def cluster_ids(project: Path) -> dict[str, int]:
    """By each page's address as the archive gave it. -1 is unclassified."""
    sql = """SELECT fetches.url, coalesce(cluster_id, -1)
        FROM fetches JOIN page_clusters ON page_clusters.url = final_url"""
    return dict(query(project, sql))


def read_labels(folder: Path, column: str) -> dict[str, str]:
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        return {row["url"]: row[column] for row in csv.DictReader(file) if row[column]}


def classes(project: Path, folder: Path, column: str) -> np.ndarray:
    """Each page's label as a number, in the order of the addresses. -1 is none."""
    labels = read_labels(folder, column)
    numbers = {label: number for number, label in enumerate(sorted(set(labels.values())))}
    fetched = query(project, "SELECT url, final_url FROM fetches")
    of_page = {final: numbers[labels[url]] for url, final in fetched if url in labels}
    return np.array([of_page.get(url, -1) for (url,) in query(project, "SELECT url FROM pages ORDER BY url")])


def read_pages(project: Path, text: str = "text") -> Pages:
    urls, texts = map(list, zip(*query(project, f"SELECT url, {text} FROM pages ORDER BY url"), strict=True))
    sql = """WITH numbered AS (SELECT url, row_number() OVER (ORDER BY url) - 1 AS number FROM pages)
        SELECT source.number, target.number FROM links
        JOIN numbered AS source ON source.url = source_url JOIN numbered AS target ON target.url = target_url
        WHERE source_url <> target_url"""
    sources, targets = np.array(query(project, sql), int).reshape(-1, 2).T
    return Pages(urls, texts, sparse.csr_array((np.ones(len(sources)), (sources, targets)), (len(urls), len(urls))))


def fit_arguments(project: Path) -> tuple[sparse.csr_array, dict[str, Any]]:
    """The terms of a run's sample, in the order of the addresses, and all else for `CommunityClustering.fit`."""
    with patch.object(training, "fit_clusters", side_effect=training.fit_clusters) as fit:
        Project(project).run(no_crawl=True, recluster=True)
    (terms, languages, embeddings), links, eligible, *_ = fit.call_args.args
    return terms, {"links": links, "languages": languages, "embeddings": embeddings, "eligible": eligible}


def kmeans_on_terms(terms: Any, k: int, seeds: int = 5) -> list[np.ndarray]:
    """One clustering for each seed, of the product's own terms in 100 latent dimensions."""
    return kmeans(normalize(TruncatedSVD(100, random_state=0).fit_transform(terms)), k, seeds)


def kmeans(vectors: np.ndarray, k: int, seeds: int = 5) -> list[np.ndarray]:
    return [KMeans(k, n_init=3, random_state=seed).fit_predict(vectors) for seed in range(seeds)]


def latent_vectors(texts: list[str]) -> np.ndarray:
    tfidf = TfidfVectorizer(sublinear_tf=True, min_df=2, max_df=0.5, max_features=50_000).fit_transform(texts)
    return normalize(TruncatedSVD(100, random_state=0).fit_transform(tfidf))


def leiden(graph: Any) -> np.ndarray:
    import igraph

    edges = sparse.triu(graph + graph.T, 1).tocoo()
    random.seed(0)
    communities = igraph.Graph(graph.shape[0], np.column_stack([edges.row, edges.col])).community_leiden("modularity")
    return np.array(communities.membership)


def leiden_on_neighbours(vectors: np.ndarray, k: int = 15) -> np.ndarray:
    return leiden(kneighbors_graph(vectors, k, metric="cosine"))


def umap_hdbscan(vectors: np.ndarray) -> np.ndarray:
    """With BERTopic's default settings."""
    from sklearn.cluster import HDBSCAN
    from umap import UMAP

    reduced = UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine").fit_transform(vectors)
    return HDBSCAN(min_cluster_size=10, copy=True).fit_predict(reduced)
