"""The share of a subject that a focused crawl finds from eight seeds, beside the usual crawlers.

A subject has n pages. Both figures leave out the seeds: the share of the others among the first 2n requests, and among
the first 2n pages. They differ where links are dead. The server counts the requests,
without robots.txt and tdmrep.json.
"""

import argparse
import csv
import random
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from focused_peers import Peers, page_at
from harness import REPLAY_SETTINGS, new_project, proxied, run
from replay import Web

SUBJECTS = {
    "wikispeedia": (
        *("Science/Chemistry", "Design_and_Technology/Railway", "Music", "Mathematics"),
        *("Language_and_literature/Languages", "Religion", "IT", "Everyday_life/Food"),
        *("Geography/African", "Geography/Storms"),
    ),
    "webkb": ("course",),
    "cora": ("class1",),
    "wiki-graph": (),
}
SEEDS = 8


class LoggedWeb(Web):
    def __init__(self, source: Path) -> None:
        self.log: list[tuple[str, int]] = []
        self.add(source)

    def served(self, url: str, status: int) -> None:
        if not url.endswith(("/robots.txt", "/tdmrep.json")):
            self.log.append((url, status))


def crawled(web: LoggedWeb, seeds: list[str], budget: int, is_labelled: bool, description: str) -> list[str]:
    """The installed command's requests. One that was redirected gave no page."""
    rows = ["url,label", *(f'"{seed}",{"subject" * is_labelled}' for seed in seeds)]
    settings = f'{REPLAY_SETTINGS}strategy = "focused"\nhops = 20\nmax_pages = {budget + len(seeds)}\n'
    web.log.clear()
    with new_project(rows, settings) as project:
        if description:
            (project / "labels").mkdir()
            (project / "labels" / "descriptions.csv").write_text(f"topic,description\n{description}\n")
        run(project)
    requests = [page_at(web, url) if status == 200 else "" for url, status in web.log]
    return requests[len(seeds) :]


def shares(web: Web, requests: list[str], wanted: set[str], budget: int) -> tuple[float, float]:
    pages = [url for url in requests if url in web]
    return len(wanted & set(requests[:budget])) / len(wanted), len(wanted & set(pages[:budget])) / len(wanted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("web", choices=SUBJECTS)
    parser.add_argument("subjects", nargs="*", help="labels; for Wikispeedia, the starts of subtopics")
    parser.add_argument("--draws", type=int, default=1, help="of seeds, for each subject")
    parser.add_argument("--unlabelled", action="store_true", help="give the seeds no label")
    parser.add_argument("--description", default="", help="a row of descriptions.csv, for one subject")
    arguments = parser.parse_intermixed_args()
    folder = arguments.data / arguments.web
    web, labels = LoggedWeb(folder / "pages.warc.gz"), list(csv.DictReader((folder / "labels.csv").open()))
    peers = Peers(web).all()
    crawlers = peers | {
        "crawl-classify": lambda *task: crawled(web, *task, not arguments.unlabelled, arguments.description)
    }
    print(f"{'by requests (by pages)':<40}" + "".join(f"{name:>19}" for name in crawlers))
    results = []
    with proxied(web):
        for subject in arguments.subjects or SUBJECTS[arguments.web]:
            urls = sorted(
                row["url"]
                for row in labels
                if (row["subtopic"].startswith(subject) if "subtopic" in row else row["label"] == subject)
            )
            for draw in range(arguments.draws):
                seeds = random.Random(f"{subject}{draw}").sample(urls, SEEDS)
                keys = list(map(unquote, seeds))
                wanted, budget = set(map(unquote, urls)) - set(keys), 2 * len(urls)
                requests = [crawl(keys if name in peers else seeds, budget) for name, crawl in crawlers.items()]
                results.append([shares(web, order, wanted, budget) for order in requests])
                print(line(f"{subject} ({len(urls)})", results[-1]), flush=True)
    print(line("mean", np.mean(results, axis=0)))


def line(name: str, figures: list[tuple[float, float]]) -> str:
    return f"{name:<40}" + "".join(f"{by_requests:.3f} ({by_pages:.3f})".rjust(19) for by_requests, by_pages in figures)


if __name__ == "__main__":
    main()
