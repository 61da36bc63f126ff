"""The stage `clusters`: new pages join the clusters that exist, and all are clustered again when that is due."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ....store.wording import counted, listed
from ...context import RunContext
from ...stage import stage
from ..features import FeaturesResult
from ..retraining import Basis, Stored, reason_to_train
from ..spam import SpamResult
from .previous import ClusterModel, ClusterPages, PreviousClusters, previous_clusters
from .rows import write_tables
from .training import Clustering, assign_new_pages, drift_of, no_clusters, train_clusters

MIN_PAGES = 4


@dataclass(frozen=True)
class ClustersResult:
    ids: np.ndarray
    """Each page's cluster, or -1."""


@stage()
def clusters(run: RunContext, features: FeaturesResult, spam: SpamResult) -> ClustersResult:
    encoder, settings = run.encoder and run.encoder.fingerprint, run.settings.clusters
    pages = ClusterPages(features.corpus, spam.is_trainable, features.versions, encoder)
    past = previous_clusters(run.db, pages)
    stored: Stored[ClusterModel] | None = run.models.load(run.stage)
    stored = stored if stored and stored.model.encoder == encoder else None
    usable = int((pages.is_trainable & (pages.corpus.word_totals > 0)).sum())
    # A trial on a few pages still shows where they belong.
    if usable < MIN_PAGES and not (run.trial and stored):
        clustering = no_clusters(pages, past)
        write_tables(run, pages, clustering, past)
        run.models.store(run.stage, None)
        run.skip(f"it takes {MIN_PAGES} different pages with text to form clusters, and there are {usable}")
        return ClustersResult(clustering.members.ids)

    clustering, drift = None, None
    if stored:
        clustering = run.step(assign_new_pages, pages, stored.model, past)
        drift = drift_of(pages, stored.model, clustering.members, counts_losses=not run.trial)
    if usable < MIN_PAGES:
        reason = None
    elif run.request.recluster:
        reason = "it was asked for"
    else:
        reason = reason_to_train(stored, Basis(settings), drift and drift.reason())
    if reason or clustering is None:
        clustering = run.step(train_clusters, pages, settings, past, clustering)
        run.models.store(run.stage, Stored(Basis(settings), clustering.fitted))

    events = write_tables(run, pages, clustering, past)
    metrics = {f"drift_{name}": value for name, value in drift._asdict().items()} if drift else {}
    run.record_metrics("clusters", settings.model, metrics | _metrics(clustering, past, bool(reason)), chosen=True)
    _summarise(run, clustering, past, events, reason, features.is_only_reparsed)
    return ClustersResult(clustering.members.ids)


def _metrics(clustering: Clustering, past: PreviousClusters, reclustered: bool) -> dict[str, float | None]:
    ids, earlier = clustering.members.ids, past.members.ids
    comparable = (earlier >= 0) & ~past.is_pending
    fitted = clustering.fitted
    link_weight, encoder_weight = fitted.clusters.weights if fitted else (None, None)
    return {
        "clusters": len(np.unique(ids[ids >= 0])),
        "unclassified_share": (ids < 0).mean(),
        "cohesion": clustering.members.similarity[ids >= 0].mean() if (ids >= 0).any() else None,
        "kept_id_share": (ids == earlier)[comparable].mean() if comparable.any() else None,
        "link_weight": link_weight,
        "encoder_weight": encoder_weight if fitted and fitted.encoder else None,
        "reclustered": reclustered,
    }


def _summarise(
    run: RunContext,
    clustering: Clustering,
    past: PreviousClusters,
    events: list[dict[str, Any]],
    reason: str | None,
    is_only_reparsed: np.ndarray,
) -> None:
    ids = clustering.members.ids
    living, sizes = np.unique(ids[ids >= 0], return_counts=True)
    largest = [f'"{clustering.names[cluster_id].name}"' for cluster_id in living[np.argsort(-sizes, kind="stable")]]
    line = f"{counted(len(living), 'cluster')}, with {counted(int((ids < 0).sum()), 'page')} unclassified"
    run.note(f"{line}: {listed(largest)}" if largest else line)
    if not largest and run.settings.clusters.model == "bipartite":
        run.remind('no dense links with a topic were found: lower `p`, `q` or `threshold`, or set `model = "auto"`')
    if past.next_id == 1:
        return  # Every cluster of a first clustering is new, which is no news.
    if reason:
        run.note(f"clustered again, as {reason}")
    new = [event["cluster_id"] for event in events if event["event"] in ("born", "split")]
    is_news = any(2 * is_only_reparsed[ids == cluster_id].sum() <= (ids == cluster_id).sum() for cluster_id in new)
    announce = run.attention if is_news and not run.trial else run.note  # What a trial finds ends with the trial.
    for kinds, heading, tell in ((("born", "split"), "new", announce), (("died", "merged"), "former", run.note)):
        if found := [_event_phrase(event) for event in events if event["event"] in kinds]:
            tell(f"{counted(len(found), f'{heading} cluster')}: {listed(found, 5)}")


def _event_phrase(event: dict[str, Any]) -> str:
    relation = {"split": "split from", "merged": "merged into"}.get(event["event"])
    origin = f', {relation} "{event["other_name"]}"' if relation else ""
    return f'"{event["name"]}" ({counted(event["pages"], "page")}{origin})'
