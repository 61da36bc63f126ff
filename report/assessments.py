"""Each model's quality in plain words, from what was measured on held-out labels."""

from collections import Counter
from collections.abc import Iterable
from math import comb, sqrt
from typing import NamedTuple

from ..store.wording import counted, percent
from .named_queries import Queries, Row

_GOOD, _FAIR = 0.8, 0.6
_LEAST_FOR_GOOD = 0.7
_MIN_PAIRS = 10
_OFF_TOPIC = "off-topic"
_REVIEW = "`crawl-classify review`"

Figures = dict[str, float]


class Assessment(NamedTuple):
    level: str
    """good, warn or bad; info if nothing could be measured, or too little."""
    text: str


def assessments(queries: Queries, totals: Row) -> dict[str, Assessment]:
    in_use: dict[tuple[str, str], Figures] = {}
    compares_edits = False
    for row in queries.rows("metrics"):
        compares_edits |= row["model"].startswith("edits-") and row["model"] != "edits-shipped"
        if row["chosen"]:
            in_use.setdefault((row["task"], row["model"]), {})[row["metric"]] = row["value"]

    def chosen(task: str, prefix: str = "") -> tuple[str, Figures]:
        found = ((model, figures) for (of, model), figures in in_use.items() if of == task and model.startswith(prefix))
        return next(found, ("", {}))

    return {
        "topics": assess_topics(queries.rows("confusion"), **queries.rows("topic_counts")[0]),
        "spam": assess_spam(*chosen("spam")),
        "clusters": assess_clusters(totals, queries.rows("cluster_labels")),
        "vandalism": assess_vandalism(
            chosen("vandalism", "pages-")[1], chosen("vandalism", "edits-")[1], compares_edits
        ),
    }


def assess_topics(confusion: list[Row], topics: int, labels: int) -> Assessment:
    """`confusion` counts the held-out pages by their label and the model's answer."""
    by_label: Counter[str] = Counter()
    for row in confusion:
        by_label[row["label"]] += row["pages"]
    if len(by_label) < 2:
        return Assessment("info", _why_topics_are_unmeasured(topics, labels))
    tested, right = by_label.total(), sum(row["pages"] for row in confusion if row["label"] == row["predicted"])
    guessed = max(by_label.values())
    level, verdict, doubt = _verdict(right, tested) if right > guessed else ("bad", "poor", "")
    subject = "The topics"
    if (covered := len(by_label.keys() - {_OFF_TOPIC})) < topics:
        subject = f"Your labels can test {covered:,} of {counted(topics, 'topic')}, and the results"
        level = "info" if level == "good" and 2 * covered <= topics else level
    return Assessment(
        level,
        f"{subject} look {verdict}: with their labels hidden, the model got {right:,} of {counted(tested, 'page')} "
        f"right ({percent(right / tested)}){doubt or f', where a blind guess gets {percent(guessed / tested)}'}.",
    )


def _why_topics_are_unmeasured(topics: int, labels: int) -> str:
    if not topics:
        return f"There are no topics yet: label a few pages, describe a topic, or make a cluster one in {_REVIEW}."
    if not labels:
        return (
            "The topics come from your descriptions alone, so there is no accuracy to show: to measure it, label a few "
            f"pages of each topic in {_REVIEW}."
        )
    if topics == 1:
        return f"With one topic there is no accuracy to show: to measure it, label a few pages off-topic in {_REVIEW}."
    return f"There are too few labels to measure the topics: label at least two pages of each in {_REVIEW}."


def assess_spam(model: str, figures: Figures) -> Assessment:
    method = "the rules" if model == "heuristic" else "the model"
    if "recall" not in figures:
        return Assessment(
            "info",
            "Spam is found by fixed rules, which have not been measured on your hosts: that takes hosts labelled spam "
            f"and nonspam in {_REVIEW}.",
        )
    # The weaker side decides: finding all spam by flagging every host is no success, nor is the reverse.
    level, verdict, doubt = _verdict(*min(_right_of_each_kind(figures), key=lambda pair: pair[0] / pair[1]))
    return Assessment(
        level,
        f"Spam detection looks {verdict}: with their labels hidden, {method} {spam_findings(figures)}"
        f"{', which are too few to be sure' if doubt else ''}.",
    )


def spam_findings(figures: Figures) -> str:
    (found, spam), (passed, honest) = _right_of_each_kind(figures)
    return (
        f"found {found:,} of {counted(spam, 'spam host')} "
        f"and wrongly flagged {honest - passed:,} of {counted(honest, 'honest host')}"
    )


