import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.utils.estimator_checks import parametrize_with_checks

from crawl_classify.models import CommunityClustering
from crawl_classify.models.clustering.bipartite import dense_bipartite_graphs
from crawl_classify.models.clustering.links import ClusterLinks
from crawl_classify.models.clustering.pages import Pages

ZIPF = 1 / np.arange(1, 301)


def texts(*sizes, own=40, shared=40, seed=0):
    """Counts of words that all pages use and of each subject's own, and the subjects."""
    rng, subjects = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    counts = np.zeros((len(subjects), 300 + 60 * len(sizes)))
    counts[:, :300] = rng.multinomial(shared, ZIPF / ZIPF.sum(), len(subjects))
    for row, subject in zip(counts, subjects, strict=True):
        row[300 + 60 * subject :][:60] = rng.multinomial(own, ZIPF[:60] / ZIPF[:60].sum())
    return counts, subjects


def links_within(groups, each=5, seed=0):
    rng, links = np.random.default_rng(seed), np.zeros((len(groups), len(groups)))
    for page, group in enumerate(groups):
        links[page, rng.choice(np.flatnonzero(groups == group), each)] = 1
    return links


@parametrize_with_checks([CommunityClustering()])
def test_follows_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("sizes", [(3, 3), (4,) * 5, (30, 30, 30), (12,) * 20, (400, 400), (600, 15), (6,), (20,)])
def test_finds_how_many_subjects_there_are(sizes):
    counts, subjects = texts(*sizes)
    model = CommunityClustering().fit(counts)
    assert model.n_clusters_ == len(sizes)
    assert ami(subjects, model.labels_) > 0.97


def test_links_count_as_far_as_they_agree_with_the_text():
    counts, subjects = texts(100, 100, 100, own=2, shared=30)
    alone = CommunityClustering().fit(counts)
    helped = CommunityClustering().fit(counts, links=links_within(subjects))
    misled = CommunityClustering().fit(counts, links=links_within(np.arange(300) % 4))
    assert helped.link_weight_ > 0.3
    assert ami(subjects, helped.labels_) > ami(subjects, alone.labels_) + 0.2
    assert misled.link_weight_ == 0
    assert (misled.labels_ == alone.labels_).all()


