"""Measures of an edit's comment, editor and title. The first of each is NaN where its source is unknown."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from .arrow import numbers
from .diff import tokenise
from .paper import Columns
from .token_properties import TokenProperties
from .word_lists import LISTS, WordLists

# MediaWiki writes these itself, so they say nothing of the editor's care.
_SECTION = r"/\*.*?\*/"
_AUTOMATIC = r"(?i)^\W*(\[\[[^\]]*\]\])?\W*(blanked the page|replaced (content|page) with|removing all content).*"

_COMMENT_KINDS = {
    "reverts": r"(?i)\b(rvv?|revert\w*|undid|undo\w*|rollback|restor\w+|vandal\w*)\b",
    "links": r"\[\[",
    "uses_tool": r"(?i)\[\[:?(\w+:)?(wp|wikipedia|project|help|user):|\b(bot|robot|awb|using)\b",
    "explains": r"(?i)\b(add\w*|fix\w*|typo\w*|sp|spell\w*|grammar|c/?e|copy ?edit\w*|clean\w*|updat\w+|correct\w*|"
    r"rm|rmv|remov\w+|link\w*|refs?|referenc\w+|sourc\w+|cit[ea]\w*|cat\w*|format\w*|wikif\w+|tag\w*|per|mov\w+|"
    r"reword\w*|clarif\w+|expand\w*|info\w*|image|redirect\w*|dab|disambig\w*|tweak\w*|minor|chang\w+)\b",
}
_INFORMAL = [LISTS.index(name) for name in ("vulgarisms", "sex", "insults", "bad")]


def comment_features(comments: pa.Array, lists: WordLists) -> tuple[Columns, sparse.csr_array]:
    """The measures, and a bag of the words that the editor wrote."""
    written = pc.replace_substring_regex(pc.replace_substring_regex(comments, _SECTION, ""), _AUTOMATIC, "")
    written = pc.utf8_trim_whitespace(written)
    tokens, (words,) = tokenise([text or "" for text in written.to_pylist()])
    vocabulary = TokenProperties(tokens, lists)
    informal = vocabulary.in_any(_INFORMAL)
    length = numbers(pc.utf8_length(written))
    return {
        "comment_length": numbers(pc.utf8_length(comments)),
        "comment_written_length": length,
        "comment_words": words.counts,
        "comment_informal_words": words.total(informal[words.ids]),
        "comment_names_section": _matches(comments, _SECTION),
        "comment_names_list_section": _matches(comments, r"(?i)/\*[^*]*(\d|links|references|see also|list|cast|track)"),
        "comment_reports_blanking": _matches(comments, _AUTOMATIC),
        **{f"comment_{kind}": _matches(written, pattern) for kind, pattern in _COMMENT_KINDS.items()},
    }, vocabulary.word_bag(words)


def editor_features(editors: pa.Array, anonymous: pa.Array) -> Columns:
    # An address or a temporary account's number is not a name that the editor chose.
    names = pc.if_else(pc.fill_null(anonymous, False), "", editors)
    return {
        "anonymous": numbers(anonymous),
        "editor_name_length": numbers(pc.utf8_length(names)),
        "editor_name_digits": numbers(pc.count_substring_regex(names, r"\d")),
        "editor_name_capitals": numbers(pc.count_substring_regex(names, r"\p{Lu}")),
        "editor_name_spaced": _matches(names, " "),
        "editor_is_bot": _matches(names, r"(?i)bot\b"),
    }


def title_features(titles: pa.Array) -> Columns:
    """Well-known subjects, which have short plain titles, attract most vandals."""
    return {
        "title_length": numbers(pc.utf8_length(titles)),
        "title_words": numbers(pc.count_substring(titles, " ")),
        "title_lower_case_words": numbers(pc.count_substring_regex(titles, r" \p{Ll}")),
        "title_is_specific": _matches(titles, r"[\d(:]|^List of"),
    }


def _matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return numbers(pc.match_substring_regex(texts, pattern))
