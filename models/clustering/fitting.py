"""Finds clusters by either method. It checks no input and needs no scikit-learn, which takes long to load."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import sparse

from ..common.neighbours import thread_pools
from .centres import UNCLASSIFIED, Placement, compact
from .encoding import PageEncoder
from .pages import OtherPages, Pages
from .subjects import Subjects

if TYPE_CHECKING:
    from .bipartite import Centres


class BipartiteParameters(NamedTuple):
    """As `CommunityClustering` describes them."""

    p: int
    q: int
    threshold: int
    radius: float
    min_pages: int
    max_distance: float
    max_idf: float


@dataclass(frozen=True)
class FittedClusters:
    """Places later pages."""

    model: "Subjects | tuple[PageEncoder, Centres]"
    centres: np.ndarray

    @property
    def uses_links(self) -> bool:
        return isinstance(self.model, Subjects) and self.model.uses_links

    @property
    def weights(self) -> tuple[float, float] | tuple[None, None]:
        """Of links and of the encoder, in the commonest language. The bipartite method has none."""
        if not isinstance(self.model, Subjects):
            return None, None
        commonest = self.model.models[0].communities
        return commonest.smoothing.weight, commonest.space.encoder_weight

    def place(
        self, pages: Pages, linked: sparse.csr_array | None = None, preferred: np.ndarray | None = None
    ) -> Placement:
        """`linked` is from `ClusterLinks`. A page leaves its `preferred` cluster only for a clearly nearer one."""
        if not isinstance(self.model, Subjects):
            encoder, centres = self.model
            return centres.place(encoder.transform(pages.X))
        count = pages.X.shape[0]
        linked = sparse.csr_array((count, len(self.centres))) if linked is None else linked
        return self.model.place(pages, linked, np.full(count, UNCLASSIFIED) if preferred is None else preferred)


class FoundClusters(NamedTuple):
    fitted: FittedClusters
    placement: Placement
    is_centre: np.ndarray
    communities: np.ndarray | None
    """Of the bipartite method, before DBSCAN."""


def fit_clusters(
    pages: Pages,
    links: sparse.csr_array,
    eligible: np.ndarray,
    previous: np.ndarray,
    earlier: FittedClusters | None,
    parameters: BipartiteParameters | None,
    random: np.random.RandomState,
    others: OtherPages | None = None,
) -> FoundClusters:
    """Clusters by the bipartite method if `parameters` are given, and else by the default one.

    `CommunityClustering.fit` describes most arguments. With `others`, terms are learnt from `pages` alone. All arrays,
    given and found, have `pages` and then `others`.
    """
    links = sparse.csr_array(links != 0, dtype=np.float32)
    links = sparse.csr_array(links - sparse.diags_array(links.diagonal()))
    sampled = len(pages.languages)
    order = np.append(_canonical_order(pages.X, links[:sampled, :sampled]), np.arange(sampled, len(eligible)))
    pages, links, eligible = pages.take(order[:sampled]), links[order][:, order], eligible[order]
    previous, restore = compact(previous[order]), np.argsort(order)
    links.sort_indices()
    with thread_pools().limit(limits=1):
        if parameters is None:
            before = earlier.model if earlier and isinstance(earlier.model, Subjects) else None
            seed = int(random.randint(2**31 - 1))
            model, placement, is_centre = Subjects.fit(pages, others, links, eligible, previous, before, seed)
            fitted, communities = FittedClusters(model, model.centres()), None
        else:
            from . import bipartite

            p, q, threshold, radius, min_pages, max_distance, max_idf = parameters
            encoder, terms = PageEncoder.common_terms(pages.X, max_idf)
            fan_links = sparse.csr_array(sparse.diags_array(eligible, dtype=np.float32) @ links)
            communities = bipartite.dense_bipartite_graphs(fan_links, p, q, threshold)
            cores = bipartite.refine(terms, communities[:sampled], radius, min_pages)
            centres, placement = bipartite.find_centres(terms, cores, max_distance)
            fitted = FittedClusters((encoder, centres), centres.centres())
            placement = Placement.joined([placement, *(others.map(fitted.place) if others else ())])
            is_centre, communities = np.pad(cores >= 0, (0, len(order) - sampled)), communities[restore]
    placement = Placement(placement.labels[restore], placement.similarity[restore])
    return FoundClusters(fitted, placement, is_centre[restore], communities)


def _canonical_order(X: Any, links: sparse.csr_array) -> np.ndarray:
    """An order that depends on the pages alone, and that shuffles them: even spacing in it is a fair sample."""
    weights = np.random.default_rng(0).random(X.shape[1])
    sums = X @ weights if sparse.issparse(X) else np.einsum("ij,j->i", X, weights)
    keys = sums.astype(np.float32).view(np.uint32) * np.uint32(2654435761)
    around = links.astype(np.int64) @ keys + 3 * (links.T.astype(np.int64) @ keys)
    return np.lexsort((sums, around, keys))
