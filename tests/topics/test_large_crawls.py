"""Pages outside the training sample, and what a later night does with them."""

import numpy as np
import pytest
from kit import page, prose, write_warc
from kit.subjects import archive, article, labels_of, topics, url
from scipy import sparse

from crawl_classify.features import page_batch
from crawl_classify.flows.stages.topics import training_set
from crawl_classify.models.topics.links import LinkGraph
from crawl_classify.store.errors import UserError

ADVICE = ("review_queue", "topic_suggestions", "topics", "topic_confusion", "page_topics")


@pytest.fixture(autouse=True)
def _small_sample(only_stages, monkeypatch):
    only_stages("topics")
    monkeypatch.setattr(training_set, "SAMPLE_PAGES", 30)
    monkeypatch.setattr(page_batch, "BATCH_PAGES", 25)


def run(project, pages, labels):
    project.write(project.topic_labels, "url,label\n" + "".join(f"{key},{label}\n" for key, label in labels.items()))
    return project.run(warc=write_warc(project.folder / "pages.warc", pages))


@pytest.mark.parametrize("model", ["auto", "propagation", "descriptions"])
def test_pages_outside_the_sample_get_topics_and_every_label_wins(project, monkeypatch, model):
    monkeypatch.setattr(training_set, "MAX_LABELLED", 10)
    labels = {} if model == "descriptions" else labels_of(lava=12, bread=5)
    if labels:
        project.set(topics={"model": model})
    else:
        project.write(project.descriptions, "".join(f"{name},{prose(1, 4, name)}\n" for name in ("lava", "bread")))
    run(project, archive(lava=30, bread=30, chess=20), labels)
    assert [set(topics(project, *size)) for size in (("lava", 30), ("bread", 30), ("chess", 20))] == [
        {"lava"},
        {"bread"},
        {None},
    ]
    assert project.mapping("SELECT url, label FROM page_topics WHERE label NOTNULL AND confidence = 1") == labels
    assert set(project.column("SELECT url FROM topic_suggestions")) == set(labels_of(chess=20))
    assert project.column("SELECT count(DISTINCT neighbour_url) FROM topic_neighbours")[0] <= 40


def test_a_later_night_scores_what_changed_and_what_its_links_touch(project):
    def views():
        return [project.sql(f"FROM {view} ORDER BY ALL") for view in ADVICE]

    project.set(topics={"retrain_share": 0.5})
    pages, labels = archive(lava=20, bread=20, chess=20), labels_of(lava=5, bread=5)
    run(project, pages, labels)
    first = views()
    assert "scored 0 new" in run(project, pages, labels) and views() == first and all(first)

    del pages[url("chess", 0)]
    pages[url("lava", 20)] = article("lava", 20, extra=f'<a href="{url("bread", 9)}">Bread</a>')
    assert "scored 2 new or changed pages" in run(project, pages, labels)
    assert len(set(map(repr, views()[-1])) - set(map(repr, first[-1]))) <= 2
    assert project.sql("SELECT size, count(*), max(rank) FROM topic_suggestions GROUP BY ALL") == [(19, 19, 19)]

    pages |= {url("chess", n): page("Chess", text=prose(n, 60, "chess")) for n in range(20, 25)}
    assert "scored 5 new or changed pages" in run(project, pages, labels)
    assert set(project.column("SELECT url FROM topic_suggestions")) == set(labels_of(chess=25)) - {url("chess", 0)}


def test_a_classifier_that_fails_on_a_batch_is_named(project):
    project.write(
        "mine.py",
        "from sklearn.svm import LinearSVC\n"
        "class Picky(LinearSVC):\n"
        "    def decision_function(self, X):\n"
        "        assert X.shape[0] > 25\n"
        "        return super().decision_function(X)\n",
    )
    project.set(topics={"model": "mine:Picky"})
    with pytest.raises(UserError, match=r'"mine:Picky" failed.*line 4'):
        run(project, archive(lava=25, bread=25), labels_of(lava=3, bread=3))


def test_links_give_the_weighted_mean_of_training_pages_on_paths_through_any_page():
    rng, pages = np.random.default_rng(0), 40
    links = (rng.random((pages, pages)) < 0.08) & ~np.eye(pages, dtype=bool)
    is_trainable, scores = rng.random(pages) < 0.9, rng.normal(size=(pages, 35)).astype(np.float32)
    rows, weights = np.arange(0, pages, 3), np.zeros(pages)
    weights[rows] = rng.choice([1, 3], len(rows))
    graph = LinkGraph(sparse.csr_array(links), is_trainable, rows, weights[rows])
    paths, shared = graph.paths(np.arange(pages)), graph.paths(rows).share(scores[rows])

    def mean(matrix, values):
        return matrix @ values / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-12)

    either, others = links | links.T, weights * (1 - np.eye(pages))
    step = mean(either * is_trainable / np.sqrt(either.sum(axis=0).clip(1)), np.eye(pages))
    near, far = step * weights, step @ step * (others + np.eye(pages))
    passed_on = np.where(near.any(axis=1)[:, None], 0.3 * scores + 0.7 * mean(near, scores), scores)
    expected = mean(np.hstack([0.3 * near, 0.7 * far]), np.vstack([scores, passed_on]))
    assert np.allclose(paths.of_linked_pages(scores, shared), expected, atol=1e-4)

    lists = links * (is_trainable / (links.sum(axis=1) - 1).clip(1))[:, None]
    assert np.allclose(paths.of_pages_listed_with(shared.own), mean(links.T @ lists * others, scores), atol=1e-4)


def test_walks_reach_training_pages_that_are_many_links_away():
    """Two chains of 20 pages. The sample has pages 0 and 12 of each, and page 37 of the second is spam."""
    pages = np.arange(40)
    chains = sparse.csr_array((pages[:, None] + 1 == pages) & (pages != 20))
    rows, scores = np.array([0, 12, 20, 32, -1]), np.array([[1], [1], [-1], [-1], [9]], np.float32)

    def evidence(weight, asked):
        graph = LinkGraph(chains, pages != 37, rows, np.full(5, weight), may_walk=True)
        return graph.paths(asked).of_linked_pages(np.zeros((len(asked), 1)), graph.paths(rows).share(scores))[:, 0]

    found = evidence(10, pages)
    assert found[[6, 17, 26, 39]] == pytest.approx([1, 1, -1, 0])
    assert evidence(10, pages[[26, 3]]).tolist() == found[[26, 3]].tolist()
    assert not evidence(1, pages)[[6, 17, 26]].any()  # A crawl that is not sampled takes no walks.
