"""Topics from labels/descriptions.csv, alone and with labels."""

import pytest
from kit import prose, write_warc
from kit.subjects import SIZES, archive, article, labels_of, topics, url

from crawl_classify.api import Project
from crawl_classify.flows.stages.topics import training


@pytest.fixture(autouse=True)
def _topics_only(only_stages):
    only_stages("topics")


def words_of(subject):
    return ", ".join(prose(1, 4, subject)[:-1].split())


def run(project, descriptions, labels=None, pages=None):
    project.write(project.descriptions, "topic,description\n" + "".join(f"{k},{v}\n" for k, v in descriptions.items()))
    project.write(project.topic_labels, "url,label\n" + "".join(f"{k},{v}\n" for k, v in (labels or {}).items()))
    return project.run(warc=write_warc(project.folder / "pages.warc", pages or archive()))


def described(*subjects):
    return {subject: words_of(subject) for subject in subjects}


def found(project):
    return {subject: set(topics(project, subject)) for subject in SIZES}


def test_descriptions_alone_give_topics_and_no_accuracy(project):
    summary = run(project, described("lava", "bread"))
    assert found(project) == {"lava": {"lava"}, "bread": {"bread"}, "chess": {None}}
    assert "from 2 descriptions" in summary and "% right" not in summary
    assert project.sql("SELECT DISTINCT label, model FROM page_topics") == [(None, "descriptions")]
    assert project.sql("SELECT metric, value FROM model_metrics WHERE task = 'topics'") == [("validated_pages", 0)]
    assert not project.sql("FROM topic_confusion")
    assert project.sql('SELECT DISTINCT labels, "precision", recall FROM topics') == [(0, None, None)]
    assert project.column("SELECT description FROM topics ORDER BY topic") == [words_of("bread"), words_of("lava")]
    assert project.column("SELECT DISTINCT kind FROM review_queue") == ["topic"]
    assert set(project.column("SELECT url FROM topic_suggestions")) == set(labels_of(chess=8))
    lava_words = set(prose(0, 2000, "lava")[:-1].split())
    assert all(len(lava_words.intersection(terms)) >= 4 for terms in topics(project, "lava", column="terms"))
    relevance = project.mapping("SELECT url, relevance FROM results")
    assert min(map(relevance.get, labels_of(lava=12))) > max(map(relevance.get, labels_of(chess=8)))
    explained = str(Project(project.folder).explain(url("lava", 3)))
    assert words_of("lava") in explained and "your label" not in explained

    pages = archive() | {url("bread", 20): article("bread", 20), url("chess", 20): article("chess", 20)}
    assert "scored 2 new or changed pages" in run(project, described("lava", "bread"), pages=pages)
    assert topics_of(project, url("bread", 20), url("chess", 20)) == ["bread", None]

    assert "trained in run" not in run(project, {"lava": words_of("chess")}, pages=pages)
    assert found(project) == {"lava": {None}, "bread": {None}, "chess": {"lava"}}


def topics_of(project, *urls):
    by_url = project.mapping("SELECT url, topic FROM page_topics")
    return [by_url[address] for address in urls]


@pytest.mark.parametrize("model", ["auto", "propagation", "centroids"])
def test_labels_win_and_only_they_are_validated(project, model, monkeypatch):
    if model == "centroids":
        monkeypatch.setattr(training, "MAX_DENSE_TOPICS", 1)
    else:
        project.set(topics={"model": model})
    labels = labels_of(lava=4, bread=4) | {url("chess", 0): "none"}
    summary = run(project, {"LAVA ": words_of("lava")} | described("chess"), labels)
    assert found(project) == {"lava": {"lava"}, "bread": {"bread"}, "chess": {"chess", None}}
    assert topics(project, "chess") == [None] + ["chess"] * 7
    assert project.mapping("SELECT url, label FROM page_topics WHERE label IS NOT NULL") == labels
    assert project.sql("FROM topic_confusion ORDER BY 1") == [("bread", "bread", 4), ("lava", "lava", 4)]
    assert "100% right on 8 held out" in summary


def test_descriptions_that_need_rewording_are_named(project):
    twins = {"lava": words_of("lava"), "magma": words_of("lava")}
    summary = run(project, twins | described("bread") | {"Knitting": "yarn and needles", "none": words_of("chess")})
    assert "no page clearly matches the description of Knitting" in summary
    assert "nearly the same pages: lava and magma" in summary
    assert found(project)["bread"] == {"bread"} and found(project)["chess"] == {None}
    assert found(project)["lava"] <= twins.keys() and max(topics(project, "lava", column="confidence")) < 0.6

    assert "no page clearly matches" in run(project, {"Knitting": "", "The": "of it"})
    assert found(project) == {subject: {None} for subject in SIZES}


def test_a_subject_that_fills_the_crawl_is_kept(project):
    run(project, described("lava"), pages=archive(lava=20))
    assert set(topics(project, "lava", 20)) == {"lava"}
