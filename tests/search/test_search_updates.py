"""The search index on later nights: what is indexed again, and that it finds what a fresh one would."""

import random

import numpy as np
import pytest
from kit import page, prose

from crawl_classify.api import Project
from crawl_classify.features import page_batch
from crawl_classify.features.search import segments
from crawl_classify.features.search.fields import CountedBatch
from crawl_classify.flows.stages import search as stage

A = "http://a.example/"
SENTENCES = [
    "She runs along the river every morning, and he is running to study the birds that she studies.",
    "The old baker walked to the market, where the bakers sold their bread and watched the flowers die.",
    "Zürich ist die größte Stadt der Schweiz, und die Häuser an der Straße sind älter als das Haus am See.",
    "北京是中国的首都，这里有很多历史悠久的建筑。",
]
INDEX = {
    "pages": "SELECT * EXCLUDE (page, vector) FROM internal.search_pages",
    "postings": """
        SELECT url, stem, language, word, posting & 65535
        FROM (SELECT *, unnest(postings) AS posting FROM internal.search_postings)
        JOIN internal.search_pages ON page = segment + (posting >> 16)
    """,
    "words": "SELECT language, word, sum(word_pages) AS n FROM internal.search_postings GROUP BY ALL HAVING n <> 0",
    "stems": "SELECT language, stem, sum(stem_pages) AS n FROM internal.search_postings GROUP BY ALL HAVING n <> 0",
    "function_words": "FROM internal.search_function_words",
    "endings": "FROM internal.search_endings",
    "scores": """
        SELECT url, bm25::DECIMAL(9, 5) FROM internal.search_matches('run studied die Haus 首都 link 3')
        JOIN internal.search_pages USING (page)
    """,
}


def index(project):
    return {name: project.sql(f"FROM ({query}) ORDER BY ALL") for name, query in INDEX.items()}


def vectors(project):
    return dict(project.sql("SELECT url, vector FROM internal.search_pages"))


@pytest.fixture
def indexed(only_stages, monkeypatch):
    """The names of the pages that the last run indexed."""
    only_stages("search")
    names, read_fields, search = set(), stage.read_fields, stage.search

    def watched(corpus, rows, followed_from):
        names.update(corpus.urls[row].removeprefix(A) for row in rows)
        return read_fields(corpus, rows, followed_from)

    monkeypatch.setattr(stage, "read_fields", watched)
    monkeypatch.setattr(stage, "search", lambda *inputs: names.clear() or search(*inputs))
    return names


def test_after_many_nights_the_index_equals_a_fresh_one(web, project, indexed, monkeypatch, tmp_path):
    draw, names = random.Random(0), [f"p{number}" for number in range(24)]

    def write(name):
        web[A + name] = page(name, text=f"{draw.choice(SENTENCES)} " * draw.randint(1, 4) + prose(draw.random(), 3))

    for name in names:
        write(name)
    with monkeypatch.context() as small:
        small.setattr(page_batch, "BATCH_PAGES", 4)
        small.setattr(segments, "FULL_SIZE", 600)
        small.setattr(stage, "_FITTED_PAGES", 10)
        small.setattr(stage, "_drift", lambda *_: None)
        web[A] = page("Home", *names)
        project.run(A)
        first_segments, first_vectors = project.column("SELECT segment FROM internal.search_segments"), vectors(project)
        assert len(first_segments) > 2
        untouched = {*names}
        for night in range(3):
            changed = {*draw.sample(names, 3), f"new{night}"}
            for name in sorted(changed):
                write(name)
            names[-1] = f"new{night}"  # A page goes, and another gets its anchor.
            web[A] = page("Home", *names)
            project.run()
            assert changed & {*names} <= indexed and len(indexed) < len(names) / 2
            untouched -= changed
    assert project.column("SELECT count(*) FROM internal.search_postings WHERE word_pages < len(postings)") > [0]
    assert {*first_segments} - {*project.column("SELECT segment FROM internal.search_segments")}
    last_vectors = vectors(project)
    assert all(last_vectors[A + name] == first_vectors[A + name] for name in untouched & {*names})
    fresh = type(project)(tmp_path / "fresh")
    fresh.run(A)
    assert index(project) == index(fresh)


def test_what_is_indexed_again_and_that_a_forgotten_page_leaves_no_trace(web, project, indexed):
    names = [f"p{number}" for number in range(10)]
    web.update({A + name: page(name) for name in names})
    web[A + "p0"], web[A] = page("p0", text=SENTENCES[2]), page("Home", *names)
    project.run(A)
    project.run(no_crawl=True)
    assert indexed == set() and project.column("SELECT url FROM search('Schweiz')") == [A + "p0"]

    web[A] = page("Home", *names[:-2], "p9", "p8")  # Two pages swap their anchors.
    project.run()
    assert {"p8", "p9"} <= indexed <= {"", "p8", "p9"}

    web.update({A + f"tea{n}": page("Tea", text=prose(n, subject="tea")) for n in range(2)})
    web[A] = page("Home", *names, "tea0", "tea1")
    project.run()  # So many new pages need new vectors.
    assert len(indexed) == 13 and project.column(f"SELECT url FROM similar_to('{A}tea0') LIMIT 1") == [A + "tea1"]

    def traces():
        return [path for path in project.folder.rglob("*") if path.is_file() and b"schweiz" in path.read_bytes()]

    assert {path.suffix for path in traces()} == {".duckdb", ".pickle"}
    Project(project.folder).forget(A + "p0")
    assert project.sql("FROM search('Zurich Schweiz')") == traces() == []


def test_small_segments_are_merged_so_that_few_remain_and_little_is_written_twice():
    sizes, written, most = np.zeros(0), 0, 0
    for _ in range(1000):
        is_merged = segments.needs_rebuilding(sizes, np.ones(len(sizes)))
        sizes = np.append(sizes[~is_merged], 300 + sizes[is_merged].sum())
        written, most = written + sizes[-1], max(most, len(sizes))
    assert most < 25 and written < 4 * sizes.sum()


def test_a_segment_of_very_short_pages_is_full_while_their_places_fit_in_a_posting():
    groups = list(segments.in_segments([CountedBatch(np.arange(page_batch.BATCH_PAGES), [])] * 200, first_pages=0))
    assert max(map(len, groups)) * page_batch.BATCH_PAGES <= 1 << 16
    assert not segments.needs_rebuilding(np.array(list(map(segments.size_of, groups))), np.ones(len(groups))).any()
