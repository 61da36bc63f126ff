"""A narrow link, a host with a rate limit, slow hosts and odd answers, beside plain Scrapy with AutoThrottle."""

import argparse
import asyncio
import math
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import psutil
from harness import measured, new_project, proxied, query, run, warm_up
from replay import Reply, Web

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import kit
from kit.odd_answers import ODD_ANSWERS, TEXT

_DELAY_S = 1.0
_LINK_BYTES_PER_S, _PACKET_BYTES, _PAGE_BYTES = 20e6 / 8, 8192, 60_000
_ANSWER_S = 0.3
_ALLOWED_EVERY_S, _LIMITED_PAGES = 3, 24
_PEER = Path(__file__).with_name("plain_scrapy.py")


class Sites(Web):
    """Every host has a home page, which links to its other pages."""

    def __init__(self, pages: int, answer_s: float = 0, text: str = "A page.") -> None:
        self._links = "".join(f'<a href="/{number}">{number}</a>' for number in range(1, pages))
        self._answer_s, self._text = answer_s, text
        self.clear()

    def clear(self) -> None:
        self.arrivals: dict[str, list[float]] = defaultdict(list)
        self.sent_bytes, self.refusals, self.last_sent_at = 0, 0, 0.0

    def reply(self, url: str) -> Reply:
        self.arrivals[url.split("/")[2]].append(time.monotonic())
        if url.endswith((".txt", ".json")):
            return Reply(status=404, delay_s=self._answer_s)
        html = f"<title>{url}</title><p>{self._text}{self._links * url.endswith('/')}"
        return Reply(html.encode(), delay_s=self._answer_s)

    async def send(self, writer: asyncio.StreamWriter, answer: bytes) -> None:
        await super().send(writer, answer)
        self.sent_bytes += len(answer)
        self.last_sent_at = time.monotonic()

    @property
    def crawl_s(self) -> float:
        return self.last_sent_at - min(arrivals[0] for arrivals in self.arrivals.values())


class NarrowLink(Sites):
    _free_at = 0.0

    async def send(self, writer: asyncio.StreamWriter, answer: bytes) -> None:
        for start in range(0, len(answer), _PACKET_BYTES):
            packet = answer[start : start + _PACKET_BYTES]
            self._free_at = max(self._free_at, time.monotonic()) + len(packet) / _LINK_BYTES_PER_S
            await asyncio.sleep(self._free_at - time.monotonic())
            await super().send(writer, packet)


class RateLimited(Sites):
    _served_at = -math.inf

    def reply(self, url: str) -> Reply:
        reply = super().reply(url)
        if time.monotonic() - self._served_at < _ALLOWED_EVERY_S:
            self.refusals += 1
            return Reply(status=429)
        self._served_at = time.monotonic()
        return reply


def crawls(web: Sites, hosts: int, peer: bool, nights: int = 1) -> Iterator[tuple[str, int]]:
    """Each crawler's name and the pages that it got. The web's counts are those of that crawl."""
    with proxied(web), new_project([f"http://host{number}.example/" for number in range(hosts)], "") as project:
        for night in range(1, nights + 1):
            web.clear()
            run(project)
            pages = query(project, "SELECT count(*) FROM fetches WHERE outcome IN ('ok', 'not_modified')")[0][0]
            yield "crawl-classify" + f", night {night}" * (nights > 1), pages
        if peer:
            web.clear()
            yield "plain Scrapy", len(measured(sys.executable, _PEER, project / "seeds.csv", "").output.splitlines())


def narrow_link(hosts: int, peer: bool) -> None:
    web = NarrowLink(1, text=kit.prose(1, _PAGE_BYTES)[:_PAGE_BYTES])
    least_bytes = hosts * _PAGE_BYTES
    for name, pages in crawls(web, hosts, peer):
        print(
            f"link, {name}: {pages:,} of {hosts:,} pages in {web.crawl_s:.1f} s, "
            f"{web.crawl_s * _LINK_BYTES_PER_S / least_bytes:.2f} times the least; "
            f"{web.sent_bytes / least_bytes:.2f} times the bytes"
        )


def rate_limit(_hosts: int, peer: bool) -> None:
    web = RateLimited(_LIMITED_PAGES)
    for name, pages in crawls(web, 1, peer, nights=2):
        print(f"limit, {name}: {pages} of {_LIMITED_PAGES} pages in {web.crawl_s:.0f} s; {web.refusals} refusals")
        time.sleep(_ALLOWED_EVERY_S)


def slow_hosts(hosts: int, peer: bool, pages_each: int = 20) -> None:
    web = Sites(pages_each, _ANSWER_S)
    least_s = pages_each * _DELAY_S + _ANSWER_S  # robots.txt, and then the pages.
    for name, pages in crawls(web, hosts, peer):
        gap_s = min(later - earlier for arrivals in web.arrivals.values() for earlier, later in pairwise(arrivals))
        print(
            f"slow, {name}: {pages:,} of {hosts * pages_each:,} pages in {web.crawl_s:.1f} s, "
            f"{web.crawl_s / least_s:.2f} times the least; shortest gap {gap_s:.2f} s"
        )


def odd_answers(_hosts: int, peer: bool) -> None:
    """The tests check that Chromium reads each of them."""
    with closing(kit.Web()) as server, proxied(Web()):
        server.update({f"/{name}": kit.raw(answer) for name, answer in ODD_ANSWERS.items()})
        with new_project([server.origin + path for path in server]) as project:
            run(project)
            found = f"SELECT count(*) FROM fetches f JOIN pages p ON p.url = f.final_url WHERE p.text = '{TEXT}'"
            print(f"odd, crawl-classify: {query(project, found)[0][0]} of {len(server)} answers read")
            if peer:
                read = measured(sys.executable, _PEER, project / "seeds.csv", TEXT, "--no-delay").output.splitlines()
                print(f"odd, plain Scrapy: {len(read)} of {len(server)} answers read")


def main() -> None:
    cases = {"link": narrow_link, "limit": rate_limit, "slow": slow_hosts, "odd": odd_answers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=cases, default=list(cases))
    parser.add_argument("--hosts", type=int, default=2000)
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    psutil.Process().rlimit(psutil.RLIMIT_NOFILE, (psutil.Process().rlimit(psutil.RLIMIT_NOFILE)[1],) * 2)
    sys.stdout.reconfigure(line_buffering=True)
    warm_up()
    for name in arguments.cases:
        cases[name](arguments.hosts, not arguments.no_peer)


if __name__ == "__main__":
    main()
