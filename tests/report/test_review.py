"""The review page on one served project, whose label files are reset for each test."""

import re
import shutil

import duckdb
import pytest
from kit import Folder
from kit.accessibility import accessibility_faults
from kit.review import (
    TOKEN,
    click,
    held_back,
    load,
    look,
    open_item,
    open_page,
    press,
    rush,
    serving,
    shown,
    topic_labels,
    wait,
)
from playwright.sync_api import expect

expect.set_options(timeout=120_000)
NOTICE = "answers with a short text that may be an outage; the last good copy is kept"
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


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
def served(_served, crawled):
    (_served.state / "group_labels.json").unlink(missing_ok=True)
    shutil.rmtree(_served.topic_labels.parent)
    shutil.copytree(crawled.topic_labels.parent, _served.topic_labels.parent)
    return _served


@pytest.fixture
def shared(served, tab):
    """`tab` shows it."""
    load(tab, served.address)
    return served


def label_files(project):
    return {path.name: path.read_text() for path in project.topic_labels.parent.iterdir()}


def ticked(tab):
    return tab.locator("#found input:checked").evaluate_all("boxes => boxes.map(box => box.value)")


def tab_to(tab, selector, key="Tab"):
    for _ in range(60):
        tab.keyboard.press(key)
        if tab.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"The keyboard does not reach {selector}")


def test_a_label_is_written_and_undone_and_a_card_shows_the_files_label(shared, tab):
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
    wait(tab)
    expect(tab.locator("#tally")).to_contain_text("1 of")
    open_item(tab, "topic")
    press(tab, "t", *"Off-topic", "Enter")
    assert shared.topic_labels.read_text() == f"url,label\n{url},none\n"
    press(tab, "u", "u")  # The second is from before the reload.
    assert not shared.topic_labels.exists()

    url = open_item(tab, "topic")
    tab.locator("#topic").fill("Typed")
    click(tab.locator("#card .primary"))
    press(tab, "k")
    open_item(tab, "topic")
    expect(tab.locator("#labelled")).to_have_text("Your label: Typed")
    press(tab, "Enter")
    assert topic_labels(shared) == {url: "Typed"}
    open_item(tab, "topic")
    shared.topic_labels.write_text(f"url,label\n{url},Edited\n")
    press(tab, "Enter")
    expect(tab.locator("#labelled")).to_have_text("Your label: Edited")
    assert topic_labels(shared) == {url: "Edited"}


def test_two_tabs_undo_only_their_own_and_overwrite_nothing_unseen(shared, tab, new_tab):
    other = load(new_tab(), shared.address)
    open_item(tab, "topic")
    press(tab, "t", *"Mine", "Enter")
    press(other, "u")
    theirs = open_item(other, "topic", 1)
    press(other, "t", *"Theirs", "Enter")
    assert len(topic_labels(shared)) == 2
    press(tab, "u", "u")
    assert topic_labels(shared) == {theirs: "Theirs"}
    press(other, "u")
    tab.evaluate("dispatchEvent(new Event('focus'))")
    expect(tab.locator("#tally")).to_have_text(re.compile("^0 of"))

    open_item(tab, "proposal")
    by_hand, *others = tab.locator(".members small").all_inner_texts()
    open_page(other, by_hand)
    press(other, "t", *"Art", "Enter")
    press(tab, "t", *"Sprot", "Enter")
    assert topic_labels(shared) == {by_hand: "Art"} | dict.fromkeys(others, "Sprot")
    click(tab.locator('[data-adopt="proposal"]').first)
    expect(tab.locator("#labelled")).to_contain_text("Sprot")
    press(tab, "t", *"Sport", "Enter")
    assert topic_labels(shared) == (before := {by_hand: "Art"} | dict.fromkeys(others, "Sport"))

    for one, keys in ((tab, ["Space", "j", "Space"]), (other, ["Space", "t", *"Boats", "Enter"])):
        press(one, "/", *"kayak", "Enter")
        press(one, "ArrowDown", *keys)
    first, second = ticked(tab)
    press(tab, "o")
    expect(tab.locator("#toast")).to_contain_text("changed in the meantime")
    assert ticked(tab) == [second] and topic_labels(shared) == before | {first: "Boats"}

    for one in (tab, other):
        press(one, "d", *"Boats", "Enter")
    press(other, *"canoes", "Enter")
    press(tab, *"kayaks", "Enter")
    expect(tab.locator("#present")).to_have_text("It replaces: canoes")
    assert shared.descriptions.read_text() == "topic,description\nBoats,canoes\n"
    press(tab, "Enter")
    assert shared.descriptions.read_text() == "topic,description\nBoats,kayaks\n"


