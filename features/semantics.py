"""TF-IDF and latent semantics of the whole crawl, computed once a run for every stage."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..models.latent import TermWeights, fit_projection, project


@dataclass
class Semantics:
    """Each part is computed when it is first asked for. Rows are those of `counts`.

    To score other pages later, store the stems at `weights.columns`, `weights.idf` and `projection`.
    """

    counts: Any
    """Sparse counts, pages by stems."""
    teaches: np.ndarray | None = None
    """True for the pages that shape the weights and the projection (not duplicates or walls); None for all."""

    @cached_property
    def weights(self) -> TermWeights:
        return TermWeights.fit(self._teaching_rows(self.counts))

    @cached_property
    def tfidf(self) -> sparse.csr_array:
        """(pages, terms), float32, rows of length one."""
        return self.weights.transform(self.counts)

    @cached_property
    def projection(self) -> np.ndarray:
        """(terms, dimensions), strongest dimension first."""
        return fit_projection(self._teaching_rows(self.tfidf))

    @cached_property
    def vectors(self) -> np.ndarray:
        """(pages, at most 128), float32, rows of length one; zeros for a page with no term."""
        return project(self.tfidf, self.projection)

    def _teaching_rows(self, matrix: Any) -> Any:
        if self.teaches is None or self.teaches.all() or not self.teaches.any():
            return matrix
        return matrix[np.flatnonzero(self.teaches)]
