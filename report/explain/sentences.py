"""An explanation's facts in words, for the terminal and the review page."""

from collections.abc import Iterator
from datetime import datetime
from itertools import groupby, pairwise
from typing import NamedTuple

from ...store.wording import counted
from ..named_queries import Row
from ..wording import OUTCOMES, as_sentence

_LATEST = 8
_QUOTED_CHARACTERS = 160
_METADATA = {
    "author": "Author",
    "published_on": "Published",
    "licence": "Licence",
    "canonical_url": "Canonical address",
}
_WITHOUT_A_HOP = {"redirect": "  by a redirect", "list": "  listed there", "page": "  by [crawl] discover"}


class Paragraph(NamedTuple):
    heading: str
    lines: list[str]


def paragraphs(facts: Row) -> list[Paragraph]:
    describe = {"page": _page, "host": _host, "missing": _missing, "missing_host": _missing_host}[facts["kind"]]
    found = (Paragraph(heading, [line for line in lines if line]) for heading, lines in describe(facts).items())
    return [paragraph for paragraph in found if paragraph.lines]


def _page(page: Row) -> dict[str, list[str]]:
    links = page["links"]
    redirected = f"({page['asked']} leads here)" if page["asked"] != page["url"] else ""
    relevance = f"Relevance to the seeds: {page['relevance']:.2f}." if page["relevance"] is not None else ""
    failing = page["failing_since"] and f"Failing since {_when(page['failing_since'])}; the last good copy is used."
    return {
        "Page": [_quoted(page["title"]), page["url"], redirected, *_metadata(page)],
        "Verdict": [f"{'Kept' if page['keep'] else 'Not kept'}: {page['why']}.", relevance],
        "Path": [
            *(list(_chain(page["chain"])) or ["Read from an archive." if page["hop"] is None else "Behind an outage."]),
            f"Linked from {counted(links['incoming'], 'page')}; links to {counted(links['outgoing'], 'address')}.",
        ],
        "Choice": _choice(page["choice"]),
        "Fetches": [*_fetches(page["fetches"]), f"This copy is of {_when(page['fetched_at'])}.", failing],
        "Topic": list(topic_sentences(page["topic"])) if page["topic"] else [_skipped(page, "topics")],
        "Cluster": cluster_sentences(page["cluster"])
        if "clusters" not in page["skipped"]
        else [_skipped(page, "clusters")],
        "Spam": [*_spam(page), _own_spam_verdict(page)],
        "History": _history(page["changes"], page["verdicts"]),
    }


def _metadata(page: Row) -> Iterator[str]:
    if page.get("media_type") not in (None, "text/html"):
        yield f"Type: {page['media_type']}"
    for name, label in _METADATA.items():
        if page.get(name) not in (None, page["url"]):
            yield f"{label}: {_quoted(str(page[name]))}"
    if page.get("ai_opt_out"):
        yield f"Opts out of AI use ({page['ai_opt_out_by']}), so `export dataset` leaves it out."


def _host(host: Row) -> dict[str, list[str]]:
    dropped = _shares(host["dropped"], "drop_reason", "")
    has_topics, has_clusters = "topics" not in host["skipped"], "clusters" not in host["skipped"]
    return {
        "Host": [host["host"], f"{counted(host['pages'], 'page')}, known since {_when(host['first_seen'])}."],
        "Verdict": [f"{host['kept']:,} kept" + (f"; not kept: {dropped}." if dropped else ".")],
        "Path": list(_chain(host["chain"])),
        "Fetches": [*_outcomes(host["fetches"]), host["failing"] and f"{counted(host['failing'], 'page')} failing."],
        "Topics": [_shares(host["topics"], "topic", "no topic") if has_topics else _skipped(host, "topics")],
        "Clusters": [_shares(host["clusters"], "name", "unclassified") if has_clusters else _skipped(host, "clusters")],
        "Spam": _spam(host),
        "History": _host_history(host["changes"]),
    }


