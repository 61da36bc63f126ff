"""The default method: the communities of each language, as one set of clusters."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from ..common.lsa import TermWeights
from ..common.neighbours import unit_rows
from .centres import UNCLASSIFIED, Placement, by_size, compact, directions, looked_up, shares
from .communities import Communities, find_communities, smallest_cluster
from .continuity import kinship
from .encoding import PageEncoder, holds_counts
from .held_out import Halves, choose_encoder_weight
from .languages import Languages
from .links import Smoothing, choose_link_weight, link_graph
from .slices import average_linkage
from .space import Space

_SEARCHED_DIMENSIONS = 64
_SAME_SUBJECT = 0.7
_INERTIA = 0.2


class Pages(NamedTuple):
    X: Any
    languages: np.ndarray
    """As detected; "" if not known."""
    embeddings: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Pages":
        if len(rows) == self.X.shape[0] and (np.diff(rows) > 0).all():
            return self
        return Pages(self.X[rows], self.languages[rows], None if self.embeddings is None else self.embeddings[rows])


class OneLanguage(NamedTuple):
    encoder: PageEncoder
    communities: Communities

    def place(self, pages: Pages, linked: sparse.csr_array, preferred: np.ndarray) -> Placement:
        vectors = self.communities.space.joined(self.encoder.transform(pages.X), pages.embeddings)
        return self.communities.place(vectors, linked, preferred)


@dataclass(frozen=True)
class Subjects:
    """A fitted clustering, which can place later pages."""

    weights: TermWeights | None
    """For telling the language of counts."""
    languages: Languages
    models: list[OneLanguage]
    clusters: list[np.ndarray]
    """For each language, the cluster that each of its communities is, or is part of."""

    @classmethod
    def fit(
        cls,
        pages: Pages,
        links: sparse.csr_array,
        eligible: np.ndarray,
        previous: np.ndarray,
        earlier: "Subjects | None",
        seed: int,
    ) -> tuple[Self, Placement, np.ndarray]:
        """The clustering, every page's place in it, and which pages formed it."""
        smallest, count = smallest_cluster(int(eligible.sum())), len(eligible)
        weights = TermWeights.fit(pages.X) if holds_counts(pages.X) else None
        terms = _unit_terms(pages.X, weights)
        languages = Languages.learn(terms, pages.languages, eligible, smallest)
        numbers = languages.of(terms, pages.languages)
        numbers[languages.strangers(terms, pages.languages, eligible)] = UNCLASSIFIED
        del terms
        before = dict(zip(earlier.languages.names, earlier.models, strict=True)) if earlier else {}

        labels, similarity, is_centre = np.full(count, UNCLASSIFIED), np.zeros(count, np.float32), np.zeros(count, bool)
        models, owners = [], []
        for number, name in enumerate(languages.names):
            rows = np.flatnonzero(numbers == number)
            within = links if len(rows) == count else links[rows][:, rows]
            model, placement, is_centre[rows] = _fit_one(
                pages.take(rows),
                within,
                eligible[rows],
                compact(previous[rows]),
                before.get(name),
                smallest if len(languages.names) > 1 else None,
                seed,
            )
            labels[rows] = np.where(placement.labels >= 0, len(owners) + placement.labels, UNCLASSIFIED)
            similarity[rows] = placement.similarity
            models.append(model)
            owners += [number] * len(model.communities.centres())

        centres, clusters = np.where(is_centre, labels, UNCLASSIFIED), np.arange(len(owners))
        if pages.embeddings is not None and len(set(owners)) > 1:
            clusters = _same_subjects(pages.embeddings, centres, np.array(owners), previous)
        ranked = np.zeros(len(owners), np.int64)
        ranked[centres[is_centre]] = by_size(clusters[centres[is_centre]])
        by_language = [ranked[np.array(owners) == number] for number in range(len(models))]
        return cls(weights, languages, models, by_language), Placement(looked_up(ranked, labels), similarity), is_centre

    @property
    def uses_links(self) -> bool:
        return any(model.communities.smoothing.weight for model in self.models)

    def centres(self) -> np.ndarray:
        """Each language has its own columns."""
        count = max(clusters.max(initial=-1) for clusters in self.clusters) + 1
        blocks = (
            (np.arange(count)[:, None] == clusters) @ model.communities.centres()
            for model, clusters in zip(self.models, self.clusters, strict=True)
        )
        return unit_rows(np.hstack(list(blocks)))

    def place(self, pages: Pages, linked: sparse.csr_array, preferred: np.ndarray) -> Placement:
        """`linked` is pages by clusters: the weight of each page's links with the cluster's pages."""
        labels, similarity = np.full(len(preferred), UNCLASSIFIED), np.zeros(len(preferred), np.float32)
        numbers = self.languages.of(_unit_terms(pages.X, self.weights), pages.languages)
        for number in np.unique(numbers):
            rows, clusters = np.flatnonzero(numbers == number), self.clusters[number]
            communities = np.full(linked.shape[1], UNCLASSIFIED)
            communities[clusters] = np.arange(len(clusters))
            found, similarity[rows] = self.models[number].place(
                pages.take(rows), linked[rows][:, clusters], looked_up(communities, preferred[rows])
            )
            labels[rows] = looked_up(clusters, found)
        return Placement(labels, similarity)


def _unit_terms(X: Any, weights: TermWeights | None) -> Any:
    return directions(X) if weights is None else weights.transform(X)


def _fit_one(
    pages: Pages,
    links: sparse.csr_array,
    eligible: np.ndarray,
    previous: np.ndarray,
    earlier: OneLanguage | None,
    smallest: int | None,
    seed: int,
) -> tuple[OneLanguage, Placement, np.ndarray]:
    encoder, text = PageEncoder.latent(pages.X, eligible, seed)
    is_trainable = eligible & text.any(axis=1)
    graph, space = link_graph(links, is_trainable), Space.measure(text, pages.embeddings, is_trainable)

    def halves_of(rows: np.ndarray) -> Halves:
        return Halves(*(space.text.sharpen(half, _SEARCHED_DIMENSIONS) for half in encoder.halves(pages.X[rows])))

    before = earlier.communities if earlier else None
    link_weight = choose_link_weight(halves_of, graph, is_trainable, before and before.smoothing.weight, seed)
    if pages.embeddings is not None and space.encoder:
        encoded, kept = space.encoder.sharpen(pages.embeddings), before and before.space.encoder_weight
        space = space._replace(encoder_weight=choose_encoder_weight(halves_of, encoded, is_trainable, kept, seed))
    communities, placement, is_centre = find_communities(
        space.joined(text, pages.embeddings),
        space,
        Smoothing.of(graph, link_weight),
        graph,
        is_trainable,
        previous,
        smallest,
        seed,
    )
    return OneLanguage(encoder, communities), placement, is_centre


def _same_subjects(
    embeddings: np.ndarray, labels: np.ndarray, languages: np.ndarray, previous: np.ndarray
) -> np.ndarray:
    """Joins the communities of different languages that a multilingual encoder finds alike."""
    sizes, means = np.bincount(labels[labels >= 0]), shares(labels) @ embeddings
    is_same_language = languages[:, None] == languages
    # Without its language's mean, since all foreign text looks alike to an encoder of one language.
    weights = is_same_language * sizes
    subjects = unit_rows(means - weights @ means / weights.sum(axis=1, keepdims=True))
    subjects[is_same_language.sum(axis=1) < 2] = 0
    affinity = np.where(is_same_language, -1e6, subjects @ subjects.T + _INERTIA * kinship(labels, previous))
    return average_linkage(affinity, np.ones(len(sizes)), _SAME_SUBJECT)
