"""Reads one page's words, fonts and links from PDFium."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

import pypdfium2
import pypdfium2.raw as pdfium

from .layout import PageLayout, PdfWord, TextRun

_HYPHENS = "\x02\ufffe"  # What PDFium puts in place of a hyphen and the line break after it.
_LINE = re.compile(rf"[^\r\n{_HYPHENS}]+[{_HYPHENS}]?")
_WORD = re.compile(r"\S+")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_WRITTEN_ADDRESS = re.compile(r"https?://[\w-]+(?:\.[\w-]+)+(?:[^\s<>\"”’]*[\w/=])?")
_MONOSPACED = re.compile(
    rb"mono(?!type)|courier|consol|menlo|typewriter|cm[a-z]{0,2}tt|sf[a-z]?tt|txtt|t1xtt|nimbusmon", re.I
)
_BOLD = re.compile(rb"bold|black|heavy|-medi\b|cmb|sfbx", re.I)
_LETTERS = str.maketrans(
    dict.fromkeys(_HYPHENS, "-") | {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
)
_WIDE_GAP_EMS = 0.9
_MAX_LINKS = 1000

Box = tuple[float, float, float, float]
"""Left, bottom, right and top, as PDFium gives them."""


def read_page(page: pypdfium2.PdfPage) -> PageLayout:
    text_page = page.get_textpage()
    try:
        return _PageReader(page, text_page).read()
    finally:
        text_page.close()


class _PageReader:
    def __init__(self, page: pypdfium2.PdfPage, text_page: pypdfium2.PdfTextPage) -> None:
        self._page, self._handle, count = page, text_page.raw, text_page.count_chars()
        self._text = text_page.get_text_range()
        if len(self._text) != count:  # Positions are asked for by the number of a character.
            self._text = "".join(
                [chr(min(pdfium.FPDFText_GetUnicode(self._handle, n), 0x10FFFF)) for n in range(count)]
            )
        self._box, self._matrix, self._font_name = (
            pdfium.FS_RECTF(),
            pdfium.FS_MATRIX(),
            ctypes.create_string_buffer(256),
        )
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._links = list(_link_annotations(page))
        samples = [word.start() for word in _WORD.finditer(self._text, 0, 20_000)]
        directions = Counter(self._direction(index) for index in samples[:: len(samples) // 15 + 1])
        self._cos, self._sin = self._main_direction = max(directions, key=directions.__getitem__, default=(1, 0))
        self._sign = -1 if 3 * len(_RIGHT_TO_LEFT.findall(self._text)) > count else 1
        left, bottom, right, top = page.get_bbox()
        self._top, end = sorted((self._sin * left - self._cos * top, self._sin * right - self._cos * bottom))
        self._height = end - self._top

    def read(self) -> PageLayout:
        runs: list[TextRun] = []
        turned: list[TextRun] = []
        for line in _LINE.finditer(self._text):
            if spans := [word.span() for word in _WORD.finditer(self._text, *line.span())]:
                words = [self._word(*span) for span in spans]
                size = self._size(spans[len(spans) // 2][0])
                if self._direction(spans[0][0]) != self._main_direction:
                    turned.append(self._run(words, spans, len(runs)))
                    continue
                start = 0
                for end in range(1, len(words) + 1):
                    if end == len(words) or _gap(words[end - 1], words[end]) > _WIDE_GAP_EMS * size:
                        runs.append(self._run(words[start:end], spans[start:end], len(runs)))
                        start = end
        return PageLayout(runs, self._height, turned, [target for _, target in self._links])

    def _word(self, start: int, end: int) -> PdfWord:
        box, text = self._box, self._text[start:end]
        pdfium.FPDFText_GetLooseCharBox(self._handle, start, box)
        first, second = (box.left, box.right) if self._cos else (box.bottom, box.top)
        if end - start > 1:
            pdfium.FPDFText_GetLooseCharBox(self._handle, end - 1, box)
        third, fourth = (box.left, box.right) if self._cos else (box.bottom, box.top)
        low, high = (first if first < third else third), (fourth if fourth > second else second)
        if not (text.isascii() and text.isprintable()):
            text = text.translate(_LETTERS).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        link = self._link_at((start + end) // 2) if self._links else None
        if not self._links and "://" in text and (address := _WRITTEN_ADDRESS.search(text)):
            link = address[0]
        is_forward = (self._cos + self._sin) * self._sign > 0
        return PdfWord(text, low, high, link) if is_forward else PdfWord(text, -high, -low, link)

    def _link_at(self, index: int) -> str | None:
        box = self._box
        pdfium.FPDFText_GetLooseCharBox(self._handle, index, box)
        x, y = (box.left + box.right) / 2, (box.bottom + box.top) / 2
        for (left, bottom, right, top), target in self._links:
            if bottom <= y <= top and left <= x <= right:
                return target
        return None

    def _run(self, words: list[PdfWord], spans: list[tuple[int, int]], number: int) -> TextRun:
        """The longest word gives the size and the baseline, since a short one may be a footnote's mark."""
        longest = max(spans, key=lambda span: span[1] - span[0])[0]
        pdfium.FPDFText_GetCharOrigin(self._handle, longest, self._x, self._y)
        baseline = self._sin * self._x.value - self._cos * self._y.value - self._top
        style = self._style(longest)
        for start, _ in spans:
            if not any(style):
                break
            style = tuple(map(min, style, self._style(start)))
        left, right = min(words[0].left, words[-1].left), max(words[0].right, words[-1].right)
        return TextRun(words, left, right, baseline, self._size(longest), style[0], style[1], number)

    def _style(self, index: int) -> tuple[bool, ...]:
        self._font_name.value = b""
        pdfium.FPDFText_GetFontInfo(self._handle, index, self._font_name, len(self._font_name), None)
        return _style_of(self._font_name.value)

    def _size(self, index: int) -> float:
        pdfium.FPDFText_GetMatrix(self._handle, index, self._matrix)
        size = abs(pdfium.FPDFText_GetFontSize(self._handle, index)) * math.hypot(self._matrix.c, self._matrix.d)
        return round(size, 1) if 1 < size < 10_000 else 10.0

    def _direction(self, index: int) -> tuple[int, int]:
        """The cosine and sine of the nearest right angle."""
        pdfium.FPDFText_GetMatrix(self._handle, index, self._matrix)
        along, up = self._matrix.a, self._matrix.b
        return (0, 1 if up > 0 else -1) if abs(up) > abs(along) else (-1 if along < 0 else 1, 0)


