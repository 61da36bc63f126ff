"""A PDF's title, author, date and rights, as the head of an HTML page."""

import re
from html import escape

import pypdfium2

_NO_TITLE = re.compile(
    r"^(?:untitled\b.*|unknown|title|(?:document|presentation|slide) ?\d*|microsoft \w+ - .*|\W*)$"
    r"|\.(?:docx?|odt|pdf|dvi|tex|indd|qxd|pptx?|xlsx?|rtf|ps|txt)$",
    re.I,
)
_DAY = re.compile(r"(?:D:)?(\d{4})-?(\d\d)-?(\d\d)")
# PDFium does not give the XMP packet. It is meant to be found by scanning, and so is seldom compressed.
_IN_XMP = {
    "tdm-reservation": re.compile(rb"""tdm:reservation(?:>|=["'])\s*([01])"""),
    "license": re.compile(rb"""cc:license(?:>|(?: rdf:resource)?=["'])\s*(http[^<"'\s]{1,300})"""),
}


def head_of(document: pypdfium2.PdfDocument, body: bytes, headline: str) -> str:
    """Programs often leave a file's name as the title. Then `headline` is used."""
    title = _property(document, "Title")
    day = _DAY.match(_property(document, "CreationDate") or _property(document, "ModDate"))
    meta = {
        "author": _property(document, "Author"),
        "description": _property(document, "Subject"),
        "keywords": _property(document, "Keywords"),
        "date": "-".join(day.groups()) if day else "",
    }
    meta |= {
        name: found[1].decode(errors="ignore") for name, pattern in _IN_XMP.items() if (found := pattern.search(body))
    }
    tags = "".join(f'<meta name="{name}" content="{escape(value)}">' for name, value in meta.items() if value)
    return f"<title>{escape(headline if _NO_TITLE.search(title) else title)}</title>{tags}"


def _property(document: pypdfium2.PdfDocument, name: str) -> str:
    try:
        return " ".join(document.get_metadata_value(name).replace("\0", "").split())
    except UnicodeDecodeError:
        return ""
