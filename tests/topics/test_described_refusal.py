"""Which pages a described topic refuses, on arrays."""

import numpy as np
import pytest
from kit.topic_arrays import fit, surroundings
from scipy import sparse

from crawl_classify.models.topics.described import DescribedModel
from crawl_classify.models.topics.descriptions import Descriptions
from crawl_classify.models.topics.pages import Content, Labels
from crawl_classify.models.topics.threshold import CutRule

SIZES = [20, 5, 20]
FIRST, SECOND, OTHER = np.split(np.arange(sum(SIZES)), np.cumsum(SIZES)[:2])


def pages(near_second):
    """Vectors for two described subjects, and for another that has this cosine with the second."""
    return np.repeat(np.float32([[1, 0, 0], [0, 1, 0], [0, near_second, (1 - near_second**2) ** 0.5]]), SIZES, axis=0)


def verdicts(vectors, other_uses_words=0.0, embeddings=None, other_language="en", is_multilingual=True):
    count = len(vectors)
    mentions = sparse.csr_array(np.repeat(np.float32([[0.2, 0], [0, 0.2], [0, other_uses_words]]), SIZES, axis=0))
    languages = np.repeat(["en", "en", other_language], SIZES).tolist()
    content = Content(None, vectors, [], embeddings, languages, mentions)
    encoded = None if embeddings is None else np.eye(2, 3, dtype=np.float32)
    descriptions = Descriptions(sparse.csr_array(np.eye(2)), encoded, "en", np.ones(2, bool), is_multilingual)
    model = DescribedModel(descriptions, np.zeros(3, np.float32), CutRule(), None, None)
    labels = Labels(np.full(count, -1), 2, np.arange(count), np.full(count, -1))
    found = fit(model, content, surroundings(vectors, neighbours=4), labels)[2]
    assert (found.novelty[np.append(FIRST, SECOND)] < 0.5).all()
    return found


@pytest.mark.parametrize(("uses_words", "is_kept"), [(0.0, False), (0.08, True)])
def test_a_narrow_topic_does_not_take_a_related_subject(uses_words, is_kept):
    found = verdicts(pages(0.5), uses_words)
    assert set(found.novelty[OTHER] < 0.5) == {is_kept}


def test_a_topic_that_was_chosen_by_elimination_has_little_confidence():
    found = verdicts(pages(0.1))
    assert found.probabilities[OTHER].max() < 0.65 < found.probabilities[SECOND, 1].min()


@pytest.mark.parametrize(
    ("cosine", "language", "is_multilingual", "is_kept"),
    [(0.3, "en", True, False), (0.2, "de", True, False), (0.9, "de", False, False), (0.9, "de", True, True)],
)
def test_an_encoder_keeps_only_what_it_matches_clearly(cosine, language, is_multilingual, is_kept):
    found = verdicts(pages(0), embeddings=pages(cosine), other_language=language, is_multilingual=is_multilingual)
    assert set(found.novelty[OTHER] < 0.5) == {is_kept}
