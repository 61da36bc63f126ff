import math
from collections import Counter

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawl_classify.features.edits import paper, token_properties
from crawl_classify.features.edits.edit import is_anonymous
from crawl_classify.features.edits.edit_diffs import EditDiffs
from crawl_classify.features.edits.history import RECORD, History, Revision
from crawl_classify.features.edits.lines import changed_lines
from crawl_classify.features.edits.wikitext import broken_markup
from crawl_classify.features.edits.word_lists import LISTS, WordLists

LISTS_AS_SHIPPED = WordLists()


def change(old, new, lists=LISTS_AS_SHIPPED):
    return EditDiffs([old], [new], lists)


def test_the_papers_measures_of_inserted_text_match_a_count_by_hand():
    measures = paper.inserted_text_features(change("the bird", "the bird YOU suuuck 42!"))
    expected = {
        "upper_to_lower_ratio": 4 / 7,
        "upper_case_ratio": 3 / 12,
        "digit_ratio": 2 / 12,
        "non_alphanumeric_ratio": 1 / 12,
        "character_diversity": 12 ** (1 / 10),
        "longest_word": 6,
        "longest_run": 3,
        "vulgarisms_frequency": 1 / 3,
        "pronouns_frequency": 1 / 3,
        "all_frequency": 2 / 3,
    }
    assert {name: measures[name][0] for name in expected} == pytest.approx(expected)


def test_gibberish_diverges_from_english_and_repeats_compress():
    prose, odd = (
        paper.inserted_text_features(change("", text)) for text in ("the heron stands in water", "zqxzqx" * 9)
    )
    assert odd["character_divergence"] > 3 * prose["character_divergence"] > 0
    assert odd["compressibility"] > 2 * prose["compressibility"]
    assert paper.lzw_rate(b"aaaaaa") == 2  # a, aa, aaa


def test_frequency_and_impact_are_taken_against_the_whole_revision():
    whole = "damn heron heron\nthe heron damn"
    measures = paper.revision_features(change("the", "the heron damn"), [whole], LISTS_AS_SHIPPED)
    assert measures["term_frequency"][0] == pytest.approx((3 / 6 + 2 / 6) / 2)
    assert measures["vulgarisms_impact"][0] == 1 / 2


@pytest.mark.parametrize(
    ("new", "inserted"),
    [
        ("A [[wading bird|heron]] stands", ""),
        ("A heron stands [[Category:Birds]]", ""),
        ("A\xa0heron\xa0stands e\u0301h", "\xe9h"),
        ("A heron stands [[penis]]", "penis"),
        ("A heron stands.{{cite web|title=It's here}}", "cite web title Its here"),
    ],
)
def test_wikitext_is_reduced_to_the_form_of_the_corpus(new, inserted):
    changes = change("A heron stands", new)
    assert (changes.inserted_sample, changes.removed_sample) == ([inserted], [""])


@pytest.mark.parametrize(
    ("editor", "anonymous"),
    [("192.0.2.7", True), ("2001:DB8:0:0:0:0:0:1", True), ("~2026-12345-67", True), ("2Pac:fan", False), ("", None)],
)
def test_addresses_and_temporary_accounts_are_anonymous(editor, anonymous):
    assert is_anonymous(editor) is anonymous


texts = st.lists(st.sampled_from(["ab", "Ab!", "cd", "x", "[[", "]]", "[[ef]]", "\n"]), max_size=8).map(" ".join)


@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=5))
def test_the_other_edits_of_a_batch_change_nothing(pairs):
    def found(pairs):
        diffs = EditDiffs([old for old, _ in pairs], [new for _, new in pairs], LISTS_AS_SHIPPED)
        repeats = diffs.inserted.total(diffs.vocabulary.occurrences(diffs.inserted, diffs.new))
        return list(zip(diffs.inserted_sample, diffs.removed_sample, repeats, diffs.old_length, strict=True))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(token_properties, "_TABLE_CELLS", 8)
        assert found(pairs) == [row for pair in pairs for row in found([pair])]


def test_lists_can_be_extended_and_replaced():
    lists = WordLists(added={"vulgarisms": ["merd*"]}, replaced={"pronouns": ["tu"]})
    member = lists.membership(pa.array(["merdique", "suck", "tu", "you"]))
    assert member[:, LISTS.index("vulgarisms")].tolist() == [True, True, False, False]
    assert member[:, LISTS.index("pronouns")].tolist() == [False, False, True, False]


def test_broken_markup_is_a_shift_in_the_balance_of_brackets():
    old, new = pa.array(["[[a]] {{b}}", "x", "[[a"]), pa.array(["[[a {{b}}", "x<ref name=a/>[[y]]", "[[a b"])
    assert broken_markup(old, new).tolist() == [1, 0, 0]


lines = st.lists(st.sampled_from([b"", b"a", b"b", b"ab", b"c" * 150, b"c" * 149 + b"d"]), max_size=12)


@given(lines, lines, lines, lines)
def test_changed_lines_are_exactly_those_that_one_side_has_more_of(start, old, new, end):
    found = changed_lines(b"\n".join(start + old + end), b"\n".join(start + new + end))
    old, new = Counter(filter(None, old)), Counter(filter(None, new))
    assert [Counter(text.split()) for text in found] == [old - new, new - old]


def test_identity_reverts_give_weak_labels_and_a_record_of_the_past_alone():
    history = History()
    steps = [("ann", "A"), ("bob", "B"), ("bob", "C"), ("ann", "A"), ("cy", "D"), ("cy", "A"), ("bob", "E")]
    revisions, records = [Revision(str(n), editor, n, text) for n, (editor, text) in enumerate(steps)], []
    for revision in revisions:
        history.add("page", revision)
        records.append(dict(zip(RECORD, history.record("page"), strict=True)))
    assert [revision.weak_label for revision in revisions] == [False, True, True, False, None, False, False]
    assert [records[n]["editor_reverted"] for n in (1, 2, 6)] == [0, 0, 2]
    assert math.isnan(records[0]["page_reverted_share"])
