"""What counts as a change, and what as a loss."""

import pytest
from kit import Reply, page, prose, redirect, write_warc

from crawl_classify.store.errors import UserError

pytestmark = pytest.mark.usefixtures("backbone_only")
A = "http://a.example/"
CHALLENGE = page("Just a moment...", text="Checking your browser before you go on.")


@pytest.fixture
def site(web, project):
    """A home page, a hub and what lies behind it, and another host. One night has passed."""
    web[A], web[f"{A}hub"] = page("home", "/hub", "/p"), page("hub", "/behind")
    web[f"{A}p"], web[f"{A}behind"], web["http://b.example/"] = page("p"), page("behind"), page("b")
    assert set(project.night(A, "b.example").values()) == {"new"}
    web.log.clear()
    return web


@pytest.mark.parametrize("etags", [True, False])
def test_an_unchanged_web_is_no_change_and_its_links_are_followed(site, project, etags):
    site.etags = etags
    records = sorted(project.page_store.rglob("*.parquet"))
    assert project.night() == {}
    assert len(site.asked) == 5
    assert {entry.status for entry in site.log if entry.url in site} == {304 if etags else 200}
    assert sorted(project.page_store.rglob("*.parquet")) == records


def test_last_modified_is_sent_back(web, project):
    web[A] = Reply(page("a"), headers={"Last-Modified": "Tue, 01 Dec 2026 10:00:00 GMT"})
    project.run(A)
    project.run()
    assert web.log[-1].headers["If-Modified-Since"] == "Tue, 01 Dec 2026 10:00:00 GMT"


@pytest.mark.parametrize(
    "outage",
    [
        Reply("", 429, {"Retry-After": 0}),
        Reply("", 500),
        CHALLENGE,
        redirect("/login"),
        Reply(""),
        page("Sorry", text="We are down for maintenance."),
        '<script>location.href="/lander"</script>',
        lambda _: None,
    ],
)
def test_an_outage_keeps_the_good_copy_and_all_behind_it(site, project, outage):
    good, site[f"{A}hub"] = site[f"{A}hub"], outage
    assert project.night() == {}
    assert project.sql("SELECT url, title, quality FROM pages WHERE failing_since NOTNULL") == [
        (f"{A}hub", "hub", "ok")
    ]
    assert project.column("SELECT count(*) FROM pages") == [5]
    site[f"{A}hub"] = good
    assert project.night() == {}
    assert not project.sql("FROM pages WHERE failing_since NOTNULL")


def test_gone_needs_a_410_or_a_404_on_two_days(site, project, days):
    site[f"{A}p"] = Reply("", 410)
    del site[f"{A}behind"]
    assert project.night() == {f"{A}p": "gone"}
    assert project.night() == {}
    days.pass_()
    assert project.night() == {f"{A}behind": "gone"}
    assert project.night() == {}
    assert project.column("SELECT count(*) FROM pages") == [3]


def test_a_dead_parked_or_falsely_found_domain_is_gone_after_seven_days(site, project, days):
    site["http://c.example/"], site["http://d.example/"] = page("c"), page("d")
    project.night(A, "b.example", "c.example", "d.example")
    site["http://b.example/robots.txt"] = Reply("", 502, {"Retry-After": 0})
    site["http://c.example/"] = page("c.example", text="This domain is for sale.")
    site["http://d.example/"] = page("Page not found", text="Sorry.")
    for day in (0, 0, 1, 1, 1, 1, 0, 1):
        days.pass_(day)
        assert project.night() == {}
        assert project.column("SELECT title FROM pages WHERE failing_since NOTNULL ORDER BY url") == ["b", "c", "d"]
    days.pass_()
    assert project.night() == {f"http://{host}.example/": "gone" for host in "bcd"}


def test_a_page_out_of_reach_returns_with_its_history(site, project):
    (first_seen,) = project.column("SELECT first_seen FROM pages WHERE title = 'p'")
    home, site[A] = site[A], page("home", "/hub")
    assert project.night() == {A: "changed", f"{A}p": "out_of_reach"}
    site[A] = home
    assert project.night() == {A: "changed"}
    assert project.column("SELECT first_seen FROM pages WHERE title = 'p'") == [first_seen]
    assert project.sql("SELECT first_run, last_run, text NOTNULL FROM page_history WHERE title = 'p' ORDER BY ALL") == [
        *((1, 1, True), (3, 3, True))
    ]


