import re
import signal
import subprocess
import threading
from contextlib import contextmanager

import httpx
import pytest
import uvicorn
from kit import command, page, prose, write_warc
from kit.project import COMMAND
from kit.wiki import ARTICLE, VANDALISED, as_csv
from playwright.sync_api import expect

from crawl_classify.cli import main
from crawl_classify.flows.labels import read_labels
from crawl_classify.flows.reviewing import review_app
from crawl_classify.report.review.server import listen

expect.set_options(timeout=60_000)


@contextmanager
def serving(project):
    """In this process, where the models are compiled already."""
    server = uvicorn.Server(uvicorn.Config(review_app(project), log_level="warning", ws="none"))
    with listen(0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def review(tab, copy):
    with serving(copy) as address:
        tab.goto(address)
        expect(tab.locator("#card h2")).to_be_visible()
        yield tab


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)
    tab.evaluate("work")


def open_item(tab, kind):
    tab.evaluate("kind => (inTurn(() => goTo(items.findIndex((item) => item.kind === kind))), work)", kind)
    return tab.locator("#card").get_attribute("data-item")


def test_a_label_is_written_and_undone_from_the_keyboard(review, copy):
    url = open_item(review, "topic")
    topic = review.locator('[data-key="2"] span').inner_text()
    press(review, "2")
    assert copy.topic_labels.read_text() == f"url,label\n{url},{topic}\n"
    expect(review.locator("#card")).not_to_have_attribute("data-item", url)
    press(review, "u")
    assert not copy.topic_labels.exists()
    expect(review.locator("#card")).to_have_attribute("data-item", url)
    press(review, "t", *"Sush", "Enter")  # Letters that are keys outside the field
    assert copy.topic_labels.read_text() == f"url,label\n{url},Sush\n"
    review.reload()
    expect(review.locator("#tally")).to_contain_text("1 of")
    open_item(review, "topic")
    press(review, "o")
    assert copy.topic_labels.read_text() == f"url,label\n{url},none\n"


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
    review.locator("#learn").click()
    expect(review.locator("#learnt")).to_contain_text("dropped: spam")
    assert copy.sql("SELECT label FROM host_spam WHERE host = ?", host) == [("nonspam",)]
    assert copy.sql("SELECT drop_reason, spam_score FROM results WHERE url = ?", typical) == [("spam", 1)]
    assert url not in copy.column("SELECT url FROM suspect_changes")


def test_a_proposal_answers_for_its_pages_and_no_stored_page_runs_or_loads(review, copy, markup):
    open_item(review, "proposal")
    press(review, "t", *"Bikes", "Enter")
    labelled = {row.url for row in read_labels(copy.topic_labels) if row.label == "Bikes"}
    still_asked = review.evaluate("items.filter(item => !item.answer).map(item => item.item)")
    assert len(labelled) > 5 and not labelled & set(still_asked)

    review.locator(".change h3 a", has_text="bold").click()
    expect(review.locator("#card h2")).to_have_text(markup)
    expect(review.locator("#card .stored")).to_contain_text(markup)
    assert review.evaluate("[window.hacked, document.images.length]") == [None, 0]
    assert all(url.startswith(review.url) for url in review.requested)


def test_from_no_labels_to_a_classifier(tab, project, tmp_path):
    subjects = {f"http://s{n % 5}.example/{subject}{n}": subject for subject in "abc" for n in range(45)}
    pages = {url: page(prose(url, 3, subject), text=prose(url, 80, subject)) for url, subject in subjects.items()}
    project.run(warc=write_warc(tmp_path / "pages.warc", pages))
    with serving(project) as address:
        tab.goto(address)
        expect(tab.locator("#card .question")).to_contain_text("Make this a topic?")
        press(tab, "Enter", "Enter", "Enter")
        with project.locked():
            press(tab, "l")
            expect(tab.locator("#toast")).to_contain_text("Another `run` holds")
        press(tab, "l")
        expect(tab.locator("#learnt")).to_be_visible()
    found = project.mapping("SELECT url, topic FROM page_topics WHERE label IS NULL AND topic IS NOT NULL")
    assert len(found) >= 65 and len({(subjects[url], topic) for url, topic in found.items()}) == 3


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
    (labels := tmp_path / "mine.csv").write_text("url,label\n")
    project.run(warc=write_warc(tmp_path / "a.warc", {"http://a.example/": page("A")}), labels=labels)
    with serving(project) as address, httpx.Client(base_url=address) as client:
        client.headers["X-Review-Token"] = re.search(r'data-token="(.+?)"', client.get("/").text)[1]
        client.post("/label", json={"file": "topics", "items": ["http://a.example/"], "label": "A"})
    assert labels.read_text() == "url,label\nhttp://a.example/,A\n"


def test_another_page_can_neither_read_nor_write(tab, copy, web):
    web["/other"] = "<title>Another page</title>"
    attempt = """async (address) => {
        const body = JSON.stringify({file: "spam", items: ["odd.example"], label: "spam"});
        await fetch(address + "label", {method: "POST", mode: "no-cors", body}).catch(() => {});
        const frame = Object.assign(document.createElement("iframe"), {src: address});
        await new Promise((loaded) => { frame.onload = loaded; document.body.append(frame); });
        return fetch(address).then((response) => response.text(), () => "refused");
    }"""
    before = copy.spam_labels.read_text()
    with serving(copy) as address:
        tab.goto(f"{web.origin}/other")
        assert tab.evaluate(attempt, address) == "refused"
        assert tab.frames[1].locator("#review").count() == 0
    assert copy.spam_labels.read_text() == before


def test_the_command_and_its_guards(copy):
    with subprocess.Popen([COMMAND, "review", "--port", "0"], cwd=copy.folder, stderr=-1, text=True) as process:
        try:
            address, port = re.search(r"http://127\.0\.0\.1:(\d+)/", process.stderr.readline()).group(0, 1)
            with httpx.Client(base_url=address, timeout=60) as client:
                token = {"X-Review-Token": re.search(r'data-token="(.+?)"', client.get("/").text)[1]}
                statuses = [
                    client.get("/queue", headers=token),
                    client.get("/", headers={"Host": f"other.example:{port}"}),
                    client.get("/queue"),
                    client.post("/undo", headers=token | {"Origin": "http://other.example"}),
                    client.post("/label", headers=token, content=b"{"),
                    client.post("/label", headers=token, content=b" " * (2**20 + 1)),
                ]
            assert [response.status_code for response in statuses] == [200, 403, 403, 403, 400, 413]
            assert "--port" in command("review", "--port", port, cwd=copy.folder, check=False).stderr
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
