"""The review page in a browser, used as a person would use it."""

import threading
from contextlib import contextmanager

from crawl_classify.flows.reviewing import review_app
from crawl_classify.report.review.server import address_of, listen, server_for
from crawl_classify.store.user_files.topic_labels import read_labels

TOKEN = "only-for-this-test"
# The page's clock moves only when a test says so. So "at once" and "a moment later" hold on any machine.
_CLOCK = "window.clock = 0; performance.now = () => clock"
_DRAWN = """() => new Promise((done) => {
    const isIdle = () => document.getElementById("bench")?.ariaBusy === "false" && done();
    new MutationObserver(isIdle).observe(document, {subtree: true, attributeFilter: ["aria-busy"]});
    isIdle();
})"""


@contextmanager
def serving(project):
    """In this process, where the models are compiled already."""
    server = server_for(review_app(project, TOKEN))
    with listen(0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield address_of(listener, TOKEN)
        finally:
            server.should_exit = True
            thread.join()


def load(tab, address):
    tab.set_default_timeout(120_000)
    tab.add_init_script(_CLOCK)
    tab.goto(address)
    wait(tab)
    return tab


def wait(tab):
    """Until the page has done all that it was asked to. No time passes for it."""
    tab.evaluate(_DRAWN)


def look(tab, ms=600):
    """Waits for the next card, and for as long as a person needs to see it."""
    wait(tab)
    tab.evaluate("ms => (clock += ms)", ms)


def rush(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def press(tab, *keys):
    look(tab)
    rush(tab, *keys)
    wait(tab)


def click(locator, how="click"):
    look(locator.page, 2000)
    getattr(locator, how)()
    wait(locator.page)


def open_item(tab, kind, number=0):
    """From the queue. Returns the page, host or group."""
    click(tab.locator(f'#queue [data-kind="{kind}"]').nth(number))
    return shown(tab)


def open_page(tab, url):
    """From the report's table of pages."""
    tab.locator("#pages-table input").fill(url)
    click(tab.locator(f'#pages-table [data-explain="{url}"]').first)


def shown(tab):
    return tab.locator("#card").get_attribute("data-item")


def topic_labels(project):
    rows = read_labels(project.topic_labels).rows if project.topic_labels.exists() else []
    return {row.url: row.label for row in rows}


@contextmanager
def held_back(tab, path):
    """A slow server: the next request for `path` gets its answer only when the block ends."""
    held = []
    tab.route(f"**{path}*", lambda route: held.append(route), times=1)
    yield
    while not held:
        tab.wait_for_timeout(10)
    held[0].continue_()
    wait(tab)
