"""The stage, from archives and labels to SQL."""

import random
import tracemalloc

import pytest
from kit import page, prose, write_warc
from kit.subjects import SIZES, archive, article, labels_of, topics, url

from crawl_classify.flows.stages import topics as stage
from crawl_classify.flows.stages.topics import training
from crawl_classify.store.errors import UserError


@pytest.fixture(autouse=True)
def _topics_only(only_stages):
    only_stages("topics")


def run(project, pages, labels):
    project.write("labels/topics.csv", "url,label\n" + "".join(f"{key},{label}\n" for key, label in labels.items()))
    return project.run(warc=write_warc(project.folder / "pages.warc", pages))


@pytest.mark.parametrize("model", ["auto", "linear", "sae-lbp", "propagation", "centroids"])
def test_each_model_labels_known_topics_and_refuses_the_rest(project, model, monkeypatch):
    if model == "centroids":
        monkeypatch.setattr(training, "MAX_DENSE_TOPICS", 1)
    else:
        project.set(topics={"model": model})
    run(project, archive(), labels_of(lava=5, bread=5))
    assert set(topics(project, "lava")) == {"lava"} and set(topics(project, "bread")) == {"bread"}
    assert set(topics(project, "chess")) == {None}
    assert project.mapping("SELECT drop_reason, count(*) FROM results GROUP BY ALL") == {None: 24, "off_topic": 8}
    chosen = "blend" if model == "auto" else model
    assert project.sql("SELECT model, value FROM model_metrics WHERE chosen AND metric = 'accuracy'") == [(chosen, 1)]
    assert project.sql("SELECT DISTINCT model, best_topic IS NULL FROM page_topics") == [(chosen, False)]

    pages = archive() | {url("bread", 20): article("bread", 20)}
    assert "scored 1 new or changed page" in run(project, pages, labels_of(lava=5, bread=5))
    assert project.column("SELECT topic FROM results WHERE url = ?", url("bread", 20)) == ["bread"]


def test_verdicts_come_with_their_evidence_and_new_topics_are_proposed(project):
    run(project, archive(), labels_of(lava=5, bread=5))
    lava_words, chess_words = (set(prose(0, 2000, subject)[:-1].split()) for subject in ("lava", "chess"))
    assert all(len(lava_words.intersection(terms)) >= 4 for terms in topics(project, "lava", column="terms"))
    neighbours = project.sql("FROM topic_neighbours WHERE url = ? ORDER BY rank", url("lava", 9))
    assert {row[4] for row in neighbours} == {"lava"} and neighbours[0][5]
    assert project.sql("FROM topic_confusion ORDER BY 1") == [("bread", "bread", 5), ("lava", "lava", 5)]
    [(pages, labels, typical)] = project.sql("SELECT pages, labels, typical_pages FROM topics WHERE topic = 'lava'")
    assert (pages, labels, len(typical)) == (12, 5, 5) and set(typical) < set(labels_of(lava=12))
    assert set(project.column("SELECT url FROM topic_suggestions")) == set(labels_of(chess=8))
    [name] = project.column("SELECT DISTINCT name FROM topic_suggestions")
    assert set(name.split(", ")) < chess_words
    relevance = project.mapping("SELECT topic, avg(relevance) FROM results GROUP BY ALL")
    assert relevance["lava"] > 0.5 > 0.2 > relevance[None]


@pytest.mark.parametrize("counts", [{"lava": 1}, {"lava": 4}, {"lava": 1, "bread": 1}, {"lava": 1, "bread": 6}])
def test_one_label_or_one_class_is_enough(project, counts):
    run(project, archive(), labels_of(**counts))
    for subject in SIZES:
        assert set(topics(project, subject)) == {subject if subject in counts else None}
    assert project.column("SELECT label FROM topic_confusion") == (["bread"] if counts.get("bread") == 6 else [])
    assert project.column("SELECT count(DISTINCT model) FROM model_metrics WHERE chosen") == [1]


