"""What a page says about itself: its author, date, canonical address, licence and opt-outs."""

import re
from datetime import date
from typing import NamedTuple
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser


class Metadata(NamedTuple):
    """store/page_store.py describes the fields."""

    author: str | None = None
    published_on: date | None = None
    canonical_href: str | None = None
    licence: str | None = None
    noai: bool = False
    tdm_reservation: bool | None = None


def read_metadata(tree: LexborHTMLParser, text: str, base_href: str | None) -> Metadata:
    canonical_href, noai, tdm_reservation = None, False, None
    for node in tree.css("link[rel~=canonical i][href], meta[name][content]"):
        name, content = ((node.attributes.get(key) or "").strip().lower() for key in ("name", "content"))
        if node.tag == "link" and (href := (node.attributes["href"] or "").strip()) and not canonical_href:
            try:
                canonical_href = urljoin(base_href or "", href)
            except ValueError:
                continue
        elif name in ("robots", "crawl-classify"):
            noai |= "noai" in re.split(r"[\s,]+", content)
        elif name == "tdm-reservation":
            tdm_reservation = {"0": False, "1": True}.get(content)
    return Metadata(None, None, canonical_href, None, noai, tdm_reservation)
