"""The word differences of a batch of edits, computed once for all measures."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from .diff import DiffTokens, differing, joined, marked_links, tokenise
from .token_properties import TokenProperties
from .word_lists import CRUDE, LISTS, WordLists

SAMPLE_TOKENS = 60  # of the inserted and the removed text, for measures that work letter by letter


class EditDiffs:
    """The old, new, inserted and removed tokens of each edit."""

    def __init__(
        self,
        old_texts: Sequence[str],
        new_texts: Sequence[str],
        lists: WordLists,
        uncut: Sequence[float | np.ndarray] = (1, 1),
    ) -> None:
        """`uncut` says, for each side, how many times longer the texts were before they were cut."""
        self.n_rows = len(old_texts)
        tokens, sides = tokenise(old_texts, new_texts)
        self.vocabulary = TokenProperties(tokens, lists)
        (old, old_linked), (new, new_linked) = (marked_links(side, tokens) for side in sides)
        is_removed, is_inserted = differing(old, new)
        # The training data has no links, so their words are dropped. That is done after the comparison, or linking a
        # word would look like removing it. Crude words stay, or brackets would hide vandalism.
        crude = self.vocabulary.in_any(CRUDE)
        old_kept = ~old_linked | is_removed & crude.take(old.ids)
        new_kept = ~new_linked | is_inserted & crude.take(new.ids)
        self.old, self.is_removed = old[old_kept], is_removed[old_kept]
        self.new, self.is_inserted = new[new_kept], is_inserted[new_kept]
        self.removed, self.inserted = self.old[self.is_removed], self.new[self.is_inserted]
        self.old_length, self.new_length = self.length(self.old) * uncut[0], self.length(self.new) * uncut[1]

    def length(self, tokens: DiffTokens) -> np.ndarray:
        """Characters, with a space after each token."""
        return self.vocabulary.matrix(tokens) @ (self.vocabulary.lengths + 1)

    @cached_property
    def inserted_sample(self) -> list[str]:
        return joined(self.inserted, self.vocabulary.tokens, SAMPLE_TOKENS)

    @cached_property
    def removed_sample(self) -> list[str]:
        return joined(self.removed, self.vocabulary.tokens, SAMPLE_TOKENS)

    @cached_property
    def is_novel(self) -> np.ndarray:
        """Which inserted tokens are words that the old text didn't have."""
        return self.vocabulary.occurrences(self.inserted, self.old) == 0

    def listed_words(self, rows: np.ndarray, list_names: Sequence[str]) -> list[dict[str, list[str]]]:
        """For each of `rows`, its new words by the first of the named word lists that holds them."""
        vocabulary, novel = self.vocabulary, self.inserted[self.is_novel].first(200)
        member = vocabulary.listed[:, [LISTS.index(name) for name in list_names]]
        listed = novel[member[novel.ids].any(axis=1) & np.isin(novel.rows, rows)]
        words = vocabulary.words.take(vocabulary.word_ids[listed.ids]).to_pylist()
        found: dict[int, dict[str, list[str]]] = {row: {} for row in rows.tolist()}
        for row, word, column in zip(listed.rows.tolist(), words, member[listed.ids].argmax(axis=1), strict=True):
            found[row].setdefault(list_names[int(column)], []).append(word)
        return list(found.values())
