"""What the review page asks about each kind of item, and the answers that it offers."""

import json

from ...store.errors import UserError
from ...store.urls import server_of
from ...store.user_files.topic_labels import OFF_TOPIC
from ...store.wording import counted
from ..explain import Paragraph, facts_about, paragraphs
from ..named_queries import Queries, Row
from .answers import Labelling
from .card import Card, Choice, name_from
from .queue import ADOPTED_PAGES, ReviewQueue
from .seed_text import ADDED, REFUSED

_PAGE_KINDS = ("any", "topic", "topic_label", "spam", "change")


def card_for(queue: ReviewQueue, kind: str, item: str) -> Card:
    if kind in ("cluster", "proposal"):
        return _group(queue, kind, item)
    if kind == "edit":
        return _edit(queue, item)
    if kind == "seed":
        return _seed(queue, item)
    if kind not in _PAGE_KINDS:
        return _information(queue.queries, item)
    if kind == "any" and (edit := queue.queries.row("edit_by_address", url=item)):
        return _edit(queue, edit["item"])
    facts = facts_about(queue.queries.connection, item)
    if facts["kind"] == "page":
        return _page(queue, facts, kind)
    if facts["kind"] == "host":
        return _host(queue, facts)
    card = Card("Not in the results", item, why=paragraphs(facts))
    if kind == "change" and (change := _last_change(facts)):
        _offer_verdicts(card, queue, item, change)
    elif kind.startswith("topic"):  # A labelled page is still used for training after it has left the crawl.
        _offer_page_topics(card, queue, item, {}, is_check=kind == "topic_label")
    return card


def _information(queries: Queries, item: str) -> Card:
    stored = queries.row("text", url=item) or {}
    return Card("Notice:", stored.get("title") or item, item, text=stored.get("text") or "")


def _page(queue: ReviewQueue, page: Row, kind: str) -> Card:
    url, topic, change = page["url"], page["topic"] or {}, _last_change(page)
    questions = {"change": "Is this change vandalism?", "topic_label": "Is this page's label right?"}
    why = _explanation(page, "History" if kind == "change" else "Topic")
    card = Card(questions.get(kind, "What is this page about?"), page["title"] or url, url, why=why)
    card.is_stored_page = True
    card.text = (queue.queries.row("text", url=url) or {}).get("text") or ""
    if kind != "change":
        _offer_page_topics(card, queue, url, topic, is_check=kind == "topic_label")
    if change and kind in ("change", "any"):
        _offer_verdicts(card, queue, url, change)
    spam = _spam_labels(queue, page=url, host=page["host"])
    card.labels += [f"{label} (this {what})" for what, label in spam.items() if what == "page" or label == "spam"]
    card.choices += [
        Choice("s", "Spam: this page", Labelling(file="spam", items=[url], label="spam")),
        Choice("h", "Spam: its host", Labelling(file="spam", items=[page["host"]], label="spam")),
    ]
    if page["drop_reason"] == "spam" or "spam" in spam.values():
        card.choices.append(Choice("n", "This page is not spam", Labelling(file="spam", items=[url], label="nonspam")))
    return card


def _host(queue: ReviewQueue, host: Row) -> Card:
    name, url = host["host"], (host["host_spam"] or {}).get("example_url") or host["nearest_page"]
    why = _explanation(host, "Spam")
    card = Card("Is this host spam?", name, remark=f"{counted(host['pages'], 'page')}. The text is of {url}", why=why)
    card.text = (queue.queries.row("text", url=url) or {}).get("text") or ""
    card.labels += [f"{label} (this {what})" for what, label in _spam_labels(queue, page=url, host=name).items()]
    # The host needs a label too, or its other pages would still be dropped, and it would be asked about again.
    only_page = Labelling(file="spam", items=[url], label="spam", besides={name: "nonspam"})
    card.choices = [
        Choice("h", "Spam: the whole host", Labelling(file="spam", items=[name], label="spam")),
        Choice("s", "Spam: only this page", only_page),
        Choice("n", "Not spam", Labelling(file="spam", items=[name], label="nonspam")),
    ]
    return card


def _edit(queue: ReviewQueue, item: str) -> Card:
    wiki, _, edit_id = item.partition(" ")
    if not (edit := queue.queries.row("edit", wiki=wiki, edit_id=edit_id)):
        raise UserError(f"There is no edit {edit_id} of {wiki}.")
    facts = {
        "Score": edit["score"] is not None and f"{edit['score']:.2f}: {edit['decision']}",
        "Reasons": edit["reasons"],
        "Editor": edit["editor"],
        "Summary": edit["comment"],
        "Made": edit["timestamp"] and f"{edit['timestamp']:%Y-%m-%d %H:%M} on {wiki}",
        "Reverted": edit["reverted"] and "Yes, by a later edit.",
    }
    why = [Paragraph(heading, [line]) for heading, line in facts.items() if line]
    title, choices = edit["title"] or item, _vandalism(wiki, edit_id)
    card = Card("Is this edit vandalism?", title, edit["diff_url"] or "", change=edit, why=why, choices=choices)
    card.labels += filter(None, [queue.answer("edit", item)])
    return card


