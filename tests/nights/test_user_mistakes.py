"""A user's mistakes lose nothing: short seed lists, trials, partial backups. And `forget` leaves nothing."""

import shutil

import pytest
from kit import Reply, command, page, prose, redirect, write_warc
from kit.stored import everything_stored

from crawl_classify.store.errors import UserError
from crawl_classify.store.label_origins import LabelOrigins

A, B = "http://a.example/", "http://b.example/"
URLS = [f"{A}{number}" for number in range(22)]


def sitemap(urls):
    return f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</urlset>"


@pytest.mark.parametrize("remote", [False, True])
def test_a_crawl_that_loses_most_pages_waits_for_accept_loss(web, project, alerts, backbone_only, remote):
    def run(urls, **flags):
        web[f"{B}map.xml"] = sitemap(urls)
        return project.run(seeds=f"{B}map.xml", **flags) if remote else project.run(*urls, **flags)

    web.update({url: page(url) for url in URLS})
    run(URLS)
    short = [*URLS[:2], f"{A}broken"]
    web[f"{A}broken"] = Reply("", 403)
    for text in ("first", "second"):
        web[URLS[0]] = page(URLS[0], text=prose(text))
        with pytest.raises(UserError, match=r"lose 20 of the last night's 22 pages.*--accept-loss"):
            run(short)
    assert (project.column("SELECT count(*) FROM pages"), "--accept-loss" in alerts[0]) == ([22], True)
    web.log.clear()
    run(short, accept_loss=True)
    assert web.log == []
    assert project.column("SELECT main_text LIKE ? FROM pages ORDER BY url", f"%{prose('second')}") == [True, False]


def test_a_host_that_loses_most_pages_is_named(web, project, alerts, backbone_only):
    web.otherwise = lambda request: page(request.path)
    others = [url.replace(A, B) for url in URLS]
    project.run(*URLS, *others)
    project.run(*URLS[:2], *others)
    assert "a.example lost 20 of its 22 pages" in alerts[0]


@pytest.fixture
def labelled(web, project):
    """One night with labels in seeds.csv, an export, and a suspect change in a second."""
    for number, url in enumerate(URLS[:8]):
        web[url] = page(url, text=prose(url, subject=f"subject {number % 2}"))
    project.set(exports={"dataset": "out.jsonl"})
    project.run(f"{URLS[0]},Even", f"{URLS[1]},Odd", *URLS[2:8])
    web[URLS[7]] = "<h1>Hacked by Team X</h1>"
    project.run()
    return project


def topics(project):
    return project.mapping("SELECT url, best_topic FROM page_topics WHERE url <> ?", URLS[7])


def test_other_labels_are_a_trial_that_ends_with_the_run(labelled):
    project, export = labelled, labelled.folder / "out.jsonl"
    before, exported = topics(project), export.read_bytes()
    tried = project.write("try.csv", f"url,label\n{URLS[0]},Tried\n")
    spam = project.write("spam.csv", "host,label\na.example,spam\n")
    for flags in ({"labels": tried, "no_crawl": True}, {"spam_labels": spam, "no_crawl": True}, {"labels": tried}):
        assert "a trial" in project.run(**flags)
        assert export.read_bytes() == exported
    assert "Tried" in topics(project).values()
    assert "a trial" not in project.run(no_crawl=True)
    assert topics(project) == before


def test_a_trial_keeps_the_projects_labels_and_one_command_ends_it(web, labelled):
    project, before = labelled, topics(labelled)
    assert "--end-trial" in project.run(seeds=project.write("two.txt", f"{URLS[2]}\n{URLS[3]}"), hops=0)
    assert topics(project) == {URLS[2]: "Even", URLS[3]: "Odd"}
    project.run(no_crawl=True)
    assert topics(project) == {URLS[2]: "Even", URLS[3]: "Odd"}
    web.log.clear()
    project.run(no_crawl=True, end_trial=True)
    assert (topics(project), web.log) == (before, [])
    assert project.column("SELECT url FROM results WHERE vandalism_score > 0.5") == [URLS[7]]


