"""Fetches files that are no pages of the crawl, such as seed lists, and follows their redirects."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from .contract import Fetch, Task
from .outcomes import Outcome


def fetch_documents(
    fetch_all: Callable[[list[Task]], Iterable[Fetch]],
    tasks: Sequence[Task],
    max_redirects: int,
    may_follow: Callable[[str], bool] = lambda url: True,
) -> dict[str, Fetch]:
    """For each task, the fetch at the end of its redirects. What `fetch_all` leaves out has met the deadline."""
    steps = {task.url: task for task in tasks}
    fetches: dict[str, Fetch] = {}
    final: dict[str, Fetch] = {}
    for _ in range(max_redirects + 1):
        unasked = {task.url: task for task in steps.values() if task.url not in fetches}
        fetches |= {url: Fetch(url, Outcome.MAX_HOURS) for url in unasked}
        fetches |= {fetch.url: fetch for fetch in fetch_all(list(unasked.values()))}
        final |= {url: fetches[task.url] for url, task in steps.items()}
        steps = {
            url: replace(task, url=fetch.location, secret_url=fetch.secret_location, cookies=fetch.cookies)
            for url, task in steps.items()
            if (fetch := final[url]).location and may_follow(fetch.location)
        }
        if not steps:
            break
    return final
