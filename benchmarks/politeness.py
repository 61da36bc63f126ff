"""Many slow hosts under the default delay, against the least time that politeness allows."""

import argparse
import os
import time
from collections import defaultdict
from itertools import pairwise

import psutil
from harness import new_project, proxied, run, warm_up
from replay import Reply, Web

_ANSWER_S, _DELAY_S = 0.3, 1.0


class SlowHosts(Web):
    def __init__(self, pages: int) -> None:
        self.home = "".join(f'<a href="/{number}">{number}</a>' for number in range(1, pages))
        self.arrivals: dict[str, list[float]] = defaultdict(list)

    def reply(self, url: str) -> Reply:
        self.arrivals[url.split("/")[2]].append(time.monotonic())
        if url.endswith("/robots.txt"):
            return Reply(status=404, delay_s=_ANSWER_S)
        return Reply(f"<title>{url}</title><p>A page.{self.home * url.endswith('/')}".encode(), delay_s=_ANSWER_S)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, nargs="+", default=[500, 2000])
    parser.add_argument("--pages", type=int, default=20, help="for each host")
    arguments = parser.parse_args()
    psutil.Process().rlimit(psutil.RLIMIT_NOFILE, (psutil.Process().rlimit(psutil.RLIMIT_NOFILE)[1],) * 2)
    warm_up()
    for hosts in arguments.hosts:
        web = SlowHosts(arguments.pages)
        with proxied(web), new_project([f"host{number}.example" for number in range(hosts)], "") as project:
            own_before = time.process_time()
            cost = run(project)
        moments = [moment for arrivals in web.arrivals.values() for moment in arrivals]
        crawl_s, least_s = max(moments) - min(moments) + _ANSWER_S, arguments.pages * _DELAY_S + _ANSWER_S
        gap_s = min(later - earlier for arrivals in web.arrivals.values() for earlier, later in pairwise(arrivals))
        busy = (cost.cpu_s + time.process_time() - own_before) / cost.wall_s / (os.cpu_count() or 1)
        print(
            f"{hosts:,} hosts, {len(moments):,} requests: {crawl_s:.1f} s, {crawl_s / least_s:.2f} times the least; "
            f"shortest gap {gap_s:.2f} s; the whole run {cost.wall_s:.1f} s, processors {busy:.0%} busy",
            flush=True,
        )


if __name__ == "__main__":
    main()
