"""Topic models on arrays, with every page as a training page."""

import numpy as np
from scipy import sparse

from crawl_classify.models.common.neighbours import nearest_neighbours
from crawl_classify.models.topics.links import LinkGraph
from crawl_classify.models.topics.surroundings import TrainingSurroundings


def surroundings(vectors, links=None, verdicts=None, neighbours=15):
    everyone, rows = np.ones(len(vectors), bool), np.arange(len(vectors))
    links = sparse.csr_array((len(rows), len(rows))) if links is None else links
    paths = LinkGraph(links, everyone, rows, np.ones(len(rows))).paths(rows)
    return TrainingSurroundings.of(nearest_neighbours(vectors, neighbours), paths, everyone, everyone, verdicts)


def fit(model, content, around, labels):
    """The pages' own scores, the validation and the verdicts."""
    scores = model.train(content, around, labels)
    validation = model.validate(content, scores, around, labels)
    return scores, validation, model.predict(scores, around)
