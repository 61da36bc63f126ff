"""The review page on projects of its own: learning, the command, and runs of each kind."""

import os
import pty
import re
import signal
import stat
import subprocess
from pathlib import Path

import httpx
import pytest
from kit import command, page, prose, write_warc
from kit.accessibility import accessibility_faults
from kit.project import COMMAND
from kit.review import TOKEN, click, load, open_item, press, serving, shown, topic_labels
from kit.wiki import ARTICLE, VANDALISED, as_csv
from playwright.sync_api import expect

from crawl_classify.cli import main

expect.set_options(timeout=120_000)


@pytest.fixture
def review(tab, copy):
    with serving(copy) as address:
        yield load(tab, address)


def test_spam_and_vandalism_are_labelled_and_learnt(review, copy, new_tab):
    other = load(new_tab(), review.url)
    partly_spam = open_item(review, "spam")
    press(review, "s")
    host = open_item(review, "spam", 1)
    press(review, "n")
    url = open_item(review, "change")
    press(review, "r")
    assert copy.edit_labels.read_text() == f"edit_id,label,wiki\n{url},regular,run-2\n"
    click(review.locator("#typical li a").first)
    expect(review.locator("#aside #card")).to_be_visible()
    typical = review.locator("#card").get_attribute("data-item")
    press(review, "s")
    open_item(review, "proposal")
    press(review, "t", *"Bkies", "Enter")
    proposed, typed_on = topic_labels(copy), open_item(review, "topic")
    click(review.locator("#learn"))
    press(review, "t", *"Ho")
    expect(review.locator("#learnt")).to_contain_text("dropped: spam")
    press(review, *"rses", "Enter")
    assert topic_labels(copy) == proposed | {typed_on: "Horses"}
    (cluster,) = copy.column("SELECT mode(cluster_id) FROM results WHERE topic = 'Bkies'")
    review.locator(f'[data-adopt="cluster"][value="{cluster}"]').click()  # The proposal itself is gone.
    press(review, "t", *"Bikes", "Enter")
    assert topic_labels(copy) == dict.fromkeys(proposed, "Bikes") | {typed_on: "Horses"}
    review.locator("#pages-table input").fill(typical)  # The report is the new one, and works.
    expect(review.locator("#pages-table tbody")).to_contain_text("spam")
    assert copy.sql("SELECT label FROM host_spam WHERE host = ?", host) == [("nonspam",)]
    assert copy.sql("SELECT drop_reason, spam_score FROM results WHERE url = ?", typical) == [("spam", 1)]
    reasons = copy.column("SELECT drop_reason FROM results WHERE host = ?", partly_spam)
    assert reasons.count("spam") == 1 < len(reasons)
    assert partly_spam not in copy.column("SELECT item FROM review_queue")
    assert url not in copy.column("SELECT url FROM suspect_changes")

    stale = other.locator('[data-adopt="proposal"]').first  # Its number now belongs to another proposal.
    name = stale.locator("..").locator("h3, h4").inner_text()
    click(stale)
    expect(other.locator("#card h2")).to_have_text(name)
    press(other, "Escape")
    other.evaluate("dispatchEvent(new Event('focus'))")
    expect(other.locator("#topics")).to_contain_text("Bkies")


def test_from_no_labels_to_a_classifier(tab, project, tmp_path):
    subjects = {f"http://s{n % 5}.example/{subject}{n}": subject for subject in "abc" for n in range(45)}
    pages = {url: page(prose(url, 3, subject), text=prose(url, 80, subject)) for url, subject in subjects.items()}
    project.run(warc=write_warc(tmp_path / "pages.warc", pages))
    with serving(project) as address:
        load(tab, address)
        expect(tab.locator("#card .question")).to_contain_text("Make this a topic?")
        for _ in range(3):
            press(tab, "Enter")
        project.write(project.spam_labels, "host,label\ns1.example,perhaps\n")
        press(tab, "l")
        expect(tab.locator("#toast")).to_contain_text(re.compile("Learning failed.*line 2"))
        project.spam_labels.unlink()
        press(tab, "l")
        expect(tab.locator("#learnt")).to_be_visible()
    found = project.mapping("SELECT url, topic FROM page_topics WHERE label IS NULL AND topic IS NOT NULL")
    assert len(found) >= 65 and len({(subjects[url], topic) for url, topic in found.items()}) == 3

    before = topic_labels(project)
    with serving(project) as address:  # A group is renamed after learning and a restart, too.
        load(tab, address).locator('[data-adopt="cluster"]').first.click()
        press(tab, "t", *"Renamed", "Enter")
    after = topic_labels(project)
    assert after.keys() == before.keys() and len(set(after.values())) == 3 and "Renamed" in after.values()


