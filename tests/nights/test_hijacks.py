"""Where a page leads its visitor, and which page an address is an alias of."""

import pytest
from kit import command, page, prose, redirect

CASINO, PLAIN, SPAM = "http://casino.example/", "http://plain.example/", "http://pills.example/"
TEXT = prose("herons", 120)
LINK = '<p><a href="{}">Download the guide</a></p>'
MENU = '<nav hidden><a href="/a">About</a> <a href="/b">Birds</a> <a href="/c">Club</a> <a href="{}">Shop</a></nav>'


def heron(extra="", head=""):
    return page("Heron", text=TEXT, head=head, extra=extra)


def refresh(url):
    return f'<meta http-equiv="refresh" content="0; url={url}">'


LINKED = heron(LINK.format("http://friend.example/"))
ALARMS = {
    "link-to-spam": (LINKED, heron(LINK.format(SPAM + "deep/page"))),
    "link-to-casino": (LINKED, heron(LINK.format(CASINO))),
    "link-through-shortener": (LINKED, heron(LINK.format("http://short.example/x"))),
    "rotating-link-to-spam": (
        heron('<aside><a href="http://friend.example/">Cats</a></aside>'),
        heron(f'<aside><a href="{SPAM}">Owls</a></aside>'),
    ),
    "refresh": (heron(), heron(head=refresh(PLAIN))),
    "script-alone": (heron(), f"<script>location.href='{PLAIN}'</script>"),
    "frame": (heron(), heron(f'<iframe src="{PLAIN}"></iframe>')),
    "handler": (heron(), heron(f"""<img src="x" onerror="location='{PLAIN}'">""")),
    "hidden-handler": (heron(), heron("""<img src="x" onerror="eval(atob('eA=='))">""")),
    "form": (heron('<form action="/pay"></form>'), heron(f'<form action="{PLAIN}"></form>')),
    "redirect": (heron(), redirect(PLAIN)),
    "redirect-within-site": (heron(), redirect("/slots")),
    "redirect-to-nothing": (heron(), redirect("http://nowhere.example/")),
}
CHANGES = {
    "link-moved": (LINKED, heron(LINK.format(PLAIN))),
    "video": (heron(), heron('<iframe src="https://www.youtube.com/embed/1"></iframe>')),
    "refresh-to-itself": (heron(), page("Moved", text="We have moved.", head=refresh("http://new.example/"))),
    "redirect-to-itself": (heron(), redirect("http://new.example/", 301)),
    "redesign": (heron(), heron(MENU.format("http://shop.example/") + '<script src="//cdn.example/a.js"></script>')),
}


def test_a_new_way_to_another_site_is_a_change_and_an_alarm_if_that_is_spam_or_unlike(web, project, vandalism_only):
    cases = {f"http://{name}.example/": case for name, case in (ALARMS | CHANGES).items()}
    web[CASINO] = page("Win", text="Casino jackpot, poker and roulette.")
    web[PLAIN], web["http://new.example/"], web["http://short.example/x"] = page("plain"), heron(), redirect(SPAM)
    web["http://redirect-within-site.example/slots"] = page("Win", text="Casino jackpot, poker and roulette. " * 80)
    project.write(project.spam_labels, "host,label\npills.example,spam\n")
    for side in (0, 1):
        web.update({url: case[side] for url, case in cases.items()})
        changes = project.night(*cases)
    assert {url for url, change in changes.items() if change == "changed"} == set(cases)
    assert set(project.column("SELECT url FROM suspect_changes")) == {f"http://{name}.example/" for name in ALARMS}
    query = "SELECT new_destinations FROM page_changes WHERE run_id = 2 AND url = 'http://link-moved.example/'"
    assert project.column(query) == [[PLAIN]]