@pytest.mark.parametrize("model", ["auto", "propagation"])
def test_a_far_unlabelled_pair_is_not_the_first_class(project, model):
    project.set(topics={"model": model})
    run(project, archive(lava=2, bread=2, chess=2), labels_of(lava=2, bread=2))
    assert topics(project, "chess", 2) == [None, None]


def test_a_crawl_of_one_topic_keeps_its_pages(project):
    run(project, archive(lava=30), labels_of(lava=5))
    assert topics(project, "lava", 30).count("lava") >= 28


@pytest.mark.parametrize(
    "texts", [["one page"], ["a b", "c d", "e f"], [""] * 6, ["the same words on every page"] * 6], ids=str
)
def test_too_few_different_pages_skip_the_stage_but_keep_the_labels(project, texts):
    pages = {url("lava", n): page("", text=text) for n, text in enumerate(texts)}
    assert "topics skipped: it takes 4 different pages" in run(project, pages, labels_of(lava=1))
    assert topics(project, "lava", len(texts)) == ["lava"] + [None] * (len(texts) - 1)
    assert project.column("SELECT count(*) FROM results WHERE drop_reason = 'off_topic'") == [0]


@pytest.mark.parametrize("model", ["auto", "sae-lbp", "propagation"])
def test_pages_with_no_word_in_common_are_all_refused(project, model):
    project.set(topics={"model": model})
    pages = {url("lava", n): page("", text=f"w{n}a w{n}b w{n}c") for n in range(5)}
    run(project, pages, {url("lava", 0): "a", url("lava", 1): "b"})
    assert topics(project, "lava", 5) == ["a", "b", None, None, None]


def test_with_no_labels_relevance_says_how_like_the_seeds_a_page_is(project, web):
    web.update(archive())
    web["http://seed.example/"] = page("Seed", *archive(), text=prose("seed", 80, "lava"))
    summary = project.run("http://seed.example/")
    assert "topics skipped: no page has a topic label" in summary and "give all seeds the same label" in summary
    relevance = project.mapping("SELECT url, relevance FROM results WHERE keep")
    assert min(map(relevance.get, labels_of(lava=12))) > max(map(relevance.get, labels_of(bread=12, chess=8)))
    assert project.sql("FROM page_topics") == []
    project.run()
    assert project.mapping("SELECT url, relevance FROM results") == relevance


def test_none_labels_cut_away_a_near_topic(project):
    def near(n):
        return page("Page", text=f"{prose(n, 55, 'lava')} {prose(n, 15, 'lamps')}")

    project.set(topics={"refused_share": 0.05})
    pages = archive() | {url("lamps", n): near(n) for n in range(10)}
    run(project, pages, labels_of(lava=5, bread=5))
    assert topics(project, "lamps", 10).count("lava") > 5
    run(project, pages, labels_of(lava=5, bread=5) | dict.fromkeys(labels_of(lamps=3), "none"))
    assert set(topics(project, "lamps", 10)) == {None} and set(topics(project, "lava")) == {"lava"}
    assert "none" not in project.column("SELECT best_topic FROM page_topics")


def test_the_crawl_shows_what_one_subject_is_not_and_settings_move_the_cut(project):
    def related(n):
        return page("Page", text=f"{prose(n, 10 + n, 'lava')} {prose(n, 60 - n, 'lamps')} {prose(n, 40, 'all')}")

    pages, kept = archive(lava=25, bread=30, chess=30) | {url("lamps", n): related(n) for n in range(30)}, []
    for settings in ({"recall_weight": 1}, {"recall_weight": 0.2}, {"recall_weight": 10}, {"refused_share": 0}):
        project.set(topics=settings)
        run(project, pages, labels_of(lava=8))
        kept.append(set(project.column("SELECT url FROM results WHERE keep")))
        if len(kept) == 1:
            [(asked, others)] = project.sql(
                "SELECT arg_max(abs(novelty - 0.5), priority), median(abs(novelty - 0.5)) "
                "FROM page_topics LEFT JOIN review_queue ON item = url AND kind = 'topic'"
            )
            assert asked < 0.25 < others
    usual, precise, generous, everything = kept
    assert len(usual ^ set(labels_of(lava=25))) <= 6
    assert precise < usual < generous < everything == set(pages)


