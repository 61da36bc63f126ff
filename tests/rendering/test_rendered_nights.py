"""Rendering in whole runs."""

import gzip
import time
from pathlib import Path

import pytest
from kit import Reply, command, page, prose
from kit.processes import all_ended, background, wait_for

from crawl_classify.flows.stages.crawl import rendering
from crawl_classify.store.errors import UserError

APP, BLOG, PLAIN, CDN = (f"http://{name}.example/" for name in ("app", "blog", "plain", "cdn"))
SCRIPT = f"<script src={CDN}fill.js></script>"
SHELL = f"<!doctype html><title>App</title><div id=root></div>{SCRIPT}"
FILL = """fetch(location.pathname + 'data', {method: 'POST', body: 'query'})
    .then((answer) => answer.ok ? answer.text() : '<p>Sorry, try later.')
    .then((html) => document.querySelector('div[id]').innerHTML = html)"""


def script(code):
    return Reply(code, headers={"Content-Type": "text/javascript"})


def rendered(project):
    return project.column("SELECT url FROM pages WHERE rendered ORDER BY url")


@pytest.fixture
def sites(web):
    """An app, and an article to which a script adds comments."""
    web[f"{CDN}fill.js"] = script(FILL)
    web[APP], web[f"{APP}data"] = SHELL, f"<p>{prose('app')}</p><a href=/behind>More</a>"
    web[f"{APP}behind"] = page("Behind")
    web[BLOG], web[f"{BLOG}data"] = page("Blog", extra=f"<div id=comments></div>{SCRIPT}"), f"<p>{prose('comments')}"
    return web


def test_hosts_are_sampled_remembered_and_checked_again(chromium, sites, project, days, backbone_only):
    posts, articles = ([f"{host}{number}/" for number in range(count)] for host, count in ((BLOG, 2), (PLAIN, 9)))
    for url in posts:
        sites[url], sites[f"{url}data"] = page(url, extra=f"<div id=comments></div>{SCRIPT}"), f"<p>{prose(url + 'c')}"
    sites.update({url: page(url, extra="<script src=/count.js></script>") for url in articles})
    sites[f"{PLAIN}count.js"] = script("window.visits = 1")
    sites[f"{CDN}robots.txt"] = "User-agent: *\nDisallow: /denied.js"
    forbidden = f"<script src={CDN}denied.js></script><script src={sites.origin}/private.js></script>"
    sites[APP] = Reply(f"{SHELL}{forbidden}<footer>Café</footer>", headers={"Content-Type": "*/*", "Odd Name": "x"})
    wall = "http://wall.example/"
    sites[wall] = page("Just a moment...", text="Checking your browser.", extra="<script src=/solve.js></script>")
    project.set(crawl={"scope": "seed-sites", "deny_domains": ["cdn.example"]})

    summary = project.run(APP, wall, *posts, *articles)
    assert rendered(project) == [APP, *posts]
    assert "3 pages on 2 hosts rendered" in summary and "tried on 1 page to which it added nothing" in summary
    texts = project.mapping("SELECT url, text FROM pages")
    assert prose("app") in texts[APP] and prose(posts[1] + "c") in texts[posts[1]] and f"{APP}behind" in texts
    assert texts[APP].endswith("Café")
    assert not {f"{CDN}denied.js", "/private.js", f"{wall}solve.js"} & set(sites.asked)
    assert {entry.headers["User-Agent"].partition("/")[0] for entry in sites.log} == {"crawl-classify"}

    def requests_for_the_sample():
        sites.log.clear()
        project.run(*articles, accept_loss=True)
        return sites.asked.count(f"{PLAIN}count.js")

    project.run(no_crawl=True)
    assert requests_for_the_sample() == 0
    days.pass_(8)
    assert requests_for_the_sample() == 1


