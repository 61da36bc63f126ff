"""The two ways to tonight's clusters: pages join those that exist, or all are clustered again."""

from collections.abc import Iterator
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from ....features.clusters.terms import COLUMNS, HostPages, SubjectTerms
from ....features.corpus import Corpus
from ....features.text.naming import GroupName, name_groups
from ....models.clustering.centres import looked_up, spread
from ....models.clustering.drift import Drift, measure_drift
from ....models.clustering.fitting import BipartiteParameters, fit_clusters
from ....models.clustering.lineage import Event, signatures, trace
from ....models.clustering.pages import Pages
from ....store.memory import release_memory
from ...settings.clusters import ClusterSettings
from .placing import CorpusPages, content_links, place_pages
from .previous import ClusterModel, ClusterPages, Members, PreviousClusters

SAMPLE_PAGES = 12_000
_TEMPLATE_PAGES = 20  # Of each host, in a crawl that is larger than the sample.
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
    members.ids[rows], members.similarity[rows] = place_pages(fitted, corpus, rows, members.ids)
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
    """Clusters all pages again. `joined` has them in the earlier clusters, if that model could be loaded."""
    corpus, is_trainable, placed = pages.corpus, pages.is_trainable, joined.members if joined else past.members
    settled = np.where(placed.is_settled & is_trainable, placed.ids, -1)
    # What is left of a cluster that lost most of its pages must stand on its own.
    left = np.bincount(settled + 1, minlength=past.next_id + 1)[1:]
    whole = [cluster_id for cluster_id, size in past.shaping.items() if 2 * left[cluster_id] >= size]
    previous = np.where(np.isin(placed.ids, whole) & (placed.is_settled | ~is_trainable), placed.ids, -1)
    sampled, terms, sample = _sample_terms(pages, weighted=settings.model == "auto")
    release_memory()
    others = np.delete(np.arange(len(corpus)), sampled)
    order = np.append(sampled, others)
    clusters, placement, is_centre, _ = fit_clusters(
        sample,
        _take_content_links(corpus)[order][:, order],
        is_trainable[order],
        previous[order],
        joined.fitted.clusters if joined and joined.fitted else None,
        BipartiteParameters(**settings.model_dump(exclude={"model"})) if settings.model == "bipartite" else None,
        np.random.RandomState(0),
        CorpusPages(corpus, others, terms) if len(others) else None,
    )
    found, similarity, is_centre = (values[np.argsort(order)] for values in (*placement, is_centre))

    cohesion = np.full(past.next_id + 1, np.inf)
    for cluster_id, row in past.clusters.items():
        cohesion[cluster_id] = row["cohesion"] or 0
    fits_well = ~placed.is_settled & (placed.similarity >= _GOOD_FIT * cohesion[placed.ids])
    labels = np.where(is_trainable, found, -1)
    lost = _lost_subjects(corpus, joined, set(past.shaping).difference(whole)) if joined else []
    ids, events = trace(labels, settled, np.where(fits_well, placed.ids, -1), past.shaping, past.next_id, lost)

    members = Members(looked_up(ids, found), similarity.astype(np.float64), is_centre, is_trainable.copy())
    _follow_originals(corpus, members)
    sizes, heaviest = _sizes(labels[is_trainable], len(ids)), signatures(sample.X, labels[sampled], len(ids))
    fitted = ClusterModel(terms, clusters, ids, sizes, heaviest, pages.encoder)
    return Clustering(fitted, members, events, _names(pages, members.ids, ids, past))


def _take_content_links(corpus: Corpus) -> sparse.csr_array:
    """Gives `content_links`, and frees the corpus's cache of all links, which no later stage reads."""
    links = content_links(corpus)
    del corpus.links.between_pages
    return links


def _sample_terms(pages: ClusterPages, weighted: bool) -> tuple[np.ndarray, SubjectTerms, Pages]:
    """A sample's rows, the terms that are learnt from it, and its pages. A small crawl is its own sample."""
    corpus, of_hosts = pages.corpus, None
    corpus.prepare(everyone := np.arange(len(corpus)))
    if len(rows := corpus.sample(everyone, SAMPLE_PAGES)) < len(corpus):
        rows, of_hosts = corpus.sample(np.flatnonzero(pages.is_trainable), SAMPLE_PAGES), _some_of_each_host(corpus)
    sample = corpus.batch(rows, COLUMNS)
    terms, matrix = SubjectTerms.learn(sample, pages.is_trainable[rows], weighted, of_hosts)
    return rows, terms, Pages(matrix, sample.languages, sample.embeddings)


def _some_of_each_host(corpus: Corpus) -> Iterator[HostPages]:
    numbers = pa.array(corpus.hosts).dictionary_encode().indices.to_numpy()
    by_host = np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
    chosen = np.concatenate([spread(own, _TEMPLATE_PAGES) for own in by_host])
    for rows, table in corpus.tables(chosen, COLUMNS[:2]):
        yield HostPages(table, corpus.languages[rows], [corpus.hosts[row] for row in rows])


def no_clusters(pages: ClusterPages, past: PreviousClusters) -> Clustering:
    events = [Event("died", cluster_id, None) for cluster_id in past.clusters]
    return Clustering(None, Members.unclassified(len(pages.corpus)), events, {})


def _lost_subjects(corpus: Corpus, joined: Clustering, depleted: set[int]) -> list[int]:
    """The depleted clusters whose remaining pages are about something else, and must not inherit the name."""
    fitted, members = joined.fitted, joined.members
    rows = corpus.sample(np.flatnonzero(np.isin(members.ids, list(depleted)) & members.is_settled), SAMPLE_PAGES)
    if fitted is None or not len(rows):
        return []
    terms, labels = fitted.terms.of(corpus.batch(rows, COLUMNS)), fitted.labels_of(members.ids[rows])
    changed = [label for label in np.unique(labels) if not fitted.signatures[label].matches(terms[labels == label])]
    return fitted.ids[changed].tolist()


def _follow_originals(corpus: Corpus, members: Members) -> None:
    copies = np.flatnonzero(corpus.duplicate_of >= 0)
    for values in (members.ids, members.similarity):
        values[copies] = values[corpus.duplicate_of[copies]]


def _sizes(labels: np.ndarray, clusters: int) -> np.ndarray:
    return np.roll(np.bincount(labels + 1, minlength=clusters + 1), -1)


def _names(pages: ClusterPages, page_ids: np.ndarray, ids: np.ndarray, past: PreviousClusters) -> dict[int, GroupName]:
    """Names the new clusters, and finds the terms of all. An earlier cluster keeps its name."""
    kept = {int(cluster_id): past.clusters[cluster_id]["name"] for cluster_id in ids if cluster_id in past.clusters}
    corpus, trainable = pages.corpus, np.flatnonzero(pages.is_trainable)
    groups = [trainable[page_ids[trainable] == group] for group in [-1, *ids]]
    most = _NAMING_PAGES if len(trainable) <= SAMPLE_PAGES else min(SAMPLE_PAGES // len(groups) + 1, _NAMING_PAGES)
    rows = np.concatenate([spread(own, most) for own in groups])
    found = name_groups(
        corpus.batch(rows, ()).words, page_ids[rows], corpus.title_words.take(rows), list(kept.values())
    )
    return {group: GroupName(kept.get(group, name), terms) for group, (name, terms) in found.items()}
