"""The comparison of two enormous copies of a page is quick, and still finds what matters."""

import time

import pytest
from kit import prose

from crawl_classify.features.changes.comparison import Repetition, compare
from crawl_classify.features.changes.measures import LinkTarget, measure_change
from crawl_classify.features.changes.versions import Version

A = "http://a.example/"
SENTENCE = f"In 1987 {prose('sentence', 30)}"


def version(lines, links=(), hidden_text=""):
    targets, anchors, no = [url for url, _ in links], [anchor for _, anchor in links], [False] * len(links)
    text = "\n".join(lines)
    return Version(
        A, "", text, bytes(len(lines)), "en", "ok", "", hidden_text, [], [], [], [], [], None, targets, anchors, no, no
    )


def measured(old, new):
    """What the rules get to see, or None for no change."""
    unshared = (Repetition(*[[False] * len(copy.block_kinds)] * 2) for copy in (old, new))
    start = time.process_time()
    change = compare(old, new, *unshared, set())
    facts = change and measure_change(change, None, set(), lambda _: LinkTarget(False, None))
    assert time.process_time() - start < 5
    return facts


def test_every_block_of_a_page_changes():
    old, new = ([f"{word} {number}. {SENTENCE}" for number in range(33_000)] for word in ("Old", "New"))
    new.append("Hacked by Team X")
    facts = measured(version(old), version(new))
    assert (facts.inserted_text, facts.removed_text) == ("\n".join(new), "\n".join(old))
    assert facts.break_in_claim == "Hacked by Team X"


@pytest.mark.parametrize(("middle", "passages"), [("at 11:00:59", None), ("at 10:15:00 you all smell", 1)])
def test_the_middle_of_one_enormous_block_changes(middle, passages):
    half = " ".join([SENTENCE] * 17_000)
    facts = measured(*(version([f"{half} {words} {half}"]) for words in ("at 10:15:00", middle)))
    assert (facts and sum("you all smell" in passage for passage in facts.passages)) == passages


def test_a_page_gains_many_links_and_much_text():
    own = [(f"{A}{number}", f"In 1987 page {number}") for number in range(10_000)]
    new = [(f"http://b.example/{number}", f"In 1987 link {number}") for number in range(10_000)]
    lines = [f"{number}. {SENTENCE}" for number in range(20_000)]
    facts = measured(version(["Home"], own), version(lines, own + new, SENTENCE * 4_000))
    assert {destination.host for destination in facts.destinations} == {"b.example"}