def test_sql_tells_what_a_page_said_and_what_moved(site, project):
    site[f"{A}p"] = page("p", text="Now it says this.")
    project.night()
    assert project.sql("SELECT inserted_text, removed_text FROM page_changes WHERE run_id = 2") == [
        ("Now it says this.", prose("p"))
    ]
    project.night()
    texts = [project.column(f"SELECT text FROM pages_at({run}) WHERE title = 'p'") for run in (1, 2, 3)]
    assert texts == [[f"p\n{prose('p')}"], ["p\nNow it says this."], ["p\nNow it says this."]]
    assert project.sql("SELECT url, text_changed FROM moved(1, 3)") == [(f"{A}p", True)]
    assert project.column("SELECT count(*) FROM pages_on(current_date + 1)") == [5]


def sidebar(opening, *stories):
    return opening + "".join(
        f'<p><a href="http://facebook.com/{story}">Story about {story}</a></p>' for story in stories
    )


NO_CHANGE = [
    (
        "<footer>It is 10:15 on Monday, 4 January 2027</footer>",
        "<footer>It is 9:02 on Tuesday, 5 January 2027</footer>",
    ),
    ("<p>Page generated in 0.031 seconds</p>", "<p>Page generated in 0.2 seconds</p>"),
    ("<p>You are visitor number 999</p>", "<p>You are visitor number 1,000</p>"),
    ("<div>1 view</div><div>Posted 3 hours ago</div>", "<div>12 views</div><div>Posted a day ago</div>"),
    ("<p>2027-01-04 10:15</p>", "<p>2027-01-05 03:00</p>"),
    (
        "<p>Ref 9f8e7d6c5b4a3f21</p><input type=hidden value=1>",
        "<p>Ref 0a1b2c3d4e5f6a7b</p><input type=hidden value=2>",
    ),
    ('<script src="/app.3f2a1b.js?v=1"></script>', '<script src="/app.9c8d7e.js?v=2"></script>'),
    ('<script>var t = "abc", n = 1</script>', '<script>var t = "xyz", n = 22</script>'),
    (sidebar("<aside>", "cats", "dogs"), sidebar("<aside>", "owls", "bats", "eels")),
    ("<div class=sidebar>A tip on cats.</div>", "<div class=sidebar>Another, on owls.</div>"),
    (sidebar("<div>", "cats", "dogs"), sidebar("<div>", "dogs", "owls")),
    ("<p id=weather>Rain</p>", "<p id=weather>Sun</p>"),
    ("<aside>Weather: showers</aside>", "<aside>Weather: sun</aside>"),
    ("<nav>Gold: $2,000</nav>", "<nav>Gold: $2,010</nav>"),
    ("<footer>Montag, 31. Januar 2027</footer>", "<footer>Dienstag, 1. Februar 2027</footer>"),
    ("<p>Aufrufe: 17</p><p>Просмотров: 5</p>", "<p>Aufrufe: 18</p><p>Просмотров: 9</p>"),
    ("<p>Posted yesterday</p>", "<p>Posted 2 days ago</p>"),
    ("<p>vor einer Stunde</p><p>gestern</p>", "<p>vor 27 Stunden</p><p>vor 2 Tagen</p>"),
    ("<p>Добавлено вчера</p><p>час назад</p>", "<p>Добавлено 2 дня назад</p><p>5 часов назад</p>"),
    ("<p>昨日に投稿</p><p>il y a une heure</p>", "<p>3日前に投稿</p><p>il y a 2 jours</p>"),
    ('<a href="http://facebook.com/1">Ours</a>', '<a href="http://m.facebook.com/2">Ours</a>'),
    ('<a rel=sponsored href="http://x.com/"><img></a>', '<a rel=sponsored href="http://t.co/"><img></a>'),
]
CHANGES = [
    ("", "<p>We have moved to new premises.</p>"),
    ("<footer>Ours</footer>", "<footer>Ours<p>Cheap watches here</p></footer>"),
    ("<p>The bridge is 120 metres long.</p>", "<p>The bridge is 999 metres long.</p>"),
    ("<p>Lunch is served at 12, today for $20.</p>", "<p>Lunch is served at 2, today for $95.</p>"),
    ("<dd>March 5, 2027</dd><p>One.<p>Two.", "<dd>April 9, 2027</dd><p>One.<p>Two."),
    (sidebar("<aside>", "cats"), sidebar("<aside>", "cats", "casinos")),
    ("<p>We open at 9:00.</p>", "<p>We open at 11:00.</p>"),
    ("", '<a href="http://facebook.com/x" style="display:none">x</a>'),
    ('<script src="/a.js"></script>', '<script src="http://evil.example/a.js"></script>'),
    ("<script>go()</script>", "<script>go()</script><script>eval(atob('eA=='))</script>"),
    ('<a href="http://facebook.com/1">Download</a>', '<a href="http://x.com/1">Download</a>'),
    ("", '<iframe src="http://facebook.com/1"></iframe>'),
    ("<button>Go</button>", """<button onclick="location='http://facebook.com/1'">Go</button>"""),
    ('<form action="/pay"></form>', '<form action="http://facebook.com/pay"></form>'),
    ("<footer>Call +44 20 7946 0018</footer>", "<footer>Call +44 20 7946 0999</footer>"),
    (sidebar("<aside>", "cats"), "<p>A new notice.</p>" + sidebar("<aside>", "owls")),
]


