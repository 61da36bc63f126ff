import os
import pty
import re
import shutil
import signal
import stat
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import duckdb
import httpx
import pytest
import uvicorn
from kit import Folder, command, page, prose, write_warc
from kit.project import COMMAND
from kit.wiki import ARTICLE, VANDALISED, as_csv
from playwright.sync_api import expect

from crawl_classify.cli import main
from crawl_classify.flows.reviewing import review_app
from crawl_classify.report.review.server import address_of, listen
from crawl_classify.store.user_files.topic_labels import read_labels

expect.set_options(timeout=60_000)
TOKEN = "only-for-this-test"
NOTICE = "answers with a short text that may be an outage; the last good copy is kept"


@contextmanager
def serving(project):
    """In this process, where the models are compiled already."""
    server = uvicorn.Server(uvicorn.Config(review_app(project, TOKEN), log_level="warning", ws="none"))
    with listen(0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield address_of(listener, TOKEN)
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def review(tab, copy):
    with serving(copy) as address:
        yield load(tab, address)


@pytest.fixture(scope="module")
def _served(crawled, tmp_path_factory):
    project = Folder(tmp_path_factory.mktemp("served") / "project")
    shutil.copytree(crawled.folder, project.folder, symlinks=True, dirs_exist_ok=True)
    with duckdb.connect(project.results.resolve()) as results:
        for kind, url in (("notice", "http://odd.example/one"), ("unheard_of", "http://odd.example/absent")):
            results.execute("INSERT INTO internal.review_queue VALUES (?, ?, ?, 1)", [kind, url, NOTICE])
    with serving(project) as project.address:
        yield project


@pytest.fixture
def shared(_served, crawled, tab):
    """One served project for the tests that only write labels. `tab` shows it."""
    shutil.rmtree(_served.topic_labels.parent)
    shutil.copytree(crawled.topic_labels.parent, _served.topic_labels.parent)
    load(tab, _served.address)
    return _served


def load(tab, address):
    tab.goto(address)
    tab.evaluate("work")
    return tab


def look(tab):
    """Waits for the next card, and for as long as a person needs to see it."""
    tab.evaluate("work")
    tab.wait_for_timeout(tab.evaluate("Math.max(0, replacedAt + GLANCE_MS + 5 - performance.now())"))


def press(tab, *keys):
    look(tab)
    for key in keys:
        tab.keyboard.press(key)
    tab.evaluate("work")


def open_item(tab, kind, number=0):
    script = "([kind, n]) => (inTurn(() => goTo(items.indexOf(items.filter((item) => item.kind === kind)[n]))), work)"
    tab.evaluate(script, [kind, number])
    tab.evaluate("scrollTo({top: 0, behavior: 'instant'})")
    return shown(tab)


def open_page(tab, url):
    """As a link in the report does."""
    link = tab.locator("#typical a").first
    link.evaluate("(link, url) => (link.dataset.explain = url)", url)
    link.click()
    look(tab)


def shown(tab):
    return tab.locator("#card").get_attribute("data-item")


def labels(project):
    return (
        {row.url: row.label for row in read_labels(project.topic_labels).rows} if project.topic_labels.exists() else {}
    )


def label_files(project):
    return {path.name: path.read_text() for path in project.topic_labels.parent.iterdir()}


def test_a_label_is_written_and_undone_from_the_keyboard(shared, tab):
    url = open_item(tab, "topic")
    topic = tab.locator('[data-key="2"] span').inner_text()
    press(tab, "2")
    assert shared.topic_labels.read_text() == f"url,label\n{url},{topic}\n"
    expect(tab.locator("#card")).not_to_have_attribute("data-item", url)
    press(tab, "u")
    assert not shared.topic_labels.exists()
    expect(tab.locator("#card")).to_have_attribute("data-item", url)
    press(tab, "t", *"Sush", "Enter")  # Letters that are keys outside the field
    assert shared.topic_labels.read_text() == f"url,label\n{url},Sush\n"
    tab.reload()
    expect(tab.locator("#tally")).to_contain_text("1 of")
    open_item(tab, "topic")
    press(tab, "o")
    assert shared.topic_labels.read_text() == f"url,label\n{url},none\n"
    press(tab, "u", "u")  # The second is from before the reload.
    assert not shared.topic_labels.exists()


def test_undo_takes_back_the_tabs_own_answer(shared, tab, new_tab):
    other = load(new_tab(), shared.address)
    open_item(tab, "topic")
    press(tab, "t", *"Mine", "Enter")
    press(other, "u")
    theirs = open_item(other, "topic", 1)
    press(other, "t", *"Theirs", "Enter")
    assert len(labels(shared)) == 2
    press(tab, "u", "u")
    assert labels(shared) == {theirs: "Theirs"}


def test_a_group_leaves_hand_labels_alone_and_is_renamed(shared, tab, new_tab):
    open_item(tab, "proposal")
    by_hand, *others = tab.locator(".members small").all_inner_texts()
    other = load(new_tab(), shared.address)
    open_page(other, by_hand)
    press(other, "t", *"Art", "Enter")
    press(tab, "t", *"Sprot", "Enter")
    assert labels(shared) == {by_hand: "Art"} | dict.fromkeys(others, "Sprot")
    tab.locator('[data-adopt="proposal"]').first.click()
    expect(tab.locator("#labelled")).to_contain_text("Sprot")
    press(tab, "t", *"Sport", "Enter")
    assert labels(shared) == {by_hand: "Art"} | dict.fromkeys(others, "Sport")


def test_typing_is_never_taken_for_commands(shared, tab):
    before, url = label_files(shared), open_item(tab, "topic")
    press(tab, "t", *"=Shows", "Enter")
    expect(tab.locator("#toast")).to_contain_text("formula")
    press(tab, *"Shoes")
    tab.locator("#card h2").click()  # Focus leaves the field.
    press(tab, *" shop")
    expect(tab.locator("#topic")).to_have_value("Shoes shop")
    press(tab, "Escape", *"Books", "Enter")  # No t first
    tab.wait_for_timeout(tab.evaluate("TYPING_PAUSE_MS"))
    assert shown(tab) == url
    open_item(tab, "spam")
    press(tab, "t", *"shops", "Enter", "Escape")  # This card takes no topic.
    assert label_files(shared) == before
    open_item(tab, "topic")
    press(tab, *"TSHOES", "Enter")  # Caps Lock
    assert label_files(shared) == before | {"topics.csv": f"url,label\n{url},SHOES\n"}


def test_an_answer_goes_only_to_the_card_on_screen(shared, tab):
    tab.evaluate("items = items.filter((item) => item.kind === 'topic')")
    first, held = open_item(tab, "topic"), []
    tab.route("**/label", lambda route: held.append(route), times=1)
    for key in ("t", *"Film", "Enter", "t", *"Jazz", "Enter", "t", *"War", "Enter"):
        tab.keyboard.press(key)
    while not held:
        tab.wait_for_timeout(10)
    held[0].continue_()
    look(tab)
    assert labels(shared) == {first: "Film"}
    second = shown(tab)
    press(tab, "Enter")  # The name is still in its field.
    assert labels(shared) == {first: "Film", second: "War"}

    look(tab)
    third, box = shown(tab), tab.locator('[data-key="o"]').bounding_box()
    for _ in range(2):  # A slow double click
        tab.mouse.click(box["x"] + 9, box["y"] + 9)
        look(tab)
    expect(tab.locator("#toast")).to_contain_text("Not saved")
    assert labels(shared).keys() == {first, second, third}

    tab.locator("#typical a").first.evaluate("link => link.focus({preventScroll: true})")  # The queue stays in sight.
    press(tab, "Enter", "Enter")
    assert len(labels(shared)) == 3
    from_table = shown(tab)
    press(tab, "Enter")
    press(tab, "Enter")
    assert labels(shared).keys() == {first, second, third, from_table}


def test_a_card_shows_the_files_label_and_the_button_saves_a_typed_name(shared, tab):
    url = open_item(tab, "topic")
    tab.locator("#topic").fill("Typed")
    tab.locator("#card .primary").click()
    press(tab, "k")
    open_item(tab, "topic")
    expect(tab.locator("#labelled")).to_have_text("Your label: Typed")
    press(tab, "Enter")
    assert labels(shared) == {url: "Typed"}
    open_item(tab, "topic")
    shared.topic_labels.write_text(f"url,label\n{url},Edited\n")
    press(tab, "Enter")
    expect(tab.locator("#labelled")).to_have_text("Your label: Edited")
    assert labels(shared) == {url: "Edited"}


def test_a_notice_has_a_link_and_nothing_to_label_and_the_link_gives_no_token_away(shared, tab, web):
    before, headers = label_files(shared), []
    for kind in ("unheard_of", "notice"):
        url = open_item(tab, kind)
        expect(tab.locator("#card .question")).to_contain_text(NOTICE)
        expect(tab.locator("#card a")).to_have_attribute("href", url)
        press(tab, "Enter")
        assert tab.locator("#card [data-action]").count() == 0 and label_files(shared) == before
    web.otherwise = lambda request: headers.append(str(dict(request.headers))) or "<title>A page</title>"
    for link, modifiers in ((tab.locator("#card a"), []), (tab.locator("#typical a").first, ["ControlOrMeta"])):
        with tab.context.expect_page() as opened:
            link.click(modifiers=modifiers)
        expect(opened.value).to_have_title("A page")
    assert len(headers) >= 2 and not re.search(f"(?i){TOKEN}|referer.{{4}}http://127", str(headers))
    assert tab.context.cookies() == []


def test_spam_and_vandalism_are_labelled_and_learnt(review, copy):
    host = open_item(review, "spam")
    press(review, "n")
    url = open_item(review, "change")
    press(review, "r")
    assert copy.edit_labels.read_text() == f"edit_id,label,wiki\n{url},regular,run-2\n"
    review.locator("#typical a").first.click()
    expect(review.locator("#card.floating")).to_be_visible()
    typical = review.locator("#card").get_attribute("data-item")
    press(review, "s")
    open_item(review, "proposal")
    press(review, "t", *"Bkies", "Enter")
    proposed, typed_on = labels(copy), open_item(review, "topic")
    review.locator("#learn").click()
    press(review, "t", *"Ho")
    expect(review.locator("#learnt")).to_contain_text("dropped: spam")
    press(review, *"rses", "Enter")
    assert labels(copy) == proposed | {typed_on: "Horses"}
    (cluster,) = copy.column("SELECT mode(cluster_id) FROM results WHERE topic = 'Bkies'")
    review.locator(f'[data-adopt="cluster"][value="{cluster}"]').click()  # The proposal itself is gone.
    press(review, "t", *"Bikes", "Enter")
    assert labels(copy) == dict.fromkeys(proposed, "Bikes") | {typed_on: "Horses"}
    review.locator("#pages-table input").fill(typical)  # The report is the new one, and works.
    expect(review.locator("#pages-table tbody")).to_contain_text("spam")
    assert copy.sql("SELECT label FROM host_spam WHERE host = ?", host) == [("nonspam",)]
    assert copy.sql("SELECT drop_reason, spam_score FROM results WHERE url = ?", typical) == [("spam", 1)]
    assert url not in copy.column("SELECT url FROM suspect_changes")


def test_a_proposal_answers_for_its_pages_and_no_stored_page_runs_or_loads(shared, tab, markup):
    open_item(tab, "proposal")
    press(tab, "t", *"Bikes", "Enter")
    labelled = {row.url for row in read_labels(shared.topic_labels).rows if row.label == "Bikes"}
    still_asked = tab.evaluate("items.filter(item => !item.answer).map(item => item.item)")
    assert len(labelled) > 5 and not labelled & set(still_asked)

    tab.locator(".change h3 a", has_text="bold").click()
    expect(tab.locator("#card h2")).to_have_text(markup)
    expect(tab.locator("#card .stored")).to_contain_text(markup)
    assert tab.evaluate("[window.hacked, document.images.length]") == [None, 0]
    assert all(url.startswith(shared.address.partition("?")[0]) for url in tab.requested)


def test_from_no_labels_to_a_classifier(tab, project, tmp_path):
    subjects = {f"http://s{n % 5}.example/{subject}{n}": subject for subject in "abc" for n in range(45)}
    pages = {url: page(prose(url, 3, subject), text=prose(url, 80, subject)) for url, subject in subjects.items()}
    project.run(warc=write_warc(tmp_path / "pages.warc", pages))
    with serving(project) as address:
        tab.goto(address)
        expect(tab.locator("#card .question")).to_contain_text("Make this a topic?")
        for _ in range(3):
            press(tab, "Enter")
        with project.locked():
            press(tab, "l")
            expect(tab.locator("#toast")).to_contain_text("Another `run` holds")
        press(tab, "l")
        expect(tab.locator("#learnt")).to_be_visible()
    found = project.mapping("SELECT url, topic FROM page_topics WHERE label IS NULL AND topic IS NOT NULL")
    assert len(found) >= 65 and len({(subjects[url], topic) for url, topic in found.items()}) == 3

    before = labels(project)
    with serving(project) as address:  # A group is renamed after learning and a restart, too.
        load(tab, address).locator('[data-adopt="cluster"]').first.click()
        press(tab, "t", *"Renamed", "Enter")
    after = labels(project)
    assert after.keys() == before.keys() and len(set(after.values())) == 3 and "Renamed" in after.values()


def test_a_suggested_seed_is_added_or_refused_with_one_key(tab, project, web, only_stages):
    only_stages("topics")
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
        tab.locator("#card").focus()
        press(tab, "x")
        assert project.refused_seeds.read_text().splitlines()[1:] == ["new.example"]
        load(tab, address)
        assert tab.evaluate("items.map((item) => item.answer).filter(Boolean).sort()") == ["added", "refused"]
    project.run()
    assert project.column("SELECT hop FROM pages WHERE url = ?", f"{url}-more") == [1]
    assert not {url, "http://new.example/in"} & set(project.column("SELECT url FROM seed_suggestions"))


def test_wiki_edits_can_be_reviewed_before_any_run(tab, project):
    edit = {"edit_id": "7", "title": "Heron", "editor": "192.0.2.1", "old_text": ARTICLE, "new_text": VANDALISED}
    assert (
        main(["edits", "score", str(project.write("birds.csv", as_csv([edit]))), "--project", str(project.folder)]) == 0
    )
    with serving(project) as address:
        tab.goto(address)
        expect(tab.locator("#card ins")).to_contain_text("YOU ALL SUCK")
        press(tab, "v")
    assert project.sql("SELECT decision, reasons FROM edit_scores") == [("vandalism", "labelled by you")]


def test_labels_go_to_the_file_that_the_run_was_given(project, tmp_path, backbone_only):
    (mine := tmp_path / "mine.csv").write_text("url,label\n")
    project.run(warc=write_warc(tmp_path / "a.warc", {"http://a.example/": page("A")}), labels=mine)
    with serving(project) as address:
        action = {"file": "topics", "items": ["http://a.example/"], "label": "A"}
        httpx.post(httpx.URL(address).join("/label"), json=action, headers={"X-Review-Token": TOKEN})
    assert mine.read_text() == "url,label\nhttp://a.example/,A\n"


def test_another_page_can_neither_read_nor_write(shared, tab, web):
    web["/other"] = "<title>Another page</title>"
    attempt = """async (address) => {
        const body = JSON.stringify({file: "spam", items: ["odd.example"], label: "spam"});
        await fetch(new URL("/label", address), {method: "POST", mode: "no-cors", body}).catch(() => {});
        const frame = Object.assign(document.createElement("iframe"), {src: address});
        await new Promise((loaded) => { frame.onload = loaded; document.body.append(frame); });
        return fetch(address).then((response) => response.text(), () => "refused");
    }"""
    before = label_files(shared)
    tab.goto(f"{web.origin}/other")
    assert tab.evaluate(attempt, shared.address) == "refused"
    assert tab.frames[1].locator("#review").count() == 0
    assert label_files(shared) == before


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
                    *map(client.post, ("/label", "/undo", "/learning")),
                    client.get(address, headers={"Host": f"other.example:{port}"}),
                    client.post("/undo", headers=token | {"Origin": "http://other.example"}),
                ]
                assert all(response.status_code == 403 and secret not in response.text for response in refused)
                assert client.post("/label", headers=token, content=b"{").status_code == 400
                assert client.post("/label", headers=token, content=b" " * (2**20 + 1)).status_code == 413
            assert "--port" in command("review", "--port", port, cwd=copy.folder, check=False).stderr
        finally:
            process.send_signal(signal.SIGINT)
        process.wait()
        typed.write(b"\n")  # So that there is something to read
        assert b"Traceback" not in printed.read(4096)
