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
from .centres import UNCLASSIFIED
from .fitting import BipartiteParameters, fit_clusters
from .pages import Pages


@dataclass(eq=False, repr=False)
class CommunityClustering(ClusterMixin, BaseEstimator):
    """Clusters pages by their text and links, with no number of clusters to choose.

    Parameters
    ----------
    method : "auto" or "bipartite"
        "auto" smooths the text over links as far as that helps, finds small Leiden communities among nearest
        neighbours and joins them into subjects. It has nothing to set. "bipartite" is the method of Shim's
        "Evaluation of Bipartite-graph-based Web Page Clustering". The parameters from `p` to `max_idf` are for it.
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
        parameters = BipartiteParameters(*(getattr(self, name) for name in BipartiteParameters._fields))
        found = fit_clusters(
            _pages(X, languages, embeddings),
            _links(links, pages),
            _per_page(eligible, "eligible", pages, True).astype(bool),
            _per_page(previous, "previous", pages, UNCLASSIFIED),
            getattr(previous_model, "_fitted", None),
            parameters if self.method == "bipartite" else None,
            check_random_state(self.random_state),
        )
        self._fitted, (self.labels_, self.similarity_) = found.fitted, found.placement
        if self.method == "auto":
            self.link_weight_, self.encoder_weight_ = found.fitted.weights
        else:
            self.communities_ = found.communities
        self.roles_ = np.select([self.labels_ < 0, found.is_centre], ["unclassified", "centre"], "attached")
        self.centres_, self.n_clusters_ = found.fitted.centres, len(found.fitted.centres)
        return self

    def predict(self, X: Any, *, languages: Any = None, embeddings: Any = None) -> np.ndarray:
        """The cluster that each page would join by its text alone, or -1."""
        check_is_fitted(self)
        with thread_pools().limit(limits=1):
            return self._fitted.place(_pages(self._validated(X, reset=False), languages, embeddings)).labels

    def _validated(self, X: Any, reset: bool) -> Any:
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float32, reset=reset)
        return sparse.csr_array(X) if sparse.issparse(X) else X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _links(links: Any, pages: int) -> sparse.csr_array:
    if links is None:
        return sparse.csr_array((pages, pages), dtype=np.float32)
    links = sparse.csr_array(check_array(links, accept_sparse=True, input_name="links"))
    if links.shape != (pages, pages):
        raise ValueError(f"links has shape {links.shape}; expected ({pages}, {pages}), a row and a column a page.")
    return links


def _pages(X: Any, languages: Any, embeddings: Any) -> Pages:
    pages = X.shape[0]
    if embeddings is not None:
        embeddings = check_array(embeddings, input_name="embeddings").astype(np.float32, copy=False)
        if len(embeddings) != pages:
            raise ValueError(f"embeddings has {len(embeddings)} rows; expected {pages}, one for each row of X.")
    return Pages(X, _per_page(languages, "languages", pages, "").astype(str), embeddings)


def _per_page(values: Any, name: str, pages: int, default: object) -> np.ndarray:
    values = np.full(pages, default) if values is None else np.asarray(values)
    if values.shape != (pages,):
        raise ValueError(f"{name} has shape {values.shape}; expected ({pages},), a value for each row of X.")
    return values