def test_clocks_counters_tokens_and_rotation_are_no_change_but_new_text_on_every_page_is(web, project):
    urls = {f"http://h{case}.example/{number}": case for case in range(len(NO_CHANGE + CHANGES)) for number in range(4)}
    project.set(crawl={"ignore_selectors": ["#weather"]})
    for which in (0, 1):
        web.update({url: page(url, extra=(NO_CHANGE + CHANGES)[case][which]) for url, case in urls.items()})
        found = project.night(*urls)
    assert found == {url: "changed" for url, case in urls.items() if case >= len(NO_CHANGE)}
    assert project.column("SELECT DISTINCT inserted_text FROM page_changes WHERE inserted_text LIKE '%notice%'") == [
        "A new notice."
    ]


@pytest.mark.parametrize("place", ["<p>", "<aside>", "<div class=sidebar>"])
def test_a_price_or_stock_counts_in_a_sidebar_and_in_words_that_other_pages_share(web, project, place):
    values = ["In stock", "In stock", "In stock", "Sold out", "Sold out", "12,50 €", "12,50 €", "Auf Lager", "Now $5"]
    values += ["249,-", "This jug is in stock."]
    changed = {0: "Sold out", 3: "In stock", 5: "14,00 €", 7: "Nicht auf Lager", 8: "Now $7"}
    changed |= {9: "299,-", 10: "This jug is sold out."}
    urls = [f"{A}{number}" for number in range(len(values))]
    for new, teaser in (({}, ("Mug", 9)), (changed, ("Jug", 30))):
        related = '<aside><p>Also:<p>Read on.<p><a href="http://x.com/{0}">{0}</a><p>${1}</aside>'.format(*teaser)
        for number, url in enumerate(urls):
            web[url] = page(url, extra=f"{place}{new.get(number, values[number])}{related}")
        project.night(*urls)
    assert project.mapping("SELECT url, inserted_text FROM page_changes WHERE run_id = 2") == {
        urls[number]: value for number, value in changed.items()
    }


def test_neither_another_encoding_nor_a_new_selector_is_a_change(web, project):
    html = page("café", extra="<div class=tip>A tip.</div>")
    web[A] = html
    project.run(A)
    web[A] = Reply(html.encode("latin-1"), headers={"Content-Type": "text/html; charset=iso-8859-1"})
    assert project.night() == {}
    project.set(crawl={"ignore_selectors": [".tip"]})
    assert project.night() == {}
    assert "tip" not in project.column("SELECT text FROM pages")[0]


def test_a_trial_harms_nothing(site, project, tmp_path):
    site["http://other.example/"] = page("other")
    assert project.night(hops=0) == {}
    assert project.night(seeds=project.write("other.txt", "other.example")) == {"http://other.example/": "new"}
    assert project.night(no_crawl=True) == {}
    assert project.column("SELECT title FROM pages") == ["other"]
    assert project.night(warc=write_warc(tmp_path / "old.warc", {A: page("long ago")})) == {A: "changed"}
    site[f"{A}p"] = page("p", text="Edited.")
    assert project.night(hops=1) == {f"{A}p": "changed"}
    assert project.night() == {f"{A}p": "changed"}
    assert project.column("SELECT trial FROM runs ORDER BY run_id") == [False, *[True] * 5, False]
    assert len(list(project.generations.iterdir())) == 1