@pytest.mark.parametrize("page_url", ["http://a.example/", "http://a.example/en/"])
def test_a_hijacked_page_keeps_its_label_and_the_hijacker_gets_nothing(
    web, project, alerts, days, page_url, only_stages
):
    only_stages("topics", "vandalism")
    seed, labels = "http://a.example/", "SELECT url, label FROM page_topics WHERE label NOTNULL"
    web[seed], web[CASINO], web["http://a.example/p"] = redirect("/en/"), page("casino"), page("p")
    web[page_url] = page("Heron", "/p", text=TEXT)
    project.run(f"{seed},Birds")
    good, web[seed] = web[seed], redirect(CASINO)
    assert project.night() == {page_url: "changed", CASINO: "new"}
    assert project.night() == {}
    assert project.mapping(labels) == {page_url: "Birds"}
    assert project.column("SELECT drop_reason FROM results WHERE url = ?", CASINO) == ["hijack"]
    assert ["redirects to casino.example" in alert for alert in alerts] == [True]
    web[seed] = good
    assert project.night() == {page_url: "changed", CASINO: "out_of_reach"}
    assert not project.sql("FROM suspect_changes")
    web[seed] = redirect(CASINO)
    project.run()
    days.pass_(7)
    assert project.night()[page_url] == "out_of_reach"
    assert (project.mapping(labels), project.column("SELECT url FROM results WHERE keep")) == ({}, [])


def add_site(web, origin, pages=24):
    web[f"{origin}/"] = page("home", *(f"/{number}" for number in range(pages)))
    for number in range(pages):
        web[f"{origin}/{number}"] = page(f"Page {number}", text=prose(number + 1, subject=f"subject {number % 2}"))


@pytest.mark.parametrize("shown_by", ["a redirect", "the same content"])
def test_a_site_that_gains_www_keeps_history_labels_and_clusters(web, project, shown_by, only_stages):
    only_stages("topics", "clusters", "vandalism")
    old, new = "http://a.example", "http://www.a.example"
    add_site(web, old)
    project.write(project.topic_labels, f"url,label\n{old}/0,Even\n{old}/1,Odd\n")
    project.run(old.replace("//", "//me:HUSH@"))
    state = "SELECT title, cluster_id, label, first_seen FROM pages JOIN page_clusters USING (url) "
    state += "JOIN page_topics USING (url) WHERE url NOT LIKE '%/5' ORDER BY title"
    before = project.sql(state)
    web.reset()
    add_site(web, new)
    web[f"{new}/5"] = "<h1>Hacked by Team X</h1>"
    if shown_by == "a redirect":
        web[f"{old}/"] = redirect(f"{new}/", 301)
    else:
        project.write(project.seeds, new)
    assert project.night() == {f"{new}/5": "changed"}
    assert project.column("SELECT url FROM suspect_changes") == [f"{new}/5"]
    assert not any("Authorization" in entry.headers for entry in web.log if "www." in entry.url)
    assert project.column("SELECT text FROM pages_at(1) WHERE url = ?", f"{new}/5")[0].startswith("Page 5")
    assert project.night() == {}
    assert project.sql(state) == before
    assert f"{new}/3" in command("explain", f"{old}/3", "--project", project.folder).stdout


def test_a_label_follows_only_to_the_same_page(web, project):
    add_site(web, "http://a.example", 4)
    add_site(web, "http://b.example", 1)
    web["http://c.example/"] = page("c")
    rows = ["a.example/0,Renamed", "a.example/1,Removed", "b.example/0,Elsewhere", "c.example,Other site"]
    project.write(project.topic_labels, "\n".join(["url,label", *rows]))
    project.run("a.example", "b.example", "c.example")
    web["http://a.example/new"], web["http://a.example/0"] = web["http://a.example/0"], redirect("/new", 301)
    web["http://a.example/1"], web["http://b.example/"] = redirect("/", 301), redirect("http://d.example/", 301)
    add_site(web, "http://d.example", 1)
    web["http://www.c.example/"] = page("not c")
    labels = "SELECT url, label FROM page_topics WHERE label NOTNULL"
    for _ in range(2):
        project.run("a.example", "b.example", "www.c.example")
        assert project.mapping(labels) == {"http://a.example/new": "Renamed", "http://d.example/0": "Elsewhere"}
        web["http://a.example/new"] = page("rewritten")
