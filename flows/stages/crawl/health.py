"""Tells a night that must not be published from one on which some pages failed."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from ....crawler.contract import Fetch
from ....crawler.history.tracking import PageState, TrackedPage, UrlResult
from ....crawler.outcomes import UNREACHABLE, Outcome
from ....features.documents.quality import PLACEHOLDERS
from ....store.errors import UserError
from ....store.urls import host_of, server_of
from ....store.wording import counted, listed

MIN_PAGES_FOR_LOSS = 20
_NOT_TRIED = (Outcome.MAX_HOURS, Outcome.MAX_PAGES, Outcome.MAX_PAGES_PER_HOST)
_FROM_A_GATEWAY = (502, 504)
_REMEDIES = {
    Outcome.PRIVATE_ADDRESS: " A private host must be in your own seed list, or in [crawl] private_origins.",
    Outcome.PROXY_ERROR: " Check http_proxy and https_proxy.",
}


def check_health(
    seeds: Sequence[str],
    url_results: Mapping[str, UrlResult],
    before: Mapping[str, TrackedPage],
    max_failed_share: float,
) -> None:
    """Raises a `UserError` if the answers show a fault of the seeds or of the network, and not of the pages."""
    _check_seeds([url_results[url].destination for url in seeds], url_results, bool(before))
    healthy = {
        server_of(url) for url, page in before.items() if page.state == PageState.LIVE and not page.failing_since
    }
    _check_network(url_results, healthy, max_failed_share)
    _check_for_portal(url_results, before, healthy, max_failed_share)


def _check_seeds(ends: Sequence[Fetch], url_results: Mapping[str, UrlResult], had_pages: bool) -> None:
    """`ends` has the end of each seed's redirects."""
    tried = [end for end in ends if end.outcome not in _NOT_TRIED]
    nothing_came = not any(url_result.fetch.copy for url_result in url_results.values())
    if ends and not any(end.copy for end in tried) and (len(tried) == len(ends) or (nothing_came and not had_pages)):
        remedies = "".join(
            remedy for outcome, remedy in _REMEDIES.items() if any(end.outcome == outcome for end in ends)
        )
        raise UserError(f"Every seed failed, so nothing was published: {_causes(ends)}.{remedies}")


def _check_network(url_results: Mapping[str, UrlResult], healthy: set[str], max_failed_share: float) -> None:
    """`healthy` has the servers that gave a page last time."""
    answered: set[str] = set()
    unanswered: dict[str, Fetch] = {}
    for fetch in (url_result.fetch for url_result in url_results.values() if healthy):
        if fetch.outcome in UNREACHABLE or fetch.http_status in _FROM_A_GATEWAY:
            unanswered[server_of(fetch.url)] = fetch
        elif fetch.http_status:
            answered.add(server_of(fetch.url))
    failed = [fetch for server, fetch in unanswered.items() if server in healthy and server not in answered]
    hosts = len(failed) + len(healthy & answered)
    if len(failed) > max_failed_share * hosts:
        raise UserError(
            f"{len(failed):,} of the {counted(hosts, 'host')} that answered last time are unreachable, so the network "
            f"is probably at fault and nothing was published: {_causes(failed)}. "
            "If those hosts are really down, raise [crawl] max_failed_hosts_share."
        )


def _check_for_portal(
    url_results: Mapping[str, UrlResult], before: Mapping[str, TrackedPage], healthy: set[str], max_failed_share: float
) -> None:
    """A hotel's or a firewall's notice answers for every host, with status 200."""
    bodies: dict[str, set[int | None]] = {}
    for url, url_result in url_results.items():
        if (copy := url_result.fetch.copy) and (held := url in before and before[url].copy):
            is_new = copy.body_id != held.body_id and copy.quality not in PLACEHOLDERS
            bodies.setdefault(server_of(url), set()).add(copy.body_id if is_new else None)
    alike = Counter(found.pop() for found in bodies.values() if len(found) == 1 and None not in found)
    if (hosts := max(alike.values(), default=0)) > max(2, max_failed_share * len(healthy)):
        raise UserError(
            f"{hosts:,} hosts answer every request with one and the same page, so a portal or a firewall is probably "
            "in the way and nothing was published. If that is really theirs, raise [crawl] max_failed_hosts_share."
        )


def loss_message(lost: Collection[str], before: Collection[str]) -> str | None:
    """Why a crawl is refused, if it loses over half of the last night's pages."""
    pages_before = len(before)
    if pages_before < MIN_PAGES_FOR_LOSS or 2 * len(lost) <= pages_before:
        return None
    hosts = listed(f"{pages:,} on {host}" for host, pages in Counter(map(host_of, lost)).most_common())
    return (
        f"This crawl would lose {len(lost):,} of the last night's {pages_before:,} pages ({hosts}), so nothing "
        "was published. Check the seeds and the settings. If the loss is right, `crawl-classify run --accept-loss` "
        "publishes this crawl, and fetches nothing again."
    )


def _causes(fetches: Iterable[Fetch]) -> str:
    counts: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for fetch in fetches:
        cause = f"{fetch.outcome} ({fetch.detail})" if fetch.detail else str(fetch.outcome)
        counts[cause] += 1
        examples.setdefault(cause, fetch.url)
    return "; ".join(f"{count:,} {cause}, such as {examples[cause]}" for cause, count in counts.most_common(6))