def test_rendering_alone_is_no_change_but_new_data_is(chromium, sites, project, vandalism_only, tmp_path):
    def night(render="auto"):
        project.set(crawl={"render": render})
        changes = project.night(APP, BLOG, f"{APP}behind")
        assert not [note for note in project.summary.notes if note.kind == "attention"]
        return changes

    night("never")
    assert "1 page needs a browser" in str(project.summary.notes)
    assert (night(), rendered(project)) == ({}, [APP, BLOG])
    assert project.column("SELECT text FROM pages_at(1) WHERE url = ?", APP) == [""]

    good = {url: sites[url] for url in (f"{APP}data", f"{BLOG}data")}
    sites.update(dict.fromkeys(good, Reply("", 503)))
    sites[BLOG] += "<!-- a token that differs each time -->"
    assert night() == {}
    assert project.column("SELECT url FROM pages WHERE failing_since NOTNULL AND length(text) > 400") == [APP, BLOG]

    sites.update(good)
    sites[f"{APP}data"] += "<p>A new paragraph about herons.</p>"
    assert night() == {APP: "changed"}
    assert project.column("SELECT inserted_text FROM page_changes WHERE change = 'changed'") == [
        "A new paragraph about herons."
    ]
    command("export", "warc", "--project", project.folder, "--output", tmp_path / "pages.warc.gz")
    assert SHELL.encode() in gzip.decompress((tmp_path / "pages.warc.gz").read_bytes())

    assert (night("never"), rendered(project)) == ({}, [APP])
    sites[BLOG] = sites[BLOG].replace("<ul>", "<p>An edit on the night when rendering returns.</p><ul>")
    assert night("always") == {BLOG: "changed"}
    assert rendered(project) == [APP, f"{APP}behind", BLOG]
    assert project.column("SELECT inserted_text FROM page_changes WHERE change = 'changed' AND url = ?", BLOG) == [
        "An edit on the night when rendering returns."
    ]


def test_a_copy_that_lost_its_scripts_text_is_accepted_after_a_week(chromium, sites, project, days, backbone_only):
    project.run(BLOG)
    sites[f"{BLOG}data"] = Reply("", 404)
    held = "SELECT failing_since NOTNULL, contains(text, ?) FROM pages"
    project.run()
    assert project.sql(held, prose("comments")) == [(True, True)]
    days.pass_(7 - 1 / 24)  # A night may start a little earlier than the one a week before.
    project.run()
    assert project.sql(held, prose("comments")) == [(False, False)]


def test_without_the_extra_the_summary_says_what_to_install(sites, project, monkeypatch, backbone_only):
    monkeypatch.setattr(rendering, "find_spec", lambda name: None)
    assert "1 page needs a browser to show any text: install the extra" in project.run(APP, BLOG)
    assert sorted(sites.asked) == [APP, BLOG]
    project.set(crawl={"render": "always"})
    with pytest.raises(UserError, match=r"\[browser\]"):
        project.run()


def test_a_sample_whose_scripts_cannot_change_it_starts_no_browser(web, project, backbone_only):
    web[PLAIN] = page("Plain", extra="<div id=advert></div><script src=gone.js></script><script src=n.js></script>")
    web[f"{PLAIN}n.js"] = script("fetch('/counted')")
    assert "tried on 1 page to which it added nothing" in project.run(PLAIN)
    assert web.asked == [PLAIN, PLAIN, f"{PLAIN}gone.js", f"{PLAIN}n.js"]


def test_a_killed_run_leaves_no_browser_and_no_files(chromium, sites, project, tmp_path):
    sites[f"{APP}data"] = lambda request: time.sleep(20)
    sites[f"{CDN}fill.js"] = script(f"{FILL}; fetch('/started')")
    project.write("seeds.csv", APP)
    with background(tmp_path / "log", "crawl-classify", "run", "--project", project.folder) as run:
        wait_for(lambda: f"{APP}started" in sites.asked)
        members = run.children(recursive=True)
        (folder,) = (Path(member.cmdline()[-1]) for member in members if member.name() == "sh")
        assert any(folder.iterdir()) and any("chrom" in member.name() for member in members)
        run.kill()
        wait_for(lambda: all_ended(members) and not folder.exists(), 15)


def test_a_blanked_page_that_keeps_its_scripts_is_a_change_and_an_empty_app_an_outage(web, project, vandalism_only):
    project.set(crawl={"render": "never"})
    for text in (prose(1, 120), ""):
        web[BLOG], web[APP] = (f"<title>Home</title><div id={name}>{text}</div>{SCRIPT}" for name in ("post", "root"))
        changes = project.night(APP, BLOG)
    assert changes == {BLOG: "changed"}
