"""Which pages a crawl takes."""

import random
from collections import Counter

import pytest
from kit import Reply, page, redirect

pytestmark = pytest.mark.usefixtures("backbone_only")


def hops(project):
    return project.mapping("SELECT url, hop FROM pages")


def test_a_slow_seed_still_gives_the_shortest_distance(web, project):
    web["http://s1.example/"] = Reply(page("s1", "http://x.example/"), delay_s=1.5)
    web["http://s2.example/"] = page("s2", "http://m.example/")
    web["http://m.example/"] = page("m", "http://x.example/")
    web["http://x.example/"] = page("x", "/y")
    web["http://x.example/y"] = page("y", "/z")
    project.run("s1.example", "s2.example")
    assert hops(project) == {
        **{"http://s1.example/": 0, "http://s2.example/": 0, "http://m.example/": 1},
        **{"http://x.example/": 1, "http://x.example/y": 2},
    }
    assert max(Counter(web.asked).values()) == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_random_web_gives_the_pages_of_a_breadth_first_search(web, project, seed):
    draw = random.Random(seed)
    urls = [f"http://h{draw.randrange(6)}.example/{number}" for number in range(150)]
    links = {url: draw.sample(urls, 3) for url in urls}
    for url in urls:
        web[url] = Reply(page(url, *links[url]), delay_s=draw.choice([0, 0, 0.05]))
    expected = dict.fromkeys(urls[:3], 0)
    for hop in (1, 2, 3):
        expected = {target: hop for url in expected for target in links[url]} | expected
    project.set(crawl={"hops": 3})
    project.run(*urls[:3])
    assert hops(project) == expected
    assert sorted(web.asked) == sorted(expected)
    assert set(project.sql("SELECT source_url, target_url FROM links")) == {
        (url, target) for url in expected for target in links[url] if target != url
    }


def test_redirects_cost_no_hop_and_links_and_labels_count_for_the_final_page(web, project):
    def wants_cookie(request):
        return page("c") if "k=v" in request.headers.get("Cookie", "") else redirect("/c", Set_Cookie="k=v")

    web["http://a.example/"] = page("a", "/c", "/one", "/two", "/loop1")
    web["http://a.example/c"] = wants_cookie
    web["http://a.example/one"] = web["http://a.example/two"] = redirect("http://b.example/final")
    web["http://b.example/final"] = page("final")
    web["http://a.example/loop1"], web["http://a.example/loop2"] = redirect("/loop2"), redirect("/loop1")
    project.write("labels/topics.csv", "url,label\nhttp://a.example/one,Final\n")
    summary = project.run("a.example")
    assert hops(project) == {"http://a.example/": 0, "http://a.example/c": 1, "http://b.example/final": 1}
    assert project.outcomes()["http://a.example/loop1"] == "redirect_loop"
    assert project.column("SELECT final_url FROM fetches WHERE outcome = 'redirect'") == ["http://b.example/final"] * 2
    assert project.column("SELECT count(*) FROM links WHERE target_url = 'http://b.example/final'") == [1]
    assert "never fetched" not in summary


def test_spellings_of_one_address_are_one_page(web, project):
    spellings = ["http://XN--BCHER-KVA.example:80/p", "http://bücher.example/p#top", "//bücher.example/p?utm_source=x"]
    web["http://a.example/"] = page("a", *spellings, "http://bücher.example/p;jsessionid=A1")
    web["http://xn--bcher-kva.example/p"] = page("p")
    project.run("A.example:80")
    assert sorted(web.asked) == sorted(hops(project)) == ["http://a.example/", "http://xn--bcher-kva.example/p"]
    assert project.mapping("SELECT url, final_url FROM fetches")["A.example:80"] == "http://a.example/"


def test_links_resolve_as_in_a_browser(web, project):
    extra = '<map><area href="area"></map><iframe src="frame"></iframe>'
    head = '<base href="/deep/"><meta http-equiv="refresh" content="9; url=refresh">'
    web["http://a.example/"] = page(
        "a",
        "http://[bad",
        "http://;jsessionid=1/",
        "good",
        "mailto:x@a.example",
        "file:///etc/passwd",
        head=head,
        extra=extra,
    )
    project.run("a.example")
    assert sorted(url for url in web.asked[1:] if "a.example" in url) == [
        f"http://a.example/deep/{name}" for name in ("area", "frame", "good", "refresh")
    ]


def test_deny_lists_match_whole_segments_and_do_not_apply_to_seeds(web, project):
    followed = ["/shared/", "/login-tutorial", "/auth/login/package.html"]
    web["http://a.example/login"] = page("a", *followed, "/x/login", "/signup/?next=1", "http://www.facebook.com/x")
    web.otherwise = lambda request: page(request.path)
    project.run("a.example/login")
    assert sorted(hops(project)) == sorted(f"http://a.example{path}" for path in ["/login", *followed])
    assert Counter(project.outcomes().values()) == {"ok": 5, "denied_url": 2, "denied_domain": 1}


@pytest.mark.parametrize(
    ("settings", "hosts"),
    [
        ({"scope": "seed-sites"}, ["a.example", "www.a.example"]),
        ({"allow_domains": ["B.example"]}, ["a.example", "b.example", "sub.b.example"]),
        ({"deny_domains": ["b.example", "a.example"]}, ["a.example", "notb.example"]),
    ],
)
def test_scope(web, project, settings, hosts):
    others = ["www.a.example", "b.example", "sub.b.example", "notb.example"]
    web["http://a.example/"] = page("a", *(f"http://{host}/" for host in others))
    web.otherwise = lambda request: page(request.path)
    project.set(crawl=settings)
    project.run("a.example")
    assert project.column("SELECT host FROM pages ORDER BY host") == hosts


def test_a_cap_takes_lower_hops_first_shares_fairly_and_keeps_the_same_pages(web, project):
    web["http://big.example/"] = page("big", *(f"/{number}" for number in range(300)))
    web["http://small.example/"] = page("small", *(f"/{number}" for number in range(8)))
    web.otherwise = lambda request: page(request.path, f"{request.path}/deeper")
    project.set(crawl={"max_pages": 22})
    summary = project.run("big.example", "small.example")
    first = hops(project)
    assert Counter(first.values()) == {0: 2, 1: 20}
    assert project.mapping("SELECT host, count(*) FROM pages GROUP BY host") == {"big.example": 13, "small.example": 9}
    assert "max_pages = 22" in summary
    web["http://big.example/"] = page("big", *(f"/{number}" for number in range(400)))
    project.run()
    assert hops(project) == first


def test_endless_calendars_and_paths_meet_caps_that_are_named(web, project):
    web["http://cal.example/"] = page("calendar", *(f"/day?d={day}" for day in range(5000)))
    web.otherwise = lambda request: page(request.path, *(["more/"] if "grow" in request.path else []))
    project.set(crawl={"hops": 30, "max_pages_per_host": 25})
    project.run("cal.example", "grow.example")
    counts = project.mapping("SELECT outcome, count(*) FROM fetches WHERE NOT alias GROUP BY outcome")
    assert counts == {"ok": 30, "max_pages_per_host": 4976, "max_path_depth": 1}
