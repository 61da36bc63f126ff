"""Results depend neither on the memory budget and the size of batches, nor on what a later night leaves undone."""

import random

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import Folder, page, prose, write_warc

from crawl_classify.features import main_texts, page_batch, site_templates
from crawl_classify.flows import budget
from crawl_classify.flows.stages.clusters import training
from crawl_classify.store.errors import UserError
from crawl_classify.store.scratch import ScratchTable

TEXTS = "SELECT url, title, main_text, markdown, duplicate_of FROM pages ORDER BY url"
VERDICTS = """SELECT url, topic, confidence, cluster_id, cluster_name, spam_score
    FROM results JOIN page_topics USING (url, topic) ORDER BY url"""
SUBJECTS = ("bees", "sails", "bread")


def article(subject, number, extra=""):
    links = [f"/{subject}/{(number + step) % 20}" for step in (1, 2)]
    return page(f"{subject} {number}", *links, text=prose(f"{subject}{number}", subject=subject), extra=extra)


def night(project, pages):
    project.run(warc=write_warc(project.folder / "pages.warc", pages))


def test_a_later_night_reads_only_what_its_changes_reach(project, backbone_only, tmp_path, monkeypatch):
    draw, notice, read = random.Random(0), f"<p>{prose('notice', 30)}</p>", []
    read_pages = main_texts.read_pages
    monkeypatch.setattr(main_texts, "read_pages", lambda pages: read.extend(pages.rows) or read_pages(pages))
    monkeypatch.setattr(site_templates, "_HASH_BYTES", 1)
    pages = {f"http://{host}.example/{n}": article(host, n, notice * (n < 3)) for host in "ab" for n in range(8)}
    night(project, pages)
    has_notice = "SELECT count(*) FROM pages WHERE contains(main_text, ?)", notice[3:-4]
    assert project.column(*has_notice) == [6]

    # On half of a host's pages, the notice becomes its template.
    read.clear()
    night(project, pages := pages | {"http://a.example/3": article("a", 3, notice)})
    assert (project.column(*has_notice), sorted(read)) == ([3], [0, 1, 2, 3])
    read.clear()
    project.run(no_crawl=True)
    assert (project.column(*has_notice), read) == ([3], [])

    for _ in range(3):
        for url in draw.sample(sorted(pages), 2):
            del pages[url]
        for _ in range(4):
            host, number = draw.choice("abc"), draw.randrange(10)
            pages[f"http://{host}.example/{number}"] = article(host, number + 20 * draw.randrange(2), notice)
        night(project, pages)
    night(fresh := Folder(tmp_path / "fresh"), pages)
    assert project.sql(TEXTS) == fresh.sql(TEXTS)


def test_a_damaged_or_missing_model_is_made_again(project, backbone_only):
    night(project, {"http://a.example/": article("bees", 1)})
    texts = project.sql(TEXTS)
    next(project.models.glob("template-*")).unlink()
    project.run(no_crawl=True)
    assert list(project.models.glob("template-*"))
    reading = next(project.models.glob("reading-*"))
    reading.write_bytes(reading.read_bytes().replace(b"crawl_classify", b"\xff" * 14))
    project.run(no_crawl=True)
    assert project.sql(TEXTS) == texts


def test_small_batches_and_the_least_memory_give_the_same_results(project, tmp_path, monkeypatch):
    pages = {f"http://{subject}.example/{subject}/{n}": article(subject, n) for subject in SUBJECTS for n in range(20)}
    labels = "\n".join(["url,label", *(f"{url},{url.split('/')[3]}" for url in list(pages)[::5])])
    monkeypatch.setattr(training, "SAMPLE_PAGES", 30)
    monkeypatch.setattr(page_batch, "BATCH_PAGES", 16)
    found = []
    for folder, memory_gb in ((project, 2), (Folder(tmp_path / "other"), 64)):
        folder.set(compute={"memory_gb": memory_gb})
        folder.write(folder.topic_labels, labels)
        night(folder, pages)
        pages = dict(reversed(pages.items()))
        found.append([folder.sql(query) for query in (TEXTS, VERDICTS, f"FROM search('{prose('bees1', 3, 'bees')}')")])
    assert found[0] == found[1]
    groups = project.sql("SELECT DISTINCT host, topic, cluster_id FROM results")
    assert sorted(topic for _, topic, _ in groups) == sorted(SUBJECTS)
    assert len({cluster_id for *_, cluster_id in groups}) == 3


def test_a_crawl_too_large_for_the_budget_is_refused_and_not_fetched_again(project, web, backbone_only, monkeypatch):
    monkeypatch.setattr(budget, "_PAGE_GB", 1)
    web["http://a.example/"] = page("a")
    project.set(compute={"memory_gb": 2})
    with pytest.raises(UserError, match=r"1 page takes about 2.3 GB, and \[compute\] memory_gb is 2.0"):
        project.run("http://a.example/")
    project.set(compute={"memory_gb": 3})
    web.log.clear()
    project.run()
    assert (web.asked, project.column("SELECT title FROM pages")) == ([], ["a"])


@given(st.permutations(range(9)), st.lists(st.integers(0, 8), min_size=1))
def test_a_scratch_table_gives_any_rows_in_the_order_asked(tmp_path_factory, order, asked):
    table = ScratchTable(tmp_path_factory.getbasetemp(), 9)
    for numbers in np.split(np.array(order), [1, 5]):
        table.add(numbers, pa.table({"text": ["x" * 1000 * number for number in numbers], "other": numbers}))
    assert table.take(np.array(asked), ["text"]).to_pydict() == {"text": ["x" * 1000 * number for number in asked]}


@given(st.lists(st.integers(0, 30)), st.integers(1, 40))
def test_slices_cover_all_pages_and_pass_their_limit_by_one_page_at_most(sizes, limit):
    parts = [sizes[part] for part in page_batch.slices(np.array(sizes, int), limit)]
    assert [size for part in parts for size in part] == sizes
    assert all(part and sum(part[:-1]) < limit for part in parts)