def _gap(first: PdfWord, second: PdfWord) -> float:
    return second.left - first.right if second.left > first.left else first.left - second.right


@lru_cache(maxsize=1024)
def _style_of(font_name: bytes) -> tuple[bool, bool]:
    """Whether it is bold, and whether it is monospaced."""
    name = font_name.rpartition(b"+")[2]  # A subset of a font has six arbitrary letters before its name.
    return bool(_BOLD.search(name)), bool(_MONOSPACED.search(name))


def _link_annotations(page: pypdfium2.PdfPage) -> Iterator[tuple[Box, str]]:
    position, link, box = ctypes.c_int(), pdfium.FPDF_LINK(), pdfium.FS_RECTF()
    while position.value < _MAX_LINKS and pdfium.FPDFLink_Enumerate(page, position, link):
        action = pdfium.FPDFLink_GetAction(link)
        if action and pdfium.FPDFAction_GetType(action) == pdfium.PDFACTION_URI:
            target = ctypes.create_string_buffer(pdfium.FPDFAction_GetURIPath(page.pdf, action, None, 0))
            pdfium.FPDFAction_GetURIPath(page.pdf, action, target, len(target))
            if target.value and pdfium.FPDFLink_GetAnnotRect(link, box):
                (left, right), (bottom, top) = sorted((box.left, box.right)), sorted((box.bottom, box.top))
                yield (left, bottom, right, top), target.value.decode(errors="replace").strip()
