"""The facts of an explanation, as plain data. This is what `explain --json` prints."""

import re
from pathlib import Path

from duckdb import DuckDBPyConnection

from ...store.errors import UserError
from ...store.urls import from_typed, host_of, without_secrets
from ...store.user_files.topic_labels import OFF_TOPIC
from ...store.wording import counted
from ..named_queries import Queries, Row
from ..wording import DROP_REASONS, OUTCOMES, outcome_in_words

_SQL = Path(__file__).with_name("explain.sql")
_BARE_HOST = re.compile(r"[^/?#@\s]+")
_ANSWERED = ("ok", "not_modified", "redirect")


def facts_about(connection: DuckDBPyConnection, typed: str) -> Row:
    """A bare name is a host. Anything with a scheme or a slash is a page."""
    queries, typed = Queries(connection, _SQL), typed.strip()
    if not typed.isprintable():
        raise UserError("The address holds characters that no address has.")
    if _BARE_HOST.fullmatch(typed) and (url := from_typed(f"http://{typed}")):
        return _host(queries, host_of(url))
    if not (url := from_typed(typed)):
        raise UserError(f"{without_secrets(typed)!r} is neither a host nor an http or https address.")
    if "://" not in typed and not queries.row("fetch", url=url):
        secure = url.replace("http:", "https:", 1)
        url = secure if queries.row("fetch", url=secure) or queries.rows("linking_pages", url=secure) else url
    fetch = queries.row("fetch", url=url)
    rest = url.partition("://")[2].removeprefix("www.")  # The site may have moved to HTTPS or to `www.`.
    moved = [] if fetch else [f"{scheme}://{www}{rest}" for scheme in ("https", "http") for www in ("", "www.")]
    for address in dict.fromkeys([url, fetch and fetch["final_url"], *moved]):
        if address and (page := queries.row("page", url=address)):
            return _page(queries, page, asked=url)
    return _missing(queries, url, fetch)


def _page(queries: Queries, page: Row, asked: str) -> Row:
    url, topic = page["url"], queries.row("topic", url=page["url"])
    return {
        "kind": "page",
        "asked": asked,
        **page,
        **(queries.row("metadata", url=url) or {}),
        "why": _verdict(page, topic),
        "chain": _chain(queries, url),
        "choice": _choice(queries, url),
        "fetches": queries.rows("fetches", url=url),
        "links": queries.row("link_counts", url=url),
        "topic": topic and topic | {"neighbours": queries.rows("neighbours", url=url)} | _description(queries, topic),
        "cluster": queries.row("cluster", url=url),
        "host_spam": queries.row("spam", host=page["host"]),
        "changes": queries.rows("changes", url=url),
        "verdicts": queries.rows("verdicts", url=url),
        "skipped": _skipped(queries),
    }


def _description(queries: Queries, topic: Row) -> Row:
    """Of the page's likeliest topic."""
    is_stored = queries.has_view("topic_descriptions")
    return (is_stored and queries.row("description", topic=topic["best_topic"])) or {"description": None}


def _verdict(page: Row, topic: Row | None) -> str:
    if page["keep"]:
        return "it is a real page, and is not spam, a duplicate, noindex or off-topic"
    if page["drop_reason"] == "duplicate":
        return f"it repeats {page['duplicate_of']}"
    if page["drop_reason"] == "off_topic" and topic and topic["label"] == OFF_TOPIC:
        return "you labelled it off-topic"
    return DROP_REASONS.get(page["drop_reason"], page["drop_reason"])


def _choice(queries: Queries, url: str) -> Row | None:
    """Of a focused crawl."""
    return queries.row("choice", url=url) if queries.has_view("link_choices") else None


def _chain(queries: Queries, url: str) -> list[Row]:
    """From a seed to this address. Empty for an archive's page, which no link led to."""
    fetches: dict[str, Row] = {}
    while url and url not in fetches and (fetch := queries.row("fetch", url=url)) and fetch["hop"] is not None:
        fetches[url], url = fetch, fetch["linked_from"]
    chain = []
    for url, fetch in reversed(fetches.items()):
        source = fetches.get(fetch["linked_from"])
        step = queries.row("step", url=url, source=fetch["linked_from"], target=fetch["final_url"]) or {}
        by = "seed" if source is None else "redirect" if source["outcome"] == "redirect" else "link"
        if source and by == "link" and source["hop"] == fetch["hop"]:  # [crawl] discover
            by = "list" if source["outcome"] == "link_list" else "page"
        chain.append({"url": url, "hop": fetch["hop"], "reached_by": by, **step})
    return chain


