"""Clusters against people's labels, through the installed command, beside the usual tools.

python benchmarks/clusters_quality.py DATA [--sets NAME ...] [--beside NAME] [--encoder MODEL] [--peers] [--umap]

k-means is given the number of classes, and its figure is the mean of five seeds. `--peers` adds the bipartite method
and Leiden. `--beside` puts another set, such as one in another language, into the same crawl, and runs no peer.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import clusters_common as common
import numpy as np
from harness import query, run
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.preprocessing import normalize

from crawl_classify.models import CommunityClustering


def clusterings(archive: Path, project: Path, k: int, args: argparse.Namespace) -> Iterator[tuple[str, list]]:
    """Each method's name, and for each of its seeds the pages' clusters in the order of their addresses."""

    def published() -> list[np.ndarray]:
        return [np.array(query(project, "SELECT coalesce(cluster_id, -1) FROM page_clusters ORDER BY url")).ravel()]

    settings = project / "crawl-classify.toml"
    settings.write_text(f"[topics]\nencoder = {json.dumps(args.encoder)}\n")
    run(project, "--warc", archive, *(["--warc", args.data / args.beside / archive.name] if args.beside else []))
    weights = query(project, "SELECT metric, value FROM model_metrics WHERE metric LIKE '%_weight' AND value > 0")
    yield ", ".join(["crawl-classify", *(f"{metric} {value:.2f}" for metric, value in weights)]), published()
    if args.beside:
        return

    terms, arguments = common.fit_arguments(project)
    others = [CommunityClustering(random_state=seed).fit_predict(terms, **arguments) for seed in range(1, 6)]
    yield "the same with five other seeds", others
    yield f"k-means on the same terms, k = {k}", common.kmeans_on_terms(terms, k)
    pages = common.read_pages(project)
    vectors = common.latent_vectors(pages.texts)
    yield f"k-means on plain TF-IDF, k = {k}", common.kmeans(vectors, k)
    if args.umap:
        yield "UMAP and HDBSCAN", [common.umap_hdbscan(vectors)]
    if args.peers:
        yield "Leiden on 7 text neighbours", [common.leiden_on_neighbours(vectors, 7)]
    if args.peers and pages.links.nnz:
        step = normalize(pages.links + pages.links.T, "l1")
        yield "Leiden on link-smoothed text", [common.leiden_on_neighbours(vectors + step @ (vectors + step @ vectors))]
        yield "Leiden on links", [common.leiden(pages.links)]
        settings.write_text('[clusters]\nmodel = "bipartite"\n')
        run(project, "--no-crawl")
        yield "crawl-classify, bipartite", published()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=common.DATA_SETS, default=common.DATA_SETS)
    parser.add_argument("--beside")
    parser.add_argument("--encoder", default="")
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--umap", action="store_true")
    args = parser.parse_args()
    print("| Data | Method | AMI | Standard deviation | Clusters | Unclassified |\n|---|---|---|---|---|---|")
    for name in args.sets:
        column, k = common.DATA_SETS[name]
        with tempfile.TemporaryDirectory() as folder:
            for method, found in clusterings(args.data / name / "pages.warc.gz", Path(folder), k, args):
                truth = common.classes(Path(folder), args.data / name, column)
                scores = [adjusted_mutual_info_score(truth[truth >= 0], ids[truth >= 0]) for ids in found]
                count, outside = np.mean([(len(set(ids) - {-1}), (ids < 0).mean()) for ids in found], axis=0)
                spread = f"{np.std(scores, ddof=1):.3f}" if len(scores) > 1 else ""
                print(
                    f"| {name} | {method} | {np.mean(scores):.3f} | {spread} | {count:.0f} | {outside:.1%} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
