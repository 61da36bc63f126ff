"""The link table, kept from night to night, against plain Python."""

import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from crawl_classify.features import link_table, link_updates
from crawl_classify.features.link_table import LinkTable
from crawl_classify.features.link_updates import LinkingPages
from crawl_classify.store.generations import building
from crawl_classify.store.ids import ids_of, links_id
from crawl_classify.store.page_store import LINKS, PageStore
from crawl_classify.store.project import ProjectFolder
from crawl_classify.store.urls import host_of, site_name

HOSTS = ("a.example", "www.a.example", "a.test", "b.example", "c.example:81")
URLS = [f"http://{host}/{number}" for host in HOSTS for number in range(4)]


class Crawl:
    """Pages with random links, as (target, anchor, nofollow, hidden)."""

    def __init__(self, folder):
        self.rng, self.store = random.Random(0), PageStore(folder).links
        self.pages, self.records, self.redirects = {}, {}, {}

    def change(self, count):
        rng = self.rng
        for url in rng.sample(URLS, count):
            self.pages.pop(url, None), self.redirects.pop(url, None)
            if (draw := rng.random()) < 0.55:
                targets = rng.sample([other for other in URLS if other != url], rng.randrange(7))
                self.put(
                    url, [(to, rng.choice(["", "x", "é"]), rng.random() < 0.2, rng.random() < 0.4) for to in targets]
                )
            elif draw < 0.85:
                self.redirects[url] = rng.choice([other for other in URLS if other != url])

    def put(self, url, links):
        self.pages[url], self.records[url] = links, self.rng.getrandbits(60)
        columns = {name: [link[place] for link in links] for place, name in enumerate(LINKS.names[1:5])}
        self.store.add(pa.Table.from_pylist([{"links_id": links_id(url, self.records[url]), **columns}], LINKS))

    def table(self, db=None):
        urls = sorted(self.pages)
        ids = np.array([links_id(url, self.records[url]) for url in urls], np.int64)
        index = {url: row for row, url in enumerate(urls)}
        return LinkTable(LinkingPages(urls, ids_of(urls), ids, index, self.redirects, self.store), db)

    def links(self):
        found = {}
        for url, links in self.pages.items():
            for target, *rest in links:
                found.setdefault((url, self.redirects.get(target, target)), rest)
        return sorted((*ends, *rest) for ends, rest in found.items() if ends[0] != ends[1])


@pytest.fixture
def db(tmp_path):
    with building(ProjectFolder(tmp_path)) as database:
        yield database


def test_each_night_gives_the_links_of_that_nights_pages(db, tmp_path, monkeypatch):
    monkeypatch.setattr(link_updates, "_DELETE_ROWS", 25)
    crawl, last = Crawl(tmp_path), {}
    for count in (20, *[3] * 12):
        crawl.change(count)
        table, links, urls = crawl.table(db), crawl.links(), sorted(crawl.pages)
        assert db.connection.sql("FROM links ORDER BY ALL").fetchall() == links
        assert sorted(db.column("SELECT url FROM internal.urls")) == sorted({*urls, *(link[1] for link in links)})
        assert table.out_degrees.tolist() == [sum(link[0] == url for link in links) for url in urls]
        anchors = table.incoming_anchors(np.arange(len(urls))).to_pylist()
        tonight = dict(zip(urls, zip(anchors, table.incoming_anchor_keys(), strict=True), strict=True))
        for url in tonight.keys() & last.keys():
            assert (tonight[url][0] == last[url][0]) == (tonight[url][1] == last[url][1])
        last = tonight
    fresh = crawl.table()
    assert (table.key, table.graph_key) == (fresh.key, fresh.graph_key)
    np.testing.assert_array_equal(table.incoming_anchor_keys(), crawl.table(db).incoming_anchor_keys())


