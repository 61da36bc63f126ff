"""What both peers of a whole run share: the seeds' labels, then TF-IDF, a linear SVM, k-means and DuckDB."""

import csv
from pathlib import Path

import duckdb
import pyarrow as pa


def seed_labels(seeds_file: str) -> dict[str, str]:
    return {row["url"]: row["label"] for row in csv.DictReader(Path(seeds_file).read_text().splitlines())}


def classify_and_store(pages: pa.Table, links: pa.Table, labels: dict[str, str], results: str) -> None:
    """`pages` has the columns `url` and `text`."""
    # The processes that only crawl need not import these.
    from sklearn.cluster import MiniBatchKMeans
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.svm import LinearSVC

    urls = pages["url"].to_pylist()
    weights = TfidfVectorizer(sublinear_tf=True, min_df=2).fit_transform(pages["text"].to_pylist())
    labelled = [row for row, url in enumerate(urls) if url in labels]
    model = LinearSVC(class_weight="balanced").fit(weights[labelled], [labels[urls[row]] for row in labelled])
    pages = pages.append_column("topic", pa.array(model.predict(weights)))
    pages = pages.append_column("cluster", pa.array(MiniBatchKMeans(50, random_state=0).fit_predict(weights)))
    with duckdb.connect(results) as database:
        database.from_arrow(pages).create("pages")
        database.from_arrow(links).create("links")
