import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import pdist

from crawl_classify.models.clustering.centres import compact
from crawl_classify.models.clustering.cluster_map import arrange, scatter, themes
from crawl_classify.models.clustering.drift import measure_drift
from crawl_classify.models.clustering.lineage import signatures, trace
from crawl_classify.models.common.neighbours import unit_rows


def traced(sizes, *flows):
    """Each flow is a number of pages, their new cluster, their settled id and the id that they joined."""
    pages, *columns = np.array(flows).T
    ids, events = trace(*(np.repeat(column, pages) for column in columns), sizes, 10)
    return ids.tolist(), [tuple(event) for event in events]


def test_the_larger_part_keeps_the_id_in_a_split_and_in_a_merge():
    assert traced({1: 100}, (40, 0, 1, -1), (60, 1, 1, -1)) == ([10, 1], [("split", 10, 1)])
    assert traced({1: 40, 2: 60}, (40, 0, 1, -1), (60, 0, 2, -1)) == ([2], [("merged", 1, 2)])


def test_a_new_subject_takes_no_id_from_a_remnant_or_from_the_cluster_it_joined():
    assert traced({1: 100}, (5, 0, 1, -1), (80, 0, -1, -1)) == ([10], [("born", 10, None), ("died", 1, None)])
    assert traced({1: 20}, (20, 0, 1, -1), (200, 1, -1, 1)) == ([1, 10], [("born", 10, None)])


def test_a_cluster_that_alone_loses_nearly_everything_dies():
    events = [("split", 10, 1), ("died", 1, None)]
    assert traced({1: 100, 2: 500}, (15, 0, 1, -1), (500, 1, 2, -1)) == ([10, 2], events)


def test_a_remnant_on_another_subject_inherits_nothing():
    rows = sparse.csr_array(np.repeat([[1.0] * 20 + [0] * 20, [0.2] * 20 + [1] * 20], [14, 6], axis=0))
    (signature,) = signatures(rows, np.zeros(20, int), 1)
    assert signature.matches(rows[:6])
    assert not signature.matches(rows[14:])
    ids, events = trace(np.zeros(6, int), np.ones(6, int), np.full(6, -1), {1: 20}, 2, lost=[1])
    assert (ids.tolist(), events) == ([2], [("split", 2, 1), ("died", 1, None)])


def test_a_cluster_lasts_through_growth_loss_and_renewal():
    assert traced({1: 10}, (10, 0, 1, -1), (300, 0, -1, -1)) == ([1], [])
    assert traced({1: 300}, (20, 0, 1, -1)) == ([1], [])
    assert traced({1: 30}, (30, 0, -1, 1)) == ([1], [])


@given(st.lists(st.tuples(st.integers(-1, 5), st.integers(-1, 5), st.integers(-1, 5)), min_size=1, max_size=60))
def test_every_id_is_accounted_for_once(pages):
    labels, settled, joined = np.array(pages).T
    sizes = {old: int((settled == old).sum()) + old for old in range(6)}
    ids, events = trace(compact(labels), settled, joined, sizes, 6)
    began = [event.cluster_id for event in events if event.event in ("born", "split")]
    ended = [event.cluster_id for event in events if event.event in ("died", "merged")]
    assert sorted([*ids, *ended]) == [*sizes, *began]


def test_random_turnover_is_no_drift():
    rng, fitted = np.random.default_rng(0), np.array([400, 200, 100, 50, 20, 9, 8, 3])
    for _ in range(100):
        arrived = rng.multinomial(40, fitted / fitted.sum())
        assert measure_drift(fitted, rng.binomial(fitted, 0.95), arrived).reason() is None


@pytest.mark.parametrize(
    ("remaining", "arrived", "reason"),
    [
        ([400, 300, 40, 0], [0, 0, 12, 0], "crowd"),
        ([400, 300, 40, 0], [0, 0, 0, 8], "crowd"),
        ([400, 300, 10, 0], [0, 0, 0, 0], "lost"),
        ([400, 300, 40, 0], [200, 150, 20, 0], "many pages"),
    ],
)
def test_each_kind_of_drift_is_named(remaining, arrived, reason):
    assert reason in measure_drift(np.array([400, 300, 40, 0]), np.array(remaining), np.array(arrived)).reason()


@given(st.lists(st.sampled_from([0, 3, 8, 50, 3000]), min_size=1, max_size=25).filter(any))
def test_the_map_has_no_overlap_and_holds_its_pages(sizes):
    rng, sizes = np.random.default_rng(0), np.array(sizes)
    discs = arrange(unit_rows(rng.normal(size=(len(sizes), 4))), sizes, np.full((len(sizes), 2), np.nan))
    first, second = np.triu_indices(len(sizes), 1)
    assert (pdist(discs.positions) >= discs.radii[first] + discs.radii[second] - 1e-9).all()
    labels = np.repeat(np.arange(len(sizes)), sizes)
    points = scatter(discs, labels, rng.random(len(labels)), rng.random(len(labels)))
    assert (np.linalg.norm(points - discs.positions[labels], axis=1) <= discs.radii[labels]).all()
    assert ((points >= 0) & (points <= 1)).all()


def test_similar_clusters_share_a_theme_lie_together_and_do_not_move():
    rng, kinds, sizes = np.random.default_rng(0), np.arange(18) % 3, np.arange(38, 20, -1)
    centres = unit_rows(np.eye(30)[kinds] + 0.08 * rng.normal(size=(18, 30)))
    assert (themes(centres, sizes) == kinds).all()
    discs = arrange(centres, sizes, np.full((18, 2), np.nan))
    distances, alike = pdist(discs.positions), pdist(kinds[:, None]) == 0
    assert distances[alike].mean() < 0.7 * distances[~alike].mean()
    assert np.allclose(arrange(centres, sizes, discs.positions).positions, discs.positions, atol=0.01)
