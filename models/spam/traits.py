"""Explains a trained model's score by the features in which a host resembles the labelled spam."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

_NAMED = 3
_MIN_SEPARATION = 0.1  # of a column's own ROC-AUC from one half
_UNUSUAL = 0.75  # the share of the nonspam hosts that a value must pass
# A column, and what its low and its high values mean. The other columns mostly repeat these.
_PHRASES = {
    "words_mean": ("short pages", "long pages"),
    "title_words_mean": ("short titles", "long titles"),
    "word_length_mean": ("short words", "long words"),
    "anchor_fraction_mean": ("little of its text in links", "much of its text in links"),
    "visible_fraction_mean": ("little text for its markup", "much text for its markup"),
    "compression_rate_mean": ("text that hardly repeats itself", "repetitive text"),
    "corpus_precision_200_mean": ("few everyday words", "many everyday words"),
    "query_precision_200_mean": ("few popular search terms", "many popular search terms"),
    "words_variance": ("pages all of one length", "pages of very different lengths"),
    "indegree_hp": ("few links to its home page", "many links to its home page"),
    "outdegree_hp": ("few links on its home page", "many links on its home page"),
    "avgout_of_in_hp": ("linked from pages with few links", "linked from long lists of links"),
    "reciprocity_hp": ("links that are seldom returned", "links that are returned"),
    "siteneighbors_2_hp": ("few hosts within two links of it", "many hosts within two links of it"),
    "trustrank_hp": ("far from the trusted pages", "near the trusted pages"),
    "visible_function_word_share": ("few whole sentences", "many small words"),
    "visible_top_keywords_share": ("no dominant keywords", "a few dominant keywords"),
    "visible_trade_word_share": ("few words that sell", "many words that sell"),
    "hidden_words": ("little hidden text", "much hidden text"),
    "circle_density": ("partners that do not link to each other", "partners that link to each other"),
    "sites_sharing_tracking_id": ("a tracking id of its own", "a tracking id that other sites have"),
}


class SpamTraits:
    def __init__(self, X: np.ndarray, spam: np.ndarray, feature_names: Sequence[str]) -> None:
        """X has a row for each labelled host."""
        self._columns = [feature_names.index(name) for name in _PHRASES]
        values = np.nan_to_num(X[:, self._columns])
        ranks = rankdata(values, axis=0)
        self._separation = (ranks[spam].mean(axis=0) - ranks[~spam].mean(axis=0)) / len(X)
        self._nonspam = np.quantile(values[~spam], np.linspace(0, 1, 21), axis=0)

    def explain(self, row: np.ndarray) -> str:
        passed = (np.sign(self._separation) * (row[self._columns] - self._nonspam) > 0).mean(axis=0)
        separation = np.abs(self._separation)
        weights = separation * passed * (passed > _UNUSUAL) * (separation >= _MIN_SEPARATION)
        chosen = np.argsort(-weights, kind="stable")[: min(_NAMED, np.count_nonzero(weights))]
        phrases = list(_PHRASES.values())
        named = ", ".join(phrases[column][int(self._separation[column] > 0)] for column in chosen)
        return "resembles the hosts labelled spam" + (f": {named}" if named else "")
