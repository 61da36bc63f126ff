"""The parts of the default model, on arrays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit.topic_arrays import fit, surroundings
from scipy import sparse
from scipy.special import softmax
from sklearn.svm import LinearSVC

from crawl_classify.models.common.metrics import class_metrics
from crawl_classify.models.common.neighbours import unit_rows
from crawl_classify.models.topics import blend
from crawl_classify.models.topics.folds import assign_folds
from crawl_classify.models.topics.model import TopicModel
from crawl_classify.models.topics.pages import Content, Labels, centre_of, centred
from crawl_classify.models.topics.queries import most_informative
from crawl_classify.models.topics.scorers import LatentScorer, LinearScorer
from crawl_classify.models.topics.svm import fit_svm
from crawl_classify.models.topics.threshold import CutRule, Sample, conformal_cut, fit_threshold


def test_the_svm_agrees_with_liblinear():
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    X = sparse.csr_array(unit_rows((rng.random((90, 60)) < 0.2) + (np.arange(60) == y[:, None])))
    weights, intercepts = fit_svm(X, y, 3)
    reference = LinearSVC(intercept_scaling=0.5).fit(X, y)
    assert np.allclose(X @ weights + intercepts, reference.decision_function(X), atol=0.05)


@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(0, 8)), min_size=1, max_size=60))
def test_every_fold_leaves_every_class_something_to_learn_from(pages):
    labels, sites = np.array([(0, 0), *pages]).T
    y = np.where(labels < 0, -1, np.searchsorted(np.unique(labels[labels >= 0]), labels))
    folds = assign_folds(y, sites, np.arange(len(y)))
    assert (folds[y < 0] == -1).all()
    for fold in range(folds.max() + 1):
        assert set(y[folds != fold]) >= set(y[y >= 0])
    for label in range(y.max() + 1):
        if len(set(sites[y == label])) >= 3:
            assert all(len(set(folds[(y == label) & (sites == site)])) <= 1 for site in sites)


def test_copies_share_a_fold():
    folds = assign_folds(np.zeros(20, int), np.zeros(20, int), np.arange(20) // 2 * 2)
    assert (folds[::2] == folds[1::2]).all() and len(set(folds)) == 10


def test_the_threshold_refuses_no_more_than_its_share():
    rng = np.random.default_rng(0)
    for labels in (5, 30, 300):
        # For uniform scores, a threshold is also the share below it.
        assert 0.02 < np.mean([conformal_cut(rng.random(labels), 0.05, np.array([0.5])) for _ in range(200)]) < 0.09


def one_subject(share, seed, contrast=5, is_focused=False):
    """Eight labels in a crawl of 20 subjects. Returns which other pages are on the subject, and their verdicts."""
    rng, pages = np.random.default_rng(seed), 1000
    subject = np.where(np.arange(pages) < 8 + share * (pages - 8), 0, rng.integers(1, 20, pages))
    vectors = unit_rows(rng.normal(size=(pages, 40)) + contrast * np.eye(40)[subject])
    centre, y, sites = centre_of(vectors), np.where(np.arange(pages) < 8, 0, -1), np.arange(pages)
    verdicts = np.where((subject == 0) ^ (rng.random(pages) < 0.1), 1, -1) if is_focused else None
    verdicts = np.ones(pages) if is_focused == "on a wider subject" else verdicts
    around = surroundings(centred(vectors, centre), verdicts=verdicts)
    given = Content(None, vectors, []), around, Labels(y, 1, sites, assign_folds(y, sites, sites))
    model = TopicModel({}, [], centre, CutRule())
    verdicts = fit(model, *given)[2]
    return subject[8:] == 0, verdicts.novelty[8:] <= 0.5, verdicts.on_topic[8:]


@pytest.mark.parametrize("share", [0.01, 0.1, 0.4, 0.9, 1])
def test_one_subject_is_kept_at_any_share_of_the_crawl(share):
    on_subject, kept, chance = map(np.concatenate, zip(*(one_subject(share, seed) for seed in range(3)), strict=True))
    assert 2 * (kept & on_subject).sum() / (kept.sum() + on_subject.sum()) > (0.97 if share == 1 else 0.8)
    assert abs(chance.mean() - share) < 0.12


def test_a_focused_crawls_verdicts_sharpen_the_cut_and_leave_a_pure_crawl_whole():
    def errors(is_focused):
        on_subject, kept, _ = one_subject(0.3, 0, 2, is_focused)
        return np.mean(kept != on_subject)

    assert errors(True) < 0.8 * errors(False)
    assert one_subject(1, 0, 2, True)[1].mean() > 0.95
    assert one_subject(0.1, 0, 5, "on a wider subject")[1].mean() < 0.2


def test_many_labels_on_a_narrow_topic_leave_a_broad_one_its_pages():
    rng, pages = np.random.default_rng(0), 1500
    subject = np.append(np.repeat([0, 1], [60, 300]), rng.integers(2, 20, pages - 360))
    subject[-200:] = 0  # Near misses, which show that the narrow topic needs a high cut.
    contrast = np.where(np.arange(pages) < 60, 30, 3)[:, None]
    vectors = unit_rows(rng.normal(size=(pages, 40)) + contrast * np.eye(40)[subject])
    centre, y, sites = centre_of(vectors), np.full(pages, -1), np.arange(pages)
    y[:50], y[60:72] = 0, 1
    around = surroundings(centred(vectors, centre))
    given = (
        Content(sparse.csr_array(vectors.clip(0)), vectors, []),
        around,
        Labels(y, 2, sites, assign_folds(y, sites, sites)),
    )
    model = TopicModel({"linear": LinearScorer()}, ["linear"], centre, CutRule())
    kept = fit(model, *given)[2].novelty <= 0.5
    assert kept[72:360].mean() > 0.45 and kept[360:-200].mean() < 0.15


@given(st.lists(st.floats(-1, 2), max_size=30), st.lists(st.floats(-1, 2), max_size=9), st.none() | st.floats(0, 1))
def test_any_scores_give_a_cut_and_probabilities(crawl, labelled, p_value):
    samples = [Sample(np.array(scores), np.ones((len(scores), 1))) for scores in (crawl, labelled)]
    threshold, scale = fit_threshold(*samples, np.zeros(0), 1, p_value), np.linspace(-2, 3, 20)
    chances = threshold.on_topic(scale)
    assert np.isfinite(threshold.cut) and (np.diff(chances) >= -1e-12).all() and 0 <= chances[0] <= chances[-1] < 1.001


def test_five_labels_a_class_never_replace_the_default():
    y = np.arange(40) % 8
    validated = {"blend": softmax(np.eye(8)[y], axis=1), "lucky": softmax(9 * np.eye(8)[y], axis=1)}
    assert blend.choose(validated, y) == "blend"
    assert blend.choose({name: np.tile(found, (5, 1)) for name, found in validated.items()}, np.tile(y, 5)) == "lucky"


def trained(linked_class, each=60):
    """Three classes with weak text. A page links to pages of `linked_class(its own)`."""
    rng, truth = np.random.default_rng(0), np.arange(1500) % 3
    vectors = unit_rows(rng.normal(size=(1500, 20)) + 1.5 * np.eye(20)[truth])
    sources = np.repeat(np.arange(1500), 4)
    targets = 3 * rng.integers(500, size=6000) + linked_class(truth[sources], rng)
    links = sparse.csr_array((np.ones(6000, np.float32), (sources, targets)), (1500, 1500))
    y, sites = np.where(np.arange(1500) < 3 * each, truth, -1), np.arange(1500)
    given = (
        Content(sparse.csr_array(vectors), vectors, []),
        surroundings(vectors, links),
        Labels(y, 3, sites, assign_folds(y, sites, sites)),
    )
    scorers = {"linear": LinearScorer(), "latent": LatentScorer()}
    model = TopicModel(scorers, list(scorers), np.zeros(20, "f"), CutRule(refused_share=0))
    _, validation, verdicts = fit(model, *given)
    chances = verdicts.probabilities[y < 0]
    return validation, class_metrics(chances, truth[y < 0])


def test_links_count_only_where_linked_pages_agree_and_confidence_is_calibrated():
    helped, with_links = trained(lambda own, rng: own)
    ignored, without = trained(lambda own, rng: rng.integers(3, size=len(own)))
    assert "links" in helped.metrics and "links" not in ignored.metrics
    assert with_links["accuracy"] > without["accuracy"] + 0.15 > 0.8
    assert max(with_links["calibration_error"], without["calibration_error"]) < 0.07
    assert abs(ignored.metrics[ignored.chosen]["accuracy"] - without["accuracy"]) < 0.08


def test_the_queue_asks_once_for_each_unlabelled_group_before_outliers():
    group = np.r_[np.repeat([0, 1, 2], [30, 20, 10]), 3]
    vectors = np.eye(4)[group] + np.random.default_rng(0).normal(0, 0.02, (61, 4))
    picked = most_informative(vectors, np.ones(61), np.arange(1, 61), np.array([0]), 3)
    assert group[picked].tolist() == [1, 2, 3]
