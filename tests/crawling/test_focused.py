"""strategy = "focused"."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import Folder, Reply, page, prose, redirect

from crawl_classify.crawler import crawl
from crawl_classify.crawler.frontier.focus.rounds import Rounds
from crawl_classify.models.focus.selection import Candidates, select
from crawl_classify.report.explain import facts_about, paragraphs
from crawl_classify.store.errors import UserError
from crawl_classify.store.reading import open_results

SUBJECTS = ("pots", "sails", "bees", "maps", "coins", "kites")
PAGES = 60
FOCUSED = {"strategy": "focused", "hops": 10, "max_pages": 50}


def url(subject, number):
    return f"http://site{number % 3}.example/{random.Random(f'{subject}{number}').getrandbits(32)}"


def link(subject, number):
    return f'<p><a href="{url(subject, number)}">{prose(number, 2, subject)}</a></p>'


def seeds(subject, label=""):
    return [f"{url(subject, number)},{label}" for number in range(4)]


def of(subject, urls):
    return {url(subject, number) for number in range(PAGES)} & set(urls)


@pytest.fixture
def subjects(web):
    """Of a page's eleven links, three stay on its subject. Only their anchors show which."""
    for subject in SUBJECTS:
        for number in range(PAGES):
            draw = random.Random(f"links {subject}{number}")
            links = [link(to, draw.randrange(PAGES)) for to in [subject] * 3 + draw.choices(SUBJECTS, k=8)]
            draw.shuffle(links)
            text = prose(f"{subject}{number}", 60, subject)
            web[url(subject, number)] = page(prose(number, 2, subject), text=text, extra="".join(links))
    return web


def pages(project):
    return set(project.column("SELECT url FROM pages"))


def explained(project, address):
    with open_results(project) as results:
        return " ".join(line for part in paragraphs(facts_about(results, address)) for line in part.lines)


def test_nights_keep_what_is_good_and_find_more(project, subjects, backbone_only):
    project.set(crawl=FOCUSED | {"max_pages": 56})
    assert "focused:" in project.run("url,label", *seeds("pots"))
    first = pages(project)
    assert len(first) == len(subjects.asked) == 56
    assert len(of("pots", first)) >= 35
    assert project.sql("SELECT sum(pages), min(round), max(round) > 5 FROM crawl_rounds") == [(56, 0, True)]
    (taken,), (passed,) = (
        project.column("SELECT min(url) FROM link_choices WHERE reason LIKE ?", f"%{words}%for it: its anchor%")
        for words in ("best links", "scored higher")
    )
    assert "Taken in round" in explained(project, taken)
    assert "passed it over: other links scored higher" in explained(project, passed)

    project.set(crawl={"max_pages": 150})
    nights = [first]
    for _ in range(3):
        subjects.log.clear()
        assert set(project.night().values()) == {"new"}
        nights.append(pages(project))
        assert len(nights[-1]) == len(subjects.asked) == 150
        assert of("pots", nights[-2]) <= nights[-1]
    assert len(of("pots", nights[-1])) > len(of("pots", first))
    assert len(nights[-2] - nights[-1]) > 60

    project.run(no_crawl=True)
    assert project.column("SELECT sum(pages) FROM crawl_rounds") == [150]
    project.set(crawl={"hops": 0})
    with pytest.raises(UserError, match="would lose"):
        project.run()


def test_a_crawl_that_is_wholly_on_topic_stays_with_no_labels(project, web, backbone_only):
    for number in range(PAGES):
        links = "".join(link("pots", to) for to in random.Random(number).sample(range(PAGES), 6))
        web[url("pots", number)] = page("Pots", text=prose(number, 60, "pots"), extra=links)
    project.set(crawl=FOCUSED | {"max_pages": 40})
    project.run("url,label", *seeds("pots"))
    first = pages(project)
    assert project.night() == {}
    assert pages(project) == first


def test_the_same_pages_whatever_the_timing_and_after_a_crash(project, subjects, backbone_only, tmp_path, monkeypatch):
    for number in range(4, PAGES, 5):
        moved = url("pots", number)
        subjects[moved + "/"], subjects[moved] = subjects[moved], redirect(moved + "/")
        del subjects[url("pots", number + 1) if number + 1 < PAGES else url("bees", 0)]
    query = "SELECT url, round, score, reason FROM link_choices ORDER BY url"
    project.set(crawl=FOCUSED)
    project.run("url,label", *seeds("pots", "Pots"))
    assert len(pages(project)) == 50

    for address, reply in subjects.items():
        if isinstance(reply, str):
            subjects[address] = Reply(reply, delay_s=random.Random(address).random() / 50)
    monkeypatch.setattr(crawl, "_PLAN_INTERVAL_S", 0)  # As on a busy machine, plans are made within a round too.
    other, next_round, calls = Folder(tmp_path / "other"), Rounds.next_round, iter(range(6))
    other.set(crawl=FOCUSED)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Rounds, "next_round", lambda self: 1 / (5 - next(calls)) and next_round(self))
        other.run("url,label", *seeds("pots", "Pots"))
    subjects.log.clear()
    other.run()
    assert other.sql(query) == project.sql(query)
    assert url("pots", 0) not in subjects.asked


