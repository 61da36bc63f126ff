"""The card that lists a search's results, to be labelled several at once."""

import json

from ...store.urls import host_of
from ...store.user_files.topic_labels import OFF_TOPIC
from ...store.wording import counted
from ..search.finding import find_pages
from ..search.hits import SearchHit
from .answers import MAX_ITEMS, Labelling
from .card import Card, FoundPage, name_from
from .queue import ReviewQueue

SEARCH_KINDS = ("search", "similar")


def search_card(queue: ReviewQueue, kind: str, item: str, limit: int) -> Card:
    """`item` is words for the kind "search", and a page for "similar"."""
    words, like = (item, None) if kind == "search" else ("", item)
    limit = max(1, min(limit, MAX_ITEMS))
    hits = find_pages(queue.queries.connection, words, like=like, limit=limit + 1)
    urls = json.dumps([item, *(hit.url for hit in hits)])
    pages = {row["url"]: row for row in queue.queries.rows("pages", urls=urls)}
    if like is None:
        card, guess = Card("Pages found for", words, is_search=True), name_from(words)
    else:
        example = pages.get(like, {})
        card = Card("Pages like", example.get("title") or like, is_search=True)
        guess = queue.labels["topics"].get(like) or example.get("topic")
    if not hits:
        card.remark = "No page was found." + " Try fewer or other words." * (like is None)
        return card
    card.found = [_found_page(queue, hit, pages[hit.url]["label"]) for hit in hits[:limit]]
    card.has_more = limit < min(len(hits), MAX_ITEMS)
    card.remark = f"The best {limit:,}" if len(hits) > limit else counted(len(hits), "page")
    # The page adds the ticked ones. Without them, the answer is refused.
    card.offer_topics(Labelling.model_construct(file="topics", items=[], label=""), queue.numbered_topics, guess)
    return card


def _found_page(queue: ReviewQueue, hit: SearchHit, learnt_label: str | None) -> FoundPage:
    """The files' labels come before the results, which may be older."""
    if label := queue.labels["topics"].get(hit.url):
        return FoundPage(hit, label, f"✓ {_shown(label)}", is_open=False)
    if learnt_label:  # From the seeds, as a rule
        return FoundPage(hit, "", f"labelled {_shown(learnt_label)}", is_open=False)
    spam = queue.labels["spam"]
    if (spam.get(hit.url) or spam.get(host_of(hit.url)) or hit.drop_reason) == "spam":
        return FoundPage(hit, "", "spam", is_open=False)
    return FoundPage(hit, "", hit.topic or "no topic", is_open=True)


def _shown(label: str) -> str:
    return "off-topic" if label == OFF_TOPIC else label
