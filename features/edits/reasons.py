"""Says in plain words what is suspect about an edit."""

from collections.abc import Callable, Mapping

import numpy as np

from .changes import Changes
from .word_lists import LISTS

MAX_REASONS = 4
MAX_QUOTED_WORDS = 3

_LISTED = {
    "vulgarisms": "adds vulgar words",
    "sex": "adds sexual words",
    "insults": "adds insults or playground words",
    "bad": "adds slang or chat",
    "pronouns": "speaks in the first or second person",
    "biased": "adds words of opinion",
}

Measures = Mapping[str, np.ndarray]
_SIGNS: dict[str, Callable[[Measures], np.ndarray]] = {
    "repeats one character many times": lambda m: m["inserted.longest_run"] >= 5,
    "repeats itself": lambda m: (m["inserted.distinct_word_share"] < 0.35) & (m["inserted.inserted_words"] > 5),
    "adds what looks like random typing": lambda m: m["inserted.unpronounceable_share"] > 0.2,
    "shouts in capitals": lambda m: (m["inserted.shouted_share"] > 0.5) & (m["inserted.inserted_length"] > 6),
    "adds exclamations or smileys": lambda m: m["inserted.exclaimed_share"] + m["inserted.smiley_share"] > 0.03,
    "adds a first name": lambda m: (m["inserted.names_share"] > 0.1) & (m["inserted.good_count"] == 0),
}
_EDIT_SIGNS: dict[str, Callable[[Measures], np.ndarray]] = {
    "blanks the page": lambda m: m["blanking"] >= 0.5,
    "blanks all the text given": lambda m: (m["blanking"] > 0) & (m["blanking"] < 0.5),
    "removes much text": lambda m: (m["change.size_increment"] < -300) & (m["blanking"] == 0),
    "changes numbers": lambda m: (m["change.numbers_changed"] > 0) & (m["inserted.number_share"] >= 0.5),
    "types into a word": lambda m: (
        (m["change.letters_kept_share"] == 1) & (m["change.letters_added"] > 2) & (m["inserted.inserted_words"] == 1)
    ),
}


def text_reasons(changes: Changes, measures: Measures, rows: np.ndarray) -> list[list[str]]:
    """What the inserted text of each of `rows` shows."""
    reasons = _signs(_SIGNS, measures, rows)
    vocabulary, novel = changes.vocabulary, changes.inserted[changes.is_novel].first(200)
    found: dict[int, dict[str, dict[str, None]]] = {}
    kinds = vocabulary.listed[:, [LISTS.index(name) for name in _LISTED]]
    listed = novel[kinds[novel.ids].any(axis=1) & np.isin(novel.rows, rows)]
    words, phrases = vocabulary.words.take(vocabulary.word_ids[listed.ids]).to_pylist(), list(_LISTED.values())
    for row, word, kind in zip(listed.rows.tolist(), words, kinds[listed.ids].argmax(axis=1).tolist(), strict=True):
        found.setdefault(row, {}).setdefault(phrases[kind], {})[word[:20]] = None
    for own, row in zip(reasons, rows.tolist(), strict=True):
        by_phrase = found.get(row, {})
        own[:0] = [f"{p} ({', '.join(list(by_phrase[p])[:MAX_QUOTED_WORDS])})" for p in phrases if p in by_phrase]
    return reasons


def edit_reasons(changes: Changes, measures: Measures, rows: np.ndarray, broken_markup: np.ndarray) -> list[str]:
    """What the edit does comes first. Who made it, and how, is only ever a circumstance."""
    results = []
    structural, textual = _signs(_EDIT_SIGNS, measures, rows), text_reasons(changes, measures, rows)
    for row, of_edit, of_text, is_broken in zip(rows.tolist(), structural, textual, broken_markup > 0, strict=True):
        reasons = (of_edit + of_text + ["breaks the markup"] * int(is_broken))[:MAX_REASONS]
        if not reasons:
            adds = changes.inserted.counts[row] > 0
            reasons = ["the new wording is like that of known vandalism" if adds else "removes or alters content"]
        if measures["comment.comment_written_length"][row] == 0:
            reasons.append("gives no explanation")
        if measures["editor.anonymous"][row] == 1:
            reasons.append("the editor is anonymous")
        results.append("; ".join(reasons))
    return results


def _signs(
    signs: Mapping[str, Callable[[Measures], np.ndarray]], measures: Measures, rows: np.ndarray
) -> list[list[str]]:
    shown = np.column_stack([sign(measures)[rows] for sign in signs.values()]).tolist()
    return [[phrase for phrase, is_shown in zip(signs, row, strict=True) if is_shown] for row in shown]