def _right_of_each_kind(figures: Figures) -> list[tuple[int, int]]:
    """For the spam hosts, then the honest ones: how many were judged rightly, and how many there are."""
    shares = figures["recall"], 2 * figures["balanced_accuracy"] - figures["recall"]
    counts = round(figures["labelled_spam"]), round(figures["labelled_nonspam"])
    return [(round(share * count), count) for share, count in zip(shares, counts, strict=True)]


def assess_clusters(totals: Row, labelled: list[Row]) -> Assessment:
    """`labelled` counts the pages of each cluster by their label. Labels can test clusters, which never see them."""
    if not totals["clusters"]:
        return Assessment("info", "There are no clusters: too few pages are alike.")
    sizes = (
        f"{percent(totals['clustered'] / totals['pages'])} of the pages are in {counted(totals['clusters'], 'cluster')}"
    )
    by_cluster, by_label = Counter[int](), Counter[str]()
    for row in labelled:
        by_cluster[row["cluster_id"]] += row["pages"]
        by_label[row["label"]] += row["pages"]
    in_one_cluster, of_one_topic = _pairs(by_cluster.values()), _pairs(by_label.values())
    if min(in_one_cluster, of_one_topic) < _MIN_PAIRS or len(by_label) < 2:
        return Assessment("info", f"{sizes}; too few labels test them, so judge them by their names and typical pages.")
    # Clusters may be finer than the topics or broader, so the finer grouping is looked for within the other.
    fewer, more = sorted((in_one_cluster, of_one_topic))
    pair = "of one cluster share their topic" if in_one_cluster <= of_one_topic else "of one topic share their cluster"
    agreement, chance = _pairs(row["pages"] for row in labelled) / fewer, more / comb(by_label.total(), 2)
    gain = (agreement - chance) / (1 - chance) if chance < 1 else 0
    # Clusters may rightly follow something other than the topics, so disagreement is no fault.
    level, verdict = (
        ("good", "follow") if gain >= _FAIR else ("info", "partly follow" if gain >= 0.2 else "do not follow")
    )
    return Assessment(
        level,
        f"{sizes}, which {verdict} your topics: two labelled pages {pair} {percent(agreement)} of the time, "
        f"against {percent(chance)} by chance.",
    )


def _pairs(sizes: Iterable[int]) -> int:
    return sum(comb(size, 2) for size in sizes)


def assess_vandalism(pages: Figures, edits: Figures, is_own_measure: bool) -> Assessment:
    """`is_own_measure`: the figures for edits come from this project's edits, and did not ship with the model."""
    if edits:
        where = "your own edits" if is_own_measure else "English Wikipedia edits"
        text = (
            f"on {where} that it had not seen, the model sent {percent(edits['review_recall'])} of the vandalism to "
            f"review, and {percent(edits['review_precision'])} of what it sent was vandalism."
        )
        if not is_own_measure:
            return Assessment("info", f"Vandalism detection has not been measured on your wiki; {text}")
        level, verdict = _grade(min(edits["review_recall"], edits["roc_auc"]))
        return Assessment(level, f"Vandalism detection looks {verdict}: {text}")
    if pages:
        return Assessment(
            "info",
            "Vandalism detection has not been measured on your pages; on English Wikipedia edits, its model scored "
            f"vandalism above an honest edit {percent(pages['roc_auc'])} of the time.",
        )
    return Assessment("info", "Vandalism detection has no figures until a run judges a changed page or a wiki edit.")


def _verdict(right: int, tested: int) -> tuple[str, str, str]:
    """A level, its word, and the doubt if so few were tested that the level may be wrong."""
    level, verdict = _grade(right / tested)
    if level == "good" and (least := _least_share(right, tested)) < _LEAST_FOR_GOOD:
        return "info", "good so far", f", but with so few the true share may be as low as {percent(least)}"
    return level, verdict, ""


def _grade(share: float) -> tuple[str, str]:
    return ("good", "good") if share >= _GOOD else ("warn", "fair") if share >= _FAIR else ("bad", "poor")


def _least_share(right: int, tested: int) -> float:
    """The lower end of Wilson's 95% interval."""
    z = 1.96
    return (right + z * z / 2 - z * sqrt(right * (tested - right) / tested + z * z / 4)) / (tested + z * z)