def _missing(address: Row) -> dict[str, list[str]]:
    more = address["linking_pages"] - len(address["linked_from"])
    return {
        "Address": [address["url"]],
        "Missing": [as_sentence(address["why"])],
        "Path": list(_chain(address["chain"])),
        "Choice": _choice(address["choice"]),
        "Fetches": list(_fetches(address["fetches"])),
        "Linked by": [*(row["url"] for row in address["linked_from"]), f"and {more:,} more" if more else ""],
        "History": _history(address["changes"], []),
        "Similar": address["similar"],
    }


def _missing_host(host: Row) -> dict[str, list[str]]:
    return {
        "Host": [host["host"]],
        "Missing": [f"It has no page in the results. Take {host['example']}: {host['why']}."],
        "Path": list(_chain(host["chain"])),
        "Fetches": _outcomes(host["fetches"]),
        "History": _host_history(host["changes"]),
        "Similar": host["similar"],
    }


def _chain(chain: list[Row]) -> Iterator[str]:
    for step in chain:
        place = {"seed": "seed", "link": f"hop {step['hop']}"}.get(step["reached_by"], "  →")
        how = _WITHOUT_A_HOP.get(step["reached_by"], "")
        if step["reached_by"] == "link" and step["anchor"]:
            how = f"  by the link “{_quoted(step['anchor'], 60)}”"
        yield f"{place:<6} {step['url']}{how}"


def _choice(choice: Row | None) -> list[str]:
    """Of a focused crawl. For a link that was passed over, the reason is already under "Missing"."""
    if not choice:
        return []
    topic = f" for the topic {choice['topic']}" if choice["topic"] else ""
    return [
        f"Taken in round {choice['round']}: {choice['reason']}." if choice["taken"] else "",
        f"The link's score{topic}: {choice['score']:.2f}." if choice["score"] is not None else "",
    ]


def _fetches(fetches: list[Row]) -> Iterator[str]:
    for fetch in fetches:
        status = fetch["http_status"] and f"HTTP {fetch['http_status']}"
        summary = ", ".join(dict.fromkeys(part for part in (fetch["outcome"], status, fetch["detail"]) if part))
        yield f"{fetch['url']}: {_quoted(summary)}"


def _outcomes(fetches: list[Row]) -> list[str]:
    return [f"{row['addresses']:,} {row['outcome']} ({OUTCOMES.get(row['outcome'], '')})" for row in fetches]


def topic_sentences(topic: Row) -> Iterator[str]:
    if topic["label"] is not None:
        yield f"{topic['topic'] or 'Off-topic'}, by your label."
    elif topic["topic"] is not None:
        yield f"{topic['topic']}, with confidence {topic['confidence']:.2f}."
    elif topic["best_topic"] is not None:
        novelty = f" Novelty: {topic['novelty']:.2f}." if topic["novelty"] is not None else ""
        yield f"None of the known topics; the nearest is {topic['best_topic']}.{novelty}"
    else:
        yield "None: the page gives nothing to judge by."
    if topic["label"] is None and topic["description"]:
        yield f"Your description of {topic['best_topic']}: {_quoted(topic['description'])}"
    if topic["label"] is None and topic["runner_up"] and (topic["runner_up_confidence"] or 0) >= 0.005:
        yield f"Next likeliest: {topic['runner_up']} ({topic['runner_up_confidence']:.2f})."
    if topic["terms"]:
        yield f"Terms: {', '.join(topic['terms'])}"
    for near in topic["neighbours"]:
        about = f"{'labelled ' * near['labelled']}{near['topic'] or 'no topic'}, similarity {near['similarity']:.2f}"
        yield f"Neighbour: {_quoted(near['title'], 50)} ({about}) {near['url']}"


