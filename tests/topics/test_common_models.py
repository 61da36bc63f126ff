"""Folds, calibration and base rates, which all models share."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

from crawl_classify.models.common.calibration import base_rates, fit_sigmoid, platt_targets
from crawl_classify.models.common.folds import grouped_folds, out_of_fold
from crawl_classify.models.common.lsa import fit_projection
from crawl_classify.models.common.metrics import class_metrics


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 9)), min_size=2, max_size=40))
def test_folds_keep_groups_whole_and_leave_both_classes_to_train_on(rows):
    positive, groups = (np.array(column) for column in zip(*rows, (True, 0), (False, 1), strict=True))
    folds = grouped_folds(positive, groups)
    assert all(len(set(folds[groups == group])) == 1 for group in set(groups))
    assert all(len(set(positive[folds != fold])) == 2 for fold in set(folds) - {-1})
    if min(len(set(groups[side])) for side in (positive, ~positive)) > 1:
        assert folds.min() == 0


def test_out_of_fold_results_are_in_the_order_of_the_rows():
    folds = np.array([2, -1, 0, 2, 0, 3])
    found = out_of_fold(lambda fold, rows: {"row": rows[folds == fold]}, folds, np.arange(6), n_jobs=2)
    assert found["row"].tolist() == [0, 2, 3, 4, 5]


def test_the_sigmoid_is_platts_and_never_reverses_the_order():
    y = np.arange(200) < 30
    X = np.random.default_rng(0).normal(2.0 * y)[:, None]
    svm = LinearSVC().fit(X, y)
    scores, expected = svm.decision_function(X), CalibratedClassifierCV(FrozenEstimator(svm)).fit(X, y).predict_proba(X)
    slope, intercept = fit_sigmoid(scores, platt_targets(y))
    assert expit(slope * scores + intercept) == pytest.approx(expected[:, 1], abs=0.002)
    slope, intercept = fit_sigmoid(-scores, platt_targets(y))
    assert slope > 0
    assert expit(slope * -scores + intercept) == pytest.approx(0.15, abs=0.01)


@pytest.mark.parametrize("shape", [(60, 200), (200, 60)])
def test_the_projection_holds_the_leading_singular_vectors_and_no_empty_ones(shape):
    rng = np.random.default_rng(0)
    matrix = (rng.normal(size=(shape[0], 8)) @ rng.normal(size=(8, shape[1]))).astype(np.float32)
    axes = fit_projection(sparse.csr_array(matrix), 20)
    assert np.allclose(np.abs(np.linalg.svd(matrix).Vh[:8] @ axes), np.eye(8), atol=0.01)


def test_macro_f1_is_over_the_classes_that_have_labels():
    rng = np.random.default_rng(0)
    probabilities, y = rng.dirichlet(np.ones(5), 50), rng.integers(4, size=50)
    expected = f1_score(y, probabilities.argmax(axis=1), labels=range(4), average="macro")
    assert class_metrics(probabilities, y)["macro_f1"] == pytest.approx(expected)


def test_base_rates_are_found_without_labels():
    means = np.repeat([-2.0, 0, 2], [7000, 2500, 500])
    log_likelihoods = -((np.random.default_rng(0).normal(means)[:, None] - [-2, 0, 2]) ** 2) / 2
    assert base_rates(log_likelihoods, np.ones(3), rounds=100) == pytest.approx([0.7, 0.25, 0.05], abs=0.02)
