"""Puts spaces between the words of scripts that are written without them."""

import re

# Thai, Lao, Myanmar, Khmer, kana and Han.
UNSPACED = (
    (0x0E00, 0x0EFF),
    (0x1000, 0x109F),
    (0x1780, 0x17FF),
    (0x3040, 0x30FF),
    (0x3400, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x20000, 0x2FFFF),
)
_CHARACTERS = "々" + "".join(f"{chr(first)}-{chr(last)}" for first, last in UNSPACED)
_RUN = re.compile(f"([{_CHARACTERS}]{{1,1000}})")
_KANA = re.compile("[\u3041-\u30fa]")
_MIN_SIMPLIFIED_SHARE = 0.95


def with_spaces(text: str) -> str:
    """By jieba's dictionary for simplified Chinese, of which ICU's lacks many common words, and else by ICU's."""
    parts = _RUN.split(text)
    runs = "\n".join(parts[1::2])
    if _is_simplified_chinese(runs):
        import rjieba

        words = rjieba.cut(runs)
    else:
        from icu4py.breakers import WordBreaker

        words = WordBreaker(runs, "")
    parts[1::2] = " ".join(words).split("\n") if runs else []
    return " ".join(parts)


def _is_simplified_chinese(runs: str) -> bool:
    characters = runs.replace("\n", "")
    simplified = len(characters.encode("gb2312", "ignore")) // 2
    return simplified >= _MIN_SIMPLIFIED_SHARE * len(characters) and not _KANA.search(characters)
