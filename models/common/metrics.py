"""How well predictions match labels, under the names that `model_metrics` shows."""

from typing import Any

import numpy as np

_CONFIDENCE_BINS = 10


def ranking_metrics(scores: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> dict[str, float]:
    """For two classes, which must both be in `y`."""
    from sklearn.metrics import average_precision_score, roc_auc_score  # It loads slowly, and topics do not need it.

    return {
        "roc_auc": float(roc_auc_score(y, scores, sample_weight=weights)),
        "pr_auc": float(average_precision_score(y, scores, sample_weight=weights)),
    }


def decision_metrics(flagged: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> dict[str, float]:
    """For two classes, which must both be in `y`. With nothing flagged, precision is 0."""
    from sklearn.metrics import accuracy_score, balanced_accuracy_score, precision_recall_fscore_support

    options: dict[str, Any] = {"average": "binary", "sample_weight": weights, "zero_division": 0}
    precision, recall, f_measure, _ = precision_recall_fscore_support(y, flagged, **options)
    return {
        "precision": float(precision),
        "recall": float(recall),
        "f_measure": float(f_measure),
        "accuracy": float(accuracy_score(y, flagged, sample_weight=weights)),
        "balanced_accuracy": float(balanced_accuracy_score(y, flagged, sample_weight=weights)),
    }


def class_metrics(probabilities: Any, y: np.ndarray) -> dict[str, float]:
    """For any number of classes. `probabilities` is dense or sparse (rows, classes)."""
    best, confidence = predictions(probabilities)
    bins = np.minimum(confidence * _CONFIDENCE_BINS, _CONFIDENCE_BINS - 1).astype(int)
    true, predicted, right = (np.bincount(own, minlength=probabilities.shape[1]) for own in (y, best, y[best == y]))
    return {
        "accuracy": float(np.mean(best == y)),
        "macro_f1": float(np.mean(2 * right[true > 0] / (true + predicted)[true > 0])),
        "log_loss": log_losses(probabilities, y).mean(),
        "calibration_error": np.abs(np.bincount(bins, (best == y) - confidence)).sum() / len(y),
        "validated_pages": len(y),
    }


def predictions(probabilities: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each row's likeliest class and its probability, from a dense or a sparse array."""
    if not probabilities.shape[0]:
        return np.zeros(0, int), np.zeros(0)
    best = probabilities.argmax(axis=1)
    return best, probabilities[np.arange(len(best)), best]


def log_losses(probabilities: Any, y: np.ndarray) -> np.ndarray:
    """Each row's own. scikit-learn gives only their mean, and takes no sparse array."""
    return -np.log(probabilities[np.arange(len(y)), y] + 1e-12)
