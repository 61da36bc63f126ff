"""`CommunityClustering`: both methods behind one scikit-learn interface."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ..common.neighbours import thread_pools
from ..common.parameters import Allowed, check_parameters, number, one_of, whole
from .centres import UNCLASSIFIED, Placement, compact, membership
from .encoding import PageEncoder
from .links import link_graph
from .subjects import Pages, Subjects


@dataclass(eq=False, repr=False)
class CommunityClustering(ClusterMixin, BaseEstimator):
    """Clusters pages by their text and links, with no number of clusters to choose.

    Parameters
    ----------
    method : "auto" or "bipartite"
        "auto" smooths the text over links as far as that helps, finds small Leiden communities among nearest
        neighbours and joins them into subjects. It has nothing to set. "bipartite" is the method of Shim's
        "Evaluation of Bipartite-graph-based Web Page Clustering", to which all but `random_state` belong.
    p, q : int
        In a community each fan links to `p` centres, and each centre has links from `q` fans.
    threshold : int
        The link targets that a fan shares with the page from which it is gathered.
    radius, min_pages : float, int
        DBSCAN's cosine distance, and the pages within it (itself included) that make a page a core page.
    max_distance : float
        A page further than this cosine distance from every centre is unclassified.
    max_idf : float
        Terms are kept if log(pages / pages with the term) is at most this.
    random_state : int, RandomState or None

    Attributes
    ----------
    labels_ : (n_pages,) clusters from 0, the one with the largest centre first; -1 is unclassified.
    roles_ : (n_pages,) "centre" (helped to form its cluster), "attached" (joined the nearest) or "unclassified".
    similarity_ : (n_pages,) the cosine of each page and its cluster's centre; 0 if it is unclassified.
    centres_ : (n_clusters, n_dimensions) rows of length one, whose cosines say how alike two clusters are.
    n_clusters_ : int
    link_weight_, encoder_weight_ : float, with "auto": the shares of a page's position that its links and its
        embedding decided, in the commonest language.
    communities_ : (n_pages,) with "bipartite": each page's community before DBSCAN, or -1.
    """

    method: str = "auto"
    _: KW_ONLY
    p: int = 3
    q: int = 3
    threshold: int = 3
    radius: float = 0.7
    min_pages: int = 4
    max_distance: float = 0.9
    max_idf: float = 8.0
    random_state: Any = 0

    _allowed: ClassVar[dict[str, Allowed]] = {
        "method": one_of("auto", "bipartite"),
        **dict.fromkeys(("p", "q", "threshold", "min_pages"), whole(1)),
        **dict.fromkeys(("radius", "max_distance"), number(0, 1, "()")),
        "max_idf": number(0, ends="()"),
    }

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        links: Any = None,
        languages: Any = None,
        embeddings: Any = None,
        eligible: Any = None,
        previous: Any = None,
        previous_model: Self | None = None,
    ) -> Self:
        """Finds the clusters. The order of the pages makes no difference.

        Parameters
        ----------
        X : (n_pages, n_features), dense or sparse
            Counts of terms (whole numbers), which are weighted by TF-IDF; or any other vectors, compared by cosine.
        y : ignored
        links : (n_pages, n_pages), dense or sparse, optional
            Not zero where the row's page links to the column's.
        languages : (n_pages,) of str, optional
            "auto" finds each language's clusters apart.
        embeddings : (n_pages, n_dimensions), optional
            An encoder's vectors. "auto" uses them as far as they help, and later pages then need them too.
        eligible : (n_pages,) of bool, optional
            False for pages that may join a cluster but not form one, such as duplicates and spam.
        previous : (n_pages,) of int, optional
            An earlier clustering, with -1 for new pages. "auto" departs from it only for good reason.
        previous_model : CommunityClustering, optional
            The model that found `previous`. Its weights are kept unless these pages ask for clearly different ones.
        """
        check_parameters(self, self._allowed)
        X = self._validated(X, reset=True)
        pages = X.shape[0]
        links, rows = _simple_links(links, pages), _pages(X, languages, embeddings)
        order = _canonical_order(X, links)
        rows, links = rows.take(order), links[order][:, order]
        links.sort_indices()
        eligible = _per_page(eligible, "eligible", pages, True)[order].astype(bool)
        previous = compact(_per_page(previous, "previous", pages, UNCLASSIFIED)[order])
        restore = np.argsort(order)
        with thread_pools().limit(limits=1):
            if self.method == "auto":
                seed = int(check_random_state(self.random_state).randint(2**31 - 1))
                earlier = getattr(previous_model, "_model", None)
                self._model, placement, is_centre = Subjects.fit(
                    rows, links, eligible, previous, earlier if isinstance(earlier, Subjects) else None, seed
                )
                commonest = self._model.models[0].communities
                self.link_weight_, self.encoder_weight_ = commonest.smoothing.weight, commonest.space.encoder_weight
            else:
                from . import bipartite  # Numba loads only for this method.

                self._encoder, terms = PageEncoder.common_terms(rows.X, self.max_idf)
                fan_links = sparse.csr_array(sparse.diags_array(eligible, dtype=np.float32) @ links)
                communities = bipartite.dense_bipartite_graphs(fan_links, self.p, self.q, self.threshold)
                cores = bipartite.refine(terms, communities, self.radius, self.min_pages)
                self._model, placement = bipartite.find_centres(terms, cores, self.max_distance)
                self.communities_, is_centre = communities[restore], cores >= 0
            self.centres_ = self._model.centres()
        self.labels_, self.similarity_ = placement.labels[restore], placement.similarity[restore]
        self.roles_ = np.select([self.labels_ < 0, is_centre[restore]], ["unclassified", "centre"], "attached")
        self.n_clusters_ = len(self.centres_)
        return self

    def predict(self, X: Any, *, languages: Any = None, embeddings: Any = None) -> np.ndarray:
        """The cluster that each page would join by its text alone, or -1."""
        return self.assign(X, languages=languages, embeddings=embeddings).labels

    def assign(
        self,
        X: Any,
        *,
        languages: Any = None,
        embeddings: Any = None,
        rows: Any = None,
        links: Any = None,
        labels: Any = None,
    ) -> Placement:
        """Places new and changed pages of a crawl whose other pages keep their clusters.

        Parameters
        ----------
        X : (n_placed, n_features), the pages to place.
        languages, embeddings : theirs, if `fit` had them.
        rows : (n_placed,) of int, where they stand among the crawl's pages. Needed with `labels`.
        links : (n_pages, n_pages), optional, as for `fit`.
        labels : (n_pages,) of int, optional
            The crawl's clusters so far, with -1 for new pages. A changed page leaves its own only for a clearly
            nearer one.

        Returns
        -------
        The `labels` and `similarity` of the placed pages.
        """
        check_is_fitted(self)
        X = self._validated(X, reset=False)
        placed = X.shape[0]
        with thread_pools().limit(limits=1):
            if not isinstance(self._model, Subjects):
                return self._model.place(self._encoder.transform(X))
            linked, preferred = sparse.csr_array((placed, self.n_clusters_)), np.full(placed, UNCLASSIFIED)
            if labels is not None:
                labels, rows = np.asarray(labels), _per_page(np.asarray(rows), "rows", placed, 0)
                preferred = labels[rows]
                if self.uses_links:
                    graph = link_graph(_simple_links(links, len(labels)), labels >= 0)
                    linked = sparse.csr_array(graph[rows] @ membership(labels).T)
                    linked.resize(placed, self.n_clusters_)
            return self._model.place(_pages(X, languages, embeddings), linked, preferred)

    @property
    def uses_links(self) -> bool:
        """Whether `assign` reads `links`."""
        model = getattr(self, "_model", None)
        return isinstance(model, Subjects) and model.uses_links

    def _validated(self, X: Any, reset: bool) -> Any:
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float32, reset=reset)
        return sparse.csr_array(X) if sparse.issparse(X) else X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _simple_links(links: Any, pages: int) -> sparse.csr_array:
    """Ones, with no link twice and none from a page to itself."""
    if links is None:
        return sparse.csr_array((pages, pages), dtype=np.float32)
    links = sparse.csr_array(check_array(links, accept_sparse=True, input_name="links"))
    if links.shape != (pages, pages):
        raise ValueError(f"links has shape {links.shape}; expected ({pages}, {pages}), a row and a column a page.")
    present = sparse.csr_array(links != 0, dtype=np.float32)
    return sparse.csr_array(present - sparse.diags_array(present.diagonal()))


def _pages(X: Any, languages: Any, embeddings: Any) -> Pages:
    pages = X.shape[0]
    if embeddings is not None:
        embeddings = check_array(embeddings, input_name="embeddings").astype(np.float32, copy=False)
        if len(embeddings) != pages:
            raise ValueError(f"embeddings has {len(embeddings)} rows; expected {pages}, one for each row of X.")
    return Pages(X, _per_page(languages, "languages", pages, "").astype(str), embeddings)


def _canonical_order(X: Any, links: sparse.csr_array) -> np.ndarray:
    """An order that depends on the pages alone, and that shuffles them: even spacing in it is a fair sample."""
    weights = np.random.default_rng(0).random(X.shape[1])
    sums = X @ weights if sparse.issparse(X) else np.einsum("ij,j->i", X, weights)
    keys = sums.astype(np.float32).view(np.uint32) * np.uint32(2654435761)
    around = links.astype(np.int64) @ keys + 3 * (links.T.astype(np.int64) @ keys)
    return np.lexsort((sums, around, keys))


def _per_page(values: Any, name: str, pages: int, default: object) -> np.ndarray:
    values = np.full(pages, default) if values is None else np.asarray(values)
    if values.shape != (pages,):
        raise ValueError(f"{name} has shape {values.shape}; expected ({pages},), a value for each row of X.")
    return values
