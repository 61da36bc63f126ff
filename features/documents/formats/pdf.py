"""PDF."""

import re

from . import Format


def _to_html(body: bytes, content_type: str | None) -> tuple[str, str]:
    from ..pdf import pdf_to_html

    return "utf-8", pdf_to_html(body)


FORMAT = Format(
    media_types=("application/pdf", "application/x-pdf", "text/pdf"),
    endings=("pdf",),
    signature=re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-"),
    to_html=_to_html,
)