def test_no_crawl_says_what_needs_a_crawl_and_keeps_the_nights_alerts(labelled, alerts):
    project = labelled
    assert "need a crawl" not in project.run(no_crawl=True)
    project.set(crawl={"deny_domains": ["a.example"]})
    summary = project.run(*URLS[1:8], B, no_crawl=True)
    assert f"1 new seed ({B}), 1 removed seed ({URLS[0]}), [crawl] deny_domains" in summary
    assert "claims a break-in" in str(project.sql("FROM run_notes WHERE kind = 'attention'"))
    assert alerts == []


def test_the_results_alone_are_enough_to_go_on(web, project, vandalism_only):
    web[A], web[f"{A}hub"] = page("home", "/hub", "/p", "/q"), page("hub", "/behind")
    web.otherwise = lambda request: page(request.path, extra='<script src="//stats.example/s.js"></script>')
    project.run(A)
    for name in ("results.duckdb", ".state/inputs.json"):
        (project.folder / name).unlink()
    shutil.rmtree(project.page_store)
    assert project.column("SELECT count(*) FROM pages") == [5]
    assert "a trial" in project.run(hops=0)
    with pytest.raises(UserError, match="lacks 4 stored pages"):
        project.run(no_crawl=True, end_trial=True)
    web[f"{A}p"], web[f"{A}hub"] = "<h1>Hacked by Team X</h1>", Reply("", 503, {"Retry-After": 0})
    assert project.night() == {f"{A}p": "changed"}
    assert project.column("SELECT url FROM suspect_changes") == [f"{A}p"]
    assert project.column("SELECT count(*) FROM pages") == [5]
    assert "lacks" in project.column("SELECT text FROM run_notes WHERE kind = 'attention'")[0]


def test_forget_erases_what_a_site_said_at_its_old_address(web, project):
    web[A], web["http://c.example/"] = page("Quokka", text=prose("quokka")), page("c")
    project.run(A, "c.example")
    web[B], web[A] = web[A], redirect(B, 301)
    project.run()
    command("forget", "b.example", "--project", project.folder)
    assert not any(b"quokka" in data.lower() for data in everything_stored(project.folder))


def test_forget_erases_a_host_and_a_page_everywhere_and_keeps_them_out(web, project, tmp_path):
    others = [url.replace(A, B) for url in URLS]
    web[A], web["http://c.example/"] = page("home", *URLS[:6], *others), page("c", "/old", "/other")
    web["http://c.example/old"], web["http://c.example/other"] = redirect("/private"), page("other")
    web.update({url: page(url, text=prose(url, subject="b")) for url in others})
    secret = [*URLS[:6], "http://c.example/private"]
    project.set(retention={"generations": 3}, exports={"dataset": "out.jsonl"})
    for night in ("one", "two"):
        web.update(
            {
                url: page("Quokka wombat", "/quokka", text="quokka wombat " * 5 + prose(url + night, subject="a"))
                for url in secret
            }
        )
        project.run(f"{A},Animals", "c.example,Other")
    project.run(hops=0)
    LabelOrigins(project).update({url: ["proposal quokka", "Animals"] for url in secret} | {B: ["cluster 1", "Other"]})
    done = command("forget", "www.A.example", "http://c.example/old", "--project", project.folder)
    assert "Erased 8 pages" in done.stderr
    assert LabelOrigins(project).pages(dict.fromkeys(secret, "Animals") | {B: "Other"}) == {"cluster 1": [B]}
    assert not any(b"quokka" in data.lower() for data in everything_stored(project.folder))
    remaining = {"http://c.example/", "http://c.example/other", *others}
    assert set(project.column("SELECT url FROM page_history UNION SELECT url FROM page_changes")) == remaining
    web.log.clear()
    assert set(project.night().values()) == {"out_of_reach"}
    assert sorted(web.asked) == ["http://c.example/", "http://c.example/other"]
    assert project.column("SELECT outcome FROM fetches WHERE url = ?", A) == ["forgotten"]
    project.run(warc=write_warc(tmp_path / "a.warc", {URLS[0]: web[URLS[0]], B: page("b")}))
    assert not any(b"quokka" in data.lower() for data in everything_stored(project.folder))
