"""The sandboxed process that parses pages. Results are plain values, so that workers need not load the parser."""

import sys
from array import array
from dataclasses import fields
from typing import Any
from zlib import crc32

from ...features.documents.formats import UnreadableError, formats
from ...features.documents.link_targets import resolve_links
from ...features.documents.parse import MAX_NESTING, Record, TooDeepError, parse
from ...models.common.compiled import compile_kernels
from ...store.garbage import rare_collections
from ...store.ids import id_of
from .sandbox_child import serve

_FIELDS = [field.name for field in fields(Record) if field.name not in ("links", "base_href", "metadata")]
_RECENT_RECORDS, _MAX_RECENT_BYTES = 64, 1 << 19
_recent: dict[int, Record] = {}
"""Many addresses may give one body."""


def parse_page(
    url: str,
    body: bytes,
    content_type: str | None,
    format_name: str,
    body_id: int,
    parser_id: int,
    ignored_selectors: tuple[str, ...],
) -> tuple[dict[str, Any], tuple[Any, ...]] | tuple[str, str]:
    """A row of `page_store.RECORDS` and the columns of `page_store.LINKS`. Failing that, an outcome and its cause."""
    kind = formats()[format_name]
    try:
        encoding, html = kind.to_html(body, content_type)
    except UnreadableError as error:
        return error.args
    record_id = id_of(f"{body_id} {encoding} {parser_id}".encode())
    try:
        record = _recent.pop(record_id, None) or parse(html, ignored_selectors, kind.is_web_page)
    except TooDeepError:
        return "max_nesting", f"over {MAX_NESTING:,} nested elements"
    if len(body) <= _MAX_RECENT_BYTES:
        _recent[record_id] = record
    if len(_recent) > _RECENT_RECORDS:
        del _recent[next(iter(_recent))]
    row = {name: getattr(record, name) for name in _FIELDS} | record.metadata._asdict()
    row.update(record_id=record_id, block_hashes=_block_hashes(record.text))
    return row, resolve_links(record.links, url, record.base_href, encoding)


def _block_hashes(text: str) -> bytes:
    return array("I", map(crc32, text.encode().split(b"\n"))).tobytes() if text else b""


if __name__ == "__main__":
    # Numba would import this for linear algebra, which parsing does not use. That is a quarter of the start-up.
    sys.modules["scipy.linalg"] = None  # pyright: ignore[reportArgumentType]
    with rare_collections():
        compile_kernels(wait=True)
        parse("<p>x")
        serve(parse_page)
