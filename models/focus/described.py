"""Relevance in a growing crawl whose topics have descriptions, and few labelled pages or none."""

import numpy as np
from scipy import sparse

from ..common.lsa import unit_sparse_rows
from .relevance import REFUSED, UNKNOWN, Relevance, mild_idf, page_relevance

_EXAMPLES = 8
_MIN_MATCH, _SHARE_OF_BEST = 0.07, 0.5
_DESCRIPTION_WEIGHT = 0.3
_LEAST_CHANCE = 0.05


def described_relevance(
    terms: sparse.csr_array, labels: np.ndarray, usable: np.ndarray, descriptions: sparse.csr_array, topics: np.ndarray
) -> Relevance:
    """As `page_relevance`. The pages that match a description best stand in for the examples that its topic lacks.

    `descriptions` has a row of terms for each of `topics`, which may hold `REFUSED`.
    """
    pages, width = terms.shape
    descriptions = sparse.csr_array(descriptions.sign())
    descriptions.resize((len(topics), width))
    frequency = np.bincount(terms.indices, minlength=width)
    idf = sparse.diags_array(mild_idf(frequency, pages))
    words = unit_sparse_rows(sparse.csr_array(descriptions @ idf))
    matches = sparse.csr_array(unit_sparse_rows(sparse.csr_array(terms @ idf)) @ words.T)
    match, best = matches.max(axis=1).toarray() * usable, matches.argmax(axis=1)

    examples = labels.copy()
    for number in np.unique(best[match >= _MIN_MATCH]):
        rows = np.flatnonzero((best == number) & (labels == UNKNOWN) & (match >= _MIN_MATCH))
        rows = rows[match[rows] >= _SHARE_OF_BEST * match[best == number].max()]
        lacking = max(_EXAMPLES - np.count_nonzero(labels == topics[number]), 0)
        examples[rows[np.argsort(-match[rows], kind="stable")[:lacking]]] = topics[number]
    if (examples >= 0).any():
        found = page_relevance(terms, examples)
    else:  # Nothing is on topic yet, so links are followed from the pages that come nearest.
        chance = (_LEAST_CHANCE + 0.4 * match / _MIN_MATCH) * (examples != REFUSED) * (topics[best] != REFUSED)
        found = Relevance(chance, topics[best].clip(0), np.zeros(pages, bool), np.zeros(width))
    wanted = words[np.flatnonzero(topics != REFUSED)].max(axis=0).toarray()
    return found._replace(word_weights=found.word_weights + _DESCRIPTION_WEIGHT * wanted)