def _missing(queries: Queries, url: str, fetch: Row | None) -> Row:
    changes, linking = queries.rows("changes", url=url), queries.rows("linking_pages", url=url)
    end = (fetch and queries.row("fetch", url=fetch["final_url"])) or fetch
    cause, why = _cause(queries, end, linking)
    if end and end["url"] != url:
        why = f"it redirects to {end['url']}, and {why}"
    if changes and changes[-1]["change"] in ("gone", "out_of_reach"):
        was = f"it was a page until run {changes[-1]['run_id']}"
        why = f"{was}, and now {why}" if fetch or linking else f"{was}, and no seed reaches it any more"
        cause = changes[-1]["change"]
    if fetch or not linking:
        chain = _chain(queries, url)
    elif chain := _chain(queries, linking[0]["url"]):
        last = {"url": url, "hop": linking[0]["hop"] + 1, "reached_by": "link", "title": None}
        chain.append(last | {"anchor": linking[0]["anchor"]})
    return {
        "kind": "missing",
        "url": url,
        "host": host_of(url),
        "cause": cause,
        "why": why,
        "chain": chain,
        "choice": _choice(queries, url),
        "fetches": [row for row in (fetch, end if end != fetch else None) if row],
        "linked_from": [{name: row[name] for name in ("url", "hop", "anchor")} for row in linking],
        "linking_pages": linking[0]["total"] if linking else 0,
        "changes": changes,
        "similar": [] if fetch else [row["url"] for row in queries.rows("similar_pages", url=url, host=host_of(url))],
    }


def _cause(queries: Queries, fetch: Row | None, linking: list[Row]) -> tuple[str, str]:
    if fetch and fetch["outcome"] in _ANSWERED:
        cause = fetch["detail"] if fetch["detail"] in OUTCOMES else "unusable"
        return cause, OUTCOMES.get(cause, "it answered with a login or consent page, or a notice, in place of the page")
    if fetch and fetch["outcome"] == "passed_over" and (choice := _choice(queries, fetch["url"])):
        return "passed_over", f"{OUTCOMES['passed_over']}: {choice['reason']}"
    if fetch:
        return fetch["outcome"], outcome_in_words(fetch["outcome"], fetch["http_status"])
    if (queries.row("source") or {}).get("source") == "warc":
        return "not_in_archive", OUTCOMES["not_in_archive"]
    if not linking:
        return "never_linked", "it is no seed, and was never linked from a page of the crawl"
    if (hop := linking[0]["hop"]) is None or (queries.row("fetch", url=linking[0]["url"]) or {}).get("hop") is None:
        return "not_followed", "a stored page links to it, but the last crawl did not follow that page's links"
    return "too_far", (
        f"it is {counted(hop + 1, 'hop')} from the nearest seed, and the crawl stops at {hop}; "
        "raise [crawl] hops or make it a seed"
    )


def _host(queries: Queries, host: str) -> Row:
    queries.rows("host_pages", host=host)
    totals, fetches = queries.row("host") or {}, queries.rows("host_fetches", host=host)
    common = {"host": host, "fetches": fetches, "changes": queries.rows("host_changes", host=host)}
    if not totals["pages"]:
        example = fetches[0]["example"] if fetches else (queries.row("host_link", host=host) or {}).get("url")
        similar = [row["host"] for row in queries.rows("similar_hosts", host=host)]
        found = _missing(queries, url := example or f"http://{host}/", queries.row("fetch", url=url))
        return {"kind": "missing_host", **common, "example": url, "similar": similar} | {
            name: found[name] for name in ("cause", "why", "chain")
        }
    return {
        "kind": "host",
        **common,
        **totals,
        "dropped": queries.rows("host_drops"),
        "chain": _chain(queries, totals["nearest_page"]),
        "topics": queries.rows("host_topics"),
        "clusters": queries.rows("host_clusters"),
        "host_spam": queries.row("spam", host=host),
        "skipped": _skipped(queries),
    }


def _skipped(queries: Queries) -> dict[str, str]:
    return {row["stage"]: row["text"] for row in queries.rows("skipped")}
