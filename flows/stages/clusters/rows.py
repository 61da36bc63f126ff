"""Tonight's clusters as rows: sizes, typical pages, themes, the map and the events."""

from typing import Any
from zlib import crc32

import numpy as np
import pyarrow as pa

from ....models.clustering.cluster_map import arrange, scatter, themes
from ...context import RunContext
from .previous import ClusterModel, ClusterPages, Members, PreviousClusters
from .training import Clustering

_TYPICAL_PAGES = 5


def write_tables(
    run: RunContext, pages: ClusterPages, clustering: Clustering, past: PreviousClusters
) -> list[dict[str, Any]]:
    """Writes the clusters, their pages, sizes and events, and returns the events."""
    members = clustering.members
    clusters, points = [], np.full((len(pages.corpus), 2), np.nan)
    if clustering.fitted and len(clustering.fitted.ids):
        clusters, points = _describe(run, pages, clustering, clustering.fitted, past)
    run.db.write("clusters", clusters)
    _write_pages(run, pages, members, points)

    known = past.clusters | {row["cluster_id"]: row for row in clusters}
    sizes = [(row["cluster_id"], row["size"]) for row in clusters if row["size"]]
    events = []
    for event, cluster_id, other in clustering.events:
        if event in ("died", "merged"):
            if run.trial:
                continue
            sizes.append((cluster_id, 0))
        events.append(
            {
                "run_id": run.run_id,
                "event": event,
                "cluster_id": cluster_id,
                "other_cluster_id": other,
                "name": known[cluster_id]["name"],
                "other_name": None if other is None else known[other]["name"],
                "pages": known[cluster_id]["size"],
            }
        )
    run.db.append("cluster_events", events)
    run.db.append(
        "cluster_sizes",
        [{"run_id": run.run_id, "cluster_id": key, "name": known[key]["name"], "size": size} for key, size in sizes],
    )
    return events


def _describe(
    run: RunContext, pages: ClusterPages, clustering: Clustering, fitted: ClusterModel, past: PreviousClusters
) -> tuple[list[dict[str, Any]], np.ndarray]:
    """The rows of internal.clusters, and each page's place on the map."""
    members, ids, centres = clustering.members, fitted.ids.tolist(), fitted.clusters.centres
    labels = fitted.labels_of(members.ids)
    sizes = np.bincount(labels + 1, minlength=len(ids) + 1)[1:]
    earlier = [past.clusters.get(cluster_id, {}) for cluster_id in ids]
    discs = arrange(centres, sizes, np.array([[row.get("x", np.nan), row.get("y", np.nan)] for row in earlier]))
    theme_ids = fitted.ids[themes(centres, fitted.sizes[:-1])]
    ranked = np.lexsort((-members.similarity, ~pages.is_trainable, labels))[np.count_nonzero(labels < 0) :]
    rows = []
    for label, own in enumerate(np.split(ranked, np.cumsum(sizes)[:-1])):
        shaping = own[pages.is_trainable[own]]
        rows.append(
            {
                "cluster_id": ids[label],
                **clustering.names[ids[label]]._asdict(),
                "size": len(own),
                "typical_pages": [pages.corpus.urls[page] for page in shaping[:_TYPICAL_PAGES]],
                "cohesion": float(members.similarity[shaping].mean()) if len(shaping) else None,
                "theme_id": int(theme_ids[label]),
                "x": discs.positions[label, 0],
                "y": discs.positions[label, 1],
                "radius": discs.radii[label],
                "born_run": earlier[label].get("born_run", run.run_id),
            }
        )
    turns = np.array([crc32(url.encode()) for url in pages.corpus.urls]) / 2**32
    return rows, scatter(discs, labels, members.similarity, turns)


def _write_pages(run: RunContext, pages: ClusterPages, members: Members, points: np.ndarray) -> None:
    outside = members.ids < 0
    roles = np.where(outside, 0, 1 + members.is_centre)
    standings = np.where(pages.is_trainable, 1 + members.is_settled, 0)
    run.db.write(
        "page_clusters",
        {
            "url": pages.corpus.urls,
            "cluster_id": pa.array(members.ids, mask=outside),
            "role": pa.array(["unclassified", "attached", "centre"]).take(roles),
            "similarity": pa.array(members.similarity.clip(-1, 1), mask=outside),
            "x": pa.array(points[:, 0], mask=outside),
            "y": pa.array(points[:, 1], mask=outside),
            "version": pages.versions,
            "standing": pa.array(["guest", "joined", "settled"]).take(standings),
        },
    )
