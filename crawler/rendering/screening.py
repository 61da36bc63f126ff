"""Reads a sample's scripts before a browser is started for it, since that costs as much as a hundred plain pages."""

import re

from ada_url import join_url

from ...features.documents.scripting import WRITES_MARKUP
from ...store.urls import normalise
from ..statuses import MISSING_STATUSES
from .resources import PageResources, ResourceRequest

_SCRIPT_START = re.compile(r"<script\b", re.I)
_BASE = re.compile(r"<base\b", re.I)
_MAY_CHANGE_PAGE = re.compile(rf"{WRITES_MARKUP.pattern}|\b(?:document|eval|Function)\b".encode())
_MAX_SCRIPTS = 12


async def may_change_page(url: str, html: str, scripts: list[str], resources: PageResources) -> bool:
    """False only if no inline script writes markup, and each of the others is missing or never touches the page."""
    inline = (rest.partition("</script")[0] for rest in _SCRIPT_START.split(html)[1:])
    if len(scripts) > _MAX_SCRIPTS or _BASE.search(html) or any(map(WRITES_MARKUP.search, inline)):
        return True
    for address in scripts:
        if normalise(address, url) is None:  # Such as a data: address.
            return True
        script = await resources.get(ResourceRequest(join_url(url, address), "GET", {"Accept": "*/*"}, b"", "Script"))
        if script is None or script.status in MISSING_STATUSES:
            continue
        if script.status != 200 or _MAY_CHANGE_PAGE.search(script.body):
            return True
    return False