def test_topics_share_the_budget_and_spam_gets_none(project, subjects, only_stages):
    only_stages("spam")
    spam = {host: [f"http://{host}/{number}" for number in range(6)] for host in ("known.example", "new.example")}
    anchors = {
        host: "".join(f'<a href="{to}">{prose(to, 2, "pots")}</a> ' for to in urls) for host, urls in spam.items()
    }
    for address in spam["new.example"]:
        text = "buy cheap viagra casino loans " * 60 + prose(address, 30, "pots")
        subjects[address] = page("cheap viagra", "http://doorway.example/", text=text, extra=anchors["new.example"])
    planted = f'<a hidden href="http://planted.example/">{prose(1, 2, "pots")}</a>'
    for seed in (url("pots", number) for number in range(4)):
        subjects[seed] = subjects[seed].replace("</body>", "".join(anchors.values()) + planted)
    project.write("labels/spam.csv", "host,label\nknown.example,spam\n")
    project.set(crawl=FOCUSED | {"max_pages": 70})
    assert "the spam rules flagged: new.example" in project.run(
        "url,label", *seeds("pots", "Pots"), *seeds("bees", "Bees")
    )
    hosts = Counter(address.split("/")[2] for address in subjects.asked)
    assert [hosts[f"{name}.example"] for name in ("known", "doorway", "planted")] == [0, 0, 0]
    assert hosts["new.example"] <= 2
    assert min(len(of(subject, pages(project))) for subject in ("pots", "bees")) >= 22
    assert "is spam" in explained(project, spam["known.example"][0])
    for _ in range(2):
        subjects.log.clear()
        project.run()
        assert not any("new.example" in address for address in subjects.asked)


def test_it_crosses_hubs_reads_feeds_and_stops_at_hops(project, web, backbone_only):
    def article(name, *links, head=""):
        return page(name, *links, text=prose(name, 60, "pots"), head=head)

    a = "http://a.example/"
    web[a + "0"] = article("0", "/hub", head='<link rel="alternate" type="application/rss+xml" href="/feed">')
    web[a + "1"] = article("1", head='<link rel="next" href="/2">')
    web[a + "feed"] = Reply(f"<rss><item><link>{a}3</link></item></rss>", headers={"Content-Type": "text/xml"})
    web[a + "hub"], web[a + "4"] = page("hub", "/4"), article("4", "/5")
    web.update({a + name: article(name) for name in "235"})
    project.set(crawl=FOCUSED | {"hops": 2, "discover": ["feeds", "pagination", "sitemaps"]})
    project.run(a + "0", a + "1")
    hops = {a + name: 0 for name in "0123"} | {a + "hub": 1, a + "4": 2}
    assert project.mapping("SELECT url, hop FROM pages") == hops
    assert project.night() == {}
    assert project.mapping("SELECT url, hop FROM pages") == hops


def test_little_to_learn_from(project, web, backbone_only):
    a = "http://a.example/"
    project.set(crawl=FOCUSED)
    with pytest.raises(UserError, match="Every seed failed"):
        project.run(a)
    web[a], web[a + "1"] = '<a href="/1"></a><a href="/2"></a>', "<p>the</p>"
    for rows in ([a], ["url,label", f"{a},none"]):
        project.run(*rows)
        assert pages(project) == {a, a + "1"}


@given(st.integers(0, 2**32), st.integers(1, 60), st.integers(1, 30))
def test_selection_keeps_to_its_limits_in_any_order(seed, count, size):
    draw = np.random.default_rng(seed)
    links = Candidates(
        draw.choice([0.1, 0.5, 0.9], count),
        draw.integers(3, size=count),
        draw.integers(4, size=count),
        draw.random(count),
    )
    requests, order = draw.integers(12, size=4), draw.permutation(count)
    chosen, _ = select(links, size, 20, np.zeros(3), requests, 12)
    assert 0 < len(set(chosen)) == len(chosen) <= size
    assert (requests + np.bincount(links.host[chosen], minlength=4) <= 12).all()
    again, _ = select(Candidates(*(column[order] for column in links)), size, 20, np.zeros(3), requests, 12)
    assert order[again].tolist() == chosen.tolist()


def test_a_description_leads_away_from_seeds_on_other_subjects(project, subjects, only_stages):
    only_stages("topics")
    project.set(crawl=FOCUSED)
    project.write(project.descriptions, f"topic,description\nBees,{prose(0, 8, 'bees')}\n")
    project.run(*(url(subject, 0) for subject in ("pots", "sails", "maps")))
    bees = of("bees", pages(project))
    assert len(bees) >= 25
    assert project.column("SELECT DISTINCT topic FROM link_choices WHERE topic NOTNULL") == ["Bees"]
    assert set(project.column("SELECT url FROM results WHERE topic = 'Bees'")) == bees
    assert project.column("SELECT topic FROM seed_suggestions ORDER BY score DESC")[0] == "Bees"
