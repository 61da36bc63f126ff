import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from crawl_classify.models.common.neighbours import EXACT_UP_TO, NeighbourIndex, nearest_among, nearest_neighbours


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(1, 40), st.integers(1, 50), st.sampled_from(["cosine", "euclidean"]), st.integers(0, 99))
def test_small_inputs_are_exact(rows, k, metric, seed):
    vectors = np.random.default_rng(seed).normal(size=(rows, 5)) + (1e4 if metric == "euclidean" else 0)
    truth = cdist(vectors, vectors, metric)
    assert np.allclose(nearest_among(vectors, vectors, k, metric=metric).distances, np.sort(truth)[:, :k], atol=5e-3)
    np.fill_diagonal(truth, np.inf)
    found = nearest_neighbours(vectors, k, metric=metric)
    assert np.allclose(found.distances, np.sort(truth)[:, : min(k, rows - 1)], atol=1e-3)
    assert np.allclose(np.take_along_axis(truth, found.indices, 1), found.distances, atol=1e-3)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_large_inputs_find_nearly_all_true_neighbours(metric):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(60, 20))[rng.integers(60, size=9000)] + rng.normal(size=(9000, 20))
    found = nearest_neighbours(vectors, 10, metric=metric).indices
    truth = np.argsort(cdist(vectors[:200], vectors, metric))[:, 1:11]
    assert np.mean([np.isin(a, b).mean() for a, b in zip(truth, found, strict=False)]) > 0.95


def test_an_index_finds_nearly_all_true_neighbours_of_new_rows():
    rng = np.random.default_rng(0)
    vectors = (rng.normal(size=(60, 20))[rng.integers(60, size=7200)] + rng.normal(size=(7200, 20))).astype(np.float32)
    found, truth = (
        NeighbourIndex.fit(vectors[200:]).search(vectors[:200], 10),
        nearest_among(vectors[:200], vectors[200:], 10),
    )
    assert np.mean([np.isin(a, b).mean() for a, b in zip(truth.indices, found.indices, strict=True)]) > 0.95


def test_identical_and_empty_rows_are_never_their_own_neighbours():
    vectors = np.ones((EXACT_UP_TO + 500, 3))
    vectors[:5] = 0
    found = nearest_neighbours(vectors, 4)
    assert (found.indices != np.arange(len(vectors))[:, None]).all()
    assert found.graph()[:5].nnz == 0
    assert np.allclose(found.distances[5:], 0, atol=1e-6)