def test_a_persons_label_wins_and_is_queried_if_it_looks_wrong(project):
    wrong = url("lava", 11)
    run(project, archive(), labels_of(lava=10, bread=10) | {wrong: "bread"})
    assert project.sql("SELECT topic, confidence FROM page_topics WHERE url = ?", wrong) == [("bread", 1)]
    assert project.column("SELECT item FROM review_queue WHERE kind = 'topic_label'") == [wrong]


def test_the_queue_starts_with_a_page_between_two_topics(project):
    mixed = {url("mixed", n): page("Page", text=prose(n, 40, "lava") + prose(n, 40, "bread")) for n in range(3)}
    run(project, archive() | mixed, labels_of(lava=5, bread=5))
    queue = project.column("SELECT item FROM review_queue WHERE kind = 'topic'")
    assert queue[0] in mixed and not set(queue) & set(labels_of(lava=5, bread=5))


def test_paths_roll_up_and_keep_their_spelling(project):
    paths = {"lava": "Science/Geology", "bread": "science / Food "}
    run(project, archive(), {key: paths[label] for key, label in labels_of(lava=3, bread=3).items()})
    assert project.sql("FROM topic_tree ORDER BY 1") == [
        ("Science", None, 1, 24),
        ("Science/Food", "Science", 2, 12),
        ("Science/Geology", "Science", 2, 12),
    ]


def test_topics_follow_the_content_and_not_the_template(project):
    def on_site(site, subject, n):
        menu = "".join(f'<a class="{word}" href="/{word}">{word}</a> ' for word in prose(site, 40)[:-1].split())
        frame = f"<nav>{menu}</nav><div><h2>{prose(site + 'h', 5)}</h2><p>{prose(site + 'f', 150)}</p></div>"
        return f"http://{site}.example/{subject[1]}{n}".replace("/a", "/").replace("/r", "/9"), article(
            subject, n, extra=frame
        )

    taught = dict(on_site(site, subject, n) for site, subject in (("x", "lava"), ("y", "bread")) for n in range(6))
    strays = dict([on_site("x", "bread", 7), on_site("y", "lava", 7)])
    run(project, taught | strays, {key: "lava" if "//x" in key else "bread" for key in taught})
    assert [project.column("SELECT topic FROM results WHERE url = ?", key) for key in strays] == [["bread"], ["lava"]]


def test_chinese_pages_get_topics_and_short_terms(project):
    words = {"lava": "火山 岩浆 喷发 地震 熔岩 板块 地壳 温泉", "bread": "面包 酵母 烤箱 面粉 发酵 黄油 揉面 蛋糕"}
    pages = {
        url(subject, n): page("", text="".join(random.Random(n).choices(vocabulary.split(), k=25)))
        for subject, vocabulary in words.items()
        for n in range(8)
    }
    run(project, pages, labels_of(lava=3, bread=3))
    assert set(topics(project, "bread", 8)) == {"bread"}
    assert all(len(terms[0]) == 2 for terms in topics(project, "bread", 8, "terms"))


def test_nights_train_again_only_when_labels_or_enough_pages_change(project, web):
    def night(**changed):
        web["http://hub.example/"] = page("Hub", *(web.keys() - {"http://hub.example/", *changed.values()}), text="x")
        return "trained in run" not in project.run("http://hub.example/")

    def label(labels):
        project.write("labels/topics.csv", "url,label\n" + "".join(f"{a},{b}\n" for a, b in labels.items()))

    web.update(archive(lava=20, bread=20, chess=4))
    label(labels_of(lava=4, bread=4, chess=1))
    assert night()
    first = project.sql("FROM page_topics ORDER BY url")
    assert not night() and project.sql("FROM page_topics ORDER BY url") == first
    assert project.column("SELECT count(DISTINCT run_id) FROM model_metrics") == [2]

    original, web[url("lava", 9)] = web[url("lava", 9)], article("bread", 99)
    assert not night() and topics(project, "lava")[9] == "bread"
    web[url("lava", 9)] = original
    assert not night() and topics(project, "lava")[9] == "lava"

    # The only page labelled chess leaves the crawl, and still teaches.
    label(labels_of(lava=5, bread=4, chess=1))
    assert night(unlinked=url("chess", 0))
    assert project.mapping("SELECT topic, pages FROM topics") == {"lava": 20, "bread": 20, "chess": 3}
    web.update({url("lava", n): article("lava", n) for n in range(20, 30)})
    assert night()