def test_a_seed_list_that_answers_with_a_notice_changes_nothing(web, project):
    index = "<sitemapindex><sitemap><loc>http://a.example/1.xml</loc></sitemap></sitemapindex>"
    web[f"{A}i.xml"], web[f"{A}1.xml"] = index, f"<urlset><url><loc>{A}</loc></url><url><loc>{A}p</loc></url></urlset>"
    web[A] = page("a")
    project.run(seeds=f"{A}i.xml")
    web[f"{A}1.xml"] = CHALLENGE
    assert project.night() == {}
    web[f"{A}i.xml"] = CHALLENGE
    with pytest.raises(UserError, match="Nothing was changed"):
        project.run()


def test_a_portal_that_answers_for_every_host_publishes_nothing(web, project):
    web.otherwise = lambda request: page(request.path)
    project.run("a.example", "b.example", "c.example")
    web.otherwise = lambda request: page("Welcome to the hotel")
    with pytest.raises(UserError, match="one and the same page"):
        project.run()


def test_a_folder_with_no_files_remembers_its_flags(web, project, tmp_path):
    web[A], web[f"{A}p"] = page("a", "/p"), page("p")
    (tmp_path / "s.txt").write_text(A)
    project.run(seeds=tmp_path / "s.txt")
    web[A] = page("a")
    assert project.night()[f"{A}p"] == "out_of_reach"


def test_a_night_without_network_publishes_nothing(site, project):
    site["http://c.example/"] = page("c")
    project.run(A, "b.example", "c.example")
    site.dead_hosts |= {"a.example", "b.example"}
    with pytest.raises(UserError, match="2 of the 3 hosts that answered last time are unreachable"):
        project.run()
    site.dead_hosts.clear()
    assert project.night() == {}
    assert project.column("SELECT status FROM runs ORDER BY run_id") == [
        "completed",
        "completed",
        "failed",
        "completed",
    ]


def test_after_a_deadline_the_pages_that_waited_longest_go_first(web, project):
    web[A] = page("a", *(f"/{number}" for number in range(12)))
    web.otherwise = lambda request: page(request.path)
    project.run(A)
    project.set(crawl={"delay_s": 0.2, "max_hours": 1.2 / 3600})
    nights = []
    for _ in range(2):
        web.log.clear()
        assert project.night() == {}
        nights.append(set(web.asked))
    assert project.column("SELECT count(*) FROM pages WHERE failing_since IS NULL") == [13]
    assert all(nights)
    assert not nights[0] & nights[1]


def test_in_small_batches_every_change_is_found_and_past_texts_outlast_a_move_and_new_code(project, monkeypatch):
    monkeypatch.setattr("crawl_classify.flows.stages.changes._PAGES_A_ROUND", 3)
    monkeypatch.setattr("crawl_classify.features.changes.change_file._BATCH_PAGES", 2)
    monkeypatch.setattr("crawl_classify.store.columns.BATCH_ROWS", 4)

    def night(origin, extra=""):
        pages = {f"{origin}{number}": page(f"p{number}", extra=extra) for number in range(7)}
        return project.night(warc=write_warc(project.folder / "a.warc", pages))

    def first_texts():
        return project.mapping("SELECT title, text FROM pages_at(1)")

    night(A)
    texts, added = first_texts(), "A sentence that every page has gained."
    assert night(A, f"<p>{added}</p>") == {f"{A}{number}": "changed" for number in range(7)}
    assert project.column("SELECT inserted_text FROM page_changes WHERE run_id = 2") == [added] * 7
    assert night("https://a.example/", f"<p>{added}</p>") == {}
    assert first_texts() == texts
    monkeypatch.setattr("crawl_classify.store.generations.code_version", lambda: "another")
    project.run(no_crawl=True)
    assert first_texts() == texts
    assert project.column("SELECT count(*) FROM internal.past_texts") == [7]
