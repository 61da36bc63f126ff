"""The lines around a page's headline, where its author and date are usually shown."""

from selectolax.lexbor import LexborNode

_LINES_BEFORE, _LINES_AFTER = 3, 12
_MAX_LINE_CHARACTERS = 150
_MAX_HEADLINES = 4


def lines_at_headline(text: str, headlines: list[LexborNode], title: str) -> list[str]:
    """The short lines after the headline, and then those before it. Without a headline, the first of the page."""
    names = [name for node in headlines[:_MAX_HEADLINES] if (name := " ".join(node.text().split()))]
    headline = next((name for name in names if name[:30] in title and len(name) > len(title) / 3), "".join(names[:1]))
    text, after, before, start = f"\n{text[:100_000]}\n", [], [], -1
    for _ in range(2):  # A breadcrumb often repeats it.
        if not headline or (start := text.find(f"\n{headline}\n", start + 1)) < 0:
            break
        after += text[start + 1 : start + 5000].split("\n")[1 : _LINES_AFTER + 1]
        before += text[max(0, start - 500) : start].split("\n")[: -_LINES_BEFORE - 1 : -1]
    lines = after + before or text[:5000].split("\n")[: _LINES_AFTER + 1]
    return [line if len(line) <= _MAX_LINE_CHARACTERS else "" for line in lines]