def test_memory_stays_in_step_with_the_labels_of_many_topics(project, monkeypatch):
    analyse, peak_bytes = stage.predict_topics, []

    def measured(*arguments):
        tracemalloc.start()
        try:
            analyse(*arguments)
            peak_bytes.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()

    run(project, archive(), labels_of(lava=5, bread=5))  # So that imports and compiling are not counted.
    monkeypatch.setattr(stage, "predict_topics", measured)
    subjects = [f"subject {number}" for number in range(320)]
    run(project, archive(**dict.fromkeys(subjects, 3)), labels_of(**dict.fromkeys(subjects, 2)))
    assert peak_bytes[0] < 100e6
    found = project.mapping("SELECT url, topic FROM page_topics WHERE label IS NULL")
    assert sum(found[url(subject, 2)] == subject for subject in subjects) > 300


OWN_CLASSIFIER = """
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB

class Bayes:
    random_state = None

    def fit(self, X, y):
        assert sparse.issparse(X) and self.random_state == 0
        self.bayes = MultinomialNB().fit(X, y)

    def predict_proba(self, X):
        return self.bayes.predict_proba(X)
"""


@pytest.mark.parametrize("max_dense_topics", [300, 1])
@pytest.mark.parametrize("model", ["sklearn.svm:LinearSVC", "Mine:Bayes"])
def test_any_classifier_is_validated_and_stored_under_its_name(project, monkeypatch, model, max_dense_topics):
    monkeypatch.setattr(training, "MAX_DENSE_TOPICS", max_dense_topics)
    project.write("Mine.py", OWN_CLASSIFIER)
    project.set(topics={"model": model})
    labels, pages = labels_of(lava=5, bread=5), archive() | {url("bread", 20): article("bread", 20)}
    run(project, archive(), labels)
    assert [set(topics(project, subject)) for subject in SIZES] == [{"lava"}, {"bread"}, {None}]
    assert project.sql("SELECT model, value FROM model_metrics WHERE chosen AND metric = 'accuracy'") == [(model, 1)]
    assert project.column("SELECT DISTINCT model FROM page_topics") == [model]
    assert "scored 1 new or changed page" in run(project, pages, labels)
    assert project.column("SELECT topic FROM results WHERE url = ?", url("bread", 20)) == ["bread"]

    if model == "Mine:Bayes":
        project.write("Mine.py", OWN_CLASSIFIER.replace("predict_proba(X)", "predict_proba(X)[:, ::-1]"))
        run(project, pages, labels)
        assert project.column("SELECT best_topic FROM page_topics WHERE url = ?", url("bread", 20)) == ["lava"]


def test_a_wrong_classifier_stops_the_run_and_a_wrong_name_the_crawl(project, web):
    for name, message in (("sklearn.svm.LinearSVC", "package.module:Class"), ("sklearn.svm:Linear", "no `Linear`")):
        project.set(topics={"model": name})
        with pytest.raises(UserError, match=message):
            project.run("a.example")
    assert not web.log
    project.write("mine.py", OWN_CLASSIFIER.replace("== 0", "== 1"))
    project.set(topics={"model": "mine:Bayes"})
    with pytest.raises(UserError, match=r'"mine:Bayes" failed: AssertionError.*mine.py, line 9'):
        run(project, archive(), labels_of(lava=5, bread=5))