def test_keys_tell_what_has_changed(db, tmp_path):
    crawl, keys = Crawl(tmp_path), []
    for anchor, last in (("x", 2), ("x", 2), ("y", 2), ("y", 3)):
        crawl.put(URLS[0], [(URLS[1], anchor, False, False), (URLS[last], anchor, False, False)])
        table = crawl.table(db)
        keys.append((table.key, table.graph_key))
    assert (np.diff(keys, axis=0) != 0).tolist() == [[False, False], [True, False], [True, True]]


@pytest.mark.parametrize("step", ["_delete_in_parts", "_add"])
def test_an_update_that_failed_is_finished_by_the_next(db, tmp_path, monkeypatch, step):
    crawl, do = Crawl(tmp_path), getattr(link_updates, step)
    crawl.change(20)
    crawl.table(db)
    for _ in range(2):
        crawl.change(6)
        crawl.store.flush()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(link_updates, step, lambda *arguments: do(*arguments) or 1 / 0)
        crawl.table(db)
    assert db.connection.sql("FROM links ORDER BY ALL").fetchall() != crawl.links()
    crawl.table(db)
    assert db.connection.sql("FROM links ORDER BY ALL").fetchall() == crawl.links()


def test_queries_agree_with_plain_counting(tmp_path, monkeypatch):
    monkeypatch.setattr(link_table, "_MAX_SCANS", 1)
    monkeypatch.setattr(link_table, "_BATCH_LINKS", 4)
    crawl = Crawl(tmp_path)
    crawl.change(20)
    table, links, urls = crawl.table(), crawl.links(), sorted(crawl.pages)
    everyone, mask = np.arange(len(urls)), np.arange(len(urls)) % 3 > 0
    visible = [link for link in links if not link[4]]
    followed = [link for link in visible if not link[3] and mask[urls.index(link[0])]]

    def anchors(among, end, rows):
        return [sorted({link[2] for link in among if link[end] == urls[row]}) for row in rows]

    for rows in (everyone[::2], everyone[[5, 1, 5]], everyone[:0]):
        assert table.outgoing_anchors(rows).to_pylist() == anchors(visible, 0, rows)
        assert table.incoming_anchors(rows).to_pylist() == anchors(visible, 1, rows)
        assert table.incoming_anchors(rows, mask).to_pylist() == anchors(followed, 1, rows)

    starts, targets, nofollow = table.between_pages
    found = zip(np.repeat(urls, np.diff(starts)), np.take(urls, targets), nofollow, strict=True)
    assert list(found) == [(source, target, mark) for source, target, _, mark, _ in links if target in urls]

    degrees = Counter(link[1] for link in links if link[1] not in urls and mask[urls.index(link[0])])
    outside, own_anchors = table.outside_in_degrees(everyone, mask), table.own_site_anchors(everyone).to_pylist()
    for row, url in enumerate(urls):
        own, name = [link for link in links if link[0] == url], site_name(host_of(url))
        leaving = [link for link in own if not link[3] and host_of(link[1]) != host_of(url)]
        hidden_sites = {site_name(host_of(link[1])) for link in leaving if link[4]} - {name}
        expected = [len(own), sum(not link[3] for link in own), len(leaving), len(hidden_sites)]
        assert [column[row] for column in table.counts[:4]] == expected
        assert outside[row] == sum(degrees[link[1]] for link in own)
        within = " ".join(link[2] for link in own if site_name(host_of(link[1])) == name)
        assert sorted(own_anchors[row].split()) == sorted(within.split())

    weights = {url: [mask[urls.index(link[0])] for link in visible if link[1] == url] for url in {*URLS} - {*urls}}
    ranked = sorted((-((sum(each) / (len(each) + 1)) ** 2), url) for url, each in weights.items() if any(each))[:3]
    best, worth = table.best_outside_addresses(mask, 3)
    assert (best, -worth) == ([url for _, url in ranked], pytest.approx([value for value, _ in ranked]))
    assert table.visible_links_to(best).sum(axis=0).tolist() == [len(weights[url]) for url in best]
