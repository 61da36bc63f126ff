"""What a focused crawl does with the pages of earlier nights: it keeps the good ones, and lets the others go."""

from dataclasses import dataclass
from datetime import timedelta

from ....models.focus.relevance import REFUSED
from ...contract import PageSnapshot
from ...history.tracking import PageState, Tracker
from .guidance import Guidance, loose
from .pages import FocusPages
from .reasons import Reason
from .spam_screen import SpamScreen

RETRY_AFTER = timedelta(days=30)
"""An off-topic page counts as unknown again after this long."""
_MAX_EARLIER_PAGES = 2_000
_STAYS_FROM = 0.15
"""The relevance that keeps a page which the last crawl took to be on topic. Any other page needs 0.5."""


@dataclass(frozen=True)
class Retention:
    wanted: dict[str, Reason]
    """By their loose form, the addresses that are taken wherever a link leads to them, and why."""
    off_topic: set[str]
    """The same for those that were seen or labelled off topic."""
    released: set[str]
    """The last night's pages whose leaving is no loss."""


def retain(guidance: Guidance, tracker: Tracker, pages: FocusPages, spam: SpamScreen) -> Retention:
    """Also gives the stored pages to `pages`, so that tonight's first round knows what the last one knew."""
    recent = {
        url
        for url, page in tracker.before.items()
        if page.state == PageState.LIVE or tracker.now - page.last_tried < RETRY_AFTER
    }
    live = set(filter(tracker.is_live, recent))
    earlier = sorted(recent - live, key=lambda url: (tracker.before[url].last_tried, url))[-_MAX_EARLIER_PAGES:]
    copies: dict[str, PageSnapshot] = {
        url: copy for url in sorted({*live, *earlier, *guidance.labels}) if (copy := tracker.copy_of(url))
    }
    good = set(guidance.kept)
    if copies:
        pages.add(copies, {})
        pages.add_answers({url: tracker.resolve_alias(url) for url in sorted(tracker.aliases) if url not in copies})
        relevance = pages.assess()[0]
        for url, chance in zip(pages.web.page_urls, relevance.chance.tolist(), strict=True):
            if url in live and chance >= (_STAYS_FROM if url in guidance.looked_on_topic else 0.5):
                good.add(url)
        good |= guidance.looked_on_topic & {
            url for url, is_so in zip(pages.web.page_urls, relevance.is_on_topic, strict=True) if is_so
        }
    labels = guidance.topic_numbers
    refused = {key for key, topic in labels.items() if topic == REFUSED}
    unwanted = {url for url in live if spam.is_spam(url) or loose(url) in refused}
    good -= unwanted

    wanted = dict.fromkeys(map(loose, good), Reason.WAS_ON_TOPIC)
    for url in good:
        while (url := guidance.linked_from.get(url)) and loose(url) not in wanted and not spam.is_spam(url):
            wanted[loose(url)] = Reason.LEADS_TO_TOPIC
    wanted |= dict.fromkeys(labels.keys() - refused, Reason.LABELLED)
    seen = recent | {url for url in tracker.aliases if tracker.resolve_alias(url) in recent}
    released = {url for url in live - guidance.looked_on_topic if loose(url) not in wanted} | unwanted
    return Retention(wanted, refused | set(map(loose, seen)), released)
