"""The usual focused crawlers, on pages held in memory. Each gives the addresses that it requests, in order.

They are favoured: term weights come from the whole web, and all but the last choose again after every page.
"""

from collections.abc import Callable
from urllib.parse import unquote

import numpy as np
from replay import Web
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from crawl_classify.crawler.frontier.scope import DENY_DOMAINS, DENY_URLS, Scope
from crawl_classify.features.documents.link_targets import resolve_links
from crawl_classify.features.documents.parse import parse
from crawl_classify.store.urls import normalise

_RELEARN_EVERY = 10


def page_at(web: Web, url: str) -> str:
    """The key of the page that the replayed web gives for an address, or the address if it gives none."""
    key = unquote(url)
    return next((page for page in (key, key + "index.html", key + "/", key + "/index.html") if page in web), key)


class Peers:
    def __init__(self, web: Web) -> None:
        scope = Scope((), DENY_DOMAINS, DENY_URLS)
        self._numbers = {url: number for number, url in enumerate(web)}
        texts, anchors, targets, self._starts = [], [], [], [0]
        for url, reply in web.items():
            record = parse(reply.body.decode(errors="replace"))
            texts.append(f"{record.title}\n{record.text}")
            links = zip(*resolve_links(record.links, normalise(url), record.base_href, "utf-8")[:2], strict=True)
            found = {page_at(web, to): anchor for to, anchor in links if not scope.url_refusal(to)}
            targets += [self._numbers.setdefault(to, len(self._numbers)) for to in found]
            anchors += found.values()
            self._starts.append(len(targets))
        self._urls, self._targets, self._pages = list(self._numbers), np.array(targets), len(web)
        self._sources = np.repeat(np.arange(len(web)), np.diff(self._starts))
        terms = TfidfVectorizer(sublinear_tf=True, min_df=2, stop_words="english")
        self._texts, self._anchors = terms.fit_transform(texts), terms.transform(anchors)

    def all(self) -> dict[str, Callable[[list[str], int], list[str]]]:
        """Each takes the seeds, and the number of pages to fetch."""
        return {
            "breadth-first": lambda *task: self._best_first(*task, 0, 0),
            "best parent": lambda *task: self._best_first(*task, 1, 0),
            "with anchors": lambda *task: self._best_first(*task, 1, 2),
            "votes, relearning": self._with_votes,
        }

    def _best_first(self, seeds: list[str], budget: int, of_parent: float, of_anchor: float) -> list[str]:
        order = [self._numbers[seed] for seed in seeds]
        subject = self._centroid(order)
        pages, anchors = self._texts @ subject, self._anchors @ subject
        scores, is_tried = np.full(len(self._urls), -np.inf), np.zeros(len(self._urls), bool)
        is_tried[order], done = True, 0
        while budget:
            for page in order[done:]:
                if (done := done + 1) and page < self._pages:
                    links = np.arange(self._starts[page], self._starts[page + 1])
                    worth = of_parent * pages[page] + of_anchor * anchors[links] - 1e-9 * (done + links / 1e7)
                    np.maximum.at(scores, self._targets[links], worth)
            scores[is_tried] = -np.inf
            if scores[best := int(scores.argmax())] == -np.inf:
                break
            order.append(best)
            is_tried[best], budget = True, budget - (best < self._pages)
        return [self._urls[node] for node in order[len(seeds) :]]

    def _with_votes(self, seeds: list[str], budget: int) -> list[str]:
        """The subject is learnt again from the seeds and the best pages so far, against all the others."""
        order = first = [self._numbers[seed] for seed in seeds]
        while len(fetched := np.array([node for node in order if node < self._pages])) < budget + len(seeds):
            texts, subject = self._texts[fetched], self._centroid(first)
            ranked = fetched[np.argsort(-(texts @ subject))]
            best, others = np.split(ranked, [max(len(seeds), len(ranked) // 4)])
            subject += self._centroid(best) - (self._centroid(others) if len(others) else 0)
            worth = np.zeros(self._pages)
            worth[fetched] = np.maximum(texts @ subject, 0) + 1e-6
            links = np.flatnonzero(worth[self._sources])
            targets, size = self._targets[links], len(self._urls)
            count = np.bincount(targets, minlength=size)
            scores = np.bincount(targets, worth[self._sources[links]], size) / (count + 2)
            scores += 2 * np.bincount(targets, self._anchors[links] @ subject, size) / np.maximum(count, 1)
            count[order] = 0
            if not len(offered := np.flatnonzero(count)):
                break
            order = order + offered[np.argsort(-scores[offered])[: max(_RELEARN_EVERY, len(order) // 20)]].tolist()
        return [self._urls[node] for node in order[len(seeds) :]]

    def _centroid(self, pages: list[int] | np.ndarray) -> np.ndarray:
        return normalize(sparse.csr_array(self._texts[pages]).sum(axis=0)[None])[0]
