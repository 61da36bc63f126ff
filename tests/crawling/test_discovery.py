"""[crawl] discover, and feeds and sitemaps among the seeds."""

import gzip

import pytest
from kit import Reply, command, page, redirect

from crawl_classify.crawler.frontier import discovery, plan
from crawl_classify.crawler.sources.sitemaps import read_sitemap
from crawl_classify.report.explain import facts_about
from crawl_classify.store.reading import open_results

pytestmark = pytest.mark.usefixtures("backbone_only")
A, B, C = "http://a.example/", "http://b.example/", "http://c.example/"
ALL = ["sitemaps", "feeds", "pagination"]


def xml(root, entry, urls, kind="application/xml"):
    return Reply(f"<{root}>{''.join(map(entry.format, urls))}</{root}>", headers={"Content-Type": kind})


def urlset(*urls):
    return xml("urlset", "<url><loc>{}</loc></url>", urls)


def index(*urls):
    return xml("sitemapindex", "<sitemap><loc>{}</loc></sitemap>", urls)


def feed(*urls):
    return xml("feed", '<entry><link href="{}"/></entry>', urls, "application/atom+xml")


def robots(*lines):
    return Reply("\n".join(lines), headers={"Content-Type": "text/plain"})


def feed_link(href):
    return f'<link rel="Alternate" type="application/atom+xml" href="{href}">'


def test_discover_costs_no_hop_and_keeps_to_the_rules(project, web):
    web.otherwise = lambda handler: page(handler.path)
    web[A + "robots.txt"] = robots(f"Sitemap: {A}index.xml", "User-agent: *", "Disallow: /secret")
    web[A + "index.xml"] = index(A + "map.xml.gz", A + "index.xml", "http://10.0.0.5/map.xml")
    listed = urlset(A + "listed", A + "secret", A + "login", "http://10.0.0.5/", "http://facebook.com/x")
    web[A + "map.xml.gz"] = Reply(gzip.compress(listed.body.encode()), headers={"Content-Type": "application/gzip"})
    web[A] = page("A", "/feed", "/linked", head=feed_link("/feed") + feed_link("/linked") + '<link rel=next href="2">')
    web[A + "feed"], web[A + "atom"] = redirect("/atom"), feed("/post", B + "guest")
    web[A + "2"] = page("2", extra='<a rel="nofollow next" href="/3">older</a>')
    web[A + "3"] = page("3", "/deep", head='<link rel="next" href="/">')
    web[A + "deep"] = page("deep", "/too-far", head='<link rel="next" href="/deep-2">')
    web[B + "guest"] = page("guest", head='<link rel="next" href="/roaming">')

    project.set(crawl={"hops": 1})
    project.run(A)
    assert set(project.column("SELECT url FROM pages")) == {A, A + "linked"}

    project.set(crawl={"discover": ALL})
    web.log.clear()
    project.run()
    hops = dict.fromkeys([A, A + "2", A + "3", A + "listed", A + "post", B + "guest"], 0)
    hops |= dict.fromkeys([A + "linked", A + "deep", A + "deep-2"], 1)
    assert project.mapping("SELECT url, hop FROM pages") == hops
    outcomes = project.outcomes()
    expected = {
        **dict.fromkeys([A + "robots.txt", A + "index.xml", A + "map.xml.gz", A + "atom"], "link_list"),
        **dict.fromkeys(["http://10.0.0.5/", "http://10.0.0.5/map.xml"], "private_address"),
        A + "secret": "robots_denied",
        A + "login": "denied_url",
        "http://facebook.com/x": "denied_domain",
    }
    assert {url: outcomes[url] for url in expected} == expected
    assert [entry.url for entry in web.log].count(A + "robots.txt") == 1
    with open_results(project) as results:
        chain = facts_about(results, A + "listed")["chain"]
    assert [step["reached_by"] for step in chain] == ["seed", "page", "list", "list", "list"]

    web[A + "index.xml"] = web[A + "feed"] = Reply("", 404)
    for _ in range(2):
        assert project.night() == {}
        assert project.mapping("SELECT url, hop FROM pages") == hops

    project.set(crawl={"scope": "seed-sites", "discover": "feeds"})
    web[A + "feed"] = redirect("/atom")
    project.run()
    assert set(project.column("SELECT url FROM pages")) == {A, A + "post", A + "linked"}


