"""What the report works out before it draws: sentences, matrices and differences."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawl_classify.crawler.outcomes import Outcome
from crawl_classify.report.assessments import assess_clusters, assess_spam, assess_topics, assess_vandalism
from crawl_classify.report.charts import confusion
from crawl_classify.report.differences import difference, from_the_first_difference
from crawl_classify.report.wording import DROP_NAMES, DROP_REASONS, OUTCOME_NAMES, OUTCOMES
from crawl_classify.store.wording import percent


def held_out(**pages):
    """`ab=3` is three pages labelled a that were taken for b."""
    return [{"label": label, "predicted": predicted, "pages": n} for (label, predicted), n in pages.items()]


@pytest.mark.parametrize(
    ("rows", "topics", "labels", "level", "words"),
    [
        (
            held_out(aa=45, ab=5, bb=50),
            2,
            100,
            "good",
            "got 95 of 100 pages right (95%), where a blind guess gets 50%.",
        ),
        (held_out(aa=50, bb=50), 14, 100, "info", "can test 2 of 14 topics"),
        (held_out(aa=2, bb=2), 2, 4, "info", "may be as low as 51%"),
        (held_out(aa=35, ab=15, bb=35, ba=15), 2, 100, "warn", "look fair"),
        (held_out(aa=10, ab=40, bb=45, ba=5), 2, 100, "bad", "look poor"),
        (held_out(aa=95, ba=5), 2, 100, "bad", "a blind guess gets 95%"),
        (held_out(aa=8), 1, 8, "info", "With one topic there is no accuracy"),
        (held_out(aa=8), 3, 10, "info", "too few labels"),
        ([], 3, 0, "info", "descriptions alone, so there is no accuracy"),
        ([], 0, 0, "info", "no topics yet"),
    ],
)
def test_topics_are_called_good_only_on_evidence(rows, topics, labels, level, words):
    found = assess_topics(rows, topics, labels)
    assert found.level == level and words in found.text


@pytest.mark.parametrize(
    ("recall", "passed", "level", "words"),
    [
        (0.9, 0.98, "good", "found 45 of 50 spam hosts and wrongly flagged 2 of 100 honest hosts."),
        (1.0, 0.1, "bad", "wrongly flagged 90 of 100"),
        (0.2, 1.0, "bad", "found 10 of 50"),
    ],
)
def test_spam_is_judged_by_its_weaker_side(recall, passed, level, words):
    counts = {"labelled_spam": 50, "labelled_nonspam": 100}
    found = assess_spam("boosting", counts | {"recall": recall, "balanced_accuracy": (recall + passed) / 2})
    assert found.level == level and words in found.text
    assert "not been measured" in assess_spam("heuristic", counts | {"labelled_nonspam": 0}).text


def test_clusters_are_compared_with_labels_and_with_chance():
    def assessed(*pages):
        rows = [{"cluster_id": cluster, "label": label, "pages": n} for cluster, label, n in pages]
        return assess_clusters({"clusters": 2, "clustered": 90, "pages": 100}, rows).text

    assert "which follow your topics" in assessed((1, "a", 5), (2, "a", 5), (3, "b", 5), (4, "b", 5))
    assert "which follow your topics" in assessed((1, "a", 5), (1, "b", 5), (2, "c", 5), (2, "d", 5))
    assert "do not follow your topics" in assessed((1, "a", 5), (1, "b", 5))
    assert "too few labels" in assessed(*((n, f"t{n}", 1) for n in range(30)))


def test_shipped_figures_are_never_given_as_the_users_own():
    figures = {"roc_auc": 0.95, "review_recall": 0.9, "review_precision": 0.4}
    assert "has not been measured on your pages" in assess_vandalism(figures, {}, False).text
    assert "has not been measured on your wiki" in assess_vandalism({}, figures, False).text
    assert "looks good: on your own edits" in assess_vandalism(figures, figures, True).text


def test_a_share_is_never_rounded_to_all_or_none():
    assert list(map(percent, (0, 0.001, 0.5, 0.999, 1))) == ["0%", "1%", "50%", "99%", "100%"]


def test_every_code_has_words():
    assert set(OUTCOMES) == set(Outcome) and DROP_NAMES.keys() == DROP_REASONS.keys()
    assert set(Outcome) - set(OUTCOME_NAMES) == {"ok", "not_modified", "redirect", "link_list", "http_error"}


@given(st.dictionaries(st.tuples(*[st.integers(0, 59)] * 2), st.integers(1, 9), min_size=1), st.integers(0, 60))
def test_a_confusion_matrix_of_many_topics_keeps_right_and_wrong_apart(pairs, also_right):
    pairs |= {(topic, topic): 1 for topic in range(also_right)}
    matrix = confusion([{"label": f"t{a}", "predicted": f"t{b}", "pages": n} for (a, b), n in pairs.items()])
    assert len(matrix.predicted) <= 22
    for is_right in (True, False):
        shown = sum(cell.pages for line in matrix.cells for cell in line if cell.is_right == is_right)
        assert shown == sum(n for (a, b), n in pairs.items() if (a == b) == is_right)


@given(*[st.lists(st.sampled_from(["a", "b", "c", "dd", "é"]), max_size=25)] * 2)
def test_a_difference_holds_both_texts(old, new):
    old, new = ["old", *old, "old"], ["new", *new, "new"]  # Equal ends would be left out.
    pieces = difference(" ".join(old), " ".join(new), context_words=25)
    for words, absent in ((old, "inserted"), (new, "removed")):
        assert "".join(text for kind, text in pieces if kind != absent).split() == words


def test_a_change_late_in_a_long_text_is_shown():
    lead = "word " * 5000
    assert difference(lead + "good end", lead + "bad end", context_words=1) == [
        ("kept", "… word "),
        ("removed", "good "),
        ("inserted", "bad "),
        ("kept", "end "),
    ]


def test_a_table_shows_a_change_from_its_first_different_word():
    assert from_the_first_difference("a clear sky", "a clear night") == ("… sky", "… night")
    assert from_the_first_difference("a clear sky.", "a clear sky. lol") == (None, "… lol")
    assert from_the_first_difference("a clear sky", "a clear") == ("… sky", None)
    assert from_the_first_difference("sky", "skyline") == ("sky", "skyline")
