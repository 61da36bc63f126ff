"""Prepares a focused crawl from the labels and the last results, and records its choices."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ....crawler.frontier.graph import Frontier
from ....crawler.history.tracking import Tracker
from ....store.queries import SQL
from ....store.user_files.descriptions import Description
from ....store.user_files.spam_labels import NONSPAM, SPAM, SpamLabel
from ....store.user_files.topic_labels import OFF_TOPIC, Label
from ....store.wording import counted, listed
from ...context import RunContext
from ...labels import described_texts, match_labels
from .seeds import seed_labels

if TYPE_CHECKING:
    from ....crawler.frontier.focus.rounds import Rounds


class LabelRows(NamedTuple):
    """The rows of the files in labels/."""

    topics: Sequence[Label]
    descriptions: Sequence[Description]
    spam: Sequence[SpamLabel]


def plan_rounds(run: RunContext, frontier: Frontier, tracker: Tracker, files: LabelRows) -> "Rounds":
    from ....crawler.frontier.focus.guidance import Guidance  # A breadth-first crawl starts without these.
    from ....crawler.frontier.focus.rounds import Rounds

    by_target = {row.target.removeprefix("www."): row.label for row in files.spam if row.label in (SPAM, NONSPAM)}
    hosts = {host.removeprefix("www."): is_spam for host, is_spam in run.db.mapping(SQL["last_spam_verdicts"]).items()}
    hosts |= {target: label == SPAM for target, label in by_target.items() if "/" not in target}
    labels = match_labels(seed_labels(run), files.topics, tracker.resolve_alias, files.descriptions)
    guidance = Guidance(
        labels.topics,
        {host for host, is_spam in hosts.items() if is_spam},
        {host for host, is_spam in hosts.items() if not is_spam},
        {target for target, label in by_target.items() if "/" in target and label == SPAM},
        set(run.db.column(SQL["last_with_topic"])),
        set(run.db.column(SQL["last_looked_on_topic"])),
        run.db.mapping(SQL["last_linked_from"]),
        described_texts(labels.descriptions) if labels.descriptions.keys() - {OFF_TOPIC} else {},
    )
    return Rounds(frontier, guidance, tracker, run.page_store)


def record_rounds(run: RunContext, rounds: "Rounds", released: int) -> None:
    """After the fetches. `released` counts the last night's pages that made room."""
    run.db.execute(SQL["write_link_choices"], choices=rounds.choices())
    (total,) = run.db.rows(SQL["focus_totals"])
    made_room = f"; {counted(released, 'off-topic or spam page')} of the last night made room" if released else ""
    run.note(
        f"focused: {counted(total['rounds'], 'round')} took {counted(total['pages'], 'page')}, of which "
        f"{total['on_topic']:,} look on topic, and passed over {counted(total['passed_over'], 'link')}{made_room}"
    )
    if total["passed_over"] and not total["rounds"]:
        run.remind(
            "the seeds and the pages on topic fill [crawl] max_pages. To find more, raise it, or label some pages "
            "that do not belong `none`"
        )
    if flagged := rounds.spam.flagged:
        named = listed(f"{host} ({reason})" for host, reason in sorted(flagged.items()))
        run.note(f"no more was spent on {counted(len(flagged), 'host')} that the spam rules flagged: {named}")