def test_a_topic_that_is_described_in_the_page_finds_its_pages(tab, project, only_stages):
    only_stages("topics")
    subjects = {f"http://s{n % 5}.example/{n}": "abc"[n % 3] for n in range(60)}
    pages = {url: page("Page", text=prose(url, 80, subject)) for url, subject in subjects.items()}
    project.run(warc=write_warc(project.folder / "pages.warc", pages))
    with serving(project) as address:
        press(load(tab, address), "d")
        for subject in "abc":
            tab.locator("#described-topic").fill(subject)
            tab.locator("#description").fill(prose(0, 8, subject))
            press(tab, "Enter")
        press(tab, "Escape", "l")
        expect(tab.locator("#learnt")).to_be_visible()
    assert project.mapping("SELECT url, best_topic FROM page_topics") == subjects and not topic_labels(project)


def test_a_suggested_seed_is_added_or_refused_with_one_key(tab, project, web, only_stages):
    only_stages("topics", "search")
    site, names = "http://site.example", [f"p{number}" for number in range(7)]
    for name in names:
        links = f"/{name}-more", *(f"/{name}-{number}" for number in range(9)), "http://new.example/in"
        web[f"{site}/{name}"] = page(name, *links, text=prose(name, 80, "lava"))
        web[f"{site}/{name}-more"] = page("More", text=prose(name + "+", 80, "lava"))
    web[f"{site}/"] = page("Start", *names, text=prose("start", 80, "lava"))
    project.set(crawl={"hops": 1})
    before = f"Link;Topic;Note\r\n{site}/;lava;mine\r\n".encode()
    own = project.write("my seeds.csv", before)
    project.run(seeds=own)
    with serving(project) as address:
        load(tab, address)
        url = open_item(tab, "seed")
        expect(tab.locator("#card")).to_contain_text("Leads to pages not yet reached")
        press(tab, "a")
        assert own.read_bytes() == before + f"{url};;\r\n".encode() and not project.seeds.exists()
        press(tab, "u")
        assert own.read_bytes() == before and shown(tab) == url
        press(tab, "a")

        table = tab.locator("#seed_suggestions-table")
        table.locator("input").fill("new.example")
        expect(table.locator("tbody tr")).to_have_count(1)
        table.locator("[data-adopt]").click()
        expect(tab.locator("#card")).to_contain_text("Add this host")
        press(tab, "x")
        assert project.refused_seeds.read_text().splitlines()[1:] == ["new.example"]
        load(tab, address)
        assert sorted(tab.locator("#queue .answered small").all_inner_texts()) == ["✓ added", "✓ refused"]
    project.run()
    assert project.column("SELECT hop FROM pages WHERE url = ?", f"{url}-more") == [1]
    assert not {url, "http://new.example/in"} & set(project.column("SELECT url FROM seed_suggestions"))

    project.run(hops=0)
    with serving(project) as address:
        expect(load(tab, address).locator("#about-run")).to_contain_text("trial")
        press(tab, "/", *"start", "Enter")
        press(tab, "Enter", "Space", "o")
    assert topic_labels(project) == {f"{site}/": "none"}


def test_a_hundred_topics_leave_room_for_the_page_and_its_likeliest_topic_has_a_key(tab, project, only_stages):
    only_stages("topics")
    subjects = {f"http://s{n}.example/{topic}": f"Topic {topic}" for topic in range(100) for n in range(3)}
    pages = {url: page("Page", text=prose(url, 60, subject)) for url, subject in subjects.items()}
    labels = {url: subject for url, subject in subjects.items() if "//s2." not in url}
    project.write(project.topic_labels, "".join(f"{url},{label}\n" for url, label in labels.items()))
    project.run(warc=write_warc(project.folder / "pages.warc", pages))
    with serving(project) as address:
        url = open_item(load(tab, address), "topic")
        assert tab.locator("#topic-names option").count() == 100 and tab.locator("#card-topics button").count() <= 12
        expect(tab.locator("#card .stored")).to_be_in_viewport()
        likeliest = project.sql("SELECT best_topic, runner_up FROM page_topics WHERE url = ?", url)[0]
        assert set(likeliest) <= set(tab.locator("#card-topics button span").all_inner_texts())
        press(tab, "t", *"topic 77", "Enter")
        press(tab, "d")
        assert tab.locator("#topic-list li").count() == 100
        expect(tab.locator("#description")).to_be_in_viewport()


