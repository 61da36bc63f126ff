"""The default method: the communities of each language, as one set of clusters."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from ...store.memory import release_memory
from ..common.lsa import TermWeights
from ..common.neighbours import unit_rows
from .centres import UNCLASSIFIED, Placement, by_size, compact, directions, looked_up, shares
from .communities import Communities, FittedPages, find_communities, smallest_cluster
from .continuity import kinship
from .encoding import PageEncoder, holds_counts
from .held_out import Halves, choose_encoder_weight
from .languages import Languages
from .links import Smoothing, choose_link_weight, link_graph
from .pages import OtherPages, Pages
from .slices import average_linkage
from .space import Space

_SEARCHED_DIMENSIONS = 64
_SAME_SUBJECT = 0.7
_INERTIA = 0.2
_PARTS_PER_RELEASE = 16


class OneLanguage(NamedTuple):
    encoder: PageEncoder
    communities: Communities

    def place(self, pages: Pages, linked: sparse.csr_array, preferred: np.ndarray) -> Placement:
        vectors = self.communities.space.joined(self.encoder.transform(pages.X), pages.embeddings)
        return self.communities.place(vectors, linked, preferred)


class _Reader(NamedTuple):
    """Gives the vectors of one language's pages."""

    encoder: PageEncoder
    space: Space

    def vectors(self, pages: Pages) -> np.ndarray:
        return self.with_embeddings(self.encoder.transform(pages.X), pages)

    def with_embeddings(self, text: np.ndarray, pages: Pages) -> np.ndarray:
        if pages.embeddings is None or self.space.encoder is None:
            return text
        return np.hstack([text, self.space.encoder.sharpen(pages.embeddings)])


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
        others: OtherPages | None,
        links: sparse.csr_array,
        eligible: np.ndarray,
        previous: np.ndarray,
        earlier: "Subjects | None",
        seed: int,
    ) -> tuple[Self, Placement, np.ndarray]:
        """The clustering, every page's place in it, and which pages formed it. Arrays have `pages`, then `others`."""
        count, sampled, smallest = len(eligible), len(pages.languages), smallest_cluster(int(eligible.sum()))
        weights = TermWeights.fit(pages.X) if holds_counts(pages.X) else None
        terms = _unit_terms(pages.X, weights)
        languages = Languages.learn(terms, pages.languages, eligible[:sampled], smallest)
        numbers = languages.of(terms, pages.languages)
        numbers[languages.strangers(terms, pages.languages, eligible[:sampled])] = UNCLASSIFIED
        del terms
        before = dict(zip(earlier.languages.names, earlier.models, strict=True)) if earlier else {}

        readers, vectors = [], []
        for number in range(len(languages.names)):
            own = pages.take(rows := np.flatnonzero(numbers == number))
            encoder, text = PageEncoder.latent(own.X, eligible[rows], seed)
            readers.append(_Reader(encoder, Space.measure(text, own.embeddings, eligible[rows] & text.any(axis=1))))
            vectors.append([readers[-1].with_embeddings(text, own)])
        for found, parts in others.map(partial(_read, weights, languages, readers)) if others else ():
            numbers = np.append(numbers, found)
            for number, part in parts.items():
                vectors[number].append(part)

        def terms_of(rows: np.ndarray) -> Any:
            if others is None or (is_sampled := rows < sampled).all():
                return pages.X[rows]
            both = sparse.vstack([pages.X[rows[is_sampled]], others.take(rows[~is_sampled] - sampled).X], "csr")
            return both[np.argsort(np.argsort(~is_sampled, kind="stable"))]

        labels, similarity, is_centre = np.full(count, UNCLASSIFIED), np.zeros(count, np.float32), np.zeros(count, bool)
        models, owners = [], []
        for number, name in enumerate(languages.names):
            rows = np.flatnonzero(numbers == number)
            model, placement, is_centre[rows] = _fit_one(
                readers[number],
                vectors[number],
                lambda own, rows=rows: terms_of(rows[own]),
                links if len(rows) == count else links[rows][:, rows],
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
            clusters = _same_subjects(pages.embeddings, labels, centres, np.array(owners), previous)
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


def _read(
    weights: TermWeights | None, languages: Languages, readers: list[_Reader], pages: Pages
) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """Each page's language, and the vectors of each language's pages."""
    numbers = languages.of(_unit_terms(pages.X, weights), pages.languages)
    return numbers, {
        number: readers[number].vectors(pages.take(np.flatnonzero(numbers == number))).astype(np.float16)
        for number in np.unique(numbers).tolist()
    }


def _stacked(parts: list[np.ndarray]) -> np.ndarray:
    """Moves the parts into one float32 array, and empties the list. Only a few rows are in memory twice."""
    end = sum(map(len, parts))
    stacked = np.empty((end, parts[0].shape[1]), np.float32)
    while parts:
        if len(parts) % _PARTS_PER_RELEASE == 0:
            release_memory()
        start = end - len(parts[-1])
        stacked[start:end], end = parts.pop(), start
    return stacked


def _fit_one(
    reader: _Reader,
    parts: list[np.ndarray],
    terms_of: Callable[[np.ndarray], Any],
    links: sparse.csr_array,
    eligible: np.ndarray,
    previous: np.ndarray,
    earlier: OneLanguage | None,
    smallest: int | None,
    seed: int,
) -> tuple[OneLanguage, Placement, np.ndarray]:
    """`parts` has the pages' vectors. They are joined as late as possible, since float32 doubles their size."""
    encoder, space = reader
    text_width = len(space.text.mean)
    is_trainable = eligible & np.concatenate([part[:, :text_width].any(axis=1) for part in parts])
    graph = link_graph(links, is_trainable)

    def halves_of(rows: np.ndarray) -> Halves:
        return Halves(*(space.text.sharpen(half, _SEARCHED_DIMENSIONS) for half in encoder.halves(terms_of(rows))))

    before = earlier.communities if earlier else None
    link_weight = choose_link_weight(halves_of, graph, is_trainable, before and before.smoothing.weight, seed)
    vectors = _stacked(parts)
    text, encoded = np.hsplit(vectors, [text_width])
    if space.encoder:
        kept = before and before.space.encoder_weight
        space = space._replace(encoder_weight=choose_encoder_weight(halves_of, encoded, is_trainable, kept, seed))
    vectors, smoothing = vectors if space.encoder_weight else text, Smoothing.of(graph, link_weight)
    sample = FittedPages.of(vectors, is_trainable)
    # The stage's memory peaks here, so each large array is freed as soon as it has served.
    step = smoothing.step(vectors, graph) if link_weight else None
    del graph
    release_memory()
    if step:
        step.apply_in_place(vectors)
    del step
    release_memory()
    communities, placement, is_centre = find_communities(vectors, sample, space, smoothing, previous, smallest, seed)
    return OneLanguage(encoder, communities), placement, is_centre


def _same_subjects(
    embeddings: np.ndarray, labels: np.ndarray, centres: np.ndarray, languages: np.ndarray, previous: np.ndarray
) -> np.ndarray:
    """Joins the communities of different languages that a multilingual encoder finds alike.

    `embeddings` are the sample's. `centres` has the `labels` of the pages that formed their community.
    """
    members = shares((centres if len(centres) == len(embeddings) else labels)[: len(embeddings)])
    members.resize(len(languages), len(embeddings))
    sizes, means = np.bincount(centres[centres >= 0]), members @ embeddings
    is_same_language = languages[:, None] == languages
    # Without its language's mean, since all foreign text looks alike to an encoder of one language.
    weights = is_same_language * sizes
    subjects = unit_rows(means - weights @ means / weights.sum(axis=1, keepdims=True))
    subjects[is_same_language.sum(axis=1) < 2] = 0
    affinity = np.where(is_same_language, -1e6, subjects @ subjects.T + _INERTIA * kinship(centres, previous))
    return average_linkage(affinity, np.ones(len(sizes)), _SAME_SUBJECT)