def test_typing_is_never_taken_for_commands(shared, tab):
    before, url = label_files(shared), open_item(tab, "topic")
    press(tab, "t", *"=Shows", "Enter")
    expect(tab.locator("#toast")).to_contain_text("formula")
    press(tab, *"Shoes")
    tab.locator("#card h2").click()  # Focus leaves the field.
    press(tab, *" shop")
    expect(tab.locator("#topic")).to_have_value("Shoes shop")
    press(tab, "Escape", *"Books", "Enter")  # No t first
    assert shown(tab) == url
    with held_back(tab, "/card"):  # The results come while the user types on.
        press(tab)
        rush(tab, "/", *"sea", "Enter", *" o")
    rush(tab, *"tter")
    expect(tab.locator("#words")).to_have_value("sea otter")
    open_item(tab, "spam")
    press(tab, "t", *"shops", "Enter", "Escape")  # This card takes no topic.
    assert label_files(shared) == before
    open_item(tab, "topic")
    press(tab, *"TSHOES", "Enter")  # Caps Lock
    assert label_files(shared) == before | {"topics.csv": f"url,label\n{url},SHOES\n"}


def test_an_answer_goes_only_to_the_card_on_screen(shared, tab):
    first = open_item(tab, "topic", -6)  # At the end of the queue, all questions are about topics.
    look(tab)
    with held_back(tab, "/label"):
        rush(tab, "t", *"Film", "Enter", "t", *"Jazz", "Enter", "t", *"War", "Enter")
    assert topic_labels(shared) == {first: "Film"}
    second = shown(tab)
    press(tab, "Enter")  # The name is still in its field.
    rush(tab, "1")
    assert topic_labels(shared) == {first: "Film", second: "War"}

    third, box = shown(tab), tab.locator("#suggestion").bounding_box()
    for _ in range(2):  # A slow double click
        tab.mouse.click(box["x"] + 9, box["y"] + 15)
        look(tab)
    expect(tab.locator("#toast")).to_contain_text("Not saved")
    assert topic_labels(shared).keys() == {first, second, third}

    tab.locator("#typical li a").first.evaluate(
        "link => link.focus({preventScroll: true})"
    )  # The queue stays in sight.
    press(tab, "Enter")
    rush(tab, "Enter")
    wait(tab)
    assert len(topic_labels(shared)) == 3
    from_table = shown(tab)
    press(tab, "Enter")
    press(tab, "Enter")
    assert topic_labels(shared).keys() == {first, second, third, from_table}


def test_found_pages_are_labelled_several_at_once_or_singly_and_undone(shared, tab):
    press(tab, "/", *"Kayaks", "Enter")
    found = tab.locator("#found input").evaluate_all("boxes => boxes.map(box => box.value)")
    assert found == shared.column("SELECT url FROM search('Kayaks')") and len(found) > 4
    expect(tab.locator("#found mark").first).to_have_text(re.compile("kayak", re.I))
    press(tab, "Enter", "t", *"Boats", "Enter")
    expect(tab.locator("#toast")).to_contain_text("no page is ticked")
    assert topic_labels(shared) == {}
    with held_back(tab, "/label"):  # The name was kept, and so is a tick that is made meanwhile.
        rush(tab, "Space", "ArrowDown", "Space", "Enter", "j", "Space", "o")
    assert topic_labels(shared) == dict.fromkeys(found[:2], "Boats") and ticked(tab) == [found[2]]
    press(tab, "u")
    assert topic_labels(shared) == {} and ticked(tab) == found[:2]
    press(tab, "Enter")
    press(tab, "Tab", "Enter")
    assert shown(tab) == found[2]
    press(tab, "o")
    expect(tab.locator("#found .given")).to_have_text(["✓ Boats", "✓ Boats", "✓ off-topic"])
    press(tab, "a", "4")
    assert topic_labels(shared) == dict.fromkeys(found, "Boats") | {found[2]: "none"}

    press(tab, "Tab", "Enter")
    press(tab, "m")
    expect(tab.locator("#card .question")).to_have_text("Pages like")
    assert (
        tab.locator("#found input").first.input_value() == shared.column("SELECT url FROM similar_to(?)", found[2])[0]
    )
    for words, remark in (("'); -- \\ <b", None), ("zzzqqq", "No page was found")):
        tab.locator("#words").fill(words)
        press(tab, "Enter")
        expect(tab.locator("#card h2")).to_have_text(words)
        expect(tab.locator("#card header")).to_contain_text(remark or "")
    press(tab, "Escape")
    expect(tab.locator("#queue [aria-current]")).to_have_attribute("data-item", shown(tab))


