"""The two ways to tonight's clusters: pages join those that exist, or all are clustered again."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ....features.clusters.terms import SubjectTerms
from ....features.corpus import Corpus
from ....features.template import without_template
from ....features.text.naming import GroupName, name_groups
from ....models.clustering.centres import looked_up, spread
from ....models.clustering.drift import Drift, measure_drift
from ....models.clustering.estimator import CommunityClustering
from ....models.clustering.lineage import Event, signatures, trace
from ...settings.clusters import ClusterSettings
from .previous import ClusterModel, ClusterPages, Members, PreviousClusters

_GOOD_FIT = 0.85
_NAMING_PAGES = 300


class Clustering(NamedTuple):
    fitted: ClusterModel | None
    members: Members
    events: list[Event]
    names: dict[int, GroupName]
    """For each living cluster, by id."""


def assign_new_pages(pages: ClusterPages, fitted: ClusterModel, past: PreviousClusters) -> Clustering:
    """Places the new and changed pages. No other page moves."""
    corpus = pages.corpus
    members, rows = deepcopy(past.members), np.flatnonzero(past.is_pending)
    if len(rows):
        links = _links(corpus) if fitted.estimator.uses_links else None
        members.ids[rows], members.similarity[rows] = fitted.place(
            corpus, pages.embeddings, rows, links=links, labels=fitted.labels_of(members.ids)
        )
    _follow_originals(corpus, members)
    stays = (members.ids == past.members.ids) & pages.is_trainable
    members.is_centre &= stays
    members.is_settled &= stays
    names = {cluster_id: GroupName(row["name"], row["terms"]) for cluster_id, row in past.clusters.items()}
    return Clustering(fitted, members, [], names)


def drift_of(pages: ClusterPages, fitted: ClusterModel, members: Members, counts_losses: bool) -> Drift:
    labels = fitted.labels_of(members.ids)
    remaining = _sizes(labels[members.is_settled], len(fitted.ids)) if counts_losses else fitted.sizes
    return measure_drift(
        fitted.sizes, remaining, _sizes(labels[pages.is_trainable & ~members.is_settled], len(fitted.ids))
    )


def train_clusters(
    pages: ClusterPages, settings: ClusterSettings, past: PreviousClusters, joined: Clustering | None
) -> Clustering:
    """`joined` has tonight's pages in the earlier clusters, if their model could be loaded."""
    corpus, is_trainable, placed = pages.corpus, pages.is_trainable, joined.members if joined else past.members
    terms, rows = SubjectTerms.learn(corpus, is_trainable, weighted=settings.model == "auto")
    settled = np.where(placed.is_settled & is_trainable, placed.ids, -1)
    # What is left of a cluster that lost most of its pages must stand on its own.
    left = np.bincount(settled + 1, minlength=past.next_id + 1)[1:]
    whole = [cluster_id for cluster_id, size in past.shaping.items() if 2 * left[cluster_id] >= size]
    previous = np.where(np.isin(placed.ids, whole) & (placed.is_settled | ~is_trainable), placed.ids, -1)
    estimator = CommunityClustering(settings.model, **settings.model_dump(exclude={"model"}))
    earlier = joined.fitted.estimator if joined and joined.fitted else None
    estimator.fit(
        rows,
        links=_links(corpus),
        languages=corpus.languages,
        embeddings=pages.embeddings,
        eligible=is_trainable,
        previous=previous,
        previous_model=earlier,
    )

    cohesion = np.full(past.next_id + 1, np.inf)
    for cluster_id, row in past.clusters.items():
        cohesion[cluster_id] = row["cohesion"] or 0
    fits_well = ~placed.is_settled & (placed.similarity >= _GOOD_FIT * cohesion[placed.ids])
    labels = np.where(is_trainable, estimator.labels_, -1)
    lost = _lost_subjects(corpus, joined, set(past.shaping).difference(whole)) if joined else []
    ids, events = trace(labels, settled, np.where(fits_well, placed.ids, -1), past.shaping, past.next_id, lost)

    similarity, is_centre = estimator.similarity_.astype(np.float64), estimator.roles_ == "centre"
    members = Members(looked_up(ids, estimator.labels_), similarity, is_centre, is_trainable.copy())
    _follow_originals(corpus, members)
    fitted = ClusterModel(
        terms, estimator, ids, _sizes(labels[is_trainable], len(ids)), signatures(rows, labels), pages.encoder
    )
    return Clustering(fitted, members, events, _names(pages, members.ids, ids, past))


def no_clusters(pages: ClusterPages, past: PreviousClusters) -> Clustering:
    events = [Event("died", cluster_id, None) for cluster_id in past.clusters]
    return Clustering(None, Members.unclassified(len(pages.corpus)), events, {})


def _lost_subjects(corpus: Corpus, joined: Clustering, depleted: set[int]) -> list[int]:
    """The depleted clusters whose remaining pages are about something else, and must not inherit the name."""
    fitted, members = joined.fitted, joined.members
    rows = np.flatnonzero(np.isin(members.ids, list(depleted)) & members.is_settled)
    if fitted is None or not len(rows):
        return []
    terms, labels = fitted.terms.of(corpus, rows), fitted.labels_of(members.ids[rows])
    changed = [label for label in np.unique(labels) if not fitted.signatures[label].matches(terms[labels == label])]
    return fitted.ids[changed].tolist()


def _links(corpus: Corpus) -> sparse.csr_array:
    """Without menus and footers."""
    return without_template(corpus.adjacency, corpus.hosts)


def _follow_originals(corpus: Corpus, members: Members) -> None:
    copies = np.flatnonzero(corpus.duplicate_of >= 0)
    for values in (members.ids, members.similarity):
        values[copies] = values[corpus.duplicate_of[copies]]


def _sizes(labels: np.ndarray, clusters: int) -> np.ndarray:
    return np.roll(np.bincount(labels + 1, minlength=clusters + 1), -1)


def _names(pages: ClusterPages, page_ids: np.ndarray, ids: np.ndarray, past: PreviousClusters) -> dict[int, GroupName]:
    """A cluster keeps its name, and its terms are found anew."""
    kept = {int(cluster_id): past.clusters[cluster_id]["name"] for cluster_id in ids if cluster_id in past.clusters}
    corpus, trainable = pages.corpus, np.flatnonzero(pages.is_trainable)
    rows = np.concatenate([spread(trainable[page_ids[trainable] == group], _NAMING_PAGES) for group in [-1, *ids]])
    found = name_groups(corpus.words.take(rows), page_ids[rows], corpus.title_words.take(rows), list(kept.values()))
    return {group: GroupName(kept.get(group, name), terms) for group, (name, terms) in found.items()}
