"""What the names in `model_metrics` mean, for each task."""

_RANKING = {
    "roc_auc": "how often a random {0} scores above a random {1}. 1 is best, and 0.5 is chance",
    "pr_auc": "the mean precision over all thresholds. 1 is best",
}


def _ranking(wanted: str, other: str) -> dict[str, str]:
    return {name: text.format(wanted, other) for name, text in _RANKING.items()}


FIGURES = {
    "topics": {
        "accuracy": "the share of held-out pages that got their own label",
        "macro_f1": "precision and recall combined, with every topic counting the same. 1 is best",
        "log_loss": "a penalty for being sure and wrong. 0 is best",
        "calibration_error": "how far the stated confidence is from the share that was right. 0 is best",
        "validated_pages": "how many labelled pages were held out",
    },
    "spam": {
        "labelled_spam": "the spam hosts that were held out",
        "labelled_nonspam": "the honest hosts that were held out",
        **_ranking("spam host", "honest one"),
        "precision": "of the hosts that it flagged, the share that are spam",
        "recall": "of the spam hosts, the share that it flagged",
        "f_measure": "precision and recall combined. 1 is best",
        "accuracy": "the share of hosts that got their own label",
        "balanced_accuracy": "the same, with spam and honest hosts counting equally",
    },
    "clusters": {
        "clusters": "how many there are",
        "unclassified_share": "the share of pages in no cluster. Spam and empty pages are among them",
        "cohesion": "how similar a page is to its cluster's centre, on average. 1 is the most",
        "kept_id_share": "the share of pages that are in the same cluster as in the run before",
        "link_weight": "how much links counted beside the text. 0 is not at all",
        "encoder_weight": "how much the encoder's vectors counted beside the terms. 0 is not at all",
        "reclustered": "1 if all pages were clustered in this run, and 0 if only new and changed ones",
        "drift_turnover": "how many pages came or went since all were clustered. At 1, all are clustered again",
        "drift_loss": "the same, for the most that one cluster lost",
        "drift_crowding": "the same, for new pages that crowd together",
    },
    "vandalism": {
        **_ranking("vandal edit", "honest one"),
        "vandalism_precision": "of the edits that it called vandalism, the share that were",
        "vandalism_recall": "of the vandal edits, the share that it called vandalism",
        "review_precision": "of the edits that it sent to review or called vandalism, the share that were vandalism",
        "review_recall": "of the vandal edits, the share that it sent to review or called vandalism",
    },
}

MODELS = {
    "topics": {
        "blend": "the page's words, similar pages and links together",
        "blend-by-class": "the same, with links that may lead from one topic to another",
        "blend-without-encoder": "the page's words and similar pages, without the encoder",
        "descriptions-and-labels": "your descriptions and your labels together",
        "encoder": "the page's meaning, by [topics] encoder",
        "linear": "the page's own words",
        "latent": "similar pages",
        "links": "linked pages",
        "lists": "pages that are listed beside it",
        "centroids": "the nearest topic's average page",
        "sae-lbp": "a neural network, with links",
        "propagation": "labels that spread to similar and linked pages",
    },
    "spam": {
        "heuristic": "fixed rules",
        "boosting": "decision trees, learnt from your labels",
        "gp": "a formula, evolved from your labels",
        "gp-ensemble": "several formulas, evolved from your labels",
    },
    "clusters": {"auto": "groups by text and links", "bipartite": "groups by dense links"},
    "vandalism": {
        "pages-shipped": "the built-in model for changed pages",
        "edits-shipped": "the built-in model for wiki edits",
        "edits-own": "a model learnt from your edits",
        "edits-blend": "the built-in model and your own together",
    },
}
