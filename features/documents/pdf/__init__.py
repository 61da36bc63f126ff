"""Turns a PDF into plain HTML, from which the record is made as for any page."""

import re
from collections import Counter
from contextlib import closing, suppress
from html import escape

import pypdfium2
import pypdfium2.raw as pdfium

from ..formats import UnreadableError
from .html_writer import HtmlWriter
from .layout import PageLayout, TextRow
from .page_reader import read_page
from .paragraphs import PdfParagraph, paragraphs_of
from .properties import head_of
from .reading_order import columns_of
from .running_text import remove_running_text

MAX_PAGES = 1000
MAX_WORDS = 500_000
_MAX_WORDS_ON_A_SCAN = 5  # Such as a stamp that a scanner adds to each page.
_UNDECODED = re.compile("[\0-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")


def pdf_to_html(body: bytes) -> str:
    try:
        document = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise UnreadableError("locked_document", "the PDF needs a password") from error
        raise UnreadableError("broken_document", "the PDF is damaged or cut short") from error
    with closing(document):
        pages = _read_pages(document)
        sizes: Counter[float] = Counter()
        for page in pages:
            for run in page.runs:
                sizes[run.size] += len(run.words)
        body_size = max(sizes, key=sizes.__getitem__, default=10.0)
        remove_running_text(pages, body_size)
        paragraphs = paragraphs_of([(n, rows) for n, page in enumerate(pages) for rows in columns_of(page.runs)])
        paragraphs += _turned_text(pages)
        _require_text(document, paragraphs, len(pages))
        writer = HtmlWriter(paragraphs, body_size)
        head = head_of(document, body, writer.headline())
    # A link may also lie on a picture or in a running header.
    targets = dict.fromkeys(target for page in pages for target in page.links)
    links = "".join(f'<a href="{escape(target)}"></a>' for target in targets)
    return _UNDECODED.sub(
        lambda found: "\n" * (found[0] == "\n"), f"{head}<main>{''.join(writer.body())}</main>{links}"
    )


def _read_pages(document: pypdfium2.PdfDocument) -> list[PageLayout]:
    """A page that cannot be loaded is passed over."""
    pages, words = [], 0
    for number in range(min(len(document), MAX_PAGES)):
        with suppress(pypdfium2.PdfiumError), closing(document[number]) as page:
            pages.append(read_page(page))
            if (words := words + sum(len(run.words) for run in pages[-1].runs)) >= MAX_WORDS:
                break
    if not pages:
        raise UnreadableError("broken_document", "no page of the PDF can be read")
    return pages


def _turned_text(pages: list[PageLayout]) -> list[PdfParagraph]:
    """Each text comes once, since a watermark is on every page."""
    rows = {(row := TextRow([run])).text: row for page in pages for run in page.turned}
    return [PdfParagraph("text", [row], len(pages)) for row in rows.values()]


def _require_text(document: pypdfium2.PdfDocument, paragraphs: list[PdfParagraph], page_count: int) -> None:
    text = " ".join(row.text for paragraph in paragraphs for row in paragraph.rows)
    is_sparse = text.count(" ") < _MAX_WORDS_ON_A_SCAN * page_count and len(text) < 50 * page_count
    if not text.strip() or (is_sparse and _is_a_picture(document)):
        raise UnreadableError("scanned_document", "the PDF holds no text, only pictures or empty pages")
    if 3 * len(_UNDECODED.findall(text)) > len(text):
        raise UnreadableError("scanned_document", "the PDF's fonts do not say which letters they show")


def _is_a_picture(document: pypdfium2.PdfDocument) -> bool:
    """Whether one image covers most of the middle page."""
    with suppress(pypdfium2.PdfiumError), closing(document[len(document) // 2]) as page:
        boxes = (image.get_bounds() for image in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))
        return any(
            (right - left) * (top - bottom) > page.get_width() * page.get_height() / 2
            for left, bottom, right, top in boxes
        )
    return False
