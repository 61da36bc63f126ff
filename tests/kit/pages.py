"""Made-up pages, and archives of them."""

import io
import random

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]


def prose(seed, words=60, subject=None):
    """Made-up words, the same for the same seed. Texts of one subject share a vocabulary."""
    maker = random.Random(f"vocabulary {subject or seed}")
    vocabulary = ["".join(maker.choices(_SYLLABLES, k=3)) for _ in range(80)]
    return " ".join(random.Random(str(seed)).choices(vocabulary, k=words)) + "."


def page(title, *links, text=None, head="", extra=""):
    anchors = "".join(f'<li><a href="{link}">link {number}</a></li>' for number, link in enumerate(links))
    body = f"<h1>{title}</h1><p>{prose(title) if text is None else text}</p><ul>{anchors}</ul>{extra}"
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


def write_warc(path, pages):
    """`pages` maps addresses to HTML."""
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=path.suffix == ".gz")
        for url, html in pages.items():
            headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html; charset=utf-8")], "HTTP/1.1")
            body = html.encode()
            writer.write_record(
                writer.create_warc_record(url, "response", io.BytesIO(body), len(body), http_headers=headers)
            )
    return path