def test_discover_ends_at_its_limits(project, web, monkeypatch):
    monkeypatch.setattr(plan, "MAX_FREE_STEPS", 6)
    monkeypatch.setattr(discovery, "MIN_ENTRIES", 1)
    web.otherwise = lambda handler: page(
        handler.path, head=f'<link rel="next" href="{handler.path}x">' * (B in handler.path)
    )
    web[A + "robots.txt"] = robots(*(f"Sitemap: {A}{n}.xml" for n in range(100)))
    web.update({f"{A}{n}.xml": urlset(*(f"{A}{n}-{m}" for m in range(5))) for n in range(100)})
    project.set(crawl={"hops": 0, "discover": ALL, "max_pages_per_host": 20})
    project.run(A, B)
    assert project.mapping("SELECT host, count(*) FROM pages GROUP BY host") == {"a.example": 12, "b.example": 7}
    assert sum(url.startswith(A) for url in web.asked) == 20


@pytest.mark.parametrize(
    "start, entry, end",
    [("<rss><channel>", "<item><link>{}</link></item>", "</channel></rss>"), ("# Ours\r", " {}\r\n\n", "")],
)
def test_only_the_first_entries_of_a_long_list_are_read(start, entry, end):
    urls = [f"{A}{number}" for number in range(5)]
    document = (start + "".join(map(entry.format, urls)) + end).encode()
    assert [read_sitemap(document, "it", limit).addresses for limit in (3, 5, None)] == [urls[:3], urls, urls]


def test_a_row_may_be_a_feed_or_a_sitemap(project, web):
    web.otherwise = lambda handler: page(handler.path)
    web[A + "feed/"], web[B + "index.php?x=1"] = feed("/post", A + "own"), feed(B + "post")
    web[C + "sitemap.xml"], web[C + "1.xml"] = index(C + "1.xml"), urlset(C + "listed", "http://10.0.0.5/")
    rows = ["url,label", f"{A}feed/,Pots", f"{A}own,Sails", f"{B}index.php?x=1,Kilns", f"{C}sitemap.xml,", f"{C}rss,"]
    labels = {A + "post": "Pots", A + "own": "Sails", B + "post": "Kilns", C + "listed": "", C + "rss": ""}

    def seeds():
        return project.mapping("SELECT url, label FROM internal.seeds JOIN pages USING (url) WHERE hop = 0")

    project.run(*rows)
    assert seeds() == labels
    assert project.column("SELECT outcome FROM fetches WHERE url = 'http://10.0.0.5/'") == ["private_address"]

    web[A + "feed/"] = web[C + "1.xml"] = Reply("", 404)
    web.log.clear()
    assert "could not be read" in project.run()
    assert seeds() == labels
    assert web.asked.count(B + "index.php?x=1") == 1

    web.log.clear()
    assert "need a crawl" not in project.run(*(row.replace("Pots", "Jugs") for row in rows), no_crawl=True)
    assert seeds() == labels | {A + "post": "Jugs"}
    assert not web.log


def test_seeds_can_be_repeated_and_are_remembered(project, web):
    web.otherwise = lambda handler: page(handler.path)
    web[B + "feed"] = feed(B + "post")
    own = project.write("list.txt", A)
    project.run(seeds=[own, B + "feed", C])
    assert project.night() == {}
    assert project.column("SELECT url FROM pages ORDER BY url") == [A, B + "post", C]
    refused = command("run", "--project", project.folder, "--seeds", "none.csv", "--seeds", own, check=False)
    assert "none.csv" in refused.stderr


def test_sitemaps_keep_to_max_hours(project, web):
    web.otherwise = lambda handler: page(handler.path)
    web[A + "sitemap.xml"] = index(*(f"{A}{n}.xml" for n in range(200)))
    web.update({f"{A}{n}.xml": urlset(f"{B}{n}") for n in range(200)})
    project.set(crawl={"delay_s": 0.05, "max_hours": 3 / 3600})
    assert "max_hours" in project.run(seeds=A + "sitemap.xml")
    assert sum(url.endswith(".xml") for url in web.asked) < 50
    assert project.column("SELECT count(*) FROM pages") > [0]
