"""HTML and XHTML."""

import re

from . import Format


def _to_html(body: bytes, content_type: str | None) -> tuple[str, str]:
    from ..parse import decode

    return decode(body, content_type)


FORMAT = Format(
    media_types=("text/html", "application/xhtml+xml"),
    endings=(),
    signature=re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|!--|[a-z][a-z0-9]*[\s>])", re.I),
    to_html=_to_html,
    is_web_page=True,
)