def test_topics_are_described_by_keyboard(shared, tab):
    shared.descriptions.write_bytes(original := b"Topic;Description\r\nbaking;bread, cakes\r\n")
    press(tab, "d", *"Boats", "Enter", *"=oars", "Enter")
    expect(tab.locator("#toast")).to_contain_text("formula")
    press(tab, "Escape")
    expect(tab.locator("#toast")).to_be_hidden()
    with held_back(tab, "/label"):  # The next one is typed meanwhile.
        rush(tab, "Home", "Delete", "Enter", *"Baking", "Enter", "End", *", pies")
    press(tab, "Enter")
    assert shared.descriptions.read_bytes() == b'Topic;Description\r\nbaking;"bread, cakes, pies"\r\nBoats;oars\r\n'
    tab_to(tab, '[aria-label="Remove the description of Baking"]')
    press(tab, "Enter")
    assert shared.descriptions.read_bytes() == b"Topic;Description\r\nBoats;oars\r\n"
    press(tab, "1", "o")
    press(tab, "u")
    expect(tab.locator("#topic-list")).to_contain_text("pies")
    assert accessibility_faults(tab, "#review") == []
    press(tab, "Escape")
    press(tab, "Escape")
    expect(tab.locator('#card [data-key="4"]')).to_contain_text("Boats")
    press(tab, "u", "u")
    assert shared.descriptions.read_bytes() == original and topic_labels(shared) == {}


def test_the_keyboard_alone_labels_from_the_queue_and_from_a_table(shared, tab):
    before = label_files(shared)
    assert accessibility_faults(tab, "#review") == []
    tab_to(tab, '[data-command="next"]')
    for _ in range(2):
        press(tab, "Enter")
    tab_to(tab, "#queue button")
    press(tab, "ArrowUp", "ArrowUp", "Enter")
    rush(tab, "Enter")
    wait(tab)
    assert label_files(shared) == before
    tab_to(tab, "#queue button")
    while not tab.evaluate("document.activeElement.dataset.kind === 'spam'"):
        tab.keyboard.press("ArrowDown")
    press(tab, "Enter")
    host = shown(tab)
    tab_to(tab, '[data-key="s"]')
    press(tab, "Space")
    page_row, host_row = shared.spam_labels.read_text().splitlines()[-2:]
    assert re.fullmatch(f"http://{host}/.*,spam", page_row) and host_row == f"{host},nonspam"
    press(tab, "u")

    tab.locator("#hosts-table input").focus()
    tab_to(tab, "#hosts-table [data-explain]")
    press(tab, "Enter")
    host = shown(tab)
    assert accessibility_faults(tab, "#review") == []
    press(tab, "h")
    assert f"{host},spam" in shared.spam_labels.read_text()
    expect(tab.locator("#hosts-table [data-explain]").first).to_be_focused()
    press(tab, "o")  # The queue's card is out of sight.
    press(tab, "u")
    assert label_files(shared) == before
    expect(tab.locator("#hosts-table")).to_be_in_viewport()
    with shared.locked():
        press(tab, "l")
        expect(tab.locator("#toast")).to_contain_text("Another `run` holds")
    tab.locator("#toast").get_by_label("Close this message").press("Enter")
    expect(tab.locator("#toast")).to_be_hidden()

    tab.locator('#seeds-table [data-explain="http://odd.example/dead"]').first.press("Enter")
    expect(tab.locator("#card")).to_contain_text(re.compile("nothing to label.*404", re.S))
    press(tab, "Enter")
    press(tab, "Escape")
    expect(tab.locator("#aside")).to_be_hidden()
    assert label_files(shared) == before


