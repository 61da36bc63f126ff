"""Writes a PDF's paragraphs as plain HTML."""

import re
from collections.abc import Iterator
from html import escape
from itertools import groupby
from unicodedata import normalize

from .hyphens import Hyphenation
from .layout import PdfWord, TextRow
from .paragraphs import BULLET, LEADER, NUMBERED, PdfParagraph

_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")
_ACCENTS = {"´": "\u0301", "¨": "\u0308", "ˆ": "\u0302", "˜": "\u0303", "¸": "\u0327", "ˇ": "\u030c"}
_LOOSE_ACCENT = re.compile("[´¨ˆ][aeiouı]|˜[ano]|¸c|ˇ[cenrsz]", re.I)
_MAX_HEADING_CHARACTERS = 200
_MAX_SPACES = 80
_MAX_TABLE_COLUMNS = 40


class HtmlWriter:
    def __init__(self, paragraphs: list[PdfParagraph], body_size: float) -> None:
        self._paragraphs, self._body_size = paragraphs, body_size
        self._hyphenation = Hyphenation([row.text for paragraph in paragraphs for row in paragraph.rows])
        self._heading_sizes = sorted(
            {round(paragraph.size) for paragraph in paragraphs if self._is_heading(paragraph)}
        )[::-1]

    def body(self) -> Iterator[str]:
        for tag, group in groupby(self._paragraphs, self._list_tag):
            paragraphs = list(group)
            if tag:
                start = f' start="{number[1]}"' if (number := NUMBERED.match(paragraphs[0].rows[0].text)) else ""
                yield f"<{tag}{start}>{''.join(map(self._item, paragraphs))}</{tag}>"
            else:
                yield from map(self._block, paragraphs)

    def headline(self) -> str:
        """The largest text of the first page that has any, or else its first paragraph if that is short."""
        first = [paragraph for paragraph in self._paragraphs if paragraph.page == self._paragraphs[0].page]
        largest = max(filter(self._is_heading, first), key=lambda paragraph: paragraph.size, default=first[0])
        text = _with_accents(" ".join(word.text for word in self._words(largest.rows)))
        return text if len(text) <= _MAX_HEADING_CHARACTERS else largest.rows[0].text

    def _list_tag(self, paragraph: PdfParagraph) -> str | None:
        if paragraph.kind != "item" or self._is_heading(paragraph):
            return None
        return "ul" if BULLET.match(paragraph.rows[0].text) else "ol"

    def _is_heading(self, paragraph: PdfParagraph) -> bool:
        text, rows = " ".join(row.text for row in paragraph.rows[:5]), paragraph.rows
        if (
            paragraph.kind == "table"
            or len(rows) > 4
            or len(text) > _MAX_HEADING_CHARACTERS
            or BULLET.match(text)
            or LEADER.search(text)
        ):
            return False
        is_bold = all(run.is_bold for row in rows for run in row.runs) and not text.endswith((".", ","))
        is_larger = paragraph.size >= 1.15 * self._body_size
        return (is_larger or (is_bold and paragraph.size >= 0.95 * self._body_size)) and any(map(str.isalpha, text))

    def _block(self, paragraph: PdfParagraph) -> str:
        if self._is_heading(paragraph):
            level = min(self._heading_sizes.index(round(paragraph.size)) + 1, 6)
            return f"<h{level}>{_inline(self._words(paragraph.rows))}</h{level}>"
        if paragraph.kind == "code":
            return f"<pre>{_code(paragraph.rows)}</pre>"
        if paragraph.kind == "table":
            return f"<table>{''.join(self._table_rows(paragraph.rows))}</table>"
        return f"<p>{_inline(self._words(paragraph.rows))}</p>"

    def _item(self, paragraph: PdfParagraph) -> str:
        first, *others = self._words(paragraph.rows)
        marker = BULLET.match(f"{first.text} ") or NUMBERED.match(f"{first.text} ")
        rest = first.text[marker.end() if marker else 0 :]
        value = f' value="{marker[1]}"' if marker and marker.groups() else ""
        return f"<li{value}>{_inline([first._replace(text=rest), *others] if rest else others)}</li>"

    def _table_rows(self, rows: list[TextRow]) -> Iterator[str]:
        """A column is a stretch of the page's width that cells cover without a gap."""
        ends: list[float] = []
        for run in sorted((run for row in rows for run in row.runs), key=lambda run: run.left):
            if ends and (run.left <= ends[-1] or len(ends) == _MAX_TABLE_COLUMNS):
                ends[-1] = max(ends[-1], run.right)
            else:
                ends.append(run.right)
        table: list[list[list[TextRow]]] = []
        for row in rows:
            if not table or row.left <= ends[0] or (len(row.runs) > 1 and not row.text[0].islower()):
                table.append([[] for _ in ends])
            for run in row.runs:
                table[-1][sum(end < run.left for end in ends[:-1])].append(TextRow([run]))
        for cells in table:
            yield f"<tr>{''.join(f'<td>{_inline(self._words(cell))}</td>' for cell in cells)}</tr>"

    def _words(self, rows: list[TextRow]) -> list[PdfWord]:
        """Without the line breaks."""
        words = list(rows[0].words) if rows else []
        for row in rows[1:]:
            last, first = words[-1], row.words[0]
            is_one = _UNSPACED.match(last.text[-1:] + first.text[:1]) or (
                last.link and last.link == first.link and (last.text + first.text).strip("().,") in last.link
            )
            if joined := (last.text + first.text if is_one else self._hyphenation.joined(last.text, first.text)):
                words[-1:] = [last._replace(text=joined), *row.words[1:]]
            else:
                words += row.words
        return words


def _inline(words: list[PdfWord]) -> str:
    parts = []
    for link, group in groupby(words, lambda word: word.link):
        text = escape(LEADER.sub(" …", _with_accents(" ".join([word.text for word in group]))), quote=False)
        parts.append(f'<a href="{escape(link)}">{text}</a>' if link else text)
    return " ".join(parts)


def _with_accents(text: str) -> str:
    """TeX's older fonts draw an accent and then its letter."""
    if text.isascii():
        return text
    return _LOOSE_ACCENT.sub(lambda pair: normalize("NFC", pair[0][1].replace("ı", "i") + _ACCENTS[pair[0][0]]), text)


def _code(rows: list[TextRow]) -> str:
    """Indents and empty lines come from the positions."""
    word = rows[0].words[0]
    width, start = max((word.right - word.left) / max(len(word.text), 1), 1), min(row.left for row in rows)
    lines, baseline = [], rows[0].widest.baseline
    for row in rows:
        ends = [start, *(run.right for run in row.runs)]
        gaps = (min(round((run.left - end) / width), _MAX_SPACES) for run, end in zip(row.runs, ends, strict=False))
        line = "".join(" " * gap + _inline(run.words) for gap, run in zip(gaps, row.runs, strict=True))
        lines.append("\n" * (row.widest.baseline - baseline > 1.9 * row.widest.size) + line)
        baseline = row.widest.baseline
    return "\n".join(lines)
