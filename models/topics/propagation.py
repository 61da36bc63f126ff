"""Label propagation on a sparse graph, in which points that resemble no class are noise and pass nothing on."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..common.folds import grouped_folds, out_of_fold
from ..common.lsa import fit_projection
from ..common.neighbours import Metric, Neighbours, nearest_among, nearest_neighbours
from ..common.parameters import Allowed, check_parameters, number, one_of, whole

NEIGHBOUR_CHOICES = (4, 7, 12, 20)
_MAX_VALIDATED_ROWS = 2_000
_FOLDS = 3
_SPACING_RANK = 5
_MAX_DENSE_COLUMNS = 256


@dataclass(eq=False, repr=False)
class NoiseAwareLabelPropagation(ClassifierMixin, BaseEstimator):
    """Semi-supervised classifier that leaves noise unlabelled, in time and memory about linear in the points.

    In each round a point takes the weighted mean of its neighbours' class distributions. Its similarity to a class
    is `1 / (1 + distance / scale_)` to the nearest neighbour that carries the class. A point whose similarity to every
    class is under the threshold is noise in that round, and passes nothing on. The method is that of "Semi-Supervised
    Resource Classification Based On Improved Label Propagation Algorithm".

    Parameters
    ----------
    n_neighbors : int or "auto"
        "auto" chooses from 4 to 20 by cross-validation on the labelled points.
    threshold : float in [0, 1] or "auto"
        "auto" sets it from the spacing of the points around the labelled ones. 0 gives the original algorithm, in
        which only a point with no path to any label stays unlabelled.
    metric : "euclidean" or "cosine"
        A sparse input of more than 256 columns is first reduced by latent semantic analysis.
    max_iter, tol
        Rounds end when no further point is reached and the distributions move by less than `tol` on average.

    Attributes
    ----------
    transduction_ : (n_samples,)
        Each fitted point's class, or -1 for noise. In `y`, -1 marks the unlabelled points.
    label_distributions_ : (n_samples, n_classes)
        All zeros for noise.
    n_neighbors_, threshold_, scale_, n_iter_
    """

    n_neighbors: int | Literal["auto"] = "auto"
    _: KW_ONLY
    threshold: float | Literal["auto"] = "auto"
    metric: Metric = "euclidean"
    max_iter: int = 1000
    tol: float = 3e-3
    random_state: Any = None

    _allowed: ClassVar[dict[str, Allowed]] = {
        "n_neighbors": whole(1) | one_of("auto"),
        "threshold": number(0, 1, "[]") | one_of("auto"),
        "metric": one_of("euclidean", "cosine"),
        "max_iter": whole(1),
        "tol": number(0),
    }

    def fit(self, X: Any, y: Any, neighbours: Neighbours | None = None) -> Self:
        """`neighbours` saves the search, if the nearest neighbours of the rows of `X` are known already."""
        check_parameters(self, self._allowed)
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=[np.float64, np.float32])
        labelled = y != -1
        if not labelled.any():
            raise ValueError("y holds only -1, which marks unlabelled points. Label at least one.")
        check_classification_targets(y[labelled])
        codes = np.full(len(y), -1)
        self.classes_, codes[labelled] = np.unique(y[labelled], return_inverse=True)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        is_wide = sparse.issparse(X) and X.shape[1] > _MAX_DENSE_COLUMNS
        self.projection_ = fit_projection(sparse.csr_array(X, dtype=np.float32), random_state=seed) if is_wide else None
        points = self._points(X)

        self.n_neighbors_ = self._choose_k(points, codes, seed) if self.n_neighbors == "auto" else self.n_neighbors
        if neighbours is None:
            neighbours = nearest_neighbours(
                points, max(self.n_neighbors_, _SPACING_RANK), metric=self.metric, random_state=seed
            )
        self.scale_, reach = _spacing(neighbours, labelled)
        if self.threshold != "auto":
            reach = self.scale_ * (1 / self.threshold - 1) if self.threshold else np.inf
        self.threshold_, self._reach = 1 / (1 + reach / self.scale_), reach
        self.label_distributions_, self.n_iter_ = self._spread(neighbours.first(self.n_neighbors_), codes, reach)

        reached = self.label_distributions_.any(axis=1)
        self.transduction_ = self.classes_[self.label_distributions_.argmax(axis=1)]
        if not reached.all():
            kind = self.classes_.dtype.kind
            self.transduction_ = self.transduction_.astype({"i": int, "u": int, "f": float}.get(kind, object))
            self.transduction_[~reached] = -1
        self._carriers, self._carried = points[reached], self.label_distributions_[reached]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The weighted mean distribution of the nearest fitted points that are not noise."""
        return self._vote(X)[0]

    def label_distributions(self, X: Any) -> np.ndarray:
        """As `predict_proba`, with all zeros for a point that is noise."""
        probabilities, distances = self._vote(X)
        return probabilities * (distances <= self._reach)

    def _vote(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Also returns each point's distance to the nearest that is not noise."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], reset=False)
        near = nearest_among(self._points(X), self._carriers, self.n_neighbors_, metric=self.metric)
        distances = near.distances.astype(float)
        weights = np.exp(-2 * (distances**2 - distances[:, :1] ** 2) / self.scale_**2)
        votes = np.einsum("nk,nkc->nc", weights, self._carried[near.indices])
        return votes / votes.sum(axis=1, keepdims=True), distances[:, :1]

    def predict(self, X: Any) -> np.ndarray:
        """Always a class. `label_distributions` finds the noise among new points."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _points(self, X: Any) -> np.ndarray:
        if self.projection_ is not None:
            return X @ self.projection_
        return X.toarray() if sparse.issparse(X) else X

    def _choose_k(self, points: np.ndarray, codes: np.ndarray, seed: int) -> int:
        """The k that labels held-out points best, on a sample of a large input. A tie goes to the denser graph."""
        rng = np.random.default_rng(seed)
        known, unknown = (rng.permutation(np.flatnonzero(mask)) for mask in (codes >= 0, codes < 0))
        known = known[: max(_MAX_VALIDATED_ROWS // 2, _MAX_VALIDATED_ROWS - len(unknown))]
        rows = np.concatenate([known, unknown])[:_MAX_VALIDATED_ROWS]
        codes = codes[rows]
        neighbours = nearest_neighbours(points[rows], max(NEIGHBOUR_CHOICES), metric=self.metric)
        folds = np.full(len(rows), -1)
        folds[: len(known)] = grouped_folds(codes[: len(known)], None, _FOLDS, rng)

        def is_right(fold: int, k: int) -> np.ndarray:
            found = self._spread(neighbours.first(k), np.where(folds == fold, -1, codes), np.inf)[0]
            return (found.any(axis=1) & (found.argmax(axis=1) == codes))[folds == fold]

        if folds.max() < 0:
            return max(NEIGHBOUR_CHOICES)
        return max(NEIGHBOUR_CHOICES[::-1], key=lambda k: out_of_fold(is_right, folds, k).sum())

    def _spread(self, neighbours: Neighbours, codes: np.ndarray, reach: float) -> tuple[np.ndarray, int]:
        """The class distributions and the rounds used. At the distance `reach`, similarity falls to the threshold."""
        weights = _symmetric(neighbours.graph(_edge_weights(neighbours)))
        similar = _symmetric(neighbours.graph((neighbours.distances <= reach).astype(np.float32)))
        labelled = np.flatnonzero(codes >= 0)
        given = np.eye(len(self.classes_), dtype=np.float32)[codes[labelled]]
        distributions = np.zeros((len(codes), len(self.classes_)), np.float32)
        distributions[labelled] = given
        carries, ones = codes >= 0, np.ones(len(self.classes_), np.float32)
        rounds, growing = 0, True
        while rounds < self.max_iter:
            rounds += 1
            if growing:
                reached = carries | (similar @ carries.astype(np.float32) > 0)
                carries, growing = reached, bool((reached != carries).any())
            updated = weights @ distributions
            updated *= (carries / np.maximum(updated @ ones, np.float32(1e-30)))[:, None]
            updated[labelled] = given
            moved = np.abs(updated - distributions).sum() / len(codes)
            distributions = updated
            if not growing and moved <= self.tol:
                break
        return distributions, rounds


def _edge_weights(neighbours: Neighbours) -> np.ndarray:
    """Gaussian, scaled by each end's distance to its furthest neighbour, so dense and thin classes spread alike."""
    radius = neighbours.distances.max(axis=1, initial=1e-12)
    exponent = neighbours.distances / radius[:, None] * (neighbours.distances / radius[neighbours.indices])
    return np.exp(-np.minimum(4 * exponent, 30))


def _symmetric(graph: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(graph + graph.T)


def _spacing(neighbours: Neighbours, labelled: np.ndarray) -> tuple[float, float]:
    """The typical distance between points of a class, and the distance past which a point is an outlier.

    Both come from the labelled points and their closest neighbours, which are not noise however much noise there is.
    """
    rank = min(max(len(labelled) // 20, 1), _SPACING_RANK, neighbours.indices.shape[1])
    trusted = np.union1d(np.flatnonzero(labelled), neighbours.indices[labelled, :rank])
    gaps = neighbours.distances[trusted, rank - 1 : rank].astype(float)
    gaps = gaps[gaps > 1e-6 * gaps.max(initial=0)]
    if not len(gaps):  # Every labelled point has copies, so only the whole input can give a scale.
        gaps = neighbours.distances[neighbours.distances > 0].astype(float)
    if not len(gaps):
        return 1.0, np.inf
    lower, median, upper = np.quantile(gaps, [0.25, 0.5, 0.75])
    # Tukey's fence, widened where few distances went into it.
    return float(median), float(max(upper + 1.5 * (upper - lower), 1.25 * upper) * (1 + 4 / len(gaps)))
