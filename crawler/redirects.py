"""What travels along a chain of redirects, which may cross hosts and therefore workers."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from ..store.urls import over_https
from .access import Cookies
from .contract import Fetch
from .frontier.graph import Frontier
from .outcomes import Outcome

_TRIED_FIRST = "the seed has no scheme, so HTTPS was tried first"


class Redirects:
    def __init__(self, frontier: Frontier, secret_urls: dict[str, str], bare_seeds: Collection[str] = ()) -> None:
        """`secret_urls` are requested in place of the addresses from which a token was removed."""
        self._frontier, self.secret_urls, self._bare_seeds = frontier, secret_urls, bare_seeds
        self._cookies: dict[str, Cookies] = {}
        self._asked_again: set[str] = set()
        self._sources: dict[str, list[str]] = defaultdict(list)
        self._gates: dict[str, Cookies] = {}
        """The addresses that set cookies and send the visitor back."""
        self._upgraded: dict[str, str] = {}
        """From an address with HTTPS to the seed that leads there."""
        self._tls_errors: dict[str, str | None] = {}

    def try_https_first(self) -> None:
        """As a browser does for an address that is typed without a scheme."""
        fetches = self._frontier.fetches
        for url in self._bare_seeds:
            if url not in fetches:
                secure, secret = over_https(url), over_https(self.secret_urls.get(url, url))
                self._upgraded[secure] = url
                self.record(Fetch(url, Outcome.REDIRECT, None, _TRIED_FIRST, secure, secret_location=secret))
                if secure in fetches:
                    self.record(fetches[secure])

    def record(self, fetch: Fetch) -> None:
        frontier, target = self._frontier, fetch.location
        if fetch.url in self._tls_errors and fetch.outcome == Outcome.CONNECTION_ERROR:
            fetch = replace(fetch, outcome=Outcome.TLS_ERROR, detail=self._tls_errors[fetch.url])
        frontier.record(fetch)
        if (seed := self._upgraded.pop(fetch.url, None)) and _needs_plain_http(fetch, seed):
            frontier.reset(seed)
            if fetch.outcome == Outcome.TLS_ERROR:
                self._tls_errors[seed] = fetch.detail
        if not target:
            return
        if fetch.secret_location and fetch.secret_location != target:
            self.secret_urls.setdefault(target, fetch.secret_location)
        self._sources[target].append(fetch.url)
        if target in self._gates:
            self._ask_again(fetch.url, self._gates[target])
        elif fetch.cookies and target not in self._asked_again:
            self._cookies[target] = fetch.cookies
            if (first := frontier.fetches.get(target)) and frontier.chain(first)[-1].location == target:
                self._pass_gates(frontier.chain(first))

    def _pass_gates(self, loop: list[Fetch]) -> None:
        """A page redirected to get a cookie set, and was led back. Other pages may be sent to the same address."""
        cookies = loop[-1].cookies
        for gate in loop[1:]:
            self._gates[gate.url] = cookies
        for url in (loop[0].url, *(source for gate in loop[1:] for source in self._sources[gate.url])):
            if url not in self._gates:
                self._ask_again(url, cookies)

    def _ask_again(self, url: str, cookies: Cookies) -> None:
        if url not in self._asked_again and url in self._frontier.fetches:
            self._asked_again.add(url)
            self._cookies[url] = cookies
            self._frontier.reset(url)

    def cookies_for(self, urls: Iterable[str]) -> dict[str, Cookies]:
        """A page that is also linked gets none, or a redirect from `/setlang` would change its language."""
        wanting = self._cookies.keys() & urls if self._cookies else set()
        linked = self._frontier.linked(wanting - self._asked_again) if wanting else set()
        return {url: self._cookies[url] for url in wanting - linked}


def _needs_plain_http(fetch: Fetch, seed: str) -> bool:
    if fetch.location:
        return fetch.location == seed
    return fetch.copy is None and fetch.outcome != Outcome.ROBOTS_DENIED