def _seed(queue: ReviewQueue, url: str) -> Card:
    if not (seed := next((row for row in queue.seeds if row["item"] == url), None)):
        return Card("No longer suggested as a seed", url, url)
    what = "page" if seed["is_page"] else "host"
    card = Card(f"Add this {what} to the seeds?", seed["title"], url, why=[Paragraph("Why", [f"{seed['reason']}."])])
    card.labels += filter(None, [queue.answer("seed", url)])
    if seed["is_page"]:
        card.text = (queue.queries.row("text", url=url) or {}).get("text") or ""
    else:
        card.remark, card.pages = "The pages below link to it.", queue.queries.rows("linking_pages", url=url)
    refusal = Labelling(file="refusals", items=[url if seed["is_page"] else server_of(url)], label=REFUSED)
    card.choices = [
        Choice("a", "Add to the seeds", Labelling(file="seeds", items=[url], label=ADDED)),
        Choice("x", f"Never suggest this {what}", refusal),
    ]
    return card


def _group(queue: ReviewQueue, kind: str, item: str) -> Card:
    members, labels = queue.queries.rows("group_pages", kind=kind, id=item), queue.labels["topics"]
    name = members[0]["name"] if members else item
    group = queue.group_name(kind, name if kind == "proposal" else item)
    size = f"A {kind} of {counted(members[0]['size'], 'page')}. " if members else ""
    if urls := queue.labelled_by(group):
        titles = {row["url"]: row["title"] for row in queue.queries.rows("pages", urls=json.dumps(urls))}
        pages, guess = [{"url": url, "title": titles.get(url)} for url in urls], labels[urls[0]]
        remark = f"{size}Another name goes to the same {counted(len(urls), 'page')}."
        card = Card("Rename this topic?", name, remark=remark, labels=[guess], pages=pages)
    elif free := [page for page in members if page["label"] is None and page["url"] not in labels]:
        # Spread over the more typical half: the very nearest pages are alike, and cover only the group's middle.
        pages = free[:: max(1, len(free) // (2 * ADOPTED_PAGES))][:ADOPTED_PAGES]
        guess = name_from(name)
        remark = f"{size}The label goes to the {counted(len(pages), 'typical page')} below."
        card = Card("Make this a topic?", name, remark=remark, pages=pages)
    else:
        why = "It has no unlabelled page to learn from." if members else f"The latest results have no such {kind}."
        return Card("Make this a topic?", name, remark=size + why)
    naming = Labelling(file="topics", items=[page["url"] for page in pages], label="", group=group)
    card.offer_topics(naming, queue.numbered_topics, guess)
    return card


def _offer_page_topics(card: Card, queue: ReviewQueue, url: str, verdict: Row, is_check: bool) -> None:
    """The file's label comes before the results, which may be older."""
    predicted = verdict.get("topic") or (OFF_TOPIC if verdict.get("best_topic") else None)
    label = queue.labels["topics"].get(url, "")
    card.labels += [label] if label else []
    if label and label.casefold() != (predicted or "").casefold():
        card.why = [paragraph for paragraph in card.why if paragraph.heading != "Topic"]
    naming = Labelling(file="topics", items=[url], label="", is_check=is_check)
    confirming = naming.model_copy(update={"seen": {url: label}, "is_check": is_check or bool(label)})
    likeliest = [verdict.get("best_topic"), verdict.get("runner_up")]
    card.offer_topics(naming, queue.numbered_topics, label or predicted, confirming, likeliest)


def _offer_verdicts(card: Card, queue: ReviewQueue, url: str, change: Row) -> None:
    run = f"run-{change['run_id']}"
    card.change = change
    card.choices += _vandalism(run, url)
    if label := queue.labels["edits"].get((run, url)):
        card.labels.append(f"{label} (this change)")


def _spam_labels(queue: ReviewQueue, **targets: str) -> dict[str, str]:
    return {what: label for what, target in targets.items() if (label := queue.labels["spam"].get(target))}


def _vandalism(wiki: str, edit_id: str) -> list[Choice]:
    return [
        Choice(label[0], label.capitalize(), Labelling(file="edits", items=[edit_id], label=label, wiki=wiki))
        for label in ("vandalism", "regular")
    ]


def _explanation(facts: Row, first: str) -> list[Paragraph]:
    """Without the opening paragraph, which the card's heading repeats."""
    return sorted(paragraphs(facts)[1:], key=lambda paragraph: paragraph.heading != first)


def _last_change(facts: Row) -> Row | None:
    return next((change for change in reversed(facts["changes"]) if change["change"] == "changed"), None)
