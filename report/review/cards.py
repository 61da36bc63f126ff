"""What the review page asks about each kind of item, and the answers that it offers."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ...store.errors import UserError
from ..explain import Paragraph, facts_about, paragraphs
from ..named_queries import Queries, Row
from ..wording import counted
from .desk import ADOPTED_PAGES, Desk
from .labelling import Labelling

_OFF_TOPIC = "none"


class Choice(NamedTuple):
    key: str
    text: str
    action: Labelling


@dataclass
class Card:
    question: str
    title: str
    url: str = ""
    remark: str = ""
    text: str = ""
    change: Row | None = None
    pages: list[Row] = field(default_factory=list)
    why: list[Paragraph] = field(default_factory=list)
    topic_choices: list[Choice] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    naming: Labelling | None = None
    """The action for a topic that is typed, but for its label."""


def card_for(desk: Desk, kind: str, item: str) -> Card:
    if kind in ("cluster", "proposal"):
        return _group(desk, kind, item)
    if kind == "edit":
        return _edit(desk.queries, item)
    if kind == "any" and (edit := desk.queries.row("edit_by_address", url=item)):
        return _edit(desk.queries, edit["item"])
    facts = facts_about(desk.queries.connection, item)
    if facts["kind"] == "page":
        return _page(desk, facts, kind)
    if facts["kind"] == "host":
        return _host(desk.queries, facts)
    card = Card("Not in the results", item, why=paragraphs(facts))
    if kind == "change" and (change := _last_change(facts)):
        card.change, card.choices = change, _vandalism(f"run-{change['run_id']}", item)
    elif kind.startswith("topic"):  # A labelled page goes on teaching after it has left the crawl.
        _offer_topics(card, desk, [item], None)
    return card


def _page(desk: Desk, page: Row, kind: str) -> Card:
    url, topic, change = page["url"], page["topic"] or {}, _last_change(page)
    questions = {"change": "Is this change vandalism?", "topic_label": "Is this page's label right?"}
    why = _why(page, "History" if kind == "change" else "Topic")
    card = Card(questions.get(kind, "What is this page about?"), page["title"] or url, url, why=why)
    card.text = (desk.queries.row("text", url=url) or {}).get("text") or ""
    if kind != "change":
        _offer_topics(card, desk, [url], topic.get("topic") or (_OFF_TOPIC if topic.get("best_topic") else None))
    if change and kind in ("change", "any"):
        card.change = change
        card.choices += _vandalism(f"run-{change['run_id']}", url)
    card.choices += [
        Choice("s", "Spam: this page", Labelling(file="spam", items=[url], label="spam")),
        Choice("h", "Spam: its host", Labelling(file="spam", items=[page["host"]], label="spam")),
    ]
    if page["drop_reason"] == "spam":
        card.choices.append(Choice("n", "This page is not spam", Labelling(file="spam", items=[url], label="nonspam")))
    return card


def _host(queries: Queries, host: Row) -> Card:
    name, url = host["host"], (host["host_spam"] or {}).get("example_url") or host["nearest_page"]
    why = _why(host, "Spam")
    card = Card("Is this host spam?", name, remark=f"{counted(host['pages'], 'page')}. The text is of {url}", why=why)
    card.text = (queries.row("text", url=url) or {}).get("text") or ""
    card.choices = [
        Choice("h", "Spam: the whole host", Labelling(file="spam", items=[name], label="spam")),
        Choice("s", "Spam: only this page", Labelling(file="spam", items=[url], label="spam")),
        Choice("n", "Not spam", Labelling(file="spam", items=[name], label="nonspam")),
    ]
    return card


def _edit(queries: Queries, item: str) -> Card:
    wiki, _, edit_id = item.partition(" ")
    if not (edit := queries.row("edit", wiki=wiki, edit_id=edit_id)):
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
    return Card("Is this edit vandalism?", title, edit["diff_url"] or "", change=edit, why=why, choices=choices)


def _group(desk: Desk, kind: str, item: str) -> Card:
    members = desk.queries.rows("group_pages", kind=kind, id=item)
    free = [page for page in members if page["url"] not in desk.labels["topics"]]
    if not free:
        return Card(
            "Make this a topic?", f"{kind.capitalize()} {item}", remark="It has no unlabelled page to learn from."
        )
    # Spread over the more typical half: the very nearest pages are alike, and would teach only the group's middle.
    pages = free[:: max(1, len(free) // (2 * ADOPTED_PAGES))][:ADOPTED_PAGES]
    name, urls = members[0]["name"], [page["url"] for page in pages]
    remark = f"A {kind} of {counted(members[0]['size'], 'page')}. The label goes to these {len(pages)} typical ones."
    card = Card("Make this a topic?", name, remark=remark, pages=pages)
    _offer_topics(card, desk, urls, " ".join(name.replace("/", " ").split()).lstrip("=+-@ ")[:100])
    return card


def _offer_topics(card: Card, desk: Desk, urls: list[str], guess: str | None) -> None:
    def labelling(label: str) -> Labelling:
        return Labelling(file="topics", items=urls, label=label)

    card.naming = labelling("")
    if guess:
        card.topic_choices.append(Choice("Enter", "Off-topic" if guess == _OFF_TOPIC else guess, labelling(guess)))
    card.topic_choices += [Choice(str(key), name, labelling(name)) for key, name in enumerate(desk.numbered_topics, 1)]
    card.choices.append(Choice("o", "Off-topic", labelling(_OFF_TOPIC)))


def _vandalism(wiki: str, edit_id: str) -> list[Choice]:
    return [
        Choice(label[0], label.capitalize(), Labelling(file="edits", items=[edit_id], label=label, wiki=wiki))
        for label in ("vandalism", "regular")
    ]


def _why(facts: Row, first: str) -> list[Paragraph]:
    """Without the opening paragraph, which the card's heading repeats."""
    return sorted(paragraphs(facts)[1:], key=lambda paragraph: paragraph.heading != first)


def _last_change(facts: Row) -> Row | None:
    return next((change for change in reversed(facts["changes"]) if change["change"] == "changed"), None)