def test_a_phone_does_it_all_by_touch(served, browser):
    def tap(name, within="#review"):
        click(tab.locator(within).get_by_role("button", name=name, exact=True).last, "tap")
        too_wide = "[...document.querySelectorAll('html, dialog, #card')].some(e => e.scrollWidth > e.clientWidth)"
        assert not tab.evaluate(too_wide)

    with browser.new_context(**PHONE, color_scheme="dark") as window:
        tab = load(window.new_page(), served.address)
        first = shown(tab)
        tap("Skip")
        assert shown(tab) != first
        url = open_item(tab, "topic")
        expect(tab.locator("#card h2")).to_be_in_viewport()
        tap("Baking", "#card")
        assert topic_labels(served) == {url: "Baking"}
        tap("Undo", "#toast")
        tab.locator("#words").fill("the")
        press(tab, "Enter")
        tap("More pages")
        assert tab.locator("#found li").count() == 100
        tab.locator("#found input").last.tap()
        (url,) = ticked(tab)
        tap("Off-topic")
        assert topic_labels(served) == {url: "none"}
        assert accessibility_faults(tab, "#toolbar, #card-top, #card-answers, #found li:last-child, #messages") == []
        tap("Describe topics")
        tap("Describe Baking")
        tab.keyboard.insert_text("bread")
        tap("Save")
        assert served.descriptions.read_text() == "topic,description\nBaking,bread\n"
        tap("Undo", "#toast")
        tap("Close", "#describing")
        assert not served.descriptions.exists()


def test_a_notice_has_a_link_and_nothing_to_label_and_the_link_gives_no_token_away(shared, tab, web):
    before, headers = label_files(shared), []
    for kind in ("unheard_of", "notice"):
        url = open_item(tab, kind)
        expect(tab.locator("#card .question")).to_contain_text(NOTICE)
        expect(tab.locator("#card a")).to_have_attribute("href", url)
        press(tab, "Enter")
        assert tab.locator("#card [data-action]").count() == 0 and label_files(shared) == before
    web.otherwise = lambda request: headers.append(str(dict(request.headers))) or "<title>A page</title>"
    for link, modifiers in ((tab.locator("#card a"), []), (tab.locator("#typical li a").first, ["ControlOrMeta"])):
        with tab.context.expect_page() as opened:
            link.click(modifiers=modifiers)
        expect(opened.value).to_have_title("A page")
    assert len(headers) >= 2 and not re.search(f"(?i){TOKEN}|referer.{{4}}http://127", str(headers))
    assert tab.context.cookies() == []


def test_a_proposal_answers_for_its_pages_and_no_stored_page_runs_or_loads(shared, tab, markup):
    open_item(tab, "proposal")
    press(tab, "t", *"Bikes", "Enter")
    labelled = set(topic_labels(shared))
    still_asked = tab.locator("#queue button:not(.answered)").evaluate_all("all => all.map(one => one.dataset.item)")
    assert len(labelled) > 5 and not labelled & set(still_asked)

    tab.locator(".change h3 a", has_text="bold").click()
    expect(tab.locator("#card h2")).to_have_text(markup)
    expect(tab.locator("#card .stored")).to_contain_text(markup)
    press(tab, "Escape")
    press(tab, "/", *"onerror bold", "Enter")
    expect(tab.locator("#found a").first).to_have_text(markup)
    assert tab.evaluate("[window.hacked, document.images.length]") == [None, 0]
    assert all(url.startswith(shared.address.partition("?")[0]) for url in tab.requested)


def test_another_page_can_neither_read_nor_write(served, tab, web):
    web["/other"] = "<title>Another page</title>"
    attempt = """async (address) => {
        const body = JSON.stringify({file: "spam", items: ["odd.example"], label: "spam"});
        await fetch(new URL("/label", address), {method: "POST", mode: "no-cors", body}).catch(() => {});
        const frame = Object.assign(document.createElement("iframe"), {src: address});
        await new Promise((loaded) => { frame.onload = loaded; document.body.append(frame); });
        return fetch(address).then((response) => response.text(), () => "refused");
    }"""
    before = label_files(served)
    tab.goto(f"{web.origin}/other")
    assert tab.evaluate(attempt, served.address) == "refused"
    assert tab.frames[1].locator("#review").count() == 0
    assert label_files(served) == before