def test_wiki_edits_can_be_reviewed_before_any_run(tab, project):
    edit = {"edit_id": "7", "title": "Heron", "editor": "192.0.2.1", "old_text": ARTICLE, "new_text": VANDALISED}
    assert (
        main(["edits", "score", str(project.write("birds.csv", as_csv([edit]))), "--project", str(project.folder)]) == 0
    )
    with serving(project) as address:
        load(tab, address)
        expect(tab.locator("#card ins")).to_contain_text("YOU ALL SUCK")
        assert accessibility_faults(tab) == []
        press(tab, "r")
        press(tab, "u")
        press(tab, "v")
        press(tab, "/", *"heron", "Enter")
        expect(tab.locator("#card")).to_contain_text("No page was found")
        press(tab, "Escape")
        press(tab, "d", *"Birds", "Enter", *"herons", "Enter")
        assert project.descriptions.read_text() == "topic,description\nBirds,herons\n"
    assert project.sql("SELECT decision, reasons FROM edit_scores") == [("vandalism", "labelled by you")]


def test_labels_go_to_the_file_that_the_run_was_given(project, tmp_path, backbone_only):
    (mine := tmp_path / "mine.csv").write_text("url,label\n")
    project.run(warc=write_warc(tmp_path / "a.warc", {"http://a.example/": page("A")}), labels=mine)
    with serving(project) as address:
        action = {"file": "topics", "items": ["http://a.example/"], "label": "A"}
        httpx.post(httpx.URL(address).join("/label"), json=action, headers={"X-Review-Token": TOKEN})
    assert mine.read_text() == "url,label\nhttp://a.example/,A\n"


def test_the_command_and_its_guards(copy, tab):
    """On a terminal with a screen, where it starts a browser: here a script that prints its command line."""
    browser = copy.write("browser", '#!/bin/sh\necho "$@"\n')
    browser.chmod(0o700)
    reader, terminal = pty.openpty()
    options = {"cwd": copy.folder, "env": os.environ | {"DISPLAY": ":none", "BROWSER": str(browser)}, "text": True}
    with (
        subprocess.Popen([COMMAND, "review", "--port", "0"], stdout=-1, stderr=terminal, **options) as process,
        os.fdopen(reader, "rb", buffering=0) as printed,
        os.fdopen(terminal, "wb", buffering=0) as typed,
    ):
        try:
            found = re.search(r"(http://127\.0\.0\.1:(\d+)/)\?token=(\S+)", printed.readline().decode())
            address, origin, port, secret = found.group(0, 1, 2, 3)
            opened = process.stdout.readline().strip()
            assert secret not in opened and stat.S_IMODE(Path(opened.removeprefix("file://")).stat().st_mode) == 0o600
            tab.goto(opened, wait_until="commit")
            expect(tab.locator("#card h2")).to_be_visible()
            token = {"X-Review-Token": secret}
            with httpx.Client(base_url=origin, timeout=60) as client:
                refused = [
                    *map(client.get, ("/", "/?token=é", "/queue", "/card?item=odd.example", "/learning")),
                    *map(client.get, ("/topics", "/scripts/wrong/main.js", "/scripts/")),
                    *map(client.post, ("/label", "/undo", "/learning")),
                    client.get(address, headers={"Host": f"other.example:{port}"}),
                    client.post("/undo", headers=token | {"Origin": "http://other.example"}),
                ]
                assert all(response.status_code == 403 and secret not in response.text for response in refused)
                assert client.post("/label", headers=token, content=b"{").status_code == 400
                assert client.post("/label", headers=token, content=b" " * (2**20 + 1)).status_code == 413
            assert "--port" in command("review", "--port", port, cwd=copy.folder, check=False).stderr
            process.send_signal(signal.SIGINT)
            process.wait(timeout=60)
        finally:
            process.kill()  # Leaving Popen's block waits with no limit.
        typed.write(b"\n")  # So that there is something to read
        assert b"Traceback" not in printed.read(4096)