def test_links_count_for_less_where_the_text_is_the_better_guide():
    subjects = np.repeat(np.arange(4), 80)
    links = links_within(subjects // 2)  # They cannot tell the subjects of a pair apart.
    rich = CommunityClustering().fit(texts(*[80] * 4, own=30)[0], links=links)
    poor = CommunityClustering().fit(texts(*[80] * 4, own=3)[0], links=links_within(subjects))
    assert rich.link_weight_ < poor.link_weight_
    assert ami(subjects, rich.labels_) > 0.97


def test_a_weight_is_kept_until_the_pages_ask_for_a_clearly_different_one():
    counts, subjects = texts(80, 80, 80, own=4)
    links = links_within(subjects)
    first = CommunityClustering().fit(counts, links=links)
    later = texts(80, 80, 80, own=5, seed=1)[0]
    assert CommunityClustering().fit(later, links=links).link_weight_ != first.link_weight_
    assert CommunityClustering().fit(later, links=links, previous_model=first).link_weight_ == first.link_weight_
    unrelated = links_within(np.arange(240) % 4)
    assert CommunityClustering().fit(later, links=unrelated, previous_model=first).link_weight_ == 0


def in_languages(*sizes, seed=0, **words):
    """Counts in which each language has its own words, a subject for each size, and the pages' languages."""
    parts = [texts(*own, seed=seed + number, **words) for number, own in enumerate(sizes)]
    languages = np.repeat(list("abcdefghij"[: len(sizes)]), [sum(own) for own in sizes])
    subjects = np.concatenate([own for _, own in parts])
    return sparse.block_diag([counts for counts, _ in parts], "csr"), subjects, languages


def test_each_language_is_split_by_its_own_subjects():
    sizes = (100, 100, 100), (30, 30), (10,), (10,)
    counts, subjects, languages = in_languages(*sizes, own=15, shared=80)
    model = CommunityClustering().fit(counts, languages=languages)
    assert ami(np.char.add(languages, subjects.astype(str)), model.labels_) > 0.99
    later = model.predict(in_languages(*sizes, seed=9, own=15, shared=80)[0], languages=languages)
    assert (later == model.labels_).mean() > 0.97


def test_pages_in_rare_languages_form_no_cluster_for_being_foreign():
    counts, _, languages = in_languages((40, 40), *[(2,)] * 6)
    foreign = sparse.csr_array(3.0 * (languages != "a")[:, None] * np.ones(8))
    model = CommunityClustering().fit(sparse.hstack([counts, foreign], "csr"), languages=languages)
    assert model.n_clusters_ == 2


def test_wrongly_detected_languages_change_nothing():
    counts, subjects = texts(60, 60, 10)
    languages = np.random.default_rng(0).choice(list("abcdefgh"), 130, p=[0.5, 0.3, 0.1, 0.04, 0.02, 0.02, 0.01, 0.01])
    assert ami(subjects, CommunityClustering().fit(counts, languages=languages).labels_) == pytest.approx(1)


def test_embeddings_count_only_if_they_help():
    rng, (counts, subjects) = np.random.default_rng(0), texts(80, 80, 80, 80, own=3)
    noise = rng.normal(size=(320, 32))
    embeddings = 0.8 * rng.normal(size=(4, 32))[subjects] + noise
    alone, misled = CommunityClustering().fit(counts), CommunityClustering().fit(counts, embeddings=noise)
    helped = CommunityClustering().fit(counts, embeddings=embeddings)
    assert misled.encoder_weight_ == 0
    assert (misled.labels_ == alone.labels_).all()
    assert ami(subjects, helped.labels_) > ami(subjects, alone.labels_) + 0.1
    assert (helped.predict(counts, embeddings=embeddings) == helped.labels_).mean() > 0.95
    with pytest.raises(ValueError, match="fitted with them"):
        helped.predict(counts)


@pytest.mark.parametrize(("is_multilingual", "clusters"), [(True, 3), (False, 6)])
def test_a_multilingual_encoder_joins_the_languages_of_a_subject(is_multilingual, clusters):
    rng, (counts, subjects, languages) = np.random.default_rng(0), in_languages((20, 20, 20), (20, 20, 20))
    meanings = subjects + (0 if is_multilingual else 3 * (languages == "b"))
    embeddings = 3 + rng.normal(size=(6, 32))[meanings] + 0.5 * rng.normal(size=(120, 32))
    model = CommunityClustering().fit(counts, languages=languages, embeddings=embeddings)
    assert model.n_clusters_ == len(model.centres_) == clusters
    assert ami(meanings, model.labels_) == pytest.approx(1)
    assert (model.predict(counts, languages=languages, embeddings=embeddings) == model.labels_).all()


def test_menus_and_hubs_join_no_clusters_and_a_subject_needs_no_links():
    counts, subjects = texts(40, 40, 40, 40)
    links = links_within(subjects)
    links[subjects == 3] = 0
    links[:, [0, 1, 40, 41, 80, 120]] = links[[2, 42]] = 1
    assert ami(subjects, CommunityClustering().fit(counts, links=links).labels_) > 0.95


def test_ineligible_pages_join_a_cluster_but_form_none():
    counts, subjects = texts(30, 30, 30, own=70, shared=10)
    eligible = (subjects < 2) & (np.arange(90) >= 5)
    model = CommunityClustering().fit(counts, eligible=eligible)
    assert model.n_clusters_ == 2
    assert set(model.roles_[:5]) == {"attached"}
    assert set(model.labels_[:5]) == {model.labels_[5]}
    assert "centre" not in model.roles_[subjects == 2]


def test_an_unrelated_page_and_an_empty_one_are_unclassified():
    counts, _ = texts(10, 10, 1, 1)
    counts[-1] = 0
    assert CommunityClustering().fit(counts).roles_[-3:].tolist() == ["centre", "unclassified", "unclassified"]


@pytest.mark.parametrize("method", ["auto", "bipartite"])
def test_the_order_of_pages_makes_no_difference(method):
    counts, subjects = texts(50, 50, 50, own=8 if method == "auto" else 40)
    links, order = links_within(subjects, 12), np.random.default_rng(0).permutation(150)
    first = CommunityClustering(method).fit(counts, links=links)
    second = CommunityClustering(method).fit(counts[order], links=links[order][:, order])
    assert first.n_clusters_ > 1
    assert (first.labels_[order] == second.labels_).all()


@pytest.mark.parametrize("method", ["auto", "bipartite"])
def test_a_stored_model_places_later_pages(method):
    counts, subjects = texts(30, 30, 30)
    model = CommunityClustering(method).fit(counts, links=links_within(subjects, 12))
    later = pickle.loads(pickle.dumps(model)).predict(texts(30, 30, 30, seed=1)[0])
    assert (subjects[np.argmax(later[:, None] == model.labels_, axis=1)] == subjects).all()
    assert (later >= 0).all()


def test_a_later_page_with_no_text_is_placed_by_its_links():
    counts, subjects = texts(60, 60, own=6)
    links = links_within(subjects)
    model = CommunityClustering().fit(counts, links=links)
    links = np.pad(links, (0, 1))
    links[120, 70:75] = 1
    linked = ClusterLinks(sparse.csr_array(links), np.append(model.labels_, -1), model.n_clusters_)
    placed = model._fitted.place(Pages(0.0 * counts[:1], np.array([""]), None), linked.of(np.array([120])))
    assert placed.labels.tolist() == [model.labels_[70]]


@pytest.mark.parametrize("method", ["auto", "bipartite"])
@given(data=st.data(), pages=st.integers(1, 14))
def test_any_small_input_gives_valid_labels(method, data, pages):
    counts = data.draw(arrays(int, (pages, 5), elements=st.integers(0, 3)))
    links, eligible = data.draw(arrays(bool, (pages, pages))), data.draw(arrays(bool, pages))
    previous = data.draw(arrays(int, pages, elements=st.integers(-1, 4)))
    extras = {"languages": data.draw(arrays(int, pages, elements=st.integers(0, 2))), "embeddings": counts - 1}
    model = CommunityClustering(method, min_pages=2)
    model.fit(counts, links=links, eligible=eligible, previous=previous, **extras)
    assert set(model.labels_) - {-1} == set(model.labels_[model.roles_ == "centre"]) == set(range(model.n_clusters_))
    assert eligible[model.roles_ == "centre"].all()
    assert np.isfinite(model.similarity_).all()
    assert (model.predict(counts, **extras) < model.n_clusters_).all()


def test_a_related_new_subject_is_born_and_lasts_but_more_of_the_same_is_growth():
    rng, subjects = np.random.default_rng(0), np.repeat(np.arange(7), 40)
    centres = rng.normal(size=(7, 40))
    noise = 0.5 * rng.normal(size=(280, 40))
    previous = np.where(subjects < 6, subjects, -1)
    for distance, clusters in ((0.0, 6), (0.4, 7)):
        centres[6] = centres[0] + distance * rng.normal(size=40)
        vectors = centres[subjects] + noise
        assert CommunityClustering().fit(vectors).n_clusters_ == 6
        model = CommunityClustering().fit(vectors, previous=previous)
        assert model.n_clusters_ == clusters
        assert CommunityClustering().fit(vectors, previous=model.labels_).n_clusters_ == clusters


def test_earlier_clusters_merge_when_their_pages_mix_and_split_when_they_separate():
    counts, subjects = texts(60, 60, 60)
    previous = np.where(subjects == 0, np.arange(180) % 2, 2)
    assert ami(subjects, CommunityClustering().fit(counts, previous=previous).labels_) > 0.97


def test_links_of_the_wrong_shape_are_named():
    with pytest.raises(ValueError, match=r"links has shape \(3, 3\); expected \(8, 8\)"):
        CommunityClustering().fit(texts(4, 4)[0], links=np.ones((3, 3)))


def test_many_pages_need_no_square_matrix():
    rng, subjects = np.random.default_rng(0), np.arange(24_000) % 30
    vectors = (rng.normal(size=(30, 32))[subjects] + 0.4 * rng.normal(size=(24_000, 32))).astype(np.float32)
    tracemalloc.start()
    model = CommunityClustering().fit(vectors)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 24_000**2 / 3
    assert ami(subjects, model.labels_) > 0.98


def communities_by_the_book(links, p, q, threshold):
    communities = np.full(len(links), -1)
    for start in range(len(links)):
        if communities[start] >= 0 or links[start].sum() < max(p, threshold):
            continue
        fans = (links @ links[start] >= threshold) & (communities < 0)
        for _ in links:
            fans &= links @ (links[fans].sum(axis=0) >= q) >= p
        communities[fans] = communities.max() + 1
    return communities


@given(st.integers(0, 999), st.floats(0.05, 0.4), st.integers(1, 4), st.integers(1, 4), st.integers(1, 4))
def test_dense_bipartite_graphs_match_their_definition(seed, density, p, q, threshold):
    links = (np.random.default_rng(seed).random((25, 25)) < density).astype(int)
    found = dense_bipartite_graphs(sparse.csr_array(links), p, q, threshold)
    assert (found == communities_by_the_book(links, p, q, threshold)).all()


def test_the_papers_four_steps():
    counts, subjects = texts(12, 12, *[1] * 9, own=70, shared=10)
    links = np.zeros((33, 33))
    links[np.ix_([*range(8), 24], [9, 10, 11])] = 1  # Fans of one subject, and a stranger.
    links[np.ix_(range(25, 30), [30, 31, 32])] = 1  # A community with no topic.
    model = CommunityClustering("bipartite").fit(counts, links=links)
    assert model.communities_[24] == model.communities_[0] != model.communities_[25] >= 0
    assert model.roles_[:12].tolist() == ["centre"] * 8 + ["attached"] * 4
    assert set(model.roles_[subjects > 0]) == {"unclassified"}
