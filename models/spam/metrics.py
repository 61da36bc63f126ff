"""How well scores and decisions match labels."""

import numpy as np

from ..common.metrics import decision_metrics, ranking_metrics


def spam_metrics(spam: np.ndarray, scores: np.ndarray, decisions: np.ndarray) -> dict[str, float]:
    """The counts of the labels, and the other metrics if there are labels of both kinds."""
    counts = {"labelled_spam": float(spam.sum()), "labelled_nonspam": float((~spam).sum())}
    if not all(counts.values()):
        return counts
    return counts | ranking_metrics(scores, spam) | decision_metrics(decisions, spam)