def cluster_sentences(cluster: Row | None) -> list[str]:
    if not cluster or cluster["cluster_id"] is None:
        return ["Unclassified: it is near no cluster."]
    role = {"centre": "It helped to form the cluster", "attached": "It joined the nearest cluster"}[cluster["role"]]
    similarity = f"; similarity {cluster['similarity']:.2f}" if cluster["similarity"] is not None else ""
    return [
        f"{cluster['name']} (cluster {cluster['cluster_id']}, {counted(cluster['size'], 'page')})",
        f"{role}{similarity}.",
    ]


def _spam(facts: Row) -> list[str]:
    if not (spam := facts["host_spam"]):
        return [_skipped(facts, "spam")]
    basis = "by your label" if spam["label"] else "by the rules" if spam["basis"] == "heuristic" else "by the model"
    verdict = f"{spam['host']} is {'spam' if spam['is_spam'] else 'not spam'}, {basis} (score {spam['score']:.2f})."
    return [verdict, *(f"- {reason}" for reason in (spam["reasons"] or "").split("; ") if reason)]


def _own_spam_verdict(page: Row) -> str:
    is_host_spam = bool(page["host_spam"] and page["host_spam"]["is_spam"])
    if page["drop_reason"] == "spam" and not is_host_spam:
        return "This page alone is spam."
    return "This page is an exception, by your label." if page["keep"] and is_host_spam else ""


def _history(changes: list[Row], verdicts: list[Row]) -> list[str]:
    events = [(change["run_id"], list(_change(change))) for change in changes]
    for was, now in pairwise(verdicts):
        for name, nothing in (("topic", "no topic"), ("drop_reason", "kept")):
            if was[name] != now[name]:
                events.append(
                    (now["first_run"], [f"run {now['first_run']}: {was[name] or nothing} → {now[name] or nothing}"])
                )
    return _latest([lines for _, lines in sorted(events, key=lambda event: event[0])])


def _change(change: Row) -> Iterator[str]:
    score = change["vandalism_score"]
    scored = f", vandalism score {score:.2f}" if score is not None else ""
    reasons = f" ({change['reasons']})" if change["reasons"] else ""
    yield f"run {change['run_id']}, {_when(change['started_at'])}: {change['change']}{scored}{reasons}"
    if change["removed_text"] or change["inserted_text"]:
        from ..differences import difference

        pieces = difference(change["removed_text"], change["inserted_text"], context_words=4)
        for mark, own in (("-", "removed"), ("+", "inserted")):
            if any(kind == own for kind, _ in pieces):
                yield f"  {mark} {_quoted(''.join(text for kind, text in pieces if kind in (own, 'kept')))}"
    for what, added in (("hidden link", change["new_hidden_links"]), ("script", change["new_scripts"])):
        yield from (f"  + {what}: {_quoted(item)}" for item in (added or [])[:3])


def _host_history(changes: list[Row]) -> list[str]:
    return _latest(
        [
            [f"run {run_id}, {_when(moment)}: " + ", ".join(f"{row['pages']:,} {row['change']}" for row in rows)]
            for (run_id, moment), rows in groupby(changes, lambda row: (row["run_id"], row["started_at"]))
        ]
    )


def _latest(events: list[list[str]]) -> list[str]:
    earlier = [f"({counted(len(events) - _LATEST, 'earlier event')}: see --json)"] if len(events) > _LATEST else []
    return earlier + [line for lines in events[-_LATEST:] for line in lines]


def _shares(rows: list[Row], name: str, nothing: str) -> str:
    shares = [f"{row[name] or nothing} ({row['pages']:,})" for row in rows[:_LATEST]]
    return "; ".join(shares) + (f"; and {len(rows) - _LATEST:,} more" if len(rows) > _LATEST else "")


def _skipped(facts: Row, stage: str) -> str:
    return f"Skipped: {facts['skipped'][stage]}" if stage in facts["skipped"] else "None."


def _quoted(text: str | None, limit: int = _QUOTED_CHARACTERS) -> str:
    line = " ".join((text or "")[: 4 * limit].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def _when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}"
