"""forgotten.txt: the hosts and pages that were erased, and that no crawl or archive may bring back.

refused_seeds.txt has the same form.
"""

from collections.abc import Iterable
from pathlib import Path

from ..errors import UserError
from ..urls import from_typed, host_of, origin_of, server_of, without_scheme_and_www, without_secrets
from .text import decode, read_bytes

_SUBDOMAINS = "*."


def entry_for(typed: str) -> str:
    """The line for what a person typed: a host, `*.` and a domain, or the address of one page."""
    bare = typed.strip().removeprefix(_SUBDOMAINS)
    if (url := from_typed(bare)) is None:
        raise UserError(f"{without_secrets(typed)!r} is neither a host such as example.org nor the address of a page.")
    if url != f"{origin_of(url)}/" or ("://" in bare and bare.endswith("/")):
        return url
    return _SUBDOMAINS * (bare != typed.strip()) + server_of(url)


class Forgotten:
    """A host covers its name with and without `www.`. A page covers its address under both schemes too."""

    def __init__(self, entries: Iterable[str] = ()) -> None:
        self.entries = list(entries)
        self._pages = {_page_key(entry) for entry in self.entries if "://" in entry}
        self._hosts = {entry.removeprefix("www.") for entry in self.entries if "://" not in entry}

    def __contains__(self, url: object) -> bool:
        if not self.entries or not isinstance(url, str):
            return False
        return self._has_host(server_of(url)) or self._has_host(host_of(url)) or _page_key(url) in self._pages

    def _has_host(self, host: str) -> bool:
        labels = host.removeprefix("www.").split(".")
        domains = (_SUBDOMAINS + ".".join(labels[start:]) for start in range(len(labels)))
        return not self._hosts.isdisjoint([".".join(labels), *domains])


def read_forgotten(path: Path) -> Forgotten:
    return parse_forgotten(read_bytes(path) if path.exists() else b"", str(path))


def parse_forgotten(data: bytes, source: str) -> Forgotten:
    entries = []
    for number, line in enumerate(decode(data, source).splitlines(), 1):
        try:
            entries += [entry_for(line)] if line.strip() and not line.lstrip().startswith("#") else []
        except UserError as error:
            raise UserError(f"{source}, line {number}: {error}") from None
    return Forgotten(entries)


def _page_key(url: str) -> tuple[str, str]:
    return server_of(url).removeprefix("www."), without_scheme_and_www(url).removesuffix("/")
